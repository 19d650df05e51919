"""The treatment-benefit analysis, from tables to tables. See `oncostrata.analyses.base.Analysis`."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.regression import requirements, training
from oncostrata.analyses.regression.training import CrossValidation, Training
from oncostrata.analyses.treatment_benefit import lasso
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME
from oncostrata.analyses.treatment_benefit.evaluation import evaluate
from oncostrata.analyses.treatment_benefit.locking import locked_rule
from oncostrata.analyses.treatment_benefit.scoring import features, predict, weights
from oncostrata.analyses.treatment_benefit.tables import held_out_scores, rule_terms
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

__all__ = ["evaluate", "features", "predict", "weights"]

eligible = partial(requirements.eligible, ENDPOINT)
filter_features = partial(training.filter_features, ENDPOINT)
planning_data = partial(training.planning_data, ENDPOINT)


def training_of(data: CohortData, settings: TreatmentBenefitSettings) -> Training:
    """The paper's lasso repeats the variance filter in each fold."""
    return Training.of(ENDPOINT, data, settings, filtered=settings.learner_name != "lasso")


def fit(
    data: CohortData, settings: TreatmentBenefitSettings, upstream: Mapping[str, pd.DataFrame]
) -> tuple[Locked, Tables]:
    cohort = Training.of(ENDPOINT, data, settings)
    # Where nothing can be compared there is no path of penalties to show.
    if settings.learner_name == "lasso" and cohort.outcome.comparable:
        rule, tables = lasso.fit_variants(cohort)
        return rule.to_dict(), tables
    rule = locked_rule(cohort, cohort.fit(), settings.learner_name)
    scores = predict(rule.to_dict(), data.matrix, data.patients)
    scores.insert(0, "variant", rule.variant)
    return rule.to_dict(), {NAME: rule_terms(rule), f"{NAME}_scores": scores}


def held_out_test(cohort: Training) -> CrossValidation:
    return lasso.cross_validate(cohort) if cohort.settings.learner_name == "lasso" else cohort.cross_validate()


def cross_validate(data: CohortData, settings: TreatmentBenefitSettings) -> Tables:
    data = data.with_every_covariate()
    found = held_out_test(training_of(data, settings))
    return {NAME: held_out_scores(found.held_out, data.matrix.columns, settings), **found.tables}
