"""What the report's sections show, also when there is little to show."""

import pytest

from oncostrata.analyses.treatment_benefit import analysis
from oncostrata.analyses.treatment_benefit.report import main_figure, sections
from oncostrata.reports.kit import figure_png, p_value
from tests.treatment_benefit.pipeline import cohort, train, validate

ASSETS = ("filtered_features", "fitted_models", "cross_validation", "predictions", "validation_reports")


def report(run, symbols=None, *, training):
    return sections(run.model, run.settings, run.tables, run.data.patients, symbols or {}, training=training)


def test_a_training_report_keeps_in_sample_figures_apart_and_names_as_text(benefit_training):
    symbols = dict.fromkeys(analysis.features(benefit_training.model), "<script>$x^$")
    found = report(benefit_training, symbols, training=True)
    followed = p_value(benefit_training.metric("in_sample_followed_log_rank_p"))
    assert followed in found.in_sample
    assert "No evidence" in found.in_sample
    assert "Log-rank" not in found.held_out
    assert "Followed vs not followed" not in found.held_out
    assert "Followed vs not followed" in found.descriptive
    assert "after its exclusions" in found.held_out
    assert "95%" not in found.held_out.replace("curves with 95% bands", "")
    for part in (found.held_out, found.model):
        assert "&lt;script&gt;$x^$" in part
        assert "<script>" not in part
    assert all(feature in found.model for feature in symbols)
    assert "up to 19 times with treatment labels permuted" in found.methods
    assert "3-fold" in found.methods


def test_a_validation_report_has_the_wald_test_and_the_propensities(benefit_validation):
    found = report(benefit_validation, training=False)
    assert p_value(benefit_validation.evaluation.verdict.p) in found.held_out
    assert "Propensity overlap" in found.held_out
    assert not found.in_sample
    recommended = benefit_validation.tables["predictions/treatment_benefit"]["recommended"]
    assert f"recommended for {recommended.sum()} of {len(recommended)} patients" in found.groups
    assert "robust errors" in found.methods


def test_an_empty_model_and_a_cohort_of_one_still_report(benefit_trial):
    matrix, patients = benefit_trial.matrix, benefit_trial.patients
    trained = train(cohort(matrix, patients, (), "observational"), variant="clinical_only", permutations=0)
    assert (trained.evaluation.verdict.positive, trained.evaluation.verdict.p) == (False, None)
    assert "not tested" in trained.evaluation.verdict.sentence
    found = report(trained, training=True)
    assert "selected none" in found.model
    assert "No permutations were run" in found.held_out
    assert "not estimable" in found.in_sample
    assert main_figure("fitted_models", trained.tables) is None
    validated = validate(trained, cohort(matrix, patients.head(1), (), "observational", training=False))
    assert validated.evaluation.verdict.reading == "not_tested"
    assert "has no feature" in report(validated, training=False).held_out


@pytest.mark.parametrize("position", range(len(ASSETS)))
def test_each_asset_has_a_figure_from_the_tables_up_to_it(benefit_training, position):
    tables = {key: table for key, table in benefit_training.tables.items() if key.startswith(ASSETS[: position + 1])}
    assert figure_png(main_figure(ASSETS[position], tables)).startswith(b"\x89PNG")
    assert main_figure("gas_factors", tables) is None
