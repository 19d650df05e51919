"""Step 2: the modified covariates of Tian et al. (2014), and which of them each variant penalises."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit.settings import Variant

VARIANTS: tuple[Variant, ...] = get_args(Variant)


@dataclass(frozen=True)
class ModifiedCovariates:
    columns: np.ndarray
    """Patients x columns: T/2 times (1, clinical terms, features), then any main effects."""
    penalty_factor: np.ndarray
    blocks: dict[str, slice]
    """Where ``treatment``, ``clinical``, ``feature``, ``clinical_main`` and ``feature_main`` lie; some are empty."""
    clinical_means: np.ndarray
    feature_means: np.ndarray


def modified_covariates(features: np.ndarray, patients: Benefit, variant: Variant) -> ModifiedCovariates:
    """``features`` is patients x features. They are centred first: raw log2 values times T are all nearly T itself."""
    if variant == "clinical_only":
        features = features[:, :0]
    terms, genes = patients.clinical.shape[1], features.shape[1]
    main = variant == "full_interaction"
    widths = {
        "treatment": 1,
        "clinical": terms,
        "feature": genes,
        "clinical_main": terms * main,
        "feature_main": genes * main,
    }
    ends = np.cumsum(list(widths.values()))
    blocks = {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}

    clinical_means, feature_means = patients.clinical.mean(axis=0), features.mean(axis=0)
    columns = np.empty((len(patients), ends[-1]))
    columns[:, 0] = 1
    np.subtract(patients.clinical, clinical_means, out=columns[:, blocks["clinical"]])
    np.subtract(features, feature_means, out=columns[:, blocks["feature"]])
    modified = blocks["feature"].stop
    if main:
        columns[:, modified:] = columns[:, 1:modified]
    columns[:, :modified] *= patients.half_treatment[:, None]

    penalty_factor = np.zeros(ends[-1])
    penalty_factor[blocks["feature"]] = penalty_factor[blocks["feature_main"]] = 1
    penalty_factor[blocks["clinical"]] = variant == "lasso"
    return ModifiedCovariates(columns, penalty_factor, blocks, clinical_means, feature_means)
