"""Survival as the outcome of a regression."""

from dataclasses import replace

from oncostrata.analyses.regression.endpoint import RiskEndpoint, Wording
from oncostrata.methods.measures import c_index, c_index_difference
from oncostrata.methods.measures.discrimination import c_index_interval
from oncostrata.methods.outcomes import Survival

NAME = "prognosis"

ENDPOINT = RiskEndpoint(
    name=NAME,
    needs=("time", "event"),
    words=Wording(predicted="survival", marked="events", positive_z=Survival.higher),
    counted=lambda table: {"events": table["event"].astype(bool)},
    regression="Cox regression",
    score="log hazard ratio against a patient with every term at its training mean",
    ratio=Survival.ratio,
    concordance_title="Harrell's C",
    concordance_metric="c_index",
    concordance=lambda score, outcome: c_index(score, outcome.time, outcome.event, outcome.design),
    concordance_interval=lambda score, outcome: c_index_interval(score, outcome.time, outcome.event, outcome.design),
    concordance_difference=lambda score, reference, outcome, seed: c_index_difference(
        score, reference, outcome.time, outcome.event, outcome.design, seed=seed
    ),
)


def named(name: str) -> RiskEndpoint:
    """`ENDPOINT`, in a cohort's own words."""
    return replace(ENDPOINT, words=replace(ENDPOINT.words, predicted=name))
