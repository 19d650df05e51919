"""`Study`, on simulated trials: it gives what the commands give, and never pairs or replaces by a guess."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oncostrata
from oncostrata import InputError, Study
from oncostrata.simulation.trial import simulate_trial
from tests.platform.studies import cli, table, update, write_cohort

OUTCOME = {
    "time": {"column": "time_years", "unit": "years"},
    "event": {"column": "event", "event": [True], "censored": [False]},
}
KEYS = OUTCOME | {"covariates": {"age": {"column": "age"}}, "simulated": True, "train": {"prognosis": {}}}


@pytest.fixture(scope="module")
def trial():
    return simulate_trial(patients=100, features=40, seed=1, prognostic=1.5)


@pytest.fixture(scope="module")
def ran(trial, tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("notebook") / "study")
    study.add("trial", data=trial.matrix.T, clinical=trial.patients, **KEYS)
    assert study.check().loc["samples", "trial"] == 100
    study.run()
    return study


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study")


def values_of(study, name="a"):
    update(study.folder, name, until="raw_intensities")
    return study[name].table("raw_intensities").set_index("feature")


def test_its_results_are_those_of_the_commands_on_files(ran, trial, tmp_path):
    clinical = {"file": "sheet.csv", "sample": "sample", **OUTCOME, "covariates": KEYS["covariates"]}
    home = write_cohort(
        tmp_path, "trial", data={"kind": "matrix", "file": "a.csv"}, clinical=clinical, train=KEYS["train"]
    )
    trial.matrix.to_csv(home / "a.csv"), trial.patients.to_csv(home / "sheet.csv", index=False)
    update(tmp_path)
    pd.testing.assert_frame_equal(ran["trial"].metrics, table(tmp_path, "validation_reports", "trial"))
    assert set(ran.status()["state"]) == {"current"}
    assert ran.audit(reproduce=True)


def test_tables_report_and_figures(ran):
    cohort = ran["trial"]
    assert len(cohort.table("predictions")) == 100
    pd.testing.assert_frame_equal(cohort.table("verdicts"), cohort.verdicts)
    with pytest.raises(InputError, match="each have a table 'notes'"):
        cohort.table("notes")
    with pytest.raises(InputError, match="Did you mean 'trial'"):
        ran["trail"]
    assert Path(cohort.report).read_text() == cohort.report.html
    assert cohort.report._repr_html_().count("<") == 2
    assert cohort.figure(1)._repr_png_().startswith(b"\x89PNG")
    assert "Simulated data." in cohort.figure(1)._repr_html_()


def test_frames_either_way_round_score_as_files_do(ran, trial, tmp_path):
    cohort, sheet = ran["trial"], trial.patients[:9]
    new = trial.matrix.iloc[:, :9]
    cohort.promote(unvalidated=True)
    new.to_csv(tmp_path / "new.csv"), sheet.to_csv(tmp_path / "sheet.csv", index=False)
    cli(
        ran.folder,
        "predict",
        "trial",
        tmp_path / "new.csv",
        "--clinical",
        tmp_path / "sheet.csv",
        "-o",
        tmp_path / "a.parquet",
    )
    expected = pd.read_parquet(tmp_path / "a.parquet")
    cohort.model.pack(tmp_path / "model.zip")
    for model in (cohort.model, oncostrata.load_model(tmp_path / "model.zip")):
        for data, clinical in ((new, sheet), (new.T[::-1][::-1], sheet.set_index("sample").rename_axis(None)[::-1])):
            pd.testing.assert_frame_equal(model.score(data, clinical=clinical), expected, check_dtype=False)
    with pytest.raises(InputError, match="no names"):
        cohort.model.score(new.to_numpy())
    with pytest.raises(InputError, match="new samples have no ids"):
        cohort.model.score(new.T.reset_index(drop=True), clinical=sheet.assign(sample=range(1, 10)))


@pytest.mark.parametrize("form", ["columns", "rows", "ids in a column", "index", "unnamed index"])
def test_a_frame_is_read_whichever_way_it_is_given(study, trial, form):
    data = {"columns": trial.matrix, "ids in a column": trial.matrix.reset_index()}.get(form, trial.matrix.T)
    sheet = trial.patients.sample(frac=1, random_state=0)
    sheet = sheet.set_index("sample") if "index" in form else sheet
    study.add("a", data=data, clinical=sheet.rename_axis(None) if "unnamed" in form else sheet, **OUTCOME)
    pd.testing.assert_frame_equal(values_of(study)[trial.matrix.columns], trial.matrix, check_names=False)


def test_an_anndata_brings_its_sheet_and_symbols(study, trial, anndata):
    symbols = pd.DataFrame({"symbol": "S" + trial.matrix.index}, trial.matrix.index)
    data = anndata.AnnData(trial.matrix.T.to_numpy(), trial.patients.set_index("sample"), symbols)
    data.layers["shifted"] = data.X + 1
    with pytest.raises(InputError, match="several matrices"):
        study.add("a", data=data, **KEYS)
    study.add("a", data=data, matrix="shifted", **KEYS)
    assert study.check().loc["gene symbols", "a"] == 40
    np.testing.assert_array_equal(values_of(study), trial.matrix + 1)
    update(study.folder)
    scores = study["a"].model.score(data[:5])
    np.testing.assert_allclose(scores["prognosis_score"], study["a"].table("predictions")["score"][:5])


def test_an_anndata_without_names_meets_its_own_rows_and_no_others(study, trial, anndata):
    numbered = trial.patients.assign(sample=range(1, 101)).rename(index=str)
    data = anndata.AnnData(trial.matrix.T.to_numpy(), numbered, trial.matrix[[]])
    study.add("a", data=data, sample="sample")
    np.testing.assert_array_equal(values_of(study)["1"], trial.matrix.iloc[:, 0])
    with pytest.raises(InputError, match="No column of the sheet"):
        study.add("b", data=data, clinical=numbered.reset_index(drop=True))


def test_numbered_genes_a_duration_and_a_joined_sheet(study, trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial.patients[["sample", "event"]].to_csv("events.csv", index=False)
    data = trial.matrix.set_axis(pd.Index(range(7000, 7040), name="entrez")).reset_index()
    sheet = trial.patients[["sample"]].assign(followed=pd.to_timedelta(range(100, 200), "D"))
    study.add("a", data, sheet, join="events.csv", time={"column": "followed"}, event=OUTCOME["event"])
    assert values_of(study).index[0] == "7000"
    update(study.folder, until="clinical_table")
    assert study["a"].table("clinical_table")["time_years"][0] == 100 / 365.25


def test_layers_markers_signatures_and_paths(study, trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial.matrix.to_csv("values.csv"), trial.patients.to_csv("sheet.csv", index=False)
    signature = pd.DataFrame({"gene": trial.matrix.index[:3], "weight": [1, -1, 0.5]})
    train = {"prognosis": {"signature": {"file": signature}}}
    study.add("paths", data="values.csv", clinical=Path("sheet.csv"), sample="sample", train=train, **OUTCOME)
    study.add("layers", data=trial.matrix, clinical=trial.patients, layers={"protein": trial.matrix.T.iloc[:80, :7]})
    study.add("markers", clinical=trial.patients, sample="sample", markers={"age": {"column": "age"}}, **OUTCOME)
    monkeypatch.chdir(study.folder)
    assert study.check().loc["samples"].to_dict() == {"layers": 100, "layers+protein": 80, "markers": 100, "paths": 100}


def test_nothing_is_replaced_unasked_and_the_same_call_changes_nothing(study, trial):
    def stamps():
        return {path.name: path.stat().st_mtime_ns for path in (study.folder / "cohorts/a").iterdir()}

    study.add("a", data=trial.matrix, clinical=trial.patients)
    before = stamps()
    values_of(study)
    Study.create(study.folder).add("a", data=trial.matrix, clinical=trial.patients)
    with pytest.raises(InputError, match=r"would change its data.parquet.*replace=True"):
        study.add("a", data=trial.matrix + 1, clinical=trial.patients)
    assert stamps() == before
    study.add("a", data=trial.matrix + 1, clinical=trial.patients, replace=True)
    with pytest.warns(UserWarning, match="is stale"):
        study["a"].table("raw_intensities")
    study.add("a", data=trial.matrix, samples_in="columns", replace=True)
    assert set(stamps()) == {"cohort.yaml", "data.parquet"}


def test_a_mistake_is_named_and_writes_nothing(study, trial):
    numbered = trial.patients.assign(sample=range(1, 101))
    mistakes = {
        "Did you mean 'covariates'": {"covariate": {}},
        "clinical.time.unit": OUTCOME | {"time": {"column": "time_years", "unit": "decades"}},
        "are not numeric": {"data": trial.matrix.T.assign(stage="I")},
        "do not tell whether": {"data": trial.matrix.add_prefix("other")},
        "rows have no ids": {"data": trial.matrix.T.reset_index(drop=True), "clinical": numbered, "samples_in": "rows"},
        "only the numbers '1', '2', '3'": {"data": trial.matrix.T.reset_index(drop=True)[1:], "clinical": numbered},
        "layers have no names": {"layers": [trial.matrix]},
        "could each name": {"clinical": trial.patients.assign(partner=trial.patients["sample"].to_numpy()[::-1])},
    }
    for said, keys in mistakes.items():
        with pytest.raises(InputError, match=said):
            study.add("a", **{"data": trial.matrix, "clinical": trial.patients} | keys)
    assert [path.name for path in study.folder.rglob("*")] == ["cohorts"]
    with pytest.raises(InputError, match=r"Study\.create"):
        Study(study.folder / "absent")


def test_a_problem_raises_in_check_and_in_run(study, trial):
    study.add(
        "a", data=trial.matrix, clinical=trial.patients, label={"column": "stage", "positive": "x", "negative": "y"}
    )
    for action in (study.check, study.run):
        with pytest.raises(InputError, match="Unknown code"):
            action()
