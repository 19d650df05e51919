"""Small simulated studies, and ways to drive them as a user does."""

import contextlib
import io
import shutil
import sys
from unittest import mock

import pandas as pd
import yaml

from oncostrata._support.reading import reading_once
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.materialize import materialize
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.cli.main import main
from oncostrata.orchestration.cli.options import open_study
from oncostrata.resources.store import Store
from oncostrata.simulation.studies import write_trial_cohort
from oncostrata.simulation.trial import simulate_trial

QUICK = {"folds": 3, "outer_folds": 3, "inner_folds": 3, "fold_draws": 1, "n_lambdas": 15, "permutations": 19}
QUICK_TWO_STAGE = {"permutations": 19, "auc_pairs": 10, "sweep_steps": 0, "lasso_folds": 2, "folds": 5}
COMMAND = [sys.executable, "-P", "-m", "oncostrata.orchestration"]


def cli(study, *arguments, status=0):
    """Run a command in this process, and return all that it printed. `score` needs no study."""
    printed = io.StringIO()
    argv = ["oncostrata", *map(str, arguments), *(["--study", str(study)] if study else [])]
    with mock.patch("sys.argv", argv), contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            main()
        except SystemExit as stop:
            ended = stop.code or 0
    assert ended == status, printed.getvalue()
    assert "Traceback" not in printed.getvalue()
    return printed.getvalue()


def without_pictures():
    """Drawing is most of a small study's time, and tests/reports looks at it."""
    return mock.patch("oncostrata.reports.kit.figure_png", lambda figure: b"")  # noqa: PT008 (a mock would keep each figure)


@without_pictures()
@reading_once()
def update(folder, *cohorts, until=None):
    """What `run` does, without the seconds that Dagster's bookkeeping takes. Returns what it recomputed."""
    study, store = open_study(folder)
    before = versions(folder)
    for run in Freshness(study, store).plan(cohorts or study.names, until=until):
        for asset in run.assets:
            materialize(ASSETS[asset], study, store, run.cohort, run_id="test")
    return {key for key, version in versions(folder).items() if before.get(key) != version}


def write_trial(folder, name, *, seed, patients=90, cel=False, interaction=3.0, **keys):
    trial = simulate_trial(patients=patients, features=60, seed=seed, prefix=name[0].upper(), interaction=interaction)
    write_trial_cohort(folder / "cohorts" / name, trial, cel_seed=seed if cel else None, **keys)
    return trial


def write_pair(folder, *, cel=False):
    write_trial(folder, "trial", seed=1, cel=cel, train={"treatment_benefit": QUICK})
    write_trial(folder, "second", seed=2, cel=cel, validates="trial")


def write_cohort(folder, name, **keys):
    home = folder / "cohorts" / name
    home.mkdir(parents=True, exist_ok=True)
    (home / "cohort.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))
    return home


@contextlib.contextmanager
def editing(folder, cohort):
    path = folder / "cohorts" / cohort / "cohort.yaml"
    content = yaml.safe_load(path.read_text())
    yield content
    path.write_text(yaml.safe_dump(content, sort_keys=False))


def set_cell(folder, cohort, row, column, value):
    path = folder / "cohorts" / cohort / "clinical.csv"
    sheet = pd.read_csv(path, dtype=str)
    sheet.loc[row, column] = value
    sheet.to_csv(path, index=False)


def copied(source, target):
    return shutil.copytree(source, target, symlinks=True)


def current(folder, asset, cohort):
    return Store(folder / "store").current(asset, cohort)


def table(folder, asset, cohort, name=None):
    partition = current(folder, asset, cohort)
    return partition.table(name or next(iter(partition.manifest.tables)))


def report(folder, cohort):
    return current(folder, "validation_reports", cohort).attachment("report.html").read_text()


def manifests(folder):
    keys = ((link.parent.name, link.name.removeprefix("cohort=")) for link in Store(folder / "store").links())
    return {key: current(folder, *key).manifest for key in keys}


def versions(folder):
    return {key: manifest.version for key, manifest in manifests(folder).items()}


def contents(folder):
    return {
        (*key, name): entry.content
        for key, manifest in manifests(folder).items()
        for name, entry in manifest.tables.items()
    }


def states(folder):
    study, store = open_study(folder)
    freshness = Freshness(study, store)
    return {(asset, cohort): freshness.state(asset, cohort) for cohort in study.names for asset in ASSETS}


def with_ridge(study, cohort="train"):
    """For a fault whose right values are those of ridge, which was the default learner when they were worked out."""
    with editing(study, cohort) as settings:
        settings["train"]["prognosis"] = (settings["train"]["prognosis"] or {}) | {"learner": "ridge"}
    return study


def due(folder):
    return {key for key, state in states(folder).items() if not state.current}


def flip_byte(path, position=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if position is None else position] ^= 1
    path.write_bytes(content)
