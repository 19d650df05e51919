"""Compiled lasso logistic regression by coordinate descent (Friedman, Hastie and Tibshirani 2010)."""

import numpy as np
from numba import njit

from oncostrata.methods.two_stage.logistic_kernels import evaluate_likelihood, weighted_dot

_MOST_SWEEPS = 1000
_SMALLEST_WEIGHT = 1e-5


@njit(cache=True, nogil=True)
def descend(
    terms: np.ndarray, labels: np.ndarray, penalty: float, tolerance: float, unpenalised: int, start: np.ndarray
) -> np.ndarray:
    """The minimum of the penalised loss's quadratic approximation at ``start``, for ``terms`` x patients.

    The first term is a row of ones, and the first ``unpenalised`` have no penalty.
    """
    count, patients = terms.shape
    coefficients, bound = start.copy(), penalty * patients
    _, residuals, weights = evaluate_likelihood(terms, labels, coefficients)
    active = [term for term in range(count) if term < unpenalised or start[term] != 0]
    for term in range(unpenalised, count):
        if start[term] == 0 and abs(weighted_dot(terms[term], residuals, terms[0])) > bound + 1e-9:
            active.append(term)
    weights = np.maximum(weights, _SMALLEST_WEIGHT)
    curvatures = np.zeros(count)
    for term in active:
        curvatures[term] = weighted_dot(terms[term], terms[term], weights)
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for term in active:
            row = terms[term]
            pull = weighted_dot(row, residuals, terms[0]) + curvatures[term] * coefficients[term]
            shrunk = np.sign(pull) * max(abs(pull) - bound, 0.0) if term >= unpenalised else pull
            change = shrunk / curvatures[term] - coefficients[term]
            if change != 0:
                coefficients[term] += change
                for patient in range(patients):
                    residuals[patient] -= change * weights[patient] * row[patient]
                largest = max(largest, curvatures[term] * change * change)
        if largest < tolerance * patients:
            break
    return coefficients
