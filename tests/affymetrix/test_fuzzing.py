"""Damaged files either read or raise ``InputError``, and take little memory either way."""

import gzip
import lzma
import random
import re
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import pytest

from benchmarks.binary_cdf import binary_cdf
from oncostrata._support.errors import InputError
from oncostrata.formats.affymetrix import check_arrays, read_layout, read_probes
from oncostrata.formats.affymetrix.writers import text_cdf
from tests.affymetrix.layouts import later_binary_cdf, library, zipped
from tests.affymetrix.samples import CEL_WRITERS, FIXTURES, cel, probe_table, scans, uneven_layout

MEMORY_CAP = 100 << 20
"""Just above the buffer that reading any file reserves."""

FULL = uneven_layout()
TWO_SETS = replace(FULL, probe_sets=FULL.probe_sets[:2], offsets=FULL.offsets[:3], cells=FULL.cells[:3])
LAYOUTS = {
    "text": text_cdf(TWO_SETS),
    "binary": binary_cdf(TWO_SETS),
    "binary 4": later_binary_cdf(TWO_SETS, 4),
    "library": zipped(library(TWO_SETS)),
    "table": probe_table(TWO_SETS),
    "rda": lzma.decompress((FIXTURES / "unevencdf.rda").read_bytes()),
}


def damaged(content, rounds):
    chance = random.Random(0)
    numbers = list(re.finditer(rb"\d+", content))
    for _ in range(rounds):
        at = chance.randrange(min(len(content), chance.choice([40, 1000, len(content)])))
        yield content[:at]
        yield content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]
        huge = chance.choice([2**31 - 1, 2**32 - 1, 2**28, 8000, 0]).to_bytes(4, chance.choice(["big", "little"]))
        yield content[:at] + huge + content[at + 4 :]
        if numbers:
            number = chance.choice(numbers)
            inflated = chance.choice([b"8000", b"-1", b"2147483648", b"9" * 19, b"9" * 30, b"9" * 5000])
            yield content[: number.start()] + inflated + content[number.end() :]


def assert_only_clear_errors(read, content, path, rounds):
    path.write_bytes(content)
    read(path)
    refused = 0
    tracemalloc.start()
    try:
        for variant in damaged(content, rounds):
            path.write_bytes(variant)
            try:
                read(path)
            except InputError:
                refused += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < MEMORY_CAP
    assert refused >= rounds


@pytest.mark.parametrize("pack", [bytes, lambda content: gzip.compress(content, mtime=0)], ids=["plain", "gzip"])
@pytest.mark.parametrize("form", CEL_WRITERS)
def test_damaged_scans(tmp_path, form, pack):
    layout = replace(TWO_SETS, rows=4, columns=4, cells=TWO_SETS.offsets)

    def read(path):
        check_arrays([path], layout)
        read_probes(path, layout)

    assert_only_clear_errors(read, pack(cel(form, scans()[0][:4, :4])), tmp_path / "scan", rounds=40)


@pytest.mark.parametrize("form", LAYOUTS)
def test_damaged_layouts(tmp_path, form):
    scan = tmp_path / "scan"
    scan.write_bytes(cel("binary"))

    def read(path):
        layout = read_layout(path)
        with suppress(InputError):
            read_probes(scan, layout)

    assert_only_clear_errors(read, LAYOUTS[form], tmp_path / "layout", rounds=4 if form == "rda" else 40)
