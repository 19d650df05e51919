"""A locked rule applied to patients. See `oncostrata.analyses.base.Scoring`."""

import pandas as pd

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression.score_parts import score_parts
from oncostrata.methods.covariates import can_impute
from oncostrata.methods.linear_model import covariates_of
from oncostrata.methods.treatment_benefit.rule import Rule


def features(model: Locked) -> list[str]:
    return [term["name"] for term in model["features"]]


def weights(model: Locked) -> pd.Series:
    return pd.Series({term["name"]: term["coefficient"] for term in model["features"]}, dtype=float)


def imputes_covariates(model: Locked) -> bool:
    return can_impute(Rule.from_dict(model).covariates)


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    rule = Rule.from_dict(model)
    samples = matrix.columns.astype(str)
    table = covariates_of(samples, patients, needed=bool(rule.covariates))
    score = rule.score(matrix, table)
    columns = {"score": score, "recommended": score < rule.cut, "feature_score": rule.feature_score(matrix)}
    return pd.DataFrame({"sample": samples, **columns, **({"arm": model["arm"]} if "arm" in model else {})})


def parts(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    rule = Rule.from_dict(model)
    singly = {"titles": rule.features.names, "numbers": range(len(rule.features))}
    return score_parts(rule, singly, matrix, patients)
