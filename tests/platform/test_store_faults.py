"""Small simulated studies on which erasure, packing, the lineage or a plot can go wrong."""

import json
import re

import pytest

from oncostrata._support.errors import InputError
from tests.platform.studies import cli, current, due, editing, update, versions


def test_erasing_m_65_leaves_a_cohort_with_a_man_of_65_untouched(fault):
    study = fault("store/forget-hits-stranger")
    update(study)

    def stored():
        files = (path for path in study.glob("store/*/**/oslo/**/*") if path.is_file() and "_work" not in path.parts)
        return {path: path.read_bytes() for path in files}

    before = stored()
    assert "oslo" not in cli(study, "forget", "M-65", "--yes")
    assert stored() == before
    assert {cohort for _, cohort in due(study)} == {"milan"}
    assert ("validation_reports", "oslo") in versions(study)
    cli(study, "run", "oslo", "--force", "--until", "clinical_table")


def test_a_validator_of_one_patient_is_neither_aligned_nor_packed(fault):
    study = fault("store/pack-of-one-patient")
    with pytest.raises(InputError, match="needs at least 10 patients"):
        update(study, until="predictions")
    cli(study, "pack", "v1", "-o", study / "v1.zip", status=1)
    with editing(study, "v1") as cohort:
        del cohort["data"]["align"]
    update(study, until="predictions")
    assert "fewer than 10 patients, and cohort 'v1' has 1" in cli(study, "pack", "v1", "-o", study / "v1.zip", status=1)
    assert not (study / "v1.zip").exists()
    cli(study, "pack", "t", "-o", study / "t.zip")


def test_a_folder_with_a_space_gives_a_plain_namespace(fault):
    study = fault("store/lineage name")
    update(study, until="clinical_table")
    cli(study, "audit", "--openlineage", study / "ev.jsonl")
    job = json.loads((study / "ev.jsonl").read_text().splitlines()[0])["job"]
    assert re.fullmatch(r"oncostrata\.lineage-name-[0-9a-f]{6}", job["namespace"])
    assert job["name"] == "_2019-trial.clinical_table"


def test_a_marker_in_tertiles_gets_its_report(fault):
    study = fault("inputs/equal-groups")
    [cohort] = (study / "cohorts").iterdir()
    cli(study, "run")
    assert "c against a" in current(study, "validation_reports", cohort.name).attachment("report.html").read_text()
