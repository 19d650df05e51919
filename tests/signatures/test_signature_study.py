"""A given signature in simulated studies, against lifelines, scikit-learn and the planted truth."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from sklearn.linear_model import LogisticRegression

from oncostrata._support.errors import InputError
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from oncostrata.study.folder import load_study
from oncostrata.study.watching import signature as files_digest
from tests.platform.packs import assert_scores_as_predict
from tests.platform.studies import cli, copied, due, editing, report, table, update
from tests.regression.cohorts import CLINICAL, COVARIATES, curves, simulate, write

WEIGHTS = {"gene0": 2.0, "gene1": 1.0, "gene2": 1.0, "gene30": -0.5}
FILE = "Gene symbol,Coefficient\n" + "".join(f"{gene},{weight}\n" for gene, weight in WEIGHTS.items()) + "ABSENT,3\n"
TRAINING, SECOND = simulate(1), simulate(2)
for _, y in (TRAINING, SECOND):
    y["arm"] = np.arange(len(y)) % 2
WITH_ARM = CLINICAL | {"treatment": {"column": "arm", "treated": [1], "control": [0]}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signatures")
    (folder / "published.csv").write_text(FILE)
    train = {
        # The filter would keep one gene, if it applied.
        "prognosis": {"signature": {"file": "../../published.csv"}, "max_features": 1, "outer_folds": 3},
        "response": {"signature": {"weights": WEIGHTS, "reverse": True}, "outer_folds": 3},
        "treatment_benefit": {"signature": {"weights": WEIGHTS}, "fold_draws": 1},
    }
    write(folder, "first", *TRAINING, clinical=WITH_ARM, design="randomised", train=train)
    write(folder, "second", *SECOND, clinical=WITH_ARM, design="randomised", validates="first")
    update(folder)
    return folder


def metrics(study, cohort, analysis):
    rows = table(study, "validation_reports", cohort, "metrics").query("analysis == @analysis")
    return rows.set_index("metric", verify_integrity=True)["value"]


def verdict(study, cohort, analysis):
    return table(study, "validation_reports", cohort, "verdicts").set_index("analysis").loc[analysis]


def design(X):
    """g by the training cohort's means and spreads, and the covariates."""
    genes = TRAINING[0][list(WEIGHTS)]
    total, own = ((each[list(WEIGHTS)] - genes.mean()) / genes.std() @ pd.Series(WEIGHTS) for each in (genes, X))
    return pd.DataFrame({"g": own / total.std(), "age": X["age"] - 62, "late": (X["stage"] == "late") * 1.0})


def cox(columns, y):
    fit = CoxPHFitter().fit(columns.join(y[["time", "event"]]), "time", "event", fit_options={"precision": 1e-12})
    return fit.summary


@pytest.mark.parametrize(("cohort", "data"), [("first", TRAINING), ("second", SECOND)])
def test_prognosis_is_judged_by_the_wald_test_of_the_weighted_sum(study, cohort, data):
    columns, y = design(data[0]), data[1]
    expected, found = cox(columns.join(curves(columns["age"], 4)), y).loc["g"], metrics(study, cohort, "prognosis")
    assert found["effect"] == pytest.approx(expected["coef"], abs=1e-4)
    assert found["added_p"] == pytest.approx(expected["p"], rel=1e-2)
    assert found["c_index_features"] == pytest.approx(concordance_index(y["time"], -columns["g"], y["event"]))
    assert found["signature_coverage"] == pytest.approx(4.5 / 7.5)
    assert (found["random_signatures"], found["signature_features"]) == (1000, 4)
    assert found["random_signatures_p"] < 0.05
    assert verdict(study, cohort, "prognosis")["positive"]
    assert "1,000 random signatures" in verdict(study, cohort, "prognosis")["basis"]


def test_the_locked_model_is_the_unpenalised_fit(study):
    columns = design(TRAINING[0])
    expected = (columns - columns.mean()) @ cox(columns, TRAINING[1])["coef"]
    assert table(study, "predictions", "first", "prognosis")["score"].to_numpy() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("cohort", "data"), [("first", TRAINING), ("second", SECOND)])
def test_a_signature_that_points_the_wrong_way_is_never_turned_round(study, cohort, data):
    knots = {"first": 3, "second": 4}[cohort]  # Four terms need 60 patients of the rarer class, and the first has 54.
    columns = design(data[0]).assign(g=lambda each: -each["g"]).join(curves(data[0]["age"], knots))
    expected = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cholesky").fit(columns, data[1]["label"])
    found = metrics(study, cohort, "response")
    assert found["effect"] == pytest.approx(expected.coef_[0, 0], abs=1e-4)
    assert found["effect"] < -0.5
    assert found["added_p"] > 0.99
    assert found["random_signatures_p"] == 1
    assert not verdict(study, cohort, "response")["positive"]
    terms = table(study, "fitted_models", "first", "response").set_index("term")["coefficient"]
    assert np.sign(terms[list(WEIGHTS)]).tolist() == [-1, -1, -1, 1]
    assert "It was not turned round" in report(study, cohort)


@pytest.mark.parametrize(("cohort", "data"), [("first", TRAINING), ("second", SECOND)])
def test_benefit_is_the_interaction_with_treatment(study, cohort, data):
    columns, half = design(data[0]).join(curves(data[0]["age"], 3)), data[1]["arm"] - 0.5
    expected = cox(columns.join(columns.mul(half, axis=0).add_prefix("arm_")).assign(arm=half), data[1]).loc["arm_g"]
    found = metrics(study, cohort, "treatment_benefit")
    assert found["effect"] == pytest.approx(expected["coef"], abs=1e-4)
    assert found["interaction_z"] == pytest.approx(expected["z"], abs=1e-3)
    assert found["random_signatures"] == 1000


def test_one_sample_alone_gets_its_score(study):
    version = table(study, "fitted_models", "first", "models")["model_version"][0]
    model, X = Registry(Store(study / "store"), "first").model(version).locked(), SECOND[0]
    patients = table(study, "clinical_table", "second", "patients").iloc[[7]]
    scores = model.score_matrix(X.drop(columns=COVARIATES).iloc[[7]].T, patients).tables
    for name in ("prognosis", "response", "treatment_benefit"):
        assert scores[name]["score"].item() == pytest.approx(table(study, "predictions", "second", name)["score"][7])


def test_a_packed_signature_needs_no_file_and_names_none(study, tmp_path):
    home = copied(study, tmp_path / "study") / "cohorts/first"
    files, sheet = [home / "matrix.csv"], home / "clinical.csv"
    assert_scores_as_predict(tmp_path / "study", "first", files, sheet, tmp_path, private=["../../published.csv"])


def test_check_and_the_report_show_the_columns_and_the_coverage(study):
    for text in (cli(study, "check", "first"), report(study, "first").replace("&#39;", "'")):
        assert "from the column 'Gene symbol' of published.csv, and its weights from 'Coefficient'" in text
        assert "measures 4 of the signature's 5 genes, which carry 60.0% of its weight" in text
    assert "ABSENT" in report(study, "second")


def test_a_stated_minimum_of_coverage_is_enforced(study, tmp_path):
    folder = copied(study, tmp_path / "study")
    with editing(folder, "first") as content:
        content["data"]["min_coverage"] = 1
    assert "It lacks 'ABSENT', and `min_coverage` is 1" in cli(folder, "check", "first", status=1)
    with pytest.raises(InputError, match="`min_coverage` is 1"):
        update(folder, "first", until="filtered_features")


def test_the_file_is_a_source(study, tmp_path):
    folder = copied(study, tmp_path / "study")
    file, before = folder / "published.csv", files_digest(load_study(folder), "first")
    assert not due(folder)
    with pytest.raises(InputError, match="overwrite an input"):
        load_study(folder).require_not_a_source(file)
    file.write_text(FILE.replace("2.0", "2.25"))
    assert files_digest(load_study(folder), "first") != before
    trained = {(asset, "first") for asset in ("filtered_features", "fitted_models", "cross_validation")}
    judged = {(asset, cohort) for asset in ("predictions", "validation_reports") for cohort in ("first", "second")}
    assert due(folder) >= trained | judged
    assert not {asset for asset, _ in due(folder)} & {"clinical_table", "raw_intensities", "normalized_matrix"}
    assert "published.csv" in cli(folder, "audit", status=1)
    update(folder, "first", until="cross_validation")
    old, new = (table(each, "cross_validation", "first", "prognosis")["feature_score"] for each in (study, folder))
    assert not np.allclose(old, new)


def test_rescaling_a_validator_ignores_its_imputed_values(tmp_path):
    (X, y), plain = simulate(3), {key: CLINICAL[key] for key in ("file", "sample", "time", "event")}
    X.iloc[:10, 0] = np.nan
    train = {"prognosis": {"signature": {"weights": {"gene0": 1}}, "outer_folds": 2}}
    write(tmp_path, "first", *TRAINING, clinical=plain, train=train)
    write(tmp_path, "second", X, y, clinical=plain, validates="first")
    with editing(tmp_path, "second") as content:
        content["data"]["align"] = "scale"
    update(tmp_path, "second")
    gene = X[["gene0"]].dropna()
    expected = cox((gene - gene.mean()) / gene.std(), y)["coef"].item()
    assert metrics(tmp_path, "second", "prognosis")["effect"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"signature": {"weights": {"TP53": 1}}}, "None of the signature's genes is among the features"),
        ({"signature": {"weights": {"gene0": 0}}}, "No gene has a weight other than zero"),
        ({"signature": {"weights": {"gene0": 1}, "file": "a.csv"}}, "both `file` and `weights`"),
        ({"signature": {"weights": {"gene0": 1}}, "learner": "lasso"}, "takes the place of a learner"),
        ({"signature": {"file": "absent.csv"}}, "absent.csv"),
        ({"signature": {}}, "The signature has no genes"),
    ],
)
def test_check_names_what_is_wrong(tmp_path, settings, message):
    write(tmp_path, "first", *TRAINING, train={"prognosis": settings})
    assert message in cli(tmp_path, "check", status=1)
