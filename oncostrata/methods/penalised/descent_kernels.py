"""Compiled coordinate descent for the lasso and the elastic net (Friedman, Hastie and Tibshirani 2010)."""

import numpy as np
from numba import njit

_MOST_SWEEPS = 1000


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def descend(
    terms: np.ndarray,
    weighted: np.ndarray,
    residuals: np.ndarray,
    bounds: np.ndarray,
    ridges: np.ndarray,
    tolerance: float,
    start: np.ndarray,
) -> np.ndarray:
    """The minimum of the penalised loss's quadratic approximation at ``start``, for ``terms`` x patients.

    ``weighted`` is the terms times the loss's Hessian. A term's penalty is bound x |b| + ridge x b^2 / 2.
    """
    count, patients = terms.shape
    coefficients, residuals, curvatures = start.copy(), residuals.copy(), np.zeros(count)
    for term in range(count):
        for patient in range(patients):
            curvatures[term] += terms[term, patient] * weighted[term, patient]
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for term in range(count):
            pull = curvatures[term] * coefficients[term]
            for patient in range(patients):
                pull += terms[term, patient] * residuals[patient]
            shrunk = np.sign(pull) * max(abs(pull) - bounds[term], 0.0)
            change = shrunk / (curvatures[term] + ridges[term]) - coefficients[term]
            if change != 0:
                coefficients[term] += change
                for patient in range(patients):
                    residuals[patient] -= change * weighted[term, patient]
                largest = max(largest, curvatures[term] * change * change)
        if largest < tolerance * patients:
            break
    return coefficients
