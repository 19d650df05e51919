"""The locked model and the held-out scores of a `RiskEndpoint`, as tables."""

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.layers import layer_of
from oncostrata.analyses.regression.alternatives.scores import alternative_scores
from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.learners import blocks_learner
from oncostrata.analyses.regression.score_parts import GROUPS, feature_groups
from oncostrata.analyses.regression.scoring import COVARIATES_ALONE, ERROR_VARIANCE, PREDICTOR, SCORE_SPREAD
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.regression.training import Training
from oncostrata.methods.blocks import Blocks
from oncostrata.methods.learners import CovariatesAlone
from oncostrata.methods.linear_fit import LinearFit
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.penalised.evidence import PRIOR_VARIANCE
from oncostrata.methods.penalised.fit import PenalisedFit


def fit(endpoint: RiskEndpoint, data: CohortData, settings: RegressionSettings) -> tuple[Locked, Tables]:
    """The part of a locked model, and the tables, that every such analysis has."""
    training = Training.of(endpoint, data, settings)
    fitted = training.fit()
    predictor, alone = training.locked(fitted), training.locked(training.fit(CovariatesAlone()))
    values = fitted.genes.values(training.values)
    tables = {endpoint.name: _terms(predictor, values.std(axis=0))}
    if isinstance(fitted.details, PenalisedFit):
        tables[f"{endpoint.name}_curve"] = _curve(fitted.details)
    elif fitted.details:
        tables[f"{endpoint.name}_blocks"] = pd.DataFrame(fitted.details.variances)
    learner = "signature" if data.signature else settings.learner
    names, score = predictor.features.names, predictor.score(data.matrix, data.patients)
    return {
        "learner": learner,
        PREDICTOR: predictor.to_dict(),
        COVARIATES_ALONE: alone.to_dict(),
        ERROR_VARIANCE: _error_variance(training, fitted),
        SCORE_SPREAD: [float(score.mean()), float(score.std())],
        GROUPS: feature_groups(names, values, layer_of(pd.Index(names), data.layers)),
    }, tables


def _error_variance(training: Training, fitted: LinearFit) -> float:
    """Under the default learner's posterior. Another score errs further by its distance from that learner's."""
    reference, values, clinical = fitted, training.values, training.outcome.clinical
    if not isinstance(training.learner, Blocks):
        reference = training.fit(blocks_learner(training.data, training.features))
    distance = fitted.linear_predictor(values, clinical) - reference.linear_predictor(values, clinical)
    return (reference.details.error_variance if reference.details else PRIOR_VARIANCE) + float(distance.var())


def cross_validate(endpoint: RiskEndpoint, data: CohortData, settings: RegressionSettings) -> Tables:
    """The main table has each patient's held-out ``score``, ``feature_score`` and ``clinical_score``."""
    training = Training.of(endpoint, data.with_every_covariate(), settings)
    found = training.cross_validate()
    scheme = training.scheme(CovariatesAlone())
    alone = scheme.held_out(training.values[:, :0], training.outcome, seed=data.seed, executor=SERIAL)
    scores = {
        "sample": training.data.matrix.columns.astype(str),
        "score": found.held_out.score[0],
        "feature_score": found.held_out.feature_score[0],
        "clinical_score": alone.score[0],
    }
    return {endpoint.name: pd.DataFrame(scores), **found.tables, **alternative_scores(endpoint, training)}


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
    if features.limits is not None:
        for name, limits in zip(("lower_limit", "upper_limit"), features.limits, strict=True):
            columns[name] = [*[np.nan] * (1 + len(clinical)), *np.where(np.isinf(limits), np.nan, limits)]
    return pd.DataFrame(columns)


def _curve(fit: PenalisedFit) -> pd.DataFrame:
    chosen = np.arange(len(fit.lambdas)) == fit.deviance.argmin()
    columns = {"lambda": fit.lambdas, "deviance": fit.deviance, "standard_error": fit.standard_error, "chosen": chosen}
    return pd.DataFrame(columns).assign(converged=fit.converged)
