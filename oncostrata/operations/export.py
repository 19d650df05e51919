"""A stored table as a file for other programs."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oncostrata import __version__
from oncostrata._support.errors import refuse
from oncostrata.formats.objects.h5ad import write_h5ad
from oncostrata.formats.tables.export import replacing, write_table
from oncostrata.operations.outputs import require_safe_output
from oncostrata.operations.tables import StoredTable, stored_table
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def export_table(
    study: LoadedStudy, store: Store, asset: str, cohort: str, output: Path, *, table: str | None = None
) -> StoredTable:
    """Write the named table, or else the asset's main one, in the format that the name of ``output`` ends in."""
    stored = stored_table(study, store, asset, cohort, table)
    require_safe_output(study, store, output)
    if output.suffix.lower() == ".h5ad":
        return _export_anndata(study, store, stored, output)
    write_table(stored.frame, output)
    return stored


def _export_anndata(study: LoadedStudy, store: Store, stored: StoredTable, output: Path) -> StoredTable:
    """A matrix, with the clinical table beside it. The result is stale if either is."""
    manifest, cohort = stored.partition.manifest, study.cohort(stored.partition.manifest.cohort)
    if stored.name not in ("matrix", "intensities") or stored.frame.columns[0] != "feature":
        cause = f"An .h5ad file holds a matrix of features and samples, and the table {stored.name!r} is none"
        raise refuse(cause, "Export it as .csv or .parquet, or export normalized_matrix", file=output)
    matrix = stored.frame.set_index("feature")
    samples = pd.DataFrame(index=matrix.columns.rename("sample"))
    if cohort.spec.clinical and store.current("clinical_table", cohort.name):
        clinical = stored_table(study, store, "clinical_table", cohort.name)
        samples = samples.join(clinical.frame.set_index("sample"))
        stored = replace(stored, state=clinical.state) if stored.state.current else stored
    about = {
        **manifest.model_dump(include={"asset", "cohort", "version"}),
        "release": __version__,
        "simulated": cohort.spec.simulated,
        "use": "For research, not for treating patients.",
    }
    with replacing(output) as draft:
        write_h5ad(matrix, samples, about, draft)
    return stored
