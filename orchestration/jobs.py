"""The jobs: bring a cohort up to date, and promote a model."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

import dagster as dg
import yaml
from pydantic import Field

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.assets.graph import ASSETS
from oncostrata.operations import promotion
from oncostrata.orchestration.checks import all_up_to_date
from oncostrata.orchestration.instance import QUEUE_TAG
from oncostrata.orchestration.study_resource import StudyResource
from oncostrata.resources.disk import subfolders
from oncostrata.resources.registry import Registry

COHORT_JOB = "run_cohort"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
"""The configuration of a run that prints nothing."""

cohort_job = dg.define_asset_job(
    COHORT_JOB,
    dg.AssetSelection.assets(*ASSETS) - dg.AssetSelection.checks(all_up_to_date),
    description="Materialises one cohort; what is current is kept.",
)


def queued(run: PlannedRun, tags: Mapping[str, str] | None = None) -> dg.RunRequest:
    """The instance runs one tagged run at a time, in the order of request, so validators follow their training."""
    assets = [dg.AssetKey(name) for name in run.assets]
    # Dagster insists on a key, and a sensor would drop one that it has seen; the store decides what is due.
    return dg.RunRequest(
        uuid4().hex, QUIET, partition_key=run.cohort, asset_selection=assets, tags={QUEUE_TAG: "true", **(tags or {})}
    )


class Promotion(dg.Config):
    cohort: str = Field(description="The training cohort.")
    who: str = Field(description="Your name, for the record: the token names nobody.")
    # Any, because the launchpad reads a version that is all digits as a number.
    version: Any = Field("", description="By default the newest. An older version is a rollback.")
    reason: str = ""
    unvalidated: bool = Field(False, description="Promote even without a positive verdict.")


def _as_typed(version: Any, registry: Registry) -> str:
    """YAML drops leading zeros, or reads the digits after one as octal, so a number is matched to a model's name."""
    if isinstance(version, str) or version is None:
        return version or ""
    for folder in subfolders(registry.folder):
        with suppress(ValueError):
            if version in (yaml.safe_load(folder.name), float(folder.name)):
                return folder.name
    return str(version)


@dg.op
def promote(context: dg.OpExecutionContext, config: Promotion, study: StudyResource) -> None:
    try:
        loaded, store = study.load()
        version = _as_typed(config.version, Registry(store, config.cohort))
        told = promotion.promote(loaded, store, **config.model_dump(exclude={"version"}), version=version)
    except InputError as error:
        raise dg.Failure(study.worded(str(error)), allow_retries=False) from None
    context.log.info(study.worded(told))


@dg.job(description="Chooses the model that `oncostrata predict` uses.")
def promote_model() -> None:
    promote()
