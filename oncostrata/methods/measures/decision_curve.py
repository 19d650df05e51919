"""Decision curves (Vickers and Elkin 2006; Vickers et al. 2008 for survival)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oncostrata.methods.design import Design
from oncostrata.methods.measures.risk_sets import observed_risk, rows_of

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit per patient: true positives, less false positives times the odds of the threshold.

    Acting on nobody has a net benefit of 0.
    """

    thresholds: np.ndarray
    model: np.ndarray
    """Of acting on the patients whose predicted risk is at least the threshold."""
    everyone: np.ndarray


def decision_curve(probability: np.ndarray, label: np.ndarray, *, thresholds: ArrayLike = THRESHOLDS) -> DecisionCurve:
    """For each patient's predicted ``probability`` of the positive class.

    Parameters
    ----------
    probability, label : arrays of patients
    thresholds : array

    Returns
    -------
    DecisionCurve
        The net benefit at each of ``thresholds``, of the ``model`` and of acting on ``everyone``.

    Examples
    --------
    >>> decision_curve(np.array([0.2, 0.8]), np.array([0, 1]), thresholds=[0.5]).model
    array([0.5])
    """
    return _curve(probability, np.asarray(thresholds, float), lambda rows: label[rows].mean())


def decision_curve_at(
    risk: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    horizon: float,
    design: Design | None = None,
    *,
    thresholds: ArrayLike = THRESHOLDS,
) -> DecisionCurve:
    """For the predicted ``risk`` of an event by ``horizon``; NaN where those acted on were not followed that long.

    Parameters
    ----------
    risk, time, event : arrays of patients
    horizon, thresholds : float, array
    design : Design, optional
        It may have times of entry, and competing events.

    Returns
    -------
    DecisionCurve
        The net benefit at each of ``thresholds``, of the ``model`` and of acting on ``everyone``.

    Examples
    --------
    >>> decision_curve_at(np.array([0.2, 0.8]), np.array([9, 1]), np.ones(2), 5, thresholds=[0.5]).model
    array([0.5])
    """

    def observe(rows: np.ndarray) -> float:
        return observed_risk(time[rows], event[rows], horizon, rows_of(design, rows)).estimate

    return _curve(risk, np.asarray(thresholds, float), observe)


def _curve(risk: np.ndarray, thresholds: np.ndarray, observe: Callable[[np.ndarray], float]) -> DecisionCurve:
    odds = thresholds / np.where(thresholds < 1, 1 - thresholds, np.nan)
    overall = observe(np.ones(len(risk), bool)) if len(risk) else np.nan
    model = np.full(len(thresholds), np.nan)
    if len(risk) and not np.isnan(risk).any():
        chosen = risk >= thresholds[:, None]
        observed = np.array([observe(rows) if rows.any() else 0.0 for rows in chosen])
        model = chosen.mean(axis=1) * (observed - (1 - observed) * odds)
    return DecisionCurve(thresholds, model, overall - (1 - overall) * odds)
