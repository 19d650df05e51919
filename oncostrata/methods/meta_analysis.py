"""Random-effects meta-analysis by REML with Hartung and Knapp's interval, as R's ``metafor::rma(test = "adhoc")``."""

from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr, ndtri, stdtr, stdtrit

from oncostrata._support.errors import listed, refuse

__all__ = ["meta_analysis"]


@dataclass(frozen=True)
class MetaAnalysis:
    """The mean effect with its interval. One study keeps its own normal interval, and has no heterogeneity."""

    estimate: float
    standard_error: float
    lower: float
    upper: float
    p: float
    """Two-sided."""
    weights: np.ndarray
    """Each study's share of the estimate."""
    tau_squared: float = nan
    i_squared: float = nan
    """The share of the variance that lies between studies, from 0 to 1."""
    q: float = nan
    """Cochran's statistic for heterogeneity."""
    q_p: float = nan
    prediction_lower: float = nan
    """With ``prediction_upper``, the interval for the true effect in a new study."""
    prediction_upper: float = nan


def meta_analysis(estimates: ArrayLike, standard_errors: ArrayLike, alpha: float = 0.05) -> MetaAnalysis:
    """Combine independent studies' estimates of one effect, with intervals of the level 1 - ``alpha``.

    Parameters
    ----------
    estimates, standard_errors : arrays of studies
    alpha : float

    Returns
    -------
    MetaAnalysis
        ``estimate``, ``lower``, ``upper`` and ``p``; ``tau_squared``, ``i_squared``, ``q`` and a prediction interval.

    Examples
    --------
    >>> round(meta_analysis([0.2, 0.4, 0.6], [0.1, 0.1, 0.1]).estimate, 3)
    0.4
    """
    effects, errors = np.asarray(estimates, float), np.asarray(standard_errors, float)
    if effects.ndim != 1 or effects.shape != errors.shape or not effects.size:
        raise refuse(
            f"There are {effects.size} estimates and {errors.size} standard errors",
            "Give one of each for every study, and at least one study",
        )
    if not (usable := np.isfinite(effects) & np.isfinite(errors) & (errors > 0)).all():
        raise refuse(
            f"The studies at positions {listed(np.flatnonzero(~usable))} lack a finite estimate or a positive error",
            "Leave out a study whose effect could not be estimated",
        )
    if len(effects) == 1:
        estimate, error = effects.item(), errors.item()
        margin, p = float(ndtri(1 - alpha / 2)) * error, 2 * float(ndtr(-abs(estimate) / error))
        return MetaAnalysis(estimate, error, estimate - margin, estimate + margin, p, np.ones(1))

    variances, freedom = errors**2, len(effects) - 1
    tau_squared = _reml(effects, variances)
    weights, fixed = 1 / (variances + tau_squared), 1 / variances
    estimate = float(np.average(effects, weights=weights))
    error = float(np.sqrt(np.average((effects - estimate) ** 2, weights=weights) / freedom))
    # Hartung and Knapp's error vanishes when studies happen to agree closely, so the ordinary one is its floor.
    error = max(error, float(weights.sum() ** -0.5))
    quantile = float(stdtrit(freedom, 1 - alpha / 2))
    reach = quantile * float(np.sqrt(error**2 + tau_squared))
    q = float(fixed @ (effects - np.average(effects, weights=fixed)) ** 2)
    typical_variance = float(freedom / (fixed.sum() - fixed @ fixed / fixed.sum()))
    return MetaAnalysis(
        estimate=estimate,
        standard_error=error,
        lower=estimate - quantile * error,
        upper=estimate + quantile * error,
        p=2 * float(stdtr(freedom, -abs(estimate) / error)),
        weights=weights / weights.sum(),
        tau_squared=tau_squared,
        i_squared=tau_squared / (tau_squared + typical_variance),
        q=q,
        q_p=float(chdtrc(freedom, q)),
        prediction_lower=estimate - reach,
        prediction_upper=estimate + reach,
    )


def _reml(effects: np.ndarray, variances: np.ndarray) -> float:
    """The variance between studies. The restricted likelihood can have several peaks, so all are found and compared."""

    def terms(tau_squared: float) -> tuple[np.ndarray, np.ndarray]:
        weights = 1 / (variances + tau_squared)
        return weights, (effects - weights @ effects / weights.sum()) ** 2

    def likelihood(tau_squared: float) -> float:
        weights, squares = terms(tau_squared)
        return np.log(weights).sum() - np.log(weights.sum()) - weights @ squares

    def slope(tau_squared: float) -> float:
        weights, squares = terms(tau_squared)
        return weights**2 @ (squares + 1 / weights.sum()) - weights.sum()

    from scipy.optimize import brentq

    least = variances.min()
    grid = np.append(0, np.geomspace(least / 100, 10 * (np.ptp(effects) ** 2 + variances.max()), 200))
    rising = np.array([slope(value) > 0 for value in grid])
    peaks = [brentq(slope, grid[i], grid[i + 1], xtol=1e-12 * least) for i in np.flatnonzero(rising[:-1] & ~rising[1:])]
    return float(max([0.0, *peaks], key=likelihood))
