"""The benefit of a treatment: how its effect on an outcome changes with a score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oncostrata.methods.contributions import Adjustment, Contributions
from oncostrata.methods.design import Design, in_mixed_group
from oncostrata.methods.logistic_regression import logistic_regression
from oncostrata.methods.outcomes.base import CovariateFit, Outcome, UnpenalisedFit
from oncostrata.methods.outcomes.labels import Labels
from oncostrata.methods.outcomes.survival import Survival


@dataclass(frozen=True)
class Benefit(Outcome):
    """An outcome in two arms. A score's effect is its interaction with treatment: a high score means less benefit.

    Parameters
    ----------
    outcome : Survival or Labels
        A label is True for the unfavourable class.
    treated : array of patients
        True in the treated arm.
    observational : bool
        If treatment was not randomised, regressions are weighted by 1 / P(own arm), with robust errors.
    propensity_clip : float
        A modelled P(treated) is kept this far from 0 and 1.

    Examples
    --------
    >>> survival = Survival(np.arange(1.0, 5.0), np.ones(4, bool), np.empty((4, 0)))
    >>> Benefit(survival, np.array([True, False, False, False])).arm_weights.round(2)
    array([4.  , 1.33, 1.33, 1.33])
    """

    outcome: Survival | Labels
    treated: np.ndarray
    observational: bool = False
    propensity_clip: float = 0.05

    higher = "less benefit from treatment"

    @property
    def ratio(self) -> str:  # type: ignore[override]
        return f"interaction {self.outcome.ratio}"

    @property
    def design(self) -> Design:  # type: ignore[override]
        return self.outcome.design

    @property
    def survival(self) -> Survival:
        assert isinstance(self.outcome, Survival)
        return self.outcome

    @property
    def time(self) -> np.ndarray:
        return self.survival.time

    @property
    def event(self) -> np.ndarray:
        return self.survival.event

    @property
    def wrapped(self) -> Outcome:
        return self.outcome

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, outcome=self.outcome.take(rows), treated=self.treated[rows])

    def with_design(self, design: Design) -> Self:
        return replace(self, outcome=self.outcome.with_design(design))

    @property
    def half_treatment(self) -> np.ndarray:
        """T / 2, with T = +1 for the treated and -1 for controls."""
        return self.treated - 0.5

    @property
    def strata(self) -> np.ndarray:
        """Arm by event, numbered so that the events are adjacent and get dealt evenly over folds."""
        return 2 * self.outcome.strata + self.treated

    @property
    def events(self) -> float:
        """Half of them, since each clinical term enters twice: by itself, and times treatment."""
        return self.outcome.events / 2

    @property
    def comparable(self) -> bool:
        both_arms = in_mixed_group(self.treated, self.design.batch_numbers)
        return bool(both_arms.any()) and self.outcome.take(both_arms).comparable

    @cached_property
    def propensity(self) -> np.ndarray:
        """P(treated): the arm's share if randomised, else by logistic regression on the covariates and batches."""
        if not self.observational:
            return np.full(len(self), self.treated.mean())
        return logistic_regression(self.clinical, self.treated, batches=self.design.batches).probabilities

    @property
    def arm_weights(self) -> np.ndarray:
        """1 / P(own arm), which makes any cohort resemble a 1:1 trial. An arm's share is known, and is not clipped."""
        clip = self.propensity_clip if self.observational else 0
        chance = self.propensity.clip(clip, 1 - clip)
        return 1 / np.where(self.treated, chance, 1 - chance)

    def redrawn(self, rng: np.random.Generator) -> Self:
        """With arms as they might have been. Permuting an observational cohort's would also erase its confounding."""
        if not self.observational:
            return replace(self, treated=self.treated[self.design.permutation(rng)])
        chances = rng.random(self.design.patient_count)[self.design.patient_numbers]
        return replace(self, treated=chances < self.propensity)

    def varies_with_covariates(self) -> bool:
        """Whether the treatment's effect evidently does, which `redrawn` arms would not repeat."""
        columns, terms = self.columns(np.zeros(len(self)), self.clinical)[:, 2:], self.clinical.shape[1]
        return terms > 0 and self._evident_share(columns, columns[:, :-terms]) > 0

    def _weights(self) -> np.ndarray:
        return self.arm_weights if self.observational else np.ones(len(self))

    def regress(self, columns: np.ndarray, offset: np.ndarray | None = None) -> UnpenalisedFit:
        weights = self.arm_weights if self.observational else None
        return self.outcome.with_design(replace(self.design, weights=weights)).regress(columns, offset)

    def columns(self, score: np.ndarray, clinical: np.ndarray) -> np.ndarray:
        """T/2 x g, g, T/2, the clinical terms, and T/2 x the clinical terms.

        g is centred within batches, or a treatment that works better in one centre would pass for an interaction.
        """
        half, clinical = self.half_treatment, clinical - clinical.mean(axis=0)
        centred = self.design.within_batches(score) - score.mean()
        if np.ptp(centred) <= 1e-12 * np.abs(score).max():
            centred = np.zeros(len(score))
        return np.column_stack([half * centred, centred, half, clinical, half[:, None] * clinical])

    def contributions(self, *scores: np.ndarray) -> Contributions:
        """From the regression on T, the covariates, T x covariates and any prognostic ``scores``.

        The residual is multiplied by T less its linear fit on the covariates and batches, weighted by the
        information. That keeps prognosis from passing for benefit when the arms are unequal, when treatment has an
        overall effect, and when the covariates decided who was treated, so an observational cohort needs no weights.
        """
        terms = self.columns(np.zeros(len(self)), self.clinical)[:, 2:]
        plain = self.outcome.with_design(replace(self.design, clinical=terms, curved=None)).contributions(*scores)
        information = plain.variances if isinstance(self.outcome, Labels) else self.event - plain.residuals
        treatment = Adjustment.of(Contributions(plain.residuals, information, self.design)).of_columns(
            2 * self.half_treatment[None]
        )[0]
        return Contributions(treatment * plain.residuals, plain.variances * treatment**2, self.design)

    def fit_beside(self, part: np.ndarray) -> CovariateFit:
        columns = self.columns(part, self.clinical)
        terms = self.regress(columns[:, 1:], columns[:, 0]).last_step
        main_effects, interactions = np.split(terms[2:], 2)
        # `columns` centres the part on these patients, and its own means may have come from more. The intercept
        # takes up the difference.
        return CovariateFit(float(terms[1] - part.mean()), interactions, np.append(terms[0], main_effects))
