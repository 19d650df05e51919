"""A matrix whose rows come from several layers."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.study.settings.layers import FIRST_LAYER, feature_prefix

LAYERS_MEASURED = "set of layers"
"""The grouping of samples by the layers that they lack."""


def layer_of_rows(rows: pd.Index, layers: Collection[str]) -> np.ndarray:
    names = np.full(len(rows), FIRST_LAYER, dtype=object)
    for layer in layers:
        names[rows.astype(str).str.startswith(feature_prefix(layer))] = layer
    return names


def first_layer(matrix: pd.DataFrame, layers: Collection[str]) -> pd.DataFrame:
    return matrix[layer_of_rows(matrix.index, layers) == FIRST_LAYER] if layers else matrix


def in_layer(layer: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Under the names that they have beside other layers'."""
    return rows.set_axis(feature_prefix(layer) + rows.index.astype(str))


def joined(first: pd.DataFrame, layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For the samples of the ``first`` layer. One that lacks another stands at that layer's mean here."""
    if len(clashing := first.index[layer_of_rows(first.index, layers) != FIRST_LAYER]):
        raise refuse(f"The features {listed(clashing, 3)} start with a layer's name", "Give the layer another name")
    parts = [first]
    for layer, values in layers.items():
        own = values.reindex(columns=first.columns)
        parts.append(in_layer(layer, own.where(own.notna(), own.mean(axis=1).fillna(0), axis=0)))
    return pd.concat(parts).rename_axis(first.index.name) if layers else first


def lacking_table(samples: pd.Index, layers: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """``sample`` and ``layer`` for each layer that a sample lacks."""
    rows = [(sample, layer) for layer, values in layers.items() for sample in samples.difference(values.columns)]
    return pd.DataFrame(rows, columns=["sample", "layer"], dtype=object)


def with_lacking(matrix: pd.DataFrame, lacking: pd.DataFrame, stand_in: pd.Series | bool) -> pd.DataFrame:
    """With ``stand_in``, which may be by feature, in each layer that a sample lacks."""
    matrix = matrix.copy()
    for layer, samples in lacking.groupby("layer")["sample"]:
        rows, columns = layer_of_rows(matrix.index, [str(layer)]) == layer, matrix.columns.isin(samples)
        value = stand_in if isinstance(stand_in, bool) else stand_in.reindex(matrix.index[rows]).to_numpy()[:, None]
        matrix.loc[rows, columns] = np.broadcast_to(value, (rows.sum(), columns.sum()))
    return matrix


def joined_measured(
    matrix: pd.DataFrame, first: pd.DataFrame | None, layers: Mapping[str, pd.DataFrame | None], lacking: pd.DataFrame
) -> pd.DataFrame | None:
    """Which values of a `joined` matrix were measured, from what each layer's assay says of its own."""
    if not layers:
        return first
    parts, names = [] if first is None else [first], layer_of_rows(matrix.index, layers)
    for layer, own in layers.items():
        known = pd.DataFrame() if own is None else in_layer(layer, own).groupby(level=0).any()
        rows = known.reindex(index=matrix.index[names == layer], columns=matrix.columns, fill_value=True)
        parts.append(with_lacking(rows.astype(bool), lacking, stand_in=False))
    return pd.concat([part.reindex(columns=matrix.columns, fill_value=True) for part in parts])
