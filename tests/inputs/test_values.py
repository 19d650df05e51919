"""Small simulated studies whose values are not what they would be taken for, each with its right result."""

import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.checks.features import covariates_off_scale
from oncostrata.clinical.coding import code_clinical
from oncostrata.study.folder import load_study
from tests.platform.studies import copied, current, editing, table, update


@pytest.fixture
def fault(shared, tmp_path):
    def copy(name):
        study = copied(shared / "faults/inputs" / name, tmp_path / name)
        for path in (study, *study.rglob("*")):
            path.chmod(0o700)
        return study

    return copy


def metrics(study, cohort):
    return table(study, "validation_reports", cohort).set_index("metric")["value"]


def change_column(path, column, change):
    sheet = pd.read_csv(path)
    sheet.assign(**{column: change(sheet[column])}).to_csv(path, index=False)


def test_a_validator_with_ages_in_days_gets_no_figure_until_they_are_years(fault):
    study = fault("age-in-days-in-validator")
    both_ranges = r"The age is on another scale: it lies within \d{5} to \d{5} here, and was within \d\d to \d\d in"
    with pytest.raises(InputError, match=both_ranges):
        update(study)
    assert current(study, "predictions", "gdc") is None
    validator, training = (load_study(study).cohort(name) for name in ("gdc", "train"))
    (problem,) = covariates_off_scale(validator, *(code_clinical(each).patients for each in (validator, training)))
    assert "The age is on another scale" in problem.cause
    change_column(study / "cohorts/gdc/clinical.csv", "age_at_diagnosis", lambda days: days / 365.25)
    update(study)
    assert (table(study, "predictions", "gdc")["risk_group"] == "high").sum() == 34
    found = metrics(study, "gdc")[["c_index", "added_c_index", "predicted_risk", "brier_score"]]
    assert list(found) == pytest.approx([0.773, 0.126, 0.759, 0.205], abs=5e-4)


def test_genes_that_are_constant_in_a_validator_are_not_measured(fault):
    study = fault("constant-genes-in-validator")
    matrix = pd.read_csv(study / "cohorts/valid/matrix.csv", index_col=0)
    constant = set(matrix.index[matrix.nunique(axis=1) == 1])
    with pytest.raises(InputError, match="lacks 6 of the model's 8 features") as refusal:
        update(study)
    assert len(constant) == 6
    assert all(repr(gene) in str(refusal.value) for gene in constant)
    with editing(study, "valid") as cohort:
        cohort["data"]["min_coverage"] = 0.1
    update(study, until="predictions")
    assert set(table(study, "predictions", "valid", "absent")["feature"]) == constant
