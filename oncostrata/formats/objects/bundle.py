"""What a file of objects holds, whichever program wrote it, and which of its parts a cohort means."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse, suggest
from oncostrata.formats.tables.rows import folded

PART = "$"
"""Between the names of an object and of its part, as R writes them."""
OF_COLUMNS = "describes its matrices' columns"
"""A key of a table's ``attrs``."""
_NUMERIC_SHARE = 0.8


@dataclass(frozen=True)
class SavedMatrix:
    load: Callable[[], pd.DataFrame]
    """Its index has the rows' names. It raises if the values are of no use here, such as single cells."""
    oriented: bool = True
    """Whether the format says that the rows are features and the columns samples."""


@dataclass
class Bundle:
    """Each part by its name. A table's index is its first column, unless the format has none: see `has_row_names`."""

    matrices: dict[str, SavedMatrix] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Data frames, which may be sheets or matrices."""
    sample_tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """A container's own. One with a row for each column of its matrices, in their order, is marked `OF_COLUMNS`."""
    feature_tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    """The true names of the objects that are none of these."""

    def take(self, name: str, other: "Bundle") -> None:
        """Add the parts of an object of that name."""
        for kind in ("matrices", "tables", "sample_tables", "feature_tables"):
            parts = getattr(other, kind).items()
            getattr(self, kind).update({PART.join(filter(None, (name, part))): value for part, value in parts})
        self.others += other.others

    @property
    def matrix_names(self) -> list[str]:
        """What could be meant by `data`: a data frame only if it is mostly numbers, or there is nothing else."""
        return [*self.matrices, *(name for name, table in self.tables.items() if _mostly_numbers(table))] or [
            *self.tables
        ]

    def matrix(self, name: str | None, path: Path | None, *, or_only: bool = False) -> SavedMatrix:
        """The named one, or else the only one. With ``or_only``, the only one serves whatever it is called."""
        names = self.matrix_names
        if not names:
            remedy = "Save a matrix, a data frame, an ExpressionSet, a SummarizedExperiment or a DGEList"
            raise refuse(f"It holds {self._contents()}, and no matrix", remedy, file=path)
        if name and not (len(names) == 1 and (or_only or not names[0])):
            names = _called(name, [*self.matrices, *self.tables], "matrix", path)
        if len(names) > 1:
            remedy = f"Choose one, as with `matrix: {names[0]}`, or save it in a file of its own"
            raise refuse(f"There are several matrices: {listed(names, 20)}", remedy, file=path)
        return self.matrices.get(names[0]) or SavedMatrix(lambda: self.tables[names[0]], oriented=False)

    def sheets(self, name: str | None, path: Path) -> dict[str, pd.DataFrame]:
        """The tables that could be meant, the likeliest first."""
        found = self.sample_tables | dict(sorted(self.tables.items(), key=lambda each: _mostly_numbers(each[1])))
        if not found:
            remedy = "Name another file, with a row for each sample"
            raise refuse(f"It holds {self._contents()}, and no table of samples", remedy, file=path)
        return {each: found[each] for each in (_called(name, [*found], "table", path) if name else found)}

    def _contents(self) -> str:
        kinds = ["a matrix"] if self.matrices else []
        return ", ".join(dict.fromkeys(kinds + self.others)) or "nothing"


def has_row_names(table: pd.DataFrame) -> bool:
    return are_names(table.index)


def are_names(axis: pd.Index) -> bool:
    """False for whole numbers without a heading: those are positions, which pandas keeps through a sort."""
    return axis.dtype.kind not in "iu" or axis.name is not None


def stand_in_names(count: int) -> pd.Index:
    """For a container's samples that have none. Plain numbers would meet the ids of any sheet that counts patients."""
    return pd.Index([f"unnamed {number}" for number in range(1, count + 1)], dtype=object)


def _mostly_numbers(table: pd.DataFrame) -> bool:
    return sum(dtype.kind in "fiu" for dtype in table.dtypes) >= max(_NUMERIC_SHARE * (table.shape[1] - 1), 2)


def _called(name: str, names: list[str], what: str, path: Path | None) -> list[str]:
    """Those with this name, or else with it as one step of theirs."""
    wanted = folded(name)
    found = [each for each in names if each == name] or [each for each in names if folded(each) == wanted]
    if not (found := found or [each for each in names if wanted in folded(each).split(PART)]):
        raise refuse(f"There is no {what} {name!r}", suggest(name, names), file=path)
    return found
