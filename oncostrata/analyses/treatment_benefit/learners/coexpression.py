"""The coexpression learner, tested by the score test. See `base.BenefitLearner` and docs/methods/coexpression.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL, one_blas_thread
from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.treatment_benefit.learners.base import Training, TrainingTest, describe, effect_metric
from oncostrata.analyses.treatment_benefit.learners.main_effects import FoldFit, locked_rule, rule_tables
from oncostrata.analyses.treatment_benefit.tables import NAME, held_out_scores
from oncostrata.evaluation.discovery import Discovery, StoredDiscovery, discover, discovery_tables
from oncostrata.evaluation.linear import HeldOut, LinearScheme
from oncostrata.methods.coexpression.dictionary import Dictionary, build_dictionary
from oncostrata.methods.filtering import most_variable
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.coexpression import BenefitFit, fit_benefit
from oncostrata.methods.treatment_benefit.contributions import benefit_contributions
from oncostrata.methods.treatment_benefit.interaction import Interaction, estimate_interaction
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.reports.gene_groups import score_test_basis


def fit(training: Training) -> tuple[Rule, Tables]:
    rule, _ = fit_rule(training)
    return rule, rule_tables(rule, training)


def fit_rule(training: Training) -> tuple[Rule, None]:
    training, dictionary = _filtered(training)
    return locked_rule("coexpression", _fit(training, dictionary), dictionary, training), None


def cross_validate(training: Training) -> Tables:
    training, dictionary = _filtered(training)
    found = _discover(training, dictionary)
    scores = held_out_scores(found.held_out, training.matrix.columns, training.settings)
    return {NAME: scores} | discovery_tables(NAME, found, training.matrix)


def held_out_test(training: Training) -> tuple[HeldOut, float]:
    kept, dictionary = _filtered(training)
    found = _discover(kept, dictionary)
    shares = np.zeros(len(training.matrix))
    shares[training.matrix.index.get_indexer(kept.matrix.index)] = found.held_out.selection_share
    has_features = len(_fit(kept, dictionary).genes.positions) > 0
    return replace(found.held_out, selection_share=shares), found.p if has_features else 1.0


def training_test(
    rule: Rule,
    data: CohortData,
    patients: Patients,
    settings: TreatmentBenefitSettings,
    earlier: Mapping[str, pd.DataFrame],
) -> TrainingTest:
    found = StoredDiscovery.read(NAME, earlier)
    basis = f"The score test in {describe(patients)}: {score_test_basis(found)}"
    if not rule.features:
        basis += " The model fitted to all patients has no feature" + ", so p is taken as 1" * found.right_way + "."
    return TrainingTest(
        p=found.p if rule.features else 1.0,
        basis=basis,
        effect=found.effect,
        finding="The features predict {}, and the effect points the same way in patients that the model never saw.",
        metrics=[
            effect_metric(found.effect),
            ("score_test_p", found.score_test_p),
            ("significant_features", (found.genes["family_wise_p"] <= settings.alpha).sum()),
        ],
    )


@dataclass(frozen=True)
class _FoldLearner:
    propensity_clip: float

    def fit(self, features: np.ndarray, outcome: Patients, *, seed: int) -> FoldFit:
        return FoldFit(fit_benefit(features, outcome, seed=seed, propensity_clip=self.propensity_clip, executor=SERIAL))

    def effect(self, feature_score: np.ndarray, outcome: Patients) -> Interaction:
        return estimate_interaction(feature_score, outcome, self.propensity_clip)


def _filtered(training: Training) -> tuple[Training, Dictionary]:
    """Neither the filter nor the dictionary sees the outcome, so all the folds share them."""
    kept = most_variable(training.values, training.settings.max_features)
    if len(kept) < len(training.matrix):
        training = replace(training, matrix=training.matrix.iloc[kept])
    return training, build_dictionary(training.values, executor=training.executor)


def _fit(training: Training, dictionary: Dictionary) -> BenefitFit:
    clip = training.settings.propensity_clip
    return fit_benefit(
        dictionary, training.patients, seed=training.seed, propensity_clip=clip, executor=training.executor
    )


def _discover(training: Training, dictionary: Dictionary) -> Discovery:
    settings, patients, seed = training.settings, training.patients, training.seed
    with one_blas_thread(training.executor):
        contributions = benefit_contributions(dictionary, patients, seed=seed)
    scheme = LinearScheme(_FoldLearner(settings.propensity_clip), settings.outer_folds, settings.fold_draws)
    return discover(dictionary, patients, contributions, scheme, seed=seed, executor=training.executor)
