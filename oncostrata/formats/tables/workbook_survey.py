"""What openpyxl's streaming reader does not tell of a workbook: merged cells, formulas without a value, and its size.

One pass over each worksheet's XML finds them, before openpyxl builds any row in memory.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

from oncostrata._support.errors import refuse

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
MAX_PACKING = 100
"""A part of a real workbook unpacks to some 10 to 40 times its size."""

_SMALL_PART_BYTES = 8 << 20
_START_BYTES = 2 << 20


@dataclass
class Survey:
    merged: list[str] = field(default_factory=list)
    """Ranges such as ``D2:D21``."""
    uncalculated: set[str] = field(default_factory=set)
    """The cells, such as ``B4``, whose formula no spreadsheet has calculated."""
    cells: int = 0
    """With the empty ones before each row's last, which the file does not hold."""


# A matrix's workbook is opened several times in a row: for its header, its samples and its values.
@lru_cache(maxsize=1)
def survey_workbook(content: bytes, path: Path) -> dict[str, Survey]:
    """Each worksheet's survey, by the name of its part in the archive."""
    surveys = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them all on opening.
        books = [name for name in archive.namelist() if name.endswith("/workbook.xml")]
        placeholders = any(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(name)) for name in books)
        for part in archive.infolist():
            limit = max(_SMALL_PART_BYTES, MAX_PACKING * part.compress_size)
            if re.search(r"worksheets/[^/]+\.xml$", part.filename):
                surveyor = _Surveyor(path, placeholders=placeholders)
                # The start of a part that is past the limit may show a more telling fault.
                surveyed = _START_BYTES if part.file_size > limit else limit
                with archive.open(part) as stream:
                    while stream.tell() < surveyed and (chunk := stream.read(1 << 16)):
                        surveyor.parser.Parse(chunk)
                surveys[part.filename] = surveyor.survey
            if part.file_size > limit and part.filename.endswith(".xml"):
                cause = f"The workbook's part {part.filename!r} unpacks to more than {MAX_PACKING} times its size"
                raise refuse(cause, "Save the table again from a spreadsheet, or as CSV", file=path)
    return surveys


def _column_number(cell: str) -> int:
    """28 for ``AB7``."""
    letters = cell.rstrip("0123456789")[:3]
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


class _Surveyor:
    def __init__(self, path: Path, *, placeholders: bool) -> None:
        self.survey = Survey()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._path = path
        self._no_value = ("", "0") if placeholders else ("",)
        self._line = 0
        self._cells = 0
        self._cell: dict[str, str] = {}
        self._value: list[str] = []

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "c":
            self._cell = attributes
            self._cells += 1
            if self._cells > EXCEL_COLUMNS:
                cause = f"The row has more cells than Excel's {EXCEL_COLUMNS:,} columns"
                raise refuse(cause, "Save the table as CSV", file=self._path, place=f"line {self._line}")
        elif tag == "row":
            number = attributes.get("r", "")
            self.survey.cells += max(self._cells, _column_number(self._cell.get("r", "")))
            self._line, self._cells, self._cell = int(number) if number.isdecimal() else self._line + 1, 0, {}
            if self._line > EXCEL_ROWS:
                cause = f"The worksheet claims more than Excel's {EXCEL_ROWS:,} rows"
                raise refuse(cause, "Save it again", file=self._path)
        elif tag == "f" and "r" in self._cell:
            # Only a formula's cell is followed to its end, which keeps the pass quick.
            self._value = []
            self.parser.EndElementHandler = self._end_in_formula_cell
        elif tag == "mergeCell":
            self.survey.merged.append(attributes["ref"])

    def _end_in_formula_cell(self, name: str) -> None:
        tag = name.rpartition(":")[2]
        if tag == "f":
            self.parser.CharacterDataHandler = self._value.append
        elif tag == "c":
            # A formula that gives an empty text has been calculated, and its cell's type says so.
            if "".join(self._value).strip() in self._no_value and self._cell.get("t", "n") == "n":
                self.survey.uncalculated.add(self._cell["r"])
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
            self._cell = {}
