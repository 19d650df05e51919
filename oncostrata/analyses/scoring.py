"""The steps from normalised samples to scores, which `oncostrata.model.locked.LockedModel` puts in order."""

from collections.abc import Mapping, Sequence

import pandas as pd

from oncostrata.analyses.base import Locked, scorer
from oncostrata.methods.matrices import of_samples
from oncostrata.study import plugins

FEWEST_TO_ALIGN = 10
_CONSTANT = 1e-9


def model_features(models: Mapping[str, Locked]) -> list[str]:
    return list(dict.fromkeys(feature for name, model in models.items() for feature in scorer(name).features(model)))


def uses_features(name: str, model: Locked) -> bool:
    """Whether any feature moves the score."""
    return bool(scorer(name).weights(model).any())


def gives_risks(name: str) -> bool:
    """Whether the analysis predicts absolute risks, which a validator may find not to hold."""
    return hasattr(scorer(name), "recalibrated")


def weight_shares(name: str, model: Locked, training_profile: pd.DataFrame | None = None) -> pd.Series:
    """Each feature's share of the model's absolute weight, per training standard deviation if there is a profile."""
    weights = scorer(name).weights(model).abs()
    if training_profile is not None:
        weights = weights * training_profile.set_index("feature")["sd"].reindex(weights.index)
    return weights / (weights.sum() or 1)


def without_imputed(matrix: pd.DataFrame, measured: pd.DataFrame | None, fewest: int = 2) -> pd.DataFrame:
    """With gaps again, since imputed values distort a spread. A feature with under ``fewest`` others keeps them."""
    if measured is None or measured.to_numpy().all():
        return matrix
    known = measured.groupby(level=0).any().reindex(index=matrix.index, columns=matrix.columns, fill_value=True)
    known.loc[known.sum(axis=1) < fewest] = True
    return matrix.where(known)


def alignment(means: pd.Series, deviations: pd.Series | None, training_profile: pd.DataFrame) -> pd.DataFrame:
    """`centering_offsets` for a validator's means. With its standard deviations, also the ``factor`` that gives each
    feature the training cohort's."""
    offsets = centering_offsets(means, training_profile)
    if deviations is not None:
        offsets["training_sd"] = offsets["feature"].map(training_profile.set_index("feature")["sd"])
        offsets["cohort_sd"] = offsets["feature"].map(deviations)
        # In a constant feature there is only rounding error to stretch.
        offsets["factor"] = (offsets["training_sd"] / offsets["cohort_sd"]).where(offsets["cohort_sd"] > _CONSTANT, 1.0)
    return offsets


def centering_offsets(cohort_means: pd.Series, training_profile: pd.DataFrame) -> pd.DataFrame:
    """What to add to each shared feature so that the cohort has the training cohort's means."""
    offsets = training_profile[["feature", "mean"]].rename(columns={"mean": "training_mean"})
    offsets = offsets.assign(cohort_mean=offsets["feature"].map(cohort_means)).dropna().reset_index(drop=True)
    return offsets.assign(offset=offsets["training_mean"] - offsets["cohort_mean"])


def aligned(matrix: pd.DataFrame, offsets: pd.DataFrame) -> pd.DataFrame:
    """A feature without an offset, such as a mutation, stays as it is."""
    rows = offsets.set_index("feature").reindex(matrix.index)
    if "factor" not in rows:
        return matrix.add(rows["offset"].fillna(0), axis=0)
    centred = matrix.sub(rows["cohort_mean"].fillna(0), axis=0)
    return centred.mul(rows["factor"].fillna(1), axis=0).add(rows["training_mean"].fillna(0), axis=0)


def imputes_covariates(name: str, model: Locked) -> bool:
    """Whether the model fills in a missing covariate. Models locked before that was possible do not."""
    imputes = getattr(scorer(name), "imputes_covariates", None)
    return bool(imputes and imputes(model))


def scorable(name: str, model: Locked, patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    """Scoring needs no outcome, but a model with covariates needs every one that it cannot impute."""
    if plugins.ANALYSES[name].uses_covariates and not imputes_covariates(name, model):
        return patients.dropna(subset=list(covariates))
    return patients


def score(name: str, model: Locked, version: str, matrix: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    values = of_samples(matrix.loc[scorer(name).features(model)], patients["sample"])
    return scorer(name).predict(model, values, patients.reset_index(drop=True)).assign(model_version=version)
