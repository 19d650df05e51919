"""New patients' files, named and paired with their sheet by the rules of the cohort that trained the model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError, Problems, listed, refuse
from oncostrata._support.fields import fold
from oncostrata.clinical.barcodes import read_barcode
from oncostrata.clinical.coding import code_covariates
from oncostrata.clinical.linking import link, tie_problems
from oncostrata.clinical.matching import Array, match_names
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.samples.listing import DYES, arrays_in, as_a_layer
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.data import DyeColumn


def list_new_samples(
    files: Sequence[Path],
    spec: CohortFile,
    *,
    sheet: Path | None = None,
    test_dye: str | None = None,
    sample_sheet: Path | None = None,
    layer: bool = False,
) -> pd.DataFrame:
    """``sample`` (the sheet's id, if it has the array), ``source``, ``path`` and ``dye``.

    ``attrs["notes"]`` says which samples were left out, where the cohort takes one tumour for each patient.
    """
    dye = test_dye or spec.data.test_dye
    dye_column = dye.column if isinstance(dye, DyeColumn) else None
    rows = _read_rows(sheet, spec.clinical, dye_column, files) if sheet and spec.clinical else None
    second = _second_sheet(spec.clinical, sample_sheet, rows)
    naming = second.rows if second else rows
    sheet_names = naming.array_names if naming else []
    # An assay that takes both tables and single samples' files takes either here, whichever its cohort had.
    tables = spec.data.assay.takes("file")
    arrays = [array for path in files for array in arrays_in(path, str(path), spec.data, sheet_names, tables=tables)]
    samples = pd.DataFrame([(a.source, a.source, Path(a.file)) for a in arrays], columns=["sample", "source", "path"])
    samples["dye"] = dye if isinstance(dye, str) else ""
    notes: list[str] = []
    by_barcode = (
        layer
        and spec.clinical
        and "match" not in spec.clinical.model_fields_set
        and any(read_barcode(array.source) for array in arrays)
    )
    if spec.clinical and arrays and (spec.clinical.by_patient or by_barcode):
        links = link(
            arrays, spec.clinical, rows, second, scanner_files=spec.data.assay.takes("files"), any_aliquot=layer
        )
        Problems([*links.problems, *tie_problems(links.ties, "Give one of them at a time")]).raise_if_any()
        notes, lines = links.notes, {specimen.array: specimen.line for specimen in links.taken}
        if not lines:
            raise refuse(f"No sample is left to score. {' '.join(notes)}", "The model is for tumours like its cohort's")
        for position, array in enumerate(arrays):
            if rows and (line := lines.get(array)) is not None:
                _take_row(samples, position, rows, line, dye_column)
        samples = samples[[array in lines for array in arrays]].reset_index(drop=True)
    elif rows:
        if layer and sheet and spec.clinical and spec.clinical.patient:
            rows = _by_patients_ids(rows, sheet, spec.clinical, arrays)
        _pair_with_rows(samples, arrays, rows, dye_column, scanner_files=spec.data.assay.takes("files"))
    if repeated := list(samples.loc[samples["sample"].duplicated(), "sample"].unique()):
        raise refuse(f"The sample id {listed(repeated)} is repeated", "Give each sample once")
    if spec.data.test_dye:
        samples["dye"] = samples["dye"].map(fold).map(DYES)
        if unknown := list(samples.loc[samples["dye"].isna(), "sample"]):
            remedy = "Add --test-dye Cy5 or Cy3, or --clinical SHEET with the training sheet's dye column"
            raise refuse(f"The test dye of {listed(unknown)} is not known", remedy)
    samples.attrs["notes"] = notes
    return samples


def _second_sheet(clinical: ClinicalSpec | None, path: Path | None, rows: Rows | None) -> SampleSheet | None:
    """Unless one is given: the file of the training sheet's name beside the clinical sheet, as the portals have it."""
    spec = clinical.samples if clinical else None
    if spec is None:
        if path:
            raise refuse("The model's cohort has no clinical.samples", "Leave out --samples", file=path)
        return None
    if path is None and rows and (beside := rows.path.with_name(Path(spec.file).name)).is_file():
        path = beside
    # As in the clinical sheet, `only` chooses the cohort and not whom a model may score.
    return SampleSheet(path, spec.model_copy(update={"only": {}, "worksheet": None})) if path else None


def _by_patients_ids(rows: Rows, sheet: Path, clinical: ClinicalSpec, arrays: list[Array]) -> Rows:
    """The same rows, naming a layer's samples by the column of patients if that is what the layer goes by."""
    with suppress(InputError):
        by_patient = _read_rows(sheet, clinical.model_copy(update={"file_column": clinical.patient}), None)
        if as_a_layer(clinical, arrays, rows.array_names, by_patient.array_names).file_column:
            return by_patient
    return rows


def _take_row(samples: pd.DataFrame, position: int, rows: Rows, line: int, dye_column: str | None) -> None:
    samples.loc[position, "sample"] = rows.column(rows.spec.sample)[line]
    if dye_column:
        samples.loc[position, "dye"] = rows.column(dye_column)[line]


def _read_rows(sheet: Path, clinical: ClinicalSpec, dye_column: str | None, files: Sequence[Path] = ()) -> Rows:
    spec = ClinicalSpec(file=str(sheet), sample=clinical.sample, file_column=clinical.file_column)
    rows = Rows(sheet, spec, filter(None, [clinical.file_column, dye_column]), data_files=files)
    rows.problems.raise_if_any()
    return rows


def _pair_with_rows(
    samples: pd.DataFrame, arrays: list[Array], rows: Rows, dye_column: str | None, *, scanner_files: bool
) -> None:
    clinical = rows.spec
    names = rows.column(clinical.file_column or clinical.sample)
    matches = match_names(names, arrays, scanner_files=scanner_files)
    positions = {array: number for number, array in enumerate(arrays)}
    first_lines: dict[Array, int] = {}
    for line, name in names.items():
        for array in matches.arrays.get(name, []):
            if first_lines.setdefault(array, line) != line:
                cells = names.loc[[first_lines[array], line]]
                rows.complain(cells, f"Several rows name the array {array.source!r}", "Give each its own")
            _take_row(samples, positions[array], rows, line, dye_column)
    # An array that no row names keeps its file's id, which must not make it pass for that patient.
    ids, unnamed = rows.column(clinical.sample), {array.source for array in arrays if array not in first_lines}
    mistaken = ids[ids.isin(unnamed)]
    rows.complain(mistaken, f"The row of {listed(mistaken)} names another file than that id's", "Correct it")
    rows.problems.raise_if_any()


def with_covariates(samples: pd.DataFrame, sheet: Path, clinical: ClinicalSpec, needed: list[str]) -> pd.DataFrame:
    """Each sample must have a row, with a value of each covariate that is ``needed``."""
    rows = code_covariates(sheet, clinical)
    patients = samples[["sample"]].merge(rows, on="sample", how="left")
    if absent := list(patients.loc[~patients["sample"].isin(rows["sample"]), "sample"]):
        remedy = "Add it, or leave the sample out"
        if clinical.samples:
            remedy += ". If the row is there, name the sheet that links samples to patients with --samples"
        raise refuse(f"The sheet has no row for {listed(absent)}", remedy, file=sheet)
    if incomplete := list(patients.loc[patients[needed].isna().any(axis=1), "sample"]):
        cause = f"The sheet has no value of one of {listed(needed)} for {listed(incomplete)}"
        raise refuse(cause, "This model cannot impute a covariate: complete it, or leave the sample out", file=sheet)
    return patients
