"""Every Python example runs: those of the manual, and those in the public docstrings. All data here is simulated."""

import doctest
import gzip
import shutil
import sys
from importlib import import_module
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import oncostrata
from oncostrata.simulation.affymetrix import write_arrays
from oncostrata.simulation.gastric import simulate_gastric
from oncostrata.simulation.trial import simulate_trial
from tests.docs.pages import USER_PAGES, examples, name_of, public_names
from tests.platform.studies import cli, update, write_trial


@pytest.fixture(scope="module")
def trial():
    return simulate_trial(patients=80, features=30, seed=1, prognostic=1)


@pytest.fixture(scope="module")
def files(trial, tmp_path_factory):
    """A folder with what the examples open: a study, its store and its pack, new patients, and some arrays."""
    folder = tmp_path_factory.mktemp("examples")
    study = folder / "my-study"
    write_trial(study, "trial", seed=1, train={"prognosis": {"learner": "coexpression"}})
    update(study)
    cli(study, "pack", "trial", "-o", folder / "trial-model.zip")
    (folder / "store").symlink_to(study / "store")
    new = simulate_trial(patients=20, features=60, seed=2, prefix="N")
    new.matrix.to_csv(folder / "new.csv")
    new.sheet.to_csv(folder / "patients.csv", index=False)
    write_arrays(folder, trial.matrix.iloc[:, :4], seed=1)
    shutil.move(folder / "layout.CDF.gz", folder / "HG-U133A.CDF.gz")
    (folder / "HG-U133A.CDF").write_bytes(gzip.decompress((folder / "HG-U133A.CDF.gz").read_bytes()))
    return folder


def taken_as_given(page, trial):
    """The variables that a page's examples expect their reader to have."""
    patients, genes = trial.patients.set_index("sample"), trial.matrix.T
    survival, event = patients[["time_years", "event"]], patients["event"].to_numpy(bool)
    X, y = genes.to_numpy(), None
    if page.stem == "prognosis":
        X, y = genes.join(patients[["age", "stage"]]), survival
    elif page.stem == "response":
        X, y = genes.assign(burden=patients["age"]), event
    elif page.stem == "signatures":
        X, y = genes.rename(columns=dict(zip(genes, ["ESR1", "AURKA"], strict=False))).join(patients["age"]), survival
    elif page.stem == "two-stage":
        tumours = simulate_gastric(patients=30, clones=200)
        X, y = tumours.matrix.T, tumours.labels
    return {
        **{"oncostrata": oncostrata, "PrognosisModel": oncostrata.PrognosisModel, "pandas": pd, "duckdb": duckdb},
        **{"X": X, "y": y, "X_new": X, "y_new": y, "features": genes.to_numpy(), "matrix": trial.matrix.iloc[:, :2]},
        **{"time": patients["time_years"].to_numpy(), "event": event, "label": event},
        **{"clinical": patients[["age"]].to_numpy(), "treated": patients["treated"].to_numpy(bool)},
        **{"files": sorted(Path("cel").iterdir()), "folder": Path("written")},
    }


@pytest.mark.parametrize("page", [page for page in USER_PAGES if examples(page)], ids=name_of)
def test_the_examples_of_a_page_run(page, trial, files, monkeypatch):
    monkeypatch.chdir(files)
    variables = taken_as_given(page, trial)
    for example in examples(page):
        exec(compile(example, f"<an example in {page.name}>", "exec"), variables)


@pytest.mark.parametrize("module", public_names())
def test_the_examples_in_docstrings_give_what_they_show(module, files, monkeypatch):
    monkeypatch.chdir(files)
    runner = doctest.DocTestRunner(verbose=False)
    for name in public_names()[module]:
        if callable(public := getattr(import_module(module), name)):
            variables = vars(sys.modules[public.__module__]) | {"np": np}
            runner.run(doctest.DocTestParser().get_doctest(public.__doc__, variables, name, None, None))
    assert runner.tries
    assert not runner.failures
