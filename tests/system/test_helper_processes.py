"""`run` as a process of its own, where helpers compute and the command records."""

import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from oncostrata._support.parallel import available_cores
from tests.platform.studies import (
    COMMAND,
    QUICK,
    cli,
    contents,
    copied,
    due,
    editing,
    manifests,
    set_cell,
    update,
    versions,
    write_pair,
    write_trial,
)
from tests.system.processes import running, wait_for

pytestmark = pytest.mark.skipif(available_cores() < 2, reason="One core has no helpers")


def run(study, *arguments):
    return subprocess.run([*COMMAND, "run", *arguments, "--study", study], capture_output=True, text=True, timeout=300)


def recorded(study):
    with closing(sqlite3.connect(study / ".dagster/history/runs.db")) as database:
        return dict(database.execute("select run_id, status from runs"))


def test_the_tables_are_those_of_one_process_and_each_names_its_run(tmp_path):
    write_pair(alone := tmp_path / "alone")
    write_trial(alone, "third", seed=3, train={"prognosis": {}})
    study = copied(alone, tmp_path / "helped")
    update(alone)
    assert run(study).returncode == 0
    assert contents(study) == contents(alone)
    assert {recorded(study)[manifest.run_id] for manifest in manifests(study).values()} == {"SUCCESS"}

    before = versions(study)
    assert run(study, "third", "--force").returncode == 0
    again = {key for key, version in versions(study).items() if version != before[key]}
    assert again == {key for key in before if key[1] == "third"}
    cli(study, "audit")


def test_a_failure_stops_its_validator_and_no_other_cohort(tmp_path):
    write_pair(tmp_path)
    write_trial(tmp_path, "third", seed=3)
    set_cell(tmp_path, "trial", 3, "Age", "forty")
    done = run(tmp_path)
    assert done.returncode == 1
    assert "forty" in done.stderr
    assert "Traceback" not in done.stderr
    assert ("predictions", "second") in due(tmp_path)
    assert "third" not in {cohort for _, cohort in due(tmp_path)}


def test_a_cohort_that_finished_beside_an_interrupted_one_has_its_run(tmp_path):
    write_trial(tmp_path, "long", seed=1, train={"treatment_benefit": QUICK | {"permutations": 9999}})
    write_trial(tmp_path, "short", seed=2)
    with running([*COMMAND, "run", "--study", tmp_path], stdout=subprocess.PIPE, text=True) as command:
        wait_for((tmp_path / "store/validation_reports/cohort=short").exists, "the short cohort")
        assert command.stdout.readline().startswith("long: ")
        time.sleep(2)
        command.send_signal(signal.SIGINT)
        assert command.wait(60) != 0
    assert recorded(tmp_path)[manifests(tmp_path)["validation_reports", "short"].run_id] == "SUCCESS"


@pytest.mark.parametrize("how", ["the helpers are killed", "the command is killed", "the command is interrupted"])
def test_a_run_that_is_cut_short_leaves_no_process_and_can_be_taken_up(tmp_path, how):
    write_pair(tmp_path)
    with editing(tmp_path, "trial") as cohort:
        quick = cohort["train"]["treatment_benefit"]
        cohort["train"]["treatment_benefit"] = quick | {"permutations": 9999}
    with running([*COMMAND, "run", "--study", tmp_path], stderr=subprocess.PIPE, text=True) as command:
        wait_for((tmp_path / "store/_work/drafts/cross_validation/trial").exists, "the permutations")
        helpers = psutil.Process(command.pid).children()
        assert helpers
        if how == "the helpers are killed":
            for helper in helpers:
                helper.kill()
        else:
            command.send_signal(signal.SIGKILL if "killed" in how else signal.SIGINT)
        # Every process holds the pipe, so this returns only when all have ended.
        errors = command.communicate(timeout=60)[1]
    assert command.returncode != 0
    assert "Traceback" not in errors
    assert ("enough memory" in errors) == (how == "the helpers are killed")
    with editing(tmp_path, "trial") as cohort:
        cohort["train"]["treatment_benefit"] = quick
    assert run(tmp_path).returncode == 0
    assert not due(tmp_path)
