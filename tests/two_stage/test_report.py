import pandas as pd
import pytest

from oncostrata.analyses.two_stage.report import main_figure, sections
from oncostrata.analyses.two_stage.report.wording import comparison_findings, equation, fitting_methods
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.reports import kit
from tests.two_stage.cohorts import QUICK, assess, cohort, outcome, simulate

ASSETS = (
    "filtered_features",
    "gas_factors",
    "decision_tree_index",
    "fitted_models",
    "cross_validation",
    "predictions",
    "validation_reports",
)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are built but not rasterised, which is most of a report's time."""
    monkeypatch.setattr(kit, "figure_png", lambda figure: b"")


def report(name, symbols=None):
    run = outcome(name)
    return sections(run.model, run.settings, run.tables, run.data.patients, symbols or {}, training=True)


def test_held_out_results_stand_apart_and_names_stay_text():
    parts = report("noise", dict.fromkeys(outcome("noise").model["features"], "<script>$\\x$"))
    for phrase in ("not shown to beat chance", "refitted in the same folds", "Other cut-offs", "Thin results"):
        assert phrase in parts.held_out
    for phrase in ("Not valid estimates", "Scree plot", "Rotated loadings", "CART on the selected", "Risk group by"):
        assert phrase in parts.in_sample
        assert phrase not in parts.held_out
    assert "Genes and scores fixed" not in parts.held_out
    assert "Odds ratio" in parts.model
    assert all(f"&lt;script&gt;{name}" in parts.in_sample for name in ("P0", "G"))
    assert "<script" not in parts.held_out + parts.in_sample + parts.model


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("no gene", ["No gene was both informative and significant"]),
        ("one gene", ["With one gene", "Firth"]),
        ("no split", ["the model has no index"]),
    ],
)
def test_thin_models_are_explained(name, phrases):
    model = report(name).model
    assert all(phrase in model for phrase in phrases)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(("patients", "phrase"), [(30, "The AUC was"), (1, "cannot test the classifier")])
def test_validation_cohort_has_no_in_sample_part(patients, phrase):
    run = outcome("planted")
    data = cohort(*(part[:patients] for part in simulate(5)))
    _, tables = assess(run.model, run.trained, data, QUICK, training=False)
    parts = sections(run.model, QUICK, tables, data.patients, {}, training=False)
    assert phrase in parts.held_out
    assert not parts.in_sample
    assert "without refitting" in parts.methods


@pytest.mark.parametrize(("name", "without"), [("planted", ()), ("no gene", ASSETS[1:4])])
def test_each_asset_has_a_figure_unless_it_is_empty(name, without):
    assert tuple(asset for asset in ASSETS if main_figure(asset, outcome(name).tables) is None) == without


@pytest.mark.parametrize(
    ("accuracies", "openings"),
    [
        ((0.9, 0.8, 1.0, 0.6), []),
        ((0.8, 0.8, 1.0, 0.6), ["A simpler method did as well"]),
        ((0.7, 0.8, 1.0, 0.6), ["A simpler method did better than the two-stage classifier (70.0%): lasso"]),
        ((0.5, 0.6, 1.0, 0.6), ["No method did better than always", "A simpler method did better"]),
    ],
)
def test_findings_of_the_comparison(accuracies, openings):
    methods = pd.DataFrame({"method": ["refitted", "lasso", "fixed", "larger_class"], "accuracy": accuracies})
    findings = comparison_findings(methods, "refitted")
    assert all(finding.startswith(opening) for finding, opening in zip(findings, openings, strict=True))


def test_methods_and_equation_follow_the_settings_and_the_model():
    text = fitting_methods(TwoStageSettings(reproducibility_filter=False, cutoff_counts=(3, 8), entry_p=0.07), "median")
    for phrase in ("No reproducibility filter", "3 patients in the negative class, 8", "p < 0.07", "training median"):
        assert phrase in text
    model = {"terms": ["intercept", "GAS3"], "coefficients": [-8.28, -1.7]}
    assert equation(model).endswith("= -8.2800 - 1.7000 \N{MULTIPLICATION SIGN} GAS3")
