"""What Dagster sees of the assets: data versions, checks, and tables for a team's own assets."""

import re
from dataclasses import replace
from pathlib import Path
from unittest import mock

import dagster as dg
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import oncostrata
from oncostrata.assets.engine.declaration import Result, not_tested
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.factory import build_definitions, cohort_partitions
from oncostrata.orchestration.jobs import QUIET, _as_typed
from oncostrata.orchestration.metadata import FORCE_TAG, changing_metadata
from oncostrata.orchestration.study_resource import StudyFolder
from oncostrata.orchestration.wording import as_description
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import cli, current, due, editing, set_cell, table, update, without_pictures


def run(definitions, asset, cohort, **options):
    job = definitions.resolve_implicit_global_asset_job_def()
    selection = [dg.AssetKey(asset)]
    return job.execute_in_process(partition_key=cohort, asset_selection=selection, raise_on_error=False, **options)


def test_a_teams_own_asset_receives_its_cohorts_table_unless_that_is_stale(study):
    received = {}

    @dg.asset(
        partitions_def=cohort_partitions(study),
        ins={"quality": dg.AssetIn("normalized_matrix", metadata={"table": "quality"})},
    )
    def quality_of_ours(quality: pd.DataFrame) -> None:
        received["quality"] = quality

    @dg.asset(partitions_def=cohort_partitions(study))
    def ours(normalized_matrix: pd.DataFrame) -> None:
        received["matrix"] = normalized_matrix

    definitions = dg.Definitions.merge(build_definitions(study), dg.Definitions(assets=[ours, quality_of_ours]))
    assert run(definitions, "ours", "second").success
    pd.testing.assert_frame_equal(received["matrix"], table(study, "normalized_matrix", "second"))
    assert run(definitions, "quality_of_ours", "pair").success
    assert list(received["quality"]["sample"]) == ["T001", "T002"]
    (study / "cohorts/second/cel/S090.CEL.gz").unlink()
    assert not run(definitions, "ours", "second").success


def test_a_data_version_follows_the_content(study):
    def data_version():
        result = run(build_definitions(study), "clinical_table", "trial", tags={FORCE_TAG: "true"})
        return result.asset_materializations_for_node("clinical_table")[0].tags["dagster/data_version"]

    first = data_version()
    assert data_version() == first
    set_cell(study, "trial", 0, "Age", "33.3")
    assert data_version() != first


@without_pictures()
def test_a_declared_check_without_a_result_fails_unless_it_does_not_apply(study):
    def checks(cohort):
        result = run(build_definitions(study), "predictions", cohort, tags={FORCE_TAG: "true"})
        return {each.check_name: each for each in result.get_asset_check_evaluations()}

    assert "independent_of_training" not in checks("trial")
    with mock.patch.dict(ASSETS, predictions=replace(ASSETS["predictions"], compute=lambda step: Result())):
        silent = checks("second")["independent_of_training"]
    assert (silent.passed, silent.description) == (False, "The check produced no result, so it counts as failed.")


@without_pictures()
def test_a_check_that_tested_nothing_is_no_pass_and_the_asset_says_why(study):
    untested = Result(checks={"no_shift_from_training": not_tested("There are two patients.")})
    with mock.patch.dict(ASSETS, predictions=replace(ASSETS["predictions"], compute=lambda step: untested)):
        result = run(build_definitions(study), "predictions", "second", tags={FORCE_TAG: "true"})
    assert result.success
    assert "no_shift_from_training" not in {each.check_name for each in result.get_asset_check_evaluations()}
    shown = result.asset_materializations_for_node("predictions")[0].metadata
    assert shown["no_shift_from_training: not tested"].value == "Not tested. There are two patients."


@without_pictures()
@pytest.mark.parametrize("first", ["trial", "second"])
def test_cohorts_that_were_picked_together_succeed_whichever_run_starts_first(study, first):
    """With joint normalisation each needs the other."""
    with editing(study, "trial") as cohort:
        cohort["data"]["normalization"] = "joint"
    set_cell(study, "second", 0, "OS Time", "0.5")
    job = build_definitions(study).resolve_job_def("run_cohort")
    picked = {(asset, cohort) for asset in ASSETS for cohort in ("trial", "second")}
    with mock.patch("oncostrata.orchestration.dagster_assets.picked_together", side_effect=lambda *_: set(picked)):
        for cohort in (first, *({"trial", "second"} - {first})):
            assert job.execute_in_process(QUIET, partition_key=cohort).success
    assert not due(study)


def test_a_refused_promotion_gives_the_launchpads_remedy(study):
    set_cell(study, "trial", 0, "OS Time", "0.5")
    update(study, "trial", until="fitted_models")  # so that the newest model has no verdict
    config = {"ops": {"promote": {"config": {"cohort": "trial", "who": "me"}}}}
    result = build_definitions(study).resolve_job_def("promote_model").execute_in_process(config, raise_on_error=False)
    told = result.failure_data_for_node("promote").user_failure_data.description
    assert "`unvalidated: true`" in told
    assert "--" not in told
    assert "--unvalidated" in cli(study, "promote", "trial", status=1)


@pytest.mark.parametrize(
    "text", ["VDX_612 (rle_iqr); p < 0.05 & more", "List [1, 2] under `min_coverage`.", "C:\\data"]
)
def test_an_ordinary_description_has_no_backslash_added(text):
    assert as_description(text) == text


@given(st.lists(st.sampled_from([*"*_[]()<>!#|~&;:\\ ab1", "](x)", "<b>", "&amp;"])).map("".join))
def test_a_users_text_in_a_description_stays_text(name):
    text = f"The sample {name} stands out."
    [paragraph] = MarkdownIt().enable("strikethrough").parseInline(as_description(text))
    assert [(token.type, token.content) for token in paragraph.children] == [("text", text)]


def test_only_one_module_imports_dagsters_private_names():
    private = re.compile(r"(from|import) dagster\w*\._|(from|import) dagster_(webserver|graphql)|method-assign")
    folders = [path for path in Path(oncostrata.__file__).parent.iterdir() if path.is_dir()]
    sources = [path for folder in folders for path in folder.rglob("*.py")]
    assert {path.name for path in sources if private.search(path.read_text())} == {"internals.py"}


def test_the_signature_is_in_the_models_metadata(study):
    freshness, partition = StudyFolder(study, for_ui=True).freshness(), current(study, "fitted_models", "trial")
    records = changing_metadata(freshness, "fitted_models", "trial", partition)["treatment_benefit: signature"].records
    terms = table(study, "fitted_models", "trial").query("variant == 'clinical_kept' and kind == 'feature'")
    expected = dict(zip(terms["term"], terms["coefficient"], strict=True))
    assert {row.data["feature"]: row.data["weight"] for row in records} == pytest.approx(expected, rel=1e-3)
    assert all(row.data["gene"].startswith("SIM") for row in records)


@pytest.mark.parametrize("version", ["123456789012", "012345670123", "098765432109", "12345678e012", "3fa9c2d41b07"])
def test_a_version_that_looks_like_a_number_survives_the_launchpad(tmp_path, version):
    registry = Registry(Store(tmp_path), "trial")
    for name in (version, "a00000000000"):
        (registry.folder / name).mkdir(parents=True)
    typed = yaml.safe_load(f"ops: {{promote: {{config: {{cohort: trial, who: me, version: {version}}}}}}}")
    config = dg.validate_run_config(build_definitions(tmp_path).resolve_job_def("promote_model"), typed)
    assert _as_typed(config["ops"]["promote"]["config"]["version"], registry) == version
