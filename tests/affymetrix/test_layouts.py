from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from oncostrata import rma
from oncostrata._support.errors import InputError
from oncostrata.formats.affymetrix import read_layout
from tests.affymetrix.layouts import later_binary_cdf, library, zipped
from tests.affymetrix.samples import FIXTURES, uneven_layout, write_cohort
from tests.sheets.forms import save

LAYOUT = uneven_layout()
BY_AFFYMETRIX = pd.read_csv(FIXTURES / "layout.csv")
FILES, LISTED = library(LAYOUT), library(LAYOUT, sequential=False)


def probes_of(layout):
    y, x = np.divmod(layout.cells, layout.columns)
    return sorted(zip(np.repeat(layout.probe_sets, np.diff(layout.offsets)), x, y, strict=True))


def without(files, kind):
    return {name: text for name, text in files.items() if not name.endswith(kind)}


def edited(files, kind, old, new):
    assert old in files[f"chip.{kind}"]
    return zipped(files | {f"chip.{kind}": files[f"chip.{kind}"].replace(old, new, 1)})


RESAVED = {
    f"Library/{name.upper()}": "\ufeff" + text.replace("\n", "\r\n\r\n")
    for name, text in without(LISTED, "mps").items()
}
READABLE = {
    **{f"version {version}": later_binary_cdf(LAYOUT, version) for version in (2, 3, 4)},
    "sequential": zipped(without(FILES, "mps")),
    "listed": zipped(without(LISTED, "mps")),
    "bare returns": zipped({name: text.replace("\n", "\r") for name, text in without(FILES, "mps").items()}),
    "resaved": zipped(RESAVED | {"__MACOSX/._chip.pgf": "\0", "chip.bgp": ""}),
}


@pytest.mark.parametrize("form", READABLE)
def test_the_probes_are_those_that_affymetrix_s_parser_finds(tmp_path, form):
    layout = read_layout(save(tmp_path, READABLE[form], "renamed.CDF"))
    assert probes_of(layout) == sorted(BY_AFFYMETRIX.itertuples(index=False, name=None))
    assert layout.name == ("renamed" if form in ("version 2", "version 3") else "Uneven")


@pytest.mark.parametrize("form", ["version 4", "sequential", "listed"])
def test_a_chip_that_is_not_square(tmp_path, form):
    tall = replace(LAYOUT, rows=60)
    files = without(library(tall, sequential=form == "sequential"), "mps")
    layout = read_layout(save(tmp_path, later_binary_cdf(tall, 4) if form == "version 4" else zipped(files)))
    assert (layout.rows, layout.columns, probes_of(layout)) == (60, 48, probes_of(LAYOUT))


def test_the_mps_joins_probe_sets_into_genes(tmp_path):
    number = BY_AFFYMETRIX["probe_set"].str[3:5].astype(int)
    genes = BY_AFFYMETRIX.assign(probe_set=(9000 + number // 2 * 2).astype(str))[number < 78]
    assert probes_of(read_layout(save(tmp_path, zipped(FILES)))) == sorted(genes.itertuples(index=False, name=None))


def test_probe_sets_of_one_name_stay_apart(tmp_path):
    layout = read_layout(save(tmp_path, edited(without(FILES, "mps"), "pgf", "set01_at", "set00_at")))
    assert layout.probe_sets[:3] == ["100", "101", "set02_at"]


def test_rma_with_library_files_gives_bioconductor_s_values(tmp_path):
    write_cohort(tmp_path)
    values = rma(str(tmp_path / "*.CEL*"), save(tmp_path, READABLE["sequential"], "library.zip"))
    pd.testing.assert_frame_equal(values, pd.read_csv(FIXTURES / "rma.csv", index_col=0), rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("files", "layout", "message"),
    [(["a.CEL"], None, "`layout` is None"), (None, "a.CDF", "`files` holds None"), (["a.CEL", 3], "a.CDF", "holds 3")],
)
def test_rma_names_an_argument_that_is_no_path(files, layout, message):
    with pytest.raises(InputError, match=message):
        rma(files, layout)


REFUSED = {
    "This PGF file is only a part.*one zip archive": FILES["chip.pgf"],
    "This CLF file is only a part": FILES["chip.clf"],
    "This MPS file is only a part": FILES["chip.mps"],
    "holds no CLF file": zipped(without(FILES, "clf")),
    "several MPS files, 'chip.mps', 'full.mps'": zipped(FILES | {"full.mps": ""}),
    "not a PGF file": zipped(FILES | {"chip.pgf": ""}),
    "different libraries": edited(FILES, "clf", "=r1", "=r2"),
    "chip.mps, line 6: The PGF has no probe set '7'": edited(FILES, "mps", "\t100 ", "\t7 "),
    "chip.pgf, line 12: The row is neither": edited(FILES, "pgf", "\tpm:st", "x\tpm:st"),
    "truncated: it has 80 of 81": edited(FILES, "pgf", "probesets=80", "probesets=81"),
    "outside the 48 x 40 chip": edited(FILES, "clf", "rows=48", "rows=40"),
    "does not say where probe": zipped(LISTED | {"chip.clf": LISTED["chip.clf"].partition("\t0\t9\n")[0] + "\t0\t9"}),
    "cannot be unpacked": zipped(FILES)[:-30],
    "only versions 1 to 4": later_binary_cdf(LAYOUT, 5),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_complete_layout_is_refused(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read_layout(save(tmp_path, REFUSED[message]))
