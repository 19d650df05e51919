"""One interface to ridge, the lasso and the elastic net, for survival or a label beside unpenalised covariates."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from oncostrata._support.errors import listed, refuse, suggest
from oncostrata.methods.outcomes import Labels, Survival
from oncostrata.methods.penalised.descent import ElasticNet, Lasso
from oncostrata.methods.penalised.outcomes import batches_as_terms, likelihood_of
from oncostrata.methods.penalised.ridge import Ridge
from oncostrata.methods.penalised.solver import Fit, PenalisedSolver, smallest_lambda_ratio

Penalty = Literal["ridge", "lasso", "elastic_net"]
_METHODS: dict[Penalty, type[Fit]] = {"ridge": Ridge, "lasso": Lasso, "elastic_net": ElasticNet}


@dataclass(frozen=True)
class PenalisedPath:
    """A row for each of the falling ``lambdas``, with coefficients on the scale of the columns that were given."""

    lambdas: np.ndarray
    intercepts: np.ndarray
    clinical: np.ndarray
    features: np.ndarray
    converged: bool
    """False if the path ends early, because the fit at the next lambda did not converge."""


@dataclass(frozen=True)
class PenalisedFit:
    """The fit on all patients at the best lambda, on the scale of the columns that were given, and why it is best."""

    intercept: float
    """0 in a Cox model. With batches, it is that of the first which has both classes."""
    clinical: np.ndarray
    features: np.ndarray
    lambdas: np.ndarray
    deviance: np.ndarray
    """Held out, per patient, at each lambda."""
    standard_error: np.ndarray
    converged: bool
    """False if the curve ends early, because a fit at the next lambda did not converge."""

    @property
    def best_lambda(self) -> float:
        """Where the deviance is lowest; a tie goes to the larger lambda."""
        return float(self.lambdas[self.deviance.argmin()])


def fit_penalised(
    features: np.ndarray,
    outcome: Survival | Labels,
    *,
    penalty: Penalty = "ridge",
    folds: int | np.ndarray = 10,
    seed: int = 0,
    lambdas: ArrayLike | None = None,
    executor: Executor | None = None,
) -> PenalisedFit:
    """Fit the features beside the outcome's covariates, with lambda chosen as ``cv.glmnet`` chooses it.

    Parameters
    ----------
    features : array of patients x features
    outcome : Survival or Labels
    penalty : "ridge", "lasso" or "elastic_net"
    folds, seed : int or array of patients, int
        A fold id for each patient, or a number of folds, which are drawn balanced over events or classes.
    lambdas : array, optional
        These are all fitted. The automatic grid ends some way past the best lambda.
    executor : Executor, optional
        Shares out the work.

    Returns
    -------
    PenalisedFit
        ``intercept``, ``clinical`` and ``features`` at ``best_lambda``, and the ``deviance`` at each of ``lambdas``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> outcome = Labels(X[:, 0] + X[:, 1] > 0, np.empty((60, 0)))
    >>> fit_penalised(X, outcome, folds=3, lambdas=[1, 0.1]).best_lambda
    0.1
    """
    grid = _check(features, outcome, penalty, lambdas)
    ids, terms = _fold_ids(outcome, folds, seed), outcome.clinical.shape[1]
    features, outcome, rows = batches_as_terms(features, outcome)
    ids = ids[rows]
    if penalty == "lasso" and isinstance(outcome, Survival) and outcome.design.entry is None:
        from oncostrata.methods.cox_lasso import cox_lasso_cv

        design, factors, count = _cox_lasso_design(features, outcome)
        curve = cox_lasso_cv(
            design,
            outcome.time,
            outcome.event,
            folds=ids,
            penalty_factor=factors,
            lambdas=grid,
            lambda_min_ratio=smallest_lambda_ratio(*design.shape),
            batches=outcome.design.batches,
            executor=executor,
        )
        coefficients, converged = np.split(curve.coefficients, [count]), _converged(curve.stopped)
        return PenalisedFit(
            0.0, coefficients[0], coefficients[1], curve.lambdas, curve.deviance, curve.standard_error, converged
        )

    held_out = [ids == fold for fold in np.unique(ids)]
    # The last digits of BLAS's sums depend on its number of threads. The folds take the cores instead.
    with threadpool_limits(1):
        solver = _solver(features, outcome, penalty, held_out, grid, executor)
        if grid is None:
            solver.advance_past_minimum()
        else:
            solver.advance(len(grid))
        best = int(solver.deviances.sum(axis=1).argmin())
        (intercept,), (clinical,), (weights,) = solver.coefficients(slice(best, best + 1))
    sizes = np.sum(held_out, axis=1)
    deviance = solver.deviances.sum(axis=1) / len(ids)
    variance = np.average((solver.deviances / sizes - deviance[:, None]) ** 2, axis=1, weights=sizes)
    error = np.sqrt(variance / (len(sizes) - 1))
    fitted = solver.grid[: solver.fitted]
    return PenalisedFit(float(intercept), clinical[:terms], weights, fitted, deviance, error, solver.converged)


def penalised_path(
    features: np.ndarray, outcome: Survival | Labels, *, penalty: Penalty = "ridge", lambdas: ArrayLike | None = None
) -> PenalisedPath:
    """Fit all patients at each of ``lambdas``, from the largest down; by default, at glmnet's grid of 100.

    Parameters
    ----------
    features : array of patients x features
    outcome : Survival or Labels
    penalty : "ridge", "lasso" or "elastic_net"
    lambdas : array, optional

    Returns
    -------
    PenalisedPath
        ``intercepts``, ``clinical`` and ``features``, with a row for each of ``lambdas``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> outcome = Labels(X[:, 0] + X[:, 1] > 0, np.empty((60, 0)))
    >>> penalised_path(X, outcome, lambdas=[1, 0.1]).features.shape
    (2, 5)
    """
    grid, terms = _check(features, outcome, penalty, lambdas), outcome.clinical.shape[1]
    features, outcome, _ = batches_as_terms(features, outcome)
    if penalty == "lasso" and isinstance(outcome, Survival) and outcome.design.entry is None:
        from oncostrata.methods.cox_lasso import cox_lasso_path

        design, factors, count = _cox_lasso_design(features, outcome)
        ratio = smallest_lambda_ratio(*design.shape)
        path = cox_lasso_path(
            design,
            outcome.time,
            outcome.event,
            penalty_factor=factors,
            lambdas=grid,
            lambda_min_ratio=ratio,
            batches=outcome.design.batches,
        )
        clinical, weights = np.hsplit(path.coefficients, [count])
        return PenalisedPath(path.lambdas, np.zeros(len(weights)), clinical, weights, _converged(path.stopped))
    with threadpool_limits(1):
        solver = _solver(features, outcome, penalty, [], grid, None)
        solver.advance(len(solver.grid))
        intercepts, clinical, weights = solver.coefficients(slice(None))
        return PenalisedPath(solver.grid[: solver.fitted], intercepts, clinical[:, :terms], weights, solver.converged)


def _solver(
    features: np.ndarray,
    outcome: Survival | Labels,
    penalty: Penalty,
    held_out: Sequence[np.ndarray],
    lambdas: np.ndarray | None,
    executor: Executor | None,
) -> PenalisedSolver:
    likelihood, order = likelihood_of(outcome)
    folds = [fold[order] for fold in held_out]
    return PenalisedSolver(_METHODS[penalty], features, outcome.clinical, likelihood, order, folds, lambdas, executor)


def _cox_lasso_design(features: np.ndarray, outcome: Survival) -> tuple[np.ndarray, np.ndarray, int]:
    """All columns, their penalty factors, and how many of them are covariates."""
    design, count = np.hstack([outcome.clinical, features]), outcome.clinical.shape[1]
    return design, np.arange(design.shape[1]) >= count, count


def _converged(stopped: str | None) -> bool:
    return "did not converge" not in (stopped or "")


def _fold_ids(outcome: Survival | Labels, folds: int | np.ndarray, seed: int) -> np.ndarray:
    if isinstance(folds, int | np.integer):
        if folds < 2:
            raise refuse(f"The number of folds is {folds}", "Give 2 or more")
        return outcome.design.folds(outcome.strata, int(folds), np.random.default_rng(seed))
    ids = np.asarray(folds)
    if ids.shape != (len(outcome),) or (ids != ids).any() or len(np.unique(ids)) < 2:
        raise refuse("folds does not divide the patients", "Give a number of folds, or a fold id for each patient")
    return ids


def _check(
    features: np.ndarray, outcome: Survival | Labels, penalty: str, lambdas: ArrayLike | None
) -> np.ndarray | None:
    """Refuse what cannot be fitted, and return the lambdas from the largest down."""
    if penalty not in get_args(Penalty):
        raise refuse(f"penalty is {penalty!r}", suggest(str(penalty), get_args(Penalty)))
    if len(outcome) < 2:
        raise refuse("There are fewer than 2 patients", "A regression needs more")
    for name, matrix, fewest in (("features", features, 1), ("covariates", outcome.clinical, 0)):
        if matrix.ndim != 2 or len(matrix) != len(outcome) or matrix.shape[1] < fewest:
            raise refuse(f"The {name} have shape {matrix.shape}", f"Give {len(outcome)} patients x {name}")
        if not (finite := np.isfinite(matrix).all(axis=0)).all():
            columns = listed(np.flatnonzero(~finite))
            raise refuse(f"The {name} have missing or infinite values in columns {columns}", "Impute or drop them")
    marks = outcome.event if isinstance(outcome, Survival) else outcome.label
    if len(marks) != len(outcome) or not np.isin(marks, (0, 1)).all():
        raise refuse("The events or labels are not a 0 or a 1 for each patient", "Use 1 or True, and 0 or False")
    if isinstance(outcome, Labels):
        if marks.all() or not marks.any():
            raise refuse("All patients have the same label", "Logistic regression needs both classes")
    elif not (np.isfinite(outcome.time) & (outcome.time >= 0)).all():
        raise refuse("Some times are missing, infinite or negative", "Give numbers of 0 or more")
    elif not marks.any():
        raise refuse("No patient has an event", "A Cox model needs at least one")
    if outcome.design.batches is not None and not outcome.comparable:
        raise refuse("The outcome differs only between batches", "No feature can be told from the batch: add patients")
    if lambdas is None:
        return None
    grid = np.sort(np.asarray(lambdas, np.float64), axis=None)[::-1]
    if not grid.size or not (np.isfinite(grid) & (grid >= 0)).all():
        raise refuse("lambdas is empty, or holds a missing, infinite or negative value", "Give numbers of 0 or more")
    return grid
