"""A locked model of response applied to patients. See `oncostrata.analyses.base.Scoring`."""

import pandas as pd
from scipy.special import expit

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression.scoring import features, imputes_covariates, scores, weights

__all__ = ["features", "imputes_covariates", "predict", "weights"]


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample``, ``score`` (the log odds), ``probability`` and ``predicted``."""
    return with_probabilities(scores(model, matrix, patients), model["threshold"])


def with_probabilities(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    probability = expit(table["score"].to_numpy())
    return table.assign(probability=probability, predicted=probability > threshold)
