"""Step 6: the locked rule, which turns one patient's values into a score and a recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata._support.errors import refuse
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.covariates import Covariate, encode
from oncostrata.methods.linear_model import LinearModel, Term, Terms

Threshold = Literal["zero", "median"]


@dataclass(frozen=True)
class MainEffects:
    """What survival curves need besides a rule's score."""

    clinical: tuple[float, ...]
    """A log hazard ratio midway between the arms for each of the rule's clinical terms."""
    features: float
    """The same, per unit of the rule's feature part."""


@dataclass(frozen=True)
class Rule(LinearModel):
    """A linear model of the log hazard ratio of treatment against control, with a cut. Low favours treatment."""

    variant: str
    """The lasso's variant, or the name of another learner."""
    threshold: Threshold
    training_median: float = 0.0
    main_effects: MainEffects | None = None
    baseline: Baseline | None = None
    """A rule has it if it has main effects."""

    @property
    def treatment(self) -> float:
        """The score of a patient with every term at its mean."""
        return self.intercept

    @property
    def cut(self) -> float:
        return self.training_median if self.threshold == "median" else 0.0

    def log_hazard(self, matrix: pd.DataFrame, table: pd.DataFrame, treated: np.ndarray | bool) -> np.ndarray:
        """Against the baseline, in that arm."""
        assert self.main_effects is not None
        clinical = replace(self.clinical, coefficients=np.array(self.main_effects.clinical))
        prognosis = clinical.total(encode(self.covariates, table)) + self.main_effects.features * self.feature_part(
            matrix
        )
        return prognosis + (treated - 0.5) * self.score(matrix, table)

    def survival(self, matrix: pd.DataFrame, table: pd.DataFrame, times: ArrayLike, *, treated: bool) -> np.ndarray:
        """Samples x ``times`` in years, in that arm; NaN beyond the training cohort's follow-up."""
        if self.baseline is None:
            cause = "This rule has no baseline hazard to predict survival from"
            raise refuse(cause, "Use `learner: coexpression`, for survival without competing events")
        return self.baseline.survival(self.log_hazard(matrix, table, treated), times)

    def to_dict(self) -> dict[str, Any]:
        plain = {
            "variant": self.variant,
            "threshold": self.threshold,
            "treatment": self.intercept,
            "covariates": [covariate.to_dict() for covariate in self.covariates],
            "clinical": [term._asdict() for term in self.clinical],
            "features": [term._asdict() for term in self.features],
            "training_median": self.training_median,
            "feature_score_sd": self.feature_score_sd,
        }
        if (main := self.main_effects) and self.baseline:
            baseline = self.baseline.to_dict()
            plain["main_effects"] = {"clinical": list(main.clinical), "features": main.features, "baseline": baseline}
        return plain

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        clinical, features = (Terms.of([Term(**term) for term in plain[key]]) for key in ("clinical", "features"))
        main = plain.get("main_effects")
        return cls(
            plain["treatment"],
            tuple(map(Covariate.from_dict, plain["covariates"])),
            clinical,
            features,
            plain["feature_score_sd"],
            plain["variant"],
            plain["threshold"],
            plain["training_median"],
            MainEffects(tuple(main["clinical"]), main["features"]) if main else None,
            Baseline.from_dict(main["baseline"]) if main else None,
        )
