"""Held-out scores of panels of several sizes, from one full model in each fold."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oncostrata._support.errors import InputError
from oncostrata.evaluation.linear import LinearScheme, fold_generator
from oncostrata.evaluation.nested import Fold, cross_validate
from oncostrata.methods.outcomes import Outcome
from oncostrata.methods.panel import panels


@dataclass(frozen=True)
class PanelSizes:
    """See `oncostrata.evaluation.nested.Scheme`."""

    full: LinearScheme
    sizes: Sequence[int]

    def folds(self, outcome: Outcome, rng: np.random.Generator) -> list[Fold]:
        return self.full.folds(outcome, rng)

    def refit(self, fold: Fold, features: np.ndarray, outcome: Outcome) -> np.ndarray:
        training = np.delete(np.arange(len(outcome)), fold.held_out)
        try:
            fit = self.full.learner.fit(features[training], outcome.take(training), seed=fold.seed)
        except InputError:  # as in `LinearScheme.refit`
            return np.zeros((len(self.sizes) + 1, len(fold.held_out)))
        fits = [*(replace(fit, genes=genes) for genes in panels(fit.genes, features[training], self.sizes)), fit]
        return np.array([each.linear_predictor(features, outcome.clinical)[fold.held_out] for each in fits])

    def scores(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> np.ndarray:
        """A row of the patients' scores for each size, and a last one for the full model."""
        scores, rng = np.empty((len(self.sizes) + 1, len(outcome))), fold_generator(seed)
        folds, results = cross_validate(self, features, outcome, rng, executor=executor, label="Panels of each size")
        for fold, result in zip(folds, results, strict=True):
            scores[:, fold.held_out] = result
        return scores
