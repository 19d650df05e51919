import multiprocessing
import os
import pkgutil
import signal
import sys

import numpy as np
import pytest

import oncostrata
from tests.platform.studies import QUICK, cli, contents, copied, due, editing, without_pictures, write_trial

KILLS = 20
_EVENTS = {"os.rename", "os.symlink", "os.mkdir", "os.remove", "sqlite3.connect"}
# The fork server passes over a name that it cannot import, so the names are found and not listed. The two that are
# left out run the command line, and load the study in the working folder.
PRELOADED = [
    module.name
    for module in pkgutil.walk_packages(oncostrata.__path__, "oncostrata.")
    if not module.name.endswith(("orchestration.__main__", "orchestration.definitions"))
]


def run(study, kill_at, count):
    """`oncostrata run`, killed without warning at its or a helper's ``kill_at``-th change to the study folder."""
    command = os.getpid()

    def watch(event, arguments):
        writes = event in _EVENTS or (event == "open" and "w" in str(arguments[1]))
        if writes and str(study) in str(arguments):
            with count.get_lock():  # never released after a kill, so that nobody writes again
                count.value += 1
                if count.value == kill_at:
                    os.kill(command, signal.SIGKILL)
                    os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    with without_pictures():
        cli(study, "run")


def start(study, kill_at=None):
    # Forked from a process that has imported everything, which saves most of each run's time.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    count = context.Value("i", 0)
    process = context.Process(target=run, args=(study, kill_at, count))
    process.start()
    return process, count


def finish(study, kill_at=None):
    process, count = start(study, kill_at)
    process.join()
    return process.exitcode, count.get_obj().value


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """A first run and a retraining: the study before each, its number of writes, and its undisturbed tables."""
    folder = tmp_path_factory.mktemp("faults")
    write_trial(folder / "first", "trial", seed=1, patients=50, cel=True, train={"treatment_benefit": QUICK})
    done = copied(folder / "first", folder / "done")
    status, writes = finish(done)
    first = (folder / "first", writes, contents(done))
    with editing(done, "trial") as cohort:
        cohort["exclude"] = ["T001"]
    again = copied(done, folder / "again")
    second_status, writes = finish(done)
    assert (status, second_status) == (0, 0)
    return [first, (again, writes, contents(done))]


@pytest.mark.parametrize("point", range(KILLS))
def test_a_killed_run_leaves_a_whole_store_and_the_next_finishes(scenes, tmp_path, point):
    before, writes, expected = scenes[point % 2]
    study = copied(before, tmp_path / "study")
    # One seeded point in each twentieth of the run.
    kill_at = 1 + int((point + np.random.default_rng(point).random()) / KILLS * writes * 0.98)
    assert finish(study, kill_at)[0] == -signal.SIGKILL
    if (study / "store").exists():
        cli(study, "audit")
    assert finish(study)[0] == 0
    assert contents(study) == expected
    assert not due(study)
    cli(study, "audit")


@pytest.mark.parametrize("scene", [0, 1])
def test_two_runs_at_once(scenes, tmp_path, scene):
    before, _, expected = scenes[scene]
    study = copied(before, tmp_path / "study")
    runs = [start(study) for _ in range(2)]
    for process, _ in runs:
        process.join()
    assert [process.exitcode for process, _ in runs] == [0, 0]
    assert contents(study) == expected
    assert len(list(study.glob("store/_versions/fitted_models/trial/*"))) == scene + 1
    cli(study, "audit")
