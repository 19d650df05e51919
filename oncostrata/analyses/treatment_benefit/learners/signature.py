"""A given signature, tested as in a validator. See `base.BenefitLearner` and docs/how-to/signatures.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.signatures.held_out import held_out_signature
from oncostrata.analyses.treatment_benefit.learners.base import Training, TrainingTest, effect_metric, wald_basis
from oncostrata.analyses.treatment_benefit.learners.main_effects import FoldFit, locked_rule, rule_tables
from oncostrata.analyses.treatment_benefit.tables import NAME, held_out_scores, interaction_table
from oncostrata.evaluation.linear import HeldOut, LinearScheme
from oncostrata.evaluation.verdicts import validation_p
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.survival import ratio_interval
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.coexpression import fit_beside
from oncostrata.methods.treatment_benefit.interaction import Interaction, estimate_interaction, interaction_fit
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings


def fit(training: Training) -> tuple[Rule, Tables]:
    rule, _ = fit_rule(training)
    return rule, rule_tables(rule, training)


def fit_rule(training: Training) -> tuple[Rule, None]:
    learner = _Given.of(training)
    training = replace(training, matrix=training.matrix.loc[list(learner.signature.features)])
    fitted = learner.fit(training.values, training.patients, seed=training.seed).fitted
    rule = locked_rule("signature", fitted, training.values, training)
    return replace(rule, feature_score_sd=fitted.genes.slope), None


def cross_validate(training: Training) -> Tables:
    return {NAME: held_out_scores(held_out_test(training)[0], training.matrix.columns, training.settings)}


def held_out_test(training: Training) -> tuple[HeldOut, float | None]:
    learner, settings = _Given.of(training), training.settings
    scheme = LinearScheme(learner, settings.outer_folds, settings.fold_draws)
    held_out = held_out_signature(scheme, learner.signature, training.matrix, training.patients, seed=training.seed)
    return held_out, validation_p(held_out.effects[0], has_features=True)


def training_test(
    rule: Rule,
    data: CohortData,
    patients: Patients,
    settings: TreatmentBenefitSettings,
    earlier: Mapping[str, pd.DataFrame],
) -> TrainingTest:
    effect = estimate_interaction(rule.feature_score(data.matrix), patients, settings.propensity_clip)
    p, ratio = validation_p(effect, has_features=True), ratio_interval(effect.coefficient, effect.standard_error)
    return TrainingTest(
        p=p,
        basis=wald_basis("The given signature", effect, patients),
        effect=effect,
        finding="In the training cohort, the signature predicts {}.",
        metrics=[("interaction_z", effect.z), ("interaction_hazard_ratio", *ratio), effect_metric(effect)],
        tables=interaction_table(effect, p),
    )


@dataclass(frozen=True)
class _Given:
    signature: GivenSignature
    propensity_clip: float

    @classmethod
    def of(cls, training: Training) -> "_Given":
        assert training.signature is not None
        return cls(training.signature, training.settings.propensity_clip)

    def fit(self, features: np.ndarray, outcome: Patients, *, seed: int) -> FoldFit:
        slope = interaction_fit(self.signature.score(features), outcome, self.propensity_clip).last_step[0]
        return FoldFit(fit_beside(self.signature.with_slope(slope), features, outcome, self.propensity_clip))

    def effect(self, feature_score: np.ndarray, outcome: Patients) -> Interaction:
        return estimate_interaction(feature_score, outcome, self.propensity_clip)
