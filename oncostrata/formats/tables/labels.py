"""Values to which SPSS, Stata or R's haven gave a label."""

import re
from typing import Self


class Labelled(str):
    """A cell that shows its label, and remembers the code that the file stores."""

    code: str

    def __new__(cls, label: str, code: str = "") -> Self:
        cell = super().__new__(cls, " ".join(label.split()) or code)
        cell.code = code
        return cell


def code_of(cell: str) -> str:
    return cell.code if isinstance(cell, Labelled) else cell


def quantity_of(cell: str) -> str:
    """For a column of numbers: the code, if its label repeats it, as "90 or older" does. Others may mean "unknown"."""
    repeats = isinstance(cell, Labelled) and cell.code in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", cell)
    return code_of(cell) if repeats and not re.search(r"unknown|missing|\bnot?\b|n/a|refus", cell.lower()) else cell
