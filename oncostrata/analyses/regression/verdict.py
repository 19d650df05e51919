"""The test of a linear model's features in a cohort, and the verdict on it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import NO_FEATURE, Question, TestResult, Verdict, decide, fixed_score_test
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.outcomes import Benefit, Outcome
from oncostrata.reports.design import tested_in
from oncostrata.reports.gene_groups import score_test_basis

Metric = tuple[Any, ...]
_NOT_RANDOMISED = "Treatment was not randomised: this holds only if the declared covariates explain who was treated."


def describe(endpoint: Endpoint, data: CohortData) -> str:
    """Such as "245 patients, with 150 events"."""
    marked = next(iter(endpoint.counted(data.patients).values())).sum()
    kind = ""
    if "treatment" in endpoint.needs:
        kind = " of an observational cohort" if data.design == "observational" else " of a randomised cohort"
    return f"{tested_in(data.grouping)}{kind}, with {marked} {endpoint.words.marked}"


def feature_test(
    endpoint: Endpoint,
    model: LinearModel,
    data: CohortData,
    outcome: Outcome,
    settings: Any,
    upstream: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> TestResult:
    """A given signature owes nothing to the training cohort's outcomes, so it is tested there as in a validator."""
    cohort = describe(endpoint, data)
    if training and not data.signature:
        found = StoredDiscovery.read(endpoint.name, upstream)
        basis = f"The score test in {cohort}: {score_test_basis(found)}"
        return TestResult("score test", found.p, basis, found.effect, len(found.draws))
    score, tested = model.feature_score(data.matrix) / data.relative_spread, endpoint.words.tested
    effect = outcome.effect(score, alpha=settings.alpha)
    if isinstance(outcome, Benefit) and outcome.observational:
        tested += ", weighted and with robust errors,"
    return fixed_score_test(effect, f"{'The given signature' if training else 'The locked model'} in {cohort}", tested)


def verdict_on(
    endpoint: Endpoint,
    model: LinearModel,
    test: TestResult,
    data: CohortData,
    outcome: Outcome,
    settings: Any,
    *,
    training: bool,
) -> Verdict:
    claim = f"{'the signature predicts' if settings.signature else 'the features predict'} {endpoint.words.predicted}"
    question = Question(
        claim=f"{claim} beyond the clinical covariates" if data.covariates else claim,
        ratio=outcome.ratio,
        alpha=settings.alpha,
        smallest_effect=settings.smallest_effect,
        where="In the training cohort" if training else "In patients that the model never saw",
    )
    verdict = decide(test, question, untestable=data.untestable or ("" if model.features else NO_FEATURE))
    if verdict.positive and isinstance(outcome, Benefit) and outcome.observational:
        return replace(verdict, basis=f"{verdict.basis} {_NOT_RANDOMISED}")
    return verdict


def effect_metric(verdict: Verdict) -> Metric:
    effect = verdict.effect
    return ("effect", effect.estimate, effect.lower, effect.upper) if effect else ("effect", np.nan)


def p_metric(name: str, verdict: Verdict) -> Metric:
    return name, np.nan if verdict.p is None else verdict.p
