"""The classifier on expression: gains and losses counted apart, and the chip's controls left out."""

from dataclasses import replace

import numpy as np

from oncostrata import TwoStageClassifier
from oncostrata.analyses.two_stage.analysis import cross_validate, filter_features
from oncostrata.analyses.two_stage.report import figures, tables
from tests.two_stage.cohorts import PLANTED, UNTESTED, cohort, outcome, simulate, train


def test_a_gene_that_is_high_in_one_class_and_low_in_the_other_is_found_in_expression_by_default():
    labels = np.arange(30) >= 15
    values = np.random.default_rng(0).normal(8, 0.05, (30, 6))
    values[:, 0] += 2 * labels
    data = cohort(values, labels, measures="expression")
    pooled, settings = UNTESTED.model_copy(update={"alterations": "pooled"}), UNTESTED
    assert not filter_features(data, pooled)["two_stage"]["informative"].any()
    model, stored = train(data, settings)
    first = stored["filtered_features/two_stage"].iloc[0]
    assert model["features"] == ["G0"]
    assert first[["frequent_in", "gains_negative", "gains_positive", "losses_negative"]].tolist() == ["both", 0, 15, 15]
    assert cross_validate(data, settings)["two_stage_sweep"]["genes"].tolist() == [1, 1]
    assert tables.coefficients(stored["fitted_models/two_stage"])["Odds ratio"].tolist() == ["", "not estimable"]


def test_controls_are_never_used():
    values, labels = simulate(0, genes=40)
    data = cohort(values, labels)
    data = replace(data, matrix=data.matrix.rename(index={f"G{number}": f"AFFX-{number}" for number in range(4)}))
    planted = {f"G{number}" for number in range(4, PLANTED)}
    assert set(train(data, UNTESTED)[0]["features"]) == planted
    without = cross_validate(replace(data, matrix=data.matrix[4:]), UNTESTED)
    assert all(table.equals(without[name]) for name, table in cross_validate(data, UNTESTED).items())
    classifier = TwoStageClassifier(reproducibility_filter=False).fit(data.matrix.T, labels)
    assert set(data.matrix.index[classifier.genes_]) == planted


def test_the_legend_counts_what_the_summary_counts():
    stored = outcome("noise").trained
    summary = stored["filtered_features/two_stage_summary"].iloc[0]
    legend = [text.get_text() for text in figures.gene_figure(stored["filtered_features/two_stage"]).legends[0].texts]
    assert summary["kept"] > 0
    assert legend[1:] == [f"informative ({summary['informative']})", f"of those, significant ({summary['kept']})"]
