"""Standardises the matrix once, and expresses each fold's own standardisation as a change in its penalties."""

import numpy as np
from numba import uint64

from oncostrata.methods.constant_columns import CONSTANT_FOLD_VARIANCE, CONSTANT_SPREAD
from oncostrata.methods.cox_lasso.compiling import kernel
from oncostrata.methods.cox_lasso.rounded_kernels import LENGTH, TILE_COLUMNS

# So many columns stay in the cache while they are worked on.
BLOCK_COLUMNS = 4 * TILE_COLUMNS
_MEAN, _TOTAL, _SQUARES, _SCALE, N_MOMENTS = range(5)


@kernel
def fill_data(
    matrix: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    shares: np.ndarray,
    factors: np.ndarray,
    columns: np.ndarray,
    tiles: np.ndarray,
    inverses: np.ndarray,
    penalties: np.ndarray,
    block: np.ndarray,
    moments: np.ndarray,
    held_out: np.ndarray,
) -> None:
    """Write ``matrix[rows]``, with weighted mean 0 and variance 1, transposed to ``columns``, and to ``tiles``.

    ``tiles`` is as ``rounded_scores`` reads it. ``weights`` sum to 1, and ``shares`` are their sums in the ``folds``.
    ``inverses`` gets the inverse standard deviations: 0 for a constant column, NaN for one that overflows. The last
    three are room for BLOCK_COLUMNS columns.

    ``penalties`` (fits x columns) gets factor times standard deviation: first on everyone, then without each fold.
    The partial likelihood ignores a column's mean, and dividing a column by s is the same as multiplying its penalty
    by s. A constant column gets an infinite penalty.
    """
    for start in range(0, len(columns), BLOCK_COLUMNS):
        first, left = uint64(start), len(columns) - start
        width = uint64(left if left < BLOCK_COLUMNS else BLOCK_COLUMNS)
        for j in range(BLOCK_COLUMNS):
            for kind in range(N_MOMENTS):
                moments[kind, j] = 0.0
            for fit in range(len(held_out)):
                held_out[fit, 0, j] = held_out[fit, 1, j] = 0.0
        for i in range(len(rows)):
            row, weight = rows[i], weights[i]
            for j in range(width):
                value = block[i, j] = matrix[row, first + j]
                moments[_MEAN, j] += weight * value
        for i in range(len(rows)):
            fit, weight = folds[i] + 1, weights[i]
            for j in range(width):
                value = block[i, j] = block[i, j] - moments[_MEAN, j]
                moments[_SQUARES, j] += weight * value * value
            for j in range(width):
                moments[_TOTAL, j] += weight * block[i, j]
                held_out[fit, 0, j] += weight * block[i, j]
                held_out[fit, 1, j] += weight * block[i, j] * block[i, j]
        for j in range(width):
            spread = np.sqrt(moments[_SQUARES, j])
            inverse = 1.0 / spread if spread > CONSTANT_SPREAD * abs(moments[_MEAN, j]) else 0.0
            inverses[first + j], moments[_SCALE, j] = inverse if spread < np.inf else np.nan, inverse * LENGTH
            for fit in range(len(penalties)):
                scale = 1.0 / (1.0 - shares[fit - 1]) if fit else 1.0
                mean = (moments[_TOTAL, j] - held_out[fit, 0, j]) * inverse * scale
                variance = (moments[_SQUARES, j] - held_out[fit, 1, j]) * inverse * inverse * scale - mean * mean
                varies = variance > CONSTANT_FOLD_VARIANCE
                penalties[fit, first + j] = factors[first + j] * np.sqrt(variance) if varies else np.inf
            for i in range(len(rows)):
                columns[first + j, i] = block[i, j] * inverse
        for i in range(0, len(rows), 2):
            root, next_root = np.sqrt(weights[i]), np.sqrt(weights[i + 1]) if i + 1 < len(rows) else 0.0
            for offset in range(0, left if left < BLOCK_COLUMNS else BLOCK_COLUMNS, TILE_COLUMNS):
                tile, pair = (start + offset) // TILE_COLUMNS, i >> 1
                for k in range(TILE_COLUMNS):
                    at = uint64(offset + k)
                    tiles[tile, pair, 2 * k] = np.rint(block[i, at] * moments[_SCALE, at] * root)
                    tiles[tile, pair, 2 * k + 1] = np.rint(block[i + 1, at] * moments[_SCALE, at] * next_root)
