"""Which layer of a cohort's data each feature belongs to, and which features are calls."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncostrata.study.settings.layers import FIRST_LAYER

_LARGEST_CALL = 2


@dataclass(frozen=True)
class Layer:
    features: Collection[str]
    measures: str = "expression"
    lacking: Collection[str] = ()
    """The samples that stand at its means."""


def layer_of(features: pd.Index, layers: Mapping[str, Layer]) -> np.ndarray:
    """Each one's name. A feature that none of the further ``layers`` has is in the first."""
    names = np.full(len(features), FIRST_LAYER, dtype=object)
    for name, layer in layers.items():
        names[features.isin(layer.features)] = name
    return names


def are_calls(values: np.ndarray) -> np.ndarray:
    """For features x samples: whole numbers from -2 to 2, but for the one mean that stands in for a lacking sample."""
    calls = (values.max(axis=1) <= _LARGEST_CALL) & (values.min(axis=1) >= -_LARGEST_CALL)
    small = values[calls]
    between = small != small.round()
    calls[calls] = small.max(axis=1, where=between, initial=-np.inf) <= small.min(axis=1, where=between, initial=np.inf)
    return calls
