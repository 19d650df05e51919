"""The analysis with ``learner: coexpression``, against what was planted in simulated trials."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pydantic import ValidationError

from oncostrata import TreatmentBenefitModel
from oncostrata._support.errors import InputError
from oncostrata.analyses.treatment_benefit.analysis import planning_data
from oncostrata.analyses.treatment_benefit.report import main_figure, sections
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.simulation.trial import simulate_trial
from tests.platform.studies import cli, without_pictures, write_trial
from tests.treatment_benefit.pipeline import COVARIATES, cohort, train, validate

CHOICES = {"learner": "coexpression", "max_features": 90}


@pytest.fixture(scope="module")
def trained(benefit_trial):
    return train(cohort(benefit_trial.matrix, benefit_trial.patients), **CHOICES)


def for_estimator(trial):
    y = trial.patients.set_index("sample")
    return trial.matrix.T.join(y[list(COVARIATES)]), y


@without_pictures()
def page(run, *, training, symbols=None):
    parts = sections(run.model, run.settings, run.tables, run.data.patients, symbols or {}, training=training)
    return " ".join(vars(parts).values())


def test_the_planted_module_is_found_named_and_validated(trained, benefit_trial):
    assert trained.evaluation.verdict.positive
    assert trained.metric("interaction_p") == 0.001
    assert 1 < trained.metric("effect") < 3
    genes = trained.tables["cross_validation/treatment_benefit_genes"]
    significant = genes[genes["family_wise_p"] <= 0.05]
    assert len(significant) >= 15
    assert set(significant["feature"]) <= set(benefit_trial.planted)
    assert set(significant["group"]) == {1}
    text = page(trained, training=True, symbols={genes["feature"][0]: "<b>TOP"})
    assert "&lt;b&gt;TOP (" in text
    assert not [word for word in ("lambda", "lasso", "permut", "variant") if word in text.lower()]

    new = simulate_trial(patients=300, features=100, seed=2, observational=True, prefix="V")
    validated = validate(trained, cohort(new.matrix, new.patients, design="observational", training=False))
    assert validated.evaluation.verdict.positive
    assert validated.evaluation.verdict.effect.lower < 2 < validated.evaluation.verdict.effect.upper + 0.5
    assert np.corrcoef(validated.tables["predictions/treatment_benefit"]["score"], -new.benefits)[0, 1] > 0.9
    assert "score test" not in page(validated, training=False)
    assert all(main_figure(asset, trained.tables) for asset in ("fitted_models", "cross_validation"))


def test_confounding_and_prognosis_do_not_pass_for_benefit():
    runs = []
    for seed in range(10):
        null = simulate_trial(patients=120, features=60, seed=seed, interaction=0, prognostic=1, observational=True)
        runs.append(train(cohort(null.matrix, null.patients, design="observational"), **CHOICES))
    # Three or more of ten would happen once in a hundred.
    assert sum(run.evaluation.verdict.positive for run in runs) <= 2
    empty = next(run for run in runs if not run.model["features"])
    assert empty.evaluation.verdict.reading == "not_tested"
    assert "uses no feature" in empty.evaluation.verdict.basis
    assert "selected none" in page(empty, training=True)


def test_survival_in_either_arm_is_the_planted_one_and_holds_no_follow_up_time():
    trial = simulate_trial(patients=2000, features=60, seed=0, interaction=1, prognostic=0, treatment_effect=-0.5)
    X, y = for_estimator(trial)
    model = TreatmentBenefitModel(learner="coexpression", covariates=COVARIATES).fit(X, y)
    risk = 0.02 * (y["age"] - 62) + 0.6 * ((y["stage"] == "II") - 0.45)
    for treated in (True, False):
        truth = np.exp(-np.outer(0.15 * np.exp(risk - (treated - 0.5) * trial.benefits), [2, 5]))
        assert np.abs(model.predict_survival(X, [2, 5], treated=treated) - truth).mean() < 0.04
    locked = json.loads(json.dumps(model.rule_.to_dict(), allow_nan=False))
    assert set(locked["main_effects"]["baseline"]) == {"steps_per_year", "cumulative_hazard", "events"}
    alone = Rule.from_dict(locked).survival(X[:1][model.selected_features_].T, X[:1], [2, 11], treated=True)
    assert alone[0, 0] == model.predict_survival(X, 2, treated=True)[0]
    assert np.isnan(alone[0, 1])


def test_the_estimator_gives_the_analysiss_rule_and_p_on_any_number_of_threads(trained, benefit_trial):
    X, y = for_estimator(benefit_trial)
    with ThreadPoolExecutor(3) as threads:
        model = TreatmentBenefitModel(covariates=COVARIATES, **CHOICES).fit(X, y, executor=threads)
        held_out, p = model.cross_validate(X, y, outer_folds=3, fold_draws=1, executor=threads)
    assert model.rule_.to_dict() == trained.model
    assert p == trained.evaluation.verdict.p
    assert np.array_equal(held_out.score[0], trained.tables["cross_validation/treatment_benefit"]["score"])
    assert set(X.columns[np.flatnonzero(held_out.selection_share == 1)]) <= set(benefit_trial.planted)


def test_the_lassos_settings_are_refused_or_named(tmp_path, benefit_trial):
    with pytest.raises(ValidationError, match="`weighting` is the lasso's"):
        TreatmentBenefitSettings(learner="coexpression", weighting="none")
    with pytest.raises(InputError, match="`variant` is the lasso's"):
        TreatmentBenefitModel(learner="coexpression", variant="clinical_only").fit(*for_estimator(benefit_trial))
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": {"learner": "coexpression", "permutations": 0}})
    assert "`permutations` has no effect here" in cli(tmp_path, "check")


def test_the_lasso_has_an_effect_and_planning_data_but_no_survival_curves(benefit_training):
    data = benefit_training.data
    assert benefit_training.evaluation.verdict.effect.lower > 0
    values, patients = planning_data(data, TreatmentBenefitSettings(max_features=30))
    assert (values.shape, len(patients)) == ((200, 30), 200)
    assert "main_effects" not in benefit_training.model
    with pytest.raises(InputError, match="no baseline hazard"):
        Rule.from_dict(benefit_training.model).survival(data.matrix, data.patients, [1], treated=True)


def test_scoring_loads_no_solver_and_no_plots():
    code = "import sys, oncostrata.analyses.treatment_benefit.scoring; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "lifelines"} & set(loaded)
