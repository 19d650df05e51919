"""A cohort's typical array, and how far any array lies from it."""

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse

_BLOCK_VALUES = 1 << 20


def fit_profile(matrix: pd.DataFrame) -> pd.DataFrame:
    """``feature``, ``mean``, ``sd`` and ``median`` of a complete features x samples matrix. One array has no ``sd``."""
    features, arrays = matrix.shape
    mean, sd, median = np.full((3, features), np.nan)
    step = max(1, _BLOCK_VALUES // arrays)
    for start in range(0, features, step):
        rows = slice(start, start + step)
        block = np.array(matrix.iloc[rows], dtype=np.float64, order="C")
        mean[rows] = block.mean(axis=1)
        if arrays > 1:
            sd[rows] = block.std(axis=1, ddof=1)
        # numpy's vectorised sort is quicker than the selection that np.median uses.
        block.sort(axis=1)
        median[rows] = (block[:, (arrays - 1) // 2] + block[:, arrays // 2]) / 2
    return pd.DataFrame({"feature": matrix.index.to_numpy(), "mean": mean, "sd": sd, "median": median})


def distances(matrix: pd.DataFrame, profile: pd.DataFrame) -> pd.Series:
    """Each array's mean absolute log2 difference from the profile's medians, over the features that both have.

    An array gets the same value alone as in any batch.
    """
    positions = matrix.index.get_indexer(profile["feature"])
    shared = positions >= 0
    if not shared.any():
        raise refuse(
            "The arrays share no feature with the training cohort",
            "Check that both use the same chip and the same kind of feature id",
        )
    rows, median = positions[shared], profile["median"].to_numpy()[shared]
    result = np.empty(matrix.shape[1])
    step = max(1, _BLOCK_VALUES // len(matrix))
    for start in range(0, len(result), step):
        block = matrix.iloc[:, start : start + step].to_numpy(dtype=np.float64)
        result[start : start + step] = [_mean(np.abs(array[rows] - median)) for array in block.T]
    return pd.Series(result, index=pd.Index(matrix.columns, name="sample"), name="distance")


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return known.mean() if len(known) else np.nan
