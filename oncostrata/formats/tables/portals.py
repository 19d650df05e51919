"""What the sheets of TCGA, the GDC and cBioPortal have in common."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from oncostrata.formats.tables.rows import bare, folded

PORTAL_MISSING = (
    "--",
    "'--",
    "not reported",
    *(f"[{words}]" for words in ("Not Available", "Not Applicable", "Not Evaluated", "Unknown", "Discrepancy")),
    "[Completed]",
    "[Pending]",
)
_GDC_PATIENT = ("casessubmitterid", "casesubmitterid", "submitterid")
_REPEAT = re.compile(r" \(\d+\)$")


def field_name(header: str) -> str:
    """A column's name without the table that Firehose and the GDC put in front, or the number of a repeat."""
    return bare(_REPEAT.sub("", header).rpartition(".")[2])


def is_gdc_clinical(headers: Iterable[str]) -> bool:
    """Whether these are the columns of the GDC's ``clinical.tsv``, which has a row for each treatment of a patient."""
    return {"caseid", "projectid", "treatmenttype"} <= set(map(field_name, headers))


def gdc_spelling(headers: Sequence[str], name: str) -> str:
    """This sheet's name for a column of the GDC's, whose newer sheets put its table in front. Else the name."""
    if folded(name) in map(folded, headers) or not is_gdc_clinical(headers):
        return name
    if bare(name) in _GDC_PATIENT:
        return next((header for known in _GDC_PATIENT for header in headers if bare(header) == known), name)
    alike = [header for header in headers if field_name(header) == field_name(name)]
    return alike[0] if len(alike) == 1 else name


def gdc_patient_column(sheet: pd.DataFrame, name: str) -> str:
    """The GDC's older sheets join several tables, each with a ``submitter_id`` and some with a ``case_id``.

    For such a name, the patient's column: it has no gaps, and the other tables lengthen its ids. Else the name.
    """
    repeats = [header for header in sheet.columns if folded(_REPEAT.sub("", header)) == folded(name)]
    if field_name(name) not in ("caseid", "submitterid") or len(repeats) < 2:
        return name
    return min(repeats, key=lambda at: (sheet[at].isin(["", *PORTAL_MISSING]).sum(), sheet[at].map(len).sum()))


def is_portal_table(start: bytes) -> bool:
    """Whether a file starts like one of Xena's or recount3's tables, whose names do not say that they are tables."""
    beginnings = (b"sampleID\t", b"sample\t", b"##annotation=", b"rail_id\t")
    return start.startswith(beginnings) or b"\tTCGA-" in start or b"\tTARGET-" in start
