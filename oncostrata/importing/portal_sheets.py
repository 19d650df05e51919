"""The ``clinical`` section for a sheet of TCGA, the GDC or cBioPortal, whose columns and codes are standard."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from oncostrata._support.fields import fold
from oncostrata.clinical.barcodes import read_barcode
from oncostrata.formats.tables.numbers import is_number
from oncostrata.formats.tables.portals import field_name, gdc_patient_column, is_gdc_clinical
from oncostrata.formats.tables.rows import bare
from oncostrata.study.settings.clinical import ClinicalSpec, EventSpec, SampleSheetSpec, TimeSpec

XENA_PATIENT = "_PATIENT"


class _SurvivalColumns(NamedTuple):
    """The columns of overall survival, without letter case and punctuation."""

    status: str
    time: str
    unit: str
    event_time: str | None = None


_SURVIVAL = (
    _SurvivalColumns("osstatus", "osmonths", "months"),  # cBioPortal
    _SurvivalColumns("os", "ostime", "days"),  # Xena
    _SurvivalColumns("vitalstatus", "daystolastfollowup", "days", "daystodeath"),  # Firehose and the GDC
)
_DEAD = ("dead", "deceased", "1:deceased", "1")
_ALIVE = ("alive", "living", "0:living", "0")


def survival_spec(path: Path, sheet: pd.DataFrame) -> ClinicalSpec | None:
    """None for any other sheet."""
    ids = _id_column(sheet)
    for names in _SURVIVAL if ids else ():
        status, time, event_time = (_column(sheet, name) for name in (names.status, names.time, names.event_time))
        if not (ids and status and time) or (names.event_time and not event_time):
            continue
        codes = sorted(set(sheet[status]))
        dead, alive = ([code for code in codes if fold(code) in known] for known in (_DEAD, _ALIVE))
        # The GDC's newer sheets also have rows for a patient's other cancers, without their follow-up.
        primary = _column(sheet, "diagnosisisprimarydisease")
        spec = ClinicalSpec(
            file=str(path),
            sample=ids,
            time=TimeSpec.model_validate({"column": time, "event_column": event_time, "unit": names.unit}),
            event=EventSpec(column=status, event=tuple(dead or _DEAD[:1]), censored=tuple(alive or _ALIVE[:1])),
            missing=tuple(code for code in codes if fold(code) == "unknown"),
            only={primary: ("true",)} if primary and "true" in set(map(fold, sheet[primary])) else {},
        )
        return spec.model_copy(update={"match": "tcga"}) if _are_barcodes(sheet[ids]) else spec
    return None


def sample_sheet_spec(path: Path, sheet: pd.DataFrame) -> SampleSheetSpec | None:
    sample, patient = _column(sheet, "sampleid"), _column(sheet, "patientid", "caseid")
    if not (sample and patient) or _are_xenas(sheet):
        return None
    return SampleSheetSpec(file=str(path), sample=sample, patient=patient, file_column=_column(sheet, "filename"))


def contradictions(spec: ClinicalSpec, sheet: pd.DataFrame) -> dict[str, str]:
    """The ids of the rows that would be refused, with the reason."""
    if not (spec.event and spec.time and spec.time.event_column):
        return {}
    alive = sheet[spec.event.column].isin(spec.event.censored)
    ids = sheet.loc[alive & sheet[spec.time.event_column].map(is_number), spec.sample]
    return dict.fromkeys(filter(None, ids), "alive, yet with a time of death")


def _column(sheet: pd.DataFrame, *names: str | None) -> str | None:
    return next((header for header in sheet.columns if {bare(header), field_name(header)} & set(names)), None)


def _are_barcodes(cells: Iterable[str]) -> bool:
    found = [read_barcode(cell) is not None for cell in cells]
    return 2 * sum(found) > len(found)


def _are_xenas(sheet: pd.DataFrame) -> bool:
    """Xena's rows are samples, and its ``patient_id`` is only the barcode's last four characters."""
    return XENA_PATIENT in sheet.columns


def _id_column(sheet: pd.DataFrame) -> str | None:
    if is_gdc_clinical(sheet.columns):
        joined = gdc_patient_column(sheet, "submitter_id")
        return joined if joined in sheet.columns else _column(sheet, "submitterid", "casesubmitterid")
    if {"PATIENT_ID", "OS_STATUS"} <= set(sheet.columns):
        return "PATIENT_ID"
    named = _column(sheet, "sample", "sampleid", "bcrpatientbarcode") or _column(sheet, "patientid", "patient")
    return named if named and (_are_barcodes(sheet[named]) or _are_xenas(sheet)) else None
