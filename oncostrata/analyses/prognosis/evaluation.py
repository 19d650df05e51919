"""How well a prognostic model does in patients that it never saw: at the horizon, and by risk group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables
from oncostrata.analyses.prognosis.endpoint import ENDPOINT, NAME, named
from oncostrata.analyses.prognosis.scoring import RISK_GROUPS, risk_groups, tertiles
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression.evaluation import evaluation, risk_tables, unseen_scores
from oncostrata.analyses.regression.verdict import Metric
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.measures import auc_at, brier_at, calibration_groups_at, decision_curve_at
from oncostrata.methods.measures.risk_sets import observed_risk
from oncostrata.methods.outcomes import Survival
from oncostrata.methods.survival import compare, kaplan_meier, median_follow_up, supported_horizon

MIN_AT_RISK = 0.1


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
    time, event = outcome.time, outcome.event
    score, clinical = scores["score"].to_numpy(), scores["clinical_score"].to_numpy()
    if training:
        # The locked baseline and cuts belong to in-sample scores, which are spread more widely than held-out ones.
        baselines, cuts = [Baseline.fit(each, outcome) for each in (score, clinical)], tertiles(score)
    else:
        baselines = [Baseline.from_dict(model[key]) for key in ("baseline", "baseline_of_covariates_alone")]
        cuts = model["risk_cuts"]
    horizon = supported_horizon(time, min(settings.horizon_years, baselines[0].times[-1]), MIN_AT_RISK)
    risk, clinical_risk = (
        1 - baseline.survival(each, horizon) for baseline, each in zip(baselines, (score, clinical), strict=True)
    )
    scores = scores.assign(risk_group=risk_groups(score, cuts), risk=risk)
    metrics: list[Metric] = [
        ("events", event.sum()),
        ("median_follow_up_years", median_follow_up(time, event)),
        ("horizon_years", horizon),
        ("horizon_auc", auc_at(score, time, event, horizon, outcome.design)),
        ("horizon_auc_clinical", auc_at(clinical, time, event, horizon, outcome.design)),
        ("brier_score", brier_at(risk, time, event, horizon)),
        ("brier_score_clinical", brier_at(clinical_risk, time, event, horizon)),
        ("predicted_risk", risk.mean()),
        ("observed_risk", *observed_risk(time, event, horizon)),
    ]
    curves = (decision_curve_at(each, time, event, horizon) for each in (risk, clinical_risk))
    tables = risk_tables(NAME, calibration_groups_at(risk, time, event, horizon), *curves)
    tables |= _group_tables(scores, outcome, horizon, training=training)
    tables[f"{NAME}_curves"]["endpoint"] = data.endpoint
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
    )


def _group_tables(scores: pd.DataFrame, outcome: Survival, horizon: float, *, training: bool) -> Tables:
    """Each risk group that has patients, against the lowest that has; and their Kaplan-Meier curves."""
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
                "observed_risk": observed_risk(time[rows], event[rows], horizon).estimate,
                "hazard_ratio": against.hazard_ratio,
                # Cross-validated groups depend on each other's outcomes, so their intervals would be too narrow.
                "lower": np.nan if training else against.lower,
                "upper": np.nan if training else against.upper,
            }
        )
    curves = pd.concat(
        {group: kaplan_meier(time[rows], event[rows]) for group, rows in members.items()}, names=["group"]
    )
    return {
        f"{NAME}_groups": pd.DataFrame(groups),
        f"{NAME}_curves": curves.reset_index("group").reset_index(drop=True),
    }
