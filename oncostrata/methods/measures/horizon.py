"""The AUC (Uno et al. 2007) and Brier score (Graf et al. 1999) for an event by a horizon, weighted for censoring."""

from math import nan

import numpy as np

from oncostrata.methods.design import Design
from oncostrata.methods.measures.discrimination import weighted_auc
from oncostrata.methods.measures.risk_sets import followed_to, risk_sets


def auc_at(
    score: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None
) -> float:
    """How well ``score`` tells patients with an event by ``horizon`` from those who were followed beyond it.

    Parameters
    ----------
    score, time, event : arrays of patients
    horizon : float
    design : Design, optional
        Only patients of one batch are compared.

    Returns
    -------
    float

    Examples
    --------
    >>> auc_at(np.array([2, 3, 1]), np.array([1, 6, 7]), np.ones(3), horizon=5)
    0.5
    """
    return weighted_auc(score, *_known_outcomes(time, event, horizon), design)


def brier_at(risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float) -> float:
    """The mean squared error of ``risk``, each patient's predicted probability of an event by ``horizon``.

    Parameters
    ----------
    risk, time, event : arrays of patients
    horizon : float

    Returns
    -------
    float

    Examples
    --------
    >>> brier_at(np.array([0.5, 0.5]), np.array([1, 7]), np.ones(2), horizon=5)
    0.25
    """
    if not followed_to(time, event, horizon):
        return nan
    failed, weights = _known_outcomes(time, event, horizon)
    return float(np.mean(weights * (failed - risk) ** 2))


def _known_outcomes(time: np.ndarray, event: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Who had an event by the horizon, and 1 over the chance that this was seen; 0 for a patient censored by then."""
    failed, outlived = (event != 0) & (time <= horizon), time > horizon
    times, censored, at_risk = risk_sets(time, event == 0, np.ones(len(time)))
    # At a tied time the events come first, and so are no longer at risk of being censored.
    exposed = np.append(at_risk[1:], 0) + censored
    uncensored = np.append(1.0, np.cumprod(1 - censored / np.maximum(exposed, 1)))
    weights = np.zeros(len(time))
    weights[failed] = 1 / uncensored[np.searchsorted(times, time[failed])]
    if outlived.any():
        weights[outlived] = 1 / uncensored[np.searchsorted(times, horizon, side="right")]
    elif (cut_off := (time == horizon) & ~failed).any():
        # Follow-up ended at the horizon for everyone still there, so those are known to have reached it.
        weights[cut_off] = 1 / uncensored[np.searchsorted(times, horizon)]
    return failed, weights
