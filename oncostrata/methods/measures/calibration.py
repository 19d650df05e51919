"""Whether predicted risks are as high as the observed ones: the calibration slope, and groups for its plot."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import betaincinv

from oncostrata.methods.design import Design
from oncostrata.methods.effect import Effect
from oncostrata.methods.measures.discrimination import Interval
from oncostrata.methods.measures.risk_sets import observed_risk, rows_of
from oncostrata.methods.outcomes import Outcome


@dataclass(frozen=True)
class CalibrationGroups:
    """A value for each group of patients, from the lowest predicted risk to the highest."""

    patients: np.ndarray
    predicted: np.ndarray
    observed: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def calibration_slope(predictor: np.ndarray, outcome: Outcome) -> Effect:
    """The coefficient of a model's complete linear predictor, alone. Under 1, its predictions are too extreme.

    Parameters
    ----------
    predictor : array of patients
    outcome : Survival or Labels

    Returns
    -------
    Effect
        With ``coefficient`` and ``standard_error``.

    Examples
    --------
    >>> from oncostrata.methods.outcomes import Labels
    >>> outcome = Labels(np.array([0, 0, 1, 0, 1, 1], bool), np.empty((6, 0)))
    >>> round(calibration_slope(np.log([0.5, 0.5, 0.5, 2, 2, 2]), outcome).coefficient, 3)
    1.0
    """
    if not len(predictor) or not np.isfinite(predictor).all():
        return Effect(nan, nan)
    return outcome.with_design(outcome.design.without_covariates()).effect(predictor)


def calibration_groups(probability: np.ndarray, label: np.ndarray, *, groups: int = 5) -> CalibrationGroups:
    """The share of positive patients in each quantile group, with Clopper and Pearson's exact 95% interval.

    Parameters
    ----------
    probability, label : arrays of patients
    groups : int

    Returns
    -------
    CalibrationGroups
        By group: ``patients``, ``predicted``, ``observed``, ``lower`` and ``upper``.

    Examples
    --------
    >>> calibration_groups(np.array([0.1, 0.2, 0.7, 0.8]), np.array([0, 0, 0, 1]), groups=2).observed
    array([0. , 0.5])
    """
    return _by_group(probability, groups, lambda rows: observed_share(label[rows]))


def calibration_groups_at(
    risk: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    horizon: float,
    design: Design | None = None,
    *,
    groups: int = 5,
) -> CalibrationGroups:
    """The observed risk of an event by ``horizon`` in each quantile group of the predicted ``risk`` of one.

    Parameters
    ----------
    risk, time, event : arrays of patients
    horizon, groups : float, int
    design : Design, optional
        It may have times of entry, and competing events.

    Returns
    -------
    CalibrationGroups
        By group: ``patients``, ``predicted``, ``observed``, ``lower`` and ``upper``.

    Examples
    --------
    >>> calibration_groups_at(np.array([0.1, 0.2, 0.7, 0.8]), np.array([9, 8, 7, 1]), np.ones(4), 5, groups=2).observed
    array([0. , 0.5])
    """
    return _by_group(risk, groups, lambda rows: observed_risk(time[rows], event[rows], horizon, rows_of(design, rows)))


def _by_group(risk: np.ndarray, groups: int, observe: Callable[[np.ndarray], Interval]) -> CalibrationGroups:
    """Patients with equal risks stay together, so there may be fewer groups. There are none if a risk is missing."""
    members = []
    if len(risk) and not np.isnan(risk).any():
        group = np.searchsorted(np.quantile(risk, np.arange(1, groups) / groups), risk)
        members = [group == number for number in np.unique(group)]
    table = np.reshape([(risk[rows].mean(), *observe(rows)) for rows in members], (-1, 4))
    return CalibrationGroups(np.array([rows.sum() for rows in members], int), *table.T)


def observed_share(label: np.ndarray) -> Interval:
    """With its exact 95% interval."""
    if not len(label):
        return Interval(nan, nan, nan)
    positive, negative = np.count_nonzero(label), np.count_nonzero(label == 0)
    lower = betaincinv(positive, negative + 1, 0.025) if positive else 0.0
    upper = betaincinv(positive + 1, negative, 0.975) if negative else 1.0
    return Interval(positive / len(label), lower, upper)
