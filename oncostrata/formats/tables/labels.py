"""Values to which SPSS, Stata or R's haven gave a label."""

import re
from collections.abc import Mapping
from typing import Self

_BOUND = re.compile(
    r"[<>\u2264\u2265]?=? ?(?P<number>-?[\d.]+)\+?( (\w+ )?(or|and) (older|younger|more|less|over|under|above|below))?",
    re.IGNORECASE,
)


class Labelled(str):
    """A cell that shows its label, and remembers the code that the file stores."""

    code: str

    def __new__(cls, label: str, code: str = "") -> Self:
        cell = super().__new__(cls, " ".join(label.split()) or code)
        cell.code = code
        return cell


def labelled(cell: str, labels: Mapping[str, str]) -> str:
    """The cell under its label, if its code has one. An empty cell stays empty."""
    return Labelled(labels[cell], cell) if cell and cell in labels else cell


def code_of(cell: str) -> str:
    return cell.code if isinstance(cell, Labelled) else cell


def quantity_of(cell: str) -> str:
    """For a column of numbers: the code, if its label is a bound such as "90 or older". Others may mean "unknown"."""
    bound = _BOUND.fullmatch(cell) if isinstance(cell, Labelled) else None
    return code_of(cell) if bound and bound["number"] == code_of(cell) else cell
