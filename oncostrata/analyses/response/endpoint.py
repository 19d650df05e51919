"""A two-class label as the outcome of a regression."""

from oncostrata.analyses.regression.endpoint import RiskEndpoint, Wording
from oncostrata.methods.measures import auc, auc_difference
from oncostrata.methods.outcomes import Labels

NAME = "response"

ENDPOINT = RiskEndpoint(
    name=NAME,
    needs=("label",),
    words=Wording(predicted="the label", marked="in the positive class", positive_z="the positive class"),
    counted=lambda table: {
        "positive labels": table["label"].astype(bool),
        "negative labels": ~table["label"].astype(bool),
    },
    regression="logistic regression",
    score="log odds of the positive class",
    ratio=Labels.ratio,
    concordance_title="AUC",
    concordance_metric="auc",
    concordance=lambda score, outcome: auc(score, outcome.label, outcome.design),
    concordance_difference=lambda score, reference, outcome, seed: auc_difference(
        score, reference, outcome.label, outcome.design, seed=seed
    ),
)
