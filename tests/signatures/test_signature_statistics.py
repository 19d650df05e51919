"""The test of a given signature under noise, its rank among random ones, and the library's estimators."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.stats import binom
from sklearn.base import clone

from oncostrata import PrognosisModel, ResponseModel, TreatmentBenefitModel
from oncostrata._support.errors import InputError
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.outcomes import Benefit, Labels, Survival
from oncostrata.methods.random_signatures import rank_among_random
from tests.regression.cohorts import COVARIATES, MODULE, simulate

WEIGHTS = dict.fromkeys(MODULE, 1.0)


def survival(rng, log_hazard):
    failure, censoring = rng.exponential(np.exp(-log_hazard)), rng.exponential(2, len(log_hazard))
    return np.minimum(failure, censoring), failure < censoring


def is_five_percent(count, runs):
    low, high = binom.interval(0.999, runs, 0.05)
    return low <= count <= high


@pytest.mark.parametrize("analysis", ["prognosis", "response", "benefit"])
def test_under_noise_one_signature_in_forty_is_positive(analysis):
    """The genes go with a covariate that decides the outcome, and for benefit are prognostic too."""
    rng, positive, runs = np.random.default_rng(1), 0, 600
    for _ in range(runs):
        clinical = rng.normal(size=(120, 1))
        matrix = pd.DataFrame(rng.normal(size=(3, 120)) + clinical.T, list("abc"))
        signature = GivenSignature.standardised(pd.Series({"a": 2, "b": 1, "c": -1}), matrix)
        score, risk = signature.score(signature.values(matrix)), 0.7 * clinical[:, 0]
        if analysis == "prognosis":
            effect = Survival(*survival(rng, risk), clinical).effect(score)
        elif analysis == "response":
            effect = Labels(rng.logistic(size=120) < risk, clinical).effect(score)
        else:
            treated = rng.random(120) < 0.5
            patients = Benefit(Survival(*survival(rng, risk + 0.5 * score - 0.4 * treated), clinical), treated)
            effect = patients.effect(score)
        positive += effect.p <= 0.05
    low, high = binom.interval(0.999, runs, 0.025)
    assert low <= positive <= high


def test_a_random_signature_that_was_given_its_best_direction_stands_out_one_time_in_twenty():
    """One process moves every gene and the hazard, so that most sets are prognostic."""
    rng, stands_out, significant, runs = np.random.default_rng(2), 0, [], 300
    for run in range(runs):
        process = rng.normal(size=100)
        values = rng.normal(size=(201, 100)) + rng.normal(size=(201, 1)) * process
        contributions = Survival(*survival(rng, process), np.empty((100, 0))).contributions()
        score = values[0] * np.sign(values[0] @ contributions.residuals)
        ranking = rank_among_random(score, np.ones(1), values[1:], contributions, seed=run)
        stands_out += ranking.p <= 0.05
        significant.append(np.mean(np.abs(ranking.random_z) > 1.96))
    assert is_five_percent(stands_out, runs), stands_out
    assert np.mean(significant) > 0.5


def test_random_signatures_ignore_the_features_units():
    rng = np.random.default_rng(3)
    values, contributions = rng.normal(size=(30, 60)), Labels(rng.random(60) < 0.5, np.empty((60, 0))).contributions()
    first, second = (
        rank_among_random(values[0], np.array([2.0, -1, 1]), each[1:], contributions, seed=0).random_z
        for each in (values, 8 + values * rng.uniform(0.1, 9, (30, 1)))
    )
    assert first == pytest.approx(second)


@pytest.mark.parametrize(("others", "size", "sets"), [(0, 3, 0), (6, 1, 0), (55, 50, 0), (25, 1, 25), (8, 3, 56)])
def test_a_small_matrix_gives_each_set_once_or_no_comparison(others, size, sets):
    rng = np.random.default_rng(4)
    contributions = Labels(rng.random(50) < 0.5, np.empty((50, 0))).contributions()
    ranking = rank_among_random(
        rng.normal(size=50), np.ones(size), rng.normal(size=(others, 50)), contributions, seed=0
    )
    assert len(ranking.random_z) == len(set(ranking.random_z)) == sets
    assert np.isnan(ranking.p) == (sets == 0)


@pytest.fixture(scope="module")
def trial():
    """A high value of gene0 takes the treatment's benefit away."""
    rng = np.random.default_rng(5)
    X, treated = pd.DataFrame(rng.normal(8, 2, (300, 30))).add_prefix("gene"), rng.random(300) < 0.5
    time, event = survival(rng, ((treated - 0.5) * (0.4 * (X["gene0"] - 8) - 0.3)).to_numpy())
    return X, pd.DataFrame({"time": time, "event": event, "treated": treated})


def test_the_benefit_model_is_the_cox_model_with_an_interaction(trial):
    X, y = trial
    model = clone(TreatmentBenefitModel(signature={"gene0": 1})).fit(X, y)
    half, gene = y["treated"] - 0.5, (X["gene0"] - X["gene0"].mean()) / X["gene0"].std()
    fit = CoxPHFitter().fit(y[["time", "event"]].assign(arm=half, gene=gene, both=half * gene), "time", "event")
    expected = fit.params_["arm"] + fit.params_["both"] * gene
    assert model.decision_function(X) == pytest.approx(expected.to_numpy(), abs=1e-3)
    assert model.validate(X, y).coefficient == pytest.approx(fit.params_["both"], abs=1e-3)
    assert model.cross_validate(X, y, fold_draws=1)[1] < 0.001
    assert model.set_params(signature={"gene0": -1}).cross_validate(X, y, fold_draws=1)[1] > 0.999


def test_a_signature_of_benefit_ranks_first_in_its_direction(trial):
    X, y = trial
    patients = Benefit(
        Survival(y.iloc[:, 0].to_numpy(), y.iloc[:, 1].to_numpy(), np.empty((len(y), 0))), y.iloc[:, 2].to_numpy()
    )
    values = X.to_numpy().T
    assert rank_among_random(values[0], np.ones(1), values[1:], patients.contributions(), seed=0).as_strong == 0


def test_every_form_of_the_parameter_gives_the_weighted_sums_ranking(tmp_path):
    X, y = simulate(1)
    X, y, file = X.drop(columns=COVARIATES), y[["time", "event"]], tmp_path / "signature.csv"
    pd.Series(WEIGHTS, name="weight").to_csv(file, index_label="gene")
    expected = concordance_index(y["time"], -(X[MODULE] / X[MODULE].std()).sum(axis=1), y["event"])
    reversed_twice = {"weights": -pd.Series(WEIGHTS), "reverse": True}
    for signature in (WEIGHTS, pd.Series(WEIGHTS), file, str(file), {"file": file, "weight": "weight"}, reversed_twice):
        assert clone(PrognosisModel(signature=signature)).fit(X, y).score(X, y) == pytest.approx(expected)


def test_the_response_model_warns_of_lost_genes_and_finds_the_rest():
    X, y = simulate(1)
    model = ResponseModel(signature=WEIGHTS | {"absent": 1, "flat": 1}, covariates=COVARIATES)
    with pytest.warns(UserWarning, match="6 of the signature's 8 genes.*'absent', 'flat'"):
        assert model.cross_validate(X.assign(flat=3.0), y["label"], outer_folds=3)[1] < 0.001


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"signature": {"gene0": "high"}}, "signature.weights.gene0 is 'high'"),
        ({"signature": {"gene0": np.nan}}, "finite"),
        ({"signature": ["gene0"]}, "signature is"),
        ({"signature": {"gene0": 1, "copy": -1}}, "weights cancel"),
        ({"signature": {"gene0": 0}}, "other than zero"),
        ({"signature": WEIGHTS, "learner": "lasso"}, "takes the place of a learner"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    X, y = simulate(1)
    with pytest.raises(InputError, match=message):
        PrognosisModel(covariates=COVARIATES, **parameters).fit(X.assign(copy=X["gene0"]), y[["time", "event"]])
