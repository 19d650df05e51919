"""One rule for genes' ids in matrices, counts and signatures."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.assays.base import Raw, Request
from oncostrata.assays.matrix import assay
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.genes.dates import gene_of_date
from oncostrata.formats.genes.ids import find_ids
from oncostrata.formats.genes.signature import read_signature
from oncostrata.genes.naming import Naming
from oncostrata.genes.signatures import match_signature
from oncostrata.methods.signature_spec import SignatureSpec
from oncostrata.study.settings.data import DataSpec
from tests.platform.studies import cli, editing, table, update
from tests.regression.cohorts import simulate, write

TP53 = "ENSG00000141510"
READERS = {
    "matrix": lambda path: assay.inspect([path], DataSpec(kind="matrix", file="any"), None, None).features,
    "counts": lambda path: list(read_counts(path).counts.index),
    "signature": lambda path: list(
        filter(None, read_signature(path, SignatureSpec(file="a", weight="S1")).weights.index)
    ),
}


def save(folder, text):
    (folder / "table.csv").write_text(text)
    return folder / "table.csv"


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_drops_rows_without_a_gene_and_keeps_those_with_an_entrez_id(tmp_path, reader):
    rows = ["TP53,7157", "NA,", "NA,NA", "#N/A,0", "<class 'str'>,", "nan,", ",100", "NA,200.0", "EGFR,"]
    text = "".join(f"{row},{number + 3},{number + 40}\n" for number, row in enumerate(rows))
    assert READERS[reader](save(tmp_path, f"Hugo_Symbol,Entrez_Gene_Id,S1,S2\n{text}")) == [
        "TP53",
        "100",
        "200",
        "EGFR",
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *((TP53 + ending, f"{TP53}.2") for ending in ("", ".18", ".16_2", "_18", "_at", ".3|TP53", ".3_TP53")),
        (f"gene:{TP53}", TP53),
        (f"{TP53}.3|TP53", "TP53"),
        (f"TP53|{TP53}", "TP53|7157"),
        ("MSTRG.12|TP53", "TP53"),
        ("TP53 (7157)", "7157"),
        ("?|100130426", "100130426.0"),
        ("NM_000546.5", "NM_000546.6"),
        ("ENST00000269305.9|ENSG00000141510.18|OTT|OTT|TP53-201|TP53|2512|protein_coding|", "ENST00000269305"),
        ("9-Sep", "SEPT9"),
    ],
)
def test_spellings_of_an_id_meet_between_cohorts_and_in_a_signature(one, other):
    for wanted, written in ((one, other), (other, one)):
        assert find_ids([wanted, "MYC"], ["EGFR", written]).tolist() == [1, -1]
        matrix = pd.DataFrame([[1.0, 2.0]] * 2, ["EGFR", written])
        assert match_signature([wanted], matrix, Naming())["feature"].item() == written


@pytest.mark.parametrize(
    ("wanted", "among", "position"),
    [
        (TP53, [f"{TP53}.3_PAR_Y", f"{TP53}.3"], 1),
        (f"{TP53}|Y_RNA", ["ENSG00000000001|Y_RNA"], -1),
        ("Y_RNA", [f"{TP53}|Y_RNA", "ENSG00000000001|Y_RNA"], -1),
        ("AC012.1", ["AC012.2"], -1),
        ("1-Mar", ["MARCH1", "MARC1"], -1),
    ],
)
def test_different_genes_stay_apart(wanted, among, position):
    assert find_ids([wanted], among).tolist() == [position]


def test_a_date_is_read_only_if_one_gene_gives_it(tmp_path):
    assert {gene_of_date(date) for date in ("9-Sep", "Sep-09", "09. Sep", "2020-09-09 00:00:00")} == {"SEPT9"}
    assert {gene_of_date(date) for date in ("2-Mar", "2009-09-01", "1-Sep-09", "03/09/2020", "44083")} == {""}
    path = save(tmp_path, "gene,S1,S2\nTP53,1,50\n1-Mar,2,60\nMYC,3,70\n1-Mar,4,80\n")
    assert READERS["matrix"](path) == READERS["counts"](path) == ["TP53", "MYC"]
    with pytest.raises(InputError, match=r"line 3: .*dates that do not tell which: '1-Mar'"):
        READERS["signature"](path)


@pytest.mark.parametrize(
    ("keys", "first", "second", "expected"),
    [({"scale": "abundance"}, 30.5, 32.5, 6.0), ({}, 6.25, 0.0, 6.25), ({}, -0.5, 0.25, -0.125)],
    ids=["amounts", "intensities", "log ratios"],
)
def test_a_matrixs_repeated_rows_merge_in_any_order_and_for_one_sample(tmp_path, keys, first, second, expected):
    spec = DataSpec(kind="matrix", file="any", **keys)

    def raw(rows, samples):
        text = "gene,A,B\n" + "".join(f"{name},{value},{value}\n" for name, value in rows)
        listed = pd.DataFrame({"sample": samples, "source": samples, "path": save(tmp_path, text)})
        (folder := tmp_path / "".join(samples)).mkdir()
        tables, _ = assay.read(Request(listed, spec, None, folder))
        return Raw(tables.__getitem__, tables["intensities"])

    rows = [("TP53", first), ("MYC", first), ("TP53", second)]
    reference, (cohort,) = assay.fit([raw(rows, ["A", "B"])], spec, scratch=tmp_path, executor=None)
    alone = assay.apply(raw(rows[::-1], ["A"]), reference, spec, executor=None)
    assert [cohort.matrix.loc["TP53", "A"], alone.matrix.loc["TP53", "A"]] == pytest.approx([expected] * 2)


def test_a_matrix_under_another_ensembl_version_gets_the_same_scores(tmp_path):
    def versioned(values, version):
        return values.rename(columns={f"gene{n}": f"ENSG{n:011d}.{version}" for n in range(40)})

    (X, y), (new, outcomes) = simulate(1, 60), simulate(2, 30)
    new.iloc[0, 20] = np.nan
    write(tmp_path, "first", versioned(X, 1), y, train={"prognosis": {"folds": 3, "outer_folds": 3}})
    for align in ("none", "scale"):
        found = []
        for version in (1, 2):
            home = write(tmp_path, "second", versioned(new, version), outcomes, validates="first")
            with editing(tmp_path, "second") as cohort:
                cohort["data"]["align"] = align
            update(tmp_path, "second", until="predictions")
            found.append(table(tmp_path, "predictions", "second")["score"])
            assert len(table(tmp_path, "predictions", "second", "imputed")) == 1
        cli(tmp_path, "pack", "second", "-o", tmp_path / "model.zip")
        packed = load_model(tmp_path / "model.zip").score(home / "matrix.csv", clinical=home / "clinical.csv")
        np.testing.assert_allclose([found[1], packed["prognosis_score"]], [found[0]] * 2, atol=1e-9)
