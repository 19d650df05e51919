"""How well a model of response does in patients that it never saw: its probabilities, and its classes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from oncostrata.analyses.base import CohortData, Evaluation, Locked
from oncostrata.analyses.regression.evaluation import evaluation, risk_tables, unseen_scores
from oncostrata.analyses.regression.verdict import Metric
from oncostrata.analyses.response.endpoint import ENDPOINT, NAME, named
from oncostrata.analyses.response.scoring import with_probabilities
from oncostrata.analyses.response.spec import ResponseSettings
from oncostrata.methods.measures import calibration_groups, decision_curve
from oncostrata.methods.measures.calibration import observed_share
from oncostrata.methods.outcomes import Labels


def evaluate(
    model: Locked,
    data: CohortData,
    settings: ResponseSettings,
    upstream: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    data = data.with_every_covariate()
    scores = unseen_scores(ENDPOINT, model, data, upstream, training=training)
    outcome = ENDPOINT.modelled(data, settings)[1]
    assert isinstance(outcome, Labels)
    label = outcome.label
    scores = with_probabilities(scores, model).assign(label=label)
    if data.label_name:
        scores["endpoint"] = data.label_name
    probability, clinical = scores["probability"].to_numpy(), expit(scores["clinical_score"].to_numpy())
    correct = scores["predicted"].to_numpy() == label
    metrics: list[Metric] = [
        ("positive", label.sum()),
        ("brier_score", np.mean((label - probability) ** 2)),
        ("brier_score_clinical", np.mean((label - clinical) ** 2)),
        ("predicted_risk", probability.mean()),
        ("observed_risk", *observed_share(label)),
        ("sensitivity", *observed_share(correct[label])),
        ("specificity", *observed_share(correct[~label])),
    ]
    curves = (decision_curve(each, label) for each in (probability, clinical))
    tables = risk_tables(NAME, calibration_groups(probability, label), *curves)
    return evaluation(
        named(data.label_name),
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
