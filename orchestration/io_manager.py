"""Hands a stored table to a team's own Dagster assets."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from oncostrata._support.errors import InputError, refuse
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.resources.store import Store
from oncostrata.study.folder import load_study

if TYPE_CHECKING:
    import pandas as pd

STORE_READER = "oncostrata_store"


class StoreReader(dg.IOManager):
    """Loads an asset's main table, or the one that ``AssetIn(metadata={"table": ...})`` names.

    An input of one cohort is a DataFrame. One of several, as for an asset without partitions, is a dict by cohort, less
    the cohorts to which the asset does not apply.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Our assets publish their own tables, under the lock that spans the staleness test and the computation."""

    def load_input(self, context: dg.InputContext) -> Any:
        asset, cohorts = context.asset_key.path[-1], context.asset_partition_keys
        table = (context.definition_metadata or {}).get("table")
        try:
            freshness = Freshness(load_study(self.folder), Store(self.folder / "store"))
            tables = {
                cohort: found for cohort in cohorts if (found := _read(freshness, asset, cohort, table)) is not None
            }
            if not (context.has_partition_key and len(cohorts) == 1):
                return tables
            if not tables:
                raise refuse(f"{asset} does not apply to cohort {cohorts[0]!r}, and so has no table")
        except InputError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return tables[cohorts[0]]


def _read(freshness: Freshness, asset: str, cohort: str, table: str | None) -> "pd.DataFrame | None":
    if not (state := freshness.state(asset, cohort)).current:
        raise refuse(f"This needs {asset} of cohort {cohort!r}, which is {state}", "Bring that up to date first")
    partition = freshness.partition(asset, cohort)
    if partition is None or partition.manifest.empty:
        return None
    return partition.table(table or next(iter(partition.manifest.tables)))
