import json
import os
import shutil
from unittest import mock

import pandas as pd
import pytest
from markupsafe import Markup

from oncostrata._support.digests import file_digest
from oncostrata.assays.affymetrix import assay as affymetrix
from tests.platform.studies import cli, contents, current, editing, flip_byte, set_cell, update, without_pictures

PARTS = [
    "cohorts/trial/cel/T003.CEL.gz",
    "cohorts/trial/layout.CDF.gz",
    "cohorts/second/clinical.csv",
    "store/_versions/raw_intensities/trial/*/intensities-00001.parquet",
    "store/_versions/normalized_matrix/second/*/_tables/quality.parquet",
    "store/_versions/predictions/second/*/_manifest.json",
    "store/_versions/validation_reports/trial/*/_files/report.html",
    "store/models/trial/*/model.json",
    "store/models/trial/*/reference/profile.parquet",
    "store/models/trial/*/archive/cohort.yaml",
    "store/models/trial/_log/000001.json",
]


def test_a_moved_study_passes_without_dagsters_history(study):
    shutil.rmtree(study / ".dagster")
    assert "passed" in cli(study, "audit")
    chain = json.loads((study / "audit/lineage.json").read_text())
    parents = {}
    for edge in chain["edges"]:
        parents.setdefault(edge["to"], []).append(edge["from"])
    behind = [
        node["id"] for node in chain["nodes"] if (node["asset"], node["cohort"]) == ("validation_reports", "second")
    ]
    for node in behind:
        behind += [parent for parent in parents.get(node, []) if parent not in behind]
    assert any(node.startswith("cohorts/trial/cel/T001.CEL.gz@") for node in behind)
    assert "<svg" in (study / "audit/lineage.html").read_text()


@pytest.mark.parametrize("pattern", PARTS)
def test_one_changed_byte_fails_and_is_named(study, pattern):
    [path] = study.glob(pattern)
    flip_byte(path)
    assert f"changed: {path.relative_to(study)}:" in cli(study, "audit", status=1)


@pytest.mark.parametrize(
    "pattern", [PARTS[0], PARTS[3], "store/_versions/sample_list/trial/*", "store/models/trial/[!_]*"]
)
def test_what_was_removed_fails_and_is_named(study, pattern):
    [path] = study.glob(pattern)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert f"removed: {path.relative_to(study)}" in cli(study, "audit", status=1)


def test_a_removed_verdict_is_noticed(study):
    (study / PARTS[-1]).unlink()
    assert "log entry before this one" in cli(study, "audit", status=1)


def test_a_withdrawal_of_consent(study):
    assert "No model or report" in cli(study, "audit", "--sample", "T999")
    lines = cli(study, "audit", "--sample", "S004").splitlines()
    # The training cohort's report opens with the validator's result.
    assert sorted((line.split()[0], line.split()[3]) for line in lines) == [("report", "second,"), ("report", "trial,")]
    with editing(study, "trial") as cohort:
        cohort["exclude"] = {"T004": "consent withdrawn"}
    old = cli(study, "audit", "--sample", "T004")
    assert sorted((line.split()[0], line.split()[3]) for line in old.splitlines()) == [
        ("model", "trial,"),
        ("report", "second,"),
        ("report", "trial,"),
    ]
    update(study)
    # The new model did not use the patient, and archives only the rows that it used; the clinical table keeps all.
    new = cli(study, "audit", "--sample", "T004")
    assert new.startswith(old)
    copies = [line.split(": ")[-1] for line in new.removeprefix(old).splitlines()]
    assert [copy.split("/")[1] for copy in copies] == ["_versions"]
    assert all("T004" in (study / copy).read_text() for copy in copies)
    archived = sorted(
        study.glob("store/models/trial/*/archive/sheet/clinical.csv"), key=lambda path: path.stat().st_size
    )
    sheet = pd.read_csv(study / "cohorts/trial/clinical.csv", dtype=str)
    assert pd.read_csv(archived[0], dtype=str).equals(sheet[sheet["Patient"] != "T004"].reset_index(drop=True))
    assert len(cli(study, "audit", "--sample", "T005").splitlines()) == 6


def test_superseded_versions_are_history_and_only_unused_ones_are_pruned(study):
    set_cell(study, "second", 0, "Age", "44.4")
    update(study, "second", until="clinical_table")
    [unused] = (path.resolve() for path in study.glob("store/clinical_table/cohort=second"))
    set_cell(study, "second", 0, "Age", "55.5")
    update(study)
    assert "superseded: store/_versions/clinical_table/second" in cli(study, "audit")
    tables, stored = contents(study), set(study.glob("store/_versions/*/*/*"))
    assert "Would remove 1 versions" in cli(study, "prune", "--dry-run")
    assert unused.exists()
    cli(study, "prune")
    assert stored - set(study.glob("store/_versions/*/*/*")) == {unused}
    assert contents(study) == tables
    cli(study, "audit")


@without_pictures()
def test_reproduce_finds_the_same_tables_and_would_find_others(study):
    assert "Recomputed 42 partitions: the same tables" in cli(study, "audit", "--reproduce")
    shutil.rmtree(study / "cohorts/second")
    shutil.rmtree(study / "store")
    update(study, "pair")
    honest = affymetrix._load_block
    with mock.patch.object(affymetrix, "_load_block", lambda part: honest(part) * 2):
        assert "Table matrix came out differently" in cli(study, "audit", "--reproduce", status=1)


def test_a_lost_link_cannot_hide_a_changed_source(study):
    (study / "store/raw_intensities/cohort=trial").unlink()
    assert "removed: store/raw_intensities/cohort=trial" in cli(study, "audit", status=1)


def test_a_deleted_cohort_is_retired_by_pruning_and_its_report_stays(study):
    shutil.rmtree(study / "cohorts/second")
    assert "removed: cohorts/second/clinical.csv: The folder of cohort 'second'" in cli(study, "audit", status=1)
    cli(study, "prune")
    cli(study, "audit")
    assert cli(study, "audit", "--sample", "s004.cel.gz").startswith("report")
    assert "Did you mean" in cli(study, "audit", "--sample", "S04")


@pytest.mark.parametrize("pattern", [PARTS[0], PARTS[3]])
def test_what_came_from_a_changed_file_is_marked_in_the_validator_too(study, pattern):
    [path] = study.glob(pattern)
    flip_byte(path)
    assert "affected: cohort second:" in cli(study, "audit", status=1)
    chain = json.loads((study / "audit/lineage.json").read_text())
    state = {(node["asset"], node["cohort"]): node["state"] for node in chain["nodes"]}
    assert state["validation_reports", "second"] == state["models", "trial"] == "affected"
    assert state["raw_intensities", "second"] == state["clinical_table", "trial"] == "ok"
    assert state["validation_reports", "pair"] == "ok"


def test_the_page_gives_both_hashes_and_their_dates(study):
    path = study / PARTS[0]
    before = file_digest(path)
    flip_byte(path)
    os.utime(path, (0, 2_000_000_000))
    cli(study, "audit", status=1)
    text = Markup((study / "audit/lineage.html").read_text()).striptags()
    read = current(study, "raw_intensities", "trial").manifest.created
    assert f"as recorded on {read[:10]} {read[11:19]} UTC: {before}" in text
    assert f"last modified on 2033-05-18 03:33:20 UTC: {file_digest(path)}" in text
    assert "second AFFECTED" in text
    assert "pair intact" in text


def test_a_traced_sample_is_written_where_asked(study, tmp_path):
    cli(study, "audit", "--sample", "S004", "-o", tmp_path / "trace")
    assert 'value="S004"' in (tmp_path / "trace/lineage.html").read_text()
    assert not (study / "audit").exists()
