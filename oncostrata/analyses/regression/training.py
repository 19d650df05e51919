"""Filtering, fitting and cross-validating a training cohort, from tables to tables.

Given its `Endpoint`, most of these are functions of `oncostrata.analyses.base.Analysis` as they stand.
"""

from concurrent.futures import Executor

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.regression.endpoint import Endpoint, Outcome
from oncostrata.analyses.regression.learners import CovariatesAlone, Given, learner_of
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, PREDICTOR
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.signatures.held_out import held_out_signature
from oncostrata.evaluation.discovery import Discovery, discover, discovery_tables
from oncostrata.evaluation.linear import HeldOut, LinearScheme
from oncostrata.methods.covariates import learn_covariates
from oncostrata.methods.filtering import filter_table
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.penalised import PenalisedFit


def eligible(
    endpoint: Endpoint[Outcome],
    patients: pd.DataFrame,
    covariates: tuple[str, ...],
    settings: RegressionSettings,
    *,
    training: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return endpoint.eligible(patients, covariates, training)


def filter_features(endpoint: Endpoint[Outcome], data: CohortData, settings: RegressionSettings) -> Tables:
    return {endpoint.name: _filtered(data.matrix, settings)}


def planning_data(
    endpoint: Endpoint[Outcome], data: CohortData, settings: RegressionSettings
) -> tuple[np.ndarray, Outcome]:
    """Patients x the kept features, and their outcome."""
    return kept_features(data.matrix, settings)[1], training_outcome(endpoint, data)


def _filtered(matrix: pd.DataFrame, settings: RegressionSettings) -> pd.DataFrame:
    return filter_table(matrix, most=settings.max_features, control_prefix=settings.control_prefix)


def kept_features(matrix: pd.DataFrame, settings: RegressionSettings) -> tuple[pd.Index, np.ndarray]:
    """Their names, and patients x those features. The filter sees no outcome, so the folds need not repeat it."""
    kept = matrix[_filtered(matrix, settings)["kept"].to_numpy()]
    if kept.empty:
        cause = f"There is no feature to train on, once those that start with {settings.control_prefix!r} are dropped"
        raise refuse(cause, "Check the features' ids, and `control_prefix`")
    return kept.index, np.ascontiguousarray(kept.to_numpy(dtype=float).T)


def _training_features(data: CohortData, settings: RegressionSettings) -> tuple[pd.Index, np.ndarray]:
    if data.signature:
        return pd.Index(data.signature.features), data.signature.values(data.matrix)
    return kept_features(data.matrix, settings)


def training_outcome(endpoint: Endpoint[Outcome], data: CohortData) -> Outcome:
    return endpoint.outcome_of(data.patients, learn_covariates(data.patients, data.covariates))


def fit(endpoint: Endpoint[Outcome], data: CohortData, settings: RegressionSettings) -> tuple[Locked, Tables]:
    """The part of a locked model, and the tables, that every such analysis has."""
    covariates, outcome = learn_covariates(data.patients, data.covariates), training_outcome(endpoint, data)
    names, features = _training_features(data, settings)
    fitted = learner_of(settings, data.signature).fit(features, outcome, seed=data.seed, executor=data.executor)
    predictor = fitted.locked(names, covariates)
    alone = CovariatesAlone().fit(features, outcome, seed=data.seed).locked(names, covariates)
    tables = {endpoint.name: _terms(predictor, features[:, fitted.used].std(axis=0))}
    if fitted.penalised:
        tables[f"{endpoint.name}_curve"] = _curve(fitted.penalised)
    learner = "signature" if data.signature else settings.learner
    return {"learner": learner, PREDICTOR: predictor.to_dict(), COVARIATES_ALONE: alone.to_dict()}, tables


def training_test(
    features: np.ndarray, outcome: Outcome, settings: RegressionSettings, *, seed: int, executor: Executor | None
) -> Discovery:
    """The score test and the nested cross-validation, for patients x the kept ``features``."""
    learner = learner_of(settings)
    scheme: LinearScheme[Outcome] = LinearScheme(learner, settings.outer_folds)
    prepared = learner.prepared(features, executor)
    return discover(prepared, outcome, outcome.contributions(), scheme, seed=seed, executor=executor)


def signature_held_out(data: CohortData, outcome: Outcome, settings: RegressionSettings) -> HeldOut:
    """The folds refit the slope and the covariates of ``data.signature``."""
    assert data.signature is not None
    scheme: LinearScheme[Outcome] = LinearScheme(Given(data.signature), settings.outer_folds)
    return held_out_signature(scheme, data.signature, data.matrix, outcome, seed=data.seed)


def cross_validate(endpoint: Endpoint[Outcome], data: CohortData, settings: RegressionSettings) -> Tables:
    """The main table has each patient's held-out ``score``, ``feature_score`` and ``clinical_score``."""
    (names, features), outcome = _training_features(data, settings), training_outcome(endpoint, data)
    if data.signature:
        held_out, tables = signature_held_out(data, outcome, settings), {}
    else:
        discovery = training_test(features, outcome, settings, seed=data.seed, executor=data.executor)
        held_out, tables = discovery.held_out, discovery_tables(endpoint.name, discovery, data.matrix.loc[names])
    # The same seed gives the same folds, so that the two models are compared like with like.
    scheme: LinearScheme[Outcome] = LinearScheme(CovariatesAlone(), settings.outer_folds)
    alone = scheme.held_out(features[:, :0], outcome, seed=data.seed, executor=SERIAL)
    scores = {
        "sample": data.matrix.columns.astype(str),
        "score": held_out.score[0],
        "feature_score": held_out.feature_score[0],
        "clinical_score": alone.score[0],
    }
    return {endpoint.name: pd.DataFrame(scores), **tables}


def _terms(predictor: LinearModel, feature_sds: np.ndarray) -> pd.DataFrame:
    """The features come in order of falling absolute weight per standard deviation."""
    clinical, features = predictor.clinical, predictor.features
    columns = {
        "term": ["intercept", *clinical.names, *features.names],
        "kind": ["intercept", *["clinical"] * len(clinical), *["feature"] * len(features)],
        "coefficient": [predictor.intercept, *clinical.coefficients, *features.coefficients],
        "mean": [np.nan, *clinical.means, *features.means],
        "coefficient_per_sd": [*[np.nan] * (1 + len(clinical)), *features.coefficients * feature_sds],
    }
    return pd.DataFrame(columns)


def _curve(fit: PenalisedFit) -> pd.DataFrame:
    chosen = np.arange(len(fit.lambdas)) == fit.deviance.argmin()
    columns = {"lambda": fit.lambdas, "deviance": fit.deviance, "standard_error": fit.standard_error, "chosen": chosen}
    return pd.DataFrame(columns).assign(converged=fit.converged)
