"""The sensor that picks up new and edited cohorts."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

import dagster as dg

from oncostrata._support.digests import file_digest
from oncostrata._support.errors import InputError
from oncostrata.orchestration.addresses import RELOAD_REQUEST, ui_folder
from oncostrata.orchestration.instance import QUEUE_TAG
from oncostrata.orchestration.jobs import cohort_job, queued
from oncostrata.orchestration.schedule import (
    BUSY,
    COPYING,
    PARTITION_TAG,
    UNDER_WAY,
    cohorts_under_way,
    due_runs,
    explain,
    is_busy,
    logged,
    sensor_interval,
)
from oncostrata.orchestration.study_resource import StudyResource
from oncostrata.study.folder import COHORT_FILE, LoadedStudy
from oncostrata.study.settings.layers import home_of
from oncostrata.study.watching import settled, signature

REQUEST_TAG = "oncostrata/request"
MOST_ATTEMPTS = 3
_IDLE = "No cohort folder is new or edited."
_REQUEST = "/request"
"""The cursor's key for the last runs requested. No cohort can have that name."""


def cohort_sensor(loaded: LoadedStudy) -> dg.SensorDefinition:
    @dg.sensor(
        job=cohort_job, minimum_interval_seconds=sensor_interval(loaded), default_status=dg.DefaultSensorStatus.RUNNING
    )
    def cohort_folders(context: dg.SensorEvaluationContext, study: StudyResource) -> dg.SensorResult:
        """Runs a new or edited cohort once its files have stopped changing.

        In a study with a schedule, changed data waits for the schedule; a changed cohort file does not.
        """
        try:
            current, store = study.load()
        except InputError as error:
            return dg.SensorResult(skip_reason=logged(context, str(error)))
        marks = {name: _mark(current, name) for name in current.names}
        # What was there when the sensor first started is the user's to run.
        first = {name: marks.get(name) for name in loaded.names}
        seen: dict[str, Any] = json.loads(context.cursor) if context.cursor else first
        if _shape(loaded) != _shape(current):
            return dg.SensorResult(skip_reason=logged(context, _reload()), cursor=json.dumps(seen))
        edited = [name for name, mark in marks.items() if mark != seen.get(name)]
        if (edited or _REQUEST in seen) and is_busy(context.instance, {QUEUE_TAG: "true"}):
            return dg.SensorResult(skip_reason=logged(context, BUSY), cursor=json.dumps(seen))
        request = _RequestedRuns(*seen.pop(_REQUEST, ()))
        if again := request.to_try_again(context.instance):
            logged(context, f"A run of {', '.join(again)} did not start or was killed, and is tried again.")
        affected = _affected(current, [*edited, *again])
        runs, skipped = due_runs(current, store, affected, under_way=cohorts_under_way(context.instance))
        # An edit is remembered until each cohort that it reaches has had its turn. A cohort that is broken only because
        # its files have not all arrived gets another chance too.
        waiting = {name for name, reason in skipped.items() if reason in (COPYING, UNDER_WAY)}
        done = [name for name in edited if waiting.isdisjoint(_affected(current, [name])) and settled(current, name)]
        seen |= {name: marks[name] for name in done}
        told = explain(context, current, runs, skipped)
        if not runs:
            return dg.SensorResult(skip_reason=told or logged(context, _IDLE), cursor=json.dumps(seen))
        request = _RequestedRuns(uuid4().hex, request.attempt + 1 if again else 1)
        requests = [queued(run, {REQUEST_TAG: request.tag}) for run in runs]
        return dg.SensorResult(requests, cursor=json.dumps(seen | {_REQUEST: request}))

    return cohort_folders


class _RequestedRuns(NamedTuple):
    """The runs that one tick asked for."""

    tag: str = ""
    attempt: int = 0

    def to_try_again(self, instance: dg.DagsterInstance) -> list[str]:
        """The cohorts whose run failed though none of its steps did."""
        if not 0 < self.attempt < MOST_ATTEMPTS:
            return []
        failed = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], tags={REQUEST_TAG: self.tag}))
        steps = partial(instance.all_logs, of_type=dg.DagsterEventType.STEP_FAILURE)
        return sorted({run.tags[PARTITION_TAG] for run in failed if not steps(run.run_id)})


def _affected(study: LoadedStudy, edited: Sequence[str]) -> list[str]:
    """These cohorts, those that pool them or share features with them, and the validators of all."""
    reached = [other for name in edited for other in (name, *study.sharers(name), *study.pools(name))]
    return list(dict.fromkeys(other for name in reached for other in (name, *study.validators(name))))


def _shape(study: LoadedStudy) -> tuple[object, ...]:
    """What the definitions are built from."""
    return study.names, study.settings.schedule, study.settings.timezone, sensor_interval(study)


def _mark(study: LoadedStudy, name: str) -> str:
    if not study.settings.schedule:
        return signature(study, name)
    with suppress(OSError):
        return file_digest(study.folder / "cohorts" / home_of(name) / COHORT_FILE)
    return ""


def _reload() -> str:
    """Partitions and the schedule are part of the definitions, so a change in them needs a reload."""
    if not (folder := ui_folder()):
        return "The cohorts or the schedule changed: reload the definitions (`oncostrata ui` does so by itself)."
    (folder / RELOAD_REQUEST).touch()
    return "The cohorts or the schedule changed: reloading the definitions."
