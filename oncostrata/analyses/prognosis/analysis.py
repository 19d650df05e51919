"""The prognosis analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.prognosis.endpoint import ENDPOINT, NAME
from oncostrata.analyses.prognosis.evaluation import OF_COVARIATES_ALONE, evaluate
from oncostrata.analyses.prognosis.scoring import (
    COMPETING_TERMS,
    competing_columns,
    features,
    predict,
    tertiles,
    weights,
)
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression import requirements, risk_model, training
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.evaluation.regression_tables import FEATURE_SCORE
from oncostrata.methods.absolute_risk import AbsoluteRisk, competing_terms, of_competing_events
from oncostrata.methods.linear_model import LinearModel, Terms
from oncostrata.methods.outcomes import Survival

__all__ = ["evaluate", "features", "predict", "weights"]

eligible = partial(requirements.eligible, ENDPOINT)
filter_features = partial(training.filter_features, ENDPOINT)
planning_data = partial(training.planning_data, ENDPOINT)
cross_validate = partial(risk_model.cross_validate, ENDPOINT)


def fit(data: CohortData, settings: PrognosisSettings, upstream: Mapping[str, pd.DataFrame]) -> tuple[Locked, Tables]:
    model, tables = risk_model.fit(ENDPOINT, data, settings)
    outcome = ENDPOINT.modelled(data, settings)[1]
    assert isinstance(outcome, Survival)
    for key, suffix in ((PREDICTOR, ""), (COVARIATES_ALONE, OF_COVARIATES_ALONE)):
        predictor = LinearModel.from_dict(model[key])
        score, others = predictor.score(data.matrix, data.patients), np.zeros(len(outcome))
        if of_competing_events(outcome) is not None:
            columns = competing_columns(predictor, data.matrix, data.patients)
            terms = competing_terms(columns, (*predictor.clinical.names, FEATURE_SCORE), outcome)
            model[COMPETING_TERMS + suffix], others = terms.to_dict(), terms.total(columns)
        model |= AbsoluteRisk.fit(score, others, outcome).to_dict(suffix)
        model.setdefault("risk_cuts", tertiles(score))
    curves = AbsoluteRisk.from_dict(model)
    steps = {"time_years": curves.baseline.times, "cumulative_hazard": curves.baseline.cumulative_hazard}
    if curves.competing:
        steps["competing_hazard"] = curves.competing.cumulative_hazard
        tables[f"{NAME}_competing"] = pd.DataFrame(list(Terms.from_dict(model[COMPETING_TERMS]))).rename(
            columns={"name": "term"}
        )
    return model, tables | {f"{NAME}_baseline": pd.DataFrame(steps)}
