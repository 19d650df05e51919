"""A locked linear predictor: plain parameters that turn one patient's features and covariates into a score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.methods.covariates import Covariate, encode
from oncostrata.methods.limits import NO_LIMITS, within


class Term(NamedTuple):
    name: str
    mean: float
    coefficient: float


@dataclass(frozen=True)
class Terms:
    """The sum of coefficient x (value - mean). There may be no term."""

    names: tuple[str, ...]
    means: np.ndarray
    coefficients: np.ndarray
    limits: np.ndarray | None = None
    """2 x terms. A value beyond its limit counts as that limit."""

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Term]:
        return map(Term, self.names, self.means.tolist(), self.coefficients.tolist())

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Self:
        numbers = np.array([term[1:] for term in terms], float).reshape(-1, 2)
        return cls(tuple(term.name for term in terms), *numbers.T)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For patients x terms."""
        if not len(self):
            return np.zeros(len(values))
        # A running sum, not a matrix product, whose last bit would depend on who else is in the batch.
        return ((within(values, self.limits) - self.means) * self.coefficients).cumsum(axis=1)[:, -1].copy()

    def to_dict(self) -> dict[str, list[Any]]:
        plain = {"names": list(self.names), "means": self.means.tolist(), "coefficients": self.coefficients.tolist()}
        if self.limits is not None:  # JSON has no infinity, so null stands for no limit.
            plain["limits"] = np.where(np.isinf(self.limits), np.array(None), self.limits).tolist()
        return plain

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        means, coefficients, limits = np.array(plain["means"], float), np.array(plain["coefficients"], float), None
        if "limits" in plain:
            limits = np.array(plain["limits"], float)
            limits = np.where(np.isnan(limits), NO_LIMITS, limits)
        return cls(tuple(plain["names"]), means, coefficients, limits)


@dataclass(frozen=True)
class LinearModel:
    """score = ``intercept`` + the clinical terms + the features' terms: a log hazard ratio, log odds, or the log
    hazard ratio of treatment against control."""

    intercept: float
    covariates: tuple[Covariate, ...]
    clinical: Terms
    features: Terms
    feature_score_sd: float
    """The standard deviation of the features' part in training; 0 without features."""

    def score(self, matrix: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
        """For features x samples, and the same samples' covariates in the same order."""
        return self.intercept + self.clinical.total(encode(self.covariates, table)) + self.feature_part(matrix)

    def feature_part(self, matrix: pd.DataFrame) -> np.ndarray:
        return self.features.total(feature_values(matrix, list(self.features.names)).T)

    def feature_score(self, matrix: pd.DataFrame) -> np.ndarray:
        """g: the features' part in training standard deviations; zero without features."""
        return self.feature_part(matrix) / (self.feature_score_sd or 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "intercept": self.intercept,
            "covariates": [covariate.to_dict() for covariate in self.covariates],
            "clinical": self.clinical.to_dict(),
            "features": self.features.to_dict(),
            "feature_score_sd": self.feature_score_sd,
        }

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        covariates = tuple(map(Covariate.from_dict, plain["covariates"]))
        clinical, features = Terms.from_dict(plain["clinical"]), Terms.from_dict(plain["features"])
        return cls(plain["intercept"], covariates, clinical, features, plain["feature_score_sd"])


def feature_values(matrix: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Those features x samples. A model's features are never imputed here."""
    if absent := [name for name in names if name not in matrix.index]:
        cause = f"The model needs {len(absent)} features that these samples lack: {listed(absent)}"
        raise refuse(cause, "Use data from the same platform, or train on the features that both have")
    values = matrix.loc[names].to_numpy(dtype=float)
    if len(values) != len(names) or not np.isfinite(values).all():
        raise refuse("Features of the model are repeated or have missing values", "Give one value for each")
    return values


def covariates_of(samples: pd.Index, patients: pd.DataFrame | None, *, needed: bool) -> pd.DataFrame:
    """The rows of ``patients`` in the order of ``samples``; without columns if the model has no covariate."""
    if not needed or patients is None:
        return pd.DataFrame(index=samples)
    by_sample = patients.set_index("sample")
    if absent := [sample for sample in samples if sample not in by_sample.index]:
        raise refuse(f"The samples {listed(absent)} have no covariates", "Add their rows to the clinical sheet")
    return by_sample.loc[samples]
