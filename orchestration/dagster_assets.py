"""Each asset of the graph as a Dagster asset, partitioned by cohort, with its checks.

Dagster is told of the edges between assets, but not of those between cohorts. It would add a training cohort's
validators to every backfill that picks it, and give up on its report if one of them failed. So a backfill is one run
for each cohort that was picked, and a step computes what it needs of the others if their runs have not yet done so.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import dagster as dg

from oncostrata._support import progress
from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import Asset, BlockedError
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.engine.plan import Key
from oncostrata.assets.graph import ASSETS, parents
from oncostrata.orchestration.addresses import front_page_url
from oncostrata.orchestration.ahead import TURNS
from oncostrata.orchestration.checks import UP_TO_DATE, check_result, partition_checks
from oncostrata.orchestration.internals import allow_checks_without_result, picked_together
from oncostrata.orchestration.io_manager import STORE_READER
from oncostrata.orchestration.metadata import FORCE_TAG, data_version, stored_metadata, stored_tags
from oncostrata.orchestration.study_resource import StudyResource
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.layers import home_of


def dagster_asset(asset: Asset, partitions: dg.StaticPartitionsDefinition) -> dg.AssetsDefinition:
    checks = {**asset.checks, UP_TO_DATE: "Warns if anything that the partition came from has changed since."}
    spec = dg.AssetSpec(
        asset.name,
        description=asset.description,
        group_name=asset.group,
        code_version=asset.code_version,
        kinds={"parquet"},
        partitions_def=partitions,
        deps=parents(asset),
        metadata={"the study's front page": dg.MetadataValue.url(url)} if (url := front_page_url()) else {},
    )

    @dg.multi_asset(
        name=asset.name,
        specs=[spec.with_io_manager_key(STORE_READER)],
        check_specs=[
            dg.AssetCheckSpec(name, asset=asset.name, description=description, partitions_def=partitions)
            for name, description in checks.items()
        ],
        can_subset=True,  # only then may a check go without a result
    )
    def compute(context: dg.AssetExecutionContext, study: StudyResource) -> Iterator[Any]:
        key, selected = (asset.name, context.partition_key), {key.name for key in context.selected_asset_check_keys}
        try:
            if context.selected_asset_keys:
                partition = _AssetRunner(context, *study.load()).own_step(key)
                yield _materialisation(partition, context.run.run_id)
                results = partition_checks(asset.name, partition, State("current"))
            else:  # only a check was asked for
                freshness = Freshness(*study.load())
                results = partition_checks(asset.name, freshness.partition(*key), freshness.state(*key))
        except InputError as error:
            if isinstance(error, BlockedError) and error.check in selected:
                yield check_result(asset.name, error.check, passed=False, text=str(error))
            raise dg.Failure(study.worded(str(error)), allow_retries=False) from None
        allow_checks_without_result(context)
        yield from (result for name, result in results.items() if name in selected)

    return compute


def _materialisation(partition: Partition, run_id: str) -> dg.MaterializeResult:
    metadata = stored_metadata(partition)
    if partition.manifest.run_id != run_id:
        metadata["reused"] = f"This run found the version current. The run tag {FORCE_TAG}=true recomputes it."
    return dg.MaterializeResult(
        asset_key=partition.manifest.asset,
        metadata=metadata,
        data_version=dg.DataVersion(data_version(partition)),
        tags=stored_tags(partition),
    )


@dataclass
class _AssetRunner:
    context: dg.AssetExecutionContext
    study: LoadedStudy
    store: Store

    def own_step(self, key: Key) -> Partition:
        run, tell = self.context.run, self.context.log.info
        with progress.shown_by(partial(progress.logged, tell)), progress.told_to(tell):
            if (turn := TURNS.get(run.run_id)) and turn.wait_for(key[0]) and (partition := self.store.current(*key)):
                return partition
            picked = picked_together(self.context.instance, run, list(ASSETS))
            # Whoever picks a cohort means its layers too.
            layers = self.study.with_layers({key[1], *(cohort for _, cohort in picked)})
            self._catch_up(
                key, picked | {(asset, name) for asset in ASSETS for name in layers if name != home_of(name)}
            )
            return self._materialize(key, force=run.tags.get(FORCE_TAG) == "true")

    def _catch_up(self, key: Key, picked: set[Key]) -> None:
        """The store's locks let only one run compute a partition. Each is tried once, and leaves ``picked``."""
        for needed in ASSETS[key[0]].upstream(self.study, self.study.cohort(key[1])):
            if needed not in picked:
                continue
            picked.remove(needed)
            if not Freshness(self.study, self.store).state(*needed).current:
                self.context.log.info(f"First {needed[0]} of {needed[1]}, which was picked too.")
                with suppress(Exception):  # the store has the failure, and that cohort's own run reports it
                    self._catch_up(needed, picked)
                    self._materialize(needed, force=False)

    def _materialize(self, key: Key, *, force: bool) -> Partition:
        # Where helpers compute, it is never needed.
        from oncostrata.assets.engine.materialize import materialize_in_turn

        return materialize_in_turn(key, self.study, self.store, run_id=self.context.run.run_id, force=force)
