"""A stored table, with whether it is still current."""

from dataclasses import dataclass

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.assays.base import Raw, assay
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS, find_asset
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import LoadedStudy


@dataclass(frozen=True)
class StoredTable:
    name: str
    frame: pd.DataFrame
    partition: Partition
    state: State
    """A stale table is given too, and its reader has to be told."""


def stored_partition(study: LoadedStudy, store: Store, asset: str, cohort: str) -> tuple[Partition, State]:
    find_asset(asset)
    if cohort not in study.names:
        study.cohort(cohort)  # raises, with the nearest name
    partition = store.current(asset, cohort)
    if partition is None:
        raise refuse(f"{asset} of cohort {cohort!r} has not been computed", f"Run `oncostrata run {cohort}`")
    if partition.manifest.empty:
        raise refuse(f"{asset} of cohort {cohort!r} is empty", partition.manifest.empty)
    return partition, Freshness(study, store).state(asset, cohort)


def stored_table(study: LoadedStudy, store: Store, asset: str, cohort: str, table: str | None = None) -> StoredTable:
    """The named table, or else the asset's main one."""
    partition, state = stored_partition(study, store, asset, cohort)
    table = table or next(iter(partition.manifest.tables))
    if (asset, table) == ("raw_intensities", "intensities"):
        frame = assay(partition.manifest.settings["kind"]).as_frame(Raw(partition.table, partition.parts(table)))
    else:
        frame = partition.table(table)
    return StoredTable(table, frame, partition, state)


def stored_tables(store: Store, cohort: str) -> pd.DataFrame:
    """``asset``, ``table`` and ``rows`` for each that the cohort has."""
    partitions = filter(None, (store.current(asset, cohort) for asset in ASSETS))
    rows = [
        (each.manifest.asset, name, entry.rows) for each in partitions for name, entry in each.manifest.tables.items()
    ]
    return pd.DataFrame(rows, columns=["asset", "table", "rows"])
