"""A locked model of response applied to patients. See `oncostrata.analyses.base.Scoring`."""

import numpy as np
import pandas as pd
from scipy.special import expit

from oncostrata.analyses.base import Locked, grouping_of
from oncostrata.analyses.regression.scoring import features, imputes_covariates, parts, scores, weights
from oncostrata.analyses.regression.slopes import calibrating_slope
from oncostrata.methods.outcomes import Labels

__all__ = ["features", "imputes_covariates", "parts", "predict", "recalibrated", "weights"]


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample``, ``score`` (the log odds before any recalibration), ``probability`` and ``predicted``."""
    return with_probabilities(scores(model, matrix, patients), model)


def probabilities(model: Locked, score: np.ndarray) -> np.ndarray:
    return expit(model.get("shift", 0.0) + model.get("slope", 1.0) * score)


def with_probabilities(table: pd.DataFrame, model: Locked) -> pd.DataFrame:
    probability = probabilities(model, table["score"].to_numpy())
    return table.assign(probability=probability, predicted=probability > model["threshold"])


def recalibrated(model: Locked, predicted: pd.DataFrame, patients: pd.DataFrame, *, slope: bool) -> Locked:
    """With these patients' intercept and, if asked, their slope."""
    outcome, score = (
        Labels(patients["label"].to_numpy(dtype=bool), grouping_of(patients)),
        predicted["score"].to_numpy(),
    )
    factor = calibrating_slope(score, outcome, refitted=slope)
    return model | {"slope": factor, "shift": outcome.fit_beside(factor * score).intercept}
