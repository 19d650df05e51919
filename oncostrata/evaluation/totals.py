"""What power depends on apart from the features, and the power of a validation. See docs/how-to/planning.md."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import pandas as pd
from scipy.special import ndtr, ndtri

from oncostrata.simulation.planted import OutcomeKind

POWER = 0.8
"""The chance with which a detectable effect is found: four times in five."""
_RATIOS = {"survival": "hazard ratio", "labels": "odds ratio", "benefit": "interaction hazard ratio"}


@dataclass(frozen=True)
class Totals:
    """A cohort's counts: nothing here links an outcome to a patient's features."""

    endpoint: OutcomeKind
    patients: int
    event_share: float
    """The share of the patients with an event, or in the positive class."""
    treated_share: float = 0.5
    covariate_terms: int = 0
    """How many columns the covariates take. Fitting them costs a small study some of its power."""
    on_a_label: bool = False
    """For benefit."""

    @classmethod
    def of(cls, patients: pd.DataFrame, needs: Collection[str], covariate_terms: int = 0) -> Self | None:
        """From an analysis's patients and the clinical keys that it ``needs``; None if those hold no outcome."""
        if "treatment" in needs and (marked := next((key for key in ("event", "label") if key in needs), None)):
            events, treated = float(patients[marked].mean()), float(patients["treated"].mean())
            return cls("benefit", len(patients), events, treated, covariate_terms, on_a_label=marked == "label")
        if "event" in needs:
            return cls("survival", len(patients), float(patients["event"].mean()), covariate_terms=covariate_terms)
        if "label" in needs:
            return cls("labels", len(patients), float(patients["label"].mean()), covariate_terms=covariate_terms)
        return None

    @property
    def ratio(self) -> str:
        """What the exponential of an effect is called."""
        return "interaction odds ratio" if self.on_a_label else _RATIOS[self.endpoint]

    @property
    def events_alike(self) -> float:
        """The share of events with which a study of survival would tell as much."""
        labelled = self.on_a_label or self.endpoint == "labels"
        return self.event_share * (1 - self.event_share if labelled else 1)

    @property
    def information(self) -> float:
        """One patient's Fisher information about a small effect per standard deviation; 0 if nothing can be learnt."""
        return self.events_alike * (self.treated_share * (1 - self.treated_share) if self.endpoint == "benefit" else 1)

    def standard_error(self, patients: int) -> float:
        """The effect's, by Schoenfeld's formula or its logistic analogue."""
        return 1 / math.sqrt(patients * self.information) if self.information else math.inf


def wald_power(effect: float, standard_error: float, alpha: float) -> float:
    """Of the Wald test of a locked model in new patients, whose interval must lie above 1."""
    return float(ndtr(effect / standard_error + ndtri(alpha / 2)))


def wald_detectable(standard_error: float, alpha: float) -> float:
    """The effect at which `wald_power` is four in five."""
    return float(ndtri(POWER) - ndtri(alpha / 2)) * standard_error


def wald_patients(effect: float, totals: Totals, alpha: float) -> int:
    """The fewest patients with which `wald_power` is four in five."""
    return math.ceil((wald_detectable(totals.standard_error(1), alpha) / effect) ** 2)
