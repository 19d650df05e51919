"""Takes several fits of one matrix down the lambdas together. A fit is a vector of weights: zero for a held-out fold.

Each fit is solved on its candidate columns alone. One product of rounded numbers then gives every column's score in
every fit, which both checks the columns that were left out and picks the candidates for the next lambda.
"""

from typing import NamedTuple

import numpy as np

from oncostrata.methods.cox_lasso.likelihood_kernels import N_TERMS
from oncostrata.methods.cox_lasso.memory import aligned_zeros
from oncostrata.methods.cox_lasso.newton_kernels import NO_ROOM, minimise_fits, room
from oncostrata.methods.cox_lasso.path_kernels import extrapolate, screen
from oncostrata.methods.cox_lasso.preparation import Data
from oncostrata.methods.cox_lasso.rounded_kernels import LENGTH, TILE_COLUMNS, TILE_FITS, rounded_scores

# The active columns that there is room for at first. Not a power of 2, at which rows would compete for the cache.
FIRST_ROOM = 104
# For each patient, a candidate may fall short of the strong rule by this share of the largest score there could be.
MARGIN = 2.0**-23


class Batch(NamedTuple):
    """Where some consecutive fits stand, a row for each."""

    first: int
    coefficients: np.ndarray
    previous: np.ndarray
    residuals: np.ndarray


def follow(
    data: Data, batch: Batch, lambdas: np.ndarray, start: int, end: int, tolerances: tuple[float, float]
) -> tuple[Batch, np.ndarray, np.ndarray]:
    """A batch's next state, with its losses and (for the batch of fit 0) the path at the lambdas that converged.

    The tolerances are those of fit 0 and of a fold. The losses are lambdas x fits x 2: on a fit's own patients, and
    on everyone.
    """
    fits = _Fits(batch, data, *tolerances)
    losses = np.empty((end - start, len(batch.residuals), 2))
    path = np.zeros((0 if batch.first else end - start, len(data.columns)))
    fits.screen(fits.numbers, lambdas[max(start - 1, 0)], lambdas[start])
    for row, index in enumerate(range(start, end)):
        current, following, reach = lambdas[index], lambdas[min(index + 1, len(lambdas) - 1)], 0.0
        if index >= 2 and lambdas[index - 2] > lambdas[index - 1]:
            reach = min((lambdas[index - 1] - current) / (lambdas[index - 2] - lambdas[index - 1]), 1.0)
        if not fits.descend(current, following, reach, losses[row]):
            return fits.batch, losses[:row], path
        if not batch.first:
            path[row] = fits.batch.coefficients[0]
    return fits.batch, losses, path


class _Fits:
    """A batch at work."""

    def __init__(self, batch: Batch, data: Data, path_tolerance: float, fold_tolerance: float) -> None:
        # A cluster may run a task twice, so its arguments must stay as they are.
        self.batch = Batch(batch.first, batch.coefficients.copy(), batch.previous.copy(), batch.residuals.copy())
        size, (n_columns, padded) = len(batch.coefficients), data.columns.shape
        self.data, self.numbers = data, np.arange(size)
        folds = batch.first + self.numbers - 1
        self.weights = data.weights * (data.folds != folds[:, None])
        self.weights /= self.weights.sum(axis=1, keepdims=True)
        self.penalties = data.penalties[batch.first : batch.first + size]
        self.tolerances = np.where(folds < 0, path_tolerance, fold_tolerance)

        self.candidates = np.empty((size, n_columns), np.int64)
        self.counts, self.steps = np.empty(size, np.int64), np.zeros(size, np.int64)
        for fit, coefficients in enumerate(batch.coefficients):
            nonzero = np.flatnonzero(coefficients != 0)
            self.candidates[fit, : len(nonzero)], self.counts[fit] = nonzero, len(nonzero)
        self.terms, self.room = aligned_zeros((N_TERMS, padded)), room(size, n_columns, padded, FIRST_ROOM)
        self.scores = np.empty((-(-size // TILE_FITS) * TILE_FITS, len(data.tiles) * TILE_COLUMNS), np.float32)

    def descend(self, current: float, following: float, reach: float, losses: np.ndarray) -> bool:
        """Take every fit to lambda ``current``, and return whether all converged."""
        extrapolate(self.batch.coefficients, self.batch.previous, self.candidates, self.counts, reach)
        moved = self.numbers
        if not self._minimise(moved, current, losses):
            return False
        while len(moved) and len(doubtful := self.screen(moved, current, following)):
            if not self._minimise(doubtful, current, losses):
                return False
            moved = doubtful[self.steps[doubtful] != 0]
        return True

    def screen(self, fits: np.ndarray, current: float, following: float) -> np.ndarray:
        """Renew the candidates of ``fits``, and return those in which a column that was left out may be a violator."""
        units, error = rounded_scores(self.data.tiles, self.data.weights, self.batch.residuals[fits], self.scores)
        # The sequential strong rule (Tibshirani et al. 2012), held back after a long step.
        cutoff = max(2 * following - current, 0.8 * following)
        doubtful, flags = np.empty(len(fits), bool), np.empty(len(self.data.columns), bool)
        state = self.penalties, self.batch.coefficients, self.candidates, self.counts
        exact = (len(self.data.weights) + 2) * MARGIN * LENGTH**2, self.data.columns, self.batch.residuals
        screen(fits, self.scores, units, error, *exact, *state, current, cutoff, doubtful, flags)
        return fits[doubtful]

    def _minimise(self, fits: np.ndarray, current: float, losses: np.ndarray) -> bool:
        shared = self.data.columns, self.data.outcome, self.data.weights
        given = self.weights, self.penalties, self.tolerances, self.candidates, self.counts
        found = self.batch.coefficients, self.batch.residuals, losses, self.steps
        while True:
            minimise_fits(*shared, fits, current, *given, *found, self.terms, *self.room)
            failed = np.flatnonzero(self.steps[fits] < 0)
            if not len(failed) or self.steps[fits[failed[0]]] != NO_ROOM:
                return not len(failed)
            n_columns, padded = self.data.columns.shape
            fits = fits[failed[0] :]
            self.room = room(len(self.numbers), n_columns, padded, 2 * self.room[-1].shape[1] + 8)
