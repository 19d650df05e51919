"""A locked classifier applied to patients. See `oncostrata.analyses.base.Scoring`."""

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import Locked
from oncostrata.analyses.two_stage.locked import index_column, unlock


def features(model: Locked) -> list[str]:
    return list(model["features"])


def weights(model: Locked) -> pd.Series:
    """A gene's coefficients on the scores that the regression uses, itself or through the tree, which count alike."""
    used = set(model["terms"])
    if "index" in used:
        used |= {split["score"] for split in model["splits"]}
    scoring, _ = unlock(model)
    sizes = np.abs(scoring.coefficients[:, [name in used for name in model["scores"]]]).sum(axis=1)
    return pd.Series(sizes / scoring.deviations, index=model["features"], dtype=float)


def predict(model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
    """``sample``, ``index`` (missing if the tree did not split), ``probability`` and ``predicted``."""
    scoring, stages = unlock(model)
    scores = scoring.scores(gene_values(matrix, features(model)))
    probability = stages.probability(scores)
    return pd.DataFrame(
        {
            "sample": list(matrix.columns),
            "index": index_column(stages.tree, scores),
            "probability": probability,
            "predicted": probability > model["threshold"],
        }
    )


def gene_values(matrix: pd.DataFrame, genes: list[str]) -> np.ndarray:
    chosen = matrix.reindex(genes)
    if lacking := chosen.index[~np.isfinite(chosen).all(axis=1)].tolist():
        raise refuse(
            f"The classifier needs features that these samples lack: {listed(lacking)}",
            "Use arrays of the training cohort's platform, or train on the features that both have",
        )
    return chosen.to_numpy(np.float64).T
