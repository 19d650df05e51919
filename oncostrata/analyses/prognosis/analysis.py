"""The prognosis analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.prognosis.endpoint import ENDPOINT, NAME
from oncostrata.analyses.prognosis.evaluation import evaluate
from oncostrata.analyses.prognosis.scoring import features, predict, tertiles, weights
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression import requirements, risk_model, training
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.linear_model import LinearModel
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
    score, alone = (
        LinearModel.from_dict(model[key]).score(data.matrix, data.patients) for key in (PREDICTOR, COVARIATES_ALONE)
    )
    baseline = Baseline.fit(score, outcome)
    model |= {
        "risk_cuts": tertiles(score),
        "baseline": baseline.to_dict(),
        "baseline_of_covariates_alone": Baseline.fit(alone, outcome).to_dict(),
    }
    steps = {"time_years": baseline.times, "cumulative_hazard": baseline.cumulative_hazard}
    return model, tables | {f"{NAME}_baseline": pd.DataFrame(steps)}
