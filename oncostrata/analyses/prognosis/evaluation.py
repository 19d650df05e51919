"""How well a prognostic model does in patients that it never saw: at the horizon, and by risk group."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables
from oncostrata.analyses.prognosis.endpoint import ENDPOINT, NAME, named
from oncostrata.analyses.prognosis.scoring import COMPETING_TERMS, RISK_GROUPS, competing_columns, risk_groups, tertiles
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression.evaluation import evaluation, risk_tables, unseen_scores
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.analyses.regression.verdict import Metric
from oncostrata.evaluation.regression_tables import FEATURE_SCORE
from oncostrata.methods.absolute_risk import AbsoluteRisk, competing_terms
from oncostrata.methods.covariates import clinical_terms, learn_covariates
from oncostrata.methods.hazards_test import early_and_late, proportional_hazards
from oncostrata.methods.linear_model import LinearModel, Terms
from oncostrata.methods.measures import brier_at, calibration_groups_at, decision_curve_at
from oncostrata.methods.measures.calibration import observed_share
from oncostrata.methods.measures.discrimination import Interval
from oncostrata.methods.measures.horizon import auc_interval_at
from oncostrata.methods.measures.risk_sets import observed_risk
from oncostrata.methods.outcomes import Survival
from oncostrata.methods.survival import compare, median_follow_up, supported_horizon, survival_curve
from oncostrata.reports.plots import with_endpoint

MIN_AT_RISK = 0.1
OF_COVARIATES_ALONE = "_of_covariates_alone"
"""How the locked model's keys end for the risks without features."""
_NOT_PROPORTIONAL = 0.05


def evaluate(
    model: Locked,
    data: CohortData,
    settings: PrognosisSettings,
    upstream: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    data = data.with_every_covariate()
    scores = unseen_scores(ENDPOINT, model, data, upstream, training=training)
    outcome = ENDPOINT.modelled(data, settings)[1]
    assert isinstance(outcome, Survival)
    time, event, design = outcome.time, outcome.event, outcome.design
    score, clinical = scores["score"].to_numpy(), scores["clinical_score"].to_numpy()
    models = list(_held_out_risks(scores, outcome) if training else _locked_risks(model, data))
    horizon = supported_horizon(outcome, min(settings.horizon_years, models[0][0].baseline.times[-1]), MIN_AT_RISK)
    risk, clinical_risk = (
        curves.risk(each, others, horizon) for (curves, others), each in zip(models, (score, clinical), strict=True)
    )
    # With competing events, a higher hazard need not mean a higher risk.
    ranks = (risk, clinical_risk) if models[0][0].competing else (score, clinical)
    scores = scores.assign(
        risk_group=risk_groups(score, tertiles(score) if training else model["risk_cuts"]), risk=risk
    )
    hazards = _hazards_tests(scores["feature_score"].to_numpy() / data.relative_spread, data, outcome)
    metrics: list[Metric] = [
        ("events", event.sum()),
        *([] if design.competing is None else [("competing_events", design.competing.sum())]),
        ("median_follow_up_years", median_follow_up(outcome)),
        ("horizon_years", horizon),
        ("horizon_auc", *auc_interval_at(ranks[0], time, event, horizon, design)),
        ("horizon_auc_clinical", *auc_interval_at(ranks[1], time, event, horizon, design)),
        ("brier_score", brier_at(risk, time, event, horizon, design)),
        ("brier_score_clinical", brier_at(clinical_risk, time, event, horizon, design)),
        ("predicted_risk", risk.mean()),
        ("observed_risk", *_observed(outcome, horizon)),
        ("proportional_hazards_p", hazards[f"{NAME}_hazards_test"]["p"].iloc[-1]),
    ]
    benefits = (decision_curve_at(each, time, event, horizon, design) for each in (risk, clinical_risk))
    tables = risk_tables(NAME, calibration_groups_at(risk, time, event, horizon, design), *benefits)
    tables |= _group_tables(scores, outcome, horizon, training=training) | hazards
    tables[f"{NAME}_curves"] = with_endpoint(tables[f"{NAME}_curves"], data.endpoint, design)
    return evaluation(
        named(data.endpoint),
        model,
        data,
        settings,
        upstream,
        scores,
        outcome,
        training=training,
        metrics=metrics,
        tables=tables,
        ranked_by=dict(zip(("score", "clinical_score"), ranks, strict=True)) if models[0][0].competing else None,
    )


def _observed(outcome: Survival, horizon: float) -> Interval:
    """Without an event by the horizon, the interval is the exact one for those who were followed so long."""
    found, followed = observed_risk(outcome.time, outcome.event, horizon, outcome.design), outcome.time >= horizon
    return observed_share(np.zeros(followed.sum())) if found.estimate == 0 and followed.any() else found


def _held_out_risks(scores: pd.DataFrame, outcome: Survival) -> Iterator[tuple[AbsoluteRisk, np.ndarray]]:
    """For the model and for the covariates alone, each with the patients' scores for the competing events.

    The locked baselines belong to in-sample scores, which are spread more widely than held-out ones.
    """
    straight = outcome.design.straight().clinical
    for name, columns in (
        ("score", np.column_stack([straight, scores["feature_score"]])),
        ("clinical_score", straight),
    ):
        others = competing_terms(columns, ("",) * columns.shape[1], outcome).total(columns)
        yield AbsoluteRisk.fit(scores[name].to_numpy(), others, outcome), others


def _locked_risks(model: Locked, data: CohortData) -> Iterator[tuple[AbsoluteRisk, np.ndarray]]:
    for key, suffix in ((PREDICTOR, ""), (COVARIATES_ALONE, OF_COVARIATES_ALONE)):
        others = np.zeros(len(data.patients))
        if terms := model.get(COMPETING_TERMS + suffix):
            columns = competing_columns(LinearModel.from_dict(model[key]), data.matrix, data.patients)
            others = Terms.from_dict(terms).total(columns)
        yield AbsoluteRisk.from_dict(model, suffix), others


def _hazards_tests(score: np.ndarray, data: CohortData, outcome: Survival) -> Tables:
    """Of the multivariable model's terms. If the feature score's fails, also its effect early and late."""
    terms = [*clinical_terms(learn_covariates(data.patients, data.covariates)), FEATURE_SCORE]
    p = proportional_hazards(np.column_stack([outcome.design.straight().clinical, score]), outcome)
    tables = {f"{NAME}_hazards_test": pd.DataFrame({"term": terms, "p": p})}
    if p[-1] <= _NOT_PROPORTIONAL:
        median, *effects = early_and_late(score, outcome)
        periods = zip((0.0, median), (median, outcome.time.max()), effects, strict=True)
        rows = [(start, end, effect.estimate, effect.lower, effect.upper) for start, end, effect in periods]
        tables[f"{NAME}_by_period"] = pd.DataFrame(rows, columns=["from_years", "to_years", "effect", "lower", "upper"])
    return tables


def _group_tables(scores: pd.DataFrame, outcome: Survival, horizon: float, *, training: bool) -> Tables:
    """Each risk group that has patients, against the lowest that has; and their curves."""
    time, event = outcome.time, outcome.event
    members = {group: rows for group in RISK_GROUPS if (rows := (scores["risk_group"] == group).to_numpy()).any()}
    lowest = next(iter(members.values()))
    groups = []
    for group, rows in members.items():
        both = rows | lowest
        against = compare(outcome.take(both), rows[both])
        groups.append(
            {
                "group": group,
                "patients": int(rows.sum()),
                "events": int(event[rows].sum()),
                "predicted_risk": scores["risk"][rows].mean(),
                "observed_risk": observed_risk(time[rows], event[rows], horizon, outcome.design.take(rows)).estimate,
                "hazard_ratio": against.hazard_ratio,
                # Cross-validated groups depend on each other's outcomes, so their intervals would be too narrow.
                "lower": np.nan if training else against.lower,
                "upper": np.nan if training else against.upper,
            }
        )
    curves = pd.concat({group: survival_curve(outcome.take(rows)) for group, rows in members.items()}, names=["group"])
    return {
        f"{NAME}_groups": pd.DataFrame(groups),
        f"{NAME}_curves": curves.reset_index("group").reset_index(drop=True),
    }
