"""A simulated chip's layout as a binary CDF file."""

import struct
from itertools import accumulate

from oncostrata.formats.affymetrix import cdf
from oncostrata.formats.affymetrix.layout import Layout
from oncostrata.formats.affymetrix.writers import probe_pairs


def binary_cdf(layout: Layout) -> bytes:
    names, units = [], []
    for number, (name, cells) in enumerate(probe_pairs(layout)):
        names.append(struct.pack(f"{cdf.NAME_BYTES}s", name.encode()))
        unit = struct.pack("<HB4iB", cdf.BINARY_EXPRESSION_UNIT, 2, len(cells) // 2, 1, len(cells), number, 2)
        block = struct.pack("<2i2B2i", len(cells) // 2, len(cells), 2, 2, 0, 0)
        units.append(unit + block + names[-1] + cells.tobytes())
    head = cdf.MAGIC + struct.pack("<i2H3i", 1, layout.columns, layout.rows, len(units), 0, 0) + b"".join(names)
    starts = accumulate(map(len, units[:-1]), initial=len(head) + 4 * len(units))
    return head + struct.pack(f"<{len(units)}i", *starts) + b"".join(units)
