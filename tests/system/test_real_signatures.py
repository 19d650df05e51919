"""Published signatures on public breast cohorts."""

import pytest

from tests.platform.studies import cli, table, update, write_cohort

# From validation/pooled_gene.R, with survival 3.5: coxph's coefficient and standard error, and metafor's combination.
AURKA = {
    "mainz": (0.525487, 0.1475774),
    "nki": (0.517931, 0.0911219),
    "transbig": (0.197967, 0.1276557),
    "unt": (0.297839, 0.1610336),
    "upp": (0.374424, 0.1253381),
    "vdx": (0.358236, 0.0965678),
}
POOLED = {"estimate": 0.37204194, "lower": 0.21039935, "upper": 0.53368454, "tau_squared": 0.00371741}


def write(study, folder, name, matrix, sample, data, **keys):
    endpoint = "rfs" if name == "upp" else "dmfs"
    clinical = {
        "file": str(folder / f"{name}_clinical.csv"),
        "sample": sample,
        "time": {"column": f"t.{endpoint}", "unit": "days"},
        "event": {"column": f"e.{endpoint}", "event": [1], "censored": [0]},
    }
    write_cohort(study, name, data={"kind": "matrix", "file": str(folder / matrix), **data}, clinical=clinical, **keys)


def metrics(study, cohort):
    return table(study, "validation_reports", cohort, "metrics").set_index("metric")


def test_the_genomic_grade_index_on_nkis(shared, tmp_path):
    folder, signature = shared / "data/breast-four", {"file": str(shared / "data/signatures/ggi_weights.csv")}
    data, train = {"annotation": str(folder / "nkis_annotation.csv")}, {"prognosis": {"signature": signature}}
    write(tmp_path, folder, "nkis", "nkis_expression.csv.gz", "sample", data, train=train)
    assert "of the signature's 104 genes" in cli(tmp_path, "run")
    assert metrics(tmp_path, "nkis")["value"]["c_index"] == pytest.approx(0.66, abs=0.005)


def test_one_gene_has_the_effects_of_coxph_and_the_pool_of_metafor(shared, tmp_path):
    for name in AURKA:
        trains = name == "mainz"
        role = {"train": {"prognosis": {"signature": {"weights": {"AURKA": 1}}}}} if trains else {"validates": "mainz"}
        data = {} if trains else {"align": "scale"}
        write(tmp_path, shared / "data/breast-pooling", name, f"{name}_expression.csv", "samplename", data, **role)
    update(tmp_path)
    for name, (estimate, error) in AURKA.items():
        expected = (estimate, estimate - 1.959964 * error)
        assert tuple(metrics(tmp_path, name).loc["effect", ["value", "lower"]]) == pytest.approx(expected, abs=1e-4)
    effects = table(tmp_path, "meta_analysis", "mainz", "effects")
    assert list(effects["cohort"][:-1]) == list(AURKA)[1:]
    assert effects.iloc[-1][list(POOLED)].to_dict() == pytest.approx(POOLED, abs=1e-4)
