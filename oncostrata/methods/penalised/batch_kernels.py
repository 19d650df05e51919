"""Compiled running sums that start afresh in each batch, for the stratified Cox likelihood."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def restarting_sums(values: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Along each row of ``values``. Subtracting one long running sum would lose a small batch's digits."""
    sums = values.copy()
    for row in sums:
        for position in range(1, len(row)):
            if batches[position] == batches[position - 1]:
                row[position] += row[position - 1]
    return sums
