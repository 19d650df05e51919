"""A lower Cholesky factor that gains and loses rows. What lies above its diagonal has no meaning."""

import numpy as np
from numba import uint64

from oncostrata.methods.cox_lasso.compiling import routine


@routine
def solve(factor: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Overwrite ``vector[:size]`` with the inverse of the factored matrix times it.

    Rows go in pairs: the loops are often so short that starting one costs more than its sums.
    """
    odd = size % 2
    if odd:
        vector[0] /= factor[0, 0]
    for row in range(odd, size, 2):
        upper, lower = uint64(row), uint64(row + 1)
        known = known_below = 0.0
        for k in range(upper):
            known += factor[upper, k] * vector[k]
            known_below += factor[lower, k] * vector[k]
        value = vector[upper] = (vector[upper] - known) / factor[upper, upper]
        vector[lower] = (vector[lower] - known_below - factor[lower, upper] * value) / factor[lower, lower]
    for row in range(size - 2, -1, -2):
        upper, lower = uint64(row), uint64(row + 1)
        below = vector[lower] = vector[lower] / factor[lower, lower]
        value = vector[upper] = (vector[upper] - factor[lower, upper] * below) / factor[upper, upper]
        for k in range(upper):
            vector[k] -= factor[upper, k] * value + factor[lower, k] * below
    if odd:
        vector[0] /= factor[0, 0]


@routine
def extend(factor: np.ndarray, size: int, end: int, four: np.ndarray, ridge: float) -> None:
    """Add rows ``size`` to ``end``, at most four. ``four`` holds those rows of the matrix, and is used up."""
    for row in range(end):
        if row >= size:
            pivot = four[row - size, row]
            for k in range(row):
                value = factor[row, k] = four[row - size, k]
                pivot -= value * value
            factor[row, row] = np.sqrt(pivot + ridge if pivot > 0 else ridge)
        known0 = known1 = known2 = known3 = 0.0
        for k in range(row):
            value = factor[row, k]
            known0, known1 = known0 + value * four[0, k], known1 + value * four[1, k]
            known2, known3 = known2 + value * four[2, k], known3 + value * four[3, k]
        inverse = 1.0 / factor[row, row]
        four[0, row], four[1, row] = (four[0, row] - known0) * inverse, (four[1, row] - known1) * inverse
        four[2, row], four[3, row] = (four[2, row] - known2) * inverse, (four[3, row] - known3) * inverse


def append(factor: np.ndarray, size: int, products: np.ndarray, ridge: float) -> None:
    """Add row ``size`` alone. ``products`` holds its products with the earlier rows, then with itself."""
    extend(factor, size, size + 1, np.tile(products, (4, 1)), ridge)


@routine
def remove(factor: np.ndarray, size: int, position: int) -> None:
    """Delete a row, and restore the triangle by Givens rotations, which are kept above the diagonal meanwhile."""
    gap, one, two = uint64(position), uint64(1), uint64(2)
    for row in range(gap, uint64(size - 1)):
        for k in range(gap):
            factor[row, k] = factor[row + one, k]
        left = factor[row + one, gap]
        for k in range(gap, row):
            cosine, sine, right = factor[0, k + two], factor[1, k + two], factor[row + one, k + one]
            factor[row, k], left = cosine * left + sine * right, cosine * right - sine * left
        right = factor[row + one, row + one]
        length = factor[row, row] = np.sqrt(left * left + right * right)
        if row + two < uint64(size):
            factor[0, row + two], factor[1, row + two] = left / length, right / length
