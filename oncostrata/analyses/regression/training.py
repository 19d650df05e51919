"""Filtering, fitting and cross-validating a training cohort, whatever its outcome and learner."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import SERIAL, one_blas_thread
from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.layers import layer_of
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.evaluation.discovery import discover, discovery_tables
from oncostrata.evaluation.linear import HeldOut, LinearScheme
from oncostrata.methods.covariates import Covariate
from oncostrata.methods.filtering import filter_table
from oncostrata.methods.learners import Given, Learner
from oncostrata.methods.limits import widened
from oncostrata.methods.linear_fit import LinearFit
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.outcomes import Outcome
from oncostrata.methods.panel import Panel


def filter_features(endpoint: Endpoint, data: CohortData, settings: Any) -> Tables:
    return {endpoint.name: _filtered(data.within_batches(), data, settings)}


def planning_data(endpoint: Endpoint, data: CohortData, settings: Any) -> tuple[np.ndarray, Outcome]:
    """Patients x the kept features, and their outcome."""
    training = Training.of(endpoint, replace(data.with_every_covariate(), signature=None), settings)
    return training.values, training.outcome


def _filtered(matrix: pd.DataFrame, data: CohortData, settings: Any) -> pd.DataFrame:
    layers, variances = layer_of(matrix.index, data.layers), data.pooled_variances
    return filter_table(
        matrix, most=settings.max_features, control_prefix=settings.control_prefix, layers=layers, variances=variances
    )


@dataclass(frozen=True)
class CrossValidation:
    held_out: HeldOut
    p: float | None
    """The verdict's, if the model has features."""
    tables: Tables
    """Those of the test."""


@dataclass(frozen=True)
class Training:
    """A cohort as a learner sees it."""

    name: str
    data: CohortData
    settings: Any
    learner: Learner
    covariates: tuple[Covariate, ...]
    outcome: Outcome
    features: pd.Index
    values: np.ndarray
    """Patients x ``features``, within batches."""

    @classmethod
    def of(cls, endpoint: Endpoint, data: CohortData, settings: Any, *, filtered: bool = True) -> Self:
        """With a given signature's features, or else those that pass the filter, or else all but the controls.

        The filter sees no outcome, so the folds need not repeat it.
        """
        matrix = data.within_batches()
        if data.signature:
            matrix = matrix.loc[list(data.signature.features)]
        else:
            table = _filtered(matrix, data, settings)
            filtered |= data.pooled_variances is not None  # A fold of a pool cannot tell which features vary most.
            matrix = matrix[(table["kept"] if filtered else ~table["control"]).to_numpy()]
        if matrix.empty:
            cause = (
                f"There is no feature to train on, once those that start with {settings.control_prefix!r} are dropped"
            )
            raise refuse(cause, "Check the features' ids, and `control_prefix`")
        values = np.ascontiguousarray(matrix.to_numpy(dtype=float).T)
        learner = Given(data.signature) if data.signature else endpoint.learner(settings, data, matrix.index)
        if settings.panel:
            learner = Panel(learner, settings.panel)
        return cls(endpoint.name, data, settings, learner, *endpoint.modelled(data, settings), matrix.index, values)

    def fit(self, learner: Learner | None = None) -> LinearFit:
        return (learner or self.learner).fit(
            self.values, self.outcome, seed=self.data.seed, executor=self.data.executor
        )

    def locked(self, fit: LinearFit) -> LinearModel:
        if (genes := fit.genes).limits is not None and self.outcome.design.batches is not None:
            measured = self.data.matrix.loc[self.features[genes.positions]].to_numpy(dtype=float).T
            limits = widened(genes.limits, self.values[:, genes.positions], measured)
            fit = replace(fit, genes=replace(genes, limits=limits))
        return fit.locked(self.features, self.covariates)

    def scheme(self, learner: Learner | None = None) -> LinearScheme:
        """The same folds for any learner. For a model of risk, a pool's members are left out in turn."""
        members = None if self.outcome.wrapped else self.data.members
        given = pd.factorize(members)[0] if members is not None and members.nunique() > 2 else None
        return LinearScheme(learner or self.learner, self.settings.outer_folds, self.settings.fold_draws, given)

    def held_out(self) -> HeldOut:
        executor = self.data.executor
        prepared = self.learner.prepared(self.values, executor)
        with one_blas_thread(executor):
            return self.scheme().held_out(prepared, self.outcome, seed=self.data.seed, executor=executor)

    def cross_validate(self) -> CrossValidation:
        """By the score test or, for a given signature, as in a validator. The patients must be complete cases."""
        data, scheme = self.data, self.scheme()
        if not data.signature:
            found = discover(self.values, self.outcome, scheme, seed=data.seed, executor=data.executor)
            matrix = pd.DataFrame(self.values.T, self.features)
            tables = discovery_tables(self.name, found, matrix)
            tables[f"{self.name}_genes"] = data.allowing_for_the_pick(tables[f"{self.name}_genes"])
            return CrossValidation(found.held_out, found.p, tables)
        # The folds refit the slope and the covariates. None changes g, so its effect is that in the entire cohort.
        held_out = scheme.held_out(self.values, self.outcome, seed=data.seed, executor=SERIAL)
        score, draws = data.signature.score(self.values), scheme.draws
        effect = self.outcome.effect(score, alpha=self.settings.alpha)
        held_out = replace(
            held_out, feature_score=np.tile(score, (draws, 1)), z=np.full(draws, effect.z), effects=(effect,) * draws
        )
        return CrossValidation(held_out, effect.p if effect.known else None, {})
