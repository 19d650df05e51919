"""The benefit of treatment as the outcome of a regression."""

from dataclasses import replace
from typing import Any

from oncostrata.analyses.regression.endpoint import Endpoint, Wording, both_classes
from oncostrata.methods.learners import Coexpression
from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit.lasso import ModifiedLasso

NAME = "treatment_benefit"

ENDPOINT = Endpoint(
    name=NAME,
    needs=("time", "event", "treatment"),
    words=Wording(
        predicted="who benefits from treatment",
        marked="events",
        positive_z=Benefit.higher,
        tested="the interaction of treatment and feature score",
    ),
    counted=lambda table: {"events": table["event"].astype(bool)},
    in_each_level=lambda table: {
        "events in the treated arm": table["event"].astype(bool) & table["treated"].astype(bool),
        "events in the control arm": table["event"].astype(bool) & ~table["treated"].astype(bool),
    },
    learner=lambda settings, data, features: (
        ModifiedLasso(settings, settings.folds) if settings.learner == "lasso" else Coexpression()
    ),
)

ON_A_LABEL = replace(
    ENDPOINT,
    needs=("label", "treatment"),
    words=replace(ENDPOINT.words, marked="in the positive class"),
    counted=both_classes,
    in_each_level=lambda table: {
        "treated patients": table["treated"].astype(bool),
        "controls": ~table["treated"].astype(bool),
    },
    # The unfavourable class stands where the event does, so that a low score favours treatment here too.
    flipped=lambda settings: settings.favourable == "positive",
)


def endpoint_for(settings: Any) -> Endpoint:
    return ON_A_LABEL if settings.outcome == "label" else ENDPOINT
