"""Made-up studies on which a verdict or a figure was once wrong. Each folder's EXPECTED.md gives the right value."""

import shutil

import numpy as np
import pytest

from tests.platform.studies import cli, current, editing, report, table, update, with_ridge


def verdict(study, cohort):
    return table(study, "validation_reports", cohort, "verdicts").iloc[0]


def metrics(study, cohort):
    return table(study, "validation_reports", cohort).set_index("metric")["value"]


@pytest.mark.parametrize("name", ["curved-age", "plates", "two-centres"])
def test_noise_that_follows_the_cohorts_structure_is_neither_found_nor_promoted(fault, name):
    study = fault(f"evidence/{name}")
    update(study)
    for home in (study / "cohorts").iterdir():
        assert not verdict(study, home.name)["positive"]
    assert "is not validated" in cli(study, "promote", next((study / "store/models").iterdir()).name, status=1)


def test_a_centre_that_nobody_declared_stops_the_run_until_it_is(fault):
    study = fault("evidence/two-centres")
    with editing(study, "centre") as cohort:
        del cohort["clinical"]["batch"]
    assert "'site' is named like a centre or batch" in cli(study, "check")
    with pytest.raises(ValueError, match="'site' is named like a centre or batch, and goes with both"):
        update(study, "centre")
    with editing(study, "centre") as cohort:
        cohort["clinical"]["batch"] = ["site"]
    update(study, "centre")
    assert "Samples were compared only within the same site." in report(study, "centre")
    assert {"c_index", "c_index_plain"} <= set(metrics(study, "centre").index)


def test_three_biopsies_are_one_patient(fault):
    study = fault("evidence/three-biopsies")
    assert "add `patient: patient`" in cli(study, "check", status=1)
    with editing(study, "biopsies") as cohort:
        cohort["clinical"]["patient"] = "patient"
    update(study)
    assert (metrics(study, "biopsies")["patients"], verdict(study, "biopsies")["positive"]) == (50, False)
    chosen = table(study, "validation_reports", "biopsies", "analysis_set")
    assert chosen["reason"].value_counts().to_dict() == {"a further sample of a patient, with the same outcome": 100}


def test_one_lucky_validator_of_twelve_validates_nothing_even_when_the_others_are_deleted(fault):
    study = fault("evidence/twelve-null-validators")
    update(study)
    evidence = table(study, "meta_analysis", "home", "evidence").iloc[0]
    assert np.exp(evidence["estimate"]) == pytest.approx(1.05, abs=0.005)
    assert evidence["lower"] < 0 < evidence["upper"]
    effects = table(study, "meta_analysis", "home").query("cohort != ''")
    for name in effects.sort_values("estimate")["cohort"][:-1]:
        shutil.rmtree(study / "cohorts" / name)
    update(study)
    assert table(study, "meta_analysis", "home", "evidence").iloc[0]["sentence"] == evidence["sentence"]
    assert evidence["sentence"].startswith("Not validated: over 12 validation cohorts")
    assert evidence["sentence"] in cli(study, "models")
    assert evidence["sentence"] in report(study, "home")
    assert "is not validated: over 12" in cli(study, "promote", "home", status=1)


def test_three_validators_that_agree_by_chance_say_no_more_than_their_patients(fault):
    study = fault("evidence/meta-reverse")
    update(study)
    combined = table(study, "meta_analysis", "t").iloc[-1]
    assert combined["lower"] < 0 < combined["upper"]
    assert "reverse of that" not in report(study, "t")


def test_follow_up_that_ends_at_the_horizon_has_an_auc_and_a_brier_score(fault):
    study = with_ridge(fault("evidence/follow-up-cut-at-horizon"))
    update(study)
    for cohort in ("train", "short"):
        assert metrics(study, cohort)[["horizon_auc", "brier_score"]].notna().all()
    assert list(metrics(study, "valid")[["horizon_auc", "brier_score"]]) == pytest.approx([0.907, 0.204], abs=0.001)


def test_a_level_without_events_is_tested_by_the_likelihood_ratio(fault):
    study = fault("evidence/marker-level-without-events")
    update(study)
    valid = verdict(study, "valid")
    assert (valid["positive"], valid["effect"], valid["upper"]) == (True, np.inf, np.inf)
    assert "by likelihood ratio: chi-square 5" in valid["basis"]
    assert valid["p"] < 1e-11
    assert (
        "has no finite estimate"
        in current(study, "validation_reports", "alone").manifest.metadata["prognosis: reading"]
    )
