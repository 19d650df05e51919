"""A two-class label as the outcome of a regression."""

from dataclasses import replace

from oncostrata.analyses.regression.endpoint import RiskEndpoint, Wording, both_classes
from oncostrata.methods.measures import auc, auc_difference
from oncostrata.methods.measures.discrimination import auc_interval
from oncostrata.methods.outcomes import Labels

NAME = "response"

ENDPOINT = RiskEndpoint(
    name=NAME,
    needs=("label",),
    words=Wording(predicted="the label", marked="in the positive class", positive_z=Labels.higher),
    counted=both_classes,
    regression="logistic regression",
    score="log odds of the positive class",
    ratio=Labels.ratio,
    concordance_title="AUC",
    concordance_metric="auc",
    concordance=lambda score, outcome: auc(score, outcome.label, outcome.design),
    concordance_interval=lambda score, outcome: auc_interval(score, outcome.label, outcome.design),
    concordance_difference=lambda score, reference, outcome, seed: auc_difference(
        score, reference, outcome.label, outcome.design, seed=seed
    ),
)


def named(name: str) -> RiskEndpoint:
    """`ENDPOINT`, with any name that a cohort has for its positive class."""
    if not name:
        return ENDPOINT
    words = replace(ENDPOINT.words, predicted=name, marked=f"who had {name}", positive_z=name)
    return replace(ENDPOINT, words=words, score=f"log odds of {name}")
