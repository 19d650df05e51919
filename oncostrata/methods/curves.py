"""Which numeric covariates are curves. A feature that follows age would otherwise pass for what a line misses."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from oncostrata.methods.covariates import Covariate, clinical_terms, with_covariates
from oncostrata.methods.outcomes import Outcome
from oncostrata.methods.splines import spline_knots

_EVENTS_FOR_EACH_TERM = {4: 15, 3: 10}
"""By the number of knots."""


def with_curves(covariates: Sequence[Covariate], table: pd.DataFrame, outcome: Outcome) -> tuple[Covariate, ...]:
    """Every number gets as many knots as the events allow. If they allow none, those that evidently bend get three."""
    for count, events in _EVENTS_FOR_EACH_TERM.items():
        curved = tuple(_bent(covariate, table, count) for covariate in covariates)
        if outcome.events >= events * len(clinical_terms(curved)):
            return curved

    def if_evident(covariate: Covariate) -> Covariate:
        bent = _bent(covariate, table, 3)
        tried = [bent if other is covariate else other for other in covariates]
        return bent if outcome.with_design(with_covariates(outcome.design, tried, table)).curvature() else covariate

    return tuple(map(if_evident, covariates))


def _bent(covariate: Covariate, table: pd.DataFrame, knots: int) -> Covariate:
    if covariate.levels is not None:
        return covariate
    return replace(covariate, knots=spline_knots(table[covariate.name].dropna().to_numpy(dtype=float), knots))
