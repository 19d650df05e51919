"""The verdict, and the measures that do not depend on the kind of outcome."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, metrics_table
from oncostrata.analyses.regression.alternatives.tables import Alternatives
from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.regression.verdict import Metric, effect_metric, feature_test, p_metric, verdict_on
from oncostrata.analyses.signatures.comparison import with_comparison
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.measures import calibration_slope
from oncostrata.methods.measures.calibration import CalibrationGroups
from oncostrata.methods.measures.decision_curve import DecisionCurve
from oncostrata.methods.outcomes import Outcome


def unseen_scores(
    endpoint: RiskEndpoint, model: Locked, data: CohortData, upstream: Mapping[str, pd.DataFrame], *, training: bool
) -> pd.DataFrame:
    """``sample``, ``score``, ``feature_score`` and ``clinical_score`` from models that never saw these patients.

    In training those are the folds' models, and in a validator the locked ones.
    """
    predictor = LinearModel.from_dict(model[PREDICTOR])
    scores = data.patients[["sample"]]
    if training:
        scores = scores.merge(upstream[endpoint.key("cross_validation")])
    else:
        scores = scores.assign(
            score=predictor.score(data.matrix, data.patients),
            feature_score=predictor.feature_score(data.matrix),
            clinical_score=LinearModel.from_dict(model[COVARIATES_ALONE]).score(data.matrix, data.patients),
        )
    return scores


def risk_tables(name: str, calibration: CalibrationGroups, model: DecisionCurve, alone: DecisionCurve) -> Tables:
    """The calibration plot's and the decision curve's, with the net benefit of the covariates ``alone``."""
    benefits = {"model": model.model, "covariates_alone": alone.model, "everyone": model.everyone}
    return {
        f"{name}_calibration": pd.DataFrame(asdict(calibration)),
        f"{name}_decision_curve": pd.DataFrame({"threshold": model.thresholds, **benefits}),
    }


def evaluation(
    endpoint: RiskEndpoint,
    model: Locked,
    data: CohortData,
    settings: RegressionSettings,
    upstream: Mapping[str, pd.DataFrame],
    scores: pd.DataFrame,
    outcome: Outcome,
    *,
    training: bool,
    metrics: Iterable[Metric],
    tables: Tables,
) -> Evaluation:
    """Of `unseen_scores`, with the analysis's own ``metrics`` and ``tables``."""
    predictor = LinearModel.from_dict(model[PREDICTOR])
    test = feature_test(endpoint, predictor, data, outcome, settings, upstream, training=training)
    verdict = verdict_on(endpoint, predictor, test, data, outcome, settings, training=training)
    if verdict.score_is_fixed:
        statistic = "added_z", verdict.effect.z if verdict.effect else 0.0
    else:
        statistic = "score_test_p", StoredDiscovery.read(endpoint.name, upstream).score_test_p
    shared: list[Metric] = [
        p_metric("added_p", verdict),
        effect_metric(verdict),
        statistic,
        *_measures(endpoint, scores, outcome, data),
        ("patients", outcome.design.patient_count),
        ("signature_features", len(predictor.features)),
    ]
    alternatives = Alternatives(endpoint, data, settings, outcome, scores)
    tables |= alternatives.in_training(upstream) if training else alternatives.in_a_validator(predictor)
    found = Evaluation(verdict, metrics_table([*shared, *metrics]), {endpoint.name: scores, **tables})
    if not data.signature:
        return found
    return with_comparison(endpoint.name, found, data, outcome.contributions(), upstream, settings.control_prefix)


def _measures(endpoint: RiskEndpoint, scores: pd.DataFrame, outcome: Outcome, data: CohortData) -> Iterator[Metric]:
    name = endpoint.concordance_metric
    score: np.ndarray = scores["score"].to_numpy()
    # Without covariates nobody is ranked: the folds' intercepts differ, but only by who was held out.
    clinical: np.ndarray = scores["clinical_score"].to_numpy() if outcome.clinical.size else np.zeros(len(scores))
    # Likewise a given signature alone ranks the patients in one way, whatever slope each fold gave it.
    alone = data.signature and not outcome.clinical.size
    ranking: np.ndarray = scores["feature_score"].to_numpy() if alone else score
    yield name, endpoint.concordance(ranking, outcome)
    if outcome.design.batches is not None:
        yield f"{name}_plain", endpoint.concordance(ranking, outcome.with_design(replace(outcome.design, batches=None)))
    yield f"{name}_clinical", endpoint.concordance(clinical, outcome)
    yield f"added_{name}", *endpoint.concordance_difference(ranking, clinical, outcome, data.seed)
    yield f"{name}_features", endpoint.concordance(scores["feature_score"].to_numpy(), outcome)
    slope = calibration_slope(score, outcome)
    yield "calibration_slope", slope.estimate, slope.lower, slope.upper
