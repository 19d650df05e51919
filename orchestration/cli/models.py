"""`models`, `promote` and `recalibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

Cohort = Annotated[str, typer.Argument(metavar="COHORT")]


def models(cohorts: Cohorts = None, study: StudyOption = Path()) -> None:
    """List the locked models with their verdicts, and how often each validation cohort was used."""
    from oncostrata._support.errors import refuse, suggest
    from oncostrata.resources.registry import Registry

    _, store = open_study(study, needs_cohorts=False)
    registries = {registry.cohort: registry for registry in Registry.every(store)}
    if not registries:
        say("No model has been trained yet.")
    for name in cohorts or registries:
        if name not in registries:
            raise refuse(f"Cohort {name!r} has no models", suggest(name, registries))
        registry = registries[name]
        promotion = registry.promotion()
        say(name)
        for model in registry.models():
            version = model.record.version
            standing = registry.standing(version)
            in_use = "  promoted" if promotion and promotion.version == version else ""
            say(f"  {version}  trained {_time(model.record.created)}{in_use}  {standing.validation}")
            if model.record.parent:
                say(f"    recalibrated from {model.record.parent}, whose scores and verdicts it has")
            for analysis, said in standing.absolute_risks.items():
                say(f"    The absolute risks of {analysis} {said}.")
            for analysis, evidence in standing.external.items():
                say(f"    external evidence, {analysis}: {evidence.sentence}")
            if note := registry.erasure_note(version):
                say(f"    {note}")
            for cohort, entry in registry.verdicts(version).items():
                role = "training" if cohort == name else f"validation in {cohort}"
                for analysis, verdict in entry.verdicts.items():
                    say(f"    {role}, {analysis}: {verdict}")
                    if verdict.meaning:
                        say(f"      {verdict.meaning}")
        for cohort, uses in registry.uses().items():
            counts = [f"{count} {'time' if count == 1 else 'times'} for {analysis}" for analysis, count in uses.items()]
            say(f"  The samples of validation cohort {cohort} have been used {' and '.join(counts)}.")
        for entry in registry.log():
            if entry.kind == "promotion":
                unvalidated = " (unvalidated)" if entry.unvalidated else ""
                reason = f": {entry.reason}" if entry.reason else ""
                say(f"  {_time(entry.created)}: {entry.who} promoted {entry.version}{unvalidated}{reason}")


def _time(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC"


def promote(
    cohort: Cohort,
    version: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="By default the newest.")] = None,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "",
    who: Annotated[str, typer.Option(help="By default your login name.")] = "",
    unvalidated: Annotated[bool, typer.Option("--unvalidated", help="Even if it is not validated.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Choose the model in use. Promoting an older version is the rollback."""
    from oncostrata.operations import promotion

    loaded, store = open_study(study, needs_cohorts=False)
    say(promotion.promote(loaded, store, cohort, version, reason=reason, who=who, unvalidated=unvalidated))


def recalibrate(
    cohort: Annotated[str, typer.Argument(metavar="COHORT", help="A validation cohort.")],
    slope: Annotated[bool, typer.Option("--slope", help="Refit the score's slope too.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Make a version of the model whose absolute risks are those of a validation cohort."""
    from oncostrata.operations import recalibration

    made = recalibration.recalibrate(*open_study(study), cohort, slope=slope)
    say(f"Model {made.version} is {made.parent} with the risks of {cohort}, which is now no evidence that they hold.")
    say("It gives a risk only for as long as a tenth of those patients, and at least 10, were followed.")
    say(f"To use it: oncostrata promote {made.cohort} {made.version}")
