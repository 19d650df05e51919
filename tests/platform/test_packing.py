"""A packed model gives what `predict` gives, with no study and no patient's data."""

import json
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import oncostrata
from oncostrata._support.errors import InputError
from oncostrata.assets.predictions import _alignment
from oncostrata.methods.quality import fit_profile
from oncostrata.simulation.trial import simulate_trial
from oncostrata.study.folder import load_study
from tests.platform.packs import assert_scores_as_predict, members
from tests.platform.studies import cli, copied, editing, table, update, write_trial
from tests.released.surface import FORMAT_1


def rewritten(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("cohort", ["trial", "gastric"])
def test_the_released_models_can_be_packed(tmp_path, cohort):
    study = copied(FORMAT_1, tmp_path / "study")
    home, stored = study / "cohorts" / cohort, table(study, "predictions", cohort)
    scores = assert_scores_as_predict(study, cohort, sorted(home.glob("*/*")), home / "clinical.csv", tmp_path)
    pd.testing.assert_frame_equal(scores[list(stored)], stored, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study = tmp_path_factory.mktemp("packing") / "study"
    train = {"treatment_benefit": {"learner": "coexpression"}, "prognosis": {}, "response": {}}
    write_trial(
        study, "trial", seed=1, train=train, exclude={"T003": "withdrew"}, data={"replicates": [["T001", "T002"]]}
    )
    write_trial(study, "second", seed=2, validates="trial", data={"align": "scale"})
    for name in ("trial", "second"):
        with editing(study, name) as cohort:
            cohort["clinical"]["label"] = {"column": "OS Status", "positive": ["Dead"], "negative": ["Alive"]}
    update(study, until="predictions")
    return study


@pytest.mark.parametrize("cohort", ["trial", "second"])
def test_a_matrix_with_gaps_scores_the_same_without_the_training_values(trained, tmp_path, cohort):
    study = copied(trained, tmp_path / "study")
    matrix = simulate_trial(patients=90, features=60, seed=2, prefix="S", interaction=3.0).matrix
    matrix.mask(np.random.default_rng(0).random(matrix.shape) < 0.03).to_csv(tmp_path / "new.csv")
    scores = assert_scores_as_predict(
        study, cohort, [tmp_path / "new.csv"], study / "cohorts/second/clinical.csv", tmp_path
    )
    assert scores["quality"].str.contains("imputed").sum() > 10
    assert scores[["score", "prognosis_score", "response_probability"]].notna().mean().min() > 0.9


def test_gaps_outside_the_model_change_no_warning(tmp_path):
    rng = np.random.default_rng(0)
    matrix = write_trial(tmp_path, "trial", seed=1, train={"prognosis": {"panel": 5}}).matrix
    modules = np.repeat(rng.normal(size=(5, 90)), 40, axis=0) / 2 + rng.normal(size=(200, 90)) / 10
    matrix = pd.concat([matrix, pd.DataFrame(8 + modules, [f"X{number}" for number in range(200)], matrix.columns)])
    matrix.to_csv(tmp_path / "cohorts/trial/expression.csv", index_label="id")
    update(tmp_path, until="fitted_models")
    cli(tmp_path, "pack", "trial", "-o", tmp_path / "panel.zip")
    unused = ~matrix.index.isin(oncostrata.load_model(tmp_path / "panel.zip").model.features)
    matrix.iloc[60:] = 8 + modules * np.r_[np.ones(65), np.linspace(2, 5, 25)]
    matrix.mask((rng.random(matrix.shape) < 0.18) & unused[:, None]).to_csv(tmp_path / "new.csv")
    sheet = tmp_path / "cohorts/trial/clinical.csv"
    scores = assert_scores_as_predict(tmp_path, "trial", [tmp_path / "new.csv"], sheet, tmp_path)
    assert 5 < scores["quality"].str.contains("far from the other").sum() <= 25


def test_a_feature_that_one_patient_has_is_not_packed(tmp_path):
    write_trial(tmp_path, "trial", seed=1, train={"prognosis": {"learner": "coexpression"}}, data={"max_missing": 0.99})
    path = tmp_path / "cohorts/trial/expression.csv"
    matrix = pd.read_csv(path, index_col=0)
    matrix.iloc[3, 1:] = np.nan
    matrix.to_csv(path)
    update(tmp_path, until="fitted_models")
    told = cli(tmp_path, "pack", "trial", "-o", tmp_path / "model.zip", status=1)
    assert f"Fewer than 10 patients have a value of {matrix.index[3]!r}" in told


def test_a_validator_of_nine_patients_is_not_packed(trained, tmp_path):
    study = copied(trained, tmp_path / "study")
    with editing(study, "second") as cohort:
        del cohort["data"]["align"]
        cohort["exclude"] = list(table(study, "sample_list", "second")["sample"][9:])
    update(study, "second", until="predictions")
    assert "cohort 'second' has 9" in cli(study, "pack", "second", "-o", tmp_path / "model.zip", status=1)


def test_the_alignment_of_a_feature_that_two_patients_have_does_not_give_their_values(trained):
    """Their mean and spread would: the values are the mean plus and minus the spread over the root of two."""
    matrix = pd.DataFrame([np.arange(12.0)], index=["gene"])
    step = SimpleNamespace(cohort=load_study(trained).cohort("second"))
    offsets = _alignment(step, matrix, matrix < 2, fit_profile(matrix))
    assert offsets["cohort_mean"].item() == 5.5


@pytest.fixture(scope="module")
def pack(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("pack") / "model.zip"
    assert "not validated" in cli(trained, "pack", "trial", "-o", path)
    return path


def test_the_card_says_what_the_model_is_for_and_what_it_needs(pack):
    card = json.loads(members(pack)["card.json"])
    assert "research only" in card["intended_use"][0]
    assert card["inputs"]["covariates"] == {"age": "Age, a number", "sex": "Sex: Female, Male", "stage": "Stage: I, II"}
    assert "simulated data" in card["limits"][0]
    assert (card["verdict"], card["evidence"]) == ("negative", [])


def test_score_runs_in_an_empty_folder_without_dagster_or_a_compiler(trained, pack, tmp_path):
    home = trained / "cohorts/second"
    program = (
        "import atexit, sys; from oncostrata.orchestration.cli.main import main; "
        "atexit.register(lambda: print({'dagster', 'numba', 'matplotlib', 'lifelines'} & set(sys.modules))); main()"
    )
    arguments = ["score", pack, home / "expression.csv", "--clinical", home / "clinical.csv", "-o", "scores.csv"]
    ended = subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout.splitlines()[-1]) == (0, "set()"), ended.stderr
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 90
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m | {"model.json": m["model.json"].replace(b"0.", b"1.", 1)}, "altered .* in 'model.json'"),
        (lambda m: {name: data for name, data in m.items() if name != "card.json"}, "altered .* in 'card.json'"),
        (lambda m: m | {"reading/more.parquet": b""}, "altered .* in 'reading/more.parquet'"),
        (lambda m: m | {"contents.json": m["contents.json"].replace(b'n": 2', b'n": 3')}, "version 3, which is newer"),
        (lambda m: m | {"contents.json": m["contents.json"].replace(b'n": 2', b'n": 0')}, "in 'contents.json'"),
        (lambda m: {"notes.txt": b"hello"}, "no packed model"),
    ],
)
def test_an_altered_or_newer_pack_is_refused(pack, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        oncostrata.load_model(rewritten(tmp_path / "changed.zip", change(members(pack))))


def test_damage_anywhere_is_refused_or_harmless(pack, tmp_path):
    content, random = pack.read_bytes(), np.random.default_rng(0)
    expected, refused = oncostrata.load_model(pack).model.analyses, 0
    for position in random.integers(len(content), size=60):
        for damaged in (
            content[:position],
            content[:position] + bytes([content[position] ^ 8]) + content[position + 1 :],
        ):
            (tmp_path / "damaged.zip").write_bytes(damaged)
            try:
                assert oncostrata.load_model(tmp_path / "damaged.zip").model.analyses == expected
            except InputError:
                refused += 1
    assert refused > 100
