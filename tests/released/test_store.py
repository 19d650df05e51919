"""What each release stored, under today's code. The fixtures are simulated, and are never written again."""

import json

import pandas as pd
import pytest
import yaml

from oncostrata.assets.engine.fingerprints import model_settings
from oncostrata.assets.fitted_models import model_version
from oncostrata.orchestration.cli.options import open_study
from oncostrata.resources.registry import Registry
from tests.platform.studies import cli, copied, due, editing, manifests, states, update, without_pictures
from tests.released.surface import FORMAT_1, NAMES, tables, write_study
from validation.release_fixture import FILES

RELEASE = FORMAT_1.with_name("release-483ba90")
each_store = pytest.mark.parametrize("fixture", [FORMAT_1, RELEASE], ids=lambda path: path.name)


def upgraded(fixture, target):
    """A copy after the changelog's step for keeping the former default learner."""
    study = copied(fixture, target)
    for name in (home.name for home in study.glob("cohorts/*")):
        train = yaml.safe_load((study / "cohorts" / name / "cohort.yaml").read_text()).get("train", {})
        for analysis in train.keys() & {"prognosis", "response"}:
            with editing(study, name) as cohort:
                cohort["train"][analysis] = {"learner": "ridge"} | train[analysis]
    return study


@each_store
def test_a_released_store_opens_whole_and_passes_its_audit(fixture, tmp_path):
    assert "passed" in cli(copied(fixture, tmp_path / "as released"), "audit")
    study = upgraded(fixture, tmp_path / "study")
    stored = manifests(study)
    reasons = [state.reason for key, state in states(study).items() if key in stored and not state.current]
    assert [reason for reason in reasons if "its code changed: " not in reason and "is stale" not in reason] == []


def assert_same_scores(path, cohort):
    released, today = pd.read_parquet(RELEASE / f"scores/{cohort}.parquet"), pd.read_parquet(path)
    numbers = released.select_dtypes("number").columns
    assert len(numbers) > 0
    pd.testing.assert_frame_equal(today[["sample", *numbers]], released[["sample", *numbers]], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("cohort", FILES)
def test_promoted_and_packed_models_give_the_scores_that_they_gave(cohort, tmp_path):
    study = copied(RELEASE, tmp_path / "study")
    home = study / "cohorts" / cohort
    new = [*sorted(home.glob(FILES[cohort])), "--clinical", home / "clinical.csv"]
    cli(study, "predict", cohort, *new, "-o", tmp_path / "predicted.parquet")
    assert_same_scores(tmp_path / "predicted.parquet", cohort)
    cli(None, "score", study / f"packs/{cohort}.zip", *new, "-o", tmp_path / "scored.parquet")
    assert_same_scores(tmp_path / "scored.parquet", cohort)


@without_pictures()
def test_one_run_renews_a_released_store_and_keeps_every_name(tmp_path):
    study = write_study(tmp_path / "study")
    update(study)
    assert due(study) == set()
    assert sorted(set(json.loads(NAMES.read_text())["tables"]) - set(tables(study))) == []
    assert "the same tables" in cli(study, "audit", "--reproduce")


@each_store
def test_a_models_version_is_still_the_digest_of_its_parameters_settings_and_data(fixture, tmp_path):
    study, store = open_study(upgraded(fixture, tmp_path / "study"))
    for folder in store.folder.glob("models/*/[!_]*"):
        cohort, version = folder.parent.name, folder.name
        record = Registry(store, cohort).model(version).record
        assert model_version(record.analyses, model_settings(study, study.cohort(cohort)), record.inputs) == version
