import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from oncostrata import TwoStageClassifier
from oncostrata.clinical.coding import code_clinical
from oncostrata.formats.two_colour import check_scans, read_scan
from oncostrata.methods.imputation import apply_imputation, fit_imputation
from oncostrata.methods.loess import normalize_array
from oncostrata.reports import kit
from oncostrata.reports.ma_plots import ma_figure
from oncostrata.samples.listing import list_samples
from oncostrata.simulation.gastric import simulate_gastric, write_gastric_cohort
from oncostrata.study.folder import load_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def training(study):
    return write_gastric_cohort(study / "cohorts/training")


@pytest.fixture(scope="module")
def later(study):
    folder = study / "cohorts/later"
    return write_gastric_cohort(folder, patients=10, seed=1, prefix="V", validates="training", dye_swaps=True)


def normalized_spots(study, name):
    cohort = load_study(study).cohort(name)
    for row in list_samples(cohort).samples.itertuples():
        spots = read_scan(cohort.resolve(row.file)).spots
        yield normalize_array(spots, test_dye=row.dye).assign(sample=row.sample).set_axis(spots["id"])


def ratios(arrays, column="m"):
    return pd.concat({array["sample"].iloc[0]: array[column] for array in arrays}, axis=1)


@pytest.fixture(scope="module")
def arrays(study, training):
    return list(normalized_spots(study, "training"))


@pytest.fixture(scope="module")
def imputation(arrays):
    return fit_imputation(ratios(arrays))


def error(matrix, truth):
    return np.sqrt(np.mean((matrix - truth.matrix.loc[matrix.index]).to_numpy() ** 2))


def test_the_cohort_is_marked_simulated_and_its_sheet_codes_to_the_true_labels(study, training, later):
    cohorts = load_study(study)
    assert cohorts.cohort("training").spec.simulated
    assert cohorts.validators("training") == ["later"]
    patients = code_clinical(cohorts.cohort("training")).patients
    assert dict(zip(patients["sample"], patients["label"], strict=True)) == training.labels.to_dict()


def test_preprocessing_removes_the_planted_artefacts(training, arrays, imputation):
    assert all(imputation.counts[name] > 0 for name in ("placeholder_rows", "sparse_rows", "imputed_values"))
    assert imputation.counts["kept_rows"] > imputation.counts["features"] > 1950
    assert error(apply_imputation(imputation, ratios(arrays, "m_raw")), training) > 0.4
    assert error(apply_imputation(imputation, ratios(arrays)), training) < 0.08


def test_the_planted_stage_is_predicted_with_everything_refitted(training, arrays, imputation):
    values = apply_imputation(imputation, ratios(arrays)).T
    predicted = cross_val_predict(TwoStageClassifier(), values.to_numpy(), training.labels, cv=LeaveOneOut())
    assert np.mean(predicted == training.labels) >= 0.8


def test_another_seed_gives_new_patients_on_the_same_array(study, training, later, imputation):
    assert check_scans([study / "cohorts/training/gpr/GC001.gpr", study / "cohorts/later/gpr/V001.gpr"]) == ([], [])
    assert later.planted.equals(training.planted)
    assert error(apply_imputation(imputation, ratios(normalized_spots(study, "later"))), later) < 0.08


def test_the_truth_needs_no_files_and_differs_by_stage_only_where_planted(training):
    assert simulate_gastric().matrix.equals(training.matrix)
    truth = simulate_gastric(patients=600, clones=160, seed=3)
    contrast = truth.matrix.loc[:, truth.labels].mean(axis=1) - truth.matrix.loc[:, ~truth.labels].mean(axis=1)
    expected = truth.planted["direction"] * truth.planted["marks"].map({"late": 1, "early": -1, "both": 0})
    found = np.sign(contrast).where(contrast.abs() > 0.25, 0)
    assert found.tolist() == expected.reindex(contrast.index, fill_value=0).tolist()


def test_ma_plots_show_before_above_after_and_keep_names_as_text(arrays):
    array = arrays[0].assign(sample=r"$\broken{$")
    figure = ma_figure(array)
    before, after = figure.axes
    assert before.get_title() == r"$\broken{$"
    np.testing.assert_array_equal(before.lines[0].get_xydata(), array[["a", "m_raw"]].dropna())
    np.testing.assert_array_equal(after.lines[0].get_xydata(), array[["a", "m"]].dropna())
    assert kit.figure_png(figure).startswith(b"\x89PNG")


def test_ma_plots_of_many_arrays_include_the_most_changed(arrays):
    worst = arrays[2].assign(m_raw=arrays[2]["m_raw"] + 5)
    figure = ma_figure(pd.concat([*arrays[:2], worst, *arrays[3:7]]))
    assert (len(figure.axes), figure.axes[3].get_title()) == (8, "GC003")
    assert figure.get_suptitle().startswith("4 of 7 arrays")
    assert ma_figure(worst.assign(m=np.nan)).get_suptitle() == "No usable spot"
