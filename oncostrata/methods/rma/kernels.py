"""Compiled ranking and medians. Comparisons on noise cannot be predicted, so the inner loops do not branch on them."""

import numpy as np
from numba import njit

FEW_VALUES = 24
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""In 64 bits: multiplying by it scatters similar numbers (Knuth, volume 3, section 6.4)."""


@njit(cache=True, nogil=True)
def tally(bits: np.ndarray, table: np.ndarray, kinds: np.ndarray, distinct: np.ndarray, counts: np.ndarray) -> int:
    """Number the distinct floats from 1 as they appear, fill in each one's ``distinct`` bits and its count, and give
    each probe the number of its own in ``kinds``. Returns how many there are.

    The hash ``table`` starts as zeros, and its length is a power of two greater than the number of probes.
    """
    found, mask = 0, np.uint64(len(table) - 1)
    for probe in range(len(bits)):
        value = np.uint64(bits[probe] & 0x7FFFFFFF)  # without the sign, so that -0.0 ties with 0.0
        slot = (value * _GOLDEN_RATIO >> np.uint64(32)) & mask
        while table[slot] and distinct[table[slot]] != value:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot]:
            found += 1
            table[slot], distinct[found], counts[found] = found, value, 0
        kinds[probe] = table[slot]
        counts[table[slot]] += 1
    return found


@njit(cache=True, nogil=True)
def median(values: np.ndarray, size: int, spare: np.ndarray) -> float:
    """The median of ``values[:size]``. Both buffers are overwritten.

    It usually lies in a narrow band around the mean, and then only the values in that band need be searched.
    """
    wanted, even = (size - 1) // 2, size % 2 == 0
    if size > FEW_VALUES:
        low, high = _band(values, size)
        below = within = int(np.int64(0))  # for a literal 0, `_select` would be compiled once more
        for position in range(size):
            below += values[position] < low
        for position in range(size):
            value = values[position]
            spare[np.uint64(within)] = value
            within += (value >= low) & (value <= high)
        if below <= wanted and wanted + even < below + within:
            return _select(spare, within, wanted - below, even, values)
    return _select(values, size, wanted, even, spare)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _band(values: np.ndarray, size: int) -> tuple[float, float]:
    """Only a guess, so the order of its sums cannot change a result."""
    mean = spread = 0.0
    for position in range(size):
        mean += values[position]
    mean /= size
    for position in range(size):
        spread += abs(values[position] - mean)
    reach = spread / size * (0.1 + 2 / np.sqrt(size))
    return mean - reach, mean + reach


@njit(cache=True, nogil=True)
def _select(values: np.ndarray, size: int, wanted: int, even: bool, spare: np.ndarray) -> float:
    """Quickselect: the value of rank ``wanted``, averaged with the next if ``even``."""
    next_above = np.inf
    while True:
        first, middle, last = values[0], values[size // 2], values[size - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        below = above = 0
        for position in range(size):
            value = values[position]
            values[np.uint64(below)] = value
            spare[np.uint64(above)] = value
            below += value < pivot
            above += value > pivot
        if wanted < below:
            size, next_above = below, pivot
        elif wanted >= size - above:
            wanted, size = wanted - (size - above), above
            for position in range(size):
                values[position] = spare[position]
        elif not even or wanted + 1 < size - above:
            return pivot
        else:
            for position in range(above):
                next_above = min(next_above, spare[position])
            return (pivot + next_above) / 2


@njit(cache=True, nogil=True)
def sort_columns(table: np.ndarray, rows: int) -> None:
    """Sort each column of ``table[:rows]`` by Batcher's merge exchange (Knuth, volume 3, algorithm 5.2.2M).

    The comparisons are the same whatever the values, so all columns go through them together in vector registers.
    """
    top = 1
    while 2 * top < rows:
        top *= 2
    bit = top
    while bit > 0:
        merge, match, distance = top, 0, bit
        while distance > 0:
            for upper in range(rows - distance):
                if upper & bit == match:
                    lower = upper + distance
                    for column in range(table.shape[1]):
                        one, other = table[upper, column], table[lower, column]
                        table[upper, column] = one if one < other else other
                        table[lower, column] = other if one < other else one
            merge, match, distance = merge // 2, bit, merge - bit
        bit //= 2
