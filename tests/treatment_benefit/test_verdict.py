"""The held-out test: it must not leak, must not depend on workers, and must keep its level."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration import ALPHA, SCENARIOS, results
from oncostrata._support.errors import refuse
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.treatment_benefit import held_out as verdict
from oncostrata.analyses.treatment_benefit.tables import patient_arrays
from oncostrata.methods.covariates import learn_covariates
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.simulation.trial import simulate_trial
from tests.treatment_benefit.pipeline import COVARIATES, QUICK, cohort


def arrays(design="randomised", patients=120):
    trial = simulate_trial(patients=patients, features=60, seed=0, observational=design == "observational")
    data = cohort(trial.matrix, trial.patients, design=design)
    return data.matrix.to_numpy().T, patient_arrays(data, learn_covariates(data.patients, COVARIATES))


def settings(**choices):
    return TreatmentBenefitSettings(**(QUICK | choices))


@pytest.mark.parametrize("design", ["randomised", "observational"])
def test_workers_do_not_matter_but_the_seed_does(design):
    given = (*arrays(design), settings(permutations=4, fold_draws=2))
    alone, alone_test = verdict.nested_test(*given, seed=0, executor=SERIAL)
    with ThreadPoolExecutor(3) as pool:
        together, together_test = verdict.nested_test(*given, seed=0, executor=pool)
    assert np.array_equal(alone.score, together.score)
    assert alone_test == together_test
    assert alone.z[0] != alone.z[1]
    assert verdict.nested_test(*given, seed=1, executor=SERIAL)[0].statistic != alone.statistic


def test_a_patients_own_outcome_has_no_part_in_their_score():
    features, patients = arrays()
    chosen = settings(permutations=0, max_features=40)
    before, _ = verdict.nested_test(features, patients, chosen, seed=0, executor=SERIAL)
    time = patients.time.copy()
    time[0] = 0 if time[0] > np.median(time) else 99
    after, _ = verdict.nested_test(features, replace(patients, time=time), chosen, seed=0, executor=SERIAL)
    assert before.feature_score[0, 0] == after.feature_score[0, 0] != 0
    assert (before.score != after.score).sum() == 2 * len(patients) // 3


def test_redrawn_labels_keep_the_confounding_and_permuted_ones_the_arms_sizes():
    _, patients = arrays("observational", patients=2000)
    rng = np.random.default_rng(0)
    stage_two = patients.clinical[:, 2] == 1

    def gap(treated):
        return treated[stage_two].mean() - treated[~stage_two].mean()

    redrawn = verdict.redraw_treatment(patients, rng)
    permuted = verdict.redraw_treatment(replace(patients, observational=False), rng)
    assert gap(redrawn) == pytest.approx(gap(patients.treated), abs=0.07)
    assert (redrawn != patients.treated).mean() > 0.3
    assert abs(gap(permuted)) < 0.07
    assert permuted.sum() == patients.treated.sum()


def test_without_features_z_is_zero_and_p_is_one():
    held_out, test = verdict.nested_test(*arrays(), settings(variant="clinical_only"), seed=0, executor=SERIAL)
    assert (held_out.statistic, test.p, held_out.empty_folds) == (0, 1, 3)


def test_folds_that_cannot_be_fitted_are_counted(monkeypatch):
    def diverge(*_, **__):
        raise refuse("The fit of the unpenalised columns did not converge")

    monkeypatch.setattr(verdict, "fit_signature", diverge)
    held_out, _ = verdict.nested_test(*arrays(), settings(permutations=0), seed=0, executor=SERIAL)
    assert (held_out.failed_folds, held_out.statistic) == (3, 0)


def test_a_small_calibration(tmp_path):
    """The first trials of the full study. At a true 5%, more than 3 of 15 has a chance of 0.5%."""
    *nulls, planted = (results(scenario, 3, tmp_path, run=True) for scenario in SCENARIOS)
    outcomes = [outcome for scenario in nulls for outcome in scenario]
    assert sum(outcome.verdict_p <= ALPHA for outcome in outcomes) <= 3
    assert sum(outcome.followed_p <= ALPHA for outcome in outcomes) > 3
    assert all(outcome.verdict_p <= ALPHA for outcome in planted)
    assert results(SCENARIOS[0], 3, tmp_path, run=False) == nulls[0]
