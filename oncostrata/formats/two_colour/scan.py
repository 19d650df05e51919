"""One scanned array, whichever software quantified it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.two_colour.table import EXPORT_AGAIN, Cells

POSITION = ["block", "row", "column"]


@dataclass(frozen=True, eq=False)
class Scan:
    spots: pd.DataFrame
    """`block`, `row`, `column`, `id`, `red`, `green` (less background), `flagged`; sorted by position."""
    format: str
    """GenePix, Spot or Agilent."""
    scan_date: str | None
    """ISO 8601, if the file gives a date that can be read in only one way."""


def describe(position: pd.Series) -> str:
    return ", ".join(f"{name} {position[name]}" for name in POSITION)


def by_position(cells: Cells, **columns: np.ndarray) -> pd.DataFrame:
    """The columns, sorted by block, row and column. No position may occur twice."""
    positions = np.array([columns[name] for name in POSITION])
    order = np.lexsort(positions[::-1])
    spots = pd.DataFrame({name: values[order] for name, values in columns.items()})
    if (repeated := np.flatnonzero(~np.diff(positions[:, order]).any(axis=0))).size:
        first = repeated[0]
        raise refuse(
            f"The spot at {describe(spots.iloc[first])} occurs more than once",
            EXPORT_AGAIN,
            file=cells.path,
            place=f"lines {cells.lines[order[first]]} and {cells.lines[order[first + 1]]}",
        )
    return spots


def net_intensities(cells: Cells, channels: Mapping[str, tuple[str, str]]) -> dict[str, np.ndarray]:
    """Foreground less background, for `red` and `green`, given the titles of each one's two columns."""
    net = {}
    for colour, (foreground, background) in channels.items():
        net[colour] = cells.numbers(foreground) - cells.numbers(background)
        if not (net[colour] > 0).any():
            raise refuse(
                f"The {colour} channel is missing: no spot's {foreground!r} is above its {background!r}",
                "Quantify the images of both dyes, or exclude this array",
                file=cells.path,
            )
    return net


def iso_date(text: str, *patterns: str) -> str | None:
    for pattern in patterns:
        with suppress(ValueError):
            return datetime.strptime(text.strip(), pattern).isoformat()
    return None
