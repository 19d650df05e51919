"""Studies of markers in a simulated sheet, which validation/marker_effects.R wrote with R's estimates."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.checks.study import check_cohort
from oncostrata.study.folder import load_study
from tests.platform.packs import assert_scores_as_predict
from tests.platform.studies import (
    QUICK,
    QUICK_TWO_STAGE,
    cli,
    copied,
    current,
    editing,
    report,
    table,
    update,
    write_cohort,
)

FIXTURES = Path(__file__).parents[1] / "fixtures" / "sheet"
SHEET = pd.read_csv(FIXTURES / "patients.csv")
MARKERS = {
    "size": {"column": "size"},
    "grade": {"column": "grade", "levels": ["low", "middle", "high"]},
    "kras": {"column": "kras", "levels": ["wild", "mutant"]},
}
CLINICAL = {
    "file": "sheet.csv",
    "sample": "id",
    "time": {"column": "months", "unit": "months"},
    "event": {"column": "dead", "event": 1, "censored": 0},
    "treatment": {"column": "arm", "treated": 1, "control": 0},
    "label": {"column": "responded", "positive": 1, "negative": 0},
    "covariates": {"age": {"column": "age"}},
}
BENEFIT = {"treatment_benefit": {"learner": "coexpression", "fold_draws": 1}}


def write(folder, name, sheet=SHEET, *, markers=MARKERS, clinical=CLINICAL, design="randomised", **role):
    data = {"kind": "sheet", "markers": markers}
    home = write_cohort(folder, name, simulated=True, design=design, data=data, clinical=clinical, **role)
    sheet.to_csv(home / "sheet.csv", index=False)


def problems(folder, name):
    return " ".join(map(str, check_cohort(load_study(folder), name).problems))


def other_patients():
    """The same ids and the same effects, but nobody's own row."""
    return SHEET.assign(id=np.roll(SHEET["id"], 1), **SHEET[["age", "size", "months"]] + 0.25)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markers")
    few = {"folds": 3, "outer_folds": 3}
    write(folder, "trial", train={**BENEFIT, "prognosis": few, "response": few})
    write(folder, "second", other_patients(), validates="trial")
    write(folder, "registry", design="observational", train={"treatment_benefit": QUICK, "two_stage": QUICK_TWO_STAGE})
    update(folder)
    cli(folder, "promote", "trial")
    return folder


@pytest.mark.parametrize(
    ("cohort", "analysis", "model"),
    [
        ("trial", "treatment_benefit", "randomised"),
        ("second", "treatment_benefit", "randomised"),
        ("registry", "treatment_benefit", "observational"),
        ("trial", "prognosis", "prognosis"),
        ("trial", "response", "response"),
        ("registry", "two_stage", "two_stage"),
    ],
)
def test_effects_are_those_of_coxph_and_glm(study, cohort, analysis, model):
    ours = table(study, "validation_reports", cohort, "marker_effects").query("analysis == @analysis")
    theirs = pd.read_csv(FIXTURES / "effects.csv").query("model == @model")
    assert list(ours["marker"]) == list(theirs["marker"])
    columns = ["estimate", "lower", "upper", "p"]
    np.testing.assert_allclose(ours[columns], theirs[columns], rtol=1e-5)


def test_family_wise_p_names_the_planted_markers_alone(study):
    effects = table(study, "validation_reports", "trial", "marker_effects")
    found = effects[effects["family_wise_p"] <= 0.05].fillna({"level": ""})
    assert found[["analysis", "marker", "level"]].to_numpy().tolist() == [
        ["treatment_benefit", "kras", "mutant"],
        ["prognosis", "grade", "high"],
        ["response", "size", ""],
    ]


def test_a_patient_without_a_marker_is_left_out_and_counted(study):
    assert table(study, "sample_list", "trial", "exclusions").to_numpy().tolist() == [
        ["5", "missing marker size"],
        ["77", "missing marker size"],
    ]
    assert "left out: missing marker size: 2" in cli(study, "check")
    assert re.search("Left out: missing marker size</td><td[^>]*>.2<", report(study, "trial"))


@pytest.mark.parametrize("cohort", ["trial", "second", "registry"])
def test_the_report_speaks_of_patients_and_markers(study, cohort):
    page = report(study, cohort)
    assert "238 patients with markers in the clinical sheet" in page
    assert "high against low" in page
    assert "kras: mutant" in page
    assert not re.search(r"\b[Aa]rrays?\b", page)
    assert "FAILED" not in page


def test_new_patients_are_a_sheet(study, tmp_path):
    new = SHEET.loc[:5, ["id", "age", *MARKERS]]
    new.loc[5, "size"] = 700
    new.to_csv(tmp_path / "new.csv", index=False)
    cli(study, "predict", "trial", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    scores = pd.read_csv(tmp_path / "out.csv")
    stored = table(study, "predictions", "trial", "prognosis")
    np.testing.assert_allclose(scores["prognosis_score"][:4], stored["score"][:4])
    assert list(scores["quality"][:5]) == ["ok"] * 4 + ["no score, since there is a missing marker size"]
    assert np.isnan(scores["prognosis_score"][4])
    assert scores["quality"][5].startswith("size is 700")

    new.assign(age=new["age"] + 10)[["id", "age"]].to_csv(tmp_path / "ages.csv", index=False)
    cli(study, "pack", "trial", "-o", tmp_path / "model.zip")
    packed = load_model(tmp_path / "model.zip")
    np.testing.assert_allclose(packed.score(tmp_path / "new.csv")["prognosis_score"], scores["prognosis_score"])
    older = packed.score(tmp_path / "new.csv", clinical=tmp_path / "ages.csv")
    assert (older["prognosis_score"] > scores["prognosis_score"])[:4].all()
    ranges = packed.pipeline.reference["marker_ranges"]
    assert not ranges[["low", "high"]].isin(set(SHEET["size"])).any(axis=None)


def test_export_and_audit(study, tmp_path):
    cli(study, "export", "normalized_matrix", "trial", "-o", tmp_path / "markers.csv")
    exported = pd.read_csv(tmp_path / "markers.csv", index_col=0)
    assert list(exported.index) == ["size", "grade=middle", "grade=high", "kras=mutant"]
    np.testing.assert_array_equal(exported.loc["size"], SHEET["size"].dropna())
    cli(study, "audit")


def test_a_recoded_marker_is_read_again(study, tmp_path):
    folder = copied(study, tmp_path / "copy")
    with editing(folder, "registry") as cohort:
        cohort["data"]["markers"]["kras"]["levels"].reverse()
    update(folder, "registry", until="normalized_matrix")
    assert table(folder, "normalized_matrix", "registry")["feature"].iloc[-1] == "kras=wild"


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ({"column": "Months"}, "holds the follow-up time"),
        ({"column": "arm"}, "holds the treatment"),
        ({"column": "id"}, "holds the patients' ids"),
        ({"column": "age"}, "is also the covariate 'age'"),
        ({"column": "size"}, "are the same column"),
        ({"column": "alive"}, "The marker 'x' repeats the patients' event"),
        ({"column": "site"}, "the same for every patient"),
        ({"column": "side", "levels": ["left", "right", "both"]}, "No patient has the level 'both'"),
        ({"column": "side", "levels": ["left", "both"]}, "under data.markers.x.levels"),
        ({"column": "unknown"}, "No patient has a value of every marker"),
    ],
)
def test_unfit_markers_are_refused(tmp_path, marker, message):
    sheet = SHEET.assign(alive=1 - SHEET["dead"], site=3, side=["left", "right"] * 120, unknown="NA")
    write(tmp_path, "trial", sheet, markers={**MARKERS, "x": marker}, train=BENEFIT)
    assert message in problems(tmp_path, "trial")


def test_a_validator_declares_the_same_levels(tmp_path):
    write(tmp_path, "trial", train=BENEFIT)
    turned = {**MARKERS, "kras": {"column": "kras", "levels": ["mutant", "wild"]}}
    write(tmp_path, "second", other_patients(), markers=turned, validates="trial")
    assert "wild, mutant, in that order" in problems(tmp_path, "second")


def test_training_patients_are_refused_in_a_validator(tmp_path):
    write(tmp_path, "trial", train=BENEFIT)
    write(tmp_path, "second", pd.concat([SHEET[:3], SHEET[3:].assign(age=SHEET["age"] + 0.5)]), validates="trial")
    assert "also has 238 of these patients, to judge by their clinical rows: '1', '2', '3'" in problems(
        tmp_path, "second"
    )
    write(tmp_path, "second", SHEET[:3], validates="trial")
    assert "also has 3 of these patients, to judge by their clinical rows: '1', '2', '3'" in problems(
        tmp_path, "second"
    )
    other_endpoint = {**CLINICAL, "file": "../trial/sheet.csv", "time": {"column": "age", "unit": "weeks"}}
    write(tmp_path, "second", clinical=other_endpoint, validates="trial")
    assert "also has 238 of these patients" in problems(tmp_path, "second")


@pytest.mark.parametrize("ids", ["the same", "new"])
def test_training_patients_are_refused_although_their_follow_up_was_rounded(tmp_path, ids):
    rng = np.random.default_rng(0)
    sheet = SHEET[100:180].assign(size=rng.normal(size=80), weight=rng.normal(size=80), months=rng.exponential(30, 80))
    markers = {name: {"column": name} for name in ("size", "weight")}
    write(tmp_path, "trial", sheet, markers=markers, train=BENEFIT)
    again = sheet.assign(id=sheet["id"] + 1000 * (ids == "new"), months=np.ceil(sheet["months"]))
    write(tmp_path, "second", again, markers=markers, validates="trial")
    assert "also has 80 of these patients" in problems(tmp_path, "second")


def test_training_patients_under_new_ids_are_refused(tmp_path):
    write(tmp_path, "trial", SHEET[:120], train=BENEFIT)
    renamed = pd.concat([SHEET[10:20], SHEET[120:]]).assign(id=lambda sheet: sheet.index + 1000)
    in_days = {**CLINICAL, "time": {"column": "days", "unit": "days"}}
    write(tmp_path, "second", renamed.assign(days=renamed["months"] * 365.25 / 12), clinical=in_days, validates="trial")
    named = ", ".join(repr(str(n)) for n in range(1010, 1020))
    assert f"also has 10 of these patients, to judge by their clinical rows: {named}" in problems(tmp_path, "second")
    with pytest.raises(InputError, match="also has 10 of these patients"):
        update(tmp_path, until="predictions")
    with editing(tmp_path, "second") as cohort:
        cohort["exclude"] = {str(number): "in the trial too" for number in range(1010, 1020)}
    assert problems(tmp_path, "second") == ""


@pytest.mark.parametrize("markers", [["size"], ["size", "grade", "kras"]])
def test_a_sheet_that_has_everyone_twice_gives_the_result_of_each_once(tmp_path, markers):
    keys = {
        "markers": {name: MARKERS[name] for name in markers},
        "clinical": {key: CLINICAL[key] for key in ("file", "sample", "label")},
        "train": {"response": {"folds": 3, "outer_folds": 3}},
    }
    write(tmp_path, "once", **keys)
    write(tmp_path, "twice", pd.concat([SHEET, SHEET.assign(id=SHEET["id"] + 1000)]), **keys)
    update(tmp_path)
    for name in ("verdicts", "metrics", "marker_effects"):
        once, twice = (table(tmp_path, "validation_reports", cohort, name) for cohort in ("once", "twice"))
        pd.testing.assert_frame_equal(twice, once)
    assert "seems to be the same patient as" in report(tmp_path, "twice")


@pytest.mark.parametrize("repeated", ["nobody", "some under new ids", "all with a longer follow-up"])
def test_validators_are_combined_if_they_share_markers_but_no_patient(tmp_path, repeated):
    keys = {"markers": {"kras": MARKERS["kras"]}}
    write(tmp_path, "trial", SHEET[:100], train=BENEFIT, **keys)
    write(tmp_path, "second", SHEET[100:170], validates="trial", **keys)
    third = {
        "nobody": SHEET[170:],
        "some under new ids": pd.concat([SHEET[170:], SHEET[100:120].assign(id=range(1000, 1020))]),
        "all with a longer follow-up": SHEET[100:170].assign(months=SHEET["months"] + 0.3),
    }
    write(tmp_path, "third", third[repeated], validates="trial", **keys)
    update(tmp_path)
    check = current(tmp_path, "meta_analysis", "trial").manifest.checks["independent_validators"]
    assert check.passed == (repeated == "nobody")


def test_one_coarse_marker_raises_no_alarm(tmp_path):
    """Both sheets number their patients from 1 and are sorted by outcome, and there are only four different rows."""
    clinical = {key: CLINICAL[key] for key in ("file", "sample", "label")}
    roles = {"first": {"train": {"response": {"folds": 3, "outer_folds": 3}}}, "second": {"validates": "first"}}
    for seed, (name, role) in enumerate(roles.items()):
        sheet = SHEET.sample(frac=1, random_state=seed).sort_values("responded", kind="stable").assign(id=range(240))
        write(tmp_path, name, sheet, markers={"kras": MARKERS["kras"]}, clinical=clinical, **role)
    update(tmp_path)
    for name in roles:
        assert "No patient was left out" in report(tmp_path, name)
        assert "FAILED" not in report(tmp_path, name)


def test_init_proposes_markers_for_a_sheet_alone(tmp_path):
    SHEET.to_csv(tmp_path / "trial.csv", index=False)
    cli(tmp_path, "init", "trial")
    with editing(tmp_path, "trial") as cohort:
        assert cohort["data"] == {"kind": "sheet", "markers": None}
        cohort["data"]["markers"] = MARKERS
    assert "samples: 238" in cli(tmp_path, "check")


def test_a_packed_model_scores_markers_as_predict_does(tmp_path):
    study, named = tmp_path / "study", SHEET.assign(id=SHEET["id"].map("patient-{}".format))
    write(study, "trial", named, train={**BENEFIT, "prognosis": {"folds": 3}, "response": {"folds": 3}})
    update(study, until="predictions")
    sheet = study / "cohorts/trial/sheet.csv"
    assert_scores_as_predict(study, "trial", [sheet], sheet, tmp_path, coarse=True)
