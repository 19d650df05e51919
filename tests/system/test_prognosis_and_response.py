"""Prognosis and response on public cohorts, through the command line."""

import shutil
from pathlib import Path

import pytest

from tests.platform.studies import cli, editing, report, table, update, write_cohort


def metrics(study, cohort):
    return table(study, "validation_reports", cohort, "metrics").set_index("metric", verify_integrity=True)


def positive(study, cohort):
    return table(study, "validation_reports", cohort, "verdicts")["positive"].item()


@pytest.fixture
def lung(shared, tmp_path):
    study = shutil.copytree(Path(__file__).parents[2] / "examples/lung-dcc", tmp_path / "lung")
    (study / "data").symlink_to(shared / "data/lung-dcc")
    return study


def test_lung_genes_add_to_age_sex_and_stage_at_other_sites(lung):
    cli(lung, "run")
    found = metrics(lung, "validation")["value"]
    assert [metrics(lung, "training")["value"]["patients"], found["patients"]] == [245, 178]
    assert positive(lung, "validation")
    assert found["added_z"] >= 2.5
    assert "Kaplan-Meier curves with 95% bands, by the risk groups" in report(lung, "validation")
    assert "Validated externally" in cli(lung, "promote", "training", "--reason", "It holds at other sites")
    cli(lung, "audit", "--reproduce")


def test_ridge_on_lung_genes_alone_ranks_patients_at_other_sites(lung):
    with editing(lung, "training") as cohort:
        cohort["train"] = {"prognosis": {"learner": "ridge"}}
    for name in ("training", "validation"):
        with editing(lung, name) as cohort:
            del cohort["clinical"]["covariates"]
    update(lung)
    assert metrics(lung, "validation")["value"]["c_index"] >= 0.635


def urothelial(study, shared, **clinical):
    folder, label = shared / "data/urothelial-response", {"positive": ["CR/PR"], "negative": ["SD/PD"]}
    sheet = {"file": str(folder / "clinical.csv"), "sample": "sample_id_gep"}
    clinical |= sheet | {"label": {"column": "binaryResponse", **label}}
    data = {"kind": "matrix", "file": str(folder / "expression.csv.gz")}
    write_cohort(study, "imvigor", data=data, clinical=clinical, train={"response": {}})


def test_urothelial_genes_predict_response(shared, tmp_path):
    urothelial(tmp_path, shared)
    cli(tmp_path, "run")
    assert positive(tmp_path, "imvigor")
    assert metrics(tmp_path, "imvigor")["value"]["auc"] >= 0.66


def test_urothelial_genes_are_not_shown_to_rank_better_than_mutation_burden_and_ecog(shared, tmp_path):
    urothelial(tmp_path, shared, covariates={"burden": {"column": "TMB"}, "ecog": {"column": "Baseline.ECOG.Score"}})
    update(tmp_path)
    found = metrics(tmp_path, "imvigor")
    assert found["value"]["auc_clinical"] == pytest.approx(0.753, abs=0.02)
    assert found["lower"]["added_auc"] < 0 < found["upper"]["added_auc"]
    assert "do not show that adding the features improves" in report(tmp_path, "imvigor")


def test_bile_duct_tumours_are_told_from_normal_tissue_although_no_effect_is_finite(shared, tmp_path):
    folder = shared / "data/bile-duct-counts"
    label = {"column": "tissue", "positive": ["tumour"], "negative": ["normal"]}
    clinical = {"file": str(folder / "clinical.csv"), "sample": "sample", "match": "id", "label": label}
    data = {"kind": "counts", "file": str(folder / "rna_counts.csv.gz")}
    write_cohort(tmp_path, "bile", data=data, clinical=clinical, train={"response": {}})
    update(tmp_path)
    assert positive(tmp_path, "bile")
    assert metrics(tmp_path, "bile")["value"]["auc"] > 0.95
