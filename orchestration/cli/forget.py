"""`forget`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say

if TYPE_CHECKING:
    from oncostrata.operations.erasure.search import Traces
    from oncostrata.resources.store import Store
    from oncostrata.study.folder import LoadedStudy


def forget(
    patient: Annotated[str, typer.Argument(metavar="[ID]", help="The patient's id, or their file's name.")] = "",
    cohort: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only here: in other cohorts the id is someone else's.")
    ] = None,
    admit: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Instead, let in the ids that are new since an erasure.")
    ] = None,
    who: Annotated[str, typer.Option(help="For the record; by default your login name.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Erase a patient from the store, the reports and the run history, and record that it was done."""
    from oncostrata._support.errors import refuse
    from oncostrata.operations.erasure.forget import forget_patient
    from oncostrata.orchestration.history_erasure import clear_history, history_alone

    loaded, store = open_study(study, needs_cohorts=False)
    patient = patient.strip()
    if not store.folder.is_dir():
        raise refuse("There is no store to erase from", "Name the study with --study", file=loaded.folder)
    if admit and patient:
        raise refuse("--admit erases nobody", "Give either an id or --admit")
    if admit:
        _admit(loaded, store, admit, yes=yes)
        return

    def confirm(traces: "Traces") -> None:
        _say_plan(loaded, traces)
        if not yes:
            typer.confirm("This cannot be undone. Erase the patient?", abort=True)

    with history_alone(loaded):
        traces = forget_patient(
            loaded,
            store,
            patient,
            cohorts=cohort or (),
            who=who,
            clear_history=clear_history,
            confirm=confirm,
            tell=say,
        )
    if traces:
        _say_what_is_left(traces)


def _say_plan(study: "LoadedStudy", traces: "Traces") -> None:
    from collections import Counter

    from oncostrata._support.errors import listed
    from oncostrata.assays.base import assay
    from oncostrata.resources.lineage.chain import REPORTS

    say(f"The patient is {listed(sorted(traces.patient.names), 20)}, in cohort {listed(traces.cohorts, 20)}. This will")
    reports = Counter(folder.parent.name for folder in traces.versions if folder.parts[-3] == REPORTS)
    for cohort, count in sorted(Counter(folder.parent.name for folder in traces.versions).items()):
        say(f"  remove {count} stored versions of {cohort}, with {reports[cohort]} of its reports;")
    for folder in traces.models:
        marked = ", and mark it as having learnt from them" if folder in traces.learnt else ""
        say(f"  take the patient out of the files of model {folder.name} of {folder.parent.name}{marked};")
    database = " in the PostgreSQL database" if study.settings.database else ""
    say(f"  delete the audit's page and all of Dagster's run history{database}, and reset the sensors and schedule.")
    if len(traces.cohorts) > 1:
        say("Warning: if the id is someone else's in one of these cohorts, stop and use --cohort.", error=True)
    for folder in traces.learnt:
        if not hasattr(assay(traces.chain.models[folder].record.cohort_file["data"]["kind"]), "without_samples"):
            say(f"Warning: the assay of model {folder.name} cannot take samples out of its reference.", error=True)


def _say_what_is_left(traces: "Traces") -> None:
    if traces.user_files:
        say("These files of yours still hold the patient, and were not changed. Delete what is theirs:")
        say("\n".join(f"  {path}" for path in traces.user_files))
    if not traces.patient.ids <= traces.patient.distinctive_names:
        say("Warning: so plain an id cannot be told in your exports and scores. Search those yourself.", error=True)
    for cohort in traces.unread:
        say(f"Warning: the files of cohort {cohort} could not be searched; see `oncostrata check`.", error=True)
    say("`oncostrata run` recomputes the results, and refuses a cohort whose files hold the patient.")


def _admit(study: "LoadedStudy", store: "Store", name: str, *, yes: bool) -> None:
    from oncostrata.assets.shared.admission import admit, new_ids
    from oncostrata.study.settings.layers import home_of

    cohort = study.cohort(home_of(name))
    if not (new := new_ids(store, cohort)):
        say(f"Cohort {name} has no id that waits to be admitted.")
        return
    say(f"These ids were not in cohort {name} after a patient was erased:")
    say("\n".join(f"  {path}: {', '.join(sorted(ids))}" for path, ids in new.items()))
    if not yes:
        typer.confirm("Admit them? Say no if one is an erased patient's.", abort=True)
    admit(store, cohort, set().union(*new.values()))
    say("They are admitted.")
