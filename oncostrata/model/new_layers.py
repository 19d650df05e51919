"""New patients' further layers, read and normalised as the model's own were."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from oncostrata._support.errors import listed, refuse, suggest
from oncostrata.assays.base import Normalized
from oncostrata.clinical.barcodes import patient_of
from oncostrata.formats.genes.ids import named_like
from oncostrata.model.pipeline import Pipeline, new_samples, normalize, quality_flags
from oncostrata.samples.layer_rows import joined, joined_measured, lacking_table

LayerFiles = Mapping[str, Sequence[Path]]


@dataclass
class NewLayers:
    values: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By layer, features x the samples that have it, under their ids in the first layer."""
    measured: dict[str, pd.DataFrame | None] = field(default_factory=dict)
    flags: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls, pipeline: Pipeline, files: LayerFiles, used: Collection[str], samples: Sequence[str], **options: Any
    ) -> Self:
        """The layers that the model has ``used``. Everyone lacks one that has no file."""
        for name in files.keys() - pipeline.spec.layers.keys():
            raise refuse(f"The model has no layer {name!r}", suggest(name, pipeline.spec.layers))
        found = cls()
        for name in (name for name in pipeline.spec.layers if name in used):
            own = pipeline.of_layer(name)
            found.values[name], found.measured[name] = pd.DataFrame(index=own.reference["profile"]["feature"]), None
            if files.get(name):
                found._add(name, own, files[name], samples, options)
            else:
                found.notes.append(f"The model uses the layer {name!r}: give its file with --layer {name}=FILE.")
        return found

    def _add(
        self, name: str, pipeline: Pipeline, files: Sequence[Path], samples: Sequence[str], options: dict[str, Any]
    ) -> None:
        own, pipeline = new_samples(pipeline, files, layer=True, **options)
        self.notes += own.attrs["notes"]
        own = own.assign(sample=_in_first_layer(own["sample"], samples))
        if strangers := list(own["source"][own["sample"].isna()]):
            self.notes.append(f"Samples of the layer {name!r} that are not in the first: {listed(strangers)}.")
        if (own := own.dropna(subset="sample")).empty:
            return
        batches, notes = normalize(own, pipeline)
        ids = pipeline.reference["profile"]["feature"]
        self.notes += notes
        self.values[name] = pd.concat([named_like(batch.matrix, ids) for batch in batches], axis=1, join="inner")
        if masks := [named_like(batch.measured, ids) for batch in batches if batch.measured is not None]:
            self.measured[name] = pd.concat([mask.groupby(level=0).any() for mask in masks], axis=1, join="inner")
        for batch in batches:
            flags = quality_flags(batch, pipeline)
            self.flags.append(flags.assign(reason=f"in the layer {name}, " + flags["reason"].astype(object)))

    def beside(self, first: Normalized) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame]:
        """The matrix of all layers, which of its values were measured, and who lacks which layer."""
        matrix, lacking = joined(first.matrix, self.values), lacking_table(first.matrix.columns, self.values)
        return matrix, joined_measured(matrix, first.measured, self.measured, lacking), lacking


def _in_first_layer(ids: pd.Series, samples: Sequence[str]) -> pd.Series:
    """The same id or, by barcode, the one sample of the same patient."""
    by_patient = pd.Series(list(samples), list(map(patient_of, samples)))
    by_patient = by_patient[~by_patient.index.duplicated(keep=False) & ~by_patient.isin(ids)]
    return ids.where(ids.isin(samples), ids.map(patient_of).map(by_patient))
