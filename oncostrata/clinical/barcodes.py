"""Which patient, tissue and aliquot a barcode names: ``TCGA-A3-3317-01A-02R-1324-13``, ``TARGET-20-PARUDL-09A-01R``."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from oncostrata._support.errors import listed

NORMAL = "normal tissue"
PRIMARY = "a primary tumour"
PREMALIGNANT = "premalignant"
"""Stands for a sample type that has no code."""

_PATIENT = r"(?<![A-Z])(TCGA[-._][A-Z\d]{2}[-._][A-Z\d]{4}|TARGET[-._]\d\d[-._][A-Z\d]{6,}(?![A-Z\d]))"
_SORTING = r"(?:[-._](?:UN)?SORTED(?:[-._][A-Z][A-Z\d]*)*)?"
"""TARGET says before the sample type whether a leukaemia's cells were sorted."""
# A file's name may go on after a sample's barcode. A patient's has to end the id, or `-11` could be overlooked.
_BARCODE = re.compile(
    rf"{_PATIENT}{_SORTING}"
    r"(?:[-._]?$|[-._](\d\d)(?!\d)(?:([A-Z])(?:[-._](\d\d)(?:([A-Z])(?:[-._]([A-Z\d]{4}))?)?)?)?)"
)
_ANALYTES = "TRHXWGD"
"""From the least preferred to the most: the three extractions of RNA, then amplified and native DNA."""
_TISSUES = {
    **dict.fromkeys(("01", "03", "09"), PRIMARY),
    **dict.fromkeys(("02", "04", "40"), "a recurrence"),
    "05": "a new primary tumour",
    **dict.fromkeys(("06", "07"), "a metastasis"),
    **dict.fromkeys(map(str, range(10, 20)), NORMAL),
    **dict.fromkeys(("85", "86"), "an organoid or another culture"),
    PREMALIGNANT: "a benign or premalignant lesion",
}


class Barcode(NamedTuple):
    """The parts that a shorter barcode lacks are empty."""

    patient: str
    sample_type: str = ""
    vial: str = ""
    portion: str = ""
    analyte: str = ""
    plate: str = ""

    @property
    def parts(self) -> int:
        return len(list(takewhile(bool, self)))

    def shared_parts(self, other: "Barcode") -> int:
        """The length of the shorter barcode if the longer one starts with it, and otherwise 0."""
        parts = min(self.parts, other.parts)
        return parts if self[:parts] == other[:parts] else 0

    @property
    def preference(self) -> tuple[int, int, str, str]:
        """Of a tumour's aliquots the greatest is taken: the first vial, the better analyte, then the latest."""
        return -ord(self.vial or "~"), _ANALYTES.find(self.analyte or "?"), self.plate, self.portion


def read_barcode(name: str) -> Barcode | None:
    if not (match := _BARCODE.search(name.upper())):
        return None
    patient, *parts = match.groups(default="")
    return Barcode(re.sub(r"[._]", "-", patient), *parts)


def is_damaged(name: str) -> bool:
    """Whether an id names a patient, followed by something that is no sample type."""
    return bool(re.search(_PATIENT, name.upper())) and read_barcode(name) is None


def patient_of(name: str) -> str:
    """The patient's barcode, or any other id as it is."""
    barcode = read_barcode(name)
    return barcode.patient if barcode else name


def tissue(sample_type: str) -> str:
    return _TISSUES.get(sample_type, "a control, a cell line or other tissue")


def shared_patients(names: Iterable[str], others: Iterable[str]) -> list[str]:
    """The patients whose barcodes are among both lists of ids."""
    ours, theirs = ({barcode.patient for barcode in map(read_barcode, ids) if barcode} for ids in (names, others))
    return sorted(ours & theirs)


def barcode_mixture(names: Iterable[str]) -> str:
    """What the barcodes show if they are not one sample of one kind of tissue for each patient; else empty."""
    patients, tissues = Counter[str](), Counter[str]()
    for barcode in filter(None, map(read_barcode, names)):
        patients[barcode.patient] += 1
        if barcode.sample_type:
            tissues[tissue(barcode.sample_type)] += 1
    findings = []
    if repeated := [patient for patient, count in patients.items() if count > 1]:
        findings.append(f"some patients have several samples ({len(repeated)}: {listed(repeated, 3)})")
    if len(tissues) > 1:
        kinds = "; ".join(f"{kind}: {count}" for kind, count in tissues.most_common())
        findings.append(f"the tissues differ ({kinds})")
    elif NORMAL in tissues:
        findings.append("the samples are normal tissue")
    return f"By their barcodes, {' and '.join(findings)}" if findings else ""
