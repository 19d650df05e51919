"""Stratified, clustered and curved fits against R's, on the simulated cohort that validation/design.R wrote."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oncostrata.analyses.outcomes import modelled
from oncostrata.evaluation.evidence import ExternalEvidence, Validation
from oncostrata.methods.covariates import Covariate, encode
from oncostrata.methods.effect import Effect
from oncostrata.methods.measures import c_index
from oncostrata.methods.outcomes import Benefit, Design, Labels, Survival
from oncostrata.methods.penalised import penalised_path
from oncostrata.methods.splines import spline_knots
from oncostrata.methods.survival import compare

FOLDER = Path(__file__).parents[1] / "fixtures" / "design"
TABLE, R = pd.read_csv(FOLDER / "simulated.csv"), json.loads((FOLDER / "r.json").read_text())
TIME, G, AGE = TABLE["time"].to_numpy(), TABLE["g"].to_numpy(), TABLE[["age"]].to_numpy()
EVENT, LABEL, TREATED = (TABLE[name].to_numpy(bool) for name in ("event", "label", "treated"))
BATCHES = Design(AGE, TABLE["batch"].to_numpy())
PATIENTS = Design(AGE, TABLE["batch"].to_numpy(), TABLE["patient"].to_numpy())
CURVED = Design(encode([Covariate("age", knots=spline_knots(AGE[:, 0], 4))], TABLE), TABLE["batch"].to_numpy())


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("cox_stratified", Survival(TIME, EVENT, BATCHES)),
        ("cox_clustered", Survival(TIME, EVENT, PATIENTS)),
        ("cox_curved", Survival(TIME, EVENT, CURVED)),
        ("logistic_stratified", Labels(LABEL, BATCHES)),
        ("logistic_clustered", Labels(LABEL, PATIENTS)),
        ("benefit_stratified", Benefit(Survival(TIME, EVENT, BATCHES), TREATED)),
    ],
)
def test_an_effect_and_its_error_are_rs(name, outcome):
    effect = outcome.effect(G)
    assert [effect.coefficient, effect.standard_error] == pytest.approx(R[name], abs=1e-6)


def test_a_cohorts_table_gives_the_same_curved_model():
    table = TABLE.drop(columns="patient").rename(columns={"time": "time_years"})
    effect = modelled(table, ["event"], ["age"])[1].effect(G)
    assert [effect.coefficient, effect.standard_error] == pytest.approx(R["cox_curved"], abs=1e-6)


def test_measures_stay_within_batches():
    assert c_index(G, TIME, EVENT, BATCHES) == pytest.approx(R["c_index"], abs=1e-9)
    assert compare(Survival(TIME, EVENT, BATCHES), TREATED).log_rank_p == pytest.approx(R["log_rank_p"], abs=1e-8)


def test_a_level_without_events_gets_the_likelihood_ratio_and_its_profile_interval():
    effect = Survival(TIME, EVENT, BATCHES).effect(TABLE["rare"].to_numpy(float))
    assert (effect.estimate, effect.lower) == (-np.inf, -np.inf)
    assert [effect.z**2, effect.upper] == pytest.approx(R["separated"], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("cox_ridge", Survival(TIME, EVENT, BATCHES)),
        ("cox_lasso", Survival(TIME, EVENT, BATCHES)),
        ("logistic_lasso", Labels(LABEL, BATCHES)),
    ],
)
def test_stratified_penalised_fits_are_glmnets(name, outcome):
    features, penalty = TABLE.filter(like="x").to_numpy(), name.split("_")[1]
    path = penalised_path(features, outcome, penalty=penalty, lambdas=R["lambdas"])
    np.testing.assert_allclose(path.features, R[name], atol=1e-4)


def test_the_common_effect_is_metafors():
    effects = map(Effect, R["pool"]["effects"], R["pool"]["errors"])
    pooled = ExternalEvidence([Validation("any", 100, effect.z, effect) for effect in effects]).pooled
    assert [pooled.coefficient, pooled.lower, pooled.upper] == pytest.approx(R["pool"]["common"], abs=1e-8)
