"""A model's validators pooled, and the training report that opens with them."""

import re
import shutil

import numpy as np
import pytest

from oncostrata._support.errors import InputError
from oncostrata.methods.meta_analysis import meta_analysis
from tests.platform.studies import cli, copied, current, due, editing, report, set_cell, table, update, write_trial

VALIDATORS = ["first", "second", "third"]


@pytest.fixture(scope="module")
def pooled(tmp_path_factory):
    study = tmp_path_factory.mktemp("pooled") / "study"
    write_trial(study, "learn", seed=1, patients=120, train={"treatment_benefit": {"learner": "coexpression"}})
    for seed, name in enumerate(VALIDATORS, 2):
        write_trial(study, name, seed=seed, patients=70, interaction=seed - 0.5, validates="learn")
    update(study)
    return study


@pytest.fixture
def study(pooled, tmp_path):
    return copied(pooled, tmp_path / "study")


def effects(study):
    return table(study, "meta_analysis", "learn").set_index("cohort")


def test_the_validators_own_effects_are_combined_without_the_training_cohort(pooled):
    found = effects(pooled)
    assert list(found.index) == [*VALIDATORS, ""]
    for name in VALIDATORS:
        own = table(pooled, "validation_reports", name, "verdicts").iloc[0]
        np.testing.assert_allclose(
            found.loc[name, ["estimate", "lower", "upper"]].astype(float),
            own[["effect", "lower", "upper"]].astype(float),
        )
    expected = meta_analysis(found["estimate"][:3], found["standard_error"][:3])
    assert list(found.loc["", ["estimate", "lower", "upper"]]) == [expected.estimate, expected.lower, expected.upper]
    page = report(pooled, "learn")
    assert page.index("Validated externally: over 3 validation cohorts (210 patients)") < page.index('id="verdict"')
    assert "prediction interval" in page
    assert "validated externally" in page
    assert "validated externally" in cli(pooled, "models")
    assert "first have been used 1 time" in cli(pooled, "models")


def without(study, *validators):
    """As if they had never been there. Deleting a folder alone leaves its verdict in the log, where it still counts."""
    for name in validators:
        shutil.rmtree(study / "cohorts" / name)
    shutil.rmtree(study / "store/models/learn/_log")


def test_one_or_two_validators_say_what_cannot_be_concluded_and_none_is_internal_only(study):
    for name, words in [("third", "Two cohorts show whether"), ("second", "One cohort shows whether")]:
        without(study, name)
        update(study)
        assert words in report(study, "learn")
        assert "but not how much the effect varies" in report(study, "learn")
    without(study, "first")
    update(study)
    assert "external evidence" not in report(study, "learn")
    assert "validated internally only" in report(study, "learn")


def test_running_the_training_cohort_spends_no_validator_and_says_who_is_awaited(study):
    set_cell(study, "learn", 0, "OS Time", "0.5")
    assert {cohort for _, cohort in update(study, "learn")} == {"learn"}
    assert "No result yet from first, second, third" in report(study, "learn")
    assert not {key for key in due(study) if key[1] == "learn"}
    assert ("validation_reports", "learn") in update(study, "second")
    assert list(effects(study).index) == ["second", ""]
    assert "No result yet from first, third" in report(study, "learn")
    assert not {key for key in due(study) if key[1] in ("learn", "second")}


@pytest.mark.parametrize("how", ["values", "ids"])
def test_validators_that_share_a_sample_are_not_combined(study, how):
    without(study, "second", "third")
    home = copied(study / "cohorts/first", study / "cohorts/second")
    if how == "values":
        for file in (home / "clinical.csv", home / "expression.csv"):
            file.write_text(file.read_text().replace("F0", "X0"))
    else:
        write_trial(study, "fresh", seed=9, patients=70, validates="learn")
        shutil.move(study / "cohorts/fresh/expression.csv", home / "expression.csv")
        shutil.rmtree(study / "cohorts/fresh")
    with editing(study, "second") as cohort:
        cohort["description"] = "The same patients."
    update(study)
    assert len(effects(study).drop(index="")) == 1
    check = current(study, "meta_analysis", "learn").manifest.checks["independent_validators"]
    assert not check.passed
    assert "'first' and 'second' share the samples 'F001'" in check.text
    assert "shares patients with another, and does not count" in report(study, "learn")


def test_a_validator_with_a_broken_cohort_file_is_awaited(study):
    path = study / "cohorts/second/cohort.yaml"
    path.write_text(path.read_text() + "exclude: [\n")
    update(study, "learn")
    assert list(effects(study).index) == [*VALIDATORS, ""]  # Its verdict on this model stands.
    assert "No result yet from second" in report(study, "learn")
    shutil.rmtree(path.parent)
    update(study)
    assert "No result yet" not in report(study, "learn")


@pytest.mark.parametrize("name", ["later", "renamed"])
def test_training_patients_who_were_measured_again_validate_nothing(study, name):
    write_trial(study, name, seed=9, patients=120, validates="learn")
    rows = (study / "cohorts/learn/clinical.csv").read_text()
    (study / "cohorts" / name / "clinical.csv").write_text(rows.replace("\nL", f"\n{name[0].upper()}"))
    with pytest.raises(InputError, match="'learn' also has 120 of these patients"):
        update(study, name)


def test_validators_with_the_same_barcodes_are_not_combined(study):
    for name in ("first", "second"):
        for path in (study / "cohorts" / name).glob("[ce]*.csv"):
            ending = "-01A" * (path.name == "expression.csv")
            path.write_text(re.sub(rf"\b{name[0].upper()}(\d{{3}})\b", rf"TCGA-AA-0\1{ending}", path.read_text()))
        with editing(study, name) as cohort:
            cohort["clinical"]["match"] = "tcga"
    update(study)
    check = current(study, "meta_analysis", "learn").manifest.checks["independent_validators"]
    assert "'first' and 'second' share the samples 'TCGA-AA-0001'" in check.text


def test_simulated_patients_confirm_no_model_of_real_ones(study):
    with editing(study, "learn") as cohort:
        cohort["simulated"] = False
    update(study)
    assert table(study, "validation_reports", "third", "verdicts")["positive"].all()
    assert "validated externally" not in cli(study, "models") + report(study, "learn")
    assert "external evidence" not in report(study, "learn")


def test_a_new_version_with_the_same_parameters_keeps_its_validators_verdicts(study):
    with editing(study, "learn") as cohort:
        cohort["clinical"]["missing"] = ["unheard of"]
    update(study, "learn")
    assert cli(study, "models").count("validated externally") == 2
