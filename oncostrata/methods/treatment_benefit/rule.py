"""Step 6: the locked rule, which turns one patient's values into a score and a recommendation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata._support.errors import refuse
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.covariates import Covariate, clinical_terms, encode
from oncostrata.methods.linear_model import feature_values

if TYPE_CHECKING:
    from oncostrata.methods.treatment_benefit.signature import Signature

Threshold = Literal["zero", "median"]


@dataclass(frozen=True)
class Term:
    name: str
    mean: float
    coefficient: float


@dataclass(frozen=True)
class MainEffects:
    """What survival curves need besides a rule's score."""

    clinical: tuple[float, ...]
    """A log hazard ratio midway between the arms for each of the rule's clinical terms."""
    features: float
    """The same, per unit of the rule's feature part."""
    baseline: Baseline

    def to_dict(self) -> dict[str, Any]:
        return {"clinical": list(self.clinical), "features": self.features, "baseline": self.baseline.to_dict()}

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        return cls(tuple(plain["clinical"]), plain["features"], Baseline.from_dict(plain["baseline"]))


@dataclass(frozen=True)
class Rule:
    """score = ``treatment`` + the sum over terms of coefficient x (value - mean). A low score favours treatment."""

    variant: str
    """The lasso's variant, or the name of another learner."""
    threshold: Threshold
    treatment: float
    covariates: tuple[Covariate, ...]
    clinical: tuple[Term, ...]
    features: tuple[Term, ...]
    training_median: float = 0.0
    feature_score_sd: float = 0.0
    main_effects: MainEffects | None = None

    @classmethod
    def lock(
        cls,
        variant: str,
        signature: "Signature",
        covariates: tuple[Covariate, ...],
        matrix: pd.DataFrame,
        table: pd.DataFrame,
        threshold: Threshold,
    ) -> Self:
        """``matrix`` (features x samples) and ``table`` are what the signature was fitted to."""
        positions, means, coefficients = signature.selected()
        rule = cls(
            variant,
            threshold,
            float(signature.coefficients("treatment")[0]),
            covariates,
            as_terms(clinical_terms(covariates), signature.clinical_means, signature.coefficients("clinical")),
            as_terms(matrix.index[positions], means, coefficients),
        )
        return rule.measured_on(matrix, table)

    def measured_on(self, matrix: pd.DataFrame, table: pd.DataFrame) -> Self:
        """With the median score, and the spread of the feature part, of these training samples."""
        median, spread = np.median(self.score(matrix, table)), self.feature_part(matrix).std()
        return replace(self, training_median=float(median), feature_score_sd=float(spread))

    @property
    def cut(self) -> float:
        return self.training_median if self.threshold == "median" else 0.0

    def score(self, matrix: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
        """For features x samples, and the same samples' covariates in the same order."""
        clinical = _add_up(self.clinical, encode(self.covariates, table).T, len(table))
        return self.treatment + clinical + self.feature_part(matrix)

    def feature_part(self, matrix: pd.DataFrame) -> np.ndarray:
        values = feature_values(matrix, [term.name for term in self.features])
        return _add_up(self.features, values, matrix.shape[1])

    def feature_score(self, matrix: pd.DataFrame) -> np.ndarray:
        """g: the feature part in training standard deviations; zero for an empty signature."""
        return self.feature_part(matrix) / (self.feature_score_sd or 1)

    def survival(self, matrix: pd.DataFrame, table: pd.DataFrame, times: ArrayLike, *, treated: bool) -> np.ndarray:
        """Samples x ``times`` in years, in that arm; NaN beyond the training cohort's follow-up."""
        if (main := self.main_effects) is None:
            raise refuse(
                "The lasso's rule has no baseline hazard to predict survival from", "Use `learner: coexpression`"
            )
        terms = tuple(replace(term, coefficient=each) for term, each in zip(self.clinical, main.clinical, strict=True))
        prognosis = _add_up(terms, encode(self.covariates, table).T, len(table))
        prognosis += main.features * self.feature_part(matrix)
        return main.baseline.survival(prognosis + (treated - 0.5) * self.score(matrix, table), times)

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(self)
        # Absent, not null, since a model's version is a digest of this.
        del plain["main_effects"]
        if self.main_effects:
            plain["main_effects"] = self.main_effects.to_dict()
        plain["covariates"] = [covariate.to_dict() for covariate in self.covariates]
        return plain | {key: list(plain[key]) for key in ("clinical", "features")}

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {key: tuple(Term(**term) for term in plain[key]) for key in ("clinical", "features")}
        parts["covariates"] = tuple(map(Covariate.from_dict, plain["covariates"]))
        if "main_effects" in plain:
            parts["main_effects"] = MainEffects.from_dict(plain["main_effects"])
        return cls(**(plain | parts))


def as_terms(names: Sequence[str], means: np.ndarray, coefficients: np.ndarray) -> tuple[Term, ...]:
    return tuple(map(Term, map(str, names), means.tolist(), coefficients.tolist()))


def _add_up(terms: tuple[Term, ...], values: np.ndarray, samples: int) -> np.ndarray:
    # Term by term, not a matrix product, whose last bit would depend on who else is in the batch.
    total = np.zeros(samples)
    for term, row in zip(terms, values, strict=True):
        total += term.coefficient * (row - term.mean)
    return total
