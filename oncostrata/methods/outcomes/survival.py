"""Time to an event, with Cox regression stratified by batch."""

from typing import Self

import numpy as np

from oncostrata.methods.contributions import Contributions
from oncostrata.methods.cox_regression import CoxFit, cox_regression
from oncostrata.methods.design import Design
from oncostrata.methods.folds import rows_of_each
from oncostrata.methods.outcomes.base import CovariateFit, Outcome, as_design


class Survival(Outcome):
    """Right-censored survival. With competing events in its design, the hazard is cause-specific.

    Parameters
    ----------
    time, event : arrays of patients
        The follow-up, and True where it ended in the event.
    clinical : array of patients x clinical terms, or a whole Design

    Examples
    --------
    >>> outcome = Survival(np.arange(1.0, 7.0), np.ones(6, bool), np.empty((6, 0)))
    >>> outcome.effect(np.array([3.0, 1.0, 2.0, 0.0, 1.0, 0.0])).z > 0
    True
    """

    ratio, higher = "hazard ratio", "a higher hazard"

    def __init__(self, time: np.ndarray, event: np.ndarray, clinical: Design | np.ndarray) -> None:
        self.time, self.event, self.design = time, event, as_design(clinical)

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.time[rows], self.event[rows], self.design.take(rows))

    def with_design(self, design: Design) -> Self:
        return type(self)(self.time, self.event, design)

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(int)

    @property
    def events(self) -> float:
        return float(self.event.sum())

    @property
    def comparable(self) -> bool:
        for rows in rows_of_each(self.design.batch_numbers):
            time, event = self.time[rows], self.event[rows].astype(bool)
            first = time[event].min(initial=np.inf)
            if ((time > first) | ((time == first) & ~event)).any():
                return True
        return False

    def regress(self, columns: np.ndarray, offset: np.ndarray | None = None) -> CoxFit:
        design = self.design
        return cox_regression(
            columns,
            self.time,
            self.event,
            weights=design.weights,
            robust=design.weights is not None,
            offset=offset,
            strata=design.batches,
            clusters=design.patients,
            entry=design.entry,
        )

    def contributions(self, *scores: np.ndarray) -> Contributions:
        """Martingale residuals, and each patient's chance of an event."""
        columns = np.column_stack([self.clinical, *scores])
        fit = self.regress(columns)
        log_hazard, chances = columns @ fit.last_step, np.empty(len(self))
        for rows in rows_of_each(self.design.batch_numbers):
            chances[rows] = event_chances(log_hazard[rows], self.event[rows])
        return Contributions(self.event - fit.expected, chances, self.design)

    def fit_beside(self, part: np.ndarray) -> CovariateFit:
        return CovariateFit(0.0, self.regress(self.clinical, part).last_step)


def event_chances(log_hazard: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Each patient's chance of an event, if all were followed equally long and as many events were expected as seen.

    It is the variance of their martingale residual. So are their expected events, but those grow with the residual
    itself, and as weights they make the score test too liberal beside a strong covariate.
    """
    if event.all() or not event.any():
        return event.astype(float)
    from scipy.optimize import brentq

    hazards = np.exp((log_hazard - log_hazard.max()).clip(-100))
    log_time = brentq(lambda value: np.expm1(-np.exp(value) * hazards).sum() + event.sum(), -30, 110)
    return -np.expm1(-np.exp(log_time) * hazards)
