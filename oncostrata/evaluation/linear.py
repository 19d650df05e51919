"""Held-out scores of any learner whose score is a clinical part plus a feature part."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar, cast

import numpy as np

from oncostrata._support.errors import InputError
from oncostrata.evaluation.nested import Fold, cross_validate
from oncostrata.methods.coexpression.dictionary import Dictionary
from oncostrata.methods.cox_lasso import stratified_folds
from oncostrata.methods.outcomes import Effect


class Endpoint(Protocol):
    """Patients' outcomes with their clinical terms."""

    @property
    def clinical(self) -> np.ndarray: ...

    @property
    def strata(self) -> np.ndarray: ...

    def __len__(self) -> int: ...

    def take(self, rows: np.ndarray) -> Self: ...


Y = TypeVar("Y", bound=Endpoint)
Y_in = TypeVar("Y_in", bound=Endpoint, contravariant=True)


class LinearFit(Protocol):
    @property
    def used(self) -> np.ndarray:
        """The positions of the features that have a weight."""

    def score_parts(self, features: np.ndarray, clinical: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each patient's clinical part, and feature part centred on the training set."""


class Learner(Protocol[Y_in]):
    def fit(self, features: np.ndarray, outcome: Y_in, *, seed: int) -> LinearFit:
        """Every step that sees the outcome, on one thread. Raises `InputError` if there is no finite fit."""

    def effect(self, feature_score: np.ndarray, outcome: Y_in) -> Effect:
        """What the feature score adds to the covariates."""


@dataclass(frozen=True)
class HeldOut:
    """Each array of patients is draws x patients, from the fold that did not see that patient."""

    score: np.ndarray
    feature_score: np.ndarray
    """g: the feature part, centred and scaled on its training set."""
    training_median: np.ndarray
    z: np.ndarray
    """The effect's Wald z in each draw. The folds depend on each other's patients, so it has no p-value of its own."""
    selection_share: np.ndarray
    """For each feature, the share of the folds that selected it."""
    folds: int
    empty_folds: int
    failed_folds: int
    """Folds with no finite fit of the unpenalised terms; they score everyone zero, and count as empty."""
    effects: tuple[Effect, ...] = ()
    """One for each draw."""

    @property
    def statistic(self) -> float:
        return float(self.z.mean())


@dataclass(frozen=True)
class FoldScores:
    score: np.ndarray
    feature_score: np.ndarray
    training_median: float
    used: np.ndarray
    failed: bool = False


@dataclass(frozen=True)
class LinearScheme(Generic[Y]):
    """Stratified folds, drawn ``draws`` times. See `oncostrata.evaluation.nested.Scheme`."""

    learner: Learner[Y]
    fold_count: int
    draws: int = 1

    def folds(self, outcome: Y, rng: np.random.Generator) -> list[Fold]:
        count, folds = min(self.fold_count, len(outcome)), []
        for draw in range(self.draws):
            numbers = stratified_folds(outcome.strata, count, rng)
            folds += [Fold(np.flatnonzero(numbers == fold), int(rng.integers(2**63)), draw) for fold in range(count)]
        return folds

    def refit(self, fold: Fold, features: np.ndarray, outcome: Y) -> FoldScores:
        training = np.delete(np.arange(len(outcome)), fold.held_out)
        try:
            fit = self.learner.fit(features[training], outcome.take(training), seed=fold.seed)
        except InputError:
            # The cohort was checked, but a fold or a permutation can leave a rare level without events.
            nothing = np.zeros(len(fold.held_out))
            return FoldScores(nothing, nothing, 0.0, np.empty(0, dtype=int), failed=True)
        clinical_part, feature_part = fit.score_parts(features, outcome.clinical)
        score = clinical_part + feature_part
        feature_score = feature_part[fold.held_out] / (feature_part[training].std() or 1)
        return FoldScores(score[fold.held_out], feature_score, float(np.median(score[training])), fit.used)

    def statistic(self, folds: Sequence[Fold], results: Sequence[FoldScores], outcome: Y) -> float:
        """The mean z; zero where nothing was selected, and NaN if a fit or an effect could not be estimated."""
        scores = self._by_patient(folds, [result.feature_score for result in results], outcome)
        effects = [self.learner.effect(row, outcome) for row in scores]
        lost = any(
            np.isnan(effect.coefficient) and np.ptp(row) > 0 for effect, row in zip(effects, scores, strict=True)
        )
        return np.nan if lost or any(result.failed for result in results) else float(np.mean([e.z for e in effects]))

    def held_out(
        self, features: np.ndarray | Dictionary, outcome: Y, *, seed: int, executor: Executor | None = None
    ) -> HeldOut:
        """For patients x ``features``. A dictionary can stand in for them: the learner is then given its rows."""
        rng, rows = np.random.default_rng([seed, 0]), cast(np.ndarray, features)
        count = features.genes if isinstance(features, Dictionary) else features.shape[1]
        folds, results = cross_validate(self, rows, outcome, rng, executor=executor, label="Held-out folds")
        score, feature_score, median = (
            self._by_patient(folds, [getattr(result, name) for result in results], outcome)
            for name in ("score", "feature_score", "training_median")
        )
        effects = tuple(self.learner.effect(row, outcome) for row in feature_score)
        selections = np.bincount(np.concatenate([result.used for result in results]), minlength=count)
        return HeldOut(
            score,
            feature_score,
            median,
            z=np.array([effect.z for effect in effects]),
            selection_share=selections / len(folds),
            folds=len(folds),
            empty_folds=sum(not len(result.used) for result in results),
            failed_folds=sum(result.failed for result in results),
            effects=effects,
        )

    def _by_patient(self, folds: Sequence[Fold], values: Sequence[np.ndarray | float], outcome: Y) -> np.ndarray:
        joined = np.empty((self.draws, len(outcome)))
        for fold, its in zip(folds, values, strict=True):
            joined[fold.draw, fold.held_out] = its
        return joined
