"""The variance filter: drop the chip's controls and keep the features that vary most."""

import re

import numpy as np
import pandas as pd

from oncostrata.methods.matrices import row_variances


def is_control(names: pd.Index, prefix: str) -> np.ndarray:
    """Also after a layer's name."""
    return np.asarray(names.astype(str).str.match(rf"(\w+:)?{re.escape(prefix)}"), dtype=bool)


def most_variable(features: np.ndarray, most: int) -> np.ndarray:
    """The ascending positions of the ``most`` columns of highest variance; a tie goes to the earlier column."""
    if features.shape[1] <= most:
        return np.arange(features.shape[1])
    return np.sort(np.argsort(-features.var(axis=0), kind="stable")[:most])


def filter_table(
    matrix: pd.DataFrame,
    *,
    most: int,
    control_prefix: str,
    layers: np.ndarray | None = None,
    variances: pd.Series | None = None,
) -> pd.DataFrame:
    """``feature``, ``mean``, ``variance``, ``control`` and ``kept``, for a matrix of features x samples.

    Each of the features' ``layers`` keeps its own ``most``. Given ``variances`` stand in for the matrix's.
    """
    values = matrix.to_numpy(dtype=float)
    control = is_control(matrix.index, control_prefix)
    variance = row_variances(values) if variances is None else variances[matrix.index].to_numpy()
    groups = np.zeros(len(matrix)) if layers is None else layers
    ranks = pd.Series(variance).mask(control).groupby(groups).rank(method="first", ascending=False)
    kept, statistics = (ranks <= most).to_numpy(), {"mean": values.mean(axis=1), "variance": variance}
    return pd.DataFrame({"feature": matrix.index.astype(str), **statistics, "control": control, "kept": kept})
