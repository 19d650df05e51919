"""Simulated Affymetrix scans of a known expression matrix, as real CEL and CDF files."""

import hashlib
import math
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata._support.parallel import stream
from oncostrata.formats.affymetrix import Layout
from oncostrata.formats.affymetrix.writers import binary_cel, text_cdf, write_file

__all__ = ["write_arrays"]

CHIP_NAME = "Simulated"
DEFAULT_SCAN_DATE = date(2020, 1, 15)
PROBE_EFFECT_DEVIATION = 0.7
PROBE_NOISE = 0.15
BAD_PROBE_NOISE = 0.5
BACKGROUND_MEAN, BACKGROUND_DEVIATION = 50.0, 5.0
MISMATCH_SHARE = 0.3
SATURATION = 65_535


@dataclass(frozen=True, eq=False)
class Chip:
    layout: Layout
    probe_effects: np.ndarray


def design_chip(features: Iterable[str], *, probes_per_set: int = 11, side: int | None = None) -> Chip:
    """A square chip with probe pairs at random places. The same features give the same chip, in any order."""
    names = sorted(features)
    probes = len(names) * probes_per_set
    least_side = 2 * math.ceil(math.sqrt(probes / 2))
    side = side or least_side
    if side // 2 * side < probes:
        raise refuse(f"{probes:,} probe pairs do not fit on a chip of side {side}", f"Use {least_side} or more")
    random = np.random.default_rng(_digest("\n".join(names)))
    pair_row, x = np.divmod(random.choice(side // 2 * side, (len(names), probes_per_set), replace=False), side)
    cells = np.sort(x + side * 2 * pair_row).ravel().astype(np.int32)
    effects = random.normal(0, PROBE_EFFECT_DEVIATION, (len(names), probes_per_set))
    layout = Layout(CHIP_NAME, side, side, names, np.arange(0, probes + 1, probes_per_set), cells)
    return Chip(layout, (effects - np.median(effects, axis=1, keepdims=True)).ravel())


def scan(chip: Chip, expression: np.ndarray, random: np.random.Generator, *, bad: bool = False) -> np.ndarray:
    """Intensities (rows x columns) for log2 ``expression`` in the order of the layout's probe sets.

    A bad array hybridised poorly: its probes are noisier, and a bubble dims a fifth of its area.
    """
    layout = chip.layout
    level = np.repeat(expression, np.diff(layout.offsets)) + chip.probe_effects + random.normal(0, 0.2)
    level += random.normal(0, BAD_PROBE_NOISE if bad else PROBE_NOISE, len(level))
    signal = np.zeros((layout.rows, layout.columns))
    signal.flat[layout.cells] = np.exp2(level)
    signal.flat[layout.cells + layout.columns] = MISMATCH_SHARE * signal.flat[layout.cells]
    if bad:
        y, x = np.indices(signal.shape) / layout.rows
        signal[np.hypot(x - 0.4, y - 0.6) < 0.25] /= 8
    return np.clip(signal + random.normal(BACKGROUND_MEAN, BACKGROUND_DEVIATION, signal.shape), 1, SATURATION).round(1)


def write_arrays(
    folder: Path,
    matrix: pd.DataFrame,
    *,
    seed: int,
    scan_dates: Mapping[str, date | str] | None = None,
    bad_arrays: Collection[str] = (),
    probes_per_set: int = 11,
    side: int | None = None,
    executor: Executor | None = None,
) -> Layout:
    """Write ``folder/cel/<sample>.CEL.gz`` and ``folder/layout.CDF.gz`` for a log2 matrix (features x samples).

    RMA takes the commonest intensity for background, so it recovers the differences between samples well for all but
    the dimmest tenth or so of the features, and the values themselves only for the bright ones.

    Parameters
    ----------
    folder, matrix, seed : Path, DataFrame, int
    scan_dates, bad_arrays : dict, list, optional
        A date (or ISO text) for some samples' headers, and the samples to spoil.
    probes_per_set, side : int
        ``side`` is the number of the chip's rows and columns; by default, just enough.
    executor : Executor, optional
        Shares out the work.

    Returns
    -------
    Layout
        The chip, which `rma` takes in place of its file.

    Examples
    --------
    >>> matrix = pd.DataFrame({"P1": [8.0, 9.0], "P2": [8.5, 7.0]}, index=["a_at", "b_at"])
    >>> list(write_arrays(Path("arrays"), matrix, seed=1).probe_sets)
    ['a_at', 'b_at']
    """
    dates = dict(scan_dates if scan_dates is not None else {})
    if unknown := sorted({*dates, *bad_arrays} - set(matrix.columns)):
        raise refuse(f"The matrix has no samples named {listed(unknown)}")
    chip = design_chip(matrix.index, probes_per_set=probes_per_set, side=side)
    (folder / "cel").mkdir(parents=True, exist_ok=True)
    write_file(folder / "layout.CDF.gz", text_cdf(chip.layout))
    ordered = matrix.loc[chip.layout.probe_sets]
    arrays = [
        _PlannedArray(
            sample, ordered[sample].to_numpy(), _moment(dates.get(sample, DEFAULT_SCAN_DATE)), sample in bad_arrays
        )
        for sample in matrix.columns
    ]
    list(stream(_write_array, arrays, chip, folder / "cel", seed, executor=executor, label="Simulating arrays"))
    return chip.layout


@dataclass(frozen=True, eq=False)
class _PlannedArray:
    sample: str
    expression: np.ndarray
    scanned: datetime
    bad: bool


def _write_array(array: _PlannedArray, chip: Chip, folder: Path, seed: int) -> None:
    random = np.random.default_rng([seed, _digest(array.sample)])
    means = scan(chip, array.expression, random, bad=array.bad)
    deviations = (means * random.uniform(0.08, 0.25, means.shape)).round(1)
    write_file(folder / f"{array.sample}.CEL.gz", binary_cel(means, deviations, CHIP_NAME, array.scanned))


def _moment(when: date | str) -> datetime:
    if isinstance(when, str):
        return datetime.fromisoformat(when)
    return when if isinstance(when, datetime) else datetime.combine(when, time(12))


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])
