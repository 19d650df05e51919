"""A locked prognostic model applied to patients. See `oncostrata.analyses.base.Scoring`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.analyses.base import Locked, Tables, grouping_of
from oncostrata.analyses.regression.scoring import PREDICTOR, features, imputes_covariates, parts, scores, weights
from oncostrata.analyses.regression.slopes import FEWEST_EVENTS, calibrating_slope
from oncostrata.clinical.survival import survival_of
from oncostrata.methods.absolute_risk import AbsoluteRisk
from oncostrata.methods.covariates import encode
from oncostrata.methods.linear_model import LinearModel, Terms, covariates_of

__all__ = ["features", "further_tables", "imputes_covariates", "parts", "predict", "recalibrated", "weights"]

RISK_GROUPS = ("low", "intermediate", "high")
YEARS = (1, 2, 3, 5, 10)
COMPETING_TERMS = "competing_terms"
"""The locked model's key for the model of the competing events: the clinical terms, and then the feature score."""


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample``, ``score``, ``risk_group``, and ``survival_1y`` and so on as far as training was well followed.

    With competing events there are also ``competing_score``, and ``incidence_1y`` and so on.
    """
    table, curves = scores(model, matrix, patients), AbsoluteRisk.from_dict(model)
    table["risk_group"] = risk_groups(table["score"].to_numpy(), model["risk_cuts"])
    if curves.competing:
        predictor = LinearModel.from_dict(model[PREDICTOR])
        sheet = covariates_of(pd.Index(table["sample"]), patients, needed=bool(predictor.covariates))
        table["competing_score"] = Terms.from_dict(model[COMPETING_TERMS]).total(
            competing_columns(predictor, matrix, sheet)
        )
    years = [each for each in YEARS if each <= curves.baseline.times[-1]]
    for name, values in _curves(curves, table, np.array(years, float)).items():
        table[[f"{name}_{each}y" for each in years]] = values
    return table


def competing_columns(predictor: LinearModel, matrix: pd.DataFrame, patients: pd.DataFrame) -> np.ndarray:
    return np.column_stack([encode(predictor.covariates, patients), predictor.feature_score(matrix)])


def both_scores(predicted: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For the event, and for any competing ones."""
    return predicted["score"].to_numpy(), np.asarray(predicted.get("competing_score", np.zeros(len(predicted))))


def _curves(curves: AbsoluteRisk, predicted: pd.DataFrame, times: np.ndarray) -> dict[str, np.ndarray]:
    survival = {"survival": curves.survival(*both_scores(predicted), times)}
    return survival | ({"incidence": curves.risk(*both_scores(predicted), times)} if curves.competing else {})


def further_tables(model: Locked, predicted: pd.DataFrame) -> Tables:
    """Each patient's survival curve, on the baseline's grid."""
    curves = AbsoluteRisk.from_dict(model)
    times = curves.baseline.times
    columns = {
        "sample": predicted["sample"].repeat(len(times)).reset_index(drop=True),
        "time_years": np.tile(times, len(predicted)),
        **{name: values.ravel() for name, values in _curves(curves, predicted, times).items()},
    }
    return {"prognosis_survival": pd.DataFrame(columns)}


def recalibrated(model: Locked, predicted: pd.DataFrame, patients: pd.DataFrame, *, slope: bool) -> Locked:
    """With these patients' baseline hazard and, if asked, their slope. Scores and risk groups stay."""
    outcome, (score, others) = survival_of(patients, grouping_of(patients)), both_scores(predicted)
    curves = AbsoluteRisk.fit(score, others, outcome, calibrating_slope(score, outcome, refitted=slope))
    if (curves.competing is None) != (COMPETING_TERMS not in model):
        raise refuse("Only one of the two cohorts has any competing event", "Use a validator like training in that")
    if (events := curves.baseline.events) < FEWEST_EVENTS:
        cause = f"Recalibration needs {FEWEST_EVENTS} events while enough patients are followed, and there are {events}"
        raise refuse(cause, "Use a larger validation cohort")
    return model | curves.to_dict()


def tertiles(score: np.ndarray) -> list[float]:
    return np.quantile(score, [1 / 3, 2 / 3]).tolist()


def risk_groups(score: np.ndarray, cuts: Sequence[float]) -> np.ndarray:
    """A score that equals a cut takes the lower group; one that equals both is intermediate."""
    lower, upper = cuts
    low = score <= lower if lower < upper else score < lower
    return np.array(RISK_GROUPS, dtype=object)[1 + (score > upper).astype(int) - low]
