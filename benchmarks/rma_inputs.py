"""The files that the RMA benchmarks read. They are written once, and kept."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.binary_cdf import binary_cdf
from oncostrata._support.parallel import stream
from oncostrata.formats.affymetrix import read_layout
from oncostrata.formats.affymetrix.writers import binary_cel, write_file
from oncostrata.simulation.affymetrix import CHIP_NAME, SATURATION, Chip, design_chip, scan

SPIKE_IN = Path(os.environ.get("ONCOSTRATA_SHARED", Path(__file__).parents[2] / "shared")) / "data" / "u95a-spikein"
PROBE_TABLE, SPIKE_IN_COLUMNS = SPIKE_IN / "HG-U95Av2_probe_tab.gz", 640
COPY_NOISE = 0.15
"""The standard deviation of a copy's cells about the scan's, in natural logarithms."""


@dataclass(frozen=True)
class Inputs:
    folder: Path
    arrays: int = 576
    probe_sets: int = 22_283
    side: int = 712
    text_arrays: int = 96
    scaling: tuple[int, int] = (200, 2_000)

    @property
    def cdf(self) -> Path:
        return self.folder / f"{CHIP_NAME}.CDF"

    @property
    def rda(self) -> Path:
        return self.folder / f"{CHIP_NAME.lower()}cdf.rda"

    @property
    def spike_in_rda(self) -> Path:
        return self.folder / "spikeincdf.rda"

    def binary_arrays(self) -> list[Path]:
        """Noisy copies of a real scan, or of a simulated one without the real data. The CDF marks them as complete."""
        if not self.cdf.exists():
            chip = design_chip(map("{:06}_at".format, range(self.probe_sets)), side=self.side)
            source = "real" if PROBE_TABLE.exists() else "simulated"
            cells = _real_scan(self.side) if PROBE_TABLE.exists() else _simulated_scan(chip)
            shutil.rmtree(self.folder / "copies", ignore_errors=True)
            (folder := self.folder / "copies" / source).mkdir(parents=True)
            list(stream(_write_copy, range(self.arrays), cells, folder))
            write_file(self.cdf, binary_cdf(chip.layout))
        return sorted(self.folder.glob("copies/*/*"))

    def probe_table(self) -> Path:
        """The CDF's probes in a form that R reads without a further package."""
        layout, file = read_layout(self.cdf), self.folder / "probes.tsv"
        y, x = np.divmod(layout.cells, layout.columns)
        owners = np.repeat(layout.probe_sets, np.diff(layout.offsets))
        pd.DataFrame({"Probe Set Name": owners, "Probe X": x, "Probe Y": y}).to_csv(file, sep="\t", index=False)
        return file

    def text_scans(self) -> list[Path]:
        """The real files, on the file system where they can be linked to."""
        (folder := self.folder / "spike-in").mkdir(parents=True, exist_ok=True)
        for file in SPIKE_IN.glob("*.CEL.gz"):
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
        return sorted(folder.iterdir())


def quick_inputs(work: Path) -> Inputs:
    return Inputs(work / "quick", arrays=16, probe_sets=1_000, side=150, text_arrays=6, scaling=(8, 80))


def gather(folder: Path, sources: Sequence[Path], count: int) -> Path:
    """A folder of ``count`` arrays: hard links to ``sources``, which repeat if there are too few."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, source in enumerate(islice(cycle(sources), count)):
        (folder / f"array{number:04}.CEL.gz").hardlink_to(source)
    return folder


def _real_scan(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells' means and deviations, repeated or cut to fill a chip of that side."""
    file = min(SPIKE_IN.glob("*.CEL.gz"))
    lines = pd.read_csv(file, sep="\t", names=range(5), usecols=[2, 3], dtype=str, encoding="latin-1")
    cells = lines.apply(pd.to_numeric, errors="coerce").dropna()
    return np.resize(cells[2], (side, side)), np.resize(cells[3], (side, side))


def _simulated_scan(chip: Chip) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    means = scan(chip, random.normal(7, 2, len(chip.layout.probe_sets)), random)
    return means, means * random.uniform(0.08, 0.25, means.shape)


def _write_copy(number: int, cells: tuple[np.ndarray, np.ndarray], folder: Path) -> None:
    noise = np.random.default_rng(number).lognormal(0, COPY_NOISE, cells[0].shape)
    means, deviations = (np.minimum(values * noise, SATURATION).round(1) for values in cells)
    write_file(folder / f"array{number:04}.CEL.gz", binary_cel(means, deviations, CHIP_NAME, datetime(2020, 1, 15)))
