from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from oncostrata.methods.outcomes import Labels, Survival

FIXTURES = Path(__file__).parents[1] / "fixtures"
PATIENTS = pd.read_csv(FIXTURES / "treatment_benefit" / "patients.csv")
R = dict(list(pd.read_csv(FIXTURES / "coexpression" / "outcomes.csv").groupby("name")["value"]))
SCORE = PATIENTS["g"].to_numpy()
EVENT = PATIENTS["event"].to_numpy(dtype=bool)
CLINICAL = PATIENTS[["age", "stage"]].to_numpy()

pytestmark = pytest.mark.parametrize("kind", ["survival", "labels"])


def outcome(kind, clinical=CLINICAL, event=EVENT):
    return Survival(PATIENTS["tied"].to_numpy(), event, clinical) if kind == "survival" else Labels(event, clinical)


@pytest.mark.parametrize(("suffix", "terms"), [("", 2), ("_alone", 0)])
def test_effects_and_residuals_equal_r(kind, suffix, terms):
    patients = outcome(kind, CLINICAL[:, :terms])
    effect = patients.effect(SCORE)
    found = [effect.coefficient, effect.standard_error, effect.lower, effect.upper]
    assert_allclose(found, R[f"{kind}_effect{suffix}"], atol=1e-7)
    assert_allclose(patients.contributions().residuals, R[f"{kind}_residuals{suffix}"], atol=1e-7)
    assert (effect.p, patients.effect(-SCORE).p) == (1, pytest.approx(2 * norm.cdf(found[0] / found[1])))


def test_covariates_beside_an_offset_equal_r(kind):
    fit = outcome(kind).fit_beside(0.7 * SCORE)
    assert_allclose([fit.intercept, *fit.coefficients], R[f"{kind}_beside_offset"], atol=1e-7)


def test_redundant_covariates_change_nothing(kind):
    patients = outcome(kind, np.column_stack([CLINICAL, 1 - CLINICAL[:, 1], np.full(len(SCORE), 0.1)]))
    assert patients.effect(SCORE).coefficient == pytest.approx(R[f"{kind}_effect"].iloc[0])
    assert_allclose(patients.contributions().residuals, R[f"{kind}_residuals"], atol=1e-7)


def test_what_is_not_estimable_has_p_one(kind):
    for effect in (
        outcome(kind).effect(np.zeros(len(SCORE))),
        outcome(kind).effect(CLINICAL[:, 0]),
        outcome(kind, event=np.zeros_like(EVENT)).effect(SCORE),
    ):
        assert np.isnan([effect.coefficient, effect.standard_error, effect.lower]).all()
        assert (effect.z, effect.p) == (0, 1)


def test_take_keeps_rows_together(kind):
    rows = np.arange(len(SCORE))[::-1]
    taken = outcome(kind).take(rows)
    assert len(taken) == len(rows)
    assert (taken.strata == EVENT[rows]).all()
    assert taken.effect(SCORE[rows]).coefficient == pytest.approx(R[f"{kind}_effect"].iloc[0])
