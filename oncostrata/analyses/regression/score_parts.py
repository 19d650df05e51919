"""The parts of a patient's score: each covariate, the main groups of co-expressed genes, and each layer's rest."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.methods.coexpression import coexpressed_groups
from oncostrata.methods.covariates import encode
from oncostrata.methods.limits import within
from oncostrata.methods.linear_model import LinearModel, Terms, covariates_of, feature_values
from oncostrata.study.settings.layers import FIRST_LAYER

GROUPS = "groups"
"""The locked model's key for `feature_groups`."""
_GROUPED, _MOST_GROUPS = 200, 5


def feature_groups(names: tuple[str, ...], values: np.ndarray, layers: np.ndarray) -> dict[str, Any]:
    """``titles``, and each feature's number among them. For patients x features, in order of falling weight."""
    titles = np.array([f"other features{'' if each == FIRST_LAYER else f' of {each}'}" for each in layers], object)
    groups = pd.factorize(layers[:_GROUPED] + coexpressed_groups(values[:, :_GROUPED]).astype(str))[0] if names else ()
    for group in np.unique(groups)[:_MOST_GROUPS]:
        members = np.flatnonzero(groups == group)
        titles[members] = listed([names[member] for member in members], 3).replace("'", "")
    numbers, distinct = pd.factorize(titles)
    return {"titles": list(distinct), "numbers": numbers.tolist()}


def score_parts(
    predictor: LinearModel, groups: Mapping[str, Any] | None, matrix: pd.DataFrame, patients: pd.DataFrame | None
) -> pd.DataFrame:
    """Samples x parts, each against the training mean. With the intercept they sum to the score."""
    samples, covariates = matrix.columns.astype(str), predictor.covariates
    clinical = encode(covariates, covariates_of(samples, patients, needed=bool(covariates)))
    owners = [covariate.name for covariate in covariates for _ in covariate.terms]
    names = list(predictor.features.names)
    titles = [groups["titles"][number] for number in groups["numbers"]] if groups else ["the features"] * len(names)
    values = np.hstack(
        [_each(predictor.clinical, clinical), _each(predictor.features, feature_values(matrix, names).T)]
    )
    return pd.DataFrame(values.T, [*owners, *titles], samples).groupby(level=0, sort=False).sum().T


def _each(terms: Terms, values: np.ndarray) -> np.ndarray:
    return (within(values, terms.limits) - terms.means) * terms.coefficients if len(terms) else values[:, :0]
