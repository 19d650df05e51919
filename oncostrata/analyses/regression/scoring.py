"""The part of `oncostrata.analyses.base.Scoring` that needs only the locked linear predictor."""

import pandas as pd

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression.score_parts import GROUPS, score_parts
from oncostrata.methods.covariates import can_impute
from oncostrata.methods.linear_model import LinearModel, covariates_of

PREDICTOR = "predictor"
"""The locked model's key for its `LinearModel`."""
COVARIATES_ALONE = "covariates_alone"
"""Its key for the model without features, with which it is compared."""
ERROR_VARIANCE, SCORE_SPREAD = "error_variance", "score_spread"
"""Its keys for a new patient's expected squared error, and for the training scores' mean and standard deviation."""


def features(model: Locked) -> list[str]:
    return list(model[PREDICTOR]["features"]["names"])


def weights(model: Locked) -> pd.Series:
    return pd.Series(model[PREDICTOR]["features"]["coefficients"], features(model), dtype=float)


def imputes_covariates(model: Locked) -> bool:
    return can_impute(LinearModel.from_dict(model[PREDICTOR]).covariates)


def parts(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    return score_parts(LinearModel.from_dict(model[PREDICTOR]), model.get(GROUPS), matrix, patients)


def scores(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample`` and ``score``."""
    predictor, samples = LinearModel.from_dict(model[PREDICTOR]), matrix.columns.astype(str)
    table = covariates_of(samples, patients, needed=bool(predictor.covariates))
    return pd.DataFrame({"sample": samples, "score": predictor.score(matrix, table)})
