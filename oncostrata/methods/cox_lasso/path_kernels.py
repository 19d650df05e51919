"""What carries a fit from one lambda to the next: its candidate columns, and a guess at their coefficients."""

import numpy as np
from numba import uint64

from oncostrata.methods.cox_lasso.compiling import kernel

_BLOCK = 32


@kernel
def screen(
    fits: np.ndarray,
    scores: np.ndarray,
    units: np.ndarray,
    error: float,
    margin: float,
    columns: np.ndarray,
    residuals: np.ndarray,
    penalties: np.ndarray,
    coefficients: np.ndarray,
    candidates: np.ndarray,
    counts: np.ndarray,
    current: float,
    cutoff: float,
    doubtful: np.ndarray,
    unchecked: np.ndarray,
) -> None:
    """Renew the candidates: the nonzero columns, and those within ``margin`` of entering at lambda ``cutoff``.

    ``scores``, their ``units`` and ``doubtful`` have a row for each of ``fits``. The last gets whether a column that
    was no candidate may be a violator at ``current``. Such a column's score is taken exactly, as is any whose
    ``error`` leaves the matter open. ``unchecked`` is room for a flag for each column.
    """
    n_columns, slack = penalties.shape[1], error + margin
    for row in range(len(fits)):
        fit, entering, near = fits[row], current / units[row], cutoff / units[row]
        count, doubtful[row] = 0, False
        for column in range(n_columns):
            unchecked[column] = True
        for k in range(counts[fit]):
            column = candidates[fit, k]
            if coefficients[fit, column] != 0:
                scores[row, column] = np.inf
            unchecked[column] = False
        for first in range(0, n_columns, _BLOCK):
            # Most blocks hold no candidate, which a loop without branches finds out quickly.
            if first + _BLOCK <= n_columns:
                found = 0
                for offset in range(_BLOCK):
                    at = uint64(first + offset)
                    found += abs(scores[row, at]) + slack >= penalties[fit, at] * near
                if not found:
                    continue
            for j in range(uint64(first), uint64(first + _BLOCK if first + _BLOCK < n_columns else n_columns)):
                bound, needed = abs(scores[row, j]) + slack, penalties[fit, j] * near
                if not bound >= needed:
                    continue
                if unchecked[j] or bound - 2 * error < needed:
                    exact = 0.0
                    for i in range(residuals.shape[1]):
                        exact += columns[j, i] * residuals[fit, i]
                    bound = abs(exact) / units[row] + margin
                if bound >= needed:
                    candidates[fit, count] = j
                    count += 1
                    doubtful[row] |= unchecked[j] and bound >= penalties[fit, j] * entering
        counts[fit] = count


@kernel
def extrapolate(
    coefficients: np.ndarray, previous: np.ndarray, candidates: np.ndarray, counts: np.ndarray, reach: float
) -> None:
    """Continue each coefficient's last move, but not across zero. This saves about one Newton step in three."""
    for fit in range(len(coefficients)):
        for k in range(counts[fit]):
            column = candidates[fit, k]
            value = coefficients[fit, column]
            guess = value + reach * (value - previous[fit, column])
            previous[fit, column] = value
            coefficients[fit, column] = guess if guess * value > 0 else 0.0
