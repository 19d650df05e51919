"""Small simulated studies whose values are not what they would be taken for, each with its right result."""

import shutil

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.checks.study import check_cohort
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, current, editing, table, update, with_ridge


def metrics(study, cohort):
    return table(study, "validation_reports", cohort).set_index("metric")["value"]


def checked(study, cohort):
    """All that `check` says of a cohort, and its counts."""
    found = check_cohort(load_study(study), cohort)
    return " ".join(map(str, [*found.problems, *found.warnings, *found.notes])), found.counts


def normalized(study, cohort):
    update(study, cohort, until="normalized_matrix")
    return table(study, "normalized_matrix", cohort).set_index("feature")


def change_column(path, column, change):
    sheet = pd.read_csv(path)
    sheet.assign(**{column: change(sheet[column])}).to_csv(path, index=False)


def test_a_validator_with_ages_in_days_gets_no_figure_until_they_are_years(fault):
    study = with_ridge(fault("inputs/age-in-days-in-validator"))
    both_ranges = r"The age is on another scale: it lies within \d{5} to \d{5} here, and was within \d\d to \d\d in"
    with pytest.raises(InputError, match=both_ranges):
        update(study)
    assert current(study, "predictions", "gdc") is None
    assert "The age is on another scale" in cli(study, "check", status=1)
    change_column(study / "cohorts/gdc/clinical.csv", "age_at_diagnosis", lambda days: days / 365.25)
    update(study)
    assert (table(study, "predictions", "gdc")["risk_group"] == "high").sum() == 34
    found = metrics(study, "gdc")[["c_index", "added_c_index", "predicted_risk", "brier_score"]]
    assert list(found) == pytest.approx([0.773, 0.126, 0.759, 0.205], abs=5e-4)


def test_genes_that_are_constant_in_a_validator_are_not_measured(fault):
    study = fault("inputs/constant-genes-in-validator")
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


def test_a_column_of_ages_in_two_units_is_refused_with_its_lines(fault):
    study = with_ridge(fault("inputs/age-in-two-units"))
    sheet = study / "cohorts/train/clinical.csv"
    lines = ", ".join(map(str, np.flatnonzero(pd.read_csv(sheet)["age"] < 120) + 2))
    with pytest.raises(InputError, match=f"lines {lines}, column 'age': The values seem to be in two units: 110 lie"):
        update(study)
    change_column(sheet, "age", lambda ages: ages.where(ages < 120, ages / 365.25))
    update(study, until="fitted_models")
    coefficients = table(study, "fitted_models", "train").set_index("term")["coefficient"]
    assert coefficients["age"] == pytest.approx(0.0254, abs=5e-4)


def test_cnsr_declared_as_the_event_is_refused(fault):
    study = fault("inputs/cnsr-flipped")
    with pytest.raises(InputError, match="called 'CNSR', 1 or yes means censored"):
        update(study)
    with editing(study, "trial") as cohort:
        cohort["clinical"]["event"] |= {"event": [0], "censored": [1]}
    update(study)
    found = metrics(study, "trial")
    assert found["events"] == 46
    assert found["added_p"] < 0.01


def test_a_signatures_gene_that_became_a_date_is_found(fault):
    said, _ = checked(fault("inputs/date-in-signature"), "c")
    assert "turned into dates (1): '9-Sep'. They are taken for 'SEPT9'" in said
    assert "measures every gene of the signature" in said


def test_a_marker_in_tertiles_gets_its_report(fault):
    study = fault("inputs/equal-groups")
    cli(study, "run")
    assert "<img" in current(study, "validation_reports", "c").attachment("report.html").read_text()


def test_hazard_ratios_weigh_as_their_logarithms(fault):
    study = fault("inputs/hazard-ratios-as-weights")
    update(study)
    for cohort in ("ratios", "logs"):
        assert metrics(study, cohort)["added_z"] == pytest.approx(3.15, abs=0.01)


def test_a_switch_of_isoform_is_no_change_in_the_gene(fault):
    first, second = normalized(fault("inputs/isoform-length"), "c").loc["SWITCH"]
    assert first == pytest.approx(second)


@pytest.mark.parametrize("cohort", ["genes", "ids"])
def test_an_empty_second_row_leaves_a_gene_its_value(fault, cohort):
    study = fault("inputs/repeated-gene-rows")
    assert normalized(study, cohort).loc["AURKA", "P001"] == pytest.approx(6.289, abs=5e-4)
    assert "were summed (2): 'AURKA', 'ESR1'" in checked(study, cohort)[0]


@pytest.mark.parametrize(("cohort", "genes", "rows"), [("stringtie", 120, 1), ("na", 100, 20)])
def test_rows_that_name_no_gene_are_left_out(fault, cohort, genes, rows):
    said, counts = checked(fault("inputs/rows-that-are-no-genes"), cohort)
    assert counts["genes"] == genes
    assert f"Rows that name no gene were left out ({rows})" in said


@pytest.mark.parametrize("cohort", ["plain", "with-annotation", "with-gene-names"])
def test_stringties_ids_meet_a_signature(fault, cohort):
    study = fault("inputs/stringtie-ids")
    assert "measures every gene of the signature" in checked(study, cohort)[0]
    update(study, cohort, until="filtered_features")
    genes = table(study, "filtered_features", cohort, "prognosis_signature_genes")
    assert list(genes["feature"].str.partition("|")[2]) == list(genes["name"])
    assert len(genes) == 8


def test_xenas_logged_counts_are_counts(fault):
    study = fault("inputs/xena-log-counts")
    with pytest.raises(InputError, match=r"are log2\(count \+ 1\).*`kind: counts`"):
        update(study, "c")
    shutil.rmtree(study / "cohorts/c")
    cli(study, "init", "c", "--from", study / "in")
    pd.testing.assert_frame_equal(normalized(study, "c"), normalized(study, "as-counts"))
    update(study, "c")
    assert metrics(study, "c")["added_p"] > 0.2


@pytest.mark.parametrize("cancer", ["gbmlgg", "blca"])
def test_cbioportals_z_scores_are_read_as_they_are(shared, cancer):
    path = shared / f"data/tcga-layers/{cancer}_expression.csv.gz"
    read, written = read_matrix(path), pd.read_csv(path, index_col=0)
    np.testing.assert_allclose(read.values, written)
    assert f"z-scores, of which {np.count_nonzero(written.abs() > 100)} lie beyond" in " ".join(read.notes)


def test_real_counts_come_back_from_their_logarithms(shared, tmp_path):
    counts = read_counts(next((shared / "data/bile-duct-counts").glob("*counts*"))).counts
    np.log2(counts + 1).to_csv(tmp_path / "logged.csv")
    pd.testing.assert_frame_equal(read_counts(tmp_path / "logged.csv").counts, counts, check_exact=True)


def test_logarithms_of_rounded_intensities_stay_a_matrix(shared):
    assert read_matrix(shared / "data/breast-four/gse3143_expression.csv.gz").values.shape == (8659, 158)
