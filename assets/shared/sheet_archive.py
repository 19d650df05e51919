"""What the store and a model keep of the clinical sheet."""

from collections.abc import Callable
from pathlib import Path

from oncostrata.formats.tables.export import write_table
from oncostrata.formats.tables.recognition import OBJECT_FILES, container_of
from oncostrata.formats.tables.sheet import find_column, read_sheet
from oncostrata.study.settings.clinical import ClinicalSpec

ARCHIVED_SHEET = "archive/sheet/"


def stored_copy(sheet: Path, spec: ClinicalSpec, *, after_erasure: bool) -> bytes:
    """The file as it is, or the cohort's own table as Parquet where the file holds more than may be kept: a container's
    matrices or, after an erasure, a workbook's other worksheets, whose ids nobody has admitted."""
    container = container_of(sheet)
    if not (container in OBJECT_FILES or (container == "excel" and after_erasure)):
        return sheet.read_bytes()
    return read_sheet(sheet, expected=spec.named_columns, worksheet=spec.worksheet).to_parquet(index=False)


def write_rows(
    sheet: Path, spec: ClinicalSpec, folder: Path, keep: Callable[[str], bool], edit: Callable[[str], str] = str
) -> Path:
    """The rows with an id to ``keep``, as CSV in a model's ``folder``. A workbook's other worksheets stay behind."""
    rows = read_sheet(sheet, expected=spec.named_columns, worksheet=spec.worksheet)
    # The GDC's older sheets have a column of ids twice.
    ids = rows[find_column(rows, f"{spec.sample} (1)" if f"{spec.sample} (1)" in rows else spec.sample, sheet)]
    path = folder / ARCHIVED_SHEET / f"{Path(spec.file).stem}.csv"
    write_table(rows[ids.map(keep).astype(bool)].map(edit).reset_index(drop=True), path)
    return path
