"""The treatment-benefit analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, complete_cases
from oncostrata.analyses.treatment_benefit.evaluation import evaluate_rule
from oncostrata.analyses.treatment_benefit.learners import LEARNERS
from oncostrata.analyses.treatment_benefit.learners.base import Training
from oncostrata.analyses.treatment_benefit.scoring import features, predict, weights
from oncostrata.analyses.treatment_benefit.tables import NAME
from oncostrata.methods.covariates import require_columns
from oncostrata.methods.filtering import filter_table
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.requirements import require_trainable
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

__all__ = [
    "cross_validate",
    "eligible",
    "evaluate",
    "features",
    "filter_features",
    "fit",
    "planning_data",
    "predict",
    "weights",
]

_OUTCOMES = {"time_years": "time", "event": "event", "treated": "treatment"}


def eligible(
    patients: pd.DataFrame, covariates: tuple[str, ...], settings: TreatmentBenefitSettings, *, training: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if undeclared := [key for column, key in _OUTCOMES.items() if column not in patients]:
        cause = f"The treatment-benefit analysis needs {listed(undeclared)}"
        raise refuse(cause, "Declare them in the cohort file", place="clinical")
    require_columns(patients, covariates)
    usable, exclusions = complete_cases(patients, _OUTCOMES | {name: name for name in covariates})
    if training:
        require_trainable(usable, covariates)
    elif usable.empty:
        cause = "No patient has a time, an event status, an arm and every covariate"
        raise refuse(cause, "Check the codes under `missing`, and `only`", place="clinical")
    return usable, exclusions


def filter_features(data: CohortData, settings: TreatmentBenefitSettings) -> Tables:
    return {NAME: filter_table(data.matrix, most=settings.max_features, control_prefix=settings.control_prefix)}


def planning_data(data: CohortData, settings: TreatmentBenefitSettings) -> tuple[np.ndarray, Patients]:
    """Patients x the kept features, and their outcomes."""
    filtered = filter_features(data, settings)[NAME]
    training = Training.of(data, settings, filtered["feature"][filtered["kept"]])
    return training.values, training.patients


def fit(
    data: CohortData, settings: TreatmentBenefitSettings, earlier: Mapping[str, pd.DataFrame]
) -> tuple[Locked, Tables]:
    filtered = earlier[f"filtered_features/{NAME}"]
    rule, tables = LEARNERS[settings.learner_name].fit(
        Training.of(data, settings, filtered["feature"][filtered["kept"]])
    )
    return rule.to_dict(), tables


def cross_validate(data: CohortData, settings: TreatmentBenefitSettings) -> Tables:
    return LEARNERS[settings.learner_name].cross_validate(Training.of(data, settings))


def evaluate(
    model: Locked,
    data: CohortData,
    settings: TreatmentBenefitSettings,
    earlier: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    return evaluate_rule(Rule.from_dict(model), data, settings, earlier, training=training)
