"""The treatment-benefit analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.regression import requirements, training
from oncostrata.analyses.regression.training import CrossValidation, Training
from oncostrata.analyses.treatment_benefit import arms, lasso
from oncostrata.analyses.treatment_benefit.arms import compared
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME, endpoint_for
from oncostrata.analyses.treatment_benefit.evaluation import evaluate
from oncostrata.analyses.treatment_benefit.locking import locked_rule
from oncostrata.analyses.treatment_benefit.scoring import features, predict, weights
from oncostrata.analyses.treatment_benefit.tables import held_out_scores, rule_terms
from oncostrata.methods.outcomes import Outcome
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

__all__ = ["compared", "evaluate", "features", "predict", "weights"]


def eligible(
    patients: pd.DataFrame, covariates: tuple[str, ...], settings: TreatmentBenefitSettings, *, training: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each of several arms must be fit to train on, beside the controls."""
    found = requirements.eligible(endpoint_for(settings), patients, covariates, settings, training=training)
    for arm, marked in arms.comparisons(patients) if training else ():
        try:
            requirements.eligible(endpoint_for(settings), patients[marked], covariates, settings, training=True)
        except InputError as error:
            raise InputError(
                *(replace(each, cause=f"For the arm {arm!r}: {each.cause}") for each in error.problems)
            ) from None
    return found


def filter_features(data: CohortData, settings: TreatmentBenefitSettings) -> Tables:
    """Of several arms, it also finds the one that leads."""
    if not (marked := dict(arms.comparisons(data.patients))):
        return training.filter_features(ENDPOINT, data, settings)
    tests = arms.arm_tests(data, settings)
    tables = training.filter_features(ENDPOINT, data.only(marked[tests["arm"][0]]), settings)
    return tables | {f"{NAME}_by_arm": tests}


def planning_data(data: CohortData, settings: TreatmentBenefitSettings) -> tuple[np.ndarray, Outcome]:
    return training.planning_data(endpoint_for(settings), data, settings)


def training_of(data: CohortData, settings: TreatmentBenefitSettings) -> Training:
    """The paper's lasso repeats the variance filter in each fold."""
    return Training.of(endpoint_for(settings), data, settings, filtered=settings.learner_name != "lasso")


def fit(
    data: CohortData, settings: TreatmentBenefitSettings, upstream: Mapping[str, pd.DataFrame]
) -> tuple[Locked, Tables]:
    cohort = Training.of(endpoint_for(settings), data, settings)
    named = {"arm": arm} if (arm := arms.leading_arm(upstream)) else {}
    # Where nothing can be compared there is no path of penalties to show.
    if settings.learner_name == "lasso" and cohort.outcome.comparable:
        rule, tables = lasso.fit_variants(cohort)
        return rule.to_dict() | named, tables
    rule = locked_rule(cohort, cohort.fit(), settings.learner_name)
    scores = predict(rule.to_dict(), data.matrix, data.patients)
    scores.insert(0, "variant", rule.variant)
    return rule.to_dict() | named, {NAME: rule_terms(rule), f"{NAME}_scores": scores}


def held_out_test(cohort: Training) -> CrossValidation:
    return lasso.cross_validate(cohort) if cohort.settings.learner_name == "lasso" else cohort.cross_validate()


def cross_validate(data: CohortData, settings: TreatmentBenefitSettings) -> Tables:
    data = data.with_every_covariate()
    found = held_out_test(training_of(data, settings))
    return {NAME: held_out_scores(found.held_out, data.matrix.columns, settings), **found.tables}
