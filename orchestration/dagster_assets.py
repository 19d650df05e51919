"""Each asset of the graph as a Dagster asset, partitioned by cohort, with its checks and what the UI shows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

import dagster as dg

from oncostrata._support import progress
from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import Asset, Cohorts, own
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.materialize import NO_RESULT, materialize
from oncostrata.assets.engine.step import BlockedError
from oncostrata.orchestration.instance import PROCESS_TAG, process_tags
from oncostrata.orchestration.io_manager import STORE_READER
from oncostrata.orchestration.metadata import FORCE_TAG, changing_metadata, signature_metadata, stored_metadata
from oncostrata.orchestration.termination import terminable
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Study, load_study

UP_TO_DATE = "up_to_date"


class StudyResource(dg.ConfigurableResource):
    """The study folder. Cohort files are read afresh at each step, never from the loaded definitions."""

    folder: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        instance, run = context.instance, context.run
        if instance and run and run.run_id not in run.tags.get(PROCESS_TAG, ""):
            instance.add_run_tags(run.run_id, process_tags(run.run_id))
        with terminable(instance, run.run_id) if instance and run else nullcontext():
            yield self

    def load(self) -> tuple[Study, Store]:
        return load_study(self.folder), Store(Path(self.folder) / "store")


def dagster_asset(asset: Asset, study: Study, partitions: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    checks = {**asset.checks, UP_TO_DATE: "Warns if anything that the partition came from has changed since."}

    @dg.asset(
        name=asset.name,
        description=asset.description,
        group_name=asset.group,
        code_version=asset.code_version,
        kinds={"parquet"},
        partitions_def=partitions,
        io_manager_key=STORE_READER,
        deps=[dg.AssetDep(name, partition_mapping=_mapping(study, cohorts)) for name, cohorts in asset.reads.items()],
        check_specs=[
            dg.AssetCheckSpec(name, asset=asset.name, description=description, partitions_def=partitions)
            for name, description in checks.items()
        ],
    )
    def compute(context: dg.AssetExecutionContext, study: StudyResource) -> Iterator[Any]:
        force = context.run.tags.get(FORCE_TAG) == "true"
        try:
            with progress.shown_by(partial(progress.logged, context.log.info)), progress.told_to(context.log.info):
                loaded, store = study.load()
                partition = materialize(
                    asset, loaded, store, context.partition_key, run_id=context.run.run_id, force=force
                )
        except InputError as error:
            if isinstance(error, BlockedError):
                yield dg.AssetCheckResult(check_name=error.check, passed=False, description=str(error))
            raise dg.Failure(str(error), allow_retries=False) from None
        manifest = partition.manifest
        exemption = manifest.empty or asset.checks_exempt(loaded, loaded.cohort(manifest.cohort))
        metadata = changing_metadata(Freshness(loaded, store), asset.name, manifest.cohort)
        metadata |= stored_metadata(partition, reused=manifest.run_id != context.run.run_id)
        if asset.name == "fitted_models" and manifest.model_version:
            metadata |= signature_metadata(loaded, store, partition)
        yield dg.MaterializeResult(
            metadata=metadata,
            data_version=dg.DataVersion(data_digest({name: table.content for name, table in manifest.tables.items()})),
            check_results=[_check_result(partition, name, exemption) for name in checks],
        )

    return compute


def _mapping(study: Study, cohorts: Cohorts) -> dg.PartitionMapping | None:
    if cohorts is own:
        return None
    readers: dict[str, list[str]] = {}
    for name in study.names:
        try:
            upstream = cohorts(study, study.cohort(name))
        except InputError:
            upstream = [name]  # a broken cohort fails when it runs, not when the definitions load
        for other in upstream:
            readers.setdefault(other, []).append(name)
    return dg.StaticPartitionMapping(readers)


def _check_result(partition: Partition, name: str, exemption: str) -> dg.AssetCheckResult:
    if name == UP_TO_DATE:
        passed, text = True, "current"
    elif outcome := partition.manifest.checks.get(name):
        passed, text = outcome.passed, outcome.text
    else:
        passed, text = bool(exemption), f"It does not apply. {exemption}" if exemption else NO_RESULT
    return dg.AssetCheckResult(
        check_name=name, passed=passed, severity=dg.AssetCheckSeverity.WARN, description=as_markdown(text)
    )


def as_markdown(text: str) -> str:
    """The UI renders descriptions as Markdown; users' names in them must stay text."""
    return re.sub(r"([\\`*_\[\]<>!#|~&])", r"\\\1", text)
