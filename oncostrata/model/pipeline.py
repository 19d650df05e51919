"""From new patients' files to values on a model's scale."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from oncostrata.assays.base import Normalized, Raw, Reference, Request, assay
from oncostrata.genes.choice import GENE_CHOICE, by_gene
from oncostrata.study.settings.cohort import CohortFile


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


def in_genes(normalized: Normalized, reference: Reference) -> Normalized:
    """A row for each gene, if the reference holds a choice of features."""
    if (choice := reference.get(GENE_CHOICE)) is None:
        return normalized
    measured = None if normalized.measured is None else by_gene(normalized.measured, choice)
    return replace(normalized, matrix=by_gene(normalized.matrix, choice), measured=measured)
