"""The patients of a cohort whose features are markers in its sheet: who lacks one, and who was in training too."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.assays.base import sheet_assay
from oncostrata.clinical.coding import code_clinical
from oncostrata.samples.same_patients import same_patients, same_rows
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.clinical import DESIGN_COLUMNS, ClinicalSpec
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.data import DataSpec, SheetSource


def lacking_markers(path: Path, data: DataSpec) -> pd.Series:
    """By patient, in the sheet's order: the reason for leaving them out, or an empty text."""
    table = sheet_assay(data.kind).read_markers(path, data)[0].set_index("sample")
    gaps = table.isna()
    if gaps.any(axis=1).all():
        cause = f"No patient has a value of every marker. There are gaps in {listed(table.columns[gaps.any()])}"
        raise refuse(cause, "A missing marker is never imputed: complete the sheet, or check `missing`", file=path)
    names = [", ".join(table.columns[row]) for row in gaps.to_numpy()]
    return pd.Series([text and f"missing marker {text}" for text in names], index=table.index, dtype=object)


def for_new_patients(spec: CohortFile) -> CohortFile:
    """New patients' sheets have the cohort's headers and codes, but neither its subset, worksheet nor outcomes."""
    assert spec.clinical is not None
    clinical = ClinicalSpec(**spec.clinical.model_dump(include={"file", "sample", "missing", "decimal"}))
    return spec.model_copy(update={"data": spec.data.reading(SheetSource(clinical, {}, trains=False))})


def list_new_patients(files: Sequence[Path], data: DataSpec) -> pd.DataFrame:
    """``sample``, ``source`` and ``path`` for each row, and ``lacking`` as `lacking_markers` gives it."""
    tables = [lacking_markers(path, data).reset_index(name="lacking").assign(path=path) for path in files]
    patients = pd.concat(tables, ignore_index=True)
    if repeated := list(patients.loc[patients["sample"].duplicated(), "sample"].unique()):
        raise refuse(f"The patient id {listed(repeated)} is repeated", "Give each patient once")
    return patients.assign(source=patients["sample"])


def shared_sheet_patients(cohort: Cohort, other: Cohort) -> list[str]:
    """Those on the same line of one sheet, or whom their rows or their markers alone show to be in both cohorts."""
    (our_markers, ours), (their_markers, theirs) = _patients(cohort), _patients(other)
    if sheet_of(cohort) == sheet_of(other) and len(same_lines := ours["sample"][ours.index.isin(theirs.index)]):
        return list(same_lines)
    found = set(same_patients(ours, theirs))
    if same_rows(ours.set_index("sample"), theirs.set_index("sample")):
        found |= set(theirs["sample"])
    # A lone marker may be a rank, which takes the same values in any cohort.
    if len(our_markers.columns.intersection(their_markers.columns).drop("sample")) > 1:
        found.update(same_patients(our_markers, their_markers))
    return [sample for sample in ours["sample"] if sample in found]


def sheet_of(cohort: Cohort) -> tuple[Path, str | None]:
    assert cohort.spec.clinical is not None
    return cohort.resolve(cohort.spec.clinical.file).resolve(), cohort.spec.clinical.worksheet


def _patients(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By line of the sheet, for each patient who has every marker: the id and markers, then the clinical values too."""
    data = cohort.spec.data
    markers = sheet_assay(data.kind).read_markers(sheet_of(cohort)[0], data)[0].dropna()
    clinical = code_clinical(cohort).patients.drop(columns=DESIGN_COLUMNS, errors="ignore")
    return markers, markers.join(clinical.set_index("sample"), on="sample")
