"""CEL and CDF files as Affymetrix's software writes them, for simulated arrays."""

import struct
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from isal import igzip

from oncostrata.formats.affymetrix import cdf, cel_binary
from oncostrata.formats.affymetrix.layout import Layout

_ALGORITHM = "Percentile"
_PARAMETERS = "Percentile:75;CellMargin:2;OutlierHigh:1.500;OutlierLow:1.004"
PIXELS = 16
_CELL_TITLES = "X Y PROBE FEAT QUAL EXPOS POS CBASE PBASE TBASE ATOM INDEX CODONIND CODON REGIONTYPE REGION"


def write_file(path: Path, content: bytes) -> None:
    """Gzipped if the name says so, and without a time stamp, so that the same content gives the same file."""
    path.write_bytes(igzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def binary_cel(means: np.ndarray, deviations: np.ndarray, chip: str, scanned: datetime) -> bytes:
    """Version 4, from the pixel means and deviations of the cells (rows x columns)."""
    cells = np.empty(means.shape, cel_binary.CELL)
    cells["mean"], cells["deviation"], cells["pixels"] = means, deviations, PIXELS
    fields = ("\n".join([*header_lines(means, chip, scanned), ""]), _ALGORITHM, _PARAMETERS)
    return b"".join(
        [
            cel_binary.MAGIC + struct.pack("<3i", *means.shape, means.size),
            *(struct.pack("<i", len(field)) + field for field in map(str.encode, fields)),
            struct.pack("<4i", 2, 0, 0, 0),
            cells.tobytes(),
        ]
    )


def header_lines(means: np.ndarray, chip: str, scanned: datetime) -> list[str]:
    rows, columns = means.shape
    scanner = f"CLS={columns:<5}RWS={rows:<5}XIN=3  YIN=3  VE=17        2.0 {scanned:%m/%d/%y %H:%M:%S}    "
    return [
        *(f"Cols={columns}", f"Rows={rows}", f"TotalX={columns}", f"TotalY={rows}", "OffsetX=0", "OffsetY=0"),
        *("GridCornerUL=0 0", f"GridCornerUR={columns} 0", f"GridCornerLR={columns} {rows}", f"GridCornerLL=0 {rows}"),
        *("Axis-invertX=0", "AxisInvertY=0", "swapXY=0"),
        f"DatHeader=[0..65535]  simulated:{scanner}\x14  \x14 {chip}.1sq " + "\x14  " * 8 + "\x14 6",
        *(f"Algorithm={_ALGORITHM}", f"AlgorithmParameters={_PARAMETERS}"),
    ]


def text_cdf(layout: Layout) -> bytes:
    """Each probe gets a mismatch partner in the cell below it."""
    units = len(layout.probe_sets)
    lines = ["[CDF]", "Version=GC3.0", "", "[Chip]", f"Name={layout.name}", f"Rows={layout.rows}"]
    lines += [f"Cols={layout.columns}", f"NumberOfUnits={units}", f"MaxUnit={units}", "NumQCUnits=0", "ChipReference="]
    for unit, (name, cells) in enumerate(probe_pairs(layout), 1):
        sizes = [f"NumAtoms={len(cells) // 2}", f"NumCells={len(cells)}"]
        lines += ["", f"[Unit{unit}]", "Name=NONE", "Direction=2", *sizes, f"UnitNumber={unit}"]
        lines += [f"UnitType={cdf.TEXT_EXPRESSION_UNIT}", "NumberBlocks=1", ""]
        lines += [f"[Unit{unit}_Block1]", f"Name={name}", "BlockNumber=1", *sizes, "StartPosition=0"]
        lines += [f"StopPosition={len(cells) // 2 - 1}", "CellHeader=" + _CELL_TITLES.replace(" ", "\t")]
        lines += [
            f"Cell{number}={x}\t{y}\tN\tcontrol\t{name}\t{atom}\t13"
            f"\t{target.decode()}\t{base.decode()}\t{target.decode()}\t{atom}"
            f"\t{x + layout.columns * y}\t-1\t-1\t99\t"
            for number, (atom, x, y, _, base, target) in enumerate(cells.tolist(), 1)
        ]
    return "\r\n".join([*lines, ""]).encode()


def probe_pairs(layout: Layout) -> Iterator[tuple[str, np.ndarray]]:
    pairs = np.zeros((len(layout.cells), 2), cdf.CELL)
    y, x = np.divmod(layout.cells[:, None], layout.columns)
    pairs["x"], pairs["y"] = x, y + np.arange(2)
    # A mismatch probe has the target's own base where the perfect match has its complement.
    pairs["probe"] = np.resize(np.array([list("TA"), list("GC"), list("CG"), list("AT")], "S1"), pairs.shape)
    pairs["target"] = pairs["probe"][:, 1:]
    for name, (start, stop) in zip(layout.probe_sets, pairwise(layout.offsets), strict=True):
        pairs["atom"][start:stop] = pairs["position"][start:stop] = np.arange(stop - start)[:, None]
        yield name, pairs[start:stop].ravel()
