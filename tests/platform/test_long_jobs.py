"""What `init`, `check` and `run` say of a long job. No test reads a clock."""

import re
from dataclasses import replace

import pytest
import yaml

from oncostrata.analyses.treatment_benefit.spec import SPEC
from oncostrata.simulation.trial import simulate_trial
from oncostrata.study import plugins
from oncostrata.study.durations import Cost, Work, forecast, spoken
from tests.platform.studies import QUICK, cli, editing, update, write_trial


def said(name, patients, features, *, cores=2, **keys):
    spec = plugins.ANALYSES[name]
    return forecast(name, spec.cost, spec.settings(**keys), patients=patients, features=features, cores=cores)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.2, "1 second"),
        (47, "50 seconds"),
        (100, "2 minutes"),
        (1380, "20 minutes"),
        (9e3, "2 hours"),
        (1e6, "12 days"),
    ],
)
def test_times_are_rounded(seconds, words):
    assert spoken(seconds) == words


def test_cores_share_the_work_and_only_a_worthwhile_setting_is_named():
    cost = Cost(
        lambda settings, patients, features: Work(2 * patients, 120 * settings.permutations + settings.n_lambdas, True),
        lambda settings: {"n_lambdas": 2, "permutations": 19, "alpha": 0.1},
    )
    text = forecast("it", cost, SPEC.settings(), patients=600, features=1, cores=4)
    assert text == (
        "it takes about 5 minutes to fit and up to about 50 minutes for its verdict, on 4 cores. "
        "In all it would take 15 minutes with `permutations: 19`."
    )
    on_a_cluster = forecast("it", cost, SPEC.settings(), patients=600, features=1, cores=None)
    assert "20 minutes to fit and up to about 3 hours for its verdict, of one core's time" in on_a_cluster


@pytest.mark.parametrize("name", ["treatment_benefit", "two_stage", "prognosis", "response"])
def test_a_small_job_is_passed_over_and_a_large_one_gets_valid_settings(name):
    assert said(name, 60, 100) == ""
    settings = re.findall(r"`(.*?)`", said(name, 5_000, 20_000))
    assert settings
    for setting in settings:
        plugins.ANALYSES[name].settings(**yaml.safe_load(setting))


def test_each_layer_is_another_cross_validation_and_each_member_a_fold():
    spec = plugins.ANALYSES["prognosis"]
    plain, layers, pool = (
        spec.cost.in_parts(*parts).work(spec.settings(), 3000, 5000).verdict for parts in ((1, 0), (4, 0), (1, 3))
    )
    assert layers / plain == pytest.approx(5, rel=0.1)
    assert pool / plain < 0.3


def test_a_long_sheet_of_few_markers_is_no_long_job():
    assert said("prognosis", 50_000, 20) == ""


def test_a_given_signature_is_no_long_job():
    assert said("treatment_benefit", 5_000, 20_000, signature={"weights": {"ESR1": 1}}) == ""


def test_the_permutations_proposed_can_still_reach_alpha():
    assert "`permutations: 99`" in said("two_stage", 1_000, 20_000, alpha=0.01, permutations=999)


def test_check_speaks_of_a_long_job_alone(tmp_path):
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": QUICK})
    write_trial(tmp_path, "second", seed=2, validates="trial")
    (tmp_path / "study.yaml").write_text("compute: {threads: 1}")
    assert " takes about " not in cli(tmp_path, "check")
    with editing(tmp_path, "trial") as content:
        content["train"]["treatment_benefit"] = {"permutations": 100_000}
    (line,) = re.findall("treatment_benefit takes about .*", cli(tmp_path, "check"))
    assert "on 1 core." in line
    assert "`learner: coexpression`" in line


def test_run_says_it_once_and_only_with_work_to_do(tmp_path, monkeypatch):
    cost = Cost(lambda settings, patients, features: Work(2 * patients, 10 * features))
    monkeypatch.setitem(plugins.ANALYSES, SPEC.name, replace(SPEC, cost=cost))
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": {"learner": "coexpression"}})
    (tmp_path / "study.yaml").write_text("compute: {threads: 1}")
    update(tmp_path, until="filtered_features")
    expected = "treatment_benefit takes about 3 minutes to fit and about 10 minutes for its verdict, on 1 core."
    assert expected in cli(tmp_path, "check")
    assert cli(tmp_path, "run").count(f"In trial, {expected}") == 1
    assert expected not in cli(tmp_path, "run")


@pytest.mark.parametrize(("patients", "proposed"), [(200, "{learner: lasso}"), (201, "{learner: lasso, folds: 10}")])
def test_init_writes_folds_for_a_large_cohort(tmp_path, patients, proposed):
    trial = simulate_trial(patients=patients, features=60, seed=0)
    trial.matrix.to_csv(tmp_path / "expression.csv")
    trial.sheet.to_csv(tmp_path / "clinical.csv", index=False)
    cli(tmp_path, "init", "trial")
    assert proposed in (tmp_path / "cohorts/trial/cohort.yaml").read_text()


def test_a_setting_that_would_be_refused_is_not_proposed():
    assert "`learner: coexpression`" in said("treatment_benefit", 1_000, 20_000)
    with_efron = said("treatment_benefit", 1_000, 20_000, ties="efron")
    assert "`learner" not in with_efron
    assert "`permutations" in with_efron
