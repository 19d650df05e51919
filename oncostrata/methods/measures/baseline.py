"""Breslow's baseline hazard, which turns a Cox model's linear predictor into a survival curve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oncostrata.methods.design import Design
from oncostrata.methods.measures.risk_sets import risk_sets


@dataclass(frozen=True)
class BaselineHazard:
    """The cumulative hazard, from each of the event ``times`` on, of a patient whose predictor is ``centre``."""

    times: np.ndarray
    cumulative_hazard: np.ndarray
    centre: float
    last_time: float
    """The longest follow-up. Nothing is known about survival beyond it."""

    def survival(self, predictor: np.ndarray, times: ArrayLike) -> np.ndarray:
        """Patients x ``times``, or a value for each patient at a single time; NaN after ``last_time``."""
        times = np.asarray(times, float)
        hazard = np.append(0.0, self.cumulative_hazard)[np.searchsorted(self.times, times, side="right")]
        # As logarithms, so that an extreme predictor gives a survival of 0 or 1, and no product of 0 and infinity.
        with np.errstate(divide="ignore", over="ignore"):
            log_hazard = np.log(np.where(times <= self.last_time, hazard, np.nan))
            return np.exp(-np.exp(np.add.outer(predictor - self.centre, log_hazard)))


def breslow(predictor: np.ndarray, time: np.ndarray, event: np.ndarray, design: Design | None = None) -> BaselineHazard:
    """From the training patients' linear predictors, as R's ``basehaz`` gives it for ``ties = "breslow"``.

    Parameters
    ----------
    predictor, time, event : arrays of patients
    design : Design, optional
        It may have times of entry.

    Returns
    -------
    BaselineHazard
        Its ``survival(predictor, times)`` gives patients x times.

    Examples
    --------
    >>> breslow(np.zeros(2), np.array([1, 2]), np.array([1, 1])).cumulative_hazard
    array([0.5, 1.5])
    """
    centre = float(predictor.mean())
    times, events, at_risk = risk_sets(time, event, np.exp(predictor - centre), design)
    failed = events > 0
    return BaselineHazard(times[failed], (events[failed] / at_risk[failed]).cumsum(), centre, float(times[-1]))
