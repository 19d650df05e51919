import os
import shutil
from dataclasses import replace
from unittest import mock

import pytest

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.materialize import materialize
from oncostrata.assets.engine.plan import in_runs
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.cli.options import open_study
from tests.platform.studies import cli, due, editing, flip_byte, set_cell, states, table, update

PREPROCESSING = {"raw_intensities", "normalization_reference", "normalized_matrix"}


def assets_of(keys, cohort):
    return {asset for asset, name in keys if name == cohort}


def test_touching_files_and_commenting_rerun_nothing(study):
    for path in (study / "cohorts").rglob("*"):
        os.utime(path, (1, 1))
    with (study / "cohorts/trial/cohort.yaml").open("a") as file:
        file.write("# a remark\n")
    assert "Nothing to do" in cli(study, "run")


def test_a_corrected_outcome_spares_rma_and_reaches_the_validator(study):
    set_cell(study, "trial", 0, "OS Time", "0.5")
    status = cli(study, "status")
    assert "stale: the file 'clinical.csv' changed" in status
    assert "fitted_models of trial is stale" in status
    for keys in (due(study), update(study)):
        assert not PREPROCESSING & assets_of(keys, "trial")
        assert "fitted_models" in assets_of(keys, "trial")
        assert assets_of(keys, "second") == {"predictions", "validation_reports"}
        assert not assets_of(keys, "pair")
    assert not due(study)


def test_an_edit_that_changes_no_table_stops_there(study):
    with (study / "cohorts/trial/clinical.csv").open("a") as file:
        file.write("\n\n")
    assert update(study) == {("clinical_table", "trial"), ("sample_list", "trial")}


def test_an_edit_that_keeps_size_and_time_is_seen(study):
    sheet = study / "cohorts/trial/clinical.csv"
    with mock.patch("oncostrata.resources.sources.CLOCK_TICK_NS", -1):
        assert not due(study)
    before = sheet.stat()
    sheet.write_text(sheet.read_text().replace("T001", "T00X"))
    os.utime(sheet, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ("clinical_table", "trial") in due(study)


def test_a_removed_array_makes_preprocessing_stale(study):
    (study / "cohorts/trial/cel/T090.CEL.gz").unlink()
    assert assets_of(due(study), "trial") >= PREPROCESSING
    assert "normalized_matrix" in assets_of(due(study), "second")


def test_a_setting_reaches_only_the_assets_that_use_it(study):
    with editing(study, "trial") as cohort:
        cohort["train"]["treatment_benefit"]["permutations"] = 9
    reports = {("validation_reports", "trial"), ("validation_reports", "second")}
    assert due(study) == {("cross_validation", "trial"), *reports}
    assert str(states(study)["cross_validation", "trial"]) == "stale: the setting 'treatment_benefit' changed"
    assert update(study) == {("cross_validation", "trial"), *reports}
    assert len(table(study, "cross_validation", "trial", "treatment_benefit_permutations")) == 9


def test_an_asset_that_does_not_apply_is_current_without_a_partition(study):
    for asset in ("gas_factors", "decision_tree_index"):
        shutil.rmtree(study / "store" / asset)
    assert "Nothing to do" in cli(study, "run")
    with editing(study, "pair") as cohort:
        cohort["description"] = "Two arrays."
    assert assets_of(update(study), "pair") == {"gas_factors", "decision_tree_index", "validation_reports"}


def test_an_asset_that_reads_its_validators_runs_after_them():
    reads = {
        ("model", "trial"): set(),
        ("matrix", "a"): set(),
        ("verdict", "a"): {("model", "trial"), ("matrix", "a")},
        ("pooled", "trial"): {("verdict", "a")},
    }
    runs = in_runs(reads, ["matrix", "model", "verdict", "pooled"])
    assert [(run.cohort, *run.assets) for run in runs] == [
        ("trial", "model"),
        ("a", "matrix", "verdict"),
        ("trial", "pooled"),
    ]


def test_the_order_of_levels_is_a_setting(study):
    with editing(study, "trial") as cohort:
        stage = cohort["clinical"]["covariates"]["stage"]
        stage["levels"] = dict(reversed(stage["levels"].items()))
    assert ("fitted_models", "trial") in due(study)


def test_a_new_code_version_makes_its_asset_stale(study):
    with mock.patch.dict(ASSETS, predictions=replace(ASSETS["predictions"], code_version="next")):
        assert str(states(study)["predictions", "trial"]) == "stale: its code changed"
        assert assets_of(due(study), "trial") == {"predictions", "meta_analysis", "validation_reports"}


def test_a_lost_file_is_recomputed(study):
    (study / "store/predictions/cohort=second/treatment_benefit.parquet").unlink()
    assert update(study) == {("predictions", "second")}


def test_a_validation_refuses_a_model_that_is_out_of_date(study):
    set_cell(study, "trial", 0, "OS Time", "0.5")
    update(study, "trial", until="filtered_features")
    with pytest.raises(InputError, match="fitted_models of cohort 'trial', which is stale"):
        materialize(ASSETS["predictions"], *open_study(study), "second", run_id="test")


def test_joint_mode_reads_the_validators_arrays_before_training(study):
    frozen = table(study, "normalized_matrix", "trial")
    with editing(study, "trial") as cohort:
        cohort["data"]["normalization"] = "joint"
    (study / "cohorts/second/cel/S090.CEL.gz").unlink()
    plan = Freshness(*open_study(study)).plan(["trial", "second"])
    assert [(run.cohort, run.assets[-1]) for run in plan] == [
        ("second", "raw_intensities"),
        ("trial", "predictions"),
        ("second", "validation_reports"),
        ("trial", "validation_reports"),
    ]
    update(study, until="normalized_matrix")
    assert not frozen.equals(table(study, "normalized_matrix", "trial"))
    with editing(study, "second") as cohort:
        cohort["typo"] = True
    with pytest.raises(InputError, match="typo"):
        update(study, "trial")


def test_a_failure_lapses_with_its_cause(study):
    set_cell(study, "second", 0, "Sex", "Femal")
    with pytest.raises(InputError):
        update(study)
    assert "Femal" in states(study)["clinical_table", "second"].reason
    set_cell(study, "second", 0, "Sex", "female ")
    assert states(study)["clinical_table", "second"].kind == "stale"


def test_a_lost_or_damaged_registry_is_rebuilt(study):
    shutil.rmtree(study / "store/models/trial/_log")
    assert "is not in the log" in cli(study, "audit", status=1)
    assert due(study) == {("validation_reports", "trial"), ("validation_reports", "second")}
    flip_byte(next(study.glob("store/models/trial/*/reference/profile.parquet")))
    materialize(ASSETS["fitted_models"], *open_study(study), "trial", run_id="test", force=True)
    update(study)
    cli(study, "audit")
    shutil.rmtree(study / "store/models")
    assert ("fitted_models", "trial") in due(study)
