"""The committed store of format 1 under today's code."""

import json
import shutil

import pytest

from tests.platform.studies import cli, copied, current, due, states, update, without_pictures
from tests.released.surface import FORMAT_1, NAMES, tables, write_study

REVISED = {
    ("cross_validation", "trial"),
    ("validation_reports", "trial"),
    ("validation_reports", "gastric"),
}
"""The partitions that a later release really computes otherwise. Add to it only with the revision that does so."""


def model_versions(study):
    return {path.parent.name: path.name for path in study.glob("store/models/*/[!_]*")}


@pytest.fixture
def released(tmp_path):
    return copied(FORMAT_1, tmp_path / "study")


def test_only_what_was_revised_is_stale_and_says_why(released):
    assert due(released) == REVISED
    assert states(released)["cross_validation", "trial"].reason.startswith("its code changed: a permutation")


@without_pictures()
def test_every_stored_table_is_reproduced_from_the_source_files(released):
    assert "Recomputed 24 partitions: the same tables." in cli(released, "audit", "--reproduce")


def test_bringing_it_up_to_date_keeps_every_name_and_every_models_version(tmp_path):
    study = write_study(tmp_path / "study")
    recomputed = update(study)
    assert {
        key for key in recomputed if key[1] in ("trial", "gastric") and not current(study, *key).manifest.empty
    } == REVISED | {("meta_analysis", "trial"), ("meta_analysis", "gastric")}  # each has gained a validator
    assert sorted(set(json.loads(NAMES.read_text())["tables"]) - set(tables(study))) == []
    assert len(list(study.glob("store/models/*/[!_]*"))) == len(model_versions(FORMAT_1)) + 1  # the new cohort's


def test_a_models_version_is_still_the_digest_of_its_parameters_settings_and_data(released):
    """Were the models fitted again, rounding on another processor could change them; so their tables are kept."""
    from oncostrata._support.digests import data_digest
    from oncostrata.assets.engine.fingerprints import model_settings
    from oncostrata.orchestration.cli.options import open_study
    from oncostrata.resources.registry import Registry

    study, store = open_study(released)
    shutil.rmtree(store.folder / "_versions")
    for cohort, version in model_versions(FORMAT_1).items():
        record = Registry(store, cohort).model(version).record
        read = [[read.asset, read.tables] for read in record.inputs]
        assert data_digest([record.analyses, model_settings(study, study.cohort(cohort)), read])[:12] == version
