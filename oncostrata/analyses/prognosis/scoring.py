"""A locked prognostic model applied to patients. See `oncostrata.analyses.base.Scoring`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncostrata.analyses.base import Locked, Tables
from oncostrata.analyses.regression.scoring import features, imputes_covariates, scores, weights
from oncostrata.methods.baseline_grid import Baseline

__all__ = ["features", "further_tables", "imputes_covariates", "predict", "weights"]

RISK_GROUPS = ("low", "intermediate", "high")
_YEARS = (1, 2, 3, 5, 10)


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample``, ``score``, ``risk_group``, and ``survival_1y`` and so on as far as training was followed."""
    table, baseline = scores(model, matrix, patients), Baseline.from_dict(model["baseline"])
    score = table["score"].to_numpy()
    survival = {
        f"survival_{years}y": baseline.survival(score, years) for years in _YEARS if years <= baseline.times[-1]
    }
    return table.assign(risk_group=risk_groups(score, model["risk_cuts"]), **survival)


def further_tables(model: Locked, predicted: pd.DataFrame) -> Tables:
    """Each patient's survival curve, on the baseline's grid."""
    baseline = Baseline.from_dict(model["baseline"])
    curves = {
        "sample": predicted["sample"].repeat(len(baseline.times)).reset_index(drop=True),
        "time_years": np.tile(baseline.times, len(predicted)),
        "survival": baseline.survival(predicted["score"].to_numpy(), baseline.times).ravel(),
    }
    return {"prognosis_survival": pd.DataFrame(curves)}


def tertiles(score: np.ndarray) -> list[float]:
    return np.quantile(score, [1 / 3, 2 / 3]).tolist()


def risk_groups(score: np.ndarray, cuts: Sequence[float]) -> np.ndarray:
    """A score that equals a cut takes the lower group; one that equals both is intermediate."""
    lower, upper = cuts
    low = score <= lower if lower < upper else score < lower
    return np.array(RISK_GROUPS, dtype=object)[1 + (score > upper).astype(int) - low]
