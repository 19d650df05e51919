"""The learners, each an `oncostrata.evaluation.linear.Learner`. They travel to a cluster's workers."""

from abc import ABC, abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.methods.coexpression import GeneWeights, build_dictionary, fit_coexpression
from oncostrata.methods.covariates import Covariate, clinical_terms
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.linear_model import LinearModel, Terms
from oncostrata.methods.outcomes import Effect, Labels, Survival
from oncostrata.methods.penalised import PenalisedFit, fit_penalised
from oncostrata.methods.penalised.fit import Penalty

_NO_GENES = GeneWeights(np.empty(0, dtype=int), np.empty(0), np.empty(0), 0.0)


@dataclass(frozen=True)
class Fit:
    """The score is the intercept, the clinical terms about their means, and the genes' part."""

    genes: GeneWeights
    intercept: float
    clinical_means: np.ndarray
    clinical_coefficients: np.ndarray
    penalised: PenalisedFit | None = None
    """How lambda was chosen, for a learner that has one."""

    @property
    def used(self) -> np.ndarray:
        return self.genes.positions

    def score_parts(self, features: Any, clinical: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        clinical_part = ((clinical - self.clinical_means) * self.clinical_coefficients).sum(axis=1)
        return self.intercept + clinical_part, self.genes.part(features)

    def locked(self, features: pd.Index, covariates: tuple[Covariate, ...]) -> LinearModel:
        """With the names of the ``features`` and the covariates that were fitted."""
        clinical = Terms(tuple(clinical_terms(covariates)), self.clinical_means, self.clinical_coefficients)
        genes = Terms(tuple(map(str, features[self.used])), self.genes.means, self.genes.coefficients)
        return LinearModel(float(self.intercept), covariates, clinical, genes, float(self.genes.slope))


class Learner(ABC):
    def prepared(self, features: np.ndarray, executor: Executor | None) -> Any:
        """Patients x features in the form that `fit` is fastest with. It sees no outcome, so all folds may share it."""
        return features

    @abstractmethod
    def fit(self, features: Any, outcome: Survival | Labels, *, seed: int, executor: Executor | None = SERIAL) -> Fit:
        """Every step that sees the outcome."""

    def effect(self, feature_score: np.ndarray, outcome: Survival | Labels) -> Effect:
        return outcome.effect(feature_score)


class CovariatesAlone(Learner):
    def fit(self, features: Any, outcome: Survival | Labels, *, seed: int, executor: Executor | None = SERIAL) -> Fit:
        intercept, coefficients = outcome.clinical_fit(np.zeros(len(outcome)))
        return Fit(_NO_GENES, intercept, outcome.clinical.mean(axis=0), coefficients)


@dataclass(frozen=True)
class Penalised(Learner):
    penalty: Penalty
    folds: int

    def fit(self, features: Any, outcome: Survival | Labels, *, seed: int, executor: Executor | None = SERIAL) -> Fit:
        fit = fit_penalised(features, outcome, penalty=self.penalty, folds=self.folds, seed=seed, executor=executor)
        sizes = np.abs(fit.features) * features.std(axis=0)
        positions = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        values, coefficients = features[:, positions], fit.features[positions]
        part, clinical_means = (values * coefficients).sum(axis=1), outcome.clinical.mean(axis=0)
        genes = GeneWeights(positions, values.mean(axis=0), coefficients, float(part.std()))
        # A Cox model has no intercept: its score is against the patient who has every term at its mean.
        at_means = fit.intercept + (clinical_means * fit.clinical).sum() + part.mean()
        return Fit(genes, at_means if isinstance(outcome, Labels) else 0.0, clinical_means, fit.clinical, fit)


class Coexpression(Learner):
    def prepared(self, features: np.ndarray, executor: Executor | None) -> Any:
        return build_dictionary(features, executor=executor)

    def fit(self, features: Any, outcome: Survival | Labels, *, seed: int, executor: Executor | None = SERIAL) -> Fit:
        fit = fit_coexpression(features, outcome, seed=seed, executor=executor)
        return Fit(fit.genes, fit.intercept, fit.clinical_means, fit.clinical_coefficients)


@dataclass(frozen=True)
class Given(Learner):
    """Its ``features`` are the signature's own, in their order."""

    signature: GivenSignature

    def fit(self, features: Any, outcome: Survival | Labels, *, seed: int, executor: Executor | None = SERIAL) -> Fit:
        with_score = replace(outcome, clinical=np.column_stack([self.signature.score(features), outcome.clinical]))
        genes = self.signature.with_slope(with_score.clinical_fit(np.zeros(len(outcome)))[1][0])
        intercept, coefficients = outcome.clinical_fit(genes.part(features))
        return Fit(genes, intercept, outcome.clinical.mean(axis=0), coefficients)


def learner_of(settings: RegressionSettings, signature: GivenSignature | None = None) -> Learner:
    if signature:
        return Given(signature)
    return Coexpression() if settings.learner == "coexpression" else Penalised(settings.learner, settings.folds)
