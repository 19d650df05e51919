"""A small simulated chip with probe sets of uneven size, and its files in every format."""

import struct
import sys
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks.binary_cdf import binary_cdf
from oncostrata.formats.affymetrix import Layout
from oncostrata.formats.affymetrix.writers import PIXELS, binary_cel, header_lines, text_cdf, write_file

FIXTURES = Path(__file__).parents[1] / "fixtures" / "affymetrix"
SCANNED = datetime(2004, 3, 2, 9, 8, 7)
SIDE = 48


def text_cel(means, deviations, chip, scanned):
    """Version 3, which keeps one decimal."""
    lines = ["[CEL]", "Version=3", "", "[HEADER]", *header_lines(means, chip, scanned), ""]
    lines += ["[INTENSITY]", f"NumberCells={means.size}", "CellHeader=X\tY\tMEAN\tSTDV\tNPIXELS"]
    lines += [f"{x:3}\t{y:3}\t{mean:.1f}\t{deviations[y, x]:.1f}\t{PIXELS:3}" for (y, x), mean in np.ndenumerate(means)]
    for section, more in (("MASKS", ""), ("OUTLIERS", ""), ("MODIFIED", "\tORIGMEAN")):
        lines += ["", f"[{section}]", "NumberCells=0", f"CellHeader=X\tY{more}"]
    return "\r\n".join([*lines, ""]).encode()


def uneven_layout():
    # RandomState's stream is frozen, so the arrays stay those that R's fixture was computed from.
    random = np.random.RandomState(1)
    sizes = [1, 2, 69, *random.randint(3, 21, 77)]
    places = [x + SIDE * y for y in range(0, SIDE, 2) for x in range(SIDE)]
    offsets = np.cumsum([0, *sizes])
    cells = np.split(random.permutation(places)[: offsets[-1]], offsets[1:-1])
    names = [f"set{number:02}_at" for number in range(len(sizes))]
    return Layout("Uneven", SIDE, SIDE, names, offsets, np.concatenate([np.sort(own) for own in cells]))


def scans(count=7):
    """Arrays x rows x columns, rounded so that there are many ties."""
    random = np.random.RandomState(2)
    level = random.normal(6, 2, (SIDE, SIDE)) + random.normal(0, 0.4, (count, SIDE, SIDE))
    return (2 ** (level + random.normal(0, 0.3, (count, 1, 1))) + random.normal(80, 9, level.shape)).round(1)


def probe_intensities(count=7):
    return scans(count).reshape(count, -1)[:, uneven_layout().cells].astype(np.float32)


def command_console_cel(means, deviations, chip, scanned, kind="affymetrix-calvin-intensity"):
    def narrow(content):
        return struct.pack(">i", len(content)) + content

    def wide(text):
        return struct.pack(">i", len(text)) + text.encode("utf-16-be")

    def record(name, parameters, parents):
        fields = [wide(f"affymetrix-{key}") + narrow(value) + wide("text/plain") for key, value in parameters.items()]
        start = narrow(name.encode()) + narrow(b"id") + wide("") + wide("en-US")
        return start + struct.pack(">i", len(fields)) + b"".join(fields) + struct.pack(">i", parents)

    sides = {"cel-rows": struct.pack(">i", means.shape[0]), "cel-cols": struct.pack(">i", means.shape[1])}
    headers = record(kind, {"array-type": chip.encode("utf-16-be"), **sides}, 1)
    headers += record("affymetrix-calvin-scan-acquisition", {"scan-date": scanned.isoformat().encode("utf-16-be")}, 0)
    content = b"\x3b\x01" + struct.pack(">iI", 1, 10 + len(headers)) + headers
    content += struct.pack(">IIi", 0, len(content) + 16, 3) + wide("")
    for name, code, values in (
        ("Intensity", 6, means.astype(">f4")),
        ("StdDev", 6, deviations.astype(">f4")),
        ("Pixel", 2, np.full(means.shape, 16, ">i2")),
    ):
        head = (
            wide(name) + struct.pack(">ii", 0, 1) + wide(name) + struct.pack(">BiI", code, values.itemsize, means.size)
        )
        start = len(content) + 8 + len(head)
        content += struct.pack(">II", start, start + values.nbytes) + head + values.tobytes()
    return content


CEL_WRITERS = {"text": text_cel, "binary": binary_cel, "command_console": command_console_cel}


def cel(form, means=None, chip="Uneven"):
    means = scans()[0] if means is None else means
    return CEL_WRITERS[form](means, means / 10, chip, SCANNED)


def probe_table(layout):
    owners = np.repeat(layout.probe_sets, np.diff(layout.offsets))
    rows = [f"{owner}\t{cell % SIDE}\t{cell // SIDE}\tACGT" for owner, cell in zip(owners, layout.cells, strict=True)]
    return "\n".join(["Probe Set Name\tProbe X\tProbe Y\tProbe Sequence", *reversed(rows), ""]).encode()


def write_cohort(folder):
    folder.mkdir(exist_ok=True)
    write_file(folder / "text.CDF", text_cdf(uneven_layout()))
    write_file(folder / "binary.CDF", binary_cdf(uneven_layout()))
    for number, means in enumerate(scans()):
        form, suffix = ("binary", "text")[number % 2], ".gz" * (number % 3 == 0)
        write_file(folder / f"array{number}.CEL{suffix}", cel(form, means))
    return folder


if __name__ == "__main__":
    write_cohort(Path(sys.argv[1]))
