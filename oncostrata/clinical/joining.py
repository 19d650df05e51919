"""``clinical.join``: a second sheet with more columns on the same ids, as CDISC's ADSL has beside its ADTTE."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata._support.fields import fold
from oncostrata.formats.tables.rows import folded
from oncostrata.formats.tables.sheet import find_column, read_sheet
from oncostrata.study.settings.clinical import ClinicalSpec


def read_joined(path: Path, spec: ClinicalSpec) -> pd.DataFrame:
    """Indexed by id."""
    sheet = read_sheet(path, expected=[spec.sample])
    sheet = sheet.set_index(find_column(sheet, spec.sample, path)).drop(index="", errors="ignore")
    if sheet.index.has_duplicates:
        cause = f"A joined sheet has one row for each id, but {listed(sheet.index[sheet.index.duplicated()].unique())}"
        raise refuse(f"{cause} is repeated", "Name the sheet with several rows under `file`", file=path)
    return sheet


def joined(sheet: pd.DataFrame, path: Path, spec: ClinicalSpec, used: Iterable[str], notes: list[str]) -> pd.DataFrame:
    """A column that both have is the first sheet's, and must agree with the second's if it is ``used``."""
    assert spec.join is not None
    ids = sheet[find_column(sheet, spec.sample, path)]
    second = read_joined(second_path := path.parent / spec.join, spec)
    known = ids.isin(second.index)
    if not known.any():
        cause = f"None of its ids, such as {listed(second.index, 3)}, is in {path.name}"
        cause = cause if len(second) else "It has no rows"
        raise refuse(cause, "Is it the right file for `join`?", file=second_path)
    if len(absent := ids[~known & (ids != "")].unique()):
        notes.append(f"{second_path.name} has no row for {listed(absent)}, so its columns are empty there.")
    second = second.reindex(ids, fill_value="").set_axis(sheet.index)
    ours, theirs = ({folded(name): name for name in each.columns} for each in (sheet, second))
    for name in sorted(ours.keys() & theirs.keys() & set(map(folded, used))):
        if (differ := known & (sheet[ours[name]].map(fold) != second[theirs[name]].map(fold))).any():
            cause = f"This sheet and {second_path.name} differ in {ours[name]!r}, for {listed(ids[differ].unique())}"
            raise refuse(cause, "Mend one of them, or rename the column that is not meant", file=path)
    result = sheet.join(second[[header for name, header in theirs.items() if name not in ours]])
    result.attrs = sheet.attrs
    return result
