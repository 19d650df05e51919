"""How an analysis describes its outcome to the shared code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData
from oncostrata.analyses.outcomes import modelled
from oncostrata.analyses.regression.learners import named_learner
from oncostrata.methods.covariates import Covariate
from oncostrata.methods.learners import Learner
from oncostrata.methods.measures.discrimination import Interval
from oncostrata.methods.outcomes import Outcome

Kinds = Callable[[pd.DataFrame], Mapping[str, pd.Series]]
"""Marks the patients of each kind, such as those with "events"."""


def both_classes(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {"positive labels": table["label"].astype(bool), "negative labels": ~table["label"].astype(bool)}


@dataclass(frozen=True, kw_only=True)
class Wording:
    predicted: str
    """As in "the features predict survival"."""
    marked: str
    """As in "245 patients, with 150 events"."""
    positive_z: str
    """As in "a higher value goes with a higher hazard"."""
    tested: str = "the feature score"
    """The term whose coefficient is the effect."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str
    """The analysis's, which is also that of its main tables."""
    needs: tuple[str, ...]
    """The keys under ``clinical`` that make its outcome."""
    words: Wording
    counted: Kinds
    """The kinds of which a training cohort needs several. The first is the one that `Wording.marked` names."""
    in_each_level: Kinds | None = None
    """Those of which each level of a covariate needs one, if they are others."""
    learner: Callable[[Any, CohortData, pd.Index], Learner] = named_learner
    """From the settings, for these features of a cohort."""
    flipped: Callable[[Any], bool] = lambda settings: False
    """Whether it models the chance of a label's negative class."""

    def modelled(self, data: CohortData, settings: Any) -> tuple[tuple[Covariate, ...], Outcome]:
        """The covariates as this cohort's model without features has them, and its outcome."""
        return modelled(
            data.patients,
            self.needs,
            data.covariates,
            observational=data.design == "observational",
            propensity_clip=getattr(settings, "propensity_clip", 0.0),
            flipped=self.flipped(settings),
        )

    def key(self, asset: str, suffix: str = "") -> str:
        """Of one of the analysis's stored tables."""
        return f"{asset}/{self.name}_{suffix}" if suffix else f"{asset}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class RiskEndpoint(Endpoint):
    """One whose score ranks the patients by their own risk, and so has a concordance and a calibration."""

    regression: str
    """As in "fitted by Cox regression"."""
    score: str
    """What the score is, as in "the score is a log hazard ratio"."""
    ratio: str
    concordance_title: str
    concordance_metric: str
    concordance: Callable[[np.ndarray, Any], float]
    """Of a score and the outcome."""
    concordance_interval: Callable[[np.ndarray, Any], Interval]
    concordance_difference: Callable[[np.ndarray, np.ndarray, Any, int], Interval]
    """Of a score and a reference score, with the bootstrap's seed."""
