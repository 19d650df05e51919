"""Features x samples without needless copies. A matrix of methylation takes most of a gigabyte."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_VALUES_AT_ONCE = 1 << 20


def of_samples(matrix: pd.DataFrame, samples: Iterable[str]) -> pd.DataFrame:
    """Those columns in that order, which is the matrix itself if they are all of it."""
    wanted = list(samples)
    return matrix if wanted == list(matrix.columns) else matrix[wanted]


def row_variances(values: np.ndarray) -> np.ndarray:
    step = max(_VALUES_AT_ONCE // max(values.shape[1], 1), 2)
    return np.concatenate(
        [values[start : start + step].var(axis=1, ddof=1) for start in range(0, len(values) or 1, step)]
    )
