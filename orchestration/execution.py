"""Hands a plan to Dagster, which takes seconds to import and so is loaded only once there is something to run."""

import os
from collections.abc import Callable, Sequence

from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.operations.run import Failures
from oncostrata.orchestration.history import history_lock
from oncostrata.resources.disk import locked
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def execute_in_dagster(
    study: LoadedStudy, store: Store, plan: Sequence[PlannedRun], forced: Sequence[str], tell: Callable[[str], None]
) -> Failures:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    from oncostrata.orchestration.runner import execute

    with locked(history_lock(study), shared=True):
        return execute(study, store, plan, forced=forced, tell=tell)
