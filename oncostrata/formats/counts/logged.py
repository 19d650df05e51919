"""Counts that were published as logarithms, such as Xena's log2(count + 1). They still depend on a sample's depth."""

import math

import numpy as np
from scipy.special import bdtrc

_BASES = {"log2": 2.0, "log10": 10.0, "ln": math.e}
_MOST_VALUES = 200_000
_LARGEST_COUNT = 2.0**40
_BY_CHANCE = 0.1
"""A value tells something only if its rounding would hit a whole count by chance no more often than this."""
_LEAST_WHOLE_SHARE = 0.3
"""Even estimated counts are often whole, since most reads belong to one gene alone."""
_FEWEST_DIFFERENT = 5
_MOST_CHANCE = 1e-6


def logarithm_of_counts(values: np.ndarray) -> str | None:
    """``log2``, ``log10`` or ``ln``, if the values are that logarithm of count + 1, as far as they were written out."""
    some = values[:: 1 + values.size // _MOST_VALUES].ravel()
    some = some[np.isfinite(some)]
    if not some.size or some.min() < 0:
        return None
    rounding = _rounding(some)
    # A whole logarithm always gives a whole count, and a floor under the values may happen to.
    distinct, times = np.unique(some[some != np.rint(some)], return_counts=True)
    if distinct.size <= _FEWEST_DIFFERENT:
        return None
    times[times.argmax()] = 1
    for name, base in _BASES.items():
        if some.max() > math.log(_LARGEST_COUNT, base):
            continue
        telling = 2 * rounding * math.log(base) * base**distinct <= _BY_CHANCE
        whole = telling & _is_whole(distinct, base, rounding)
        hits, tries = int(times[whole].sum()), int(times[telling].sum())
        enough = whole.sum() >= _FEWEST_DIFFERENT and hits >= _LEAST_WHOLE_SHARE * tries
        if enough and bdtrc(hits - 1, tries, _BY_CHANCE) < _MOST_CHANCE:
            return name
    return None


def as_counts(values: np.ndarray, logarithm: str) -> np.ndarray:
    """The counts again: whole ones exactly, as far as the decimals allow, and estimated ones with their fractions."""
    base, counts = _BASES[logarithm], np.empty_like(values)
    for column, logs in enumerate(values.T):
        amounts = base**logs - 1
        counts[:, column] = np.where(_is_whole(logs, base, _rounding(logs)), np.rint(amounts), amounts)
    return counts


def _rounding(values: np.ndarray) -> float:
    """Half a unit of the last decimal, and no less than single precision keeps."""
    places = next((n for n in range(6) if np.allclose(values, values.round(n), 0, 1e-6, equal_nan=True)), 6)
    return 0.5 * 10.0**-places + 1e-6


def _is_whole(logs: np.ndarray, base: float, rounding: float) -> np.ndarray:
    return np.abs(np.log(np.rint(base**logs)) / math.log(base) - logs) <= rounding
