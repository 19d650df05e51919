"""Who is at risk and who fails at each time, and the observed risk that follows: Aalen and Johansen's estimate.

Without competing events it is one less Kaplan and Meier's.
"""

from dataclasses import dataclass
from math import nan
from typing import Self

import numpy as np
from scipy.special import ndtri

from oncostrata.methods.design import Design
from oncostrata.methods.measures.discrimination import Interval


def risk_sets(
    time: np.ndarray, event: np.ndarray, weights: np.ndarray, design: Design | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct times in order, the number of events at each, and the total weight at risk just before."""
    times, positions = np.unique(time, return_inverse=True)
    at_risk = np.bincount(positions, weights, len(times))[::-1].cumsum()[::-1]
    if design is not None and design.entry is not None:
        missed = np.searchsorted(times, design.entry, side="right")
        at_risk = at_risk - np.bincount(missed, weights, len(times) + 1)[::-1].cumsum()[::-1][1:]
    return times, np.bincount(positions, event, len(times)), at_risk


def any_event(event: np.ndarray, design: Design | None) -> np.ndarray:
    """True where follow-up ended in the event or in a competing one."""
    return event != 0 if design is None or design.competing is None else (event != 0) | design.competing


def followed_to(time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None) -> bool:
    """Whether the risk by ``horizon`` can be estimated: someone was followed that long, or the last of them failed."""
    return bool(len(time) and (time.max() >= horizon or any_event(event, design)[time == time.max()].all()))


def last_well_followed(time: np.ndarray, share: float, fewest: int = 1, design: Design | None = None) -> float:
    """The last time with ``fewest`` patients at risk, and that ``share`` of the most that ever were."""
    times, _, at_risk = risk_sets(time, np.zeros(len(time)), np.ones(len(time)), design)
    needed = min(max(fewest, np.ceil(round(share * at_risk.max(), 9))), at_risk.max())
    return float(times[at_risk >= needed][-1])


@dataclass(frozen=True)
class Incidence:
    """Each field has a value for each distinct time."""

    times: np.ndarray
    at_risk: np.ndarray
    """Just before."""
    censored: np.ndarray
    free: np.ndarray
    """The share without an event of any kind."""
    risk: np.ndarray
    """The share that has had the event."""
    standard_error: np.ndarray
    """Of the risk, by the delta method. Without competing events that is Greenwood's formula."""

    @classmethod
    def of(
        cls, time: np.ndarray, event: np.ndarray, design: Design | None = None, weights: np.ndarray | None = None
    ) -> Self:
        weights, ended = np.ones(len(time)) if weights is None else weights, any_event(event, design)
        times, events, at_risk = risk_sets(time, weights * (event != 0), weights, design)
        failures, censored = (risk_sets(time, weights * marked, weights)[1] for marked in (ended, ~ended))
        left = np.where(at_risk - failures > 1e-9 * at_risk, at_risk - failures, 0)
        free = np.cumprod(left / at_risk)
        before = np.append(1.0, free[:-1])
        risk = (before * events / at_risk).cumsum() if (ended != (event != 0)).any() else 1 - free
        # The sum over earlier times of a (risk now - risk then)^2 - 2 b (risk now - risk then) + c, multiplied out.
        a, b = failures / at_risk / np.where(left > 0, left, np.inf), before * events / at_risk**2
        c = b * before * (at_risk - events) / at_risk
        variance = risk**2 * a.cumsum() - 2 * risk * (a * risk + b).cumsum() + (a * risk**2 + 2 * b * risk + c).cumsum()
        return cls(times, at_risk, censored, free, risk, np.sqrt(variance.clip(0)))

    def limits(self) -> np.ndarray:
        """2 x times: the risk's 95% interval, on the log-log scale. There is none where the risk is 0 or 1."""
        rest = np.where((self.risk > 0) & (self.risk < 1), 1 - self.risk, nan)
        with np.errstate(over="ignore"):
            return 1 - rest ** np.exp(np.outer([-1, 1], ndtri(0.975) * self.standard_error / rest / -np.log(rest)))


def observed_risk(time: np.ndarray, event: np.ndarray, horizon: float, design: Design | None = None) -> Interval:
    if not followed_to(time, event, horizon, design):
        return Interval(nan, nan, nan)
    curve = Incidence.of(time, event, design)
    if not (passed := np.searchsorted(curve.times, horizon, side="right")):
        return Interval(0.0, nan, nan)
    return Interval(float(curve.risk[passed - 1]), *curve.limits()[:, passed - 1].tolist())


def rows_of(design: Design | None, rows: np.ndarray) -> Design | None:
    return None if design is None else design.take(rows)
