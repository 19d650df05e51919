"""A damaged file is either read as a sound table of spots or refused with our own error, in little memory."""

import gzip
import random
import re
import tracemalloc

import numpy as np
import pytest

from oncostrata._support.errors import InputError
from oncostrata.formats.two_colour import read_scan
from oncostrata.methods.loess import normalize_array
from tests.two_colour.scans import WRITERS, gal, save, spot

INFLATED = [b"0", b"-1", b"4999999", b"2147483648", b"9" * 19, b"9" * 5000, b"1e308", b"inf", b"", b'"', b"\0", b"\t"]


def cut(content, chance):
    return content[: chance.randrange(len(content))]


def flipped(content, chance):
    damaged = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
    return bytes(damaged)


def inflated(content, chance):
    numbers = list(re.finditer(rb"\d+", content))
    number = chance.choice(numbers[: chance.choice([20, len(numbers)])])
    return content[: number.start()] + chance.choice(INFLATED) + content[number.end() :]


def damaged_gzip(content, chance):
    return chance.choice([cut, flipped])(gzip.compress(content, mtime=0), chance)


def fuzz(folder, target, seeds):
    """How many of the damaged files were refused."""
    content = (gal() if target == "GAL" else WRITERS[target]()).encode()
    scan, layout = save(folder / "scan", spot()), save(folder / "layout", gal())
    refused = 0
    for seed in seeds:
        damage = (cut, flipped, inflated, inflated, damaged_gzip)[seed % 5]
        save(layout if target == "GAL" else scan, damage(content, random.Random(seed)))
        try:
            spots = read_scan(scan, layout).spots
        except InputError as error:
            refused += 1
            message = str(error)
            assert str(folder) in message, seed
            assert len(message) < 1000, seed
        else:
            assert 0 < len(spots) <= 36, seed
            assert not spots.duplicated(["block", "row", "column"]).any(), seed
            assert not np.isinf(spots[["red", "green"]]).any(axis=None), seed
    return refused


@pytest.mark.parametrize("target", [*WRITERS, "GAL"])
def test_damage_gives_only_our_own_errors(tmp_path, target):
    assert 20 < fuzz(tmp_path, target, range(60)) < 60


def test_a_far_position_takes_no_memory(tmp_path):
    path = save(tmp_path / "scan", WRITERS["GenePix"]().replace("\n6\t3\t2", "\n4999999\t4999999\t4999999"))
    normalize_array(read_scan(path).spots)
    tracemalloc.start()
    normalized = normalize_array(read_scan(path).spots)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(normalized) == 36
    # Reading reserves a buffer of 64 MB, of which a small file touches next to nothing.
    assert peak < 70 << 20
