"""How a cohort is built: its covariates, batches, patients, weights and follow-up. Fits, folds and measures use it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from oncostrata.methods.folds import stratified_folds


@dataclass(frozen=True)
class Design:
    """Everything about the samples that is neither a feature nor the outcome that is modelled.

    Parameters
    ----------
    clinical : array of samples x terms
        Numbers, and indicators of categories. There may be no term.
    batches : array of samples, optional
        Each sample's centre, plate or other batch. Only samples of one batch are compared.
    patients : array of samples, optional
        Each sample's patient, where some have several. They share a fold and a sign, and errors are clustered.
    weights : array of samples, optional
        Case weights, with which errors are robust.
    curved : array of terms, optional
        True for a term that bends a spline.
    entry : array of samples, optional
        The time after which each was at risk, where some joined late.
    competing : array of samples, optional
        True where a competing event ended the follow-up. A hazard takes that as censoring, and a risk does not.

    Examples
    --------
    >>> design = Design(np.empty((4, 0)), batches=np.array(["A", "A", "B", "B"]))
    >>> design.within_batches(np.array([1.0, 3.0, 11.0, 13.0]))
    array([6., 8., 6., 8.])
    """

    clinical: np.ndarray
    batches: np.ndarray | None = None
    patients: np.ndarray | None = None
    weights: np.ndarray | None = None
    curved: np.ndarray | None = None
    entry: np.ndarray | None = None
    competing: np.ndarray | None = None

    def __post_init__(self) -> None:
        # Both become numbers from 0. One batch is none, and so are patients who have one sample each.
        batches, patients = _numbered(self.batches), _numbered(self.patients)
        if batches is not None and not batches.any():
            batches = None
        if patients is not None and patients.max(initial=-1) + 1 == len(patients):
            patients = None
        object.__setattr__(self, "batches", batches)
        object.__setattr__(self, "patients", patients)
        if self.entry is not None:  # One who is there from the start is at risk at time 0 too.
            late = self.entry > 0
            object.__setattr__(self, "entry", np.where(late, self.entry, -np.inf) if late.any() else None)

    def __len__(self) -> int:
        return len(self.clinical)

    @property
    def batch_numbers(self) -> np.ndarray:
        return np.zeros(len(self), int) if self.batches is None else self.batches

    @property
    def patient_numbers(self) -> np.ndarray:
        return np.arange(len(self)) if self.patients is None else self.patients

    @property
    def patient_count(self) -> int:
        return int(self.patient_numbers.max(initial=-1)) + 1

    @property
    def linear(self) -> np.ndarray:
        """True for each term that bends no spline."""
        return np.ones(self.clinical.shape[1], bool) if self.curved is None else ~self.curved

    def take(self, rows: np.ndarray) -> Self:
        by_sample = {name: values for name, values in vars(self).items() if values is not None and name != "curved"}
        return replace(self, **{name: values[rows] for name, values in by_sample.items()})

    def straight(self) -> Self:
        """With every numeric covariate as a line."""
        return self if self.linear.all() else replace(self, clinical=self.clinical[:, self.linear], curved=None)

    def without_covariates(self) -> Self:
        return replace(self, clinical=self.clinical[:, :0], curved=None)

    def within_batches(self, values: np.ndarray) -> np.ndarray:
        """Samples x anything, with each batch moved to the mean of all."""
        if self.batches is None:
            return values
        return values - (group_means(values, self.batches) - values.mean(axis=0))[self.batches]

    def between_batches(self) -> np.ndarray:
        """Terms x the combinations of straight terms that vary only between batches, like a centre's histology."""
        varying = self.linear & (np.ptp(self.clinical, axis=0) > 0)
        if self.batches is None or not varying.any():
            return np.empty((len(varying), 0))
        terms = self.clinical[:, varying]
        within = (self.within_batches(terms) - terms.mean(axis=0)) / terms.std(axis=0)
        variances, vectors = np.linalg.eigh(within.T @ within / len(self))
        return np.eye(len(varying))[:, varying] / terms.std(axis=0) @ vectors[:, variances < 1e-10]

    def folds(self, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each sample's fold, balanced over ``strata`` in each batch. There are fewer if the patients are."""
        first = np.unique(self.patient_numbers, return_index=True)[1]
        cells = strata * (self.batch_numbers.max() + 1) + self.batch_numbers
        return stratified_folds(cells[first], min(count, len(first)), rng)[self.patient_numbers]

    def signs(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws x samples of +1 or -1, one sign for each patient."""
        return rng.choice([-1, 1], (draws, self.patient_count)).take(self.patient_numbers, axis=1)

    def permutation(self, rng: np.random.Generator) -> np.ndarray:
        """The rows in a random order that keeps each in its batch, and a patient's several samples among themselves."""
        patients = self.patient_numbers
        own_block = np.where(np.bincount(patients)[patients] > 1, patients + 1, 0)
        blocks = self.batch_numbers * (len(self) + 1) + own_block
        shuffled, rows = rng.permutation(len(self)), np.empty(len(self), int)
        rows[np.argsort(blocks, kind="stable")] = shuffled[np.argsort(blocks[shuffled], kind="stable")]
        return rows

    def with_same_patients(self, rows: np.ndarray) -> np.ndarray:
        """True for these rows, and for every other sample of their patients."""
        return np.isin(self.patient_numbers, self.patient_numbers[rows])


def group_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Groups x anything, from samples x anything and each sample's group, which is a number from 0."""
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return (group_sums(values, groups).T / np.bincount(groups)).T


def indicators(groups: np.ndarray) -> np.ndarray:
    """Samples x every group but the first."""
    return (groups[:, None] == np.unique(groups)[1:]).astype(float)


def in_mixed_group(marked: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """True for each sample whose group has both marked samples and others."""
    counts = np.bincount(groups, marked)
    return ((counts > 0) & (counts < np.bincount(groups)))[groups]


def _numbered(labels: np.ndarray | None) -> np.ndarray | None:
    return None if labels is None else np.unique(labels, return_inverse=True)[1]
