"""A stored table as a file for other programs."""

from dataclasses import dataclass
from pathlib import Path

from oncostrata._support.errors import refuse
from oncostrata.assays.base import Raw, assay
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import find_asset
from oncostrata.formats.tables.export import write_table
from oncostrata.operations.outputs import require_safe_output
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


@dataclass(frozen=True)
class Exported:
    table: str
    rows: int
    state: State
    """A stale table is written too, and its reader has to be told."""


def export_table(
    study: LoadedStudy, store: Store, asset: str, cohort: str, output: Path, *, table: str | None = None
) -> Exported:
    """Write the named table, or else the asset's main one, in the format that the name of ``output`` ends in."""
    find_asset(asset)
    if cohort not in study.names:
        study.cohort(cohort)  # raises, with the nearest name
    partition = store.current(asset, cohort)
    if partition is None:
        raise refuse(f"{asset} of cohort {cohort!r} has not been computed", f"Run `oncostrata run {cohort}`")
    if partition.manifest.empty:
        raise refuse(f"{asset} of cohort {cohort!r} is empty", partition.manifest.empty)
    table = table or next(iter(partition.manifest.tables))
    if (asset, table) == ("raw_intensities", "intensities"):
        frame = assay(partition.manifest.settings["kind"]).as_frame(Raw(partition.table, partition.parts(table)))
    else:
        frame = partition.table(table)
    require_safe_output(study, store, output)
    write_table(frame, output)
    return Exported(table, len(frame), Freshness(study, store).state(asset, cohort))
