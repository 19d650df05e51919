"""A cohort's further layers, as its own assets read them."""

from dataclasses import replace

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.analyses.layers import Layer
from oncostrata.analyses.scoring import FEWEST_TO_ALIGN
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.rosters import LAYER_GROUPINGS, by_sample, outliers, processing
from oncostrata.formats.tables.parquet import matrix_table
from oncostrata.methods.quality import fit_profile
from oncostrata.samples.layer_rows import LAYERS_MEASURED, in_layer, joined, lacking_table, layer_of_rows

LACKING = "lacking"
"""The table of `normalized_matrix` with each ``sample`` and ``layer`` that it lacks."""


def layer_views(step: Step) -> dict[str, Step]:
    """Each reads as that layer's own partition would, and what it reads is recorded as this step's lineage."""
    return {layer.layer: replace(step, cohort=layer) for layer in step.study.layers(step.cohort.name)}


def join_layers(step: Step, first: pd.DataFrame, profile: pd.DataFrame, result: Result) -> None:
    """Add the layers' features to the ``result`` of `normalized_matrix`."""
    layers, profiles, rows, groupings = {}, [profile], [], []
    fewest = min(FEWEST_TO_ALIGN, first.shape[1])  # The means of fewer would give their values away.
    for name, view in layer_views(step).items():
        values = view.input("normalized_matrix").matrix()
        layers[name] = values = values.loc[:, values.columns.isin(first.columns.difference(outliers(view)))]
        if values.shape[1] < fewest:
            cause = f"The layer {name!r} has {values.shape[1]} of the samples of `data`, and needs {fewest}"
            raise refuse(cause, "Check its ids, or remove it", file=step.cohort.path, place=f"layers.{name}")
        profiles.append(fit_profile(in_layer(name, values)))
        barcodes = by_sample(view.input("sample_list"), "barcodes").drop(columns="patient", errors="ignore")
        groupings.append(pd.concat([barcodes, processing(view)], axis=1).add_suffix(f" in the layer {name}"))
        rows.append((name, view.cohort.spec.data.assay.title, len(values), first.shape[1] - values.shape[1]))
        result.metadata[f"{name}: features"], result.metadata[f"{name}: samples"] = values.shape
    lacking = lacking_table(first.columns, layers)
    patterns = "without " + lacking.groupby("sample")["layer"].agg(" and ".join)
    known = pd.concat([each.reindex(first.columns) for each in groupings], axis=1)
    known.insert(0, LAYERS_MEASURED, patterns.reindex(first.columns, fill_value="every layer"))
    result.tables |= {
        "matrix": matrix_table(joined(first, layers)),
        "profile": pd.concat(profiles, ignore_index=True),
        "layers": pd.DataFrame(rows, columns=["layer", "kind", "features", "lacking"]),
        LACKING: lacking,
        LAYER_GROUPINGS: known.rename_axis("sample").reset_index(),
    }


def layers_of(step: Step, matrix: pd.DataFrame) -> dict[str, Layer]:
    declared = step.training.spec.layers
    names = layer_of_rows(matrix.index, declared)
    lacking = lacking_layers(step)
    return {
        name: Layer(matrix.index[names == name], spec.measures, list(lacking["sample"][lacking["layer"] == name]))
        for name, spec in declared.items()
    }


def lacking_layers(step: Step) -> pd.DataFrame:
    return (
        step.input("normalized_matrix").table(LACKING) if step.cohort.spec.layers else lacking_table(pd.Index([]), {})
    )
