"""Single cells, which the same containers hold. Taken for patients, one donor's thousand cells would prove anything."""

import re
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata.formats.tables.rows import bare

JUDGED_NAMES = 1000

_BARCODE = re.compile(r"[ACGT]{12,}|([ACGT]{8,}[-_+]){1,2}[ACGT]{8,}")
_CELL_COLUMN = re.compile(
    r"louvain|leiden\w*|seuratclusters|cell(type|id|barcode|ontology)\w*|\w*doublet\w*|percent(mito|mt)|pctcountsmt"
    r"|n(count|feature)rna"
)
_MORE_THAN_ANY_COHORT = 20_000
_FEWEST_CELLS, _SHARE_OF_ZEROS = 100, 0.6


def single_cells(evidence: str, path: Path | None) -> InputError:
    remedy = (
        "Oncostrata needs a row of values for each patient's sample. Sum the cells' counts by sample first, as with "
        "scanpy.get.aggregate or scuttle::aggregateAcrossCells, and save those as a matrix"
    )
    return refuse(f"These are single cells: {evidence}", remedy, file=path)


def require_bulk(samples: pd.DataFrame, count: int, values: pd.DataFrame | None, path: Path | None) -> None:
    """``samples`` has the names of the table's columns, and of the first of its ``count`` rows. ``values`` is None
    before they are read. Sums of cells are described by the same columns as cells are, but have few zeros."""
    first, columns = list(map(str, samples.index[:JUDGED_NAMES])), map(str, samples.columns)
    if 2 * len(barcodes := list(filter(_BARCODE.search, first))) > len(first):
        raise single_cells(f"their {count:,} names are cell barcodes, such as {barcodes[0]!r}", path)
    if not (telling := [column for column in columns if _CELL_COLUMN.fullmatch(bare(column))]):
        return
    if count > _MORE_THAN_ANY_COHORT:
        raise single_cells(f"there are {count:,} of them, described by {listed(telling, 3)}", path)
    if count >= _FEWEST_CELLS and values is not None and (share := (values.to_numpy() == 0).mean()) > _SHARE_OF_ZEROS:
        raise single_cells(f"{share:.0%} of the values are zero, and they are described by {listed(telling, 3)}", path)
