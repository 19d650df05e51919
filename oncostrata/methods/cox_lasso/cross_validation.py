"""Chooses lambda by the cross-validated partial likelihood of Verweij and van Houwelingen (1993)."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oncostrata._support.errors import refuse
from oncostrata.methods.cox_lasso.inputs import CoxInputs, check_inputs, is_whole, numbered
from oncostrata.methods.cox_lasso.path import CoxPath
from oncostrata.methods.cox_lasso.solver import CoxSolver
from oncostrata.methods.early_stop import EARLY_STOP_RATIO
from oncostrata.methods.folds import stratified_folds


@dataclass(frozen=True)
class CoxCrossValidation:
    """The ``path`` on all patients, and at each lambda the held-out ``deviance`` per patient and its error."""

    path: CoxPath
    deviance: np.ndarray
    standard_error: np.ndarray

    @property
    def lambdas(self) -> np.ndarray:
        return self.path.lambdas

    @property
    def stopped(self) -> str | None:
        return self.path.stopped

    @property
    def best_index(self) -> int:
        """Where the deviance is lowest; a tie goes to the larger lambda."""
        return int(self.deviance.argmin())

    @property
    def best_lambda(self) -> float:
        return float(self.lambdas[self.best_index])

    @property
    def coefficients(self) -> np.ndarray:
        """The fit on all patients at the best lambda."""
        return self.path.coefficients[self.best_index].copy()


def cox_lasso_cv(
    X: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    folds: str | int | ArrayLike = "loo",
    strata: ArrayLike | None = None,
    seed: int = 0,
    penalty_factor: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    lambdas: ArrayLike | None = None,
    ties: str = "breslow",
    n_lambdas: int = 100,
    lambda_min_ratio: float = 0.01,
    batches: ArrayLike | None = None,
    executor: Executor | None = None,
    label: str = "",
) -> CoxCrossValidation:
    """Cross-validate `cox_lasso_path`. Every fold is refitted exactly.

    A fold's score is the deviance of its fit on everyone less that on the patients it was fitted to.

    Parameters
    ----------
    X, time, event, penalty_factor, weights, lambdas, ties, n_lambdas, lambda_min_ratio, batches
        As for `cox_lasso_path`. The automatic grid ends once lambda is under a third of the best so far.
    folds, seed, strata : "loo", int or array of patients; int; array of patients
        Leave one out, a fold id for each patient, or a number of folds, which are drawn from ``seed`` and balanced
        over ``strata`` (by default, ``event``).
    executor, label : Executor, str
        Shares out the folds; names the progress bar.

    Returns
    -------
    CoxCrossValidation
        ``coefficients`` at ``best_lambda``, the ``deviance`` at each of ``lambdas``, and the whole ``path``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> cox_lasso_cv(X, np.exp(-X[:, 0] - X[:, 1]), X[:, 2] < 1, folds=3, lambdas=[0.5, 0.2]).best_lambda
    0.2
    """
    inputs = check_inputs(X, time, event, penalty_factor, weights, lambdas, ties, n_lambdas, lambda_min_ratio, batches)
    solver = CoxSolver(inputs, _fold_numbers(inputs, folds, strata, seed), executor)
    grid, shares = solver.grid, solver.fold_weights
    best = 0
    while True:
        # The best lambda can only move down, so all up to the stopping point that it now implies must be fitted.
        end = len(grid)
        if inputs.lambdas is None:
            end = min(end, int(np.count_nonzero(grid >= EARLY_STOP_RATIO * grid[best])) + 1)
        finished = end <= solver.fitted
        solver.advance(end, label)
        scores = 2 * (solver.losses[:, 1:, 1] - (1 - shares) * solver.losses[:, 1:, 0])
        deviance = scores.sum(axis=1)
        best = int(deviance.argmin())
        if finished or solver.stopped or solver.fitted == len(grid):
            break
    if solver.fitted < len(grid) and not solver.stopped:
        solver.stop(f"it is under a third of the best, {grid[best]:.4g}")
    variance = (shares * (scores / shares - deviance[:, None]) ** 2).sum(axis=1)
    return CoxCrossValidation(CoxPath.of(solver), deviance, np.sqrt(variance / (len(shares) - 1)))


def _fold_numbers(inputs: CoxInputs, folds: Any, strata: ArrayLike | None, seed: int) -> np.ndarray:
    n_patients = len(inputs.time)
    if isinstance(folds, str) and folds == "loo":
        ids = np.arange(n_patients)
    elif is_whole(folds):
        try:
            rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise refuse(f"seed is {seed!r}", "Give a whole number of 0 or more") from None
        if not 2 <= folds <= n_patients:
            raise refuse(f"The number of folds is {folds!r}", f"Give 2 to {n_patients}, the number of patients")
        ids = stratified_folds(inputs.event if strata is None else numbered("strata", strata, n_patients), folds, rng)
    elif np.isscalar(folds) or folds is None:
        raise refuse(f"folds is {folds!r}", "Give 'loo', a whole number of folds, or a fold id for each patient")
    else:
        ids = numbered("folds", folds, n_patients)
    occupied = np.bincount(ids, inputs.weights) > 0
    if np.count_nonzero(occupied) < 2:
        raise refuse("folds puts all patients in one fold", "Use at least 2 folds")
    return (np.cumsum(occupied) - 1)[ids]
