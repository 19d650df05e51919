"""The response analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.regression import requirements, risk_model, training
from oncostrata.analyses.response.endpoint import ENDPOINT, NAME
from oncostrata.analyses.response.evaluation import evaluate
from oncostrata.analyses.response.scoring import features, predict, weights, with_probabilities
from oncostrata.analyses.response.spec import ResponseSettings

__all__ = ["evaluate", "features", "predict", "weights"]

eligible = partial(requirements.eligible, ENDPOINT)
filter_features = partial(training.filter_features, ENDPOINT)
planning_data = partial(training.planning_data, ENDPOINT)


def fit(data: CohortData, settings: ResponseSettings, upstream: Mapping[str, pd.DataFrame]) -> tuple[Locked, Tables]:
    model, tables = risk_model.fit(ENDPOINT, data, settings)
    return model | {"threshold": settings.threshold}, tables


def cross_validate(data: CohortData, settings: ResponseSettings) -> Tables:
    tables = risk_model.cross_validate(ENDPOINT, data, settings)
    return tables | {NAME: with_probabilities(tables[NAME], {"threshold": settings.threshold})}
