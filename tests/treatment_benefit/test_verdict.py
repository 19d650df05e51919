"""The held-out test: it must not leak, must not depend on workers, and must keep its level."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration import ALPHA, SCENARIOS, results
from oncostrata._support.errors import refuse
from oncostrata.analyses.treatment_benefit.analysis import held_out_test, training_of
from oncostrata.methods.treatment_benefit.lasso import ModifiedLasso
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.simulation.trial import simulate_trial
from tests.treatment_benefit.pipeline import QUICK, cohort


def data_of(design="randomised", patients=120):
    trial = simulate_trial(patients=patients, features=60, seed=0, observational=design == "observational")
    return cohort(trial.matrix, trial.patients, design=design)


def training(data, **choices):
    return training_of(data, TreatmentBenefitSettings(**(QUICK | choices)))


@pytest.mark.parametrize("design", ["randomised", "observational"])
def test_workers_do_not_matter_but_the_seed_does(design):
    def run(**changes):
        return held_out_test(training(replace(data_of(design), **changes), permutations=4, fold_draws=2))

    alone = run()
    with ThreadPoolExecutor(3) as pool:
        together = run(executor=pool)
    assert np.array_equal(alone.held_out.score, together.held_out.score)
    assert all(table.equals(together.tables[name]) for name, table in alone.tables.items())
    assert alone.held_out.z[0] != alone.held_out.z[1]
    assert run(seed=1).held_out.statistic != alone.held_out.statistic


def test_a_patients_own_outcome_has_no_part_in_their_score():
    data = data_of()
    time = data.patients["time_years"].copy()
    time[0] = 0 if time[0] > np.median(time) else 99
    before, after = (
        held_out_test(training(each, permutations=0, max_features=40)).held_out
        for each in (data, replace(data, patients=data.patients.assign(time_years=time)))
    )
    assert before.feature_score[0, 0] == after.feature_score[0, 0] != 0
    assert (before.score != after.score).sum() == 2 * len(time) // 3


def test_redrawn_labels_keep_the_confounding_and_permuted_ones_the_arms_sizes():
    patients = training(data_of("observational", patients=2000)).outcome
    rng = np.random.default_rng(0)
    stage_two = patients.clinical[:, -1] == 1

    def gap(treated):
        return treated[stage_two].mean() - treated[~stage_two].mean()

    redrawn = patients.redrawn(rng).treated
    permuted = replace(patients, observational=False).redrawn(rng).treated
    assert gap(redrawn) == pytest.approx(gap(patients.treated), abs=0.07)
    assert (redrawn != patients.treated).mean() > 0.3
    assert abs(gap(permuted)) < 0.07
    assert permuted.sum() == patients.treated.sum()


def test_without_features_z_is_zero_and_p_is_one():
    found = held_out_test(training(data_of(), variant="clinical_only"))
    assert (found.held_out.statistic, found.p, found.held_out.empty_folds) == (0, 1, 3)


def test_folds_that_cannot_be_fitted_are_counted(monkeypatch):
    def diverge(*_, **__):
        raise refuse("The fit of the unpenalised columns did not converge")

    monkeypatch.setattr(ModifiedLasso, "learn", diverge)
    held_out = held_out_test(training(data_of(), permutations=0)).held_out
    assert (held_out.failed_folds, held_out.statistic) == (3, 0)


def test_a_small_calibration(tmp_path):
    """The first trials of the full study. At a true 5%, more than 3 of 15 has a chance of 0.5%."""
    *nulls, planted = (results(scenario, 3, tmp_path, run=True) for scenario in SCENARIOS)
    outcomes = [outcome for scenario in nulls for outcome in scenario]
    assert sum(outcome.verdict_p <= ALPHA for outcome in outcomes) <= 3
    assert sum(outcome.followed_p <= ALPHA for outcome in outcomes) > 3
    assert all(outcome.verdict_p <= ALPHA for outcome in planted)
    assert results(SCENARIOS[0], 3, tmp_path, run=False) == nulls[0]
