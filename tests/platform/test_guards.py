import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.simulation.affymetrix import write_arrays
from oncostrata.simulation.trial import simulate_trial
from tests.platform.studies import (
    QUICK,
    cli,
    copied,
    current,
    editing,
    manifests,
    report,
    table,
    update,
    write_trial,
)


def check(study, asset, cohort, name):
    return current(study, asset, cohort).manifest.checks[name]


@pytest.fixture(scope="module")
def trained_on_a_matrix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix") / "study"
    write_trial(folder, "trial", seed=1, train={"treatment_benefit": QUICK})
    update(folder)
    return folder


@pytest.fixture
def matrices(trained_on_a_matrix, tmp_path):
    study = copied(trained_on_a_matrix, tmp_path / "study")
    return study, write_trial(study, "second", seed=2, validates="trial").matrix


def test_clean_cohorts_raise_no_alarm(finished):
    checks = [outcome for manifest in manifests(finished).values() for outcome in manifest.checks.values()]
    assert len(checks) > 8
    assert [outcome.text for outcome in checks if not outcome.passed] == []


def test_a_resaved_training_array_stops_the_validation_until_excluded(study):
    original = gzip.decompress((study / "cohorts/trial/cel/T011.CEL.gz").read_bytes())
    (study / "cohorts/second/cel/S003.CEL.gz").write_bytes(original)
    before = current(study, "predictions", "second").folder
    assert "'S003' is a duplicate of 'T011'" in cli(study, "run", status=1)
    assert current(study, "predictions", "second").folder == before
    with editing(study, "second") as cohort:
        cohort["exclude"] = {"S003": "also in training"}
    update(study)
    assert len(table(study, "predictions", "second")) == 89
    assert "also in training" in report(study, "second")


def test_a_copy_within_a_cohort_is_named_and_a_declared_replicate_passes(study):
    shutil.copy(study / "cohorts/second/cel/S001.CEL.gz", study / "cohorts/second/cel/S002.CEL.gz")
    update(study, "second", until="normalized_matrix")
    found = check(study, "normalized_matrix", "second", "distinct_samples")
    assert not found.passed
    assert "S001" in found.text
    with editing(study, "second") as cohort:
        cohort["data"]["replicates"] = [["S001", "S002"]]
    update(study, "second")
    found = check(study, "normalized_matrix", "second", "distinct_samples")
    assert found.passed
    assert "Technical replicates" in found.text
    assert table(study, "validation_reports", "second").set_index("metric")["value"]["patients"] == 89
    assert "a technical replicate of S001" in report(study, "second")


def test_a_bad_array_is_named_and_left_out_only_on_request(study):
    home = study / "cohorts/second"
    matrix = simulate_trial(patients=90, features=60, seed=2, prefix="S", interaction=3.0).matrix
    write_arrays(home, matrix, seed=2, bad_arrays=["S009"])
    update(study, "second", until="predictions")
    found = check(study, "normalized_matrix", "second", "array_quality")
    assert not found.passed
    assert "S009" in found.text
    assert "S009" in set(table(study, "predictions", "second")["sample"])
    with editing(study, "second") as cohort:
        cohort["data"]["outliers"] = "exclude"
    update(study)
    assert "S009" not in set(table(study, "predictions", "second")["sample"])
    assert "failed a quality check" in report(study, "second")
    cli(study, "promote", "trial")
    files = [home / "cel/S008.CEL.gz", home / "cel/S009.CEL.gz"]
    cli(study, "predict", "trial", *files, "--clinical", home / "clinical.csv", "-o", study / "new.csv")
    assert list(pd.read_csv(study / "new.csv")["quality"] == "ok") == [True, False]


def test_arm_confounded_with_batch_is_caught(matrices):
    study, _ = matrices
    with editing(study, "second") as cohort:
        cohort["clinical"]["batch"] = "Arm"
    update(study)
    assert not check(study, "validation_reports", "second", "no_batch_confounding").passed
    assert "the features cannot be told from the batch" in report(study, "second")
    assert "Treatment benefit: not tested" in report(study, "second")


@pytest.mark.parametrize("how", ["absent", "empty"])
def test_a_lacking_feature_is_an_error_and_never_imputed(matrices, how):
    study, matrix = matrices
    terms = table(study, "fitted_models", "trial").query("variant == 'clinical_kept' and coefficient != 0")["term"]
    feature = terms[terms.isin(matrix.index)].iloc[0]
    matrix.loc[feature] = np.nan
    (matrix.dropna() if how == "absent" else matrix).to_csv(study / "cohorts/second/expression.csv")
    with pytest.raises(InputError, match=f"lacks 1 of the model's .* '{feature}'"):
        update(study)


def signature(study):
    """Each feature's share of the weight, from the stored coefficients and the training matrix; the smallest first."""
    matrix = table(study, "normalized_matrix", "trial").set_index("feature")
    terms = table(study, "fitted_models", "trial").query("variant == 'clinical_kept' and kind == 'feature'")
    weights = terms.set_index("term")["coefficient"].abs().mul(matrix.std(axis=1)).dropna()
    return (weights / weights.sum()).sort_values()


def test_a_new_patients_imputed_weight_is_reported_and_past_the_limit_there_is_no_score(matrices):
    study, matrix = matrices
    cli(study, "promote", "trial", "--unvalidated")
    shares, new = signature(study), matrix[["S001", "S002", "S003"]].copy()
    assert shares.iloc[0] < 0.25 < shares.iloc[-1]
    command = ["predict", "trial", study / "new.csv", "--clinical", study / "cohorts/second/clinical.csv"]
    new.loc[shares.index[0], "S002"] = new.loc[shares.index[-1], "S003"] = np.nan
    new.to_csv(study / "new.csv")
    assert "Scored 2 of 3" in cli(study, *command, "-o", study / "scores.csv")
    scores = pd.read_csv(study / "scores.csv")
    small = f"imputed 1 of the model's {len(shares)} features: '{shares.index[0]}' ({shares.iloc[0]:.0%} of its weight)"
    assert list(scores["quality"][:2]) == ["ok", small]
    assert f"({shares.iloc[-1]:.0%} of its weight); no score" in scores["quality"][2]
    assert list(scores["score"].isna()) == list(scores["recommended"].isna()) == [False, False, True]
    new.loc[shares.index, "S002"] = np.nan
    new.to_csv(study / "new.csv")
    assert "features for 'S002'" in cli(study, *command, "-o", study / "scores.csv", status=1)


def test_a_validators_patient_whose_decisive_feature_was_imputed_is_left_out_by_name(matrices):
    study, matrix = matrices
    matrix.loc[signature(study).index[-1], "S003"] = np.nan
    matrix.to_csv(study / "cohorts/second/expression.csv")
    update(study)
    assert "'S003' got no score" in check(study, "predictions", "second", "model_features_measured").text
    assert set(matrix) - set(table(study, "predictions", "second")["sample"]) == {"S003"}
    assert table(study, "validation_reports", "second").set_index("metric")["value"]["patients"] == 89
    assert "lies on imputed features" in report(study, "second")


def test_a_shift_is_caught_and_centring_mends_it_for_later_samples_too(matrices):
    study, matrix = matrices
    home = study / "cohorts/second"
    update(study, until="predictions")
    unshifted = table(study, "predictions", "second")["score"]
    shifted = matrix.add(np.random.default_rng(0).normal(2, 1, len(matrix)), axis=0)
    matrix.add(1.2 * matrix.std(axis=1), axis=0).to_csv(home / "expression.csv")
    update(study, until="predictions")
    found = check(study, "predictions", "second", "no_shift_from_training")
    assert not found.passed
    assert "align: center" in found.text
    shifted.to_csv(home / "expression.csv")
    with pytest.raises(InputError, match=r"on another scale.*`align: center`"):
        update(study, until="predictions")
    with editing(study, "second") as cohort:
        cohort["data"]["align"] = "center"
    update(study)
    centred = table(study, "predictions", "second")["score"]
    assert check(study, "predictions", "second", "no_shift_from_training").passed
    assert np.ptp(centred - unshifted) < 1e-2

    shifted[["S005"]].to_csv(study / "one.csv")
    cli(study, "promote", "trial")
    cli(study, "predict", "second", study / "one.csv", "--clinical", home / "clinical.csv", "-o", study / "s.parquet")
    assert pd.read_parquet(study / "s.parquet")["score"][0] == centred[4]


def test_a_matrix_can_validate_a_model_of_cel_files(study):
    matrix = table(study, "normalized_matrix", "second")
    expected = table(study, "predictions", "second")["score"]
    matrix.to_parquet(study / "cohorts/second/matrix.parquet")
    with editing(study, "second") as cohort:
        cohort["data"] = {"kind": "matrix", "file": "matrix.parquet"}
    update(study)
    np.testing.assert_allclose(table(study, "predictions", "second")["score"], expected, atol=1e-12)
