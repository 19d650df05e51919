import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from oncostrata.analyses.two_stage.analysis import filter_features
from oncostrata.methods.two_stage.genes import Moments, frequency_cutoffs, select_genes
from oncostrata.methods.two_stage.settings import TwoStageSettings
from tests.two_stage.cohorts import PLANTED, cohort, simulate
from tests.two_stage.references import reproducibility

SEEDS = st.integers(0, 10**6)
LABELS = np.arange(30) >= 12


def uneven_genes(seed, genes=40):
    random = np.random.default_rng(seed)
    return random.normal(0, 0.15, genes) + random.normal(size=(30, genes)) * random.lognormal(-1.4, 0.8, genes)


@given(SEEDS)
def test_filter_cuts_where_reproducibility_times_share_is_largest(seed):
    values = uneven_genes(seed)
    order = np.argsort(values.var(axis=0))
    curve = np.array([reproducibility(values[:, order[:kept]]) for kept in range(1, 41)])
    best = np.argmax(curve * np.arange(1, 41))

    result = Moments.of(values, LABELS).reproducibility()
    assert set(np.flatnonzero(result.kept)) == set(order[: best + 1])
    assert (result.before, result.after) == pytest.approx((curve[-1], curve[best]))


def test_filter_keeps_everything_when_genes_do_not_differ():
    values = uneven_genes(0)
    assert Moments.of(values - values.mean(axis=0), LABELS).reproducibility().kept.all()


@given(SEEDS, st.booleans(), st.sampled_from(["copy_number", "expression"]), st.sampled_from([0.05, 0.3, 1]))
def test_table_and_folds_select_the_genes_of_the_definition(seed, filtered, measures, significance):
    values = uneven_genes(seed, 200)
    settings = TwoStageSettings(reproducibility_filter=filtered, significance=significance, alterations="pooled")
    welch = ttest_ind(values[LABELS], values[~LABELS], equal_var=False)
    altered = np.abs(values - (np.median(values, axis=0) if measures == "expression" else 0)) > 0.3
    expected = ((altered[~LABELS].sum(axis=0) >= 4) != (altered[LABELS].sum(axis=0) >= 5)) & (
        welch.pvalue < significance
    )
    if filtered:
        expected &= Moments.of(values, LABELS).reproducibility().kept

    table = filter_features(cohort(values, LABELS, measures=measures), settings)["two_stage"]
    np.testing.assert_allclose(table[["t", "p"]].T, [welch.statistic, welch.pvalue], rtol=1e-8)
    np.testing.assert_array_equal(table["gains"] + table["losses"], altered.sum(axis=0))
    np.testing.assert_array_equal(table["kept"], expected)
    np.testing.assert_array_equal(select_genes(values, LABELS, settings.measuring(measures)), np.flatnonzero(expected))


def test_planted_genes_are_found_at_any_level_of_expression():
    values, labels = simulate(0)
    values[:, :PLANTED] *= 2
    settings = TwoStageSettings(reproducibility_filter=False)
    assert set(range(PLANTED)) <= set(select_genes(values / 1.5, labels, settings))
    from_median = settings.measuring("expression")
    genes = select_genes(values, labels, from_median)
    assert len(genes)
    np.testing.assert_array_equal(select_genes(values + np.arange(300) / 32, labels, from_median), genes)


def test_constant_genes():
    values = np.column_stack([np.full(30, 0.1), np.full(30, 0.7), 0.7 * LABELS, 0.3 * LABELS])
    table = filter_features(cohort(values, LABELS), TwoStageSettings(reproducibility_filter=False))["two_stage"]
    assert table["p"].tolist() == [1, 1, 0, 0]
    assert table["kept"].tolist() == [False, False, True, False]


def test_cutoffs():
    assert frequency_cutoffs(np.arange(1000) < 900, TwoStageSettings()) == (27, 243)
    assert frequency_cutoffs(LABELS, TwoStageSettings(cutoff_counts=(2, 7))) == (2, 7)
    assert frequency_cutoffs(LABELS, TwoStageSettings(cutoff_counts=(2, 7)), shift=-2) == (1, 5)
