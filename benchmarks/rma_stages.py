"""The CPU time of each stage of RMA, beside a floor: a library's time for a part of it that cannot be left out."""

import hashlib
import os
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from blake3 import blake3
from isal import isal_zlib

from benchmarks.rma_inputs import Inputs
from benchmarks.timing import print_table
from oncostrata._support.digests import file_digest
from oncostrata.assays.parts import ARRAYS_PER_PART, read_part, write_in_parts
from oncostrata.formats.affymetrix import Layout, read_layout, read_probes
from oncostrata.methods.rma.background import fit_background
from oncostrata.methods.rma.density import GRID_POINTS
from oncostrata.methods.rma.median_polish import fit_probe_sets, summarise_probe_sets
from oncostrata.methods.rma.quantile import Ranked, rank_probes, rank_values
from oncostrata.methods.rma.spool import read_across, spool

REPEATS = 5
POLISHED_SETS = 1_000
_GZIP = 31


class Stage(NamedTuple):
    name: str
    work: Callable[[], object]
    floor_is: str
    floor: Callable[[], object]
    share: float
    """How much of the whole cohort's stage one call does."""


def print_stages(inputs: Inputs) -> None:
    layout, files = read_layout(inputs.cdf), inputs.binary_arrays()
    with TemporaryDirectory(dir=inputs.folder) as folder:
        stages = _by_array(files[:ARRAYS_PER_PART], layout, Path(folder), ARRAYS_PER_PART / len(files))
        rows = []
        for stage in [*stages, _polish(files, layout)]:
            ours, floor = (_cpu_seconds(call) / stage.share for call in (stage.work, stage.floor))
            rows.append([stage.name, ours, floor, ours / floor, stage.floor_is])
    print_table(
        f"The stages for {len(files)} binary arrays, in CPU seconds on one thread, scaled up from a part",
        ["stage", "ours", "floor", "times the floor", "the floor is"],
        rows,
    )


def _by_array(files: list[Path], layout: Layout, folder: Path, share: float) -> list[Stage]:
    packed = [file.read_bytes() for file in files]
    size = len(isal_zlib.decompress(packed[0], _GZIP))
    block = np.stack([read_probes(file, layout)[1] for file in files])
    ranked, grid = [rank_probes(array) for array in block], np.ones(GRID_POINTS)
    ranks, names = np.stack([array.ranks for array in ranked]), [file.name for file in files]

    def write() -> None:
        (part,) = write_in_parts(folder, names, {"intensity": block})
        read_part(part)
        spooled = spool(np.ascontiguousarray(ranks.T), folder / "ranks")
        read_across([spooled], 0, ranks.shape[1])
        spooled.read(0, ranks.shape[1])

    def write_plainly() -> None:
        with (folder / "plain").open("wb") as file:
            file.write(block.data)
            os.fsync(file.fileno())
        blake3(block.view(np.uint8).data).digest()
        blake3((folder / "plain").read_bytes()).digest()
        (folder / "plain ranks").write_bytes(ranks.data)
        for _ in range(2):
            (folder / "plain ranks").read_bytes()

    stages = [
        (
            "hash the scans",
            lambda: [file_digest(file) for file in files],
            "SHA-256 of the bytes in memory",
            lambda: [hashlib.sha256(content).digest() for content in packed],
        ),
        (
            "inflate, and pick the probes",
            lambda: [read_probes(file, layout) for file in files],
            "ISA-L's inflate of the bytes in memory",
            lambda: [len(isal_zlib.decompress(content, _GZIP, size)) for content in packed],
        ),
        (
            "sort",
            lambda: [rank_probes(array) for array in block],
            "numpy's sort of the values, which gives no ranks",
            lambda: [np.sort(array) for array in block],
        ),
        (
            "density",
            lambda: [_corrected(array) for array in ranked],
            "for each of three densities, a running sum over each of its two grids",
            lambda: [grid.cumsum()[-1] for _ in range(6 * len(ranked))],
        ),
        ("write, and read back", write, "the same bytes in plain files, the intensities hashed twice", write_plainly),
    ]
    return [Stage(*stage, share) for stage in stages]


def _polish(files: list[Path], layout: Layout) -> Stage:
    """Some probe sets, on every array: the cost of a median depends on its length."""
    offsets = layout.offsets[: POLISHED_SETS + 1].astype(np.int64)
    columns = []
    for file in files:
        array = rank_probes(read_probes(file, layout)[1])
        columns.append(array.ranks[: offsets[-1]].copy())
    ranks, levels = np.column_stack(columns), np.log2(rank_values(np.repeat(_corrected(array), array.counts)))

    def polish() -> None:
        effects, scales, *_ = fit_probe_sets(ranks, levels, offsets)
        summarise_probe_sets(ranks, levels, offsets, effects, scales)

    def one_sweep() -> None:
        for start, stop in pairwise(offsets):
            values = levels.take(ranks[start:stop])
            values.partition(len(files) // 2, axis=1)

    floor_is = "numpy's lookup of each value and one median for each probe, which is half of one sweep"
    return Stage("polish, and summarise", polish, floor_is, one_sweep, offsets[-1] / layout.offsets[-1])


def _corrected(array: Ranked) -> np.ndarray:
    return fit_background(array.values, array.counts).correct(array.values)


def _cpu_seconds(call: Callable[[], object]) -> float:
    """The median, which leaves out a first call that compiles."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return median(times)
