from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.score_test import score_test
from oncostrata.methods.coexpression import (
    build_dictionary,
    coexpressed_groups,
    feature_contributions,
    fit_coexpression,
)
from oncostrata.methods.coexpression.components import principal_components
from oncostrata.methods.coexpression.weights import weigh
from oncostrata.methods.contributions import Adjustment
from oncostrata.methods.outcomes import Benefit, Labels, Survival

KINDS = ["survival", "labels", "benefit", "observational"]


def simulate(kind, seed, patients=400, genes=60, effect=1.0):
    """Modules of ten genes, of which the first has ``effect``; one covariate has 0.5, and treatment -0.4."""
    rng = np.random.default_rng(seed)
    modules = rng.standard_normal((patients, genes // 10 + 1))
    features = 8 + (1 + np.arange(genes) % 3) * (
        modules[:, np.arange(genes) // 10] + rng.normal(0, 0.7, (patients, genes))
    )
    clinical = rng.normal(5, 1, (patients, 1))
    signal, risk = effect * modules[:, 0], 0.5 * (clinical[:, 0] - 5)
    if kind == "labels":
        return features, Labels(rng.random(patients) < expit(risk + signal - 1), clinical), signal
    treated = rng.random(patients) < (expit(2 * risk) if kind == "observational" else 0.5)
    lifetime = rng.exponential(np.exp(-risk - (signal if kind == "survival" else (treated - 0.5) * (signal - 0.4))))
    time, event = lifetime.clip(max=2), lifetime < 2
    if kind == "survival":
        return features, Survival(time, event, clinical), signal
    return features, Benefit(Survival(time, event, clinical), treated, kind == "observational"), signal


def marked(outcome, marks):
    if isinstance(outcome, Benefit):
        return replace(outcome, outcome=marked(outcome.survival, marks))
    return (
        Labels(marks, outcome.design) if isinstance(outcome, Labels) else Survival(outcome.time, marks, outcome.design)
    )


def fit(features, outcome, executor=SERIAL):
    return fit_coexpression(features, outcome, seed=0, executor=executor)


def run_test(features, outcome, executor=SERIAL, **options):
    dictionary = build_dictionary(features, executor=executor)
    contributions = feature_contributions(dictionary, outcome, seed=0)
    return score_test(dictionary, contributions, **({"seed": 0} | options), executor=executor)


@pytest.mark.parametrize("kind", KINDS)
def test_planted_effects_are_recovered(kind):
    features, outcome, signal = simulate(kind, 1, patients=3000)
    model = fit(features, outcome)
    assert set(model.genes.positions) <= set(range(10))
    assert np.corrcoef(model.genes.part(features), signal)[0, 1] > 0.95
    assert model.genes.slope == pytest.approx(1, abs=0.2)
    assert_allclose([model.genes.score(features).mean(), model.genes.score(features).std()], [0, 1], atol=1e-9)
    if isinstance(outcome, Benefit):
        assert_allclose(model.linear_predictor(features, outcome.clinical).mean(), -0.4, atol=0.15)
        assert_allclose([*model.covariates.coefficients, model.covariates.main_effects[0]], 0, atol=0.15)
        assert model.covariates.main_effects[1] == pytest.approx(0.5, abs=0.1)
    else:
        assert_allclose(model.covariates.coefficients, 0.5, atol=0.15)
        assert_allclose(model.linear_predictor(features, outcome.clinical).mean(), -(kind == "labels"), atol=0.15)


@pytest.mark.parametrize("kind", KINDS)
def test_the_score_test_names_the_planted_genes(kind):
    test = run_test(*simulate(kind, 2)[:2])
    assert test.p == 1 / 1000
    assert test.statistic > test.draws.max()
    assert (test.z[:10] > 0).all()
    assert_array_equal(np.flatnonzero(test.family_wise_p <= 0.01), np.arange(10))


@pytest.mark.parametrize("kind", KINDS)
def test_null_p_values_are_uniform(kind):
    tests = [run_test(*simulate(kind, seed, 80, 30, 0)[:2], draws=99, seed=seed) for seed in range(100)]
    for p in (np.array([test.p for test in tests]), np.array([test.family_wise_p.min() for test in tests])):
        assert (p <= 0.05).sum() <= 12
        assert p.mean() == pytest.approx(0.5, abs=0.1)


def test_the_dictionary_follows_its_definition():
    features = simulate("survival", 3, 50, 600)[0]
    dictionary = build_dictionary(features)
    standardised = (features - features.mean(axis=0)) / features.std(axis=0)
    correlations = np.corrcoef(features.T)
    neighbourhoods = standardised @ (np.sign(correlations) * (np.abs(correlations) - 3.3 / np.sqrt(50)).clip(0))
    expected = np.hstack([standardised, neighbourhoods / neighbourhoods.std(axis=0)])
    assert_allclose(dictionary.columns(slice(1200)).T, expected, atol=1e-4)
    chosen = np.arange(dictionary.size)
    weights = np.random.default_rng(0).standard_normal(dictionary.size)
    assert_allclose(
        standardised @ dictionary.to_genes(chosen, weights), weights @ dictionary.columns(chosen), atol=1e-3
    )


def test_z_follows_its_definition():
    features, outcome, _ = simulate("survival", 4, 100)
    contributions = outcome.contributions()
    design, root = np.column_stack([np.ones(100), outcome.clinical]), np.sqrt(contributions.variances)[:, None]
    adjusted = features - design @ np.linalg.lstsq(root * design, root * features)[0]
    u, v = contributions.residuals, contributions.variances
    variances = (u**2 / 3 + 2 / 3 * v * (u @ u) / v.sum()) @ adjusted**2
    assert_allclose(run_test(features, outcome).z, u @ adjusted / np.sqrt(variances), atol=1e-4)


@pytest.mark.parametrize("genes", [30, 600])
def test_components_are_those_of_the_singular_value_decomposition(genes):
    features, outcome, _ = simulate("labels", 14, 80, genes)
    dictionary, adjustment = build_dictionary(features), Adjustment.of(outcome.contributions())
    components, shares = principal_components(dictionary, adjustment)
    roots = np.sqrt(adjustment.shares)
    _, values, vectors = np.linalg.svd(adjustment.of_columns(dictionary.columns(slice(genes))) * roots)
    assert len(shares) == min(genes, 78)
    assert_allclose(shares[::-1], values[: len(shares)] ** 2 / (values**2).sum(), atol=1e-6)
    assert_allclose(np.abs(components[-1] * roots), np.abs(vectors[0]), atol=1e-4)


def test_a_signal_spread_over_all_genes_is_found_though_no_gene_is():
    found = named = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        features = rng.standard_normal((150, 60))
        label = rng.random(150) < expit(features.sum(axis=1) * 1.5 / np.sqrt(60))
        test = run_test(features, Labels(label, np.empty((150, 0))), draws=199)
        found, named = found + (test.p <= 0.05), named + (test.family_wise_p.min() <= 0.05)
    assert found >= named + 4


def test_pruning_keeps_the_score_with_no_gene_to_spare():
    features, outcome, _ = simulate("survival", 5, 150, 700, 0.5)
    whole = weigh(build_dictionary(features), outcome.contributions(), outcome.strata, np.random.default_rng(0)).score
    genes = fit(features, outcome).genes
    fewer = features[:, genes.positions[:-1]] @ genes.coefficients[:-1]
    assert np.corrcoef(fewer, whole)[0, 1] < 0.99 <= np.corrcoef(genes.part(features), whole)[0, 1]


def test_noise_gets_no_slope_from_being_fitted():
    slopes = np.array([fit(*simulate("survival", seed, 100, 200, 0)[:2]).genes.slope for seed in range(30)])
    assert (slopes == 0).sum() >= 10
    assert slopes.mean() < 0.12


@pytest.mark.parametrize("kind", ["survival", "benefit"])
def test_workers_change_nothing(kind):
    features, outcome, _ = simulate(kind, 6, 150, 1100)
    with ThreadPoolExecutor(3) as pool:
        tests = [run_test(features, outcome, executor) for executor in (SERIAL, None, pool)]
        models = [fit(features, outcome, executor) for executor in (SERIAL, None, pool)]
    for test, model in zip(tests[1:], models[1:], strict=True):
        assert_array_equal(test.draws, tests[0].draws)
        assert_array_equal(test.z, tests[0].z)
        assert_array_equal(model.genes.coefficients, models[0].genes.coefficients)


def test_rows_of_a_dictionary_give_a_model_of_those_patients():
    features, outcome, _ = simulate("survival", 7)
    dictionary, training = build_dictionary(features), np.arange(400) % 5 > 0
    genes = fit(dictionary[training], outcome.take(training)).genes
    assert_allclose(genes.means, features[training][:, genes.positions].mean(axis=0))
    assert_allclose(genes.score(dictionary[~training]), genes.score(features[~training]))
    refitted = fit(features[training], outcome.take(training)).genes
    assert np.corrcoef(genes.score(features), refitted.score(features))[0, 1] > 0.98


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("genes", [1, 2, 7])
def test_a_few_markers_beside_useless_ones(kind, genes):
    features, outcome, _ = simulate(kind, 8, genes=genes)
    features = np.column_stack([features, np.full(400, 0.1), 3 * outcome.clinical])
    test = run_test(features, outcome)
    assert test.p < 0.01
    assert_array_equal([test.z[-2:], test.family_wise_p[-2:]], [[0, 0], [1, 1]])
    assert 0 < len(fit(features, outcome).genes.positions) <= genes


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_to_learn_from(kind):
    features, outcome, _ = simulate(kind, 9, 40)
    without_events = marked(outcome, np.zeros(40, dtype=bool))
    for case in ((features[:, :0], outcome), (np.full((40, 3), 0.1), outcome), (features, without_events)):
        assert run_test(*case).p == 1
        assert not fit(*case).genes.score(case[0]).any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("patients", "events"), [(4, 2), (9, 3), (60, 1), (60, 2)])
def test_few_events_give_finite_results(kind, patients, events):
    features, outcome, _ = simulate(kind, 10, patients, effect=0)
    outcome = marked(outcome, np.arange(patients) < events)
    model, test = fit(features, outcome), run_test(features, outcome)
    assert np.isfinite([*model.genes.part(features), *model.covariates.coefficients, *test.z, *test.draws]).all()
    assert 0 < test.p <= 1


def test_units_do_not_matter():
    features, outcome, _ = simulate("labels", 11)
    rescaled = 1e6 + features * np.geomspace(1e-3, 1e3, 60) * (-1) ** np.arange(60)
    assert_allclose(fit(rescaled, outcome).genes.part(rescaled), fit(features, outcome).genes.part(features), atol=1e-4)


def test_bad_input_is_refused():
    features, outcome, _ = simulate("labels", 12, 30)
    with pytest.raises(InputError, match="0 draws"):
        run_test(features, outcome, draws=0)
    features[3, 4] = np.nan
    with pytest.raises(InputError, match="missing"):
        fit(features, outcome)


def test_groups_are_the_planted_modules():
    features = simulate("survival", 13, genes=30)[0] * (-1) ** np.arange(30)
    assert_array_equal(coexpressed_groups(np.column_stack([features, np.ones(400)])), np.arange(31) // 10)
    assert len(coexpressed_groups(features[:, :0])) == 0
