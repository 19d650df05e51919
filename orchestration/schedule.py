"""Scheduled retraining: what changed, then its validators, and a reason for each cohort that is skipped."""

import time
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from itertools import islice

import dagster as dg

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.instance import UNFINISHED, fail_dead_runs
from oncostrata.orchestration.internals import schedule_execution_time_iterator
from oncostrata.orchestration.jobs import cohort_job, queued
from oncostrata.orchestration.study_resource import StudyResource
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.cron import spelled_out
from oncostrata.study.watching import settled

Tick = dg.SensorEvaluationContext | dg.ScheduleEvaluationContext

PARTITION_TAG = "dagster/partition"
BUSY = "Earlier runs are still queued or running."
COPYING = "files that it needs are still being written"
UNDER_WAY = "a run that it needs is already queued or running"


def due_runs(
    study: LoadedStudy, store: Store, cohorts: Iterable[str], *, under_way: Collection[str] = ()
) -> tuple[list[PlannedRun], dict[str, str]]:
    """The runs to request, and why each other cohort needs none or cannot have one."""
    freshness, ready, skipped = Freshness(study, store), [], {}
    for name in cohorts:
        try:
            involved = {other for run in freshness.plan([name]) for other in _involved(study, run)}
        except InputError as error:
            skipped[name] = f"its cohort file has problems: {error}"
            continue
        if involved.intersection(under_way):
            skipped[name] = UNDER_WAY
        elif not all(settled(study, other) for other in involved):
            skipped[name] = COPYING
        elif involved:
            ready.append(name)
        else:
            skipped[name] = "its files, settings and code are unchanged"
    return freshness.plan(ready), skipped


def _involved(study: LoadedStudy, run: PlannedRun) -> list[str]:
    """A run that begins by pooling its validators waits for them, or it would have to be repeated."""
    return [run.cohort, *ASSETS[run.assets[0]].optional(study, study.cohort(run.cohort))]


def is_busy(instance: dg.DagsterInstance, tags: dict[str, str]) -> bool:
    fail_dead_runs(instance)
    return instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED, tags=tags)) > 0


def cohorts_under_way(instance: dg.DagsterInstance) -> set[str]:
    """Those with an unfinished run, whoever started it."""
    return {run.tags.get(PARTITION_TAG, "") for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))}


def sensor_interval(study: LoadedStudy) -> int:
    return min(max(study.settings.settle_seconds, 1), 30)


def logged(context: Tick, text: str) -> str:
    """At this level Dagster keeps a line in the tick's log, and out of the terminal."""
    context.log.debug(text)
    return text


def explain(context: Tick, study: LoadedStudy, runs: Iterable[PlannedRun], skipped: Mapping[str, str]) -> str:
    """Write in the tick's log what it does and why, and return the same as one text."""
    lines = [f"Ignored {problem}" for problem in study.folder_problems]
    lines += [f"Skipped {name}: {reason.rstrip('.')}." for name, reason in skipped.items()]
    lines += [f"Running {run.cohort}, which is out of date in {', '.join(run.assets)}." for run in runs]
    return " ".join(logged(context, line) for line in lines)


def next_times(cron: str, timezone: str, count: int) -> list[datetime]:
    """By the scheduler's own arithmetic, which has rules of its own for the nights on which the clocks change."""
    return list(islice(schedule_execution_time_iterator(time.time(), spelled_out(cron), timezone), count))


def retraining_schedule(cron: str, timezone: str) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=cohort_job,
        cron_schedule=spelled_out(cron),
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def retraining(context: dg.ScheduleEvaluationContext, study: StudyResource) -> list[dg.RunRequest] | dg.SkipReason:
        """Retrains the cohorts whose files, settings or code changed, then their validators. Promotes nothing."""
        if is_busy(context.instance, {"dagster/schedule_name": "retraining"}):
            return dg.SkipReason(logged(context, BUSY))
        try:
            loaded, store = study.load()
        except InputError as error:
            return dg.SkipReason(logged(context, str(error)))
        runs, skipped = due_runs(loaded, store, loaded.names, under_way=cohorts_under_way(context.instance))
        told = explain(context, loaded, runs, skipped)
        return [queued(run) for run in runs] or dg.SkipReason(told)

    return retraining
