"""Moves the full fit and the folds' fits down the lambdas in batches."""

from concurrent.futures import Executor

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import SERIAL, stream
from oncostrata.methods.cox_lasso.batch import Batch, follow
from oncostrata.methods.cox_lasso.inputs import CoxInputs
from oncostrata.methods.cox_lasso.preparation import Data, prepare

# The largest violation of an optimality condition, for standardised columns and weights that sum to 1.
START_TOLERANCE = 1e-11
PATH_TOLERANCE = 1e-8
FOLD_TOLERANCE = 1e-6
# Fixed, not derived from the number of workers, so that results do not depend on it.
FITS_PER_BATCH = 24
# From this many patients on, even a few fits are worth two threads.
MANY_PATIENTS = 300
# A lambda at which only the unpenalised columns are fitted. Infinity times their penalty of zero would be NaN.
NOTHING_ENTERS = 1e200


class CoxSolver:
    """The path so far: ``fitted`` lambdas of ``grid``, with ``coefficients`` and the folds' ``losses`` at each.

    ``folds`` numbers the patients' folds from 0, without gaps among the patients of positive weight.
    """

    def __init__(self, inputs: CoxInputs, folds: np.ndarray | None = None, executor: Executor | None = None) -> None:
        self._data, self._inverse_spreads = prepare(inputs, folds)
        n_fits, n_columns = self._data.penalties.shape
        n_batches = -(-n_fits // FITS_PER_BATCH)
        if len(self._data.weights) >= MANY_PATIENTS:
            n_batches = max(n_batches, min(n_fits, 2))
        self._executor = executor if n_batches > 1 else SERIAL
        self._batches = []
        for number in range(n_batches):
            first = number * n_fits // n_batches
            size = (number + 1) * n_fits // n_batches - first
            zeros = np.zeros((size, n_columns))
            self._batches.append(Batch(first, zeros, zeros, np.zeros((size, len(self._data.weights)))))

        self.fold_weights = np.bincount(self._data.folds, self._data.weights)
        self.stopped: str | None = None
        self.losses, self._path = self._run(np.array([NOTHING_ENTERS]), 0, 1, "")
        if not len(self.losses):
            raise refuse("The fit of the unpenalised columns did not converge", "Penalise or drop some of them")
        self.grid = self._automatic_grid(inputs) if inputs.lambdas is None else inputs.lambdas
        if inputs.lambdas is not None or self.grid[0] > 0:
            self.losses, self._path = self.losses[:0], self._path[:0]

    @property
    def fitted(self) -> int:
        return len(self.losses)

    @property
    def coefficients(self) -> np.ndarray:
        return self._path * self._inverse_spreads

    def advance(self, end: int, label: str = "") -> None:
        """Fit the lambdas before ``end``. If one does not converge, keep those before it and set ``stopped``."""
        if end <= self.fitted:
            return
        losses, path = self._run(np.concatenate([[NOTHING_ENTERS], self.grid]), self.fitted + 1, end + 1, label)
        self.losses, self._path = np.concatenate([self.losses, losses]), np.concatenate([self._path, path])
        if not self.fitted:
            raise refuse(f"The fit did not converge at the largest of the lambdas, {self.grid[0]:.4g}", "Start higher")
        if self.fitted < end:
            self.stop(f"a fit did not converge at the next one, {self.grid[self.fitted]:.4g}")

    def stop(self, reason: str) -> None:
        last = self.grid[self.fitted - 1]
        self.stopped = f"The path ended at lambda {last:.4g} ({self.fitted} of {len(self.grid)}): {reason}."

    def _run(self, lambdas: np.ndarray, start: int, end: int, label: str) -> tuple[np.ndarray, np.ndarray]:
        tasks = [(batch, lambdas, start, end) for batch in self._batches]
        batches, losses, paths = zip(
            *stream(advance_batch, tasks, self._data, executor=self._executor, label=label), strict=True
        )
        self._batches = list(batches)
        converged = min(map(len, losses))
        return np.concatenate([part[:converged] for part in losses], axis=1), paths[0][:converged]

    def _automatic_grid(self, inputs: CoxInputs) -> np.ndarray:
        """Down from the smallest lambda that keeps every penalised column out; only 0 if none could ever enter."""
        penalties = self._data.penalties[0]
        # Not a BLAS product, whose last digits can depend on its number of threads.
        residuals = self._batches[0].residuals[0]
        scores = np.abs(np.einsum("ji,i->j", self._data.columns[:, : len(residuals)], residuals))
        can_enter = (penalties > 0) & (scores > PATH_TOLERANCE)
        if not can_enter.any():
            if inputs.penalty_factor.any():
                self.stopped = "The path has one fit: the penalised columns are constant or add nothing to the others."
            return np.zeros(1)
        largest = (scores[can_enter] / penalties[can_enter]).max()
        return largest * inputs.lambda_min_ratio ** (np.arange(inputs.n_lambdas) / max(inputs.n_lambdas - 1, 1))


def advance_batch(task: tuple[Batch, np.ndarray, int, int], data: Data) -> tuple[Batch, np.ndarray, np.ndarray]:
    """One task of the executor: a batch, the lambdas, and the first and the end of those to fit."""
    batch, lambdas, start, end = task
    tolerances = (PATH_TOLERANCE, FOLD_TOLERANCE) if start else (START_TOLERANCE, START_TOLERANCE)
    return follow(data, batch, lambdas, start, end, tolerances)
