"""Checks the arguments of the two public functions and turns them into plain arrays."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oncostrata._support.errors import Problem, Problems, listed, refuse, suggest

TIES = ("breslow", "efron")


@dataclass(frozen=True)
class CoxInputs:
    matrix: np.ndarray
    time: np.ndarray
    event: np.ndarray
    weights: np.ndarray
    penalty_factor: np.ndarray
    lambdas: np.ndarray | None
    efron: bool
    n_lambdas: int
    lambda_min_ratio: float
    batches: np.ndarray


def check_inputs(
    X: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    penalty_factor: ArrayLike | None,
    weights: ArrayLike | None,
    lambdas: ArrayLike | None,
    ties: str,
    n_lambdas: int,
    lambda_min_ratio: float,
    batches: ArrayLike | None = None,
) -> CoxInputs:
    matrix = _numbers("X", X)
    if matrix.ndim != 2 or len(matrix) < 2 or not matrix.size:
        raise refuse(f"X has shape {matrix.shape}", "Give patients x columns, with at least 2 patients and 1 column")
    n_patients, n_columns = matrix.shape
    problems = Problems()
    if not np.isfinite(matrix).all():
        bad = np.flatnonzero(~np.isfinite(matrix).all(axis=0))
        names = listed(np.asarray(getattr(X, "columns", range(n_columns)))[bad])
        problems.append(Problem(f"X has missing or infinite values in columns {names}", "Impute or drop them"))

    def vector(name: str, values: ArrayLike | None, length: int | None, unit: str) -> np.ndarray:
        with problems.gathering():
            return _non_negative(name, values, length, unit)
        return np.ones(length or 1)

    time = vector("time", time, n_patients, "row of X")
    event = vector("event", event, n_patients, "row of X")
    weights = np.ones(n_patients) if weights is None else vector("weights", weights, n_patients, "row of X")
    factors = np.ones(n_columns)
    if penalty_factor is not None:
        factors = vector("penalty_factor", penalty_factor, n_columns, "column of X")
    grid = None if lambdas is None else np.sort(vector("lambdas", lambdas, None, "fit"))[::-1]

    other_codes = event[(event != 0) & (event != 1)]
    if other_codes.size:
        codes = listed(f"{code:g}" for code in np.unique(other_codes))
        problems.append(Problem(f"event holds {codes}", "Use 1 or True for an event, 0 or False for censoring"))
    if np.count_nonzero(weights) < 2:
        problems.append(Problem("weights are positive for fewer than 2 patients", "Give more patients a weight"))
    elif not event[weights > 0].any():
        problems.append(Problem("event marks no event among the patients who count", "A Cox model needs at least one"))
    if not isinstance(ties, str) or ties not in TIES:
        problems.append(Problem(f"ties is {ties!r}", suggest(str(ties), TIES)))
    if not is_whole(n_lambdas) or n_lambdas < 1:
        problems.append(Problem(f"n_lambdas is {n_lambdas!r}", "Give a whole number of at least 1"))
    if not isinstance(lambda_min_ratio, Real) or not 0 < lambda_min_ratio < 1:
        problems.append(Problem(f"lambda_min_ratio is {lambda_min_ratio!r}", "Give a number between 0 and 1"))
    problems.raise_if_any()
    numbers = np.zeros(n_patients, int) if batches is None else numbered("batches", batches, n_patients)
    efron = ties == "efron"
    return CoxInputs(matrix, time, event == 1, weights, factors, grid, efron, n_lambdas, lambda_min_ratio, numbers)


def numbered(name: str, labels: Any, length: int) -> np.ndarray:
    """The distinct labels as numbers from 0."""
    try:
        values = np.asarray(labels)
        if values.shape == (length,) and (values == values).all():
            return np.searchsorted(np.unique(values), values)
    except (TypeError, ValueError):
        pass
    raise refuse(
        f"{name} is not one label for each of the {length} patients", "Give numbers or text, with none missing"
    )


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype == object and hasattr(values, "to_numpy"):
            array = values.to_numpy(dtype=object, na_value=np.nan)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise refuse(f"{name} is not numeric ({error})", "Give real numbers; code categories as 0 and 1") from None


def _non_negative(name: str, values: ArrayLike | None, length: int | None, unit: str) -> np.ndarray:
    array = np.atleast_1d(_numbers(name, values))
    if array.ndim != 1 or not array.size or length not in (None, len(array)):
        expected = f" ({length})" if length else ""
        raise refuse(f"{name} has shape {array.shape}", f"Give one value for each {unit}{expected}")
    valid = np.isfinite(array) & (array >= 0)
    if not valid.all():
        positions = listed(np.flatnonzero(~valid))
        raise refuse(f"{name} is missing, infinite or negative at positions {positions}", "Give numbers of 0 or more")
    return array
