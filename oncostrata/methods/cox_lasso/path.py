"""The lasso Cox model along a sequence of lambdas."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oncostrata.methods.cox_lasso.inputs import check_inputs
from oncostrata.methods.cox_lasso.solver import CoxSolver


@dataclass(frozen=True)
class CoxPath:
    """Falling ``lambdas``, and ``coefficients`` (lambdas x columns, on the scale of X).

    ``stopped`` is None, or says where and why the path ended before its last lambda.
    """

    lambdas: np.ndarray
    coefficients: np.ndarray
    stopped: str | None

    @classmethod
    def of(cls, solver: CoxSolver) -> "CoxPath":
        return cls(solver.grid[: solver.fitted].copy(), solver.coefficients, solver.stopped)


def cox_lasso_path(
    X: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    penalty_factor: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    lambdas: ArrayLike | None = None,
    ties: str = "breslow",
    n_lambdas: int = 100,
    lambda_min_ratio: float = 0.01,
    batches: ArrayLike | None = None,
) -> CoxPath:
    """Fit the lasso Cox model (Tibshirani 1997) with the conventions of glmnet (Simon et al. 2011).

    Parameters
    ----------
    X : array of patients x columns
        The columns are standardised inside.
    time, event, weights : arrays of patients
        They follow the rows of ``X`` by position. The weights are optional.
    penalty_factor : array of columns, optional
        0 leaves a column unpenalised. The factors are rescaled to sum to the number of columns.
    lambdas, n_lambdas, lambda_min_ratio : array, int, float
        Given ``lambdas`` are fitted from the largest down. Otherwise there are ``n_lambdas``, log-spaced from the
        smallest that selects nothing down to ``lambda_min_ratio`` of it.
    ties : "breslow" or "efron"
    batches : array of patients, optional
        Each batch has a baseline hazard of its own.

    Returns
    -------
    CoxPath
        ``lambdas``, ``coefficients`` (lambdas x columns), and ``stopped``, which says why if the path ended early.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> cox_lasso_path(X, np.exp(-X[:, 0] - X[:, 1]), X[:, 2] < 1, lambdas=[0.5, 0.2]).coefficients.shape
    (2, 5)
    """
    inputs = check_inputs(X, time, event, penalty_factor, weights, lambdas, ties, n_lambdas, lambda_min_ratio, batches)
    solver = CoxSolver(inputs)
    solver.advance(len(solver.grid))
    return CoxPath.of(solver)
