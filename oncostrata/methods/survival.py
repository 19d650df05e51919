"""The survival statistics that reports show, mostly from lifelines. What cannot be estimated is NaN."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.exceptions import ConvergenceError, StatisticalWarning
from lifelines.statistics import proportional_hazard_test
from scipy.special import chdtrc, ndtr, ndtri

from oncostrata.methods.cox_regression import cox_regression
from oncostrata.methods.folds import rows_of_each
from oncostrata.methods.measures.risk_sets import risk_sets
from oncostrata.methods.outcomes import Survival

_TIGHT = {"precision": 1e-10, "r_precision": 1e-14}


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
        time, event = outcome.time[rows], outcome.event[rows]
        _, events, at_risk = risk_sets(time, event, np.ones(len(rows)))
        shares = risk_sets(time, event, group[rows].astype(float))[2] / at_risk
        excess -= events @ shares
        variance += events * shares * (1 - shares) @ ((at_risk - events) / np.maximum(at_risk - 1, 1))
    return float(chdtrc(1, excess**2 / variance)) if variance else np.nan


def ratio_interval(coefficient: float, standard_error: float) -> tuple[float, float, float]:
    """exp(coefficient) and its 95% interval."""
    margin = ndtri(0.975) * standard_error
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([coefficient, coefficient - margin, coefficient + margin]).tolist()
    return ratio, lower, upper


def kaplan_meier(time: np.ndarray, event: np.ndarray, weights: np.ndarray | None = None) -> pd.DataFrame:
    """``time_years``, ``survival``, ``at_risk`` (just before) and ``censored``, at zero and each observed time."""
    with warnings.catch_warnings():
        # lifelines warns that its variance is wrong for such weights; no variance is taken from it.
        warnings.simplefilter("ignore", StatisticalWarning)
        # Its running total of fractional weights can end a rounding error below the last patient's own.
        with np.errstate(invalid="ignore"):
            fitter = KaplanMeierFitter().fit(time, event, weights=weights)
    table = fitter.event_table
    survival = fitter.survival_function_.iloc[:, 0].to_numpy().copy()
    if event[time == time.max()].all():
        survival[-1] = 0
    counts = {name: table[name].to_numpy() for name in ("at_risk", "censored")}
    return pd.DataFrame({"time_years": table.index.to_numpy(dtype=float), "survival": survival, **counts})


def restricted_mean(time: np.ndarray, event: np.ndarray, horizon: float, weights: np.ndarray | None = None) -> float:
    """The area under the Kaplan-Meier curve up to ``horizon``; a curve that ends earlier is carried forward."""
    if not len(time):
        return np.nan
    curve = kaplan_meier(time, event, weights)
    edges = np.append(curve["time_years"], np.inf).clip(max=horizon)
    return float(np.diff(edges) @ curve["survival"])


def supported_horizon(time: np.ndarray, longest: float, min_at_risk: float) -> float:
    """``longest``, or the last time at which the share ``min_at_risk`` of the patients is at risk if that is sooner."""
    needed = max(1, int(np.ceil(round(min_at_risk * len(time), 9))))
    return float(min(longest, np.sort(time)[-needed]))


def median_follow_up(time: np.ndarray, event: np.ndarray) -> float:
    """By reverse Kaplan-Meier, in which censoring is the event."""
    median = KaplanMeierFitter().fit(time, ~event).median_survival_time_ if len(time) else np.nan
    return float(median) if np.isfinite(median) else np.nan


def proportional_hazards(columns: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """A p-value for each column: Grambsch and Therneau's (1994) test of scaled Schoenfeld residuals against KM time."""
    p_values = np.full(columns.shape[1], np.nan)
    usable = np.flatnonzero(np.isfinite(cox_regression(columns, time, event).coefficients))
    frame = _frame(columns[:, usable], time, event)
    if len(usable) and len(np.unique(time[event])) > 2 and (fitter := _fit(frame)):
        p_values[usable] = proportional_hazard_test(fitter, frame, time_transform=_km_time).p_value
    return p_values


def _km_time(time: pd.Series, event: pd.Series, _weights: pd.Series) -> pd.Series:
    """The share that failed just before each time, as in R; lifelines' own "km" counts those who fail at it."""
    curve = kaplan_meier(time.to_numpy(), event.to_numpy(dtype=bool))
    return pd.Series(1 - np.append(1, curve["survival"])[np.searchsorted(curve["time_years"], time)], time.index)


def _frame(columns: np.ndarray, time: np.ndarray, event: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(columns).add_prefix("x").assign(time=time, event=event)


def _fit(frame: pd.DataFrame) -> CoxPHFitter | None:
    """None where a coefficient has no finite estimate, which lifelines only guesses at in its warnings."""
    columns = frame.drop(columns=["time", "event"]).to_numpy()
    estimate = cox_regression(columns, frame["time"].to_numpy(), frame["event"].to_numpy()).coefficients
    if np.isnan(estimate).any():
        return None
    # lifelines takes many damped steps from zero. It works on standardised columns.
    start = estimate * columns.std(axis=0, ddof=1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            return CoxPHFitter().fit(frame, "time", "event", initial_point=start, fit_options=_TIGHT)
        except ConvergenceError:
            return None
