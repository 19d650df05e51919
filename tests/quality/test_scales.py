"""Validators and new patients on another scale than training's. The cohorts are simulated."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.analyses.cautions import covariate_ranges
from oncostrata.model.comparable import numbers_off_scale
from oncostrata.model.summaries import COVARIATE_RANGES, rounded
from tests.platform.studies import cli, copied, current, editing, table, update
from tests.regression.cohorts import COVARIATES, simulate, write

X, Y = simulate(2, 60)
GENES = X.columns.difference(COVARIATES)
RNG = np.random.default_rng(0)
AGES, SIZES, BURDENS = RNG.uniform(35, 80, 200), RNG.lognormal(3.2, 0.6, 200), RNG.lognormal(1, 1.5, 200)


def judged(training, new):
    ranges = covariate_ranges(pd.DataFrame({"x": training}), ["x"])
    patients = pd.DataFrame({"sample": map(str, range(len(new))), "x": new})
    return numbers_off_scale(patients, rounded({COVARIATE_RANGES: ranges})[COVARIATE_RANGES])


@pytest.mark.parametrize(
    ("values", "factor"), [(AGES, 12), (AGES, 365.25), (AGES * 365.25, 1 / 365.25), (SIZES, 0.1), (SIZES / 10, 10)]
)
def test_a_cohort_in_another_unit_is_found(values, factor):
    assert "on another scale" in str(judged(values[:150], factor * values[150:]).problems[0])


@pytest.mark.parametrize(("unit", "other"), [(1, 12), (1, 365.25), (365.25, 1), (12, 1)])
def test_one_patient_in_another_unit_is_found_alone(unit, other):
    found = judged(AGES * unit, [50 * other])
    assert (found.problems, len(found.patients)) == ([], 1)


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (AGES[AGES < 55], AGES[AGES > 70] + 15),
        (AGES[AGES > 65], AGES[AGES < 45] - 15),
        (SIZES[:100], 2 * SIZES[100:]),
        (BURDENS[:100], BURDENS[100:]),
        ([1, 2, 3, 5], [0] * 20),
    ],
    ids=["older", "younger", "larger", "long tail", "zeros"],
)
def test_other_patients_in_the_same_unit_pass(training, new):
    assert judged(training, new).in_a_validator() == []


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scales") / "study"
    write(folder, "first", *simulate(1), train={"prognosis": {"folds": 3, "outer_folds": 3}})
    update(folder, until="predictions")
    cli(folder, "pack", "first", "-o", folder.with_name("model.zip"))
    return folder


@pytest.fixture
def study(trained, tmp_path):
    return copied(trained, tmp_path / "study")


def validate(study, values, align="none"):
    write(study, "second", values, Y.loc[values.index], validates="first")
    with editing(study, "second") as cohort:
        cohort["data"]["align"] = align
    update(study, "second", until="predictions")
    return current(study, "predictions", "second").manifest.checks["no_shift_from_training"]


def scored(trained, folder, values):
    home = write(folder, "new", values, Y.loc[values.index])
    return load_model(trained.with_name("model.zip")).score(home / "matrix.csv", clinical=home / "clinical.csv")


@pytest.mark.parametrize("factor", [2.5, 1 / np.log2(10)])
def test_another_spread_stops_a_centred_validator_until_it_is_scaled(study, factor):
    stretched = X.assign(**factor * X[GENES])
    for align in ("none", "center"):
        with pytest.raises(InputError, match=r"spread is .* times that in training.*`align: scale`"):
            validate(study, stretched, align)
        assert current(study, "predictions", "second") is None
    assert validate(study, stretched, "scale").result == "not tested"
    scores = table(study, "predictions", "second")["score"]
    validate(study, X, "scale")
    np.testing.assert_allclose(scores, table(study, "predictions", "second")["score"], atol=1e-9)


def test_older_patients_validate_and_an_age_in_months_does_not(study):
    assert validate(study, X.assign(age=X["age"] + 20)).result == "passed"
    with pytest.raises(InputError, match=r"S2-0: age is 736, and was within 45 to 80"):
        validate(study, X.assign(age=[736, *X["age"][1:]]))


def test_a_few_patients_cannot_be_aligned(study):
    with pytest.raises(InputError, match="needs at least 10 patients"):
        validate(study, X[:9], "center")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (X.assign(age=365.25 * X["age"]), "The age is on another scale"),
        (X.assign(**3 * X[GENES] - 2 * X[GENES].mean()), "spread is"),
        (X.assign(**X[GENES] - X[GENES].mean()), "mean lies"),
        (X.assign(gene0=0.0)[:6], "one value in every sample, so were not measured: 'gene0'"),
        (X.assign(**X[GENES[:20]].mean()), "one value in every sample"),
    ],
    ids=["days", "wider", "centred", "zeros", "filled with means"],
)
def test_a_batch_of_new_patients_on_another_scale_is_refused(trained, tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        scored(trained, tmp_path, values)


@pytest.mark.parametrize("wrong", [X.assign(age=12 * X["age"]), X.assign(**X[GENES] - 8)], ids=["months", "centred"])
def test_one_new_patient_on_another_scale_gets_no_score_and_the_others_keep_theirs(trained, tmp_path, wrong):
    right, alone = scored(trained, tmp_path, X[:12]), scored(trained, tmp_path, wrong[:1])
    mixed = scored(trained, tmp_path, pd.concat([wrong[:1], X[1:12]]))
    for scores in (alone, mixed):
        assert pd.isna(scores["prognosis_score"][0])
        assert "no score, since that is not on the training cohort's scale" in scores["quality"][0]
    np.testing.assert_allclose(mixed["prognosis_score"][1:], right["prognosis_score"][1:], atol=1e-12)
