"""Pools of simulated cohorts that differ in survival and in scale, and that all number their patients from 1."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError, PrognosisModel
from oncostrata.orchestration.sensors import _affected
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, copied, due, editing, report, set_cell, table, update, write_cohort
from tests.regression import cohorts

MEMBERS = ["north", "south", "west"]
GENES = [f"gene{number}" for number in range(40)]


def simulate(seed, effect=1.0):
    X, y = (each.rename(lambda name: f"Patient{name.partition('-')[2]}") for each in cohorts.simulate(seed, 70, effect))
    X[GENES] = (X[GENES] - 8) * (0.5 + seed / 4) + 8 + seed / 2
    return X.drop(columns=GENES[39 - seed] if seed < 3 else []), y.assign(time=y["time"] * (1 + seed))


def write(folder, effect=1.0):
    for seed, name in enumerate(MEMBERS):
        cohorts.write(folder, name, *simulate(seed, effect))
    write_cohort(folder, "pool", pools=MEMBERS, train={"prognosis": {}, "response": {}})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("pools") / "study")
    cohorts.write(folder, "east", *simulate(3), validates="pool")
    update(folder, "pool", "east")
    return folder


@pytest.fixture
def study(built, tmp_path):
    return copied(built, tmp_path / "study")


def test_each_member_is_scored_by_a_model_of_the_others(built):
    parts = {name: simulate(seed) for seed, name in enumerate(MEMBERS)}
    shared = GENES[:37]
    X = pd.concat(
        X[cohorts.COVARIATES].assign(member=name).join((X[shared] - X[shared].mean()) / X[shared].std())
        for name, (X, _) in parts.items()
    ).reset_index(drop=True)
    y = pd.concat(y[["time", "event"]] for _, y in parts.values()).reset_index(drop=True)
    found = table(built, "validation_reports", "pool", "prognosis_by_cohort").set_index("cohort")
    assert list(found.index) == MEMBERS
    for name in MEMBERS:
        own = X["member"] == name
        model = PrognosisModel(covariates=cohorts.COVARIATES, batch="member").fit(X[~own], y[~own])
        # Only the knots of age differ, which the pool places once.
        assert found["c_index"][name] == pytest.approx(model.score(X[own], y[own]), abs=0.01)
    assert "Each member was left out in turn" in report(built, "pool")
    assert "a pool of 3 cohorts" in report(built, "pool")
    assert "auc" in table(built, "validation_reports", "pool", "response_by_cohort")


def test_a_validator_is_standardised_and_its_new_patients_with_it(study, tmp_path):
    assert "Validated externally" in cli(study, "promote", "pool")
    assert "features that all measure: 37" in cli(study, "check", "pool", "east")
    home = study / "cohorts/east"
    pd.read_csv(home / "matrix.csv", index_col=0).iloc[:, [4]].to_csv(tmp_path / "one.csv")
    files = [tmp_path / "one.csv", "--clinical", home / "clinical.csv", "-o", tmp_path / "scores.csv"]
    assert "Name a validator of the pool" in cli(study, "predict", "pool", *files, status=1)
    cli(study, "pack", "east", "-o", tmp_path / "model.zip")
    for folder, *command in ((study, "predict", "east"), (None, "score", tmp_path / "model.zip")):
        cli(folder, *command, *files)
        expected = table(study, "predictions", "east", "prognosis")["score"][4]
        assert pd.read_csv(tmp_path / "scores.csv")["prognosis_score"].item() == pytest.approx(expected, abs=1e-9)


def test_an_edit_of_a_member_reaches_the_pool_and_its_validator(study):
    assert not {key for key in due(study) if key[1] in ("pool", "east")}
    set_cell(study, "south", 0, "time", "0.5")
    assert {("fitted_models", "pool"), ("predictions", "east")} <= due(study)
    assert _affected(load_study(study), ["south"]) == ["south", "pool", "east"]
    recomputed = update(study, "pool")
    assert ("fitted_models", "pool") in recomputed
    assert not {("normalized_matrix", "pool"), ("clinical_table", "north")} & recomputed
    update(study)
    cli(study, "audit", "--reproduce")


@pytest.mark.parametrize("arguments", [["south/Patient57"], ["Patient57", "--cohort", "south"]])
def test_forgetting_a_members_patient_reaches_the_pool_and_no_namesake(study, arguments):
    cli(study, "forget", *arguments, "--yes")
    files = [path for path in (study / "store").rglob("*") if path.is_file()]
    assert not [path for path in files if b"south/Patient57" in path.read_bytes()]
    assert "learnt from a patient who was erased" in cli(study, "models")
    assert "Patient57" in set(table(study, "clinical_table", "north")["sample"])
    for file, axis in (("clinical.csv", 0), ("matrix.csv", 1)):
        pd.read_csv(path := study / "cohorts/south" / file, index_col=0).drop("Patient57", axis=axis).to_csv(path)
    update(study, "pool", until="raw_intensities")
    assert table(study, "raw_intensities", "pool", "members")["samples"].tolist() == [70, 69, 70]


def test_members_that_differ_only_in_survival_and_level_are_no_evidence(tmp_path):
    write(tmp_path, effect=0)
    update(tmp_path, "pool")
    assert not table(tmp_path, "validation_reports", "pool", "verdicts")["positive"].any()


def test_no_patient_is_in_two_members_or_in_a_member_and_a_validator(study):
    X, y = simulate(0)
    X, y = (each.rename("again-{}".format) for each in (X.assign(gene39=X["gene3"] + np.arange(70) % 3), y))
    cohorts.write(study, "east", X, y, validates="pool")
    with pytest.raises(InputError, match="The training cohort 'north' also has 70 of these patients"):
        update(study, "east")
    cohorts.write(study, "west", X, y)
    with pytest.raises(InputError, match="The members 'north' and 'west' share 70 patients"):
        update(study, "pool")


def test_a_member_with_age_in_days_is_refused(study):
    sheet = pd.read_csv(path := study / "cohorts/west/clinical.csv")
    sheet.assign(age=365 * sheet["age"]).to_csv(path, index=False)
    assert "In the member 'west'" in cli(study, "check", "pool", status=1)
    with pytest.raises(InputError, match="another scale"):
        update(study, "pool")


@pytest.mark.parametrize(
    ("cohort", "keys", "message"),
    [
        ("north", {"validates": "pool"}, "is a member of the pool 'pool', so it cannot validate it"),
        ("pool", {"pools": ["north"]}, "two or more cohorts"),
        ("pool", {"pools": ["north", "suoth"]}, "Did you mean 'south'?"),
        ("pool", {"exclude": ["Patient1"]}, "A pool has no `exclude` of its own"),
        ("pool", {"data": {"file": "matrix.csv"}}, "A pool has no `data.file` of its own"),
        ("pool", {"design": "randomised", "train": {"treatment_benefit": {}}}, "clinical.treatment, in 'north' too"),
        ("west", {"clinical": None}, "has no clinical sheet"),
        ("west", {"typo": 1}, "The cohort file of 'west' has problems"),
        ("east", {"data": {"kind": "matrix", "file": "matrix.csv", "align": "none"}}, "Write `align: scale`"),
    ],
)
def test_a_mistake_is_named(study, cohort, keys, message):
    with editing(study, cohort) as content:
        content.update(keys)
    assert message in cli(study, "check", status=1)
    assert not load_study(study).validators("pool")


def test_forgetting_through_the_pool_asks_which_namesake(study):
    assert "as in north/Patient57" in cli(study, "forget", "Patient57", "--cohort", "pool", "--yes", status=1)
    assert "Patient57" in set(table(study, "clinical_table", "north")["sample"])


@pytest.mark.parametrize("kind", ["sheet", "mutations"])
def test_a_pool_of_markers_or_of_calls_scores_new_patients_from_a_pack(tmp_path, kind):
    study, markers = tmp_path / "study", {gene: {"column": gene} for gene in GENES[:3]}
    for seed, name in enumerate([*MEMBERS, "east"]):
        (X, y), role = cohorts.simulate(seed, 80), {"validates": "pool"} if name == "east" else {}
        data = {"kind": kind} | ({"markers": markers} if kind == "sheet" else {"file": "calls.csv"})
        home = write_cohort(study, name, data=data, clinical=cohorts.CLINICAL, **role)
        y.join(X).to_csv(home / "clinical.csv")
        (X[GENES] > 8.5).astype(int).T.rename_axis("gene").to_csv(home / "calls.csv")
    write_cohort(study, "pool", pools=MEMBERS, train={"prognosis": {}})
    update(study, "pool", "east")
    cli(study, "pack", "east", "-o", tmp_path / "model.zip")
    files = (
        [home / "calls.csv", "--clinical", home / "clinical.csv"] if kind == "mutations" else [home / "clinical.csv"]
    )
    cli(None, "score", tmp_path / "model.zip", *files, "-o", tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    np.testing.assert_allclose(scores["prognosis_score"], table(study, "predictions", "east")["score"], atol=1e-9)
    assert (scores["quality"] == "ok").mean() > 0.9
