"""A label with two classes, with logistic regression that gives each batch an intercept."""

from typing import Self

import numpy as np

from oncostrata.methods.contributions import Contributions
from oncostrata.methods.design import Design, in_mixed_group
from oncostrata.methods.logistic_regression import LogisticFit, logistic_regression
from oncostrata.methods.outcomes.base import CovariateFit, Outcome, as_design


class Labels(Outcome):
    """Two classes.

    Parameters
    ----------
    label : array of patients
        True for the positive class.
    clinical : array of patients x clinical terms, or a whole Design

    Examples
    --------
    >>> outcome = Labels(np.array([0, 0, 1, 0, 1, 1], bool), np.empty((6, 0)))
    >>> outcome.effect(np.arange(6.0)).z > 0
    True
    """

    ratio, higher = "odds ratio", "the positive class"

    def __init__(self, label: np.ndarray, clinical: Design | np.ndarray) -> None:
        self.label, self.design = label, as_design(clinical)

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.label[rows], self.design.take(rows))

    def with_design(self, design: Design) -> Self:
        return type(self)(self.label, design)

    @property
    def strata(self) -> np.ndarray:
        return self.label.astype(int)

    @property
    def events(self) -> float:
        return float(np.bincount(self.strata, minlength=2).min())

    @property
    def comparable(self) -> bool:
        return bool(in_mixed_group(self.label, self.design.batch_numbers).any())

    def regress(self, columns: np.ndarray, offset: np.ndarray | None = None) -> LogisticFit:
        design = self.design
        return logistic_regression(
            columns, self.label, offset=offset, batches=design.batches, clusters=design.patients, weights=design.weights
        )

    def contributions(self, *scores: np.ndarray) -> Contributions:
        """Each label less its probability."""
        probabilities = self.regress(np.column_stack([self.clinical, *scores])).probabilities
        return Contributions(self.label - probabilities, probabilities * (1 - probabilities), self.design)

    def fit_beside(self, part: np.ndarray) -> CovariateFit:
        """The slopes hold within batches. The intercept is pooled, since a new patient's batch is a new one."""
        slopes = self.regress(self.clinical, part).last_step
        rest = part + (self.clinical - self.clinical.mean(axis=0)) @ slopes
        return CovariateFit(logistic_regression(self.clinical[:, :0], self.label, offset=rest).intercept, slopes)
