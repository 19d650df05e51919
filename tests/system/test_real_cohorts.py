"""Public data through the command line and Dagster, against R where R has an answer."""

import numpy as np
import pandas as pd
import pytest

from tests.platform.studies import cli, current, report, table, write_cohort

LUNG = {
    "sample": "sample",
    "time": {"column": "os_months", "unit": "months"},
    "event": {"column": "os_status", "event": [1], "censored": [0]},
    "treatment": {"column": "adjuvant_chemo", "treated": [1], "control": [0]},
    "covariates": {
        "age": {"column": "age"},
        "sex": {"column": "sex", "levels": {"female": ["Female"], "male": ["Male"]}},
        "stage": {"column": "stage", "levels": {"I": ["I"], "later": ["II", "III", "IV"]}},
    },
    "missing": ["Unknown"],
    "batch": "site",
}


def matrix_cohort(study, name, matrix, sheet, clinical, measures="expression", **keys):
    data = {"kind": "matrix", "file": str(matrix), "measures": measures}
    write_cohort(study, name, data=data, clinical={"file": str(sheet), **clinical}, **keys)


def lung(study, shared, name, only=None, **keys):
    folder, clinical = shared / "data/lung-dcc", LUNG | ({"only": {"site": only}} if only else {})
    matrix_cohort(
        study, name, folder / "expression.csv.gz", folder / "clinical.csv", clinical, design="observational", **keys
    )


def metrics(study, cohort):
    return table(study, "validation_reports", cohort).set_index("metric", verify_integrity=True)["value"]


@pytest.mark.parametrize(
    ("name", "files", "layout"),
    [
        ("u95a-spikein", ["*.CEL.gz"], "HG-U95Av2_probe_tab.gz"),
        ("test3", ["calvin/*.CEL", "xda/*.CEL"], "cdf_text/Test3.CDF"),
    ],
)
def test_rma_is_bioconductors(shared, tmp_path, name, files, layout):
    folder = shared / "data" / name
    data = {"kind": "affymetrix", "files": [str(folder / each) for each in files], "layout": str(folder / layout)}
    write_cohort(tmp_path, "arrays", data=data)
    printed = cli(tmp_path, "run")
    expected = pd.read_csv(shared / f"reference/rma-{name}.csv.gz", index_col=0)
    matrix = table(tmp_path, "normalized_matrix", "arrays").set_index("feature")
    assert matrix.shape == expected.shape
    np.testing.assert_allclose(matrix.loc[expected.index, expected.columns], expected, rtol=0, atol=1e-4)
    if name == "u95a-spikein":
        assert "HG_U95A" in printed
        assert all(check.passed for check in current(tmp_path, "normalized_matrix", "arrays").manifest.checks.values())


@pytest.mark.parametrize("name", ["swirl", "genepix-cgh"])
def test_spots_are_limmas(shared, tmp_path, name):
    folder = shared / "data" / name
    if name == "swirl":
        data = {"files": str(folder / "*.spot"), "layout": str(folder / "fish.gal"), "test_dye": {"column": "dye"}}
        home = write_cohort(
            tmp_path, "arrays", data={"kind": "two_colour", **data}, clinical={"file": "s.csv", "sample": "id"}
        )
        (home / "s.csv").write_text("id,dye\nswirl.1,Cy3\nswirl.2,Cy5\nswirl.3,Cy3\nswirl.4,Cy5\n")
    else:
        write_cohort(tmp_path, "arrays", data={"kind": "two_colour", "files": str(folder / "*.gpr"), "test_dye": "Cy3"})
    cli(tmp_path, "run")
    position = ["block", "row", "column"]
    expected = pd.read_csv(shared / f"reference/loess-{name}.csv.gz").drop(columns="ID")
    expected = expected.set_index([key.title() for key in position]).sort_index()
    spots = table(tmp_path, "normalized_matrix", "arrays", "spots")
    assert list(spots) == [*position, "id", *expected]
    np.testing.assert_allclose(spots.set_index(position).sort_index()[list(expected)], expected, rtol=0, atol=1e-3)


def test_lung_dcc_trained_on_two_sites_and_validated_on_the_others(shared, tmp_path):
    lung(tmp_path, shared, "train", ["MI", "HLM"], train={"treatment_benefit": {}})
    lung(tmp_path, shared, "test", ["DFCI", "MSKCC"], validates="train")
    cli(tmp_path, "run")
    # Three training patients lack a covariate. They are scored, and have no part in the verdict.
    assert [len(table(tmp_path, "predictions", name)) for name in ("train", "test")] == [248, 178]
    assert metrics(tmp_path, "train")["patients"] == 245
    # These probe sets do not predict benefit, and a model without features has nothing to test.
    found = metrics(tmp_path, "test")
    assert (found["patients"], found["events"]) == (178, 74)
    assert np.isnan(found["interaction_p"]) == (not found["signature_features"])
    assert not found["interaction_p"] <= 0.05
    assert not table(tmp_path, "validation_reports", "test", "verdicts")["positive"].any()
    assert "Kaplan" in report(tmp_path, "test")


def test_all_of_lung_dcc_is_negative_although_followed_is_significant(shared, tmp_path):
    lung(tmp_path, shared, "all", train={"treatment_benefit": {}})
    cli(tmp_path, "run")
    found = metrics(tmp_path, "all")
    assert found["in_sample_followed_log_rank_p"] < 0.05
    assert not table(tmp_path, "validation_reports", "all", "verdicts")["positive"].any()


def test_breast_taxane(shared, tmp_path):
    folder = shared / "data/breast-taxane"
    clinical = {
        "sample": "sample",
        "time": {"column": "years", "unit": "years"},
        "event": {"column": "relapse", "event": [1], "censored": [0]},
        "treatment": {"column": "arm", "treated": ["taxane"], "control": ["no taxane"]},
    }
    train = {"treatment_benefit": {"folds": 10, "permutations": 19, "fold_draws": 1}}
    matrix, sheet = folder / "expression.csv.gz", folder / "clinical.csv"
    matrix_cohort(tmp_path, "taxane", matrix, sheet, clinical, design="observational", train=train)
    cli(tmp_path, "run")
    assert len(table(tmp_path, "predictions", "taxane")) == 614
    assert "Kaplan" in report(tmp_path, "taxane")


def test_colorectal_cgh(shared, tmp_path):
    folder = shared / "data/colorectal-cgh"
    clinical = {"sample": "sample", "label": {"column": "stage", "positive": [2, 3], "negative": [0, 1]}}
    matrix, sheet = folder / "log2ratios.tsv", folder / "clinical.tsv"
    matrix_cohort(tmp_path, "colon", matrix, sheet, clinical, "copy_number", train={"two_stage": {}})
    cli(tmp_path, "run")
    assert len(table(tmp_path, "cross_validation", "colon")["sample"].unique()) == 39
    assert metrics(tmp_path, "colon")["permutation_p"] > 0.05
