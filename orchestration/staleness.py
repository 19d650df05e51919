"""The sensor that shows in the UI what only the store knows: staleness, the model in use, and the reports' address.

Dagster keeps one runless evaluation of a partition's check, and fails on the second. So a partition's `up_to_date` is
rewritten in the run that materialised it.
"""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from uuid import uuid4

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.events import DagsterEventType

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.dagster_assets import UP_TO_DATE, StudyResource, as_markdown
from oncostrata.orchestration.headlines import headline
from oncostrata.orchestration.metadata import changing_metadata
from oncostrata.orchestration.schedule import logged, sensor_interval
from oncostrata.resources.disk import subfolders
from oncostrata.resources.store import Store
from oncostrata.study.folder import Study
from oncostrata.study.watching import signature

Event = dg.AssetObservation | dg.AssetCheckEvaluation

MOST_CHANGES = 100
"""Partitions shown in one tick, which Dagster ends after a minute. The others follow in the next ticks."""
THOROUGH_SECONDS = 600
"""How often partitions are judged though nothing seems to have changed, which finds stored files that were damaged."""
_HEADLINES, _MOMENT = "/headlines", "/moment"


def staleness_sensor(loaded: Study) -> dg.SensorDefinition:
    loading = uuid4().hex  # other code can judge the same files differently

    @dg.sensor(minimum_interval_seconds=sensor_interval(loaded), default_status=dg.DefaultSensorStatus.RUNNING)
    def staleness(context: dg.SensorEvaluationContext, study: StudyResource) -> dg.SensorResult:
        """Keeps each asset's `up_to_date` checks and its metadata equal to what `oncostrata status` says."""
        tick = _Tick(context, loaded.names)
        try:
            events = tick.news(*study.load(), loading)
            told = f"Updated {len(events)} checks and partitions." if events else "Nothing has changed."
        except InputError as error:
            events, told = list[Event](tick.headlines(error)), str(error)
        return dg.SensorResult(asset_events=events, cursor=tick.cursor(), skip_reason=logged(context, told))

    return staleness


class _Tick:
    """Tells Dagster what differs from that which earlier ticks showed.

    Every tick stores its cursor, so that is short: for each cohort, and for the headlines, a mark for each asset.
    """

    def __init__(self, context: dg.SensorEvaluationContext, cohorts: Sequence[str]) -> None:
        self.context, self.cohorts = context, cohorts
        rows = json.loads(context.cursor or "{}")
        self.before, self.moment = rows.get(_MOMENT), ""
        self.shown = {
            row: dict(zip(ASSETS, str(rows.get(row, "")).split(","), strict=False)) for row in (_HEADLINES, *cohorts)
        }
        # A run replaces what was shown, so its event is part of each mark.
        latest = context.instance.get_latest_storage_id_by_partition
        self.materialised = {
            asset: latest(dg.AssetKey(asset), DagsterEventType.ASSET_MATERIALIZATION) for asset in ASSETS
        }

    def cursor(self) -> str:
        rows = {row: ",".join(marks.get(name, "") for name in ASSETS) for row, marks in self.shown.items()}
        return json.dumps(rows | {_MOMENT: self.moment})

    def news(self, study: Study, store: Store, loading: str) -> list[Event]:
        moment = data_digest([loading, time.time() // THOROUGH_SECONDS, self.materialised, _stamps(study, store)])
        if moment == self.before:
            self.moment = moment
            return []
        freshness = Freshness(study, store)
        changes = (found for cohort in self.cohorts for found in self._cohort(freshness, cohort))
        observations = list(islice(changes, MOST_CHANGES))
        self.moment = moment if len(observations) < MOST_CHANGES else ""
        return [*observations, *self.headlines(freshness)]

    def _is_news(self, row: str, asset: str, mark: str) -> bool:
        before, self.shown[row][asset] = self.shown[row].get(asset, ""), mark
        return mark != before

    def headlines(self, freshness: Freshness | InputError) -> Iterator[dg.AssetCheckEvaluation]:
        for asset, materialised in self.materialised.items():
            found = headline(freshness, asset)
            if self._is_news(_HEADLINES, asset, _mark(found.description, max(materialised.values(), default=0))):
                yield found

    def _cohort(self, freshness: Freshness, cohort: str) -> Iterator[dg.AssetObservation]:
        instance = self.context.instance
        for asset, materialised in self.materialised.items():
            state, metadata = freshness.state(asset, cohort), changing_metadata(freshness, asset, cohort)
            event, was_marked = materialised.get(cohort), self.shown[cohort].get(asset)
            # What Dagster shows by itself gets no mark.
            evident = (state.current and len(metadata) == 1) or (state.kind == "missing" and event is None)
            if not self._is_news(cohort, asset, "" if evident else _mark(str(metadata), event)):
                continue
            logged(self.context, f"{asset} of {cohort} is {state}")
            key = dg.AssetKey(asset)
            if event and (was_marked or not state.current) and (record := _materialisation(instance, key, event)):
                _rewrite_check(instance, record, state)
            yield dg.AssetObservation(key, partition=cohort, metadata=metadata)


def _stamps(study: Study, store: Store) -> list[object]:
    """What the file system says of all that staleness depends on. Judging it takes far longer."""
    # A folder's time of change moves on with each entry that is added, replaced or removed.
    folders = [*subfolders(store.folder), *store.work.glob("failures/*"), *store.folder.glob("models/*/_log")]
    return [
        study.settings.model_dump_json(),
        [str(problem) for problem in study.folder_problems],
        {name: signature(study, name) for name in study.names},
        {str(folder): folder.stat().st_ctime_ns for folder in folders},
    ]


def _mark(*parts: object) -> str:
    return data_digest(parts)[:6]


def _materialisation(instance: dg.DagsterInstance, key: dg.AssetKey, storage_id: int) -> dg.EventLogRecord | None:
    records = instance.fetch_materializations(dg.AssetRecordsFilter(key, storage_ids=[storage_id]), limit=1).records
    return records[0] if records and instance.has_run(records[0].run_id) else None


def _rewrite_check(instance: dg.DagsterInstance, record: dg.EventLogRecord, state: State) -> None:
    assert record.asset_key is not None
    evaluation = dg.AssetCheckEvaluation(
        record.asset_key,
        UP_TO_DATE,
        passed=state.current,
        severity=dg.AssetCheckSeverity.WARN,
        description=as_markdown(str(state)),
        partition=record.partition_key,
        target_materialization_data=AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        ),
    )
    event = dg.DagsterEvent(
        DagsterEventType.ASSET_CHECK_EVALUATION.value,
        record.event_log_entry.job_name or "",
        event_specific_data=evaluation,
        message=f"Since this run, {record.asset_key.to_user_string()} has become {state}",
    )
    instance.report_dagster_event(event, record.run_id)
