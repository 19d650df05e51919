"""Chip definition files, text and binary. A probe is a perfect match if its base pairs with the target's."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.header import tags, whole_number
from oncostrata.formats.affymetrix.layout import Layout, build_layout
from oncostrata.formats.affymetrix.limits import (
    COPY_AGAIN,
    MAX_PROBE_SETS,
    MAX_PROBES_PER_SET,
    Cursor,
    claimed,
    claimed_sides,
    truncated,
)

MAGIC = b"\x43\0\0\0"
NAME_BYTES = 64
CELL = np.dtype([("atom", "<i4"), ("x", "<u2"), ("y", "<u2"), ("position", "<i4"), ("probe", "S1"), ("target", "S1")])
TEXT_EXPRESSION_UNIT = 3
BINARY_EXPRESSION_UNIT = 1
_ADDED_BYTES = {1: (0, 0), 2: (4, 4), 3: (6, 4), 4: (6, 4)}
"""What each binary version appends to a block's header and to a cell. It all describes genotyping probes."""
_CHECKSUM_BYTES = 32
_PAIRS = ("AT", "TA", "CG", "GC")


def read_text_cdf(text: str, path: Path) -> Layout:
    _, *parts = re.split(r"\n[ \t]*\[([^\]\n]*)\]", "\n" + text.replace("\r\n", "\n").replace("\r", "\n"))
    sections = list(zip((title.lower() for title in parts[::2]), parts[1::2], strict=True))
    chip = tags(next((body for title, body in sections if title == "chip"), ""))
    sides = claimed_sides(whole_number(chip, "Rows", path), whole_number(chip, "Cols", path), path)
    units = claimed(whole_number(chip, "NumberOfUnits", path), "probe sets", path, most=MAX_PROBE_SETS)
    owners: list[str] = []
    positions: list[tuple[int, int]] = []
    units_found, blocks_due, expression = 0, 0, False
    for title, body in sections:
        if not title.startswith("unit"):
            continue
        place = f"[{title[:40]}]"
        if "_block" in title:
            blocks_due -= 1
            if expression:
                name, probes = _read_text_block(body, path, place)
                owners += [name] * len(probes)
                positions += probes
        else:
            unit = tags(body)
            units_found += 1
            blocks_due += whole_number(unit, "NumberBlocks", path, place)
            expression = whole_number(unit, "UnitType", path, place) == TEXT_EXPRESSION_UNIT
    if units_found != units or blocks_due:
        whole = units_found - bool(blocks_due)
        raise refuse(f"The file is truncated or damaged: it has {whole:,} of {units:,} units", COPY_AGAIN, file=path)
    x, y = np.array(positions).reshape(-1, 2).T
    return build_layout(path, chip.get("name", ""), sides, owners, x, y)


def _read_text_block(body: str, path: Path, place: str) -> tuple[str, list[tuple[int, int]]]:
    head, _, table = body.partition("CellHeader=")
    block = tags(head)
    lines = [line for line in table.split("\n") if line.strip()]
    cells = whole_number(block, "NumCells", path, place)
    if len(lines) != cells + 1 or not block.get("name"):
        cause = f"The file is truncated or damaged: this block should have a name and {cells:,} cells"
        raise refuse(cause, COPY_AGAIN, file=path, place=place)
    probes, line = [], lines[0]
    try:
        x, y, probe_base, target_base = map(line.split().index, ("X", "Y", "PBASE", "TBASE"))
        for line in lines[1:]:
            fields = line.partition("=")[2].split("\t")
            if (fields[probe_base].strip() + fields[target_base].strip()).upper() in _PAIRS:
                probes.append((int(fields[x]), int(fields[y])))
    except (ValueError, IndexError) as error:
        cause = f"{line[:60]!r} does not give X, Y, PBASE and TBASE"
        raise refuse(cause, "Use an unedited CDF", file=path, place=place) from error
    return block["name"], probes


def read_binary_cdf(content: bytes, path: Path, name: str) -> Layout:
    """Before version 4 the binary format does not name its chip, so the caller does."""
    cursor = Cursor(BytesIO(content), path)
    (version,) = cursor.unpack("<4xi", "its header")
    if version not in _ADDED_BYTES:
        cause = f"This binary CDF is of version {version}, and only versions 1 to 4 are read"
        raise refuse(cause, "Use the text CDF or the Bioconductor cdf package", file=path)
    block_padding, cell_padding = _ADDED_BYTES[version]
    cell = np.dtype([*CELL.descr, ("unused", f"V{cell_padding}")])
    if version == 4:
        name = _chip_type(cursor) or name
    columns, rows, units, control_units, sequence_length = cursor.unpack("<HHiII", "its header")
    claimed(units, "probe sets", path, most=MAX_PROBE_SETS)
    cursor.file.seek(sequence_length + NAME_BYTES * units + 4 * control_units, 1)
    names, sizes, records, unread = [], [], [], len(content)
    for start in np.frombuffer(cursor.take(4 * units, "its index"), "<u4").tolist():
        cursor.file.seek(start)
        kind, blocks = cursor.unpack("<H5xI9x", "a probe set")
        for _ in range(blocks if kind == BINARY_EXPRESSION_UNIT else 0):
            cells, block_name = cursor.unpack(f"<4xi10x{NAME_BYTES}s{block_padding}x", "a probe set")
            claimed(cells, "cells in one probe set", path, most=2 * MAX_PROBES_PER_SET)
            # An index that points many times at the same bytes could otherwise take any amount of memory.
            unread -= NAME_BYTES + cells * cell.itemsize
            if unread < 0:
                raise truncated(path, "its probe sets")
            names.append(block_name.partition(b"\0")[0].decode("utf-8", "replace"))
            sizes.append(cells)
            records.append(cursor.take(cells * cell.itemsize, "a probe set"))
    table = np.frombuffer(b"".join(records), cell)
    bases = np.strings.add(table["probe"], table["target"]).tobytes().upper()
    perfect = np.isin(np.frombuffer(bases, "S2"), np.array(_PAIRS, "S2"))
    owners = np.repeat(np.array(names, object), sizes)[perfect]
    return build_layout(path, name, (rows, columns), owners, table["x"][perfect], table["y"][perfect])


def _chip_type(cursor: Cursor) -> str:
    """The chip as CEL files name it: of the listed types, the first, less a suffix such as ``.r1``."""
    cursor.header_field("<I")  # the file's own identifier
    (count,) = cursor.unpack(f"<{_CHECKSUM_BYTES}xB", "its header")
    types = [cursor.header_field("<I").decode("utf-8", "replace") for _ in range(count)]
    return types[0].partition(".")[0] if types else ""
