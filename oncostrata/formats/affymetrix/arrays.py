"""Scans read through a layout, and the checks that they belong to it and to each other."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oncostrata._support.errors import Problem, Problems, listed, refuse
from oncostrata.formats.affymetrix.cel import check_cel, read_cel
from oncostrata.formats.affymetrix.header import CelHeader
from oncostrata.formats.affymetrix.layout import Layout


def read_probes(path: Path, layout: Layout) -> tuple[CelHeader, np.ndarray]:
    """The header, and the float32 intensity of each of the layout's probes."""
    header, intensities = read_cel(path)
    _require_fit(header, layout, path)
    probes = intensities.take(layout.cells_on(header.columns))
    if probes.min() == probes.max():
        raise refuse(f"The scan is blank: every probe has the intensity {probes[0]}", "Exclude this array", file=path)
    return header, probes


def check_arrays(paths: Iterable[Path], layout: Layout) -> tuple[Problems, list[str]]:
    """Problems and warnings, from the files' headers and sizes."""
    problems = Problems()
    by_chip: dict[str, list[tuple[Path, CelHeader]]] = defaultdict(list)
    for path in paths:
        with problems.gathering():
            header = check_cel(path)
            _require_fit(header, layout, path)
            by_chip[chip_key(header.chip)].append((path, header))
    warnings = []
    if unnamed := by_chip.pop("", None):
        names = listed(path.name for path, _ in unnamed)
        warnings.append(f"No chip is named in {names}, so only the dimensions were checked against the layout.")
    if not by_chip:
        return problems, warnings
    usual, *others = sorted(by_chip.values(), key=len, reverse=True)
    example, chip = usual[0][0].name, usual[0][1].chip
    problems.extend(
        Problem(
            f"The chip is {header.chip!r}, but that of {len(usual)} of the arrays, such as {example}, is {chip!r}",
            "Put each chip's arrays in a cohort of their own",
            path,
        )
        for group in others
        for path, header in group
    )
    if chip_key(chip) != chip_key(layout.name):
        warnings.append(
            f"The arrays are of the chip {chip!r} and the layout is named {layout.name!r}. "
            "The dimensions agree; make sure that it is the layout you mean."
        )
    return problems, warnings


def chip_key(name: str) -> str:
    """A chip's name without what varies between its spellings: ``HG-U133A`` and ``hgu133acdf`` give the same."""
    return re.sub(r"[\W_]", "", name.lower()).removesuffix("cdf")


def _require_fit(header: CelHeader, layout: Layout, path: Path) -> None:
    if not layout.fits(header.rows, header.columns):
        raise refuse(
            f"The array ({header.chip or 'chip not named'}) has {header.columns} x {header.rows} cells, but the layout "
            f"{layout.name!r} {'has' if layout.size_stated else 'spans'} {layout.columns} x {layout.rows}",
            "Use this chip's layout, or leave the array out",
            file=path,
        )
