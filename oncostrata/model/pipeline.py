"""From new patients' files to values on a model's scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from oncostrata.analyses.scoring import without_imputed
from oncostrata.assays.base import Normalized, Raw, Reference, Request, assay, prefixed, unprefixed
from oncostrata.formats.genes.ids import find_ids
from oncostrata.genes.choice import GENE_CHOICE, by_gene, chosen
from oncostrata.methods import quality
from oncostrata.samples.layer_rows import layer_of_rows
from oncostrata.samples.new_samples import list_new_samples
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.layers import FIRST_LAYER, feature_prefix


@dataclass(frozen=True)
class Pipeline:
    """How files are read and brought to the model's scale: as the training cohort's were, or as a validator's."""

    spec: CohortFile
    reference: Reference
    """The normalisation reference, with that cohort's ``profile``, quality ``limits`` and any choice of features for
    genes."""
    layout: Path | None
    cohort_means: pd.Series | None = None
    """Of a validator that is centred on training."""
    cohort_deviations: pd.Series | None = None
    """Of one that is scaled too."""

    @property
    def known_features(self) -> list[str]:
        """As the files name them. Where features become genes, the profile has the genes and the choice the ids."""
        return list(self.reference.get(GENE_CHOICE, self.reference["profile"])["feature"])

    def own_tables(self) -> dict[str, pd.DataFrame]:
        """The reference without its further layers'."""
        prefixes = tuple(map(table_prefix, self.spec.layers))
        return {name: table for name, table in self.reference.items() if not name.startswith(prefixes)}

    def of_layer(self, layer: str) -> "Pipeline":
        return Pipeline(self.spec.of_layer(layer), unprefixed(table_prefix(layer), self.reference), None)


def table_prefix(layer: str) -> str:
    """Of a further layer's tables in a model's reference."""
    return f"layer--{layer}--"


def anonymous_reference(spec: CohortFile, reference: Reference, features: Sequence[str]) -> Reference:
    """With no sample's values in it, as far as each layer's assay can take them out. ``features`` are the model's."""
    whole = Pipeline(spec, reference, None)
    tables, used = whole.own_tables(), pd.Index(features, dtype=object)
    layers = layer_of_rows(used, spec.layers)
    if hasattr(method := assay(spec.data.kind), "without_samples"):
        tables = dict(method.without_samples(tables, _rows_behind(used[layers == FIRST_LAYER], tables)))
    for layer in spec.layers:
        own = whole.of_layer(layer)
        its = list(used[layers == layer].str.removeprefix(feature_prefix(layer)))
        tables |= prefixed(table_prefix(layer), anonymous_reference(own.spec, own.reference, its))
    return tables


def _rows_behind(features: pd.Index, reference: Reference) -> list[str]:
    """The ids under which a model's features are read. A validator may spell them otherwise, or measure genes."""
    rows = pd.Index(reference["profile"]["feature"])
    found = find_ids(list(features), list(rows))
    names = rows[found[found >= 0]]
    if GENE_CHOICE not in reference:
        return list(names)
    genes = chosen(reference[GENE_CHOICE])
    return list(genes.index[genes.isin(names)])


def new_samples(
    pipeline: Pipeline, files: Sequence[Path], *, layer: bool = False, **options: Any
) -> tuple[pd.DataFrame, Pipeline]:
    """`list_new_samples`, and the pipeline that reads them."""
    spec = pipeline.spec.model_copy(update={"data": pipeline.spec.data.expecting(pipeline.known_features)})
    return list_new_samples(files, spec, layer=layer, **options), replace(pipeline, spec=spec)


def normalize(samples: pd.DataFrame, pipeline: Pipeline) -> tuple[list[Normalized], list[str]]:
    """New samples on the model's scale, and the readers' notes on their files."""
    spec = pipeline.spec.data
    method = assay(spec.kind)
    # A table is one file with many samples, so several tables are read one by one.
    one_by_one = spec.assay.takes("file") or spec.assay.reads_sheet
    batches = [batch for _, batch in samples.groupby("path", sort=False)] if one_by_one else [samples]
    results, notes = [], []
    for batch in batches:
        with TemporaryDirectory() as folder:
            request = Request(
                batch.reset_index(drop=True), spec, pipeline.layout, Path(folder), None, pipeline.reference
            )
            tables, told = method.read(request)
            notes += [f"{batch['path'].iloc[0].name}: {note}" for note in told] if one_by_one else told
            raw = Raw(tables.__getitem__, tables["intensities"])
            results.append(in_genes(method.apply(raw, pipeline.reference, spec, executor=None), pipeline.reference))
    return results, notes


def quality_flags(batch: Normalized, pipeline: Pipeline) -> pd.DataFrame:
    """The samples that lie beyond the limits of the pipeline's cohort."""
    data, reference, metrics = pipeline.spec.data, pipeline.reference, batch.metrics
    if not data.assay.yes_or_no:
        # A pack fills the gaps outside its model in another way, and has to flag the same samples.
        measured = without_imputed(batch.matrix, batch.measured, fewest=0)
        metrics = metrics.assign(distance=quality.distances(measured, reference["profile"]).to_numpy())
    return quality.flag_arrays(metrics, reference["limits"], unit=data.assay.unit)


def in_genes(normalized: Normalized, reference: Reference) -> Normalized:
    """A row for each gene, if the reference holds a choice of features."""
    if (choice := reference.get(GENE_CHOICE)) is None:
        return normalized
    measured = None if normalized.measured is None else by_gene(normalized.measured, choice)
    return replace(normalized, matrix=by_gene(normalized.matrix, choice), measured=measured)
