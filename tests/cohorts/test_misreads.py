"""Simulated studies whose files could be read as something else, from the cohort file to the stored tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import zscore

from oncostrata.checks.study import check_cohort
from oncostrata.study.folder import load_study
from tests.cohorts.studies import LABEL, MATRIX, SURVIVAL, clinical, write_cohort
from tests.platform.studies import QUICK_TWO_STAGE, cli, copied, current, editing, update

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
RNG = np.random.default_rng(0)
VALUES = pd.DataFrame(
    RNG.normal(8, 1, (12, 30)).round(3), index=[f"G{n}" for n in range(12)], columns=[f"P{n}" for n in range(30)]
)
SHEET = pd.DataFrame(
    {
        "time": RNG.permutation(30) * 2 + 1,
        "status": RNG.choice(["Dead", "Alive"], 30),
        "stage": RNG.choice(["I", "II"], 30),
        "relapse": RNG.integers(0, 2, 30),
    },
    index=pd.Index(VALUES.columns, name="id"),
)
RELAPSE = "label: {column: relapse, positive: [1], negative: [0]}"

SPECIAL_WORDS = [
    *("MB", "KB", "bp", "Pos", "Position", "Start", "End", "Stop", "Chr", "Chromosome", "chromStart", "Entrez"),
    *("Gene ID", "GWEIGHT", "EWEIGHT", "EORDER", "AID", "Symbol", "Description", "Genomic_Coordinate"),
    *("Total", "Sum", "Mean", "Average", "Detection Pval", "ABS_CALL", "Call", "Flag", "Avg_NBEADS", "BEAD_STDERR"),
    *("Unnamed: 0", "X", "V1", "index", "No", "row", "ID_REF", "probe", "feature", "sample", "gene", "column 1"),
    *("NA", "N/A", "NaN", "null", "None", "#N/A", ".", "-", "?", "inf", "0", "1", "007", "1E5", "7.125", "44076"),
    *("#1.2", "#1.3", "#note", "sep=", "Reporter REF", "Hybridization REF", "Source Name", "1-Mar", "GSM1", "a.CEL"),
    *("!Series_title", "a.AVG_Signal", "time", "status", "stage", "relapse", "id", "label", "event", "source"),
]


def stored(folder, asset="raw_intensities"):
    update(folder, "trial", until=asset)
    return current(folder, asset, "trial")


def read_values(folder):
    return stored(folder).parts("intensities")[0].read_matrix()


def told(folder, name="trial"):
    return "\n".join(map(str, check_cohort(load_study(folder), name).problems))


def names(count):
    return st.lists(st.sampled_from(SPECIAL_WORDS), min_size=count, max_size=count, unique=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    samples=names(8),
    features=names(12),
    sample_order=st.permutations(range(8)),
    feature_order=st.permutations(range(12)),
    samples_in=st.sampled_from(["columns", "rows"]),
    whole=st.booleans(),
)
def test_names_and_order_change_nothing(
    tmp_path_factory, samples, features, sample_order, feature_order, samples_in, whole
):
    folder = tmp_path_factory.mktemp("renamed")
    values = VALUES.iloc[:, :8].round(0 if whole else 3).set_axis(samples, axis=1).set_axis(features)
    sheet = SHEET.iloc[:8].set_axis(pd.Index(samples, name="id"))
    saved = values.iloc[feature_order, sample_order]
    files = {"sheet.csv": sheet.to_csv(), "matrix.csv": (saved if samples_in == "columns" else saved.T).to_csv()}
    data = f"data: {{kind: matrix, file: matrix.csv, samples_in: {samples_in}}}\n"
    write_cohort(folder, data + clinical(SURVIVAL, LABEL), files)

    read = read_values(folder)
    assert (list(read.columns), list(read.index)) == (samples, list(saved.index))
    np.testing.assert_array_equal(read.loc[features], values)
    patients = stored(folder, "clinical_table").table("patients")
    assert patients["sample"].tolist() == samples
    assert patients["time_years"].tolist() == sheet["time"].tolist()


def test_the_columns_that_clinical_names_are_no_features(tmp_path):
    genes = VALUES.T
    table = pd.concat([SHEET[["relapse"]], genes.iloc[:, :6], SHEET[["status", "time"]], genes.iloc[:, 6:]], axis=1)
    data = "data: {kind: matrix, file: ./sheet.csv, samples_in: rows}\n"
    write_cohort(tmp_path, data + clinical(SURVIVAL, RELAPSE), {"sheet.csv": table.rename_axis("id").to_csv()})
    note = "Left out of the features, as `clinical` names them: 'relapse', 'status', 'time'."
    assert check_cohort(load_study(tmp_path), "trial").warnings == [note]
    pd.testing.assert_frame_equal(read_values(tmp_path), VALUES, check_names=False)

    # Once the cohort file no longer names it, the column is a feature, and looks suspicious.
    write_cohort(tmp_path, data + clinical(SURVIVAL))
    assert "hold only whole numbers: 'relapse'" in check_cohort(load_study(tmp_path), "trial").warnings[1]
    assert "relapse" in read_values(tmp_path).index


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        (SHEET["relapse"], "label"),
        (2 - SHEET["status"].eq("Dead"), "event"),
        ((SHEET["time"] * 1.2).round(1), "follow-up time"),
        (np.ceil(SHEET["time"] / SHEET["time"].max() * 12), "follow-up time"),
    ],
)
@pytest.mark.parametrize("scale", ["log2", "linear"])
def test_an_outcome_in_another_file_is_refused_whatever_its_name(tmp_path, row, outcome, scale):
    files = {"sheet.csv": SHEET.to_csv(), "matrix.csv": pd.concat([VALUES, row.to_frame("OS").T]).to_csv()}
    write_cohort(
        tmp_path, f"data: {{kind: matrix, file: matrix.csv, scale: {scale}}}\n" + clinical(SURVIVAL, RELAPSE), files
    )
    assert f"repeats the patients' {outcome} as the feature 'OS'" in told(tmp_path)


def test_a_gene_may_be_far_more_prognostic_than_any_real_one(tmp_path):
    values = VALUES.copy()
    values.loc["G0"] = np.log2(SHEET["time"]) + 0.3 * np.log2(SHEET["time"]).std() * zscore(VALUES.loc["G1"])
    write_cohort(tmp_path, MATRIX + clinical(SURVIVAL), {"sheet.csv": SHEET.to_csv(), "matrix.csv": values.to_csv()})
    assert "repeats" not in told(tmp_path)


def test_a_gene_may_share_its_name_with_a_clinical_column_and_separate_the_classes(tmp_path):
    values = VALUES.rename({"G0": "relapse"})
    values.loc["relapse"] += 10 * SHEET["relapse"]
    write_cohort(tmp_path, MATRIX + clinical(RELAPSE), {"sheet.csv": SHEET.to_csv(), "matrix.csv": values.to_csv()})
    assert read_values(tmp_path).index.tolist() == values.index.tolist()


def test_log10_in_the_cohort_file(tmp_path):
    write_cohort(tmp_path, "data: {kind: matrix, file: m.csv, scale: log10}", {"m.csv": np.log10(VALUES).to_csv()})
    np.testing.assert_allclose(read_values(tmp_path), np.log2(VALUES), rtol=1e-14)


def test_a_validator_that_shares_no_feature(tmp_path):
    files = {"sheet.csv": SHEET.to_csv(), "matrix.csv": VALUES.to_csv()}
    write_cohort(tmp_path, MATRIX + clinical(RELAPSE) + "train: {two_stage: }", files)
    for renamed, expected in (("g{}".format, "shares no feature with its training cohort 'trial'"), (str, "")):
        others = "new-{}".format
        files = {
            "sheet.csv": SHEET.rename(others).to_csv(),
            "matrix.csv": VALUES.rename(renamed).add_prefix("new-").to_csv(),
        }
        write_cohort(tmp_path, MATRIX + clinical(RELAPSE) + "validates: trial", files, name="second")
        assert (expected in told(tmp_path, "second")) if expected else told(tmp_path, "second") == ""


def test_an_annotation_that_matches_no_feature(tmp_path):
    files = {"matrix.csv": VALUES.to_csv(), "genes.csv": "probe,symbol\n1007_s_at,DDR1\n"}
    write_cohort(tmp_path, "data: {kind: matrix, file: matrix.csv, annotation: genes.csv}", files)
    assert "names none of the features: its ids are '1007_s_at', and the data's are 'G0'" in told(tmp_path)
    (tmp_path / "cohorts/trial/genes.csv").write_text(files["genes.csv"] + "G3,TP53\n")
    assert told(tmp_path) == ""


def test_scanner_files_are_compared_with_their_annotation_too(tmp_path):
    study = copied(FORMAT_1, tmp_path / "study")
    for name in ("trial", "gastric"):
        (study / "cohorts" / name / "other.csv").write_text("probe,symbol\nILMN_1,DDR1\n")
        with editing(study, name) as cohort:
            cohort["data"]["annotation"] = "other.csv"
        assert "names none of the features" in told(study, name)


def test_predict_keeps_every_sample_and_says_what_it_left_out(tmp_path):
    values = VALUES.copy()
    values.iloc[:4] += 2 * SHEET["relapse"]
    sections = clinical(RELAPSE) + f"train: {{two_stage: {QUICK_TWO_STAGE | {'permutations': 0}}}}"
    write_cohort(tmp_path, MATRIX + sections, {"sheet.csv": SHEET.to_csv(), "matrix.csv": values.to_csv()})
    update(tmp_path, until="fitted_models")
    version = current(tmp_path, "fitted_models", "trial").manifest.model_version

    def predict(table):
        table.to_csv(tmp_path / "new.csv")
        output = tmp_path / "scores.csv"
        printed = cli(tmp_path, "predict", "trial", tmp_path / "new.csv", "--version", version, "-o", output)
        return pd.read_csv(output, index_col="sample"), printed

    plain, _ = predict(values.iloc[:, :6])
    renamed = values.iloc[:, :6].rename(columns={"P3": "MB"})
    renamed.insert(0, "Start", range(1000, 1012))
    scores, printed = predict(renamed)
    pd.testing.assert_frame_equal(scores, plain.rename({"P3": "MB"}))
    assert "new.csv: Read as samples, though named like annotation: 'MB'" in printed
    assert "new.csv: Read as annotation, not as values: 'Start'" in printed
