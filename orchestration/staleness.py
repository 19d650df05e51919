"""The sensor that compares what Dagster shows with what the store says, and mends any difference."""

import time
from uuid import uuid4

import dagster as dg

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.instance import UNFINISHED, fail_dead_runs
from oncostrata.orchestration.internals import AssetIndex, one_connection
from oncostrata.orchestration.mending import ShownAsset
from oncostrata.orchestration.schedule import logged, sensor_interval
from oncostrata.orchestration.study_resource import StudyFolder, StudyResource
from oncostrata.resources.disk import subfolders
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.watching import signature

IN_STEP = "The UI shows what the store holds."
TICK_SECONDS = 30
"""Dagster ends a tick after a minute. What is left after this time is mended in the next."""
THOROUGH_SECONDS = 600
"""How often partitions are judged though nothing seems to have changed, which finds stored files that were damaged."""


def staleness_sensor(loaded: LoadedStudy) -> dg.SensorDefinition:
    loading = uuid4().hex  # other code can judge the same files differently

    @dg.sensor(minimum_interval_seconds=sensor_interval(loaded), default_status=dg.DefaultSensorStatus.RUNNING)
    def staleness(context: dg.SensorEvaluationContext, study: StudyResource) -> dg.SensorResult:
        """Keeps each partition's status, checks and metadata equal to what `oncostrata status` and `models` say."""
        fail_dead_runs(context.instance)
        try:
            # The cursor is the last moment at which nothing differed.
            moment = data_digest([loading, _history_stamps(context.instance), _file_stamps(study.freshness())])
            if moment == context.cursor:
                return dg.SensorResult(skip_reason=logged(context, IN_STEP))
            with one_connection(context.instance):
                mended = _mend(context, study, loaded.names)
        except InputError as error:
            return dg.SensorResult(skip_reason=logged(context, str(error)))
        told = f"Mended what the UI showed of {', '.join(mended)}." if mended else IN_STEP
        return dg.SensorResult(skip_reason=logged(context, told), cursor="mended" if mended else moment)

    return staleness


def _mend(context: dg.SensorEvaluationContext, study: StudyFolder, cohorts: list[str]) -> list[str]:
    """Returns the assets that differed."""
    deadline, instance = time.monotonic() + TICK_SECONDS, context.instance
    # The history is read before the store, so that a run which ends meanwhile is not replaced by an older version.
    shown = [ShownAsset(instance, asset, cohorts) for asset in ASSETS]
    freshness = study.freshness()
    for asset in shown:
        for cohort in cohorts:
            if asset.mend_partition(freshness, cohort):
                logged(context, f"{asset.name} of {cohort} is {freshness.state(asset.name, cohort)}")
                if time.monotonic() > deadline:
                    return [each.name for each in shown if each.mended]
        asset.mend_summaries(freshness)
    return [each.name for each in shown if each.mended]


def _history_stamps(instance: dg.DagsterInstance) -> list[object]:
    unfinished = instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED))
    return [AssetIndex(instance).last_event(), instance.get_runs_count(), unfinished]


def _file_stamps(freshness: Freshness) -> list[object]:
    """What the file system says of all that staleness depends on. Judging it takes far longer."""
    study, store = freshness.study, freshness.store
    # A folder's time of change moves on with each entry that is added, replaced or removed.
    folders = [*subfolders(store.folder), *store.work.glob("failures/*"), *store.folder.glob("models/*/_log")]
    return [
        time.time() // THOROUGH_SECONDS,
        study.settings.model_dump_json(),
        [str(problem) for problem in study.problems],
        {name: signature(study, name) for name in study.names},
        {str(folder): folder.stat().st_ctime_ns for folder in folders},
    ]
