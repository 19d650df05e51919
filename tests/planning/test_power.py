"""Power by formula and by the batched simulation, against published numbers and against studies run one by one."""

import math

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.discovery_power import SimulatedFeatures, SimulatedStudies, martingale_residuals
from oncostrata.evaluation.planning import discovery_detectable, plan_study
from oncostrata.evaluation.score_test import batched_statistic, score_test
from oncostrata.evaluation.totals import Totals, wald_detectable, wald_patients, wald_power
from oncostrata.methods.coexpression import build_dictionary, feature_contributions
from oncostrata.methods.contributions import Adjustment
from oncostrata.methods.outcomes import Survival
from oncostrata.methods.shrunken_gaussian import ShrunkenGaussian
from oncostrata.simulation.planted import OtherEffects, Planting, plant

ENDPOINTS = ("survival", "labels", "benefit")


def modules(patients, features, seed=0):
    """Groups of 20 features that correlate at 0.5."""
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((patients, features // 20)).repeat(20, axis=1)
    return (shared + rng.standard_normal((patients, features))) / math.sqrt(2)


def test_schoenfelds_formula_gives_the_textbook_number_of_events():
    # A hazard ratio of 2 between equal arms, which is sqrt(2) per standard deviation, takes 66 events at 5%.
    assert wald_patients(math.log(2) / 2, Totals("survival", 100, 1.0), 0.05) == 66
    assert wald_patients(math.log(2), Totals("benefit", 100, 0.5), 0.05) == 131
    assert wald_power(wald_detectable(0.3, 0.01), 0.3, 0.01) == pytest.approx(0.8)


@pytest.mark.parametrize(("endpoint", "effect"), [("survival", 0.25), ("labels", 0.3), ("benefit", 0.55)])
def test_validation_power_is_what_wald_tests_find(endpoint, effect):
    rng, planting, found = np.random.default_rng(1), Planting(endpoint, effect, 0.35, 0.3), []
    for _ in range(300):
        planted = plant(rng.standard_normal((200, 1)), planting, rng)
        signal, outcome = planted.signal, planted.outcome
        found.append(outcome.effect(signal))
    expected = wald_power(effect, Totals(endpoint, 200, 0.35, 0.3).standard_error(200), 0.05)
    assert np.mean([each.p <= 0.05 for each in found]) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_the_score_test_finds_the_detectable_effect_four_times_in_five(endpoint):
    features, rng = modules(120, 100), np.random.default_rng(2)
    effect = discovery_detectable(features, Totals(endpoint, 120, 0.4, 0.35), alpha=0.05, seed=0)
    dictionary, found = build_dictionary(features, executor=SERIAL), []
    for seed in range(150):
        outcome = plant(features, Planting(endpoint, effect, 0.4, 0.35), rng).outcome
        scores = feature_contributions(dictionary, outcome, seed=seed)
        found.append(score_test(dictionary, scores, seed=seed, draws=99, executor=SERIAL).p <= 0.05)
    assert np.mean(found) == pytest.approx(0.8, abs=0.1)


def test_a_plan_pays_for_fitting_the_covariates():
    features, rng, found = modules(100, 100), np.random.default_rng(5), []
    dictionary = build_dictionary(features, executor=SERIAL)
    for seed in range(300):
        outcome = plant(features, Planting("benefit", 0.9), rng, OtherEffects(rng.standard_normal((100, 10)))).outcome
        scores = feature_contributions(dictionary, outcome, seed=seed)
        found.append(score_test(dictionary, scores, seed=seed, draws=199, executor=SERIAL).p <= 0.05)
    alone, adjusted = (
        plan_study(
            features,
            Totals("benefit", 100, 0.6, 0.5, terms),
            seed=0,
            effect=0.9,
            patients=[100],
        )
        .table["discovery_power"]
        .item()
        for terms in (0, 10)
    )
    assert adjusted == pytest.approx(np.mean(found), abs=0.1)
    assert alone > np.mean(found) + 0.1


@pytest.mark.parametrize("endpoint", ENDPOINTS)
@pytest.mark.parametrize("terms", [8, 9, 15])
def test_a_study_with_no_patients_to_spare_beside_its_covariates_finds_nothing(endpoint, terms):
    design = Totals(endpoint, 40, 0.6, covariate_terms=terms)
    row = plan_study(modules(40, 20), design, effect=0.405, seed=0, patients=[10]).table.iloc[0]
    assert row["discovery_power"] < 0.1
    assert row["discovery_detectable_effect"] == math.inf


def test_the_batch_has_the_score_tests_statistic_and_cox_regressions_residuals():
    features, rng = modules(50, 600), np.random.default_rng(3)
    outcome = Survival(rng.exponential(size=50), rng.random(50) < 0.6, np.empty((50, 0)))
    contributions, dictionary = outcome.contributions(), build_dictionary(features, executor=SERIAL)
    residuals = martingale_residuals(outcome.time[None], outcome.event[None])
    np.testing.assert_allclose(residuals[0], contributions.residuals, atol=1e-10)
    statistic = batched_statistic(dictionary, Adjustment.of(contributions), np.ones(600))(residuals)
    assert statistic.item() == pytest.approx(score_test(dictionary, contributions, seed=0, draws=1).statistic, abs=1e-4)


def test_a_sample_of_the_features_pays_for_searching_them_all():
    features, design = modules(100, 6000), Totals("survival", 100, 0.6)
    sampled, everything = (SimulatedFeatures.of(features, seed=0, most=most) for most in (1500, 6000))
    assert sampled.values.shape == (100, 1500)
    assert sampled.counts.sum() == pytest.approx(6000)
    powers = [SimulatedStudies(panel, design, 100, alpha=0.05, seed=0).power(0.6) for panel in (sampled, everything)]
    assert 0.2 < powers[1] < 0.8
    assert powers[0] == pytest.approx(powers[1], abs=0.1)


def test_new_patients_keep_the_true_correlations_and_lose_those_of_chance():
    features = modules(100, 400)
    drawn = ShrunkenGaussian.fit(features).draw(4000, np.random.default_rng(4))
    together = np.arange(400)[:, None] // 20 == np.arange(400) // 20
    sample, fitted = np.corrcoef(features.T), np.corrcoef(drawn.T)
    assert fitted[together & ~np.eye(400, dtype=bool)].mean() == pytest.approx(0.5, abs=0.06)
    assert fitted[~together].std() < sample[~together].std() / 3


def test_a_plan_is_repeatable_and_rises_with_the_patients():
    features, design = modules(60, 100), Totals("survival", 60, 0.6)
    first = plan_study(features, design, effect=0.405, seed=0).table
    again = plan_study(features, design, effect=0.405, seed=0, patients=[120]).table
    pd.testing.assert_frame_equal(first.iloc[[2]].reset_index(drop=True), again)
    assert first["patients"].tolist() == [30, 60, 120, 240, 480]
    assert first["discovery_power"].is_monotonic_increasing
    assert first["discovery_detectable_effect"].is_monotonic_decreasing
    assert (first["discovery_detectable_effect"] > first["validation_detectable_effect"]).all()
    assert first["discovery_detectable_effect"][1] == discovery_detectable(features, design, alpha=0.05, seed=0)


@pytest.mark.parametrize("features", [modules(30, 20)[:, :1], modules(30, 20)[:, [0, 0, 1]]])
def test_one_feature_or_a_copy_of_one_can_be_planned_for(features):
    table = plan_study(features, Totals("survival", 30, 1.0), effect=0.405, seed=0, patients=[300]).table
    assert table["discovery_power"].item() > 0.95


@pytest.mark.parametrize(
    ("features", "design", "cause"),
    [
        (np.ones((40, 5)), Totals("labels", 40, 0.5), "No feature varies"),
        (modules(40, 20), Totals("survival", 40, 0.0), "no event"),
        (modules(40, 20), Totals("benefit", 40, 0.5, 1.0), "only one arm"),
        (modules(4, 20), Totals("labels", 4, 0.5), "cannot rest on 4 patients"),
    ],
)
def test_a_cohort_that_can_find_nothing_has_no_detectable_effect_and_no_plan(features, design, cause):
    assert discovery_detectable(features, design, alpha=0.05, seed=0) == math.inf
    with pytest.raises(InputError, match=cause):
        plan_study(features, design, effect=0.405, seed=0)
