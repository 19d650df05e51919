"""Which cells of a chip are the perfect-match probes of which probe set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.limits import MAX_PROBE_SETS, MAX_PROBES, MAX_PROBES_PER_SET, claimed, claimed_sides

_BORDER_SHARE = 0.05
"""How much of a chip's side may lie beyond its outermost probe."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Probe sets are in the order of their names and probes in that of their cells, whatever the file's order."""

    name: str
    rows: int
    columns: int
    probe_sets: list[str]
    offsets: np.ndarray
    """Probe set ``s`` has the probes from ``offsets[s]`` up to ``offsets[s + 1]``."""
    cells: np.ndarray
    """Each probe's ``x + columns * y``. A cell may serve several probe sets."""
    size_stated: bool = True
    """False if the file gives no chip size, and ``rows`` and ``columns`` are only how far its probes reach."""

    def fits(self, rows: int, columns: int) -> bool:
        slack = 0 if self.size_stated else 2 + _BORDER_SHARE * max(rows, columns)
        return 0 <= rows - self.rows <= slack and 0 <= columns - self.columns <= slack

    def cells_on(self, columns: int) -> np.ndarray:
        """``cells`` on a chip that fits and has that many columns."""
        return (
            self.cells
            if columns == self.columns
            else self.cells + self.cells // self.columns * (columns - self.columns)
        )

    def same_probes(self, other: "Layout") -> bool:
        """Whether a reference fitted with one layout holds for arrays read with the other."""
        return (
            self.probe_sets == other.probe_sets
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(np.divmod(self.cells, self.columns), np.divmod(other.cells, other.columns))
        )

    def to_tables(self) -> dict[str, pd.DataFrame]:
        chip = {"name": self.name, "rows": self.rows, "columns": self.columns, "size_stated": self.size_stated}
        return {
            "layout_chip": pd.DataFrame([chip]),
            "layout_probe_sets": pd.DataFrame({"feature": self.probe_sets, "probes": np.diff(self.offsets)}),
            "layout_probes": pd.DataFrame({"cell": self.cells}),
        }

    @classmethod
    def from_tables(cls, tables: Mapping[str, pd.DataFrame]) -> Self:
        chip, probe_sets = tables["layout_chip"].iloc[0], tables["layout_probe_sets"]
        return cls(
            name=str(chip["name"]),
            rows=int(chip["rows"]),
            columns=int(chip["columns"]),
            probe_sets=probe_sets["feature"].tolist(),
            offsets=np.concatenate([[0], np.cumsum(probe_sets["probes"])]),
            cells=np.array(tables["layout_probes"]["cell"]),
            size_stated=bool(chip["size_stated"]),
        )


def build_layout(
    path: Path,
    name: str,
    sides: tuple[int, int],
    owners: Sequence[str] | np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    *,
    size_stated: bool = True,
) -> Layout:
    """The checked layout of a chip of ``sides`` (rows, columns), from each probe's probe set and position."""
    rows, columns = claimed_sides(*sides, path)
    if not len(owners):
        cause = "The layout has no expression probe sets with perfect-match probes"
        raise refuse(cause, "Give the layout of an expression array", file=path)
    claimed(len(owners), "probes", path, most=MAX_PROBES)
    outside = (x < 0) | (x >= columns) | (y < 0) | (y >= rows)
    if outside.any():
        probe = int(outside.argmax())
        cause = f"The probe at X={x[probe]} Y={y[probe]} lies outside the {columns} x {rows} chip"
        raise refuse(cause, "Use an unedited layout", file=path, place=f"probe set {owners[probe]!r}")
    codes, probe_sets = pd.factorize(np.asarray(owners, dtype=object), sort=True)
    claimed(len(probe_sets), "probe sets", path, most=MAX_PROBE_SETS)
    keys = np.sort(codes * (rows * columns) + x.astype(np.int64) + columns * y.astype(np.int64))
    # A cell listed twice in one probe set is one probe, and must not get two votes in the median.
    codes, cells = np.divmod(keys[np.diff(keys, prepend=-1) > 0], rows * columns)
    sizes = np.bincount(codes)
    claimed(int(sizes.max()), "probes in one probe set", path, most=MAX_PROBES_PER_SET)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    return Layout(name, rows, columns, probe_sets.tolist(), offsets, cells.astype(np.int32), size_stated)
