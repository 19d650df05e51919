"""The schedule and the sensors, evaluated directly; tests/system has them under the real daemon."""

import os
import shutil
import socket
from unittest import mock

import dagster as dg
import pytest
from dagster._core.execution.plan.objects import StepFailureData
from dagster._core.storage.compute_log_manager import ComputeIOType

from oncostrata.orchestration.cli.options import open_study
from oncostrata.orchestration.factory import build_definitions
from oncostrata.orchestration.instance import PROCESS_TAG, fail_dead_runs, open_instance
from oncostrata.orchestration.internals import AssetIndex
from oncostrata.orchestration.services import TickLogs
from oncostrata.orchestration.staleness import IN_STEP
from tests.platform.studies import cli, editing, set_cell, without_pictures, write_cohort, write_trial


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        yield instance


def configure(study, *, schedule=True, settle=0):
    (study / "study.yaml").write_text(f"settle_seconds: {settle}\n" + "schedule: 0 2 * * *" * schedule)
    return build_definitions(study)


def tick(definitions, instance):
    with dg.build_schedule_context(
        instance, resources=definitions.resources, repository_def=definitions.get_repository_def()
    ) as context:
        return definitions.resolve_schedule_def("retraining").evaluate_tick(context)


def sense(definitions, instance, cursor=None, name="cohort_folders"):
    with dg.build_sensor_context(
        instance, cursor=cursor, resources=definitions.resources, definitions=definitions
    ) as context:
        return definitions.resolve_sensor_def(name).evaluate_tick(context)


def cohorts(result):
    return [request.partition_key for request in result.run_requests]


def test_a_tick_runs_what_changed_then_its_validators(study, instance):
    write_cohort(study, "broken", dta={})
    definitions = configure(study)
    reasons = tick(definitions, instance).skip_message
    assert "Skipped trial: its files, settings and code are unchanged" in reasons
    assert "Skipped broken: its cohort file has problems" in reasons
    set_cell(study, "trial", 0, "OS Time", "0.5")
    result = tick(definitions, instance)
    assert cohorts(result) == ["trial", "second", "trial"]
    assert dg.AssetKey("raw_intensities") not in result.run_requests[0].asset_selection
    instance.add_run(
        dg.DagsterRun("run_cohort", tags={"dagster/schedule_name": "retraining"}, status=dg.DagsterRunStatus.STARTED)
    )
    assert "still queued or running" in tick(definitions, instance).skip_message


def test_files_that_are_being_copied_are_waited_for(study, instance):
    definitions = configure(study, schedule=False)
    cursor = sense(definitions, instance).cursor
    set_cell(study, "second", 0, "OS Time", "0.5")
    assert "still being written" in tick(configure(study, settle=3600), instance).skip_message
    waiting = sense(configure(study, schedule=False, settle=3600), instance, cursor)
    assert "still being written" in waiting.skip_message
    result = sense(configure(study, schedule=False), instance, waiting.cursor)
    assert cohorts(result) == ["second", "trial"]
    assert not cohorts(sense(definitions, instance, result.cursor))


def test_with_a_schedule_the_sensor_leaves_data_to_it(study, instance):
    definitions = configure(study)
    cursor = sense(definitions, instance).cursor
    set_cell(study, "second", 0, "OS Time", "0.5")
    assert not cohorts(sense(definitions, instance, cursor))
    with editing(study, "trial") as cohort:
        cohort["train"]["treatment_benefit"]["max_features"] = 40
    assert cohorts(sense(definitions, instance, cursor)) == ["trial", "second", "trial"]


def test_a_new_cohort_is_run_after_a_reload(study, instance):
    definitions = configure(study)
    cursor = sense(definitions, instance).cursor
    shutil.copytree(study / "cohorts/pair", study / "cohorts/new")
    result = sense(definitions, instance, cursor)
    assert "reload" in result.skip_message
    assert cohorts(sense(build_definitions(study), instance, result.cursor)) == ["new"]


def mend(definitions, instance, cursor=None):
    """Ticks until nothing differs. Returns the cursor, and how many ticks mended something."""
    for count in range(100):
        result = sense(definitions, instance, cursor, "staleness")
        if result.skip_message == IN_STEP:
            return result.cursor, count
        cursor = result.cursor
    raise AssertionError(result.skip_message)


def observed(instance, asset, cohort, label):
    [record] = instance.fetch_observations(
        dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[cohort]), 1
    ).records
    return record.asset_observation.metadata[label].value


def test_the_ui_is_told_what_status_says_each_time(study):
    definitions = configure(study)

    def shown():
        assert mend(definitions, instance)[1] == 1
        checks = AssetIndex(instance).checks("clinical_table")
        found = [checks[key].evaluation for key in (("up_to_date", "trial"), ("all_up_to_date", None))]
        return [(each.passed, each.description) for each in found]

    with open_instance(open_study(study)[0]) as instance:
        sheet = (study / "cohorts/trial/clinical.csv").read_bytes()
        for _ in range(2):
            set_cell(study, "trial", 0, "OS Time", "0.5")
            cause = "stale: the file 'clinical.csv' changed"
            assert shown() == [(False, cause), (False, f"trial is {cause}")]
            (study / "cohorts/trial/clinical.csv").write_bytes(sheet)
            assert [passed for passed, _ in shown()] == [True, True]


def test_a_tick_that_runs_out_of_time_leaves_the_rest_to_the_next(tmp_path, instance, monkeypatch):
    monkeypatch.setattr("oncostrata.orchestration.staleness.TICK_SECONDS", 0)
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": {}})
    assert mend(configure(tmp_path), instance)[1] > 2
    assert observed(instance, "meta_analysis", "trial", "state") == "current"  # it does not apply


def test_results_that_left_the_store_are_missing_and_wiped_assets_come_back(study):
    definitions, partitions = configure(study), dg.StaticPartitionsDefinition(["pair", "second", "trial"])

    def materialised(asset):
        mend(definitions, instance)
        found = instance.get_status_by_partition(dg.AssetKey(asset), ["second", "trial"], partitions)
        return [cohort for cohort, status in found.items() if status]

    with open_instance(open_study(study)[0]) as instance:
        (study / "store/predictions/cohort=second").unlink()
        instance.wipe_assets([dg.AssetKey("clinical_table")])
        assert (materialised("predictions"), materialised("clinical_table")) == (["trial"], ["second", "trial"])
        assert not [key for key in AssetIndex(instance).checks("predictions") if key[1] == "second"]


def test_the_check_that_stopped_a_validation_fails_until_the_cause_is_gone(study):
    definitions, file = configure(study), study / "cohorts/second/cel/S001.CEL.gz"
    own, key = file.read_bytes(), ("independent_of_training", "second")
    file.write_bytes((study / "cohorts/trial/cel/T001.CEL.gz").read_bytes())
    with without_pictures():
        cli(study, "run", "second", "--until", "predictions", status=1)
    with open_instance(open_study(study)[0]) as instance:
        mend(definitions, instance)
        assert "duplicate of 'T001'" in AssetIndex(instance).checks("predictions")[key].evaluation.description
        file.write_bytes(own)
        mend(definitions, instance)
        assert AssetIndex(instance).checks("predictions")[key].evaluation.passed


def test_an_idle_tick_reads_no_manifest_and_a_promotion_is_noticed(study, instance, monkeypatch):
    monkeypatch.setattr("oncostrata.orchestration.staleness.THOROUGH_SECONDS", 1e12)
    definitions = configure(study)
    cursor, _ = mend(definitions, instance)
    with mock.patch("oncostrata.resources.store.Store.current", side_effect=AssertionError):
        assert sense(definitions, instance, cursor, "staleness").skip_message == IN_STEP
    cli(study, "promote", "trial", "--unvalidated", "--who", "me")
    mend(definitions, instance, cursor)
    for cohort in ("trial", "second"):
        assert "me promoted it" in observed(instance, "predictions", cohort, "model in use")


@pytest.mark.parametrize(("fate", "expected"), [("not started", 3), ("a step failed", 1), ("terminated", 1)])
def test_a_run_that_did_not_start_is_requested_again_but_not_for_ever(study, instance, fate, expected):
    definitions = configure(study, schedule=False)
    result = sense(definitions, instance)
    set_cell(study, "second", 0, "OS Time", "0.5")
    requested = []
    for _ in range(4):
        result = sense(definitions, instance, result.cursor)
        requested.append("second" in cohorts(result))
        for request in result.run_requests:
            tags = request.tags | {"dagster/partition": request.partition_key}
            status = dg.DagsterRunStatus.CANCELED if fate == "terminated" else dg.DagsterRunStatus.FAILURE
            run = instance.add_run(dg.DagsterRun("run_cohort", tags=tags, status=status))
            if fate == "a step failed":
                event = dg.DagsterEvent("STEP_FAILURE", "run_cohort", event_specific_data=StepFailureData(None, None))
                instance.report_dagster_event(event, run.run_id)
    assert requested == [True] * expected + [False] * (4 - expected)


def test_the_sensor_waits_for_a_run_of_the_command_line(study, instance):
    definitions = configure(study, schedule=False)
    cursor = sense(definitions, instance).cursor
    set_cell(study, "second", 0, "OS Time", "0.5")
    started = dg.DagsterRun("run_cohort", tags={"dagster/partition": "second"}, status=dg.DagsterRunStatus.STARTED)
    run = instance.add_run(started)
    waiting = sense(definitions, instance, cursor)
    assert "already queued or running" in waiting.skip_message
    instance.report_run_canceled(run)
    assert "second" in cohorts(sense(definitions, instance, waiting.cursor))


def test_a_mistake_in_a_cohort_file_is_named_without_a_reload(study, instance):
    definitions = configure(study)
    cursor = sense(definitions, instance).cursor
    with editing(study, "second") as cohort:
        cohort["typo"] = 1
    assert "Unknown key 'typo'" in sense(definitions, instance, cursor).skip_message


def test_the_logs_of_old_ticks_are_removed(tmp_path):
    logs = TickLogs(str(tmp_path))
    for tick_id in range(2000):
        with logs.open_log_stream(["repository", "sensor", str(tick_id)], ComputeIOType.STDERR):
            pass
        if tick_id == 0:
            os.utime(tmp_path / "repository/sensor/0.err", (0, 0))
    assert {path.stem for path in tmp_path.rglob("*.err")} == set(map(str, range(1, 2000)))


def test_a_tick_leaves_alone_a_cohort_that_the_sensor_has_queued(study, instance):
    definitions = configure(study)
    set_cell(study, "second", 0, "OS Time", "0.5")
    with editing(study, "pair") as cohort:
        cohort["description"] = "Two arrays."
    instance.add_run(
        dg.DagsterRun("run_cohort", tags={"dagster/partition": "second"}, status=dg.DagsterRunStatus.STARTED)
    )
    assert cohorts(tick(definitions, instance)) == ["pair"]


def test_a_folder_with_an_invalid_name_and_a_broken_study_file_are_named(study, instance):
    definitions = configure(study)
    shutil.copytree(study / "cohorts/pair", study / "cohorts/my pair")
    assert "'my pair' cannot be a cohort's name" in sense(definitions, instance).skip_message
    (study / "study.yaml").write_text("sede: 1")
    for result in (tick(definitions, instance), sense(definitions, instance)):
        assert "Unknown key 'sede'" in result.skip_message


def test_a_re_execution_is_not_taken_for_its_dead_parent(instance):
    dead = {PROCESS_TAG: f"{socket.gethostname()} {os.getpid()} 0.00 parent"}
    started = dg.DagsterRunStatus.STARTED
    parent = instance.add_run(dg.DagsterRun("run_cohort", tags=dead, status=started))
    family = {"parent_run_id": parent.run_id, "root_run_id": parent.run_id}
    child = instance.add_run(dg.DagsterRun("run_cohort", tags=dead, status=started, **family))
    fail_dead_runs(instance)
    assert [instance.get_run_by_id(run.run_id).is_failure for run in (parent, child)] == [True, False]
