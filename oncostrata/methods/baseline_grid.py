"""Breslow's baseline hazard on a regular grid, so that a locked model holds no patient's follow-up time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from oncostrata.methods.measures import breslow
from oncostrata.methods.measures.risk_sets import last_well_followed
from oncostrata.methods.outcomes import Survival

LEAST_SHARE, FEWEST_FOLLOWED = 0.1, 10
_MONTHLY = 12.0
_FEWEST_STEPS, _MOST_STEPS = 48, 480


@dataclass(frozen=True)
class Baseline:
    steps_per_year: float
    cumulative_hazard: np.ndarray
    """At time zero and after each step, for a patient whose score is zero."""
    events: int = 0
    """How many it rests on. A model of an earlier release does not say."""

    @classmethod
    def fit(cls, score: np.ndarray, outcome: Survival) -> Self:
        """The steps are months, halved for a follow-up under 4 years and doubled for one over 40.

        They end where under a tenth of the patients, or under 10, were still followed.
        """
        exact, per_year = breslow(score, outcome.time, outcome.event, outcome.design), _MONTHLY
        last_time = last_well_followed(outcome.time, LEAST_SHARE, FEWEST_FOLLOWED, outcome.design)
        while 0 < last_time * per_year < _FEWEST_STEPS:
            per_year *= 2
        while last_time * per_year > _MOST_STEPS:
            per_year /= 2
        times = np.arange(int(last_time * per_year) + 1) / per_year
        hazard = np.append(0.0, exact.cumulative_hazard)[np.searchsorted(exact.times, times, side="right")]
        events = int(outcome.event[outcome.time <= times[-1]].sum())
        return cls(per_year, hazard * np.exp(-exact.centre), events)

    @property
    def times(self) -> np.ndarray:
        return np.arange(len(self.cumulative_hazard)) / self.steps_per_year

    def survival(self, score: np.ndarray, times: ArrayLike) -> np.ndarray:
        """Patients x ``times``, or a value each at a single time. The hazard is constant within a step of the grid.

        Beyond the grid nothing is known, and survival is NaN.
        """
        return np.exp(-self.hazard(score, times))

    def hazard(self, score: np.ndarray, times: ArrayLike) -> np.ndarray:
        """The cumulative one, in the same shape."""
        hazard = np.interp(np.asarray(times, float), self.times, self.cumulative_hazard, left=0, right=np.nan)
        # As logarithms, so that an extreme score gives a survival of 0 or 1, and no product of 0 and infinity.
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(np.add.outer(score, np.log(hazard)))

    def to_dict(self) -> dict[str, Any]:
        plain = {"steps_per_year": self.steps_per_year, "cumulative_hazard": self.cumulative_hazard.tolist()}
        return plain | {"events": self.events} if self.events else plain

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        return cls(plain["steps_per_year"], np.array(plain["cumulative_hazard"], float), plain.get("events", 0))
