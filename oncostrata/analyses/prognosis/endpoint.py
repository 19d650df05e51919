"""Survival as the outcome of a regression."""

from dataclasses import replace

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.analyses.regression.endpoint import Endpoint, Wording
from oncostrata.analyses.regression.requirements import require_trainable, usable_patients
from oncostrata.methods.measures import c_index, c_index_difference
from oncostrata.methods.outcomes import Survival

NAME = "prognosis"


def _eligible(patients: pd.DataFrame, covariates: tuple[str, ...], training: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    usable, exclusions = usable_patients(patients, {"time_years": "time", "event": "event"}, covariates)
    if training:
        require_trainable(usable, covariates, {"events": usable["event"].astype(bool)})
        if usable["time_years"].nunique() == 1:
            cause = "Every usable patient has the same time"
            raise refuse(cause, "Name the column that has each patient's follow-up", place="clinical.time")
    return usable, exclusions


ENDPOINT = Endpoint[Survival](
    name=NAME,
    words=Wording(
        predicted="survival",
        regression="Cox regression",
        score="log hazard ratio against a patient with every term at its training mean",
        ratio="hazard ratio",
        marked="events",
        concordance="Harrell's C",
        positive_z="a higher hazard",
    ),
    outcome=lambda table, clinical: Survival(
        table["time_years"].to_numpy(dtype=float), table["event"].to_numpy(dtype=bool), clinical
    ),
    concordance_metric="c_index",
    concordance=lambda score, outcome: c_index(score, outcome.time, outcome.event),
    concordance_difference=lambda score, reference, outcome, seed: c_index_difference(
        score, reference, outcome.time, outcome.event, seed=seed
    ),
    eligible=_eligible,
)


def named(name: str) -> Endpoint[Survival]:
    """`ENDPOINT`, in a cohort's own words."""
    return replace(ENDPOINT, words=replace(ENDPOINT.words, predicted=name))
