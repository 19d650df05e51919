"""One row for an id that a matrix has several times. Each sample is merged alone, in whatever order the rows stand."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed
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


def repeat_notes(values: pd.DataFrame, spec: DataSpec) -> list[str]:
    repeated = values.index[values.index.duplicated()].unique()
    if repeated.empty:
        return []
    done = _DONE[merging(spec, spec.scale, row_means(values))]
    return [f"The rows of a repeated id {done} ({len(repeated):,}): {listed(repeated)}."]
