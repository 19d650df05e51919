"""The power of a discovery: plant an effect in a random gene's neighbourhood, and count what the score test finds.

Simulated studies of one size share their matrix and their critical value, so all of them cost a few matrix products.
See docs/how-to/planning.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.score_test import batched_statistic
from oncostrata.evaluation.totals import POWER, Totals
from oncostrata.methods.coexpression.dictionary import blocks, build_dictionary
from oncostrata.methods.contributions import Adjustment, Contributions, standardise
from oncostrata.methods.design import Design
from oncostrata.methods.shrunken_gaussian import ShrunkenGaussian
from oncostrata.simulation.planted import draw_labels, draw_survival, neighbourhood

CENTRES = 60
TRIALS = 300
MOST_FEATURES = 2500
LARGEST_EFFECT = math.log(100)
_NULL_TRIALS = 999
_BISECTIONS = 5


@dataclass(frozen=True)
class SimulatedFeatures:
    """The features that the simulation works on: all, or the planted neighbourhoods and a sample of the rest."""

    values: np.ndarray
    """Patients x features."""
    centres: np.ndarray
    """The columns around which effects are planted."""
    counts: np.ndarray
    """How many of the cohort's features each column stands for, so that the test pays for searching them all."""

    @classmethod
    def of(cls, features: np.ndarray, *, seed: int, most: int = MOST_FEATURES) -> Self | None:
        """From patients x ``features``; None if none varies."""
        varying = np.flatnonzero(np.ptp(features, axis=0) > 0)
        if not len(varying):
            return None
        rng = np.random.default_rng([seed, 20])
        genes = np.vstack([standardise(features[:, varying[b]].T)[0].astype(np.float32) for b in blocks(len(varying))])
        centres = np.resize(rng.permutation(len(genes)), CENTRES)
        if len(genes) <= most:
            return cls(genes.T, centres, np.ones(len(genes)))
        planted = np.union1d(centres, [neighbourhood(row)[0] for row in genes[centres] @ genes.T])
        rest = np.setdiff1d(np.arange(len(genes)), planted)
        sample = rng.choice(rest, most - len(planted), replace=False)
        counts = np.concatenate([np.ones(len(planted)), np.full(len(sample), len(rest) / len(sample))])
        return cls(genes[np.concatenate([planted, sample])].T, np.searchsorted(planted, centres), counts)

    @cached_property
    def _gaussian(self) -> ShrunkenGaussian:
        return ShrunkenGaussian.fit(self.values)

    def draw(self, patients: int, rng: np.random.Generator) -> np.ndarray:
        """The cohort's own patients, or new ones if it has too few: repeating them would understate the noise."""
        if patients <= len(self.values):
            return self.values[np.sort(rng.choice(len(self.values), patients, replace=False))]
        return self._gaussian.draw(patients, rng)


class SimulatedStudies:
    """Studies of ``patients`` with the cohort's event rate and allocation. The totals must hold some information."""

    def __init__(self, panel: SimulatedFeatures, totals: Totals, patients: int, *, alpha: float, seed: int) -> None:
        self.totals, self.patients, self.seed = totals, patients, seed
        rng = np.random.default_rng([seed, 21, patients])
        dictionary = build_dictionary(panel.draw(patients, rng), executor=SERIAL)
        genes = dictionary.columns(slice(dictionary.genes))
        sums = [signs @ genes[nearest] for nearest, signs in map(neighbourhood, genes[panel.centres] @ genes.T)]
        self.signals = np.resize(standardise(np.array(sums))[0], (TRIALS, patients))

        # The simulated covariates have no effect on the outcome. They only use up degrees of freedom.
        covariates = Design(rng.standard_normal((patients, totals.covariate_terms)))
        self.main_effects = Adjustment.of(Contributions(np.zeros(patients), np.ones(patients), covariates))
        # For benefit, the arm multiplies the signal in the outcome's model, and the residual in the score test.
        # For the other outcomes both factors are 1.
        self.half_treatment = self.centred_treatment = np.ones(patients)
        if totals.endpoint == "benefit":
            treated = rng.permutation(patients) < np.clip(round(totals.treated_share * patients), 1, patients - 1)
            self.half_treatment = treated - 0.5
            self.centred_treatment = self.main_effects.of_columns(self.half_treatment[None])[0]
        adjustment = Adjustment.of(Contributions(np.zeros(patients), self.centred_treatment**2, covariates))
        self.statistic = batched_statistic(dictionary, adjustment, panel.counts)
        null = self.statistic(self._residuals(np.zeros((_NULL_TRIALS, patients)), rng))
        self.critical_value = float(np.quantile(null, 1 - alpha, method="higher"))

    def power(self, effect: float) -> float:
        """Every effect meets the same random numbers, so that power rises smoothly with it."""
        rng = np.random.default_rng([self.seed, 22, self.patients])
        residuals = self._residuals(effect * self.signals * self.half_treatment, rng)
        return float((self.statistic(residuals) > self.critical_value).mean())

    def detectable_effect(self) -> float:
        """The effect that is found four times in five; infinite if even `LARGEST_EFFECT` is not."""
        # One standard error is too small even for a validation, and twelve are enough unless outcomes are very few.
        low = min(self.totals.standard_error(self.patients), LARGEST_EFFECT / 2)
        high, powers = min(12 * low, LARGEST_EFFECT), [0.0, 0.0]
        while (power := self.power(high)) < POWER:
            if high == LARGEST_EFFECT:
                return math.inf
            low, high, powers[0] = high, min(4 * high, LARGEST_EFFECT), power
        powers[1] = power
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * high)
            if (power := self.power(middle)) < POWER:
                low, powers[0] = middle, power
            else:
                high, powers[1] = middle, power
        return float(np.interp(POWER, powers, [low, high]))

    def _residuals(self, risk: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw outcomes for studies x patients at this log hazard or log odds, and fit the model without features."""
        share = self.totals.event_share
        if self.totals.endpoint == "labels":
            labels = draw_labels(risk.ravel(), share, rng).reshape(risk.shape)
            return labels - labels.mean(axis=1, keepdims=True)
        time, event = (
            values.reshape(risk.shape) for values in draw_survival(risk.ravel(), self.totals.events_alike, rng)
        )
        return self.main_effects.of_residuals(martingale_residuals(time, event)) * self.centred_treatment


def martingale_residuals(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """For studies x patients without tied times: each event less the Nelson-Aalen cumulative hazard."""
    order = np.argsort(time, axis=1)
    events = np.take_along_axis(event, order, axis=1)
    residuals = np.empty(time.shape)
    np.put_along_axis(residuals, order, events - (events / np.arange(time.shape[1], 0, -1)).cumsum(axis=1), axis=1)
    return residuals
