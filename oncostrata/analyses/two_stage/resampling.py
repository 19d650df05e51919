"""Step 8: what the classifier says of patients that it has not seen."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from oncostrata._support.parallel import stream
from oncostrata.evaluation.nested import Fold, refitted_test
from oncostrata.evaluation.permutation import PermutationTest
from oncostrata.methods.design import Design
from oncostrata.methods.folds import in_patient_order, rows_of_each
from oncostrata.methods.two_stage.model import fit_stages, fit_two_stage
from oncostrata.methods.two_stage.settings import TwoStageSettings


@dataclass(frozen=True)
class Resampling:
    """A cohort, and how to fit and resample it."""

    values: np.ndarray
    labels: np.ndarray
    settings: TwoStageSettings
    seed: int = 0
    grouping: Design | None = None
    """The batches, within which the ``values`` are already centred, and the patients."""

    @property
    def design(self) -> Design:
        return Design(self.values[:, :0]) if self.grouping is None else self.grouping

    def folds(self) -> list[np.ndarray]:
        """The rows held out in each fold."""
        return _folds(self.labels, self.values.shape[1], self.settings, self.seed, self.design)

    def without(self, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values and labels of all other patients."""
        kept = ~self.design.with_same_patients(held)
        return self.values[kept], self.labels[kept]

    def accuracy(self, probability: np.ndarray) -> float:
        return float(np.mean((probability > self.settings.threshold) == self.labels))


def _folds(labels: np.ndarray, genes: int, settings: TwoStageSettings, seed: int, design: Design) -> list[np.ndarray]:
    count = settings.fold_count(design.patient_count, genes)
    if count == design.patient_count:
        return rows_of_each(design.patient_numbers)
    return rows_of_each(design.folds(labels, count, np.random.default_rng([seed, 2])))


@dataclass(frozen=True)
class Refitting:
    """See `oncostrata.evaluation.nested.PermutedScheme`. The folds follow from the cohort's seed and the labels."""

    settings: TwoStageSettings
    seed: int
    genes: int
    design: Design

    @classmethod
    def of(cls, training: Resampling) -> "Refitting":
        return cls(training.settings, training.seed, training.values.shape[1], training.design)

    def folds(self, outcome: np.ndarray, rng: np.random.Generator) -> list[Fold]:
        return [Fold(held) for held in _folds(outcome, self.genes, self.settings, self.seed, self.design)]

    def refit(self, fold: Fold, features: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        return _refitted(fold.held_out, Resampling(features, outcome, self.settings, grouping=self.design))

    def redrawn(self, outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return outcome[self.design.permutation(rng)]

    def statistic(self, folds: Sequence[Fold], results: Sequence[np.ndarray], outcome: np.ndarray) -> float:
        probability = in_patient_order([fold.held_out for fold in folds], results)
        return float(np.mean((probability > self.settings.threshold) == outcome))


def fixed_probability(training: Resampling, *, executor: Executor | None = None) -> np.ndarray:
    """Held-out probabilities with genes and scores fixed on all patients. They saw every label, so this flatters."""
    folds = training.folds()
    scores = fit_two_stage(training.values, training.labels, training.settings).scores(training.values)
    on_scores = replace(training, values=scores)
    return in_patient_order(folds, stream(_stages_refitted, folds, on_scores, executor=executor))


def accuracy_test(training: Resampling, observed: float, *, executor: Executor | None = None) -> PermutationTest:
    """How often the refitted accuracy reaches ``observed`` when the labels are shuffled within batches."""
    return refitted_test(
        Refitting.of(training),
        training.values,
        training.labels,
        observed=observed,
        repeats=training.settings.permutations,
        seed=training.seed,
        executor=executor,
    )


def leave_pair_out(training: Resampling, *, executor: Executor | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a negative and a positive patient of one batch, and their probabilities from a model without both.

    An AUC from pooled leave-one-out probabilities is biased low, as each patient's absence moves the prevalence away
    from their class; within a pair, both are ranked by the same model.
    """
    negatives, positives = np.flatnonzero(~training.labels), np.flatnonzero(training.labels)
    batches = training.design.batch_numbers
    possible = np.flatnonzero(batches[negatives, None] == batches[positives])
    random = np.random.default_rng([training.seed, 3])
    drawn = possible[
        np.sort(random.choice(len(possible), min(len(possible), training.settings.auc_pairs), replace=False))
    ]
    pairs = np.column_stack([negatives[drawn // len(positives)], positives[drawn % len(positives)]])
    results = stream(_refitted, list(pairs), training, executor=executor, label="Leaving pairs out")
    return pairs, np.array(list(results)).reshape(-1, 2)


def _refitted(held: np.ndarray, training: Resampling) -> np.ndarray:
    return fit_two_stage(*training.without(held), training.settings).probability(training.values[held])


def _stages_refitted(held: np.ndarray, on_scores: Resampling) -> np.ndarray:
    return fit_stages(*on_scores.without(held), on_scores.settings).probability(on_scores.values[held])
