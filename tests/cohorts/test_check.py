import numpy as np
import pandas as pd
import pytest

from oncostrata.checks.study import check_cohort, check_study
from oncostrata.clinical.rows import OUTSIDE_ONLY
from oncostrata.samples.listing import NO_ARRAY, NO_ROW
from oncostrata.simulation.affymetrix import write_arrays
from oncostrata.simulation.gastric import write_gastric_cohort
from oncostrata.study.folder import load_study
from tests.cohorts.studies import ARM, LABEL, MATRIX, SURVIVAL, clinical, matrix, write_cohort

IDS = [f"p{number}" for number in range(60)]
SHEET = "id,time,status,arm,stage,site\n" + "".join(
    f"p{n},{7 * n % 61 if n else ''},{'Dead' if n % 4 else 'Alive'},{'ACT' if n % 5 < 2 else 'OBS'},"
    f"{'I' if n % 3 else 'II'},{'MI' if n < 40 else 'HLM'}\n"
    for n in range(60)
)
STAGE = "covariates: {stage: {column: stage, levels: [I, II, III]}}"


def check(folder, name="trial"):
    return check_cohort(load_study(folder), name)


def told(result):
    return "\n".join(map(str, result.problems))


def write_pair(folder, *, sites="HLM", sheet=SHEET, data=""):
    """A training cohort and its validator, on one sheet and one matrix."""
    files = {"sheet.csv": sheet, "matrix.csv": matrix(*IDS[:39], *IDS[40:], "extra")}
    sections = clinical(SURVIVAL, ARM, LABEL, STAGE, "only: {site: MI}")
    write_cohort(folder, MATRIX + sections + "design: randomised\ntrain: {treatment_benefit: , two_stage: }", files)
    sections = clinical(SURVIVAL, ARM, LABEL, STAGE, f"only: {{site: [{sites}]}}", file="../trial/sheet.csv")
    text = (
        f"data: {{kind: matrix, file: ../trial/matrix.csv, {data}}}\n{sections}design: observational\nvalidates: trial"
    )
    write_cohort(folder, text, name="validation")


def test_counts_by_arm_event_and_label(tmp_path):
    write_pair(tmp_path)
    trial, validation = check_study(load_study(tmp_path))
    assert trial.problems == validation.problems == []
    assert trial.counts == {
        "samples": 39,
        "events": 29,
        "censored": 10,
        "treated": 16,
        "control": 23,
        "positive": 13,
        "negative": 26,
        "events in treated": 12,
        "events in control": 17,
        f"left out: {OUTSIDE_ONLY}": 20,
        f"left out: {NO_ARRAY}": 1,
        f"left out: {NO_ROW}": 1,
        "matrix rows": 3,
        "usable for treatment_benefit": 38,
        "left out of treatment_benefit: missing time": 1,
        "usable for two_stage": 39,
    }
    assert validation.counts["usable for treatment_benefit"] == 20
    for expected in ("Rows without an array (1): 'p39'", "Arrays without a row (1): 'extra'", "taken as expression"):
        assert expected in " ".join(trial.warnings)


def test_a_validator_may_not_hold_training_arrays(tmp_path):
    write_pair(tmp_path, sites="MI, HLM")
    assert "'trial' also has 39 of these patients, from the same files" in told(check(tmp_path, "validation"))


def test_a_level_that_training_never_saw(tmp_path):
    write_pair(tmp_path, sheet=SHEET.replace(",II,HLM", ",III,HLM"))
    path = tmp_path / "cohorts/validation/cohort.yaml"
    path.write_text(path.read_text().replace("positive: [II]", "positive: [III]"))
    assert "No patient of the training cohort 'trial' has the stage 'III'" in told(check(tmp_path, "validation"))


def test_settings_that_do_not_suit_the_training_cohort(tmp_path):
    write_pair(tmp_path, data="measures: copy_number")
    assert "This cohort measures copy_number, but 'trial' expression." in check(tmp_path, "validation").warnings


def test_a_cohort_that_cannot_be_analysed_is_told_under_its_own_name(tmp_path):
    write_pair(tmp_path, sheet=SHEET.replace("ACT", "OBS"))
    trial, validation = check_study(load_study(tmp_path))
    assert {problem.file.parent.name for problem in trial.problems} == {"trial"}
    assert (trial.counts["treated"], validation.problems) == (0, [])


def test_problems_of_sheet_matrix_and_annotation_come_together(tmp_path):
    files = {"sheet.csv": "id,stage\na,IV\nb,I\n", "matrix.csv": "gene,a,b\ng1,5000,12000\ng2,800,30000\n"}
    write_cohort(tmp_path, "data: {kind: matrix, file: matrix.csv, annotation: gone.txt}\n" + clinical(LABEL), files)
    assert [problem.file.name for problem in check(tmp_path).problems] == ["sheet.csv", "matrix.csv", "gone.txt"]


def test_folder_problems_and_broken_files_are_reported(tmp_path):
    write_cohort(tmp_path, MATRIX, {"matrix.csv": matrix("a", "b")}, name="sound")
    write_cohort(tmp_path, "data: {kind: matrics}", name="broken")
    write_cohort(tmp_path, MATRIX, name="a b")
    study = load_study(tmp_path)
    assert len(study.folder_problems) == 1
    assert {result.name: len(result.problems) for result in check_study(study)} == {"broken": 1, "sound": 0}


def test_a_truncated_cel_is_found_even_if_the_sheet_is_unusable(tmp_path):
    folder = tmp_path / "cohorts/trial"
    values = pd.DataFrame(np.full((20, 3), 8.0), index=[f"set{n}_at" for n in range(20)], columns=list("abc"))
    data = "data: {kind: affymetrix, files: cel/*, layout: layout.CDF.gz}\n"
    write_cohort(tmp_path, data + clinical(), {"sheet.csv": "id,site\na,MI\nb,MI\nc,MI\n"})
    write_arrays(folder, values, seed=0)
    assert (check(tmp_path).problems, check(tmp_path).counts) == ([], {"samples": 3})
    (folder / "cel/b.CEL.gz").write_bytes((folder / "cel/b.CEL.gz").read_bytes()[:-200])
    (folder / "sheet.csv").unlink()
    assert [problem.file.name for problem in check(tmp_path).problems] == ["sheet.csv", "b.CEL.gz"]


def test_two_colour_scans(tmp_path):
    folder = tmp_path / "cohorts/trial"
    write_gastric_cohort(folder, patients=20, clones=100, dye_swaps=True)
    result = check(tmp_path)
    assert (result.problems, result.counts["usable for two_stage"]) == ([], 20)
    scan = min(folder.glob("gpr/*"))
    scan.write_text("not a scan")
    assert [problem.file for problem in check(tmp_path).problems] == [scan]


@pytest.mark.parametrize(
    ("data", "sheet", "expected"),
    [
        (
            "kind: matrix, file: DATA/lung-dcc/expression.csv.gz",
            "file: DATA/lung-dcc/clinical.csv, sample: sample",
            {"samples": 426, f"left out: {NO_ROW}": 18, "matrix rows": 150},
        ),
        (
            "kind: matrix, file: DATA/colorectal-cgh/log2ratios.tsv, measures: copy_number",
            "file: DATA/colorectal-cgh/clinical.tsv, sample: sample, "
            "label: {column: stage, positive: [2, 3], negative: [0, 1]}",
            {"samples": 40, "positive": 22, "negative": 17, "label missing": 1, "matrix rows": 2031},
        ),
        (
            "kind: two_colour, files: DATA/genepix-cgh/*.gpr, test_dye: Cy3",
            "file: DATA/genepix-cgh/targets.txt, sample: SlideNumber, file_column: FileName",
            {"samples": 2},
        ),
        (
            "kind: two_colour, files: DATA/swirl/*.spot, layout: DATA/swirl/fish.gal, test_dye: Cy3",
            "file: DATA/swirl/SwirlSample.txt, sample: Names",
            {"samples": 4},
        ),
    ],
    ids=["lung-dcc", "colorectal-cgh", "genepix-cgh", "swirl"],
)
def test_real_cohorts(tmp_path, shared, data, sheet, expected):
    write_cohort(tmp_path, f"data: {{{data}}}\nclinical: {{{sheet}}}".replace("DATA", str(shared / "data")))
    result = check(tmp_path)
    assert (result.problems, result.counts) == ([], expected)
