"""Short panels and comparisons of learners, on simulated cohorts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata import InputError, PrognosisModel, TreatmentBenefitModel
from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.multiplicity import holm
from oncostrata.methods.measures import c_index
from oncostrata.methods.panel import ASSAY_ERROR, forward_selection
from oncostrata.simulation.trial import simulate_trial
from tests.platform.studies import cli, copied, current, due, editing, report, table, update
from tests.regression import cohorts


@given(st.integers(0, 10_000))
def test_forward_selection_is_that_of_refitting_every_candidate(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(25, 3)) @ rng.normal(size=(3, 12)) + 0.5 * rng.normal(size=(25, 12))
    target, chosen = columns @ rng.normal(size=12), []
    # An error of its own in each column is a further row that only that column has.
    noisy = np.vstack([columns, np.diag(np.sqrt(ASSAY_ERROR) * np.linalg.norm(columns, axis=0))])
    padded = np.append(target, np.zeros(12))
    for _ in range(5):
        others = [column for column in range(12) if column not in chosen]
        chosen.append(min(others, key=lambda each: np.linalg.lstsq(noisy[:, [*chosen, each]], padded)[1].item()))
    assert forward_selection(columns, target, 5) == chosen


def test_a_panel_of_noise_is_at_chance_in_patients_whom_it_did_not_see():
    held_out, in_sample = [], []
    for seed in range(12):
        X, y = cohorts.simulate(seed, effect=0)
        X, y, model = X.drop(columns=cohorts.COVARIATES), y[["time", "event"]], PrognosisModel(panel=5)
        found, _ = model.cross_validate(X, y, outer_folds=5, executor=SERIAL)
        held_out.append(c_index(found.score[0], *y.to_numpy().T))
        in_sample.append(model.fit(X, y).score(X, y))
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.035)
    assert np.mean(in_sample) > 0.58


def test_a_rule_of_benefit_is_cut_to_a_panel_too():
    trial = simulate_trial(patients=200, features=60, seed=1, interaction=2.0)
    X, y = trial.matrix.T, trial.patients.set_index("sample")[["time_years", "event", "treated"]]
    full, short = (TreatmentBenefitModel(learner="coexpression", panel=size).fit(X, y) for size in (None, 3))
    assert len(short.selected_features_) == 3 < len(full.selected_features_)
    assert np.corrcoef(full.decision_function(X), short.decision_function(X))[0, 1] > 0.85
    with pytest.raises(InputError, match="lasso chooses its own size"):
        TreatmentBenefitModel(panel=3).fit(X, y)


def test_holms_p_values_are_those_of_r():
    # p.adjust(c(0.04, 0.01, 0.03, 0.6), "holm")
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])).tolist() == pytest.approx([0.09, 0.04, 0.09, 0.6])


PLANTED = {"name": "planted", "signature": {"weights": {"gene0": 1, "gene1": 1, "gene20": 0.1, "gene31": 0.1}}}
COMPARED = ["blocks", "ridge", "elastic_net", PLANTED]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("panel"), {"panel": 3, "folds": 3, "outer_folds": 4}
    train = {"prognosis": settings | {"compare": COMPARED}, "response": settings | {"compare": ["lasso"]}}
    cohorts.write(folder, "trial", *cohorts.simulate(0, 150), train=train)
    update(folder)
    return folder


def test_the_comparison_has_each_model_as_it_would_be_on_its_own(built):
    found = table(built, "validation_reports", "trial", "prognosis_comparison").set_index("model")
    metrics = table(built, "validation_reports", "trial").query("analysis == 'prognosis'").set_index("metric")["value"]
    assert list(found.index) == ["blocks, panel of 3", "blocks", "ridge", "elastic_net", "planted", "covariates alone"]
    assert found["c_index"].iloc[[0, -1]].tolist() == metrics[["c_index", "c_index_clinical"]].tolist()
    assert found["difference"].tolist() == pytest.approx(found["c_index"] - metrics["c_index"])
    assert found["upper"]["covariates alone"] < 0
    X, y = cohorts.simulate(0, 150)
    ridge = PrognosisModel(learner="ridge", folds=3, covariates=cohorts.COVARIATES)
    alone, _ = ridge.cross_validate(X, y[["time", "event"]], outer_folds=4)
    assert found["c_index"]["ridge"] == pytest.approx(c_index(alone.score[0], *y[["time", "event"]].to_numpy().T))
    assert "auc" in table(built, "validation_reports", "trial", "response_comparison")
    assert "planted: The training cohort measures every gene" in report(built, "trial")


def test_the_curve_of_sizes_passes_through_the_locked_panel_and_ends_at_the_full_model(built):
    sizes = table(built, "validation_reports", "trial", "prognosis_panel").set_index("model")["c_index"]
    compared = table(built, "validation_reports", "trial", "prognosis_comparison")["c_index"]
    assert [sizes["3"], sizes["all"]] == pytest.approx(compared[:2].tolist())
    assert "How short can the panel be?" in report(built, "trial")


def test_a_new_patient_needs_only_the_panel_and_the_formula_gives_their_score(built, tmp_path):
    terms = table(built, "fitted_models", "trial", "prognosis").set_index("term").query("kind == 'feature'")
    needed = {*terms.index, *table(built, "fitted_models", "trial", "response").query("kind == 'feature'")["term"]}
    assert len(terms) == 3
    assert set(terms.index[:2]) <= set(cohorts.MODULE)
    X = cohorts.simulate(5, 2)[0].assign(age=60, stage="late")
    X.iloc[0, :6] += 6
    X[sorted(needed)].T.rename_axis("gene").to_csv(tmp_path / "new.csv")
    X[cohorts.COVARIATES].to_csv(tmp_path / "sheet.csv")
    cli(built, "pack", "trial", "-o", tmp_path / "model.zip")
    files = [tmp_path / "model.zip", tmp_path / "new.csv", "--clinical", tmp_path / "sheet.csv"]
    cli(None, "score", *files, "-o", tmp_path / "scores.csv")
    parts = X[terms.index].clip(terms["lower_limit"], terms["upper_limit"], axis=1) @ terms["coefficient"]
    assert np.diff(pd.read_csv(tmp_path / "scores.csv")["prognosis_score"]) == pytest.approx(np.diff(parts))


def test_a_signature_that_was_there_before_the_model_is_compared_however_like_it(tmp_path):
    published = {"name": "published", "signature": {"weights": dict.fromkeys(cohorts.MODULE, 1)}}
    settings = {"outer_folds": 3, "compare": [published]}
    cohorts.write(tmp_path, "trial", *cohorts.simulate(1, 200), train={"prognosis": settings})
    update(tmp_path)
    assert "published" in set(table(tmp_path, "validation_reports", "trial", "prognosis_comparison")["model"])


def test_a_comparison_changes_no_model_and_takes_no_signature_that_was_learnt_here(built, tmp_path):
    study = copied(built, tmp_path / "study")
    with editing(study, "trial") as cohort:
        cohort["train"]["prognosis"]["compare"] = ["coexpression"]
    assert due(study) == {("cross_validation", "trial"), ("validation_reports", "trial")}
    terms = table(study, "fitted_models", "trial", "prognosis").query("kind == 'feature'")
    own = {"name": "own", "signature": {"weights": dict(zip(terms["term"], terms["coefficient"], strict=True))}}
    with editing(study, "trial") as cohort:
        cohort["train"]["prognosis"]["compare"] = [own]
    with pytest.raises(InputError, match="learnt from these patients"):
        update(study)
    assert current(study, "fitted_models", "trial").manifest == current(built, "fitted_models", "trial").manifest


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(
            ({key: 15}, "Did you mean 'panel'?")
            for key in ("max_genes", "n_genes", "n_features", "panel_size", "top_k")
        ),
        ({"max_feature": 15}, "Did you mean 'max_features'?"),
        ({"compare": ["ridge", "ridge"]}, "Two models would be called 'ridge'"),
        ({"compare": ["forest"]}, "'elastic_net'"),
        ({"panel": 3, "signature": PLANTED["signature"]}, "not cut to a panel"),
    ],
)
def test_a_mistake_is_named(tmp_path, settings, message):
    cohorts.write(tmp_path, "trial", *cohorts.simulate(0, 20), train={"prognosis": settings})
    assert message in cli(tmp_path, "check", status=1)
