"""Readings and `plan` in a simulated study, through the commands."""

import math

import pandas as pd
import pytest

from oncostrata.assets.shared.planning import PLAN_READS
from oncostrata.orchestration.cli.options import open_study
from oncostrata.orchestration.report_index import index_page
from oncostrata.resources.registry import Registry
from tests.platform.studies import (
    QUICK,
    cli,
    copied,
    editing,
    report,
    table,
    update,
    versions,
    without_pictures,
    write_trial,
)

READINGS = {
    "trial": "found",
    "large": "ruled_out",
    "small": "inconclusive",
    "few": "inconclusive",
    "bare": "not_tested",
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readings") / "study"
    write_trial(folder, "trial", seed=1, train={"treatment_benefit": QUICK})
    write_trial(folder, "large", seed=2, patients=800, interaction=0, validates="trial")
    write_trial(folder, "small", seed=3, patients=40, interaction=0, validates="trial")
    write_trial(folder, "few", seed=4, train={"treatment_benefit": QUICK | {"permutations": 9}})
    write_trial(folder, "bare", seed=5, train={"treatment_benefit": QUICK | {"permutations": 0}})
    update(folder)
    return folder


def verdict(study, cohort):
    return table(study, "validation_reports", cohort, "verdicts").iloc[0]


@pytest.mark.parametrize(("cohort", "kind"), READINGS.items())
def test_the_reading_stands_wherever_the_verdict_does(finished, cohort, kind):
    words = kind.replace("_", " ")
    assert verdict(finished, cohort)["reading"] == kind
    assert f'<span class="tag">{words.capitalize()}</span>' in report(finished, cohort)
    assert f"treatment_benefit: {words.capitalize()}." in cli(finished, "status", cohort)
    assert f"\n    {words.capitalize()}." in cli(finished, "run", cohort)
    role = f"validation in {cohort}" if cohort in ("large", "small") else "training"
    lines = cli(finished, "models", cohort if role == "training" else "trial").splitlines()
    assert next(line for line in lines if role in line).endswith(words)


def test_the_index_of_reports_has_each_reading(finished):
    page = index_page(*open_study(finished))
    assert [page.count(f">{words}</span>") for words in ("Found", "Ruled out", "Inconclusive", "Not tested")] == [
        1,
        1,
        2,
        1,
    ]
    assert "`" not in page


def test_the_table_keeps_its_columns_and_adds_the_effects(finished):
    trial, large, small, few = (verdict(finished, name) for name in ("trial", "large", "small", "few"))
    assert list(trial.index[:5]) == ["analysis", "positive", "p", "sentence", "basis"]
    assert (trial["verdict"], large["verdict"]) == ("positive", "negative")
    assert trial["effect"] > 1
    assert trial[["lower", "upper", "detectable_effect"]].isna().all()
    assert "the smallest that 19 permutations allow" in report(finished, "trial")
    assert large["lower"] < large["effect"] < large["upper"] < math.log(1.5) < small["upper"]
    assert small["detectable_effect"] == pytest.approx((small["upper"] - small["effect"]) * 2.8016 / 1.96, rel=1e-3)
    stated = f"{math.exp(few['detectable_effect']):.2f}"
    for text in (report(finished, "few"), cli(finished, "status", "few"), cli(finished, "models", "few")):
        assert f"an interaction hazard ratio of {stated} per standard deviation four times in five" in text
    with without_pictures():
        assert f" {stated} " in cli(finished, "plan", "few", "--patients", 90)


def test_an_untested_model_is_never_called_negative(finished, tmp_path):
    study = copied(finished, tmp_path / "study")
    assert pd.isna(verdict(study, "bare")["verdict"])
    assert "it was not tested in training" in cli(study, "promote", "bare", status=1)
    cli(study, "promote", "bare", "--unvalidated")
    home = study / "cohorts" / "bare"
    told = cli(
        study,
        "predict",
        "bare",
        *home.glob("expression*"),
        "--clinical",
        home / "clinical.csv",
        "-o",
        tmp_path / "s.csv",
    )
    assert "(verdict: negative; not validated)" in told
    assert "negative" not in cli(study, "models", "bare") + cli(study, "status", "bare") + cli(study, "run", "bare")


def test_a_plan_stores_only_the_table_and_the_matrix_and_spends_no_validator(finished, tmp_path):
    study = copied(finished, tmp_path / "study")
    write_trial(study, "fresh", seed=6, patients=80, validates="trial")
    before, registry = versions(study), Registry(open_study(study)[1], "trial")
    entries = len(registry.log())
    told = " ".join(cli(study, "plan", "fresh", "--effect", 1, "--patients", 160, "--patients", 80).split())
    added = versions(study).items() - before.items()
    assert {key for key, _ in added} <= {
        (asset, "fresh")
        for asset in (
            "clinical_table",
            "sample_list",
            "raw_intensities",
            "normalization_reference",
            "normalized_matrix",
        )
    }
    assert len(registry.log()) == entries
    patients = table(study, "clinical_table", "fresh")
    assert f"80 patients ({patients['event'].mean():.0%} with an event, 50% treated)" in told
    assert "adjusted for 3 covariate terms" in " ".join(told.split())
    assert f"a validation {math.ceil(2.8016**2 * 4 / patients['event'].mean())}." in told
    assert "judged by the permutation test" in told
    assert "data:image/png;base64,iVBOR" in (study / "plan-fresh.html").read_text()


@without_pictures()
def test_a_plan_does_not_depend_on_who_had_which_outcome(finished, tmp_path):
    study = copied(finished, tmp_path / "study")
    before = cli(study, "plan", "small", "--patients", 40)
    sheet = pd.read_csv(path := study / "cohorts/small/clinical.csv")
    sheet.assign(Patient=sheet["Patient"].to_numpy()[::-1]).sort_values("Patient").to_csv(path, index=False)
    for asset in PLAN_READS:
        update(study, "small", until=asset)
    assert cli(study, "plan", "small", "--patients", 40) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--effect", "0"], "The effect is 0"),
        (["--effect", "nan"], "The effect is nan"),
        (["--patients", "3"], "3 patients cannot be planned"),
        (["--analysis", "two_stage"], "Choose among 'treatment_benefit'"),
        (["-o", "{study}/cohorts/trial/cohort.yaml"], "ends in .html"),
        (["-o", "{study}/store/plan.html"], "Only runs write into the store"),
    ],
)
def test_a_plan_refuses_what_it_cannot_do(finished, arguments, cause):
    assert cause in cli(finished, "plan", "trial", *(each.format(study=finished) for each in arguments), status=1)


def test_a_cohort_without_an_analysis_is_told_to_name_one(tmp_path):
    write_trial(tmp_path, "pilot", seed=1, patients=20, train={"treatment_benefit": {}})
    with editing(tmp_path, "pilot") as cohort:
        del cohort["train"]
    assert "Name an analysis under `train:`" in cli(tmp_path, "plan", "pilot", status=1)
