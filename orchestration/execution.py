"""Carries out a plan. Dagster takes seconds to import, so it is loaded only once the work has begun."""

import os
from collections.abc import Callable, Sequence

from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.operations.run import Failures
from oncostrata.orchestration.ahead import begin
from oncostrata.orchestration.helpers import Helper
from oncostrata.orchestration.history import history_lock
from oncostrata.resources.disk import locked
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def execute_in_dagster(
    study: LoadedStudy,
    store: Store,
    plan: Sequence[PlannedRun],
    forced: Sequence[str],
    tell: Callable[[str], None],
    helpers: Sequence[Helper] = (),
) -> Failures:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    if scheduler := study.settings.compute.scheduler:
        from oncostrata.resources.compute import open_executor

        with open_executor(None, scheduler):
            pass  # if it is absent, say so once and now, not after a wait in each cohort
    with locked(history_lock(study), shared=True):
        turns = begin(study, plan, forced, helpers)
        from oncostrata.orchestration.runner import execute

        return execute(study, store, turns, tell=tell)
