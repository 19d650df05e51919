"""The GDC's ``follow_up.tsv``, whose contacts are often years later than the one in its ``clinical.tsv``."""

from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.clinical.rows import Rows
from oncostrata.formats.tables.numbers import parse_numbers
from oncostrata.formats.tables.portals import field_name, gdc_patient_column, is_gdc_clinical
from oncostrata.formats.tables.sheet import find_column, read_sheet
from oncostrata.study.gdc_files import LAST_CONTACT

_DAYS = "days_to_follow_up"


def take_later_contacts(rows: Rows, path: Path | None) -> None:
    """Put each patient's latest contact into the sheet's column of last contacts. ``path`` is None without a file."""
    time = rows.spec.time
    if not (time and time.column and rows.has(time.column) and is_gdc_clinical(rows.sheet.columns)):
        return
    cells = rows.column(time.column)
    if path is None:
        # The newer sheets, which put a table's name before each column's, are those that leave contacts out.
        if str(cells.name).endswith(f".{LAST_CONTACT}"):
            rows.notes.append(
                "The GDC keeps later contacts in follow_up.tsv, which is not beside the sheet. Put it there, or "
                "living patients' follow-up may be too short."
            )
        return
    cases = rows.sheet.loc[cells.index, _case_column(rows.sheet, rows.path)]
    latest = cases.map(_latest_days(rows, path)).astype(float).dropna()
    stated = _days(rows, cells, rows.path).reindex(latest.index)
    later = latest[~(stated >= latest)]
    rows.sheet.loc[later.index, cells.name] = [f"{days:.0f}" for days in later]
    if len(later):
        rows.notes.append(f"For {len(later)} of {len(cells)} patients, the last contact was taken from {path.name}.")


def _latest_days(rows: Rows, path: Path) -> pd.Series:
    """By case. A download without any follow-up has an empty file."""
    if not path.stat().st_size or (sheet := read_sheet(path)).empty:
        return pd.Series(dtype=float)
    column = next((header for header in sheet if field_name(header) == field_name(_DAYS)), None)
    if column is None:
        remedy = "Use the file as the GDC wrote it or, if it is another, rename it"
        raise refuse(f"The GDC's follow-up has a column {_DAYS}, and this file has none", remedy, file=path)
    return _days(rows, sheet[column], path).groupby(sheet[_case_column(sheet, path)]).max()


def _days(rows: Rows, cells: pd.Series, path: Path) -> pd.Series:
    days = parse_numbers(rows.present(cells), decimal=rows.decimal, file=path, column=str(cells.name))
    if len(fractions := days[days.ne(days.round()) & days.notna()]):
        cause = f"The GDC's days are whole, and {cells[fractions.index[0]]!r} may have a point that groups thousands"
        raise refuse(cause, "Use the file as the GDC wrote it", file=path, place=f"line {fractions.index[0]}")
    return days


def _case_column(sheet: pd.DataFrame, path: Path) -> str:
    cases = [header for header in sheet if field_name(header) == "caseid"]
    return cases[0] if len(cases) == 1 else find_column(sheet, gdc_patient_column(sheet, "case_id"), path)
