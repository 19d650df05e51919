"""The second sheet, ``clinical.samples``, which says whose each sample is."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from oncostrata.clinical.barcodes import PREMALIGNANT
from oncostrata.clinical.rows import Rows
from oncostrata.formats.tables.rows import bare
from oncostrata.study.settings.clinical import ClinicalSpec, SampleSheetSpec

_TYPE_COLUMN = re.compile(
    r"(samples?)?(sample(type|class)|(tissue|specimen)type|tumou?rdescriptor|composition)(samples)?"
)
_NOT = r"(?<!non)(?<!no)"
_TYPES = {
    r"(?<!ab)normal|adjacent|healthy|germline": "11",
    r"(peri|para|juxta|non)(tumo|cancer)|non(malignant|neoplastic)": "11",
    r"cellline|reprogrammed|adherent|immortali[sz]ed|originalcells|controlanalyte": "50",
    r"xenograft|\bpdx": "60",
    r"organoid|sphere|spheroid|culture|cancermodel|\bpdo\b": "85",
    r"pre(malignant|cancer|invasive)|benign|dysplasia": PREMALIGNANT,
    rf"{_NOT}metasta|\bmets?\b": "06",
    rf"{_NOT}(recurr|relaps)|progression": "02",
    r"newprimary": "05",
    r"primary": "01",
}
"""The portals' words for a sample's type, without spaces, and the code in a barcode. The first that fits counts."""


class SampleSheet:
    """Each attribute is a Series by line number, with the rows that ``only`` leaves out too."""

    def __init__(self, path: Path, spec: SampleSheetSpec) -> None:
        # The GDC repeats a sample's id where it has several files, so a row is told by what names its data.
        key = spec.file_column or spec.sample
        as_clinical = ClinicalSpec(file=str(path), sample=key, only=spec.only, worksheet=spec.worksheet)
        self.rows = Rows(path, as_clinical, [spec.sample, spec.patient])
        self.rows.problems.raise_if_any()
        self.names = self.rows.whole_column(key)
        self.ids = self.rows.whole_column(spec.sample)
        self.patients = self.rows.whole_column(spec.patient).map(_once)
        self.chosen = pd.Series(self.names.index.isin(self.rows.column(key).index), index=self.names.index)
        self.types = stated_types(self.rows.sheet)


def stated_types(sheet: pd.DataFrame) -> pd.Series:
    """The code of each row's sample type, or "" where no column says."""
    described = sheet[[header for header in sheet if _TYPE_COLUMN.fullmatch(bare(header))]]
    return pd.Series(list(map(_sample_type, described.to_numpy())), index=described.index, dtype=object)


def _once(cell: str) -> str:
    """For a file made from several samples, the GDC lists the patient once for each."""
    return ", ".join(dict.fromkeys(cell.split(", ")))


def _sample_type(cells: Iterable[str]) -> str:
    text = " ".join(map(bare, cells))
    return next((code for words, code in _TYPES.items() if re.search(words, text)), "")
