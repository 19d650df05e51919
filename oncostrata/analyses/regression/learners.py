"""From a learner's name to the learner, for some features of a cohort."""

from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData
from oncostrata.analyses.layers import are_calls, layer_of
from oncostrata.methods.blocks import Blocks
from oncostrata.methods.learners import Coexpression, Learner, Penalised
from oncostrata.study.settings.layers import FIRST_LAYER


def named_learner(settings: Any, data: CohortData, features: pd.Index) -> Learner:
    if settings.learner == "coexpression":
        return Coexpression()
    if settings.learner == "blocks":
        return blocks_learner(data, features)
    return Penalised(settings.learner, settings.folds, _calls(data, features))


def _calls(data: CohortData, features: pd.Index) -> np.ndarray:
    """Not within batches, where a call is no whole number any more."""
    return are_calls(data.matrix.to_numpy(dtype=float)[data.matrix.index.get_indexer(features)])


def blocks_learner(data: CohortData, features: pd.Index) -> Blocks:
    layers, calls = layer_of(features, data.layers), _calls(data, features)
    measures = {FIRST_LAYER: data.measures} | {name: layer.measures for name, layer in data.layers.items()}
    scaled = np.isin(layers, [name for name, kind in measures.items() if kind == "expression"])
    # In a layer of both sorts, the calls are on another scale than the rest, and so form a block of their own.
    apart = calls & np.isin(layers, list(set(layers[scaled & ~calls])))
    return Blocks(np.where(apart, layers + " (calls)", layers), scaled & ~calls, calls)
