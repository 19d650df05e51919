from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from sklearn.metrics import roc_auc_score

from oncostrata import InputError, TwoStageClassifier
from oncostrata.analyses.two_stage import analysis as two_stage
from oncostrata.analyses.two_stage.comparators import compare_methods, sweep_cutoffs
from oncostrata.analyses.two_stage.resampling import Resampling, leave_pair_out
from oncostrata.methods.two_stage.settings import TwoStageSettings
from tests.two_stage.cohorts import PLANTED, QUICK, assess, cohort, outcome, simulate, train


def metrics_of(evaluation):
    assert evaluation.metrics["metric"].is_unique
    return evaluation.metrics.set_index("metric")["value"]


def test_planted_signal_is_positive():
    run = outcome("planted")
    metrics = metrics_of(run.evaluation)
    assert run.evaluation.verdict.positive
    assert run.evaluation.verdict.p == metrics["permutation_p"] == 1 / 20
    assert min(metrics["accuracy_refitted"], metrics["accuracy_fixed"], metrics["auc_refitted"]) >= 0.8
    assert {f"G{gene}" for gene in range(PLANTED)} <= set(two_stage.features(run.model))
    sweep = run.tables["cross_validation/two_stage_sweep"]
    assert sweep["cutoff_negative"].tolist() == [2, 2, 3, 3, 4, 4, 5, 5, 6, 6]
    used = sweep[sweep["used"]].squeeze()
    assert used["accuracy"] == metrics["accuracy_logistic"]
    assert used["genes"] == run.tables["filtered_features/two_stage"]["informative"].sum()


def test_selection_frequencies_are_those_of_separate_fits():
    values, labels = simulate(0)
    fits = (TwoStageClassifier().fit(np.delete(values, row, 0), np.delete(labels, row)) for row in range(30))
    expected = Counter(f"G{gene}" for fit in fits for gene in fit.genes_)
    frequencies = outcome("planted").tables["cross_validation/two_stage_selection"].set_index("feature")["frequency"]
    assert (30 * frequencies).to_dict() == pytest.approx(expected)


def test_noise_is_negative_though_it_looks_good_in_sample():
    run = outcome("noise")
    assert not run.evaluation.verdict.positive
    assert "no evidence" in run.evaluation.verdict.sentence
    assert metrics_of(run.evaluation)["accuracy_in_sample"] > 0.8


@pytest.mark.parametrize("measures", ["copy_number", "expression"])
def test_steps_through_stored_tables_give_the_estimators_model(measures):
    (values, labels), new = simulate(2), cohort(*simulate(3))
    model, _ = train(cohort(values, labels, measures=measures), QUICK)
    estimator = TwoStageClassifier(measures=measures).fit(values, labels)
    predictions = two_stage.predict(model, new.matrix[::-1], None)
    assert list(predictions) == ["sample", "index", "probability", "predicted"]
    assert model["terms"] == list(estimator.coefficients_.index)
    np.testing.assert_allclose(predictions["probability"], estimator.predict_proba(new.matrix.to_numpy().T)[:, 1])
    assert predictions["index"].tolist() == estimator.tree_index(new.matrix.to_numpy().T).tolist()


def test_a_patient_scores_the_same_alone():
    run = outcome("noise")
    alone = [two_stage.predict(run.model, run.data.matrix[[sample]], None) for sample in run.data.matrix]
    together = two_stage.predict(run.model, run.data.matrix, None)
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), together, check_exact=True)


def test_a_lacking_feature_is_refused():
    run = outcome("planted")
    with pytest.raises(InputError, match="lack: 'G0'"):
        two_stage.predict(run.model, run.data.matrix.drop("G0"), None)


def test_no_method_sees_the_label_of_the_patient_left_out():
    values, labels = simulate(0, effect=0.3)
    held = np.array([0])
    true, flipped = (Resampling(values, each, QUICK) for each in (labels, labels ^ (np.arange(30) == 0)))
    np.testing.assert_equal(compare_methods(held, true).probabilities, compare_methods(held, flipped).probabilities)
    np.testing.assert_equal(sweep_cutoffs(held, true), sweep_cutoffs(held, flipped))


def test_results_do_not_depend_on_workers():
    data, settings = cohort(*simulate(0, effect=0.3)), TwoStageSettings(permutations=5, auc_pairs=5, folds=3)
    with ThreadPoolExecutor(3) as executor:
        threaded = two_stage.cross_validate(replace(data, executor=executor), settings)
    for name, table in two_stage.cross_validate(data, settings).items():
        pd.testing.assert_frame_equal(threaded[name], table, check_exact=True)
    assert threaded["two_stage"].groupby("fold")["label"].agg(["size", "sum"]).to_numpy().tolist() == [[10, 6]] * 3


@pytest.mark.parametrize(
    ("patients", "genes", "setting", "folds"),
    [(30, 10_514, "auto", 30), (400, 20_000, "auto", 10), (400, 20_000, "loo", 400), (30, 10, 50, 30)],
)
def test_number_of_folds(patients, genes, setting, folds):
    values, labels = np.broadcast_to(0.0, (patients, genes)), np.arange(patients) % 3 == 0
    held = Resampling(values, labels, TwoStageSettings(folds=setting)).folds()
    assert len(held) == folds
    assert sorted(np.concatenate(held)) == list(range(patients))


def test_all_pairs_are_used_when_they_are_few():
    values, labels = simulate(0, patients=12, genes=20)
    pairs, _ = leave_pair_out(Resampling(values, labels, TwoStageSettings()))
    assert pairs.tolist() == [[negative, positive] for negative in range(5) for positive in range(5, 12)]


def test_no_gene_predicts_the_prevalence():
    run = outcome("no gene")
    predictions = run.tables["predictions/two_stage"]
    assert two_stage.features(run.model) == []
    assert predictions["probability"].to_numpy() == pytest.approx(0.6)
    assert predictions["index"].isna().all()
    assert run.tables["cross_validation/two_stage_folds"]["genes"].tolist() == [0] * 30
    assert (run.evaluation.verdict.reading, metrics_of(run.evaluation)["auc_refitted"]) == ("not_tested", 0.5)


def test_one_gene_is_the_score_and_its_separation_is_fitted_by_firth():
    run = outcome("one gene")
    gene = run.data.matrix.loc["G0"]
    assert two_stage.features(run.model) == ["G0"]
    np.testing.assert_allclose(run.tables["gas_factors/scores"]["GAS1"], (gene - gene.mean()) / gene.std())
    assert run.tables["fitted_models/two_stage"]["firth"].all()
    assert run.tables["cross_validation/two_stage_folds"]["separated"].all()
    assert metrics_of(run.evaluation)["accuracy_refitted"] == 1


def test_without_permutations_nothing_is_claimed():
    verdict = outcome("one gene").evaluation.verdict
    assert (verdict.positive, verdict.p) == (False, None)
    assert "not tested" in verdict.sentence


def test_no_split_leaves_the_regression_on_the_scores():
    run = outcome("no split")
    assert run.tables["decision_tree_index/splits"].empty
    assert run.tables["decision_tree_index/index"]["index"].isna().all()
    assert run.tables["cross_validation/two_stage"]["index"].isna().all()
    assert run.model["terms"] == ["intercept", "GAS1"]


def test_a_second_cohort_is_judged_by_the_interval_of_its_effect():
    run = outcome("planted")
    values, labels = simulate(5)
    evaluation, tables = assess(run.model, run.trained, cohort(values, labels), QUICK, training=False)
    predictions = tables["predictions/two_stage"]
    predicted = predictions["predicted"].to_numpy()
    assert evaluation.verdict.positive
    assert evaluation.verdict.interval[0] > 0
    assert metrics_of(evaluation)["fisher_p"] == pytest.approx(
        hypergeom.sf((predicted & labels).sum() - 1, 30, 18, predicted.sum())
    )
    assert metrics_of(evaluation)["auc"] == pytest.approx(roc_auc_score(labels, predictions["probability"]))
    reversed_classes, _ = assess(run.model, run.trained, cohort(values, ~labels), QUICK, training=False)
    assert not reversed_classes.verdict.positive
    one_class, _ = assess(run.model, run.trained, cohort(values[:2], labels[:2]), QUICK, training=False)
    assert (one_class.verdict.positive, one_class.verdict.p) == (False, None)


def test_patients_without_a_label_are_counted():
    patients = cohort(np.zeros((11, 1)), [True] * 5 + [None] + [False] * 5).patients
    kept, excluded = two_stage.eligible(patients, (), QUICK, training=True)
    assert len(kept) == 10
    assert excluded.to_numpy().tolist() == [["P5", "missing label"]]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([True] * 12, "only one class: none of the 12 patients is negative"),
        ([True] * 8 + [False] * 4, "negative class is too small for the tree.*at least 5.*min_leaf"),
        ([None] * 12, "No patient with an array has a label"),
    ],
)
def test_labels_that_cannot_train_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        two_stage.eligible(cohort(np.zeros((12, 1)), labels).patients, (), QUICK, training=True)
