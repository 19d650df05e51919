"""What Dagster sees of the assets: data versions, checks, and tables for a team's own assets."""

from dataclasses import replace
from unittest import mock

import dagster as dg
import pandas as pd
import pytest
import yaml

from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.dagster_assets import FORCE_TAG
from oncostrata.orchestration.factory import build_definitions, cohort_partitions
from oncostrata.orchestration.jobs import _as_typed
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import set_cell, table, without_pictures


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

    assert "does not apply" in checks("trial")["independent_of_training"].description
    assert checks("trial")["independent_of_training"].passed
    with mock.patch.dict(ASSETS, predictions=replace(ASSETS["predictions"], compute=lambda step: Result())):
        silent = checks("second")["independent_of_training"]
    assert (silent.passed, silent.description) == (False, "The check produced no result, so it counts as failed.")


def test_the_signature_is_in_the_models_metadata(study):
    result = run(build_definitions(study), "fitted_models", "trial")
    records = (
        result.asset_materializations_for_node("fitted_models")[0].metadata["treatment_benefit: signature"].records
    )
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
