"""A packed file past a limit is refused without being kept in memory. `benchmarks.limits` has every reader."""

import tracemalloc
from pkgutil import resolve_name

import pytest

from benchmarks.limits import CASES
from oncostrata._support.errors import InputError

QUICK = (
    "sheet, lines",
    "sheet, cells",
    "sheet, one line",
    "workbook, rows",
    "workbook, cells",
    "series matrix",
    "SPSS",
    "sample's counts, lines",
    "GTF, lines",
    "GTF, one line",
    "two-colour scan, lines",
    "cohort file, aliases",
)


@pytest.mark.parametrize("case", QUICK)
def test_a_file_past_a_limit_takes_little_memory(tmp_path, case):
    reader, write = CASES[case]
    read = resolve_name(f"oncostrata.{reader}")
    write(tmp_path / "input")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"the limit of|more than Excel's"):
            read(tmp_path / "input")
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_r_data_is_refused_for_the_texts_that_it_declares(tmp_path):
    """It is parsed in memory, so `read_bytes` reserves its room first."""
    CASES["R data, texts"][1](tmp_path / "input")
    with pytest.raises(InputError, match="the limit of 20,000,000 texts"):
        resolve_name("oncostrata.formats.tables.sheet:read_sheet")(tmp_path / "input")
