"""The learners: features and an outcome in, a linear predictor out. They travel to a cluster's workers."""

from abc import ABC, abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from oncostrata._support.parallel import SERIAL
from oncostrata.methods.coexpression import build_dictionary, fit_coexpression
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.limits import NO_LIMITS, wild_limits, within
from oncostrata.methods.linear_fit import NO_GENES, GeneWeights, LinearFit
from oncostrata.methods.outcomes import Labels, Outcome, Survival
from oncostrata.methods.outcomes.base import CovariateFit
from oncostrata.methods.penalised import fit_penalised
from oncostrata.methods.penalised.fit import Penalty


class Learner(ABC):
    bends: ClassVar[bool] = True
    """Whether its predictor may hold the covariates' curves."""
    shrinks_curves: ClassVar[bool] = False
    """Whether `learn` sees to that itself, and so takes the curves however faint they are."""

    def prepared(self, features: np.ndarray, executor: Executor | None) -> Any:
        """Patients x features in the form that `fit` is fastest with. It sees no outcome, so all folds may share it."""
        return features

    def fit(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None = SERIAL) -> LinearFit:
        """Every step that sees the outcome."""
        fit, directions = self._within_batches(features, outcome, seed, executor), outcome.design.between_batches()
        if not directions.size or outcome.wrapped:
            return fit
        # Within batches nothing is known of these covariates, so they are fitted across batches, beside all the rest.
        rest = fit.linear_predictor(features, outcome.clinical) - fit.covariates.intercept
        across = replace(outcome.design, clinical=outcome.clinical @ directions, batches=None, curved=None)
        pooled = outcome.with_design(across).fit_beside(rest)
        coefficients = fit.covariates.coefficients + directions @ pooled.coefficients
        return replace(fit, covariates=CovariateFit(pooled.intercept, coefficients))

    def _within_batches(self, features: Any, outcome: Outcome, seed: int, executor: Executor | None) -> LinearFit:
        """Covariates are lines unless their curves are evident, which shrink."""
        if self.shrinks_curves and outcome.comparable:
            return self.learn(features, outcome, seed=seed, executor=executor)
        straight, share = outcome.with_design(outcome.design.straight()), outcome.curvature() if self.bends else 0.0
        if not outcome.comparable:
            fit, share = LinearFit.beside(NO_GENES, features, straight), 0.0
        else:
            fit = self.learn(features, outcome if share else straight, seed=seed, executor=executor)
        if outcome.design.linear.all():
            return fit
        lines = straight.fit_beside(fit.genes.part(features)) if share else fit.covariates
        covariates = _with_flat_curves(lines, outcome.design.linear)
        if share:
            covariates = _between(covariates, fit.covariates, share)
        return LinearFit(fit.genes, covariates, outcome.clinical.mean(axis=0), fit.details)

    @abstractmethod
    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        """Beside all the outcome's clinical terms. Raises `InputError` if there is no finite fit."""


class CovariatesAlone(Learner):
    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        return LinearFit.beside(NO_GENES, features, outcome)


@dataclass(frozen=True)
class Penalised(Learner):
    """Ridge, the lasso or the elastic net. The fit's ``details`` are the `PenalisedFit`."""

    penalty: Penalty
    folds: int
    calls: np.ndarray | bool = False
    """True for each feature of a few whole numbers, which cannot be wild."""

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        assert isinstance(outcome, Survival | Labels)
        # Ridge weighs every feature, so one wild value in any would make the emptiest model look best in its fold.
        limits = np.where(self.calls, NO_LIMITS, wild_limits(features)) if self.penalty == "ridge" else None
        values, means = within(features, limits), outcome.clinical.mean(axis=0)
        fit = fit_penalised(values, outcome, penalty=self.penalty, folds=self.folds, seed=seed, executor=executor)
        genes = GeneWeights.by_size(values, fit.features, limits)
        if isinstance(outcome, Survival):
            return LinearFit(genes, CovariateFit(0.0, fit.clinical), means, fit)
        if outcome.design.batches is not None:
            return LinearFit.beside(genes, features, outcome, fit)  # for one pooled intercept
        intercept = fit.intercept + means @ fit.clinical + (genes.means * genes.coefficients).sum()
        return LinearFit(genes, CovariateFit(intercept, fit.clinical), means, fit)


class Coexpression(Learner):
    def prepared(self, features: np.ndarray, executor: Executor | None) -> Any:
        return build_dictionary(features, executor=executor)

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        return fit_coexpression(features, outcome, seed=seed, executor=executor)


@dataclass(frozen=True)
class Given(Learner):
    """It learns only the slope of a signature. Its ``features`` are the signature's own, in their order."""

    signature: GivenSignature

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        slope = outcome.regress(outcome.columns(self.signature.score(features), outcome.clinical)).last_step[0]
        return LinearFit.beside(self.signature.with_slope(slope), features, outcome)


def _with_flat_curves(fit: CovariateFit, linear: np.ndarray) -> CovariateFit:
    def padded(values: np.ndarray) -> np.ndarray:
        every_term = np.zeros(len(linear))
        every_term[linear] = values
        return every_term

    main = fit.main_effects
    return CovariateFit(
        fit.intercept, padded(fit.coefficients), np.append(main[0], padded(main[1:])) if len(main) else main
    )


def _between(start: CovariateFit, end: CovariateFit, share: float) -> CovariateFit:
    return CovariateFit(
        start.intercept + share * (end.intercept - start.intercept),
        start.coefficients + share * (end.coefficients - start.coefficients),
        start.main_effects + share * (end.main_effects - start.main_effects),
    )
