import csv
import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.formats.two_colour import check_scans, read_scan, require_same_print, table
from tests.two_colour.scans import EXPECTED, SPOTS, WRITERS, agilent, gal, genepix, save, spot


@pytest.fixture
def read(tmp_path):
    def read(content, layout=None):
        return read_scan(save(tmp_path / "scan.txt", content), save(tmp_path / "print.gal", layout or gal()))

    return read


def resaved(text, *, decimal=".", **dialect):
    rows = csv.reader(io.StringIO(text), delimiter="\t")
    output = io.StringIO()
    csv.writer(output, **dialect).writerows([re.sub(r"^(\d+)\.(\d+)$", rf"\1{decimal}\2", c) for c in r] for r in rows)
    return output.getvalue()


FORMS = {
    "as written": str,
    "gzip under a plain name": lambda text: gzip.compress(text.encode()),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "no final newline": lambda text: text[:-1],
    "title and empty lines": lambda text: "Slide 4\n\n" + text + "\n\t\t\n",
    "uneven padding": lambda text: "".join(line + "\t" * (n % 4) + "\n" for n, line in enumerate(text.splitlines())),
    "stray spaces": lambda text: text.replace("\t", " \t "),
    "commas": resaved,
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "decimal commas": lambda text: resaved(text, delimiter=";", decimal=","),
    "quoted decimal commas": lambda text: resaved(text, decimal=","),
    "lower-case titles": lambda text: re.sub("Median|Row|Block|morph.", lambda match: match[0].lower(), text),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("program", WRITERS)
def test_every_saved_form_gives_the_same_spots(read, program, form):
    scan = read(FORMS[form](WRITERS[program]()), FORMS[form](gal()))
    pd.testing.assert_frame_equal(scan.spots, EXPECTED[program])
    assert (scan.format, scan.scan_date) == (program, None if program == "Spot" else "2004-02-03T10:20:30")


@pytest.mark.parametrize("program", WRITERS)
def test_spots_are_joined_by_position_not_by_order(read, program):
    shuffled = WRITERS[program](EXPECTED[program].sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(read(shuffled, gal(SPOTS.sample(frac=1, random_state=2))).spots, EXPECTED[program])


@pytest.mark.parametrize(
    "channels",
    [
        {"red": "647", "green": "555"},
        {"red": "594", "green": "488"},
        {"extra": ["3", "4"]},
        {"extra": ["488"]},
        {"red": "1", "green": "2", "wavelengths": ""},
        {"red": "2", "green": "1", "wavelengths": "532 nm\t635 nm", "extra": ["3", "4"]},
    ],
    ids=str,
)
def test_the_longer_wavelength_is_red(read, channels):
    pd.testing.assert_frame_equal(read(genepix(**channels)).spots, SPOTS)


def test_a_greek_letter_in_an_id_survives(read):
    assert read(spot(), gal().replace("beta", "β")).spots["id"][4] == "β-actin, 5'"


def test_a_stray_quote_in_a_name_stays_in_its_cell(read):
    pd.testing.assert_frame_equal(read(genepix().replace("\ta\t", '\t"5 prime\t', 1)).spots, SPOTS)


@pytest.mark.parametrize("program", ["Agilent", "GenePix"])
def test_stray_quotes_in_two_cells_do_not_join_them(read, program):
    def widened(line):
        cells = line.split("\t")
        added = ["GeneName", "Description"] if "Row" in cells else ['"X', 'clone 3"']
        return "\t".join([*cells[:4], *added, *cells[4:]]) if len(cells) > 10 else line

    text = "\n".join(map(widened, WRITERS[program]().split("\n")))
    pd.testing.assert_frame_equal(read(text).spots, EXPECTED[program])


def test_an_error_cell_is_a_missing_value(read):
    spots = read(genepix().replace("\t100\t", "\tError\t", 1)).spots
    assert spots["red"].isna().tolist() == [True] + [False] * 35


def test_a_long_file_is_read_in_chunks(read, monkeypatch):
    monkeypatch.setattr(table, "_CHARACTERS_PER_CHUNK", 300)
    pd.testing.assert_frame_equal(read(genepix() + "\n" * 700).spots, SPOTS)
    with pytest.raises(InputError, match="line 42, column 'Block'"):
        read(genepix().replace("\n6\t3\t2", "\nx\t3\t2"))


REFUSALS = [
    (genepix(green=None, extra=["3", "4"]), "A channel is missing.*only at 635 nm"),
    (genepix().replace("Median", "Total"), "Both channels are missing"),
    (genepix().replace("B532 Median", "B532"), "green channel is missing.*'B532 Median'"),
    (genepix(SPOTS.assign(red=-100)), "red channel is missing: no spot"),
    (genepix(extra=["670"]), "532 nm, 635 nm, 670 nm.*not clear"),
    (agilent().replace("rMedianSignal", "x"), "red channel is missing.*'rMedianSignal'"),
    (spot().replace("Gmean", "x"), "green channel is missing.*'Gmean'"),
    (genepix().replace("Flags", "x"), "line 6: There is no column 'Flags'"),
    (genepix().replace("Name", "ID"), "more than one column 'ID'"),
    (genepix().replace("\t100\t", "\t1O0\t", 1), "line 7, column 'B635 Median': '1O0' is not a number"),
    (genepix().replace("\t100\t", "\t1,100\t", 1), "'1,100' may have a thousands separator"),
    (genepix().replace("\t100\t", "\t1.100\t", 1), "'1.100' may have a thousands separator"),
    (genepix(SPOTS.assign(red=12.147 - 100)), "'12.147' may have a thousands separator"),
    (genepix().replace("\t100\t", "\t1e999\t", 1), "too large"),
    (genepix().replace("\n1\t2\t1", "\n1\t1\t1"), "lines 7 and 8.*block 1, row 1, column 1 occurs more than once"),
    (genepix().replace("\n1\t2\t1", "\n1\t0\t1"), "line 8, column 'Column'.*not a whole number"),
    (genepix().replace("\ta\t", "\ta\tb\t", 1), "line 7: The line has 15 cells under 14"),
    (genepix().replace("\t-50\t", "\t\t", 1), "line 10, column 'Flags': '' is not a flag"),
    (agilent() + "Total" + "\t99" * 13 + "\n", "'Total' is not 'DATA'"),
    (genepix()[:-3], "line 42.*truncated"),
    (genepix().partition("1\t1\t1")[0], "no spots"),
    (gzip.compress(genepix().encode())[:-30], "truncated or damaged"),
    (spot(SPOTS[:-2]), "another print run than print.gal.*2 absent, first block 6, row 2, column 2"),
    (gal(), "array list .GAL., not a scan"),
    ("[CEL]\nVersion=3\n", "not a two-colour scanner file"),
    ("", "not a two-colour scanner file"),
    (genepix().replace("3\t14", "3\t2000000000"), "2,000,000,000 columns.*limit of 2,000"),
    (genepix().replace("3\t14", "2000000000\t14"), "header records.*limit"),
    (agilent().replace("\t12\t3\n", "\t100000\t100000\n", 1), "10,000,000,000 spots.*limit"),
    (genepix() + "\n" * table.MAX_SPOTS, "limit of 5,000,000 lines"),
    (genepix() + "x" * 200_000, "characters in one line, past the limit"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_a_refusal_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"scan\.txt.*{message}"):
        read(content)


def test_a_spot_file_needs_a_real_gal(read, tmp_path):
    with pytest.raises(InputError, match=r"print\.gal: This is not a GenePix array list"):
        read(spot(), "id\tsymbol\n")
    with pytest.raises(InputError, match=r"holds no ids.*data\.layout"):
        read_scan(tmp_path / "scan.txt", None)


def test_another_print_run_is_named_with_its_first_difference(tmp_path):
    require_same_print(SPOTS, SPOTS.replace({"id": {"EMPTY": "none"}}), tmp_path)
    with pytest.raises(InputError, match=r"block 1, row 1, column 2.*print run.*'other' where '1E5'.*1 of 36"):
        require_same_print(SPOTS, SPOTS.replace({"id": {"1E5": "other"}}), tmp_path)
    with pytest.raises(InputError, match="6 absent, first block 6, row 1, column 1; 6 unexpected, first block 7"):
        require_same_print(SPOTS, SPOTS.replace({"block": {6: 7}}), tmp_path)


def test_check_blames_the_odd_files_and_reports_everything_at_once(tmp_path):
    contents = {
        "odd": genepix(SPOTS.assign(id=SPOTS["id"].to_numpy()[::-1], red=5)),
        "good": genepix(),
        "copy": spot(),
        "dark": genepix(SPOTS.assign(flagged=True, red=7)),
        "cut": genepix()[:-9],
    }
    paths = [save(tmp_path / name, content) for name, content in contents.items()]
    problems, warnings = check_scans([*paths, tmp_path / "absent"], save(tmp_path / "print.gal", gal()))
    assert sorted(problem.file.name for problem in problems) == ["absent", "cut", "odd"]
    assert warnings == [
        "The scans 'good', 'copy' have the same intensities.",
        "More than half of the spots are flagged or no brighter than background in 'dark'.",
        "The scans were quantified by different programs: 'GenePix', 'Spot'.",
    ]
    assert check_scans(paths[1:2], None) == ([], [])
    assert "print.gal is not used" in check_scans(paths[1:2], tmp_path / "print.gal")[1][0]


def test_two_genepix_versions_of_one_scan_agree(shared):
    paths = sorted((shared / "data/genepix-versions").glob("*.gpr.gz"))
    old, new = (read_scan(path).spots for path in paths)
    assert len(old) == len(new) == 6528
    require_same_print(old, new, paths[1])
    bright = (old[["red", "green"]].min(axis=1) > 200) & (new[["red", "green"]].min(axis=1) > 200)
    ratios = [np.log2(spots["red"][bright] / spots["green"][bright]) for spots in (old, new)]
    assert np.corrcoef(ratios)[0, 1] > 0.95


@pytest.mark.parametrize("name", ["scanner_file_1.txt", "scanner_file_2.txt"])
def test_real_agilent_files(shared, name):
    path = shared / "data/agilent" / name
    scan, features = read_scan(path), pd.read_csv(path, sep="\t", skiprows=9)
    assert len(scan.spots) == 163
    assert scan.spots["red"].tolist() == (features["rMedianSignal"] - features["rBGMedianSignal"]).tolist()
    assert scan.spots["green"].tolist() == (features["gMedianSignal"] - features["gBGMedianSignal"]).tolist()
    assert scan.spots["id"].tolist() == features["ProbeName"].where(features["ControlType"] == 0, "control").tolist()
    assert scan.scan_date.startswith("2011-04-20")
