"""Output of CSIRO's Spot, which has positions and intensities but leaves the ids to a GAL."""

from pathlib import Path

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.two_colour.genepix import read_array_list
from oncostrata.formats.two_colour.print_run import position_difference
from oncostrata.formats.two_colour.scan import Scan, by_position, net_intensities
from oncostrata.formats.two_colour.table import Table

TITLES = ("grid.r", "grid.c", "spot.r", "spot.c")

_CHANNELS = {"red": ("Rmean", "morphR"), "green": ("Gmean", "morphG")}


def read_spot(table: Table, layout: Path | None) -> Scan:
    """Mean foreground less the morphological background; a `badspot` other than 0 marks a spot."""
    if layout is None:
        raise refuse("A Spot file holds no ids", "Name the print run's GAL file as data.layout", file=table.path)
    table.require_channels(_CHANNELS)
    flags = ["badspot"] if table.has("badspot") else []
    cells = table.cells(*TITLES, *_CHANNELS["red"], *_CHANNELS["green"], *flags)
    grid_row, grid_column, row, column = map(cells.positions, TITLES)
    spots = by_position(
        cells,
        # A GAL numbers the blocks from left to right, then from top to bottom.
        block=(grid_row - 1) * grid_column.max() + grid_column,
        row=row,
        column=column,
        **net_intensities(cells, _CHANNELS),
        flagged=cells.flags("badspot") != 0 if flags else np.zeros(len(row), dtype=bool),
    )
    printed = read_array_list(layout)
    if difference := position_difference(printed, spots):
        raise refuse(
            f"The scan is of another print run than {layout.name}, or is truncated: {difference}",
            "Name this print run's GAL as data.layout, or copy the file again",
            file=table.path,
        )
    spots.insert(3, "id", printed["id"])
    return Scan(spots, "Spot", None)
