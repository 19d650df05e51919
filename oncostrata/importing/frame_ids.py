"""Which way round a program's data frame is, and which column of its sheet names the samples."""

from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata.clinical.barcodes import patient_of
from oncostrata.formats.genes.annotation import symbols_in
from oncostrata.formats.objects.bundle import are_names
from oncostrata.formats.objects.h5ad import from_anndata, is_anndata
from oncostrata.formats.objects.writing import labels_of, require_names, require_numbers, with_ids_as_index
from oncostrata.formats.tables.rows import folded
from oncostrata.formats.tables.sheet import read_sheet, sheet_from_frame
from oncostrata.study import plugins

_UNNAMED = "column 1"


@dataclass(frozen=True)
class GivenMatrix:
    matrix: pd.DataFrame
    """Features x samples."""


def taken_apart(content: dict[str, Any]) -> dict[str, Any]:
    """A cohort file's content in which each matrix is a `GivenMatrix`, and ``clinical`` has its file and its ids."""
    clinical = content.get("clinical")
    sections = [section for section in (content.get("data"), *content.get("layers", {}).values()) if section]
    first = sections[0].get("file") if sections else None
    if clinical is not None:
        _find_sheet(clinical, first)
    for section in sections:
        of_sheet = (
            kind for kind, spec in plugins.ASSAYS.items() if spec.reads_sheet and spec.required.keys() <= section.keys()
        )
        section.setdefault("kind", next(of_sheet, plugins.default_kind()))
        if is_anndata(section.get("file")):
            _take_anndata(section)
        elif isinstance(section.get("file"), pd.DataFrame):
            section["file"] = GivenMatrix(_oriented(section["file"], section.pop("samples_in", None), clinical))
        if section is sections[0] and clinical and "sample" not in clinical:
            _find_ids(clinical, section.get("file"))
    return content


def _find_sheet(clinical: dict[str, Any], data: Any) -> None:
    """Without one, it is the data's own table of samples, whose rows are the matrix's samples whatever their ids."""
    sheet = clinical.get("file")
    if is_anndata(data) and (sheet is None or sheet is data or sheet is data.obs):
        own = from_anndata(data).sample_tables["obs"]
        names = "" if own.index.name in own else str(own.index.name or "")
        clinical["file"] = own
        if clinical.setdefault("sample", names) != names:
            clinical.setdefault("file_column", names or _UNNAMED)
    elif sheet is None and isinstance(data, str | PathLike):
        clinical["file"] = data
        clinical.setdefault("sample", "")
    elif isinstance(sheet, pd.DataFrame | pd.Series):
        sheet = pd.DataFrame(sheet)
        clinical["file"] = sheet.reset_index() if isinstance(sheet.index, pd.MultiIndex) else sheet
    elif not isinstance(sheet, str | PathLike):
        raise refuse("The clinical sheet is missing", "Give a data frame or a file as `clinical`")


def _find_ids(clinical: dict[str, Any], data: Any) -> None:
    """The column that names the matrix's samples or, if those are not at hand, an index of names."""
    if isinstance(data, GivenMatrix):
        clinical["sample"] = _naming_column(labels_of(data.matrix.columns), clinical)
    elif isinstance(sheet := clinical["file"], pd.DataFrame) and are_names(sheet.index):
        clinical["sample"] = "" if sheet.index.name in sheet else str(sheet.index.name or "")


def _take_anndata(section: dict[str, Any]) -> None:
    bundle = from_anndata(section["file"])
    section.pop("samples_in", None)
    section["file"] = GivenMatrix(bundle.matrix(section.get("matrix"), None).load())
    with suppress(InputError):
        if "annotation" not in section and (pairs := symbols_in(bundle.feature_tables, None)):
            section["annotation"] = pd.DataFrame(dict.fromkeys(pairs).keys(), columns=["id", "symbol"])


def _oriented(frame: pd.DataFrame, samples_in: str | None, clinical: dict[str, Any] | None) -> pd.DataFrame:
    frame = with_ids_as_index(frame)
    require_numbers(frame)
    sides = {"rows": frame.index, "columns": frame.columns}
    if samples_in is None:
        named = {side: labels_of(axis) for side, axis in sides.items() if are_names(axis)}
        fitting = [side for side, ids in named.items() if clinical and _naming_columns(ids, clinical)]
        if len(fitting) != 1:
            require_names(frame.index, "The data's rows")
            cause = "The sheet's ids do not tell whether the data's samples are its rows or its columns"
            shown = f"The rows are {listed(frame.index, 3)}, and the columns {listed(frame.columns, 3)}"
            raise refuse(f"{cause}. {shown}", "Check the ids, or add samples_in='rows' or samples_in='columns'")
        samples_in = fitting[0]
    if samples_in not in sides:
        raise refuse(f"samples_in cannot be {samples_in!r}", "Choose 'rows' or 'columns'")
    require_names(sides[samples_in], f"The data's {samples_in}")
    # Unnamed rows have usually left their ids in a column, which would pass for a sample.
    require_names(frame.index, "The data's rows")
    return frame.T if samples_in == "rows" else frame


def _naming_column(ids: list[str], clinical: dict[str, Any]) -> str:
    found = _naming_columns(ids, clinical)
    if len({tuple(cells) for cells in found.values()}) != 1:
        cause = f"The columns {listed(found)} of the sheet could each" if found else "No column of the sheet seems to"
        raise refuse(f"{cause} name the samples {listed(ids, 3)}", "Name the one that does, as in sample='id'")
    # An index with a name is there twice, and is saved under that name.
    return next((name for name in found if name != _UNNAMED), "")


def _naming_columns(ids: list[str], clinical: dict[str, Any]) -> dict[str, pd.Series]:
    """Of the declared columns of ids, or else of those without repeats, the ones that mostly agree with these ids."""
    given, wanted = clinical["file"], set(map(patient_of, ids))
    sheet = (
        sheet_from_frame(given, Path("clinical"))
        if isinstance(given, pd.DataFrame)
        else read_sheet(Path(given).expanduser(), worksheet=clinical.get("worksheet"))
    )
    declared = {
        folded(str(clinical[key]) or _UNNAMED) for key in ("sample", "file_column", "patient") if key in clinical
    }
    found = {}
    for name, cells in sheet.items():
        names = set(map(patient_of, cells[cells != ""]))
        may_name = folded(name) in declared if "sample" in clinical else cells[cells != ""].is_unique
        # Either side may have samples that the other lacks, but a column that fits by chance fits few.
        if may_name and names and 2 * len(names & wanted) >= min(len(names), len(wanted)):
            found[name] = cells
    return found
