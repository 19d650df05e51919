"""Public cohorts, in which few genes or none are the expected result."""

import numpy as np
import pandas as pd
import pytest

from oncostrata.methods.outcomes import Survival
from oncostrata.methods.survival import compare
from tests.treatment_benefit.pipeline import cohort, train


def test_jbr10_has_its_known_treatment_effect(shared):
    sheet = pd.read_csv(shared / "data/lung-jbr10/clinical.csv")
    columns = (sheet["OS Time"], sheet["OS Status"] == "Dead", sheet["Post Surgical Treatment"] == "ACT")
    time, event, treated = (column.to_numpy() for column in columns)
    found = compare(Survival(time, event, np.empty((len(time), 0))), treated)
    assert (found.patients, found.events + found.other_events) == (71, 60)
    assert (found.hazard_ratio, found.wald_p) == pytest.approx((0.796, 0.377), abs=5e-4)


def test_dcc_is_negative_although_followed_is_significant(shared):
    sheet = pd.read_csv(shared / "data/lung-dcc/clinical.csv")
    patients = sheet.assign(
        time_years=sheet["os_months"] / 12,
        event=sheet["os_status"] == 1,
        treated=sheet["adjuvant_chemo"] == 1,
        stage=sheet["stage"].map(lambda stage: {"I": "I", "Unknown": None}.get(stage, "later")),
    )
    matrix = pd.read_csv(shared / "data/lung-dcc/expression.csv.gz", index_col=0).dropna()
    run = train(cohort(matrix, patients, design="observational"))
    assert run.metric("in_sample_followed_log_rank_p") < 0.05
    assert run.tables["cross_validation/treatment_benefit_test"]["p"].item() > 0.05
    assert not run.evaluation.verdict.positive


def test_breast_taxane_fits_without_covariates(shared):
    sheet = pd.read_csv(shared / "data/breast-taxane/clinical.csv")
    patients = sheet.assign(time_years=sheet["years"], event=sheet["relapse"] == 1, treated=sheet["arm"] != "no taxane")
    matrix = pd.read_csv(shared / "data/breast-taxane/expression.csv.gz", index_col=0)
    run = train(cohort(matrix, patients, (), "observational"), permutations=0)
    assert (run.metric("patients"), run.metric("events")) == (614, 134)
    assert np.isfinite(run.tables["predictions/treatment_benefit"]["score"]).all()
