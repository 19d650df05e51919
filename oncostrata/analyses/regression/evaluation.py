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
from oncostrata.evaluation.calibration import calibration_finding
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.regression_tables import FEATURE_SCORE, regression_table, subgroup_table
from oncostrata.methods.covariates import learn_covariates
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
    ranked_by: Mapping[str, np.ndarray] | None = None,
) -> Evaluation:
    """Of `unseen_scores`, with the analysis's own ``metrics`` and ``tables``.

    ``ranked_by`` stands in for some of those scores where patients are ranked by their risk.
    """
    predictor = LinearModel.from_dict(model[PREDICTOR])
    test = feature_test(endpoint, predictor, data, outcome, settings, upstream, training=training)
    verdict = verdict_on(endpoint, predictor, test, data, outcome, settings, training=training)
    if verdict.score_is_fixed:
        statistic = "added_z", verdict.effect.z if verdict.effect else 0.0
    else:
        statistic = "score_test_p", StoredDiscovery.read(endpoint.name, upstream).score_test_p
    slope = calibration_slope(scores["score"].to_numpy(), outcome)
    shared: list[Metric] = [
        p_metric("added_p", verdict),
        effect_metric(verdict),
        statistic,
        *_measures(endpoint, scores.assign(**ranked_by or {}), outcome, data, ranks_alike=not ranked_by),
        ("calibration_slope", slope.estimate, slope.lower, slope.upper),
        ("patients", outcome.design.patient_count),
        ("signature_features", len(predictor.features)),
    ]
    # The alternatives have no risks, so they are judged as the cause-specific scores that they are.
    alternatives = Alternatives(
        endpoint, data, settings, outcome.with_design(replace(outcome.design, competing=None)), scores
    )
    tables |= alternatives.in_training(upstream) if training else alternatives.in_a_validator(predictor)
    tables |= _for_a_paper(endpoint, data, outcome, scores, held_out=training and not data.signature)
    measured = metrics_table([*shared, *metrics])
    calibration = "" if training else calibration_finding({str(row.metric): row for row in measured.itertuples()})
    found = Evaluation(verdict, measured, {endpoint.name: scores, **tables}, calibration=calibration)
    if not data.signature:
        return found
    return with_comparison(endpoint.name, found, data, outcome.contributions(), upstream, settings.control_prefix)


def _for_a_paper(
    endpoint: RiskEndpoint,
    data: CohortData,
    outcome: Outcome,
    scores: pd.DataFrame,
    *,
    held_out: bool,
) -> Tables:
    score = scores["feature_score"].to_numpy() / data.relative_spread
    terms = [covariate.linear_terms for covariate in learn_covariates(data.patients, data.covariates)]
    table = regression_table(score, outcome, terms)
    if held_out or data.untestable:  # The folds share patients, or the score was learnt here: its Wald test is invalid.
        table.loc[table["term"] == FEATURE_SCORE, "p"] = np.nan
    subgroups = subgroup_table(score, outcome, data.subgroup_columns)
    return {f"{endpoint.name}_regression": table, f"{endpoint.name}_subgroups": subgroups}


def _measures(
    endpoint: RiskEndpoint, scores: pd.DataFrame, outcome: Outcome, data: CohortData, *, ranks_alike: bool
) -> Iterator[Metric]:
    name = endpoint.concordance_metric
    score: np.ndarray = scores["score"].to_numpy()
    # Without covariates nobody is ranked: the folds' intercepts differ, but only by who was held out.
    clinical: np.ndarray = scores["clinical_score"].to_numpy() if outcome.clinical.size else np.zeros(len(scores))
    # Likewise a given signature alone ranks the patients in one way, whatever slope each fold gave it.
    alone = ranks_alike and data.signature and not outcome.clinical.size
    ranking: np.ndarray = scores["feature_score"].to_numpy() if alone else score
    yield name, *endpoint.concordance_interval(ranking, outcome)
    if outcome.design.batches is not None:
        unbatched = outcome.with_design(replace(outcome.design, batches=None))
        yield f"{name}_plain", *endpoint.concordance_interval(ranking, unbatched)
    yield f"{name}_clinical", *endpoint.concordance_interval(clinical, outcome)
    yield f"added_{name}", *endpoint.concordance_difference(ranking, clinical, outcome, data.seed)
    yield f"{name}_features", *endpoint.concordance_interval(scores["feature_score"].to_numpy(), outcome)
