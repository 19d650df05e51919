"""Held-out scores of any learner whose score is a clinical part plus a feature part."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from oncostrata._support.errors import InputError
from oncostrata.evaluation.nested import Fold, cross_validate
from oncostrata.methods.coexpression.dictionary import Dictionary
from oncostrata.methods.effect import Effect
from oncostrata.methods.folds import rows_of_each
from oncostrata.methods.learners import Learner
from oncostrata.methods.outcomes import Outcome

_NEARLY_SEPARATED = math.log(50)


def fold_generator(seed: int) -> np.random.Generator:
    """Models that are cross-validated with one seed have the same folds."""
    return np.random.default_rng([seed, 0])


def held_out_effect(effects: Sequence[Effect]) -> Effect:
    """The mean over the draws of the folds in which it is known.

    The folds' models differ a little, which alone keeps the ratio finite where the features separate the outcomes. So
    one of over 50 per standard deviation counts as infinite.
    """
    if not (known := [effect for effect in effects if effect.known]):
        return Effect(math.nan, math.nan)
    mean = Effect(*np.mean([(effect.coefficient, effect.standard_error) for effect in known], axis=0).tolist())
    return replace(mean, infinite=any(effect.infinite for effect in known) or abs(mean.coefficient) > _NEARLY_SEPARATED)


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
class LinearScheme:
    """Stratified folds, drawn ``draws`` times. See `oncostrata.evaluation.nested.Scheme`."""

    learner: Learner
    fold_count: int
    draws: int = 1
    given: np.ndarray | None = None
    """Each patient's fold, in place of drawn ones."""

    def folds(self, outcome: Outcome, rng: np.random.Generator) -> list[Fold]:
        folds = []
        for draw in range(self.draws):
            numbers = outcome.design.folds(outcome.strata, self.fold_count, rng) if self.given is None else self.given
            folds += [Fold(rows, int(rng.integers(2**63)), draw) for rows in rows_of_each(numbers)]
        return folds

    def refit(self, fold: Fold, features: np.ndarray, outcome: Outcome) -> FoldScores:
        training = np.delete(np.arange(len(outcome)), fold.held_out)
        try:
            fit = self.learner.fit(features[training], outcome.take(training), seed=fold.seed)
        except InputError:
            # The cohort was checked, but a fold or a permutation can leave a rare level without events.
            nothing = np.zeros(len(fold.held_out))
            return FoldScores(nothing, nothing, 0.0, np.empty(0, dtype=int), failed=True)
        score, feature_part = fit.linear_predictor(features, outcome.clinical), fit.genes.part(features)
        feature_score = feature_part[fold.held_out] / (feature_part[training].std() or 1)
        return FoldScores(score[fold.held_out], feature_score, float(np.median(score[training])), fit.genes.positions)

    def statistic(self, folds: Sequence[Fold], results: Sequence[FoldScores], outcome: Outcome) -> float:
        """The mean z; zero where nothing was selected, and NaN if a fit or an effect could not be estimated."""
        scores = self._by_patient(folds, [result.feature_score for result in results], outcome)
        effects = [outcome.effect(row) for row in scores]
        lost = any(
            np.isnan(effect.coefficient) and np.ptp(row) > 0 for effect, row in zip(effects, scores, strict=True)
        )
        return np.nan if lost or any(result.failed for result in results) else float(np.mean([e.z for e in effects]))

    def held_out(
        self, features: np.ndarray | Dictionary, outcome: Outcome, *, seed: int, executor: Executor | None = None
    ) -> HeldOut:
        """For patients x ``features``. A dictionary can stand in for them: the learner is then given its rows."""
        rng, rows = fold_generator(seed), cast(np.ndarray, features)
        count = features.genes if isinstance(features, Dictionary) else features.shape[1]
        folds, results = cross_validate(self, rows, outcome, rng, executor=executor, label="Held-out folds")
        score, feature_score, median = (
            self._by_patient(folds, [getattr(result, name) for result in results], outcome)
            for name in ("score", "feature_score", "training_median")
        )
        effects = tuple(outcome.effect(row) for row in feature_score)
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

    def _by_patient(self, folds: Sequence[Fold], values: Sequence[np.ndarray | float], outcome: Outcome) -> np.ndarray:
        joined = np.empty((self.draws, len(outcome)))
        for fold, its in zip(folds, values, strict=True):
            joined[fold.draw, fold.held_out] = its
        return joined
