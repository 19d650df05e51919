"""The AUC (Uno et al. 2007) and Brier score (Graf et al. 1999) for an event by a horizon, weighted for censoring."""

from math import nan

import numpy as np

from oncostrata.methods.design import Design
from oncostrata.methods.measures.discrimination import Interval, auc_interval
from oncostrata.methods.measures.risk_sets import Incidence, any_event, followed_to


def auc_at(
    score: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None
) -> float:
    """How well ``score`` tells patients with an event by ``horizon`` from those known to have had none.

    Parameters
    ----------
    score, time, event : arrays of patients
    horizon : float
    design : Design, optional
        Only patients of one batch are compared. It may have times of entry, and competing events.

    Returns
    -------
    float

    Examples
    --------
    >>> auc_at(np.array([2, 3, 1]), np.array([1, 6, 7]), np.ones(3), horizon=5)
    0.5
    """
    return auc_interval_at(score, time, event, horizon, design).estimate


def auc_interval_at(
    score: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None
) -> Interval:
    """The weights are taken as known, which makes the interval a little too wide."""
    failed, weights = _known_outcomes(time, event, horizon, design)
    return auc_interval(score, failed, design, weights)


def brier_at(
    risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None
) -> float:
    """The mean squared error of ``risk``, each patient's predicted probability of an event by ``horizon``.

    Parameters
    ----------
    risk, time, event : arrays of patients
    horizon : float
    design : Design, optional
        It may have times of entry, and competing events.

    Returns
    -------
    float

    Examples
    --------
    >>> brier_at(np.array([0.5, 0.5]), np.array([1, 7]), np.ones(2), horizon=5)
    0.25
    """
    if not followed_to(time, event, horizon, design):
        return nan
    failed, weights = _known_outcomes(time, event, horizon, design)
    return float(np.mean(weights * (failed - risk) ** 2))


def _known_outcomes(
    time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None
) -> tuple[np.ndarray, np.ndarray]:
    """Who had the event by the horizon, and 1 over the chance that their outcome was seen; 0 if it was not.

    Those who were at risk at a time stand for all who were then free of events, which allows for late entry too.
    """
    curve, ended = Incidence.of(time, event, design), any_event(event, design) & (time <= horizon)
    free, steps = len(time) * np.append(1.0, curve.free), np.searchsorted(curve.times, time)
    weights = np.where(ended, free[steps] / curve.at_risk[steps], 0.0)
    entered = np.ones(len(time), bool) if design is None or design.entry is None else design.entry <= horizon
    # If follow-up ended at the horizon for everyone still there, those are known to have reached it.
    reached = entered & (time > horizon) if (entered & (time > horizon)).any() else (time == horizon) & ~ended
    weights[reached] = free[np.searchsorted(curve.times, horizon, side="right")] / max(reached.sum(), 1)
    return ended & (event != 0), weights
