"""Ways in which noise could pass for a biomarker, or a validator be spent unnoticed."""

import shutil
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated.copies import with_copies
from oncostrata._support.errors import InputError, refuse
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.treatment_benefit import analysis as benefit
from oncostrata.analyses.treatment_benefit import lasso
from oncostrata.assets.engine.materialize import materialize
from oncostrata.assets.graph import ASSETS
from oncostrata.evaluation.permutation import permutation_test
from oncostrata.orchestration.cli.options import open_study
from oncostrata.resources.model_log import AnalysisVerdict, LogEntry
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from oncostrata.simulation.gastric import write_gastric_cohort
from oncostrata.simulation.studies import write_trial_cohort
from oncostrata.simulation.trial import simulate_trial
from tests.platform.studies import (
    QUICK,
    QUICK_TWO_STAGE,
    cli,
    copied,
    current,
    due,
    editing,
    report,
    set_cell,
    table,
    update,
    write_trial,
)
from tests.released.surface import FORMAT_1


def registry(study, cohort="trial"):
    return Registry(Store(study / "store"), cohort)


def verdict(study, cohort):
    return table(study, "validation_reports", cohort, "verdicts").iloc[0]


@pytest.fixture(scope="module")
def finished_with_both(tmp_path_factory):
    study = tmp_path_factory.mktemp("both") / "study"
    write_trial(study, "trial", seed=1, train={"treatment_benefit": QUICK, "two_stage": QUICK_TWO_STAGE})
    write_trial(study, "second", seed=2, patients=50, validates="trial")
    for name in ("trial", "second"):
        with editing(study, name) as cohort:
            cohort["clinical"]["label"] = {"column": "Stage", "positive": ["II"], "negative": ["I"]}
    update(study)
    return study


@pytest.fixture
def both(finished_with_both, tmp_path):
    return copied(finished_with_both, tmp_path / "study")


def test_a_null_trial_entered_twice_is_analysed_once(tmp_path):
    trial = simulate_trial(patients=60, features=100, seed=1, interaction=0)
    doubled = with_copies(trial, patients=60, noise=0.6, seed=0)
    write_trial_cohort(tmp_path / "cohorts/twice", doubled, train={"treatment_benefit": QUICK})
    update(tmp_path)
    assert list(table(tmp_path, "cross_validation", "twice")["sample"]) == list(trial.matrix)
    assert not verdict(tmp_path, "twice")["positive"]
    assert not current(tmp_path, "normalized_matrix", "twice").manifest.checks["distinct_samples"].passed
    assert "seems to be the same sample as P001" in report(tmp_path, "twice")
    assert "No sample" not in report(tmp_path, "twice")


def test_a_released_store_with_copies_that_went_unnoticed_is_brought_up_to_date(tmp_path):
    doubled = with_copies(simulate_trial(patients=60, features=100, seed=1), patients=60, noise=0.6, seed=0)
    write_trial_cohort(tmp_path / "cohorts/twice", doubled, train={"treatment_benefit": QUICK})
    nothing = pd.DataFrame(columns=["sample", "other_sample", "similarity", "evidence"])
    with (
        mock.patch.dict(ASSETS, normalized_matrix=replace(ASSETS["normalized_matrix"], revisions=())),
        mock.patch("oncostrata.methods.quality.find_duplicates", return_value=nothing),
    ):
        update(tmp_path, until="filtered_features")
    assert update(tmp_path, until="filtered_features") == {
        ("normalized_matrix", "twice"),
        ("filtered_features", "twice"),
    }


def test_a_model_without_features_is_never_positive_whatever_its_folds_found(both):
    fit = benefit.fit

    def emptied(*arguments):
        locked, tables = fit(*arguments)
        return locked | {"features": []}, tables

    with editing(both, "trial") as cohort:
        del cohort["train"]["two_stage"]
    update(both, "trial", until="fitted_models")
    with mock.patch.object(benefit, "fit", emptied):
        materialize(ASSETS["fitted_models"], *open_study(both), "trial", run_id="test", force=True)
    update(both, "trial")
    assert table(both, "cross_validation", "trial", "treatment_benefit_test")["p"].item() == 0.05
    assert (verdict(both, "trial")["positive"], verdict(both, "trial")["reading"]) == (False, "not_tested")
    # As an earlier release would have logged it.
    verdicts = {"treatment_benefit": AnalysisVerdict(positive=True, p=0.05)}
    registry(both).append(LogEntry(kind="verdict", version=registry(both).newest(), cohort="trial", verdicts=verdicts))
    assert "uses no feature" in cli(both, "promote", "trial", status=1)


def test_a_permutation_that_cannot_be_estimated_counts_as_reaching_the_observed():
    statistics = iter([0.0, np.nan, 0.0, np.nan] + [0.0] * 15)
    test = permutation_test(lambda seed: next(statistics), observed=3, repeats=19, seed=0, executor=SERIAL)
    assert test.p == 3 / 20


def test_the_report_counts_the_permutations_that_failed(both):
    arms, fit = table(both, "clinical_table", "trial")["treated"].to_numpy(bool), lasso.ArmsRedrawn.refit

    def failing_under_permutation(scheme, fold, features, outcome):
        if (outcome.treated == arms).all():
            return fit(scheme, fold, features, outcome)
        with mock.patch.object(lasso.ModifiedLasso, "learn", side_effect=refuse("No fit")):
            return fit(scheme, fold, features, outcome)

    (both / "study.yaml").write_text("compute: {threads: 1}")
    with editing(both, "trial") as cohort:
        cohort["train"]["treatment_benefit"]["permutations"] = 20
    with mock.patch.object(lasso.ArmsRedrawn, "refit", failing_under_permutation):
        update(both, "trial")
    assert (verdict(both, "trial")["positive"], verdict(both, "trial")["p"]) == (False, 1)
    assert "10 repeats could not be estimated" in report(both, "trial")


def test_the_horizon_refits_nothing_and_is_no_new_use_of_the_validator(both):
    version = registry(both).newest()
    with editing(both, "trial") as cohort:
        cohort["train"]["treatment_benefit"]["horizon_years"] = 3
    assert update(both) == {("validation_reports", "trial"), ("validation_reports", "second")}
    assert registry(both).uses() == {"second": {"treatment_benefit": 1, "two_stage": 1}}
    materialize(ASSETS["fitted_models"], *open_study(both), "trial", run_id="test", force=True)
    assert registry(both).newest() == version
    assert not due(both)


def test_one_analysis_is_left_alone_by_the_others_settings(both):
    before = table(both, "cross_validation", "trial", "treatment_benefit")
    with editing(both, "trial") as cohort:
        cohort["train"]["two_stage"]["threshold"] = 0.4
    refitted = AssertionError("Treatment benefit was fitted again")
    with mock.patch.multiple(
        benefit, fit=mock.Mock(side_effect=refitted), cross_validate=mock.Mock(side_effect=refitted)
    ):
        update(both)
    pd.testing.assert_frame_equal(table(both, "cross_validation", "trial", "treatment_benefit"), before)
    assert "1 time for treatment_benefit and 2 times for two_stage" in cli(both, "models")


def test_a_validators_uses_follow_its_samples_through_new_names(both):
    shutil.move(both / "cohorts/second", both / "cohorts/fresh")
    for file in ("clinical.csv", "expression.csv"):
        path = both / "cohorts/fresh" / file
        path.write_text(path.read_text().replace("S0", "N0"))
    update(both)
    assert registry(both).uses()["fresh"] == {"treatment_benefit": 1, "two_stage": 1}
    set_cell(both, "fresh", 0, "OS Time", "0.5")
    write_trial(both, "third", seed=3, patients=50, validates="trial")
    with editing(both, "third") as third, editing(both, "fresh") as fresh:
        third["clinical"] = fresh["clinical"]
    update(both)
    assert registry(both).uses()["fresh"] == {"treatment_benefit": 2, "two_stage": 1}
    assert registry(both).uses()["third"] == {"treatment_benefit": 1, "two_stage": 1}


def test_an_upgrade_is_no_new_use_of_a_validator(both):
    version, verdicts = registry(both).newest(), registry(both).verdicts(registry(both).newest())["second"].verdicts
    for look in ("first state", "second state"):
        registry(both).append(LogEntry(kind="verdict", version=version, cohort="second", look=look, verdicts=verdicts))
    assert max(registry(both).uses()["second"].values()) == 2


def test_a_two_colour_validator_whose_spots_are_all_flagged_is_not_scored(tmp_path):
    study = copied(FORMAT_1, tmp_path / "study")
    write_gastric_cohort(study / "cohorts/flagged", patients=12, clones=120, seed=2, prefix="V", validates="gastric")
    needed = set(registry(study, "gastric").model(registry(study, "gastric").newest()).locked().features)
    for path in study.glob("cohorts/flagged/gpr/*"):
        lines = [line.split("\t") for line in path.read_text().splitlines()]
        header = next([cell.strip('"') for cell in line] for line in lines if "Flags" in line[-1] or '"Flags"' in line)
        for line in lines:
            if len(line) == len(header) and line[header.index("ID")].strip('"') in needed:
                line[header.index("Flags")] = "-50"
        path.write_text("\n".join(map("\t".join, lines)) + "\n")
    with pytest.raises(InputError, match="No patient can be scored"):
        update(study, "flagged")


def test_a_cohort_too_thin_to_train_can_still_be_normalised(tmp_path):
    write_trial(tmp_path, "thin", seed=1, patients=8, train={"treatment_benefit": QUICK})
    assert ("normalized_matrix", "thin") in update(tmp_path, until="normalized_matrix")
    with pytest.raises(InputError, match=r"cohort.yaml.*training needs 10"):
        update(tmp_path)
