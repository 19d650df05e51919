import bz2
import gzip
import lzma
import re
import struct
import tarfile
from datetime import datetime
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.binary_cdf import binary_cdf
from oncostrata._support.errors import InputError
from oncostrata.formats.affymetrix import (
    CelHeader,
    Layout,
    bioconductor,
    check_arrays,
    read_cel,
    read_cel_header,
    read_layout,
    read_probes,
)
from oncostrata.formats.affymetrix.cel import check_cel
from oncostrata.formats.affymetrix.r_data import parse_environments
from oncostrata.formats.affymetrix.r_environments import read_environments
from oncostrata.formats.affymetrix.writers import text_cdf
from tests.affymetrix.samples import (
    CEL_WRITERS,
    FIXTURES,
    SCANNED,
    cel,
    command_console_cel,
    probe_intensities,
    probe_table,
    scans,
    text_cel,
    uneven_layout,
)

LAYOUT = uneven_layout()
R_DATA = lzma.decompress((FIXTURES / "unevencdf.rda").read_bytes())


def tarball(name, content):
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, BytesIO(content))
    return packed.getvalue()


def with_fifth_cell(line):
    return re.sub(rb"(?m)^  4\t  0\t[^\r]*", lambda _: line, cel("text"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", CEL_WRITERS)
def test_each_cel_format_is_known_by_content(saved, form, pack):
    oblong = scans()[0][:30]
    path = saved(pack(cel(form, oblong)), "scan.txt")
    header, intensities = read_cel(path)
    assert header == read_cel_header(path) == CelHeader(form, "Uneven", 30, 48, "2004-03-02T09:08:07")
    assert_array_equal(intensities, oblong.ravel().astype(np.float32))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\r\n", b"\n"),
        lambda text: text.replace(b"\r\n", b"\r"),
        lambda text: text.replace(b"\r\n", b"\t\t\r\n\r\n"),
        lambda text: text.decode().encode("utf-8-sig"),
        lambda text: text.decode().encode("utf-16"),
        lambda text: re.sub(rb"\t(\d+)\.(\d)\t", rb"\t\1\2E-01\t", text),
        lambda text: re.sub(rb"\t[\d.]+\t 16|\tSTDV\tNPIXELS", b"", text),
        lambda text: gzip.compress(text[:9000]) + gzip.compress(text[9000:]),
    ],
    ids=["LF", "CR", "padded", "byte-order mark", "UTF-16", "exponents", "three columns", "two gzip members"],
)
def test_a_resaved_text_cel_gives_the_same_probes(saved, resave):
    path = saved(resave(cel("text")))
    assert check_arrays([path], LAYOUT) == ([], [])
    assert_array_equal(read_probes(path, LAYOUT)[1], probe_intensities()[0])


@pytest.mark.parametrize(
    "line", [b"4\t0\t1,5", b"4\t0\t\t7.0\t16", b"4\t0\t-3.0", b"4\t0\tNaN", b"4\t0\t1e99", b"3\t0\t1.0", b"48\t0\t1.0"]
)
def test_a_bad_cell_is_shown_with_its_line(saved, line):
    with pytest.raises(InputError, match=f"array.CEL, line 29: {re.escape(repr(line.decode()))}"):
        read_cel(saved(with_fifth_cell(line)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a CEL file"),
        (with_fifth_cell(b""), "2,303 of its 2,304 cells"),
        (cel("text").replace(b"Rows=48", b"Rows=900000000"), "900,000,000 rows, outside the limit"),
        (cel("binary")[:8] + struct.pack("<3i", 8000, 8000, 64_000_000) + cel("binary")[20:], "truncated"),
        (cel("binary", scans()[0] * np.where(np.eye(48, k=5), np.nan, 1)), "cell X=5 Y=0: The intensity is nan"),
        (cel("binary", np.zeros((48, 48))), "blank"),
        (cel("binary", scans()[0][:47]), "48 x 47 cells, but the layout 'Uneven' has 48 x 48"),
        (command_console_cel(*scans(2), "Uneven", SCANNED, "affymetrix-probeset-analysis"), "probeset-analysis"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_scan_gets_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_probes(saved(content), LAYOUT)


@pytest.mark.parametrize("form", CEL_WRITERS)
def test_the_check_finds_every_truncated_file(saved, form):
    whole, packed = cel(form), gzip.compress(cel(form))
    cuts = [whole[:-2000], packed[:-2000], packed[:-3], gzip.compress(whole[: len(whole) // 2])]
    paths = [saved(content, f"{number}.CEL") for number, content in enumerate(cuts)]
    problems, _ = check_arrays([*paths, saved(whole)], LAYOUT)
    assert [problem.file for problem in problems] == paths
    assert all("truncated" in problem.cause for problem in problems)


def test_the_check_does_not_read_a_text_cel_through_for_its_bright_border(saved, monkeypatch):
    means = np.full((100, 100), 500.0)
    means[0] = 5000
    content = text_cel(means, means / 1000, "Uneven", datetime(2020, 1, 15))
    monkeypatch.delattr("oncostrata.formats.affymetrix.cel.read_cel")
    assert check_cel(saved(gzip.compress(content))).cells == 10_000


def test_another_chip_is_refused_and_another_layout_name_is_a_warning(saved, tmp_path):
    chips = ["Other", "HG_U95A", "hg-u95a"]
    paths = [saved(cel("binary", chip=chip), f"{number}.CEL") for number, chip in enumerate(chips)]
    (missing, other), (warning,) = check_arrays([*paths, tmp_path / "absent.CEL"], LAYOUT)
    assert "absent.CEL" in str(missing)
    assert other.file == paths[0]
    assert "'Other'" in other.cause
    assert "'HG_U95A' and the layout is named 'Uneven'" in warning


@pytest.mark.parametrize(
    "content",
    [
        text_cdf(LAYOUT),
        text_cdf(LAYOUT).decode().replace("\r", "").encode("utf-16"),
        gzip.compress(binary_cdf(LAYOUT)),
        probe_table(LAYOUT),
        b"My probes\n\n" + probe_table(LAYOUT).replace(b"\t", b";").replace(b"Probe X", b'"probe.x"') + b";;;\n",
        probe_table(LAYOUT) + probe_table(LAYOUT).splitlines()[-1],
        (FIXTURES / "unevencdf.rda").read_bytes(),
        bz2.compress(R_DATA),
        (FIXTURES / "unevencdf-ascii.rda").read_bytes(),
        tarball("unevencdf/data/unevencdf.rda", gzip.compress(R_DATA)),
    ],
    ids=["text", "UTF-16", "binary", "table", "resaved table", "row twice", "xz rda", "bzip2", "ascii", "package"],
)
def test_each_layout_format_gives_the_same_probes(saved, content):
    layout = Layout.from_tables(read_layout(saved(content, "uneven.cdf")).to_tables())
    assert layout.same_probes(LAYOUT)
    path = saved(cel("binary"))
    assert check_arrays([path], layout) == ([], [])
    assert_array_equal(read_probes(path, layout)[1], probe_intensities()[0])


def test_a_probe_table_fits_only_chips_of_about_its_extent(saved):
    layout = read_layout(saved(b"probe set\tx\ty\na\t45.0\t46.0\na\t1\t2\nb\t1\t2\n", "table"))
    assert_array_equal(read_probes(saved(cel("binary")), layout)[1], scans()[0][[2, 46, 2], [1, 45, 1]].astype("f4"))
    assert not layout.fits(46, 48)
    assert not layout.fits(54, 54)
    assert not layout.same_probes(LAYOUT)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text_cdf(LAYOUT).partition(b"[Unit70]")[0], "69 of 80 units"),
        (text_cdf(LAYOUT)[:-200], r"unit80_block1.*truncated"),
        (text_cdf(LAYOUT).replace(b"Cols=48", b"Cols=40"), "probe set 'set.*outside the 40 x 48 chip"),
        (text_cdf(LAYOUT).replace(b"UnitType=3", b"UnitType=2"), "no expression probe sets"),
        (binary_cdf(LAYOUT)[:-1], "truncated"),
        (binary_cdf(LAYOUT)[:12] + struct.pack("<i", 2**31 - 1) + binary_cdf(LAYOUT)[16:], "probe sets, outside"),
        (b"Probe Set Name\tProbe X\tProbe Y\na\t1\t2\nb\tx\t3\n", "line 3"),
        (b"Probe Set Name\tProbe X\tProbe Y\tStrand\na\t1\t2\t+\nb\t\t3\t+\n", "line 3"),
        (b"Probe Set Name\tProbe X\tProbe Y\tStrand\na\t1\t2\t+\n \t1\t3\t+\n", "line 3"),
        (b"Probe Set Name\tProbe X\tProbe Y\tStrand\n", "no rows"),
        (cel("text"), "not a chip layout"),
        (R_DATA[:-50], "truncated or damaged"),
        (tarball("unevencdf/DESCRIPTION", b"Package: unevencdf"), "no .rda file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_layout_gets_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_layout(saved(content, "layout"))


def test_the_quick_reader_of_r_data_agrees_with_the_general_one():
    quick, general = read_environments(R_DATA), parse_environments(R_DATA, None)
    assert quick.keys() == general.keys() == {"unevencdf", "unevendim"}
    for name, variables in general.items():
        assert quick[name].keys() == variables.keys()
        for key, expected in variables.items():
            assert quick[name][key].rows == expected.rows
            assert_array_equal(quick[name][key].values, expected.values)


def test_r_data_is_not_unpacked_past_the_limit(saved, monkeypatch):
    monkeypatch.setattr(bioconductor, "MAX_R_DATA_BYTES", len(R_DATA) - 1)
    with pytest.raises(InputError, match="more than the limit"):
        read_layout(saved(bz2.compress(R_DATA), "layout"))
