"""A small unpenalised logistic regression with an intercept for each batch, as R's ``glm`` gives it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from oncostrata.methods.design import group_sums, in_mixed_group, indicators

_MAX_ITERATIONS = 60
_CONVERGED = 1e-10
# When the likelihood has stopped rising, a standardised coefficient that still moves this much is heading to infinity.
_STILL_MOVING = 1e-2
_SMALL_BATCH = 5


@dataclass(frozen=True)
class LogisticFit:
    coefficients: np.ndarray
    """NaN for a column that is constant, collinear with others, or separates the classes."""
    standard_errors: np.ndarray
    last_step: np.ndarray
    """The coefficients at which the fit stopped. They are always finite, and predict even where an estimate is NaN."""
    intercept: float
    """The log odds, by ``last_step`` and without the offset, of a patient with every column at its mean. With
    batches, it is the first one's."""
    probabilities: np.ndarray
    log_likelihood: float


def logistic_regression(
    columns: np.ndarray,
    label: np.ndarray,
    *,
    offset: np.ndarray | None = None,
    batches: np.ndarray | None = None,
    clusters: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> LogisticFit:
    """Fit patients x ``columns``, which hold no intercept, by Newton's method.

    ``batches`` and ``clusters`` are numbers from 0. The clusters give the errors of R's ``sandwich::vcovCL``, and
    so do ``weights``.
    """
    label = label.astype(float)
    if weights is not None and clusters is None:
        clusters = np.arange(len(label))
    # A batch of one class has an infinite intercept, which fits its patients exactly.
    rows = np.ones(len(label), bool) if batches is None else in_mixed_group(label, batches)
    offset = np.zeros(len(label)) if offset is None else offset
    varies = np.ptp(columns, axis=0) > 0
    scale = np.where(varies, columns.std(axis=0), 1)
    design = np.column_stack([np.ones(len(label)), (columns - columns.mean(axis=0)) / scale * varies])[rows]
    if batches is not None:
        design = np.hstack([design, indicators(batches[rows])])

    counts = np.ones(len(design)) if weights is None else weights[rows]
    coefficients, likelihood = _maximise(design, label[rows], offset[rows], counts)
    probabilities = label.copy()
    probabilities[rows] = expit(design @ coefficients + offset[rows])
    information = _information(design, probabilities[rows], counts)
    inverse = _inverse(information)
    influence = (counts * (label - probabilities)[rows])[:, None] * design @ inverse
    moving = np.abs(influence.sum(axis=0)) > _STILL_MOVING
    estimable = (np.abs(np.diag(inverse @ information) - 1) < 1e-4) & ~moving & (np.ptp(label) > 0)
    variances = np.diag(inverse)
    if clusters is not None and rows.any():
        count = clusters.max() + 1
        with np.errstate(over="ignore"):  # An extreme offset leaves no information.
            variances = (group_sums(influence, clusters[rows]) ** 2).sum(axis=0) * count / max(count - 1, 1)
    intercepts = design.shape[1] - columns.shape[1]
    if intercepts > 1 and len(design) < _SMALL_BATCH * intercepts:
        # An intercept for every m patients inflates a slope by m / (m - 1), but its error only by the root of that.
        inflation = len(design) / (len(design) - intercepts)
        variances, likelihood = variances * inflation, likelihood / inflation
    slopes = slice(1, 1 + columns.shape[1])
    errors = np.sqrt(np.where(estimable & (variances > 0), variances, np.nan))[slopes] / scale
    last_step = coefficients[slopes] / scale
    estimates = np.where(np.isnan(errors), np.nan, last_step)
    return LogisticFit(estimates, errors, last_step, float(coefficients[0]), probabilities, likelihood)


def _information(design: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (design.T * (weights * probabilities * (1 - probabilities))) @ design


def _inverse(information: np.ndarray) -> np.ndarray:
    """A pseudo-inverse, so that collinear columns spoil only their own estimates."""
    return np.linalg.pinv(information, rtol=1e-12, hermitian=True)


def _maximise(
    design: np.ndarray, label: np.ndarray, offset: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    coefficients, step, likelihood = np.zeros(design.shape[1]), np.zeros(design.shape[1]), -np.inf
    for _ in range(_MAX_ITERATIONS):
        log_odds = design @ (coefficients + step) + offset
        trial = -(weights * np.logaddexp(0, np.where(label > 0, -log_odds, log_odds))).sum()
        gain, negligible = trial - likelihood, _CONVERGED * (1 + abs(trial))
        if gain < -negligible:
            step = step / 2
            continue
        coefficients, likelihood = coefficients + step, trial
        if gain < negligible:
            break
        probabilities = expit(log_odds)
        step = _inverse(_information(design, probabilities, weights)) @ (design.T @ (weights * (label - probabilities)))
    return coefficients, float(likelihood)
