"""Carries out a plan in this process, as Dagster runs that the UI shows."""

from collections.abc import Callable, Sequence

import dagster as dg

from oncostrata._support.errors import InputError, refuse
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.addresses import LOCATION
from oncostrata.orchestration.ahead import Turn
from oncostrata.orchestration.factory import build_definitions
from oncostrata.orchestration.instance import open_instance, process_tags
from oncostrata.orchestration.internals import kept_open, name_origin
from oncostrata.orchestration.jobs import COHORT_JOB, QUIET
from oncostrata.orchestration.metadata import FORCE_TAG
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def execute(
    study: LoadedStudy, store: Store, turns: Sequence[Turn], *, tell: Callable[[str], None]
) -> dict[str, list[str]]:
    """Each failed cohort's messages. A failure stops that cohort and those that need it, and no other."""
    job = build_definitions(study.folder, for_ui=False).resolve_job_def(COHORT_JOB)
    failures: dict[str, list[str]] = {}
    left = list(turns)

    def record(turn: Turn) -> None:
        run, run_id, force = turn.order.run, turn.order.run_id, turn.order.force
        if (assets := turn.assets.result()) is None:
            assets = Freshness(study, store).still_due(run, force=force)
        if not assets or run.cohort in failures:
            return
        applying = [name for name in assets if not ASSETS[name].exempt(study, study.cohort(run.cohort))]
        tell(f"{run.cohort}: {', '.join(applying or assets)}")
        with turn.recorded(), kept_open(instance):  # for one run, or a large study would use up its open files
            result = job.execute_in_process(
                QUIET,
                instance=instance,
                run_id=run_id,
                partition_key=run.cohort,
                asset_selection=[dg.AssetKey(name) for name in assets],
                tags=process_tags(run_id) | ({FORCE_TAG: "true"} if force else {}),
                raise_on_error=False,
            )
        if result.dagster_run.status == dg.DagsterRunStatus.CANCELED:
            raise refuse(f"The run of {run.cohort} was terminated in the UI", "What it had finished is kept")
        if not result.success:
            failures[run.cohort] = _messages(result)

    with open_instance(study) as instance:
        name_origin(instance, LOCATION, COHORT_JOB)
        try:
            while left:
                record(left.pop(0))
        except (KeyboardInterrupt, InputError):
            # What other helpers have finished meanwhile is in the store, and no later run would record it.
            for turn in [turn for turn in left if turn.done]:
                record(turn)
            raise
    return failures


def _messages(result: dg.ExecuteInProcessResult) -> list[str]:
    """Each problem once; an error that is no user's mistake keeps its traceback."""
    lines: list[str] = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            lines += (failure.user_failure_data.description or "").splitlines()
        elif failure.error and "Interrupt" in (failure.error.cls_name or ""):
            raise KeyboardInterrupt
        elif failure.error and failure.error.cls_name == "OperationalError":
            # Dagster could not record one of the step's events, though it could record this failure.
            reason = (failure.error.cause or failure.error).message.partition(": ")[2].splitlines()[0]
            lines.append(f"The run history's database failed ({reason}). See that it has room, then run again.")
        elif failure.error:
            lines.append(f"{event.step_key} failed unexpectedly:\n{(failure.error.cause or failure.error).to_string()}")
    return list(dict.fromkeys(lines)) or ["The run failed outside its steps; the UI has its log."]
