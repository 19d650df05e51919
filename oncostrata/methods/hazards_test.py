"""Grambsch and Therneau's (1994) score test of proportional hazards, as R's ``survival::cox.zph`` makes it."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from oncostrata.methods.cox_regression import partial_likelihood
from oncostrata.methods.effect import Effect
from oncostrata.methods.measures.risk_sets import Incidence
from oncostrata.methods.outcomes import Survival


def proportional_hazards(columns: np.ndarray, outcome: Survival) -> np.ndarray:
    """For each column, the p-value of a change in its coefficient with Kaplan-Meier time, within batches."""
    time, event, design = outcome.time, outcome.event.astype(bool), outcome.design
    fit, p_values = outcome.regress(columns), np.full(columns.shape[1], np.nan)
    usable = np.flatnonzero(np.isfinite(fit.coefficients))
    if not len(usable) or len(np.unique(time[event])) < 3:
        return p_values
    curve = Incidence.of(time, event, replace(design, competing=None))
    clock = np.append(0.0, curve.risk)[np.searchsorted(curve.times, time)]
    clock -= clock[event].mean()
    kept = columns[:, usable]
    model = partial_likelihood(
        (kept - kept.mean(axis=0)) / kept.std(axis=0),
        time,
        event,
        offset=columns @ fit.last_step,
        strata=design.batches,
        entry=design.entry,
    )
    (_, plain), (score, crossed), (_, timed) = (model.emphasised(clock**power) for power in range(3))
    variances = np.diag(timed - crossed @ np.linalg.pinv(plain, hermitian=True) @ crossed)
    p_values[usable] = chdtrc(1, score**2 / np.where(variances > 1e-12, variances, np.nan))
    return p_values


def early_and_late(score: np.ndarray, outcome: Survival) -> tuple[float, Effect, Effect]:
    """The median time of the events, and the score's effect up to then and afterwards."""
    time, event, design = outcome.time, outcome.event.astype(bool), outcome.design
    median = float(np.median(time[event]))
    entry = np.full(len(time), -np.inf) if design.entry is None else design.entry
    early = Survival(time.clip(max=median), event & (time <= median), design).take(entry < median)
    late = Survival(time, event, replace(design, entry=entry.clip(median))).take(time > median)
    return median, early.effect(score[entry < median]), late.effect(score[time > median])
