"""TCGA's barcodes, as in ``TCGA-A3-3317-01A-02R-1324-13``: which patient, tissue and aliquot an id names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from oncostrata._support.errors import listed

NORMAL = "normal tissue"

_PATIENT = r"(?<![A-Z])TCGA[-._]([A-Z\d]{2})[-._]([A-Z\d]{4})"
# A file's name may go on after a sample's barcode. A patient's has to end the id, or `-11` could be overlooked.
_BARCODE = re.compile(
    rf"{_PATIENT}(?:[-._]?$|[-._](\d\d)(?!\d)(?:([A-Z])(?:[-._](\d\d)(?:([A-Z])(?:[-._]([A-Z\d]{{4}}))?)?)?)?)"
)
_ANALYTES = "TRHXWGD"
"""From the least preferred to the most: the three extractions of RNA, then amplified and native DNA."""
_TISSUES = {
    **dict.fromkeys(("01", "03", "09"), "a primary tumour"),
    **dict.fromkeys(("02", "04", "40"), "a recurrence"),
    "05": "a new primary tumour",
    **dict.fromkeys(("06", "07"), "a metastasis"),
    **dict.fromkeys(map(str, range(10, 20)), NORMAL),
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
    site, participant, *parts = match.groups(default="")
    return Barcode(f"TCGA-{site}-{participant}", *parts)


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


def unheeded_barcodes(names: Iterable[str]) -> list[str]:
    """A note if ids that are compared as written are barcodes of normal tissue, or several are one patient's."""
    barcodes = {name: barcode for name in names if (barcode := read_barcode(name))}
    samples = defaultdict(list)
    for name, barcode in barcodes.items():
        samples[barcode.patient].append(name)
    findings = []
    if repeated := [patient for patient, own in samples.items() if len(own) > 1]:
        findings.append(f"some patients have several samples ({len(repeated)}: {listed(repeated, 3)})")
    if normal := [name for name, barcode in barcodes.items() if tissue(barcode.sample_type) == NORMAL]:
        findings.append(f"some samples are normal tissue ({len(normal)}: {listed(normal, 3)})")
    advice = "Each sample counts as a patient. To take one primary tumour for each, add `match: tcga` under `clinical`."
    return [f"By their TCGA barcodes, {' and '.join(findings)}. {advice}"] if findings else []
