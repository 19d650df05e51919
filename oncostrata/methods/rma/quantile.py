"""Quantile normalisation (Bolstad et al. 2003), in two halves: an array's ranks, and the value of each rank."""

from typing import NamedTuple

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.methods.rma import kernels


class Ranked(NamedTuple):
    ranks: np.ndarray
    """int32 per probe: twice its average rank from 0, which is a whole number for ties too."""
    values: np.ndarray
    """The distinct intensities, rising."""
    counts: np.ndarray


def rank_probes(intensities: np.ndarray) -> Ranked:
    """Rank one array, at a scanner's single precision. Scanners round, so only the few distinct values are sorted."""
    single = np.ascontiguousarray(intensities, dtype=np.float32)
    if not 0 <= single.min() <= single.max() < np.inf:
        raise refuse("An intensity is negative or not a number", "RMA needs the scanner's raw intensities")
    bits, size = single.view(np.uint32), len(single)
    bits.flags.writeable = False  # as a stored array is, or the kernel would be compiled twice
    table = np.zeros(1 << (size + size // 2).bit_length(), np.uint32)
    kinds, distinct, counts = np.empty(size, np.intp), np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    found = kernels.tally(bits, table, kinds, distinct, counts)
    # Floats that are not negative sort as their bits do. Each key has those bits in its upper half and the value's
    # number in its lower half, so one sort of integers gives both the values and their order.
    keys = np.sort(distinct[1 : found + 1].astype(np.int64) << 32 | np.arange(1, found + 1))
    order = keys & 0xFFFFFFFF
    rising_counts, doubled = counts[order].astype(np.int64), np.empty(found + 1, np.int32)
    doubled[order] = 2 * rising_counts.cumsum() - rising_counts - 1
    return Ranked(doubled.take(kinds), distinct[order].view(np.float32).astype(float), rising_counts)


def rank_values(target: np.ndarray) -> np.ndarray:
    """The normalised value at each doubled rank: ``rank_values(target)[ranks]`` is the normalised array."""
    values = np.empty(2 * len(target) - 1)
    values[::2] = target
    values[1::2] = (target[:-1] + target[1:]) / 2
    return values
