import os
import subprocess

import dagster as dg
import numpy as np
import pandas as pd
import pytest

import oncostrata
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.cli.options import open_study
from oncostrata.orchestration.factory import build_definitions
from oncostrata.orchestration.instance import PROCESS_TAG, open_instance, process_tags
from tests.platform.studies import (
    COMMAND,
    cli,
    contents,
    editing,
    report,
    set_cell,
    states,
    table,
    update,
    versions,
    write_cohort,
)


def test_a_study_runs_to_verdicts(finished):
    for cohort in ("trial", "second"):
        assert list(table(finished, "predictions", cohort)) == [
            "sample",
            "score",
            "recommended",
            "feature_score",
            "model_version",
        ]
        metrics = table(finished, "validation_reports", cohort).set_index("metric", verify_integrity=True)
        assert list(metrics) == ["analysis", "value", "lower", "upper"]
        assert metrics.loc["interaction_p", "value"] <= 0.05
        assert "SIM" in report(finished, cohort)
    assert {"variant", "term", "coefficient", "lambda"} <= set(table(finished, "fitted_models", "trial"))
    assert len(table(finished, "cross_validation", "trial")) == 90


@pytest.mark.parametrize("joint", [False, True])
def test_the_matrix_is_the_librarys_rma(study, joint):
    files = sorted(study.glob("cohorts/trial/cel/*"))
    if joint:
        with editing(study, "trial") as cohort:
            cohort["data"]["normalization"] = "joint"
        update(study, "second")
        files += sorted(study.glob("cohorts/second/cel/*"))
        assert "not untouched" in report(study, "second")
    stored = table(study, "normalized_matrix", "second" if joint else "trial").set_index("feature")
    expected = oncostrata.rma(files, study / "cohorts/trial/layout.CDF.gz")
    np.testing.assert_allclose(stored, expected[stored.columns], rtol=0, atol=1e-12)


def test_runs_are_recorded_with_what_the_ui_shows(study):
    with open_instance(open_study(study)[0]) as instance:
        runs = instance.get_runs()
        [record] = instance.fetch_materializations(
            dg.AssetRecordsFilter(dg.AssetKey("validation_reports"), asset_partitions=["trial"]), limit=5
        ).records
    assert [(run.tags["dagster/partition"], run.is_success) for run in reversed(runs)] == [
        ("pair", True),
        ("trial", True),
        ("second", True),
        ("trial", True),  # its report takes in the validator's result
    ]
    metadata = record.asset_materialization.metadata
    assert not {"state", "report", "model in use"} & metadata.keys()  # these change without a run
    assert metadata["cohort"].value == "trial"
    assert "data:image/png" in metadata["plot"].value
    assert [column.name for column in metadata["dagster/column_schema"].value.columns][:2] == ["analysis", "metric"]


def test_dagster_knows_the_edges_between_assets(finished):
    graph = build_definitions(finished).resolve_asset_graph()
    edges = {node.key.path[0]: {parent.path[0] for parent in node.parent_keys} for node in graph.asset_nodes}
    assert edges["raw_intensities"] == {"sample_list"}
    assert edges["clinical_table"] == edges["sample_list"] == set()
    assert edges["normalized_matrix"] == {"raw_intensities", "normalization_reference", "measured_features"}
    assert all(edges[name] == set(ASSETS[name].reads) for name in list(ASSETS)[3:] if name != "normalized_matrix")


def test_until_and_force(study):
    before, tables = versions(study), contents(study)
    cli(study, "run", "pair", "--until", "raw_intensities", "--force")
    assert {key for key, version in versions(study).items() if version != before[key]} == {
        ("sample_list", "pair"),
        ("raw_intensities", "pair"),
    }
    assert contents(study) == tables


def test_every_problem_is_named_at_once_and_the_store_stays_whole(study):
    before = versions(study)
    cel = study / "cohorts/second/cel/S005.CEL.gz"
    cel.write_bytes(cel.read_bytes()[:900])
    set_cell(study, "second", 1, "Arm", "Radiation")
    set_cell(study, "second", 2, "OS Time", "-1")
    set_cell(study, "second", 3, "Patient", "S010")
    for command in ("run", "check"):
        printed = cli(study, command, status=1)
        for expected in ("S005.CEL.gz", "Radiation", "line 3", "negative", "S010"):
            assert expected in printed
        assert printed.count("Radiation") == 1
    # The training cohort's report now says that it awaits this validator.
    changed = {key for key, version in versions(study).items() if before[key] != version}
    assert changed == {("meta_analysis", "trial"), ("validation_reports", "trial")}
    assert "No result yet from second" in report(study, "trial")
    assert states(study)["clinical_table", "second"].kind == "failed"


def test_a_broken_cohort_file_fails_alone(study):
    write_cohort(study, "broken", dta={})
    with editing(study, "pair") as cohort:
        cohort["exclude"] = ["T002"]
    printed = cli(study, "run", "--until", "sample_list", status=1)
    assert "Did you mean 'data'?" in printed
    assert len(table(study, "sample_list", "pair")) == 1
    dg.Definitions.validate_loadable(build_definitions(study))
    assert "failed" in cli(study, "status", "broken")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "tral"], "Did you mean 'trial'?"),
        (["run", "--until", "normalised_matrix"], "Did you mean 'normalized_matrix'?"),
        (["status", "../trial"], "There is no cohort"),
        (["export", "predictions", "../x", "-o", "x.csv"], "There is no cohort"),
        (["export", "predictions", "trial", "--table", "two_stage", "-o", "x.csv"], "has no table 'two_stage'"),
        (["promote", "trial", "../../x"], "has no model"),
        (["promote", "second"], "has no trained model"),
    ],
)
def test_mistakes_get_a_message(finished, arguments, message):
    assert message in cli(finished, *arguments, status=1)


@pytest.mark.parametrize(
    ("suffix", "read"), [("csv", pd.read_csv), ("xlsx", pd.read_excel), ("parquet", pd.read_parquet)]
)
def test_export(finished, tmp_path, suffix, read):
    target = tmp_path / f"out.{suffix}"
    target.write_text("overwritten")
    cli(finished, "export", "normalized_matrix", "pair", "-o", target)
    pd.testing.assert_frame_equal(read(target), table(finished, "normalized_matrix", "pair"), rtol=1e-14)
    cli(finished, "export", "raw_intensities", "pair", "-o", target)
    assert list(read(target)) == ["probe_set", "cell", "T001", "T002"]


def test_export_does_not_write_into_the_store(study):
    target = study / "store/predictions/cohort=trial/treatment_benefit.parquet"
    assert "Only runs write" in cli(study, "export", "clinical_table", "trial", "-o", target, status=1)


def test_a_killed_run_is_failed_at_the_next_start(study):
    with subprocess.Popen(["true"]) as gone:
        pass
    host = process_tags()[PROCESS_TAG].split()[0]
    with open_instance(open_study(study)[0]) as instance:
        marks = [f"{host} {gone.pid} 1", f"{host} {os.getpid()} 1", f"elsewhere {gone.pid} 1"]
        for tags in (*({PROCESS_TAG: mark} for mark in marks), process_tags()):
            instance.add_run(dg.DagsterRun("run_cohort", tags=tags, status=dg.DagsterRunStatus.STARTED))
    with open_instance(open_study(study)[0]) as instance:
        assert [run.is_failure for run in reversed(instance.get_runs(limit=4))] == [True, True, False, False]


def test_status_loads_neither_dagster_nor_numpy(finished):
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "status", "--study", finished]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"dagster", "numpy"} & {line.split("|")[-1].strip() for line in imports.splitlines()}


def test_no_output_overwrites_a_cohorts_input(study):
    sheet = study / "cohorts/second/clinical.csv"
    before = sheet.read_bytes()
    for command in (
        ["export", "clinical_table", "trial"],
        ["predict", "trial", study / "cohorts/trial/cel/T001.CEL.gz"],
    ):
        assert "input of cohort 'second'" in cli(study, *command, "-o", sheet, status=1)
    assert sheet.read_bytes() == before
