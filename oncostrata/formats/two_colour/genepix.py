"""GenePix results (GPR) and array lists (GAL), both Axon Text Files."""

import re
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.two_colour.scan import Scan, by_position, iso_date, net_intensities
from oncostrata.formats.two_colour.table import MAX_COLUMNS, MAX_HEADER_LINES, Table, find_table, require_within

TITLES = ("Block", "Row", "Column")

_BANDS = {"red": range(600, 701), "green": range(500, 571)}
"""Excitation, in nm, of Cy5 and Cy3 and of the dyes that stand in for them."""
_SLOTS = 4
"""A channel numbered up to this is named by its place in the scanner, not by its wavelength."""


def read_genepix(table: Table) -> Scan:
    """Median foreground less median background; a negative flag marks a spot."""
    records = _records(table)
    if "arraylist" in records.get("type", "").casefold():
        raise refuse("This is an array list (GAL), not a scan", "Name it as data.layout", file=table.path)
    labels = _channel_labels(table, records.get("wavelengths", ""))
    channels = {colour: (f"F{label} Median", f"B{label} Median") for colour, label in labels.items()}
    table.require_channels(channels)
    cells = table.cells(*TITLES, "ID", "Flags", *channels["red"], *channels["green"])
    spots = by_position(
        cells,
        **{title.lower(): cells.positions(title) for title in TITLES},
        id=cells.text("ID"),
        **net_intensities(cells, channels),
        flagged=cells.flags("Flags") < 0,
    )
    return Scan(spots, "GenePix", iso_date(records.get("datetime", ""), "%Y/%m/%d %H:%M:%S", "%Y-%m-%d %H:%M:%S"))


def read_array_list(path: Path) -> pd.DataFrame:
    """`block`, `row`, `column` and `id` of every spot of a GAL, sorted by position."""
    table = find_table(path, {"GAL": TITLES})
    if table is None:
        cause = f"This is not a GenePix array list: no line has the column titles {listed(TITLES)}"
        raise refuse(cause, "Name the print run's GAL file as data.layout", file=path)
    _records(table)
    cells = table.cells(*TITLES, "ID")
    return by_position(cells, **{title.lower(): cells.positions(title) for title in TITLES}, id=cells.text("ID"))


def _records(table: Table) -> dict[str, str]:
    """The header's `key=value` records. Its own counts go stale when a file is edited, so they are only bounded."""
    lines = [" ".join(cells).strip() for cells in table.preamble]
    if len(lines) > 1 and lines[0].startswith("ATF") and (claim := re.fullmatch(r"(\d{1,99})\s+(\d{1,99})", lines[1])):
        require_within(table.path, "header records, by its own count", int(claim[1]), MAX_HEADER_LINES)
        require_within(table.path, "columns, by its own count", int(claim[2]), MAX_COLUMNS)
    return {key.strip().casefold(): value for key, _, value in (line.partition("=") for line in lines)}


def _channel_labels(table: Table, declared: str) -> dict[str, int]:
    """The number in the titles of the red and of the green channel's columns."""
    labels = {int(match[1]) for title in table.titles if (match := re.fullmatch(r"[fb](\d{1,4}) median", title))}
    # Some versions write a third and a fourth channel, by slot, even when they were not scanned.
    wavelengths = {label: label for label in labels if label > _SLOTS}
    if not wavelengths:
        by_slot = [int(found) for found in re.findall(r"\b\d{3}(?!\d)", declared)] or [635, 532]
        wavelengths = {wavelength: slot for slot, wavelength in enumerate(by_slot, 1) if slot in labels}
    found = ", ".join(f"{wavelength} nm" for wavelength in sorted(wavelengths))
    if len(wavelengths) < 2:
        raise refuse(
            f"A channel is missing: there are median intensities only at {found}"
            if found
            else "Both channels are missing: there are no columns like 'F635 Median' and 'B635 Median'",
            "A two-colour cohort needs the foreground and background of both dyes; export both",
            file=table.path,
        )
    if len(wavelengths) == 2:
        return {"red": wavelengths[max(wavelengths)], "green": wavelengths[min(wavelengths)]}
    in_band = {colour: [length for length in wavelengths if length in band] for colour, band in _BANDS.items()}
    if any(len(candidates) != 1 for candidates in in_band.values()):
        cause = f"There are channels at {found}, and it is not clear which two hold the samples"
        raise refuse(cause, "Export only the test and the reference channel", file=table.path)
    return {colour: wavelengths[candidates[0]] for colour, candidates in in_band.items()}
