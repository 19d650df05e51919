"""Cross-validation that refits every step which sees the outcome, and the same again under redrawn outcomes."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from oncostrata._support.parallel import SERIAL, stream
from oncostrata.evaluation.permutation import PermutationTest, permutation_test

Outcome = TypeVar("Outcome")
Result = TypeVar("Result")
Outcome_in = TypeVar("Outcome_in", contravariant=True)
Result_out = TypeVar("Result_out", covariant=True)


@dataclass(frozen=True)
class Fold:
    held_out: np.ndarray
    """The positions of the patients that this fold's model does not see."""
    seed: int = 0
    """For whatever the fit draws, such as its inner folds."""
    draw: int = 0
    """Which division of the patients it belongs to."""


class Scheme(Protocol[Outcome_in, Result_out]):
    """How an analysis is resampled. It travels to a cluster's workers, so it holds no lambda."""

    def folds(self, outcome: Outcome_in, rng: np.random.Generator) -> Sequence[Fold]: ...

    def refit(self, fold: Fold, features: np.ndarray, outcome: Outcome_in) -> Result_out:
        """Fit without the fold's patients, and score them."""


class PermutedScheme(Scheme[Outcome, Result], Protocol):
    def redrawn(self, outcome: Outcome, rng: np.random.Generator) -> Outcome:
        """The outcome as it might have been if the features told nothing."""

    def statistic(self, folds: Sequence[Fold], results: Sequence[Result], outcome: Outcome) -> float:
        """Higher is better; NaN if it cannot be estimated."""


def cross_validate(
    scheme: Scheme[Outcome, Result],
    features: np.ndarray,
    outcome: Outcome,
    rng: np.random.Generator,
    *,
    executor: Executor | None = None,
    label: str = "",
) -> tuple[Sequence[Fold], list[Result]]:
    """The folds, and each one's result, for patients x ``features``."""
    folds = scheme.folds(outcome, rng)
    return folds, list(stream(_refit, folds, scheme, features, outcome, executor=executor, label=label))


def refitted_test(
    scheme: PermutedScheme[Outcome, Result],
    features: np.ndarray,
    outcome: Outcome,
    *,
    observed: float,
    repeats: int,
    seed: int,
    executor: Executor | None = None,
) -> PermutationTest:
    """How often the cross-validated statistic reaches ``observed`` when everything is redone on a redrawn outcome."""
    return permutation_test(
        redrawn_statistic, scheme, features, outcome, observed=observed, repeats=repeats, seed=seed, executor=executor
    )


def redrawn_statistic(
    seed: np.random.SeedSequence, scheme: PermutedScheme[Outcome, Result], features: np.ndarray, outcome: Outcome
) -> float:
    rng = np.random.default_rng(seed)
    outcome = scheme.redrawn(outcome, rng)
    return scheme.statistic(*cross_validate(scheme, features, outcome, rng, executor=SERIAL), outcome)


def _refit(fold: Fold, scheme: Scheme[Outcome, Result], features: np.ndarray, outcome: Outcome) -> Result:
    return scheme.refit(fold, features, outcome)
