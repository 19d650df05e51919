"""The benefit of treatment as the outcome of a regression."""

from oncostrata.analyses.regression.endpoint import Endpoint, Wording
from oncostrata.methods.learners import Coexpression
from oncostrata.methods.treatment_benefit.lasso import ModifiedLasso

NAME = "treatment_benefit"

ENDPOINT = Endpoint(
    name=NAME,
    needs=("time", "event", "treatment"),
    words=Wording(
        predicted="who benefits from treatment",
        marked="events",
        positive_z="less benefit from treatment",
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
