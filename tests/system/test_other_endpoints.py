"""Benefit on a label, competing deaths and gene sets in public cohorts."""

import pandas as pd
import pytest

from tests.platform.studies import cli, editing, table, update, write_cohort
from tests.system.test_pools_and_layers import example


def test_ispy2s_markers_predict_who_benefits_from_veliparib_with_carboplatin(shared, tmp_path):
    study = example("ispy2-benefit", shared / "data/breast-ispy2", tmp_path)
    assert "predict who benefits from veliparib with carboplatin beyond" in cli(study, "run")
    assert table(study, "validation_reports", "ispy2", "verdicts")["p"].item() <= 0.01
    assert list(table(study, "filtered_features", "ispy2").query("not kept")["feature"]) == ["VCpred_TN"]
    with editing(study, "ispy2") as trial:
        del trial["clinical"]["only"]["arm"]
        arms = ["VC", "Pembro", "AMG386", "Ganetespib", "Ganitumab", "MK2206", "N"]
        trial["clinical"]["treatment"]["arms"] = {arm: [arm] for arm in arms}
    update(study)
    assert table(study, "validation_reports", "ispy2", "treatment_benefit_by_arm")["arm"][0] == "VC"


def test_a_rule_from_oaks_mutations_is_judged_in_poplar(shared, tmp_path):
    folder = shared / "data/lung-oak-poplar"
    outcome = {
        "time": {"column": "OS", "unit": "months"},
        "event": {"column": "os_event", "event": [1], "censored": [0]},
        "treatment": {"column": "TRT01P", "treated": ["MPDL3280A"], "control": ["Docetaxel"]},
    }
    roles = {"oak": {"train": {"treatment_benefit": {"learner": "coexpression"}}}, "poplar": {"validates": "oak"}}
    for name, role in roles.items():
        data = {"kind": "mutations", "file": str(folder / f"{name}_mutations.csv.gz")}
        sheet = {"file": str(folder / f"{name}_clinical.csv.gz"), "sample": "sample", **outcome}
        write_cohort(tmp_path, name, design="randomised", data=data, clinical=sheet, **role)
    update(tmp_path)
    found = table(tmp_path, "validation_reports", "poplar").set_index("metric")["value"]
    assert found["patients"] == 211
    assert 0.5 < found["treatment_hazard_ratio"] < 0.9  # POPLAR published 0.73.


def test_progression_in_mgus2_is_what_deaths_leave_of_it(shared, tmp_path):
    sheet = pd.read_csv(shared / "data/classic-trials/mgus2.csv.gz")
    clinical = {
        "file": "sheet.csv",
        "sample": "id",
        "time": {"column": "ptime", "unit": "months"},
        "event": {"column": "status", "event": [1], "censored": [0], "competing": [2]},
        "covariates": {"age": {"column": "age"}, "sex": {"column": "sex", "levels": ["F", "M"]}},
    }
    data = {"kind": "sheet", "markers": {"mspike": {"column": "mspike"}}}
    home = write_cohort(tmp_path, "mgus2", data=data, clinical=clinical, train={"prognosis": {"horizon_years": 15}})
    sheet.assign(status=sheet["pstat"].mask(sheet["pstat"] == 0, 2 * sheet["death"])).to_csv(home / "sheet.csv")
    update(tmp_path)
    found = table(tmp_path, "validation_reports", "mgus2").set_index("metric")["value"]
    assert [found["observed_risk"], found["predicted_risk"]] == pytest.approx([0.087, 0.087], abs=0.004)


def test_proliferation_leads_the_hallmarks_in_breast_cancer(shared, tmp_path):
    folder = shared / "data/breast-metabric"
    clinical = {
        "file": str(folder / "clinical.csv.gz"),
        "sample": "sample",
        "time": {"column": "overall_survival_months", "unit": "months"},
        "event": {"column": "cause", "event": [1], "censored": [0], "competing": [2]},
        "covariates": {"age": {"column": "age_at_diagnosis"}},
        "batch": ["cohort"],
    }
    keys = {
        "train": {"prognosis": {"outer_folds": 3}},
        "gene_sets": str(shared / "data/gene-sets/h.all.v7.0.symbols.gmt"),
    }
    data = {"kind": "matrix", "file": str(folder / "expression.csv.gz")}
    write_cohort(tmp_path, "metabric", data=data, clinical=clinical, **keys)
    update(tmp_path)
    sets = table(tmp_path, "validation_reports", "metabric", "prognosis_gene_sets").set_index("gene_set")
    proliferation = sets.loc[["HALLMARK_G2M_CHECKPOINT", "HALLMARK_E2F_TARGETS"]]
    assert ((proliferation["z"] > 0) & (proliferation["family_wise_p"] <= 0.05)).all()
