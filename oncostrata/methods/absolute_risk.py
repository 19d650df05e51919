"""From a Cox model's score to the risk of the event by a time, allowing for any competing events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.linear_model import Terms
from oncostrata.methods.outcomes import Survival

_EVENTS_FOR_EACH_TERM = 5
_ENDLESS = 1e100


def of_competing_events(outcome: Survival) -> Survival | None:
    """The same patients with the competing events as the event, if there are any."""
    competing = outcome.design.competing
    if competing is None or not competing.any():
        return None
    return Survival(outcome.time, competing, replace(outcome.design, competing=outcome.event))


def competing_terms(columns: np.ndarray, names: tuple[str, ...], outcome: Survival) -> Terms:
    """The cause-specific model of the competing events. With too few of them, all patients share one hazard."""
    others, coefficients = of_competing_events(outcome), np.zeros(len(names))
    if others is not None and names and others.events >= _EVENTS_FOR_EACH_TERM * len(names):
        coefficients = others.regress(columns).last_step
    return Terms(names, columns.mean(axis=0), coefficients)


@dataclass(frozen=True)
class AbsoluteRisk:
    """Each method takes the patients' scores for the event and, if there are competing events, for those."""

    baseline: Baseline
    competing: Baseline | None = None
    """On the same grid."""
    slope: float = 1.0
    """The score counts this many times."""

    @classmethod
    def fit(cls, score: np.ndarray, others: np.ndarray, outcome: Survival, slope: float = 1.0) -> Self:
        rest = of_competing_events(outcome)
        return cls(Baseline.fit(slope * score, outcome), None if rest is None else Baseline.fit(others, rest), slope)

    def survival(self, score: np.ndarray, others: np.ndarray, times: ArrayLike) -> np.ndarray:
        """Patients x ``times``, or a value each at a single time: the chance of no event of any kind."""
        own = self.baseline.survival(self.slope * score, times)
        return own if self.competing is None else own * self.competing.survival(others, times)

    def risk(self, score: np.ndarray, others: np.ndarray, times: ArrayLike) -> np.ndarray:
        """Likewise the cumulative incidence of the event. Both hazards are constant within a step of the grid."""
        if self.competing is None:
            return 1 - self.survival(score, others, times)
        grid = self.baseline.times
        steps = np.searchsorted(grid, times, side="right").clip(1) - 1
        on_grid, at_times = (
            np.stack([self.baseline.hazard(self.slope * score, each), self.competing.hazard(others, each)]).clip(
                max=_ENDLESS
            )
            for each in (grid, times)
        )
        before = np.pad(on_grid, ((0, 0), (0, 0), (1, 0)))[..., :-1]
        return _between(before, on_grid).cumsum(axis=1)[:, steps] + _between(on_grid[..., steps], at_times)

    def to_dict(self, suffix: str = "") -> dict[str, Any]:
        """As keys of a locked model, which end in ``suffix``."""
        plain: dict[str, Any] = {"baseline": self.baseline.to_dict()}
        plain |= {"competing_baseline": self.competing.to_dict()} if self.competing else {}
        plain |= {"slope": self.slope} if self.slope != 1 else {}
        return {key + suffix: value for key, value in plain.items()}

    @classmethod
    def from_dict(cls, model: Mapping[str, Any], suffix: str = "") -> Self:
        competing = model.get(f"competing_baseline{suffix}")
        baselines = Baseline.from_dict(model[f"baseline{suffix}"]), Baseline.from_dict(competing) if competing else None
        return cls(*baselines, model.get(f"slope{suffix}", 1.0))


def _between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The chance of the event between two times, from the cumulative hazards of it and of the others at each."""
    own, both = end[0] - start[0], (end - start).sum(axis=0)
    return np.exp(-start.sum(axis=0)) * -np.expm1(-both) * own / np.where(both > 0, both, 1)
