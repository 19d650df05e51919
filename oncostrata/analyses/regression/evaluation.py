"""The verdict, and the measures that do not depend on the kind of outcome."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, metrics_table
from oncostrata.analyses.regression.endpoint import Endpoint, Outcome
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.signatures.comparison import with_comparison
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import Verdict, validation_p
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.measures import CalibrationGroups, DecisionCurve, calibration_slope
from oncostrata.methods.outcomes import Effect
from oncostrata.reports.gene_groups import score_test_basis
from oncostrata.reports.kit import p_value

Metric = tuple[Any, ...]


def unseen_scores(
    endpoint: Endpoint[Outcome], model: Locked, data: CohortData, earlier: Mapping[str, pd.DataFrame], *, training: bool
) -> tuple[pd.DataFrame, Outcome]:
    """``sample``, ``score``, ``feature_score`` and ``clinical_score`` from models that never saw these patients, and
    their outcome. In training those are the folds' models, and in a validator the locked ones."""
    predictor = LinearModel.from_dict(model[PREDICTOR])
    scores = data.patients[["sample"]]
    if training:
        scores = scores.merge(earlier[endpoint.key("cross_validation")])
    else:
        scores = scores.assign(
            score=predictor.score(data.matrix, data.patients),
            feature_score=predictor.feature_score(data.matrix),
            clinical_score=LinearModel.from_dict(model[COVARIATES_ALONE]).score(data.matrix, data.patients),
        )
    return scores, endpoint.outcome_of(data.patients, predictor.covariates)


def risk_tables(name: str, calibration: CalibrationGroups, model: DecisionCurve, alone: DecisionCurve) -> Tables:
    """The calibration plot's and the decision curve's, with the net benefit of the covariates ``alone``."""
    benefits = {"model": model.model, "covariates_alone": alone.model, "everyone": model.everyone}
    return {
        f"{name}_calibration": pd.DataFrame(asdict(calibration)),
        f"{name}_decision_curve": pd.DataFrame({"threshold": model.thresholds, **benefits}),
    }


def evaluation(
    endpoint: Endpoint[Outcome],
    model: Locked,
    data: CohortData,
    settings: RegressionSettings,
    earlier: Mapping[str, pd.DataFrame],
    scores: pd.DataFrame,
    outcome: Outcome,
    *,
    training: bool,
    metrics: Iterable[Metric],
    tables: Tables,
) -> Evaluation:
    """Of `unseen_scores`, with the analysis's own ``metrics`` and ``tables``."""
    # A given signature owes nothing to the training cohort's outcomes, so it is tested there as in a validator.
    discovery = StoredDiscovery.read(endpoint.name, earlier) if training and not data.signature else None
    features = len(model[PREDICTOR]["features"]["names"])
    effect = discovery.effect if discovery else outcome.effect(scores["feature_score"].to_numpy())
    verdict = _verdict(endpoint, outcome, effect, discovery, features, settings, training=training)
    shared: list[Metric] = [
        ("added_p", np.nan if verdict.p is None else verdict.p),
        ("effect", effect.coefficient, effect.lower, effect.upper),
        ("score_test_p", discovery.score_test_p) if discovery else ("added_z", effect.z),
        *_measures(endpoint, scores, outcome, data),
        ("patients", len(outcome)),
        ("signature_features", features),
    ]
    found = Evaluation(verdict, metrics_table([*shared, *metrics]), {endpoint.name: scores, **tables}, effect)
    if not data.signature:
        return found
    return with_comparison(endpoint.name, found, data, outcome.contributions(), earlier, settings.control_prefix)


def _measures(
    endpoint: Endpoint[Outcome], scores: pd.DataFrame, outcome: Outcome, data: CohortData
) -> Iterator[Metric]:
    name = endpoint.concordance_metric
    score: np.ndarray = scores["score"].to_numpy()
    # Without covariates nobody is ranked: the folds' intercepts differ, but only by who was held out.
    clinical: np.ndarray = scores["clinical_score"].to_numpy() * bool(outcome.clinical.size)
    # Likewise a given signature alone ranks the patients in one way, whatever slope each fold gave it.
    alone = data.signature and not outcome.clinical.size
    ranking: np.ndarray = scores["feature_score"].to_numpy() if alone else score
    yield name, endpoint.concordance(ranking, outcome)
    yield f"{name}_clinical", endpoint.concordance(clinical, outcome)
    yield f"added_{name}", *endpoint.concordance_difference(ranking, clinical, outcome, data.seed)
    yield f"{name}_features", endpoint.concordance(scores["feature_score"].to_numpy(), outcome)
    slope = calibration_slope(score, outcome)
    yield "calibration_slope", slope.coefficient, slope.lower, slope.upper


def _verdict(
    endpoint: Endpoint[Outcome],
    outcome: Outcome,
    effect: Effect,
    discovery: StoredDiscovery | None,
    features: int,
    settings: RegressionSettings,
    *,
    training: bool,
) -> Verdict:
    words = endpoint.words
    subject = "the signature predicts" if settings.signature else "the features predict"
    tested = "The given signature" if settings.signature and training else "The locked model"
    claim = f"{subject} {words.predicted}" + " beyond the clinical covariates" * bool(outcome.clinical.size)
    cohort = f"{len(outcome)} patients, with {outcome.strata.sum()} {words.marked}"
    p = discovery.p if discovery else validation_p(effect, has_features=bool(features))
    if p is None:
        basis = (
            f"{tested} in {cohort}: the feature score's effect has no finite estimate. Either the outcomes "
            "hardly vary, or they are separated perfectly, and the Wald test then needs more patients."
        )
        return Verdict(False, None, f"This cohort cannot tell whether {claim}.", basis)
    if discovery:
        basis = f"The score test in {cohort}: {score_test_basis(discovery)}"
    elif features:
        basis = f"{tested} in {cohort}: the feature score has z = {effect.z:.2f}, a one-sided p = {p_value(p)}."
    else:
        basis = f"The locked model in {cohort}: it uses no feature, so p = 1."
    if p > settings.alpha:
        return Verdict(False, p, f"There is no evidence that {claim}.", basis)
    where = "In the training cohort" if training else "In patients that the model never saw"
    return Verdict(True, p, f"{where}, {claim}.", basis)
