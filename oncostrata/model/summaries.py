"""Rounds the summaries that are, strictly, one patient's value: medians, and the ends of a covariate's range.

They change no score's value. They are rounded whenever a model is loaded to score, so that `predict` and a packed model
have the same doubts.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

COVARIATE_RANGES = "covariate_ranges"
_DIGITS = 4


def rounded(reference: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    tables = {}
    for name, table in reference.items():
        medians = [column for column in table if str(column).startswith("median")]
        tables[name] = table.assign(**{column: _significant(table[column].to_numpy(float)) for column in medians})
    if (ranges := tables.get(COVARIATE_RANGES)) is not None:
        low, high = ranges["low"].to_numpy(float), ranges["high"].to_numpy(float)
        # Outwards to round numbers, as ages of 38.2 to 78.4 become 35 to 80.
        step = 10.0 ** np.floor(np.log10(np.where(high > low, high - low, 1))) / 2
        tables[COVARIATE_RANGES] = ranges.assign(low=np.floor(low / step) * step, high=np.ceil(high / step) * step)
    return tables


def _significant(values: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values.tolist()])
