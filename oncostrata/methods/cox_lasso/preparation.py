"""Puts the patients in the kernels' order, and standardises the matrix once for all fits."""

from typing import NamedTuple

import numpy as np

from oncostrata._support.errors import listed, refuse
from oncostrata.methods.cox_lasso.inputs import CoxInputs
from oncostrata.methods.cox_lasso.likelihood_kernels import Outcome
from oncostrata.methods.cox_lasso.memory import aligned_zeros, padded
from oncostrata.methods.cox_lasso.rounded_kernels import TILE_COLUMNS
from oncostrata.methods.cox_lasso.scaling_kernels import BLOCK_COLUMNS, N_MOMENTS, fill_data


class Data(NamedTuple):
    """What all fits share. Patients are in the kernels' order; fit 0 has them all, and fit f + 1 lacks fold f."""

    columns: np.ndarray
    """Columns x patients, and then zeros, so that every row is aligned and the vector loops leave no remainder."""
    tiles: np.ndarray
    outcome: Outcome
    weights: np.ndarray
    folds: np.ndarray
    penalties: np.ndarray


def prepare(inputs: CoxInputs, folds: np.ndarray | None) -> tuple[Data, np.ndarray]:
    """The data, and the columns' inverse standard deviations."""
    # Latest first; at one time the censored come before the events, since they are still at risk then.
    rows = np.lexsort((inputs.event, -inputs.time, inputs.batches))
    rows = rows[inputs.weights[rows] > 0]
    time, event, weights = inputs.time[rows], inputs.event[rows], inputs.weights[rows] / inputs.weights.max()
    weights /= weights.sum()
    opens = np.diff(inputs.batches[rows], prepend=-1) != 0
    tied = event[:-1] & (time[1:] == time[:-1]) & ~opens[1:]
    starts = np.flatnonzero(np.concatenate([[True], ~tied, [True]]))

    n_columns = inputs.matrix.shape[1]
    numbers = np.zeros(len(rows), np.int64) if folds is None else folds[rows]
    shares = np.bincount(numbers, weights)
    factors = inputs.penalty_factor * (n_columns / (inputs.penalty_factor.sum() or 1.0))
    columns = aligned_zeros((n_columns, padded(len(rows))))
    tiles = aligned_zeros((-(-n_columns // TILE_COLUMNS), -(-len(rows) // 2), 2 * TILE_COLUMNS), np.int16)
    inverse_spreads, penalties = np.empty(n_columns), np.empty((1 if folds is None else len(shares) + 1, n_columns))
    # Always read-only, or numba would compile the kernel once for each kind of array.
    matrix = inputs.matrix.view()
    matrix.flags.writeable = False
    # A few spare columns keep the block's rows from competing for the same lines of the cache.
    block = np.zeros((len(rows) + 1, BLOCK_COLUMNS + 8))
    room = block, np.empty((N_MOMENTS, BLOCK_COLUMNS)), np.empty((len(shares) + 1, 2, BLOCK_COLUMNS))
    fill_data(matrix, rows, weights, numbers, shares, factors, columns, tiles, inverse_spreads, penalties, *room)
    if np.isnan(inverse_spreads).any():
        positions = listed(np.flatnonzero(np.isnan(inverse_spreads)))
        raise refuse(f"X has values too large to square in columns {positions}", "Rescale them")
    outcome = (starts, event[starts[:-1]], opens[starts[:-1]], inputs.efron)
    return Data(columns, tiles, outcome, weights, numbers, penalties), inverse_spreads
