"""Thirty random moves under the real daemon. After each, the UI's API shows what `status` and `models` say."""

import random
import shutil
import signal

import pytest

from oncostrata.orchestration.history_erasure import clear_history
from oncostrata.orchestration.staleness import IN_STEP
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, set_cell, update, without_pictures, write_pair
from tests.system.served import SETTINGS, Served

COHORTS = ("trial", "second")
# Shuffled and not drawn, so that every kind of move is made whatever the seed, and the test's time is known.
MOVES = {"edit": 8, "damage": 5, "mend": 5, "run": 2, "run_in_the_ui": 2, "cancel": 1, "promote": 5}
MOVES |= {"restart": 1, "delete_history": 1}


class User:
    def __init__(self, served, seed):
        self.served, self.study, self.random = served, served.study, random.Random(seed)
        self.sound = {}
        served.stop_automatic_runs()

    def edit(self):
        cohort, row = self.random.choice(COHORTS), self.random.randrange(90)
        set_cell(self.study, cohort, row, "Age", str(self.random.randrange(40, 80)))

    def damage(self):
        cohort = self.random.choice(COHORTS)
        path = self.study / "cohorts" / cohort / self.random.choice(["cohort.yaml", "clinical.csv"])
        self.sound.setdefault(path, path.read_text())
        if path.suffix == ".yaml":
            path.write_text(self.sound[path] + "typo: 1\n")
        else:
            set_cell(self.study, cohort, 0, "Arm", "Radiation")

    def mend(self):
        while self.sound:
            path, text = self.sound.popitem()
            path.write_text(text)

    def run(self):
        with without_pictures():
            cli(self.study, "run", status=1 if self.sound else 0)

    def run_in_the_ui(self):
        assets = self.random.choice([(), ("clinical_table", "sample_list"), ("predictions",)])
        self.served.ended(self.served.launch(self.random.choice(COHORTS), *assets))

    def cancel(self):
        if any(path.suffix == ".yaml" for path in self.sound):
            self.mend()  # or the run might fail before it can be terminated
        self.served.cancel(self.random.choice(COHORTS))

    def promote(self):
        versions = [model.record.version for model in Registry(Store(self.study / "store"), "trial").models()]
        cli(self.study, "promote", "trial", self.random.choice(versions), "--unvalidated")

    def restart(self):
        self.served.stop(self.random.choice([signal.SIGTERM, signal.SIGKILL]))
        self.served.start()

    def delete_history(self):
        self.served.stop()
        clear_history(load_study(self.study))
        shutil.rmtree(self.study / ".dagster")
        self.served.start()
        self.served.stop_automatic_runs()


@pytest.mark.parametrize(("database", "seed"), [("sqlite", 1), ("postgres", 2)])
def test_the_ui_equals_status_and_models_after_each_of_thirty_moves(tmp_path, request, monkeypatch, database, seed):
    write_pair(study := tmp_path / "study")
    (study / "study.yaml").write_text(SETTINGS)
    if database == "postgres":
        monkeypatch.setenv("TEAM_DB", request.getfixturevalue("postgres"))
        (study / "study.yaml").write_text(SETTINGS + "database: {url_env: TEAM_DB}")
    update(study)
    moves = [move for move, count in MOVES.items() for _ in range(count)]
    assert len(moves) == 30
    with Served(study) as served:
        user = User(served, seed)
        user.random.shuffle(moves)
        for number, move in enumerate(moves, 1):
            print(number, move)
            getattr(user, move)()
            served.agrees()
        served.ticked(saying=IN_STEP)
