"""A simulated study whose validator's patients live three times as long, and respond less often, than training's."""

import re

import numpy as np
import pandas as pd
import pytest

from oncostrata import PrognosisModel, load_model
from oncostrata.analyses.prognosis.patient import risk_limits
from oncostrata.analyses.regression.scoring import parts
from tests.platform.studies import cli, copied, due, editing, report, table, update
from tests.regression import cohorts

CLINICAL = cohorts.CLINICAL | {"label": cohorts.CLINICAL["label"] | {"name": "remission"}}
HOSTILE = "../<b>S2-0"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("paper") / "study", {"outer_folds": 3}
    X, y = cohorts.simulate(1, 220)
    y["part"] = np.where(np.arange(220) < 200, "in", "out")
    keys = {"train": {"prognosis": settings, "response": settings}, "gene_sets": "sets.gmt"}
    home = cohorts.write(folder, "trial", X, y, clinical=CLINICAL | {"only": {"part": ["in"]}}, **keys)
    others = [f"gene{number}" for number in range(20, 30)]
    (home / "sets.gmt").write_text("\t".join(["module", "", *cohorts.MODULE]) + "\n" + "\t".join(["rest", "", *others]))
    X, y = (each.rename({"S2-0": HOSTILE}) for each in cohorts.simulate(2, 200))
    y = y.assign(time=3 * y["time"], label=y["label"] * (X[cohorts.MODULE].mean(axis=1) > 5.4 + np.arange(200) % 2))
    cohorts.write(folder, "second", X, y, clinical=CLINICAL, validates="trial")
    update(folder)
    cli(folder, "promote", "trial")
    return folder


@pytest.fixture
def study(built, tmp_path):
    return copied(built, tmp_path / "study")


def predict(study, output, *options, cohort="trial"):
    home = study / "cohorts/second"
    printed = cli(
        study, "predict", cohort, home / "matrix.csv", "--clinical", home / "clinical.csv", "-o", output, *options
    )
    return pd.read_csv(output), printed


def text(page):
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def test_the_report_has_a_papers_tables(built):
    page = text(report(built, "trial"))
    assert "trial (training) second Patients 200 200" in page
    assert "the features predict remission beyond" in page
    assert re.search(r"\d+% at high risk, \d+% at intermediate risk and \d+% at low risk", page)
    assert "S1-210" not in page
    for heading in ("Each term alone", "differ between subgroups", "hazards proportional", "Reporting checklist"):
        assert heading in page
    terms = table(built, "validation_reports", "trial", "prognosis_regression").set_index(["model", "term"])
    for term, truth in {"age": 0.03, "stage=late": 0.8, "feature score": 1}.items():
        assert terms["lower"]["multivariable", term] < truth < terms["upper"]["multivariable", term]
    assert np.isnan(terms["p"]["multivariable", "feature score"])
    for name in ("prognosis", "response"):
        sets = table(built, "validation_reports", "trial", f"{name}_gene_sets")
        assert list(sets["gene_set"][sets["family_wise_p"] <= 0.05]) == ["module"]


def test_names_subgroups_and_gene_sets_change_only_the_report(study):
    with editing(study, "trial") as trial:
        trial["clinical"] |= {"subgroups": ["age"], "label": cohorts.CLINICAL["label"]}
    (study / "cohorts/trial/sets.gmt").write_text("other\t\tgene1\n")
    recomputed = update(study)
    assert {asset for asset, _ in recomputed} <= {"validation_reports", "meta_analysis"}
    assert table(study, "validation_reports", "second", "prognosis_subgroups")["level"][0].startswith("up to 6")
    assert not due(study)


def test_every_table_is_exported_under_its_number(built, tmp_path):
    cli(built, "figures", "trial", "-o", tmp_path / "out")
    page, captions = report(built, "trial"), pd.read_csv(tmp_path / "out/captions.csv").set_index("figure")["caption"]
    assert re.findall(r"<code>(table-\d+)</code>", page) == [stem for stem in captions.index if "table" in stem]
    stem = captions.index[captions.fillna("").str.contains("beside its validators")].item()
    assert f"<code>{stem}</code>). The training cohort beside its validators" in page
    assert list(pd.read_csv(tmp_path / f"out/{stem}.csv")["second"][:1]) == ["200"]


def test_risks_that_did_not_hold_say_so_wherever_they_are_printed(built, tmp_path):
    scores, printed = predict(built, tmp_path / "scores.csv")
    assert scores["absolute_risks"].str.match("prognosis: did not hold in second.*response: did not hold").all()
    for told in (printed, cli(built, "models"), cli(built, "pack", "trial", "-o", tmp_path / "model.zip")):
        assert "The absolute risks of prognosis did not hold in second" in told
    assert "Caveat: the absolute risks of prognosis did not hold in second" in text(report(built, "trial"))
    assert "did not hold in this cohort" in report(built, "second")


@pytest.mark.parametrize("options", [[], ["--slope"]])
def test_recalibration_mends_the_risks_and_keeps_the_scores_and_the_evidence(study, tmp_path, options):
    before = predict(study, tmp_path / "before.csv")[0]
    version = cli(study, "recalibrate", "second", *options).split()[1]
    assert "Validated externally" in cli(study, "promote", "trial", version)
    after = predict(study, tmp_path / "after.csv", cohort="second")[0]
    observed = table(study, "validation_reports", "second").query("metric == 'observed_risk'")
    risks = [1 - after["prognosis_survival_5y"].mean(), after["response_probability"].mean()]
    assert ((observed["lower"] < risks) & (risks < observed["upper"])).all()
    assert 1 - before["prognosis_survival_5y"].mean() > observed["upper"].iloc[0] + 0.1
    assert after["prognosis_score"].equals(before["prognosis_score"])
    assert "recalibrated in second, and have not been checked" in after["absolute_risks"][0]
    assert f"recalibrated from {before['model_version'][0]}" in cli(study, "models")
    assert not due(study)
    cli(study, "prune")
    cli(study, "audit")
    cli(study, "forget", "S2-7", "--yes")
    assert cli(study, "models").count("learnt from a patient who was erased") == 1
    assert predict(study, tmp_path / "erased.csv")[0]["response_probability"].equals(after["response_probability"])


def test_a_validator_without_events_shows_that_the_risks_did_not_hold_even_after_recalibration(study):
    X, y = cohorts.simulate(4, 30)
    cohorts.write(study, "third", X, y.assign(event=0, time=6.0), clinical=CLINICAL, validates="trial")
    update(study)
    cli(study, "recalibrate", "second")
    assert re.search(r"prognosis did not hold in third .\d+% predicted and 0% .* recalibrated", cli(study, "models"))
    assert "needs 10 events" in cli(study, "recalibrate", "third", status=1)


def test_only_a_current_validator_recalibrates(study):
    assert "validates no model" in cli(study, "recalibrate", "trial", status=1)
    with editing(study, "second") as second:
        second["exclude"] = ["S2-5"]
    assert "oncostrata run second" in cli(study, "recalibrate", "second", status=1)


def test_each_patient_gets_a_page_from_the_study_and_from_a_pack(study, tmp_path):
    home = study / "cohorts/second"
    cli(study, "pack", "trial", "-o", tmp_path / "model.zip")
    pd.read_csv(home / "matrix.csv", index_col=0).iloc[:, :2].to_csv(home / "matrix.csv")
    scores = predict(study, tmp_path / "scores.csv", "--pages", tmp_path / "pages")[0]
    load_model(tmp_path / "model.zip").score(
        home / "matrix.csv", clinical=home / "clinical.csv", pages=tmp_path / "again"
    )
    pages, again = (
        {path.name: path.read_text() for path in (tmp_path / name).iterdir()} for name in ("pages", "again")
    )
    assert pages == again
    assert sorted(pages) == ["1-.._b_S2-0.html", "2-S2-1.html"]
    assert "<b>S2-0" not in pages["1-.._b_S2-0.html"]
    page = text(pages["2-S2-1.html"])
    assert f"{1 - scores['prognosis_survival_5y'][1]:.0%} (" in page
    assert f"remission is {scores['response_probability'][1]:.0%} (" in page
    for words in ("research use only", "did not hold in second", "It leaves out", "in validation (second): positive"):
        assert words in page
    files = [home / "matrix.csv", "--clinical", home / "clinical.csv", "-o", tmp_path / "scores.csv"]
    assert "not an empty folder" in cli(study, "predict", "trial", *files, "--pages", tmp_path / "pages", status=1)


def test_the_parts_of_a_score_add_up_and_the_module_is_one_of_them():
    X, y = cohorts.simulate(3, 200)
    model = PrognosisModel(covariates=cohorts.COVARIATES).fit(X, y[["time", "event"]])
    found = parts(model.locked_, X.drop(columns=cohorts.COVARIATES).T, X.reset_index())
    np.testing.assert_allclose(found.sum(axis=1), model.decision_function(X), atol=1e-10)
    assert found[found.std().idxmax()].corr(X[cohorts.MODULE].mean(axis=1)) > 0.95


def test_a_patients_interval_covers_their_true_risk():
    covered = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(220, 60))).add_prefix("gene")
        truth = X @ rng.normal(0, 0.8 / 60**0.5, 60)
        life, seen = rng.exponential(6 * np.exp(-truth)), rng.uniform(3, 10, 220)
        model = PrognosisModel().fit(
            X[:200], pd.DataFrame({"time": np.minimum(life, seen), "event": life < seen})[:200]
        )
        for score, risk in zip(model.decision_function(X[200:]), -np.expm1(-5 / 6 * np.exp(truth[200:])), strict=True):
            _, lower, upper = risk_limits(model.locked_, {"score": score}, 5)
            covered.append(lower <= risk <= upper)
    assert 0.9 <= np.mean(covered) <= 0.98
