"""What every outcome offers: a model without features, its contributions, and the effect of a score."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
from scipy.special import chdtrc

from oncostrata.methods.contributions import Contributions
from oncostrata.methods.design import Design
from oncostrata.methods.effect import Effect, profiled_effect

_EVIDENT = 0.05


class UnpenalisedFit(Protocol):
    """A Cox or a logistic regression."""

    @property
    def coefficients(self) -> np.ndarray: ...

    @property
    def standard_errors(self) -> np.ndarray: ...

    @property
    def last_step(self) -> np.ndarray: ...

    @property
    def log_likelihood(self) -> float: ...


@dataclass(frozen=True)
class CovariateFit:
    """A score's other terms, beside the features' part."""

    intercept: float
    """For a patient with every term at its mean: 0 in a Cox model, the log odds, or the effect of treatment."""
    coefficients: np.ndarray
    """One for each clinical term."""
    main_effects: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For benefit alone, whose score is an interaction: those of the features' part, and then of each clinical term."""


class Outcome(ABC):
    """What `Survival`, `Labels` and `Benefit` share, and all that a learner or a test knows of them.

    Examples
    --------
    >>> from oncostrata.methods.outcomes import Labels
    >>> outcome: Outcome = Labels(np.array([True, False, True]), np.empty((3, 0)))
    >>> len(outcome.take(np.array([0, 1])))
    2
    """

    design: Design
    ratio: str
    """What the exponential of an effect is called."""
    higher: str
    """What a higher score means, as in "it goes with a higher hazard"."""

    def __len__(self) -> int:
        return len(self.design)

    @property
    def clinical(self) -> np.ndarray:
        """Patients x clinical terms."""
        return self.design.clinical

    @property
    def wrapped(self) -> "Outcome | None":
        """For benefit, the outcome that treatment acts on. Features may predict that without predicting benefit."""
        return None

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """What folds are balanced on."""

    @property
    @abstractmethod
    def events(self) -> float:
        """How many events, or patients of the rarer class, there are to estimate the clinical terms from."""

    @property
    @abstractmethod
    def comparable(self) -> bool:
        """Whether the outcome differs within any batch. If not, nothing can be learnt or tested."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self: ...

    @abstractmethod
    def with_design(self, design: Design) -> Self: ...

    @abstractmethod
    def regress(self, columns: np.ndarray, offset: np.ndarray | None = None) -> UnpenalisedFit:
        """On these columns alone, within the design's batches and with its weights and patients."""

    @abstractmethod
    def contributions(self, *scores: np.ndarray) -> Contributions:
        """From the model without features, which may also hold some prognostic ``scores``."""

    @abstractmethod
    def fit_beside(self, part: np.ndarray) -> CovariateFit:
        """With the features' ``part`` of the score held fixed."""

    def columns(self, score: np.ndarray, clinical: np.ndarray) -> np.ndarray:
        """The regression in which a score is tested beside ``clinical`` terms. The first column is the tested one."""
        return np.column_stack([score, clinical])

    def effect(self, score: np.ndarray, *, alpha: float = 0.05, beside: np.ndarray | None = None) -> Effect:
        """What ``score`` adds to the covariates, and to any columns ``beside`` them.

        Its test is Wald's or, where the score separates the outcomes, the likelihood ratio's.
        """
        if not np.isfinite(score).all():
            return Effect(np.nan, np.nan, alpha)
        columns = self.columns(score, self.clinical if beside is None else np.column_stack([self.clinical, beside]))
        fit = self.regress(columns)
        if np.isfinite(fit.coefficients[0]):
            return Effect(float(fit.coefficients[0]), float(fit.standard_errors[0]), alpha)

        def deviance(coefficient: float) -> float:
            return self._deviance(fit, self.regress(columns[:, 1:], coefficient * columns[:, 0]))

        return profiled_effect(deviance, float(fit.last_step[0]), alpha)

    def curvature(self) -> float:
        """The share of the covariates' curves that a predictor keeps: 0 unless they are evident, else 1 - df / chi²."""
        if self.design.linear.all():
            return 0.0
        nothing = np.zeros(len(self))
        curved, straight = (self.columns(nothing, design.clinical) for design in (self.design, self.design.straight()))
        return self._evident_share(curved, straight)

    def _evident_share(self, wider: np.ndarray, narrower: np.ndarray) -> float:
        """1 - df / chi² for the further columns of the wider model if they evidently matter, and otherwise 0."""
        deviance, freedom = self.deviance_between(wider, narrower), wider.shape[1] - narrower.shape[1]
        return 1 - freedom / deviance if chdtrc(freedom, deviance) < _EVIDENT else 0.0

    def deviance_between(self, wider: np.ndarray, narrower: np.ndarray) -> float:
        """The likelihood ratio's chi² for two regressions, of which the wider has the other's columns."""
        return max(self._deviance(self.regress(wider), self.regress(narrower)), 0)

    def _weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.design.weights is None else self.design.weights

    def _deviance(self, wider: UnpenalisedFit, narrower: UnpenalisedFit) -> float:
        """Twice the log likelihood ratio, with each patient counted once and weights at their effective size."""
        by_patient = np.bincount(self.design.patient_numbers, self._weights())
        return float(2 * (wider.log_likelihood - narrower.log_likelihood) * by_patient.sum() / (by_patient**2).sum())


def as_design(given: Design | np.ndarray) -> Design:
    """An array of covariates is a design with nothing else."""
    return given if isinstance(given, Design) else Design(given)
