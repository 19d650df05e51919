"""What the readings and the planning take from the classifier, on simulated cohorts."""

import numpy as np
import pytest
from scipy.special import expit, logit

from oncostrata.analyses.two_stage import analysis as two_stage
from oncostrata.analyses.two_stage.analysis import planning_data
from tests.two_stage.cohorts import assess, cohort, outcome, simulate


def test_a_validators_effect_is_the_planted_one_per_training_standard_deviation():
    trained = outcome("planted")
    values = simulate(1, patients=4000, effect=0.3)[0]
    new, seen = (
        logit(two_stage.predict(trained.model, matrix, None)["probability"].to_numpy())
        for matrix in (cohort(values, np.zeros(4000, bool)).matrix, trained.data.matrix)
    )
    labels = np.random.default_rng(0).random(4000) < expit(1.5 * (new - new.mean()) / seen.std())
    effect = assess(trained.model, trained.trained, cohort(values, labels), trained.settings, training=False)[
        0
    ].verdict.effect
    assert effect.coefficient == pytest.approx(1.5, abs=3 * effect.standard_error)
    assert effect.standard_error < 0.15


def test_the_held_out_effect_is_positive_with_a_signal_and_not_estimable_without_genes():
    assert outcome("planted").evaluation.verdict.effect.coefficient > 0
    assert outcome("no gene").evaluation.verdict.effect is None


def test_planning_has_the_reproducible_genes_and_the_labels():
    trained = outcome("planted")
    values, labels = planning_data(trained.data, trained.settings)
    reproducible = trained.tables["filtered_features/two_stage"]["reproducible"].to_numpy()
    assert np.array_equal(values, trained.data.matrix[reproducible].T)
    assert labels.label.tolist() == trained.data.patients["label"].tolist()
