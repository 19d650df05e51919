"""The survival statistics that reports show. What cannot be estimated is NaN."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from oncostrata.methods.folds import rows_of_each
from oncostrata.methods.measures.risk_sets import Incidence, any_event, last_well_followed, risk_sets
from oncostrata.methods.outcomes import Survival


@dataclass(frozen=True)
class GroupComparison:
    """A group against the other patients."""

    patients: int
    events: int
    other_patients: int
    other_events: int
    hazard_ratio: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    wald_p: float = np.nan
    log_rank_p: float = np.nan


def compare(outcome: Survival, group: np.ndarray) -> GroupComparison:
    """The hazard ratio with its 95% interval, and the log-rank test, within batches and without the covariates."""
    event = outcome.event
    counts = (int(group.sum()), int(event[group].sum()), int((~group).sum()), int(event[~group].sum()))
    if not (counts[1] and counts[3]):
        return GroupComparison(*counts)
    fit = outcome.regress(group[:, None].astype(float))
    coefficient, error = fit.coefficients[0], fit.standard_errors[0]
    wald_p = float(2 * ndtr(-abs(coefficient / error)))
    return GroupComparison(*counts, *ratio_interval(coefficient, error), wald_p, _log_rank_p(outcome, group))


def _log_rank_p(outcome: Survival, group: np.ndarray) -> float:
    excess, variance = float(outcome.event[group].sum()), 0.0
    for rows in rows_of_each(outcome.design.batch_numbers):
        time, event, design = outcome.time[rows], outcome.event[rows], outcome.design.take(rows)
        _, events, at_risk = risk_sets(time, event, np.ones(len(rows)), design)
        shares = risk_sets(time, event, group[rows].astype(float), design)[2] / at_risk
        excess -= events @ shares
        variance += events * shares * (1 - shares) @ ((at_risk - events) / np.maximum(at_risk - 1, 1))
    return float(chdtrc(1, excess**2 / variance)) if variance else np.nan


def ratio_interval(coefficient: float, standard_error: float) -> tuple[float, float, float]:
    """exp(coefficient) and its 95% interval."""
    margin = ndtri(0.975) * standard_error
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([coefficient, coefficient - margin, coefficient + margin]).tolist()
    return ratio, lower, upper


def survival_curve(outcome: Survival, weights: np.ndarray | None = None) -> pd.DataFrame:
    """``time_years``, ``survival`` with its 95% limits, ``at_risk`` (just before) and ``censored``, at each time.

    It is Kaplan and Meier's or, with competing events, the share that has not had the event.
    """
    curve = Incidence.of(outcome.time, outcome.event, outcome.design, weights)
    upper, lower = 1 - curve.limits()
    columns = {"time_years": curve.times, "survival": 1 - curve.risk, "at_risk": curve.at_risk}
    table = pd.DataFrame(columns | {"censored": curve.censored, "lower": lower, "upper": upper})
    # A row at time 0 and at each entry, so that the number at risk at any time is that of the next row.
    entry = np.zeros(len(outcome)) if outcome.design.entry is None else outcome.design.entry
    weights = np.ones(len(outcome)) if weights is None else weights
    if len(times := np.setdiff1d(np.append(0.0, entry.clip(0)), curve.times)):
        at_risk = [weights[((entry < time) | (entry <= 0)) & (outcome.time >= time)].sum() for time in times]
        before = table.reindex(np.searchsorted(curve.times, times) - 1).fillna({"survival": 1.0})
        table = pd.concat([table, before.assign(time_years=times, at_risk=at_risk, censored=0.0)])
    return table.sort_values("time_years", ignore_index=True)


def restricted_mean(outcome: Survival, horizon: float, weights: np.ndarray | None = None) -> float:
    """The area under `survival_curve` up to ``horizon``; a curve that ends earlier is carried forward."""
    if not len(outcome):
        return np.nan
    curve = Incidence.of(outcome.time, outcome.event, outcome.design, weights)
    edges = np.concatenate([[0], curve.times, [np.inf]]).clip(max=horizon)
    return float(np.diff(edges) @ np.append(1, 1 - curve.risk))


def supported_horizon(outcome: Survival, longest: float, min_at_risk: float) -> float:
    """``longest``, or the last time at which the share ``min_at_risk`` of the patients is at risk if that is sooner."""
    return float(min(longest, last_well_followed(outcome.time, min_at_risk, design=outcome.design)))


def median_follow_up(outcome: Survival) -> float:
    """From entry, by reverse Kaplan-Meier, in which censoring is the event."""
    time = outcome.time if outcome.design.entry is None else outcome.time - outcome.design.entry.clip(0)
    censored = ~any_event(outcome.event, outcome.design)
    curve = Incidence.of(time, censored)
    return float(next(iter(curve.times[curve.free <= 0.5 + 1e-12]), np.nan))
