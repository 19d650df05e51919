"""The default learner: ridge regression in which the data choose a variance for each block of columns."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri, stdtrit

from oncostrata._support.parallel import one_blas_thread
from oncostrata.methods.learners import Learner
from oncostrata.methods.limits import NO_LIMITS, around_mean, wild_limits, within
from oncostrata.methods.linear_fit import GeneWeights, LinearFit
from oncostrata.methods.outcomes import Labels, Outcome, Survival
from oncostrata.methods.outcomes.base import CovariateFit
from oncostrata.methods.penalised.evidence import fit_by_evidence
from oncostrata.methods.penalised.outcomes import batches_as_terms, likelihood_of
from oncostrata.methods.penalised.problem import standardise

CLIPPED_AT = 3.0
CURVES = "the covariates' curves"


@dataclass(frozen=True)
class BlockVariance:
    block: str
    columns: int
    variance: float
    """The prior variance of the block's part of the score."""
    freedom: float
    """Its effective number of parameters."""


@dataclass(frozen=True)
class BlockDetails:
    variances: list[BlockVariance]
    error_variance: float
    """The posterior variance of a new patient's score, widened so that a normal 95% interval is Student's."""


@dataclass(frozen=True)
class Blocks(Learner):
    """The fit's ``details`` are `BlockDetails`. Each field has an entry for each feature."""

    names: np.ndarray
    """Of its block."""
    scaled: np.ndarray
    """False for one that is only centred, so that a rare mutation or amplification is not blown up."""
    calls: np.ndarray
    """True for one of a few whole numbers, which cannot be wild."""

    shrinks_curves: ClassVar[bool] = True

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        assert isinstance(outcome, Survival | Labels)
        limits = np.where(self.calls, NO_LIMITS, wild_limits(features))
        limits = np.where(self.scaled, around_mean(within(features, limits), CLIPPED_AT), limits)
        values = within(features, limits)
        with one_blas_thread(executor):
            weights, clinical, details = self._coefficients(values, outcome)
        genes = GeneWeights.by_size(values, weights, limits)
        means = outcome.clinical.mean(axis=0)
        rest = genes.part(features) + (outcome.clinical - means) @ clinical
        intercept = outcome.with_design(outcome.design.without_covariates()).fit_beside(rest).intercept
        return LinearFit(genes, CovariateFit(intercept, clinical), means, details)

    def _coefficients(
        self, values: np.ndarray, outcome: Survival | Labels
    ) -> tuple[np.ndarray, np.ndarray, BlockDetails]:
        """The features' and the covariates', on their own scales."""
        terms, curved = len(outcome.design.linear), np.flatnonzero(~outcome.design.linear)
        values, outcome, _ = batches_as_terms(values, outcome)
        likelihood, order = likelihood_of(outcome)
        features, clinical = standardise(values, order), standardise(outcome.clinical, order)

        # Only what the straight terms cannot do counts as a curve.
        straight = np.delete(np.arange(outcome.clinical.shape[1]), curved)
        lines = clinical.values[:, straight]
        explained = np.linalg.lstsq(lines, clinical.values[:, curved], rcond=None)[0]
        curves = standardise(clinical.values[:, curved] - lines @ explained + 1, np.arange(len(order)))

        varies = features.inverse_spreads > 0
        sizes = np.where(self.scaled, 1, 1 / np.where(varies, features.inverse_spreads, np.inf)) * varies
        members = {name: (self.names == name) & varies for name in dict.fromkeys(self.names[varies].tolist())}
        for columns in members.values():
            sizes[columns] /= np.linalg.norm(sizes[columns])
        blocks = {name: features.values[:, columns] * sizes[columns] for name, columns in members.items()}
        curve_size = 1 / np.sqrt(max(len(curved), 1))
        if len(curved):
            blocks[CURVES] = curves.values * curve_size

        free = np.column_stack([lines, np.ones(len(order))]) if likelihood.has_intercept else lines
        fit = fit_by_evidence(free, list(blocks.values()), likelihood)
        weights, slopes = np.zeros(len(sizes)), np.zeros(outcome.clinical.shape[1])
        for columns, coefficients in zip(members.values(), fit.coefficients[1:], strict=False):
            weights[columns] = coefficients
        if len(curved):
            slopes[curved] = fit.coefficients[-1] * curve_size * curves.inverse_spreads
        slopes[straight] = fit.coefficients[0][: len(straight)] - explained @ slopes[curved]
        variances = [
            BlockVariance(name, block.shape[1], float(variance), float(freedom))
            for (name, block), variance, freedom in zip(blocks.items(), fit.variances, fit.freedoms, strict=True)
        ]
        # The variances were estimated too, from about as many values as the blocks have effective parameters.
        widening = (stdtrit(fit.freedoms.sum() + 1, 0.975) / ndtri(0.975)) ** 2
        details = BlockDetails(variances, float(fit.error_variance * widening))
        return weights * sizes * features.inverse_spreads, (slopes * clinical.inverse_spreads)[:terms], details
