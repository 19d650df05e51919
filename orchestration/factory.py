"""Builds the Dagster definitions of a study folder."""

import warnings
from pathlib import Path

import dagster as dg

from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.checks import all_up_to_date
from oncostrata.orchestration.dagster_assets import dagster_asset
from oncostrata.orchestration.io_manager import STORE_READER, StoreReader
from oncostrata.orchestration.jobs import cohort_job, promote_model
from oncostrata.orchestration.schedule import retraining_schedule
from oncostrata.orchestration.sensors import cohort_sensor
from oncostrata.orchestration.staleness import staleness_sensor
from oncostrata.orchestration.study_resource import StudyFolder, study_resource
from oncostrata.study.folder import load_even_if_broken

__all__ = ["build_definitions", "cohort_partitions"]


def cohort_partitions(folder: Path) -> dg.StaticPartitionsDefinition:
    """The partitions of a study's assets, for a team's own that depend on them.

    Parameters
    ----------
    folder : Path
        The study.

    Returns
    -------
    StaticPartitionsDefinition

    Examples
    --------
    >>> cohort_partitions(Path("my-study")).get_partition_keys()
    ['trial']
    """
    return dg.StaticPartitionsDefinition(load_even_if_broken(folder).names)


def build_definitions(folder: Path, *, for_ui: bool = True) -> dg.Definitions:
    """A study's assets, jobs and sensors. They load despite a mistake in its files, so the sensors see it mended.

    Parameters
    ----------
    folder : Path
        The study.
    for_ui : bool
        Whether a failure gives the UI's remedy or a command's.

    Returns
    -------
    Definitions

    Examples
    --------
    >>> defs = build_definitions(Path("my-study"))
    """
    study = load_even_if_broken(folder)
    settings = study.settings
    # One definition for every asset: different ones could not share a job.
    partitions = dg.StaticPartitionsDefinition(study.names)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)  # partitioned checks
        assets = [dagster_asset(asset, partitions) for asset in ASSETS.values()]
    return dg.Definitions(
        assets=assets,
        asset_checks=[all_up_to_date],
        jobs=[cohort_job, promote_model],
        schedules=[retraining_schedule(settings.schedule, settings.timezone)] if settings.schedule else [],
        sensors=[cohort_sensor(study), staleness_sensor(study)],
        resources={"study": study_resource(StudyFolder(study.folder, for_ui)), STORE_READER: StoreReader(study.folder)},
        # A process for each step would spend a minute a cohort on imports; the methods bring their own parallelism.
        executor=dg.in_process_executor,
    )
