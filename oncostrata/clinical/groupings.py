"""The groupings of samples that nobody declared: columns whose names suggest one, and what TCGA's barcodes hold."""

import re
from collections.abc import Iterable

import pandas as pd

from oncostrata.clinical.barcodes import Barcode, read_barcode
from oncostrata.clinical.matching import stem
from oncostrata.formats.tables.headings import name_words

_BATCHES = {
    *("site", "centre", "center", "hospital", "institution", "institute", "clinic", "lab", "laboratory", "country"),
    *("batch", "plate", "chip", "slide", "run", "flowcell", "lane", "platform", "study", "cohort", "dataset", "tss"),
}
_IN_THE_BODY = re.compile(r"tumou?r|primary|anatom|biopsy|metasta|resection|organ\b|relapse|recurr|disease|cancer|body")
_PATIENTS = {"patient", "subject", "subj", "usubj", "donor", "participant", "individual", "case", "person", "pt", "pat"}
_OF_AN_ID = {"id", "no", "nr", "num", "number", "code", "identifier", "barcode", "name", "key", "uuid", "unique"}
_OF_A_PORTAL = {"characteristics", "ch", "bcr", "submitter", "cases", "study", "trial"}
_FEWEST_PATIENTS = 4
"""With fewer values, a column such as ``case`` is a class and no id."""


def names_a_batch(header: str) -> bool:
    words = _words(header)
    found = _BATCHES & {form for word in words for form in (word, word.removesuffix("s"), word.removesuffix("es"))}
    in_the_body = found == {"site"} and _IN_THE_BODY.search(" ".join(words))
    return bool(found) and not in_the_body and not names_a_patient(header)


def names_a_patient(header: str) -> bool:
    words = set(_words(header))
    if words in ({"source", "name"}, {"pid"}, {"mrn"}):  # The first is an SDRF's.
        return True
    # By itself, pT is a tumour's stage.
    return bool(words & _PATIENTS) and words != {"pt"} and words <= _PATIENTS | _OF_AN_ID | _OF_A_PORTAL


def holds_ids(values: pd.Series) -> bool:
    return bool(values.nunique() >= min(_FEWEST_PATIENTS, values.count()))


def repeats_as_an_id(values: pd.Series) -> bool:
    return holds_ids(values) and values.nunique() < values.count()


def patient_ids(columns: pd.DataFrame) -> pd.Series | None:
    """The first column that is named like a patient's id, and holds ids."""
    return next((ids for name, ids in columns.items() if names_a_patient(str(name)) and holds_ids(ids)), None)


def _words(header: str) -> list[str]:
    """Without numbers, and with an ``id`` that is written on, as in USUBJID, split off."""
    return [word for word in name_words(re.sub(r"(?i)(?<=[a-z]{2})id\b(?<!uuid)", " id", header)) if word.isalpha()]


def barcode_groupings(samples: Iterable[str], sources: Iterable[str]) -> pd.DataFrame:
    """By sample, ``patient``, ``TCGA site`` and ``TCGA plate``, where its id or its name in the data is a barcode."""
    rows = []
    for sample, source in zip(samples, sources, strict=True):
        barcode = max(
            filter(None, map(read_barcode, (sample, stem(source)))), key=lambda found: found.parts, default=Barcode("")
        )
        if barcode.patient:
            rows.append((sample, barcode.patient, barcode.patient.split("-")[1], barcode.plate or None))
    return pd.DataFrame(rows, columns=["sample", "patient", "TCGA site", "TCGA plate"], dtype="string").set_index(
        "sample"
    )


def crossed(groupings: pd.DataFrame) -> pd.Series:
    """One batch for each combination of the columns; missing where they all are."""
    return groupings.astype("string").fillna("unknown").agg(" / ".join, axis=1).where(groupings.notna().any(axis=1))
