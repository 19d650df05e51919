"""One row of a matrix for each id. Each sample's rows are merged alone, in whatever order they stand."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.formats.counts.names import is_summary
from oncostrata.formats.genes.ids import rows_without_gene
from oncostrata.study.settings.data import DataSpec

Merging = Literal["sum", "max", "mean"]

_DONE = {"sum": "were summed", "max": "gave way to the highest in each sample", "mean": "were averaged"}


def merging(spec: DataSpec, scale: str, row_means: np.ndarray) -> Merging:
    """Amounts add up. Log ratios, which lie around zero, are replicates. Of other logarithms the highest is the signal,
    and their mean would let an empty row halve it."""
    if scale == "abundance":
        return "sum"
    return "mean" if spec.measures == "copy_number" or np.median(np.abs(row_means)) < 1 else "max"


def row_means(values: pd.DataFrame) -> np.ndarray:
    return values.mean(axis=1).dropna().to_numpy()


def merged(values: pd.DataFrame, how: Merging, apart: Collection[str] = ()) -> pd.DataFrame:
    """The ids that stay ``apart`` are averaged later, once their gaps are filled."""
    repeated = values.index.duplicated(keep=False) & ~values.index.isin(apart)
    if not repeated.any():
        return values
    if how == "sum":
        rows = np.log2((np.exp2(values[repeated]) - 1).groupby(level=0).sum(min_count=1) + 1)
    else:
        rows = values[repeated].groupby(level=0).agg(how)
    first = values[~(repeated & values.index.duplicated())].copy()
    replaced = first.index.isin(rows.index)
    first.loc[replaced] = rows.loc[first.index[replaced]].to_numpy()
    return first


def gene_rows(values: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Without the rows that name no gene, and notes on those."""
    rows, notes = rows_without_gene(list(values.index))
    if summaries := list(filter(is_summary, values.index)):
        notes.append(f"Summary rows are no genes, and were left out: {listed(summaries)}.")
    left_out = values.index.isin([*values.index[rows], *summaries])
    return values[~left_out] if left_out.any() else values, notes


def row_notes(values: pd.DataFrame, spec: DataSpec) -> list[str]:
    """What `gene_rows` and `merged` do to a file."""
    values, notes = gene_rows(values)
    if len(repeated := values.index[values.index.duplicated()].unique()):
        done = _DONE[merging(spec, spec.scale, row_means(values))]
        notes.append(f"The rows of a repeated id {done} ({len(repeated):,}): {listed(repeated)}.")
    return notes
