import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oncostrata._support.errors import InputError
from oncostrata.methods.cox_regression import cox_regression
from oncostrata.simulation.planted import Planting, draw_signal, plant
from oncostrata.simulation.scenarios import Scenario, draw_study

FEATURES = np.random.default_rng(0).normal(8, 2, (6000, 30))


@pytest.mark.parametrize("endpoint", ["survival", "labels", "benefit"])
def test_outcomes_have_the_effect_and_shares_asked_for(endpoint):
    planted = plant(FEATURES, Planting(endpoint, 0.8, event_share=0.3, treated_share=0.25), np.random.default_rng(1))
    outcome = planted.outcome
    if endpoint == "benefit":
        assert outcome.treated.mean() == 0.25
        effect = outcome.effect(planted.signal)
    else:
        effect = outcome.effect(planted.signal)
    assert effect.coefficient == pytest.approx(0.8, abs=3 * effect.standard_error)
    assert (outcome.label if endpoint == "labels" else outcome.event).mean() == pytest.approx(0.3, abs=0.02)


def test_a_neighbourhood_is_turned_to_agree_and_ignores_constant_genes():
    gene = FEATURES[:, 0]
    signal = draw_signal(np.column_stack([np.ones((6000, 9)), gene, -gene]), np.random.default_rng(2))
    assert_allclose(np.abs(signal), np.abs(gene - gene.mean()) / gene.std())


def test_everyone_may_have_an_event():
    assert plant(FEATURES, Planting("survival", 1.0, event_share=1.0), np.random.default_rng(3)).outcome.event.all()


def test_impossible_plantings_are_refused():
    with pytest.raises(InputError, match="shares"):
        Planting("survival", 1.0, event_share=0)
    with pytest.raises(InputError, match="No feature varies"):
        plant(np.ones((10, 2)), Planting("labels", 1.0), np.random.default_rng(0))


def test_mirroring_genes_predict_the_outcome_only_through_the_covariate():
    scenario = Scenario(Planting("survival", 0), patients=3000, features=10, mirrored=1.5)
    features, planted = draw_study(scenario, 4, FEATURES)
    outcome = planted.outcome
    gene = features[:, np.argmax(outcome.clinical[:, -1] @ (features - features.mean(axis=0)))]
    assert cox_regression(gene[:, None], outcome.time, outcome.event).coefficients[0] > 0.15
    assert abs(outcome.effect(gene).z) < 3
    assert_array_equal(draw_study(scenario, 4, FEATURES)[1].outcome.time, outcome.time)


@pytest.mark.parametrize("matrix", [None, FEATURES], ids=["simulated", "given"])
def test_a_confounded_study_treats_stage_two_more_often(matrix):
    scenario = Scenario(Planting("benefit", 1.0), patients=3000, features=60, observational=True)
    planted = draw_study(scenario, 5, matrix)[1]
    patients = planted.outcome
    assert np.corrcoef(patients.treated, patients.clinical[:, 2])[0, 1] > 0.25
    assert patients.effect(planted.signal).coefficient == pytest.approx(1, abs=0.2)
