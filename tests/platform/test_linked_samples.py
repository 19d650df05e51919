"""A simulated cohort whose samples reach their patients through a second sheet, from the run to new patients."""

import numpy as np
import pandas as pd
import pytest

from oncostrata.model.packed import load_model
from oncostrata.study.folder import load_study
from oncostrata.study.watching import signature
from tests.platform.studies import cli, update, write_cohort

PATIENTS = [f"P{number}" for number in range(60)]
ENTREZ = [7, 19, 20, 348, 672, 2099, 7157, 9000]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    rng = np.random.default_rng(1)
    samples = [f"S{number}" for number in range(61)]
    values = pd.DataFrame(rng.normal(8, 1, (8, 61)), index=ENTREZ, columns=samples)
    home = write_cohort(
        tmp_path_factory.mktemp("study"),
        "trial",
        data={"kind": "matrix", "file": "matrix.csv"},
        clinical={
            "file": "../../patients.csv",
            "sample": "id",
            "samples": {"file": "../../samples.csv", "sample": "sample", "patient": "patient"},
            "time": {"column": "years", "unit": "years"},
            "event": {"column": "dead", "event": [1], "censored": [0]},
            "covariates": {"age": {"column": "age"}},
        },
        train={"prognosis": {}},
    )
    values.to_csv(home / "matrix.csv")
    years = rng.exponential(np.exp(8 - values.iloc[0, :60].to_numpy()))
    sheet = pd.DataFrame({"id": PATIENTS, "years": years, "dead": 1, "age": rng.integers(40, 80, 60)})
    sheet.to_csv(home.parents[1] / "patients.csv", index=False)
    links = {"sample": samples, "patient": [*PATIENTS, "P0"], "Sample Type": ["Primary"] * 60 + ["Normal"]}
    pd.DataFrame(links).to_csv(home.parents[1] / "samples.csv", index=False)
    update(home.parents[1], until="fitted_models")
    cli(home.parents[1], "promote", "trial", "--unvalidated")
    return home


def predicted(home, output, matrix, sheet, *options):
    printed = cli(home.parents[1], "predict", "trial", matrix, "--clinical", sheet, "-o", output, *options)
    return pd.read_csv(output), printed


def test_new_samples_reach_their_covariates_and_normal_tissue_gets_no_score(home, tmp_path):
    study, output = home.parents[1], tmp_path / "scores.csv"
    scores, printed = predicted(home, output, home / "matrix.csv", study / "patients.csv")
    assert list(scores["sample"]) == PATIENTS
    assert "Left out as normal tissue (1): 'S60'" in printed
    moved = tmp_path / "new.csv"
    moved.write_bytes((study / "patients.csv").read_bytes())
    arguments = "predict", "trial", home / "matrix.csv", "--clinical", moved, "-o", output
    assert "--samples" in cli(study, *arguments, status=1)
    assert predicted(home, output, home / "matrix.csv", moved, "--samples", study / "samples.csv")[0].equals(scores)
    cli(study, "pack", "trial", "-o", tmp_path / "model.zip")
    packed = load_model(tmp_path / "model.zip")
    again = packed.score(home / "matrix.csv", clinical=moved, sample_sheet=study / "samples.csv")
    np.testing.assert_allclose(again["prognosis_score"], scores["prognosis_score"])


def test_the_model_tells_that_unnamed_numbers_before_symbols_are_its_ids(home, tmp_path):
    values, sheet = pd.read_csv(home / "matrix.csv", index_col=0, dtype=str), home.parents[1] / "patients.csv"
    values.insert(0, "symbol", [f"GENE{letter}" for letter in "ABCDEFGH"])
    values.to_csv(tmp_path / "annotated.csv")
    expected, _ = predicted(home, tmp_path / "plain.csv", home / "matrix.csv", sheet)
    assert predicted(home, tmp_path / "scores.csv", tmp_path / "annotated.csv", sheet)[0].equals(expected)
    values.set_axis([1, 2, 7, 19, 20, 25, 26, 30]).to_csv(tmp_path / "filtered.csv")
    arguments = "predict", "trial", tmp_path / "filtered.csv", "--clinical", sheet, "-o", tmp_path / "none.csv"
    assert "may be ids, or the row numbers" in cli(home.parents[1], *arguments, status=1)


def test_the_second_sheet_is_a_source(home):
    study, second = home.parents[1], home.parents[1] / "samples.csv"
    printed = cli(study, "predict", "trial", home / "matrix.csv", "-o", second, status=1)
    assert "overwrite an input of cohort 'trial'" in printed
    watched, text = signature(load_study(study), "trial"), second.read_text()
    second.write_text(text.replace("S1,P1,", "S1,P2,").replace("S2,P2,", "S2,P1,"))
    try:
        assert signature(load_study(study), "trial") != watched
        assert "samples.csv" in cli(study, "status")
    finally:
        second.write_text(text)
