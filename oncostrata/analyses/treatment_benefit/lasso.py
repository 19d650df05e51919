"""The paper's lasso in its four variants, and its test: nested cross-validation, repeated with the arms redrawn."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import ndtr

from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.regression.training import CrossValidation, Training
from oncostrata.analyses.regression.verdict import describe
from oncostrata.analyses.treatment_benefit import tables
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME
from oncostrata.analyses.treatment_benefit.locking import locked_rule
from oncostrata.analyses.treatment_benefit.scoring import predict
from oncostrata.evaluation.linear import LinearScheme, held_out_effect
from oncostrata.evaluation.nested import refitted_test
from oncostrata.evaluation.verdicts import TestResult
from oncostrata.methods import survival
from oncostrata.methods.linear_fit import LinearFit
from oncostrata.methods.outcomes import Benefit, Outcome
from oncostrata.methods.treatment_benefit.lasso import ModifiedLasso
from oncostrata.methods.treatment_benefit.modified_covariates import VARIANTS
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings, Variant
from oncostrata.reports.kit import p_value


class ArmsRedrawn(LinearScheme):
    def redrawn(self, outcome: Outcome, rng: np.random.Generator) -> Outcome:
        return cast(Benefit, outcome).redrawn(rng)


def fit_variants(training: Training) -> tuple[Rule, Tables]:
    """The rule of the variant in use, and the tables of all."""
    settings, data = training.settings, training.data
    fits: dict[Variant, LinearFit] = {}
    for variant in VARIANTS:
        if variant == "lasso" and not training.covariates:
            fits[variant] = fits["clinical_kept"]  # Without covariates the two are one model.
        else:
            own = settings.model_copy(update={"variant": variant})
            fits[variant] = training.fit(ModifiedLasso(own, settings.folds, f"Choosing lambda for {variant}"))
    rules = {variant: locked_rule(training, fit, variant) for variant, fit in fits.items()}
    scores = {variant: predict(rule.to_dict(), data.matrix, data.patients) for variant, rule in rules.items()}
    rule = rules[settings.variant]
    lassos = {variant: fit.details for variant, fit in fits.items()}
    return rule, tables.fitted(lassos, rule.covariates, training.features, scores, settings)


def scheme_of(settings: TreatmentBenefitSettings) -> ArmsRedrawn:
    return ArmsRedrawn(ModifiedLasso(settings, settings.inner_folds), settings.outer_folds, settings.fold_draws)


def cross_validate(training: Training) -> CrossValidation:
    """There is no test if ``permutations`` is 0."""
    scheme, seed, executor = scheme_of(training.settings), training.data.seed, training.data.executor
    values, outcome, test = training.values, training.outcome, None
    held_out = scheme.held_out(values, outcome, seed=seed, executor=executor)
    if repeats := _repeats(training.data, training.settings):
        test = refitted_test(
            scheme, values, outcome, observed=held_out.statistic, repeats=repeats, seed=seed, executor=executor
        )
        # The lasso then finds whichever features follow the covariates, and its z is as wide as a fixed score's.
        if cast(Benefit, outcome).varies_with_covariates():
            test = replace(test, p=max(test.p, float(ndtr(-held_out.statistic))))
    return CrossValidation(
        held_out, test.p if test else None, tables.cross_validated(held_out, test, training.features)
    )


def _repeats(data: CohortData, settings: TreatmentBenefitSettings) -> int:
    """For the best of several arms, as many more as keep the least possible p what it would be for one."""
    return settings.permutations and (settings.permutations + 1) * data.picked_among - 1


def training_test(
    data: CohortData,
    outcome: Benefit,
    feature_score: np.ndarray,
    settings: TreatmentBenefitSettings,
    upstream: Mapping[str, pd.DataFrame],
) -> TestResult:
    test, cohort = upstream[ENDPOINT.key("cross_validation", "test")].iloc[0], describe(ENDPOINT, data)
    effect = held_out_effect([outcome.effect(feature_score)])
    untested = TestResult("permutation test", None, f"{cohort}; `permutations` is 0.", effect, _repeats(data, settings))
    if np.isnan(test["p"]):
        return untested
    labels = "redrawn from the propensity" if outcome.observational else "permuted"
    basis = (
        f"Nested cross-validation in {cohort}: the held-out interaction z of {test['z']:.2f} against "
        f"{int(test['repeats'])} repeats with treatment labels {labels} gives a one-sided p = {p_value(test['p'])}."
    )
    if test["p"] == ndtr(-test["z"]):
        basis += " That is the normal distribution's, since the treatment's effect varies with the covariates."
    if failed := failed_permutations(upstream):
        basis += f" Of the repeats, {failed} could not be estimated and count against the verdict."
    if 1 / (settings.permutations + 1) > settings.alpha:
        basis += f" So few permutations can never give p \N{LESS-THAN OR EQUAL TO} {settings.alpha:g}."
    return replace(untested, p=float(test["p"]), basis=basis)


def failed_permutations(upstream: Mapping[str, pd.DataFrame]) -> int:
    return int(upstream[ENDPOINT.key("cross_validation", "permutations")]["z"].isna().sum())


def variants_followed(data: CohortData, outcome: Benefit, upstream: Mapping[str, pd.DataFrame]) -> Tables:
    """The in-sample comparison of followed against not, for each variant's recommendations."""
    rows = []
    for variant, table in upstream[ENDPOINT.key("fitted_models", "scores")].groupby("variant", sort=False):
        recommended = table.set_index("sample")["recommended"].loc[data.patients["sample"]].to_numpy(dtype=bool)
        followed = survival.compare(outcome.survival, outcome.treated == recommended)
        rows.append({"variant": variant, "recommended_share": recommended.mean(), **asdict(followed)})
    return {f"{NAME}_variants": pd.DataFrame(rows)}
