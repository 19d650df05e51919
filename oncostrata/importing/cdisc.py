"""How ``init`` knows a trial's ADaM data sets: ADTTE, with a row for each patient and endpoint, and ADSL beside it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from oncostrata.clinical.quantities import PER_YEAR, unit_named
from oncostrata.formats.tables.numbers import parse_either
from oncostrata.study.settings.clinical import ClinicalSpec, EventSpec, TimeSpec

SUBJECT, SUBJECT_IN_STUDY = "USUBJID", "SUBJID"

_TIME_TO_EVENT = {SUBJECT, "PARAMCD", "AVAL", "CNSR"}
_PREFERRED = ("OS", "PFS", "DFS", "EFS", "RFS")
_FEWEST_IN_A_SITE = 5


def adam_spec(sheets: Mapping[Path, pd.DataFrame]) -> tuple[ClinicalSpec, list[str]] | None:
    """With remarks on the choices made. None unless one of the sheets is an ADTTE."""
    sheets = {path: sheet.rename(columns=str.upper) for path, sheet in sorted(sheets.items())}
    if not (found := [path for path, sheet in sheets.items() if set(sheet.columns) >= _TIME_TO_EVENT and len(sheet)]):
        return None
    path = min(found, key=lambda path: not path.name.lower().startswith("adtte."))
    endpoints = list(sheets[path]["PARAMCD"].unique())
    endpoint = next((code for wanted in _PREFERRED for code in endpoints if code.upper() == wanted), endpoints[0])
    rows = sheets[path][sheets[path]["PARAMCD"] == endpoint]
    remarks = [f"The endpoint is {endpoint}. `only` can name another: {', '.join(endpoints)}."] if endpoints[1:] else []
    if not (unit := _unit(rows)):
        remarks.append("Nothing says which unit AVAL has. Add it under clinical.time.")
    subjects = _subject_level(path, sheets)
    sites = next((sheet["SITEID"] for sheet in (rows, sheets.get(subjects or path, rows)) if "SITEID" in sheet), None)
    spec = ClinicalSpec(
        file=str(path),
        join=subjects.name if subjects else None,
        sample=SUBJECT,
        only={"PARAMCD": (endpoint,)},
        time=TimeSpec.model_validate({"column": "AVAL", "unit": unit}),
        event=_event(rows),
        batch="SITEID" if sites is not None and 1 < sites.nunique() <= len(sites) / _FEWEST_IN_A_SITE else None,
    )
    return spec, remarks


def _event(rows: pd.DataFrame) -> EventSpec:
    """ADaM has 0 for the event, and a positive whole number for each reason of censoring."""
    codes = {code: parse_either(code) for code in sorted(set(rows["CNSR"]))}
    event = tuple(code for code, number in codes.items() if number == 0) or ("0",)
    censored = tuple(code for code, number in codes.items() if number and number > 0) or ("1",)
    name = rows["PARAM"].iloc[0].partition("(")[0].strip().lower() if "PARAM" in rows else ""
    return EventSpec.model_validate(
        {"column": "CNSR", "event": event, "censored": censored} | ({"name": name} if name else {})
    )


def _unit(rows: pd.DataFrame) -> str | None:
    """From the column of units, from the dates that AVAL was worked out from, or from the endpoint's name."""
    if "AVALU" in rows and (unit := unit_named(rows["AVALU"].iloc[0])):
        return unit
    with suppress(KeyError):
        start, end = (pd.to_datetime(rows[name], format="ISO8601", errors="coerce") for name in ("STARTDT", "ADT"))
        per_year = (rows["AVAL"].map(parse_either).astype(float) / ((end - start).dt.days + 1)).dropna() * PER_YEAR[
            "days"
        ]
        for unit, count in PER_YEAR.items():
            if len(per_year) and abs(per_year.median() / count - 1) < 0.2:
                return unit
    return unit_named(rows["PARAM"].iloc[0].partition("(")[2].strip(") ")) if "PARAM" in rows else None


def _subject_level(times: Path, sheets: Mapping[Path, pd.DataFrame]) -> Path | None:
    """The ADSL in the same folder; of several, the one in the same format."""
    beside = [
        path
        for path, sheet in sheets.items()
        if path.parent == times.parent and "adsl" in path.name.lower() and SUBJECT in sheet
    ]
    return min(beside, key=lambda path: path.suffixes != times.suffixes, default=None)
