import io
import itertools
import shutil
from unittest import mock

import pandas as pd
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.formats.tables.export import write_table
from oncostrata.operations.erasure import erase
from oncostrata.operations.erasure.patient import identify
from oncostrata.orchestration.history import history_lock
from oncostrata.resources.disk import locked
from oncostrata.study.folder import load_study
from tests.platform.studies import (
    QUICK,
    cli,
    copied,
    editing,
    flip_byte,
    set_cell,
    update,
    versions,
    write_cohort,
    write_pair,
    write_trial,
)
from tests.platform.traces import holders, marks
from tests.released.surface import FORMAT_1


def delete_from_sources(study, cohort, patient):
    home = study / "cohorts" / cohort
    for path in home.glob(f"*/{patient}.*"):
        path.unlink()
    lines = (home / "clinical.csv").read_text().splitlines(keepends=True)
    (home / "clinical.csv").write_text("".join(line for line in lines if patient not in line))


def sources(study):
    return {path: path.read_bytes() for path in study.glob("cohorts/**/*") if path.is_file()}


@pytest.fixture
def released(tmp_path):
    return copied(FORMAT_1, tmp_path / "study")


def test_a_patient_is_erased_everywhere_and_stays_out(study):
    cli(study, "promote", "trial", "--unvalidated", "--reason", "T004 was rescanned")
    cli(study, "audit")
    cli(study, "export", "clinical_table", "trial", "-o", study / "out/patients.xlsx")
    wanted, own, others = marks(study, "trial", "T004"), sources(study), versions(study)
    before = holders(study, wanted)
    assert before.keys() == wanted.keys()
    assert {name.split("/")[0] for name in before["id"]} >= {"store", ".dagster", "audit"}

    (study / "audit/signed.txt").write_text("The auditor's own note.")
    told = cli(study, "forget", "t004", "--yes")
    assert (study / "audit/signed.txt").exists()
    # An export is the user's own file: it is named, and theirs to delete.
    assert holders(study, wanted) == {"id": ["out/patients.xlsx"]}
    (study / "out/patients.xlsx").unlink()
    assert sources(study) == own
    assert all(name in told for name in ("trial/clinical.csv", "cel/T004.CEL.gz", "out/patients.xlsx"))
    assert {key: version for key, version in others.items() if key[1] == "pair"}.items() <= versions(study).items()
    assert "erased a patient" in cli(study, "audit")
    assert "learnt from a patient who was erased" in cli(study, "models")
    cli(study, "pack", "trial", "-o", study.parent / "model.zip")
    assert "learnt from a patient who was erased" in " ".join(load_model(study.parent / "model.zip").card.limits)
    assert "Warning: Model" in cli(study, "promote", "trial", "--unvalidated")

    # Neither the files as they are, nor an edit of them, nor a copy under another name brings the patient back.
    set_cell(study, "trial", 0, "Age", "44.4")
    shutil.copytree(study / "cohorts/trial", study / "cohorts/copy")
    assert cli(study, "run", "trial", "copy", status=1).count("1 id that could be theirs") == 2
    shutil.rmtree(study / "cohorts/copy")
    assert holders(study, wanted) == {}

    delete_from_sources(study, "trial", "T004")
    update(study)
    cli(study, "audit")
    assert holders(study, wanted) == {}
    assert cli(study, "models").count("learnt from") == 1
    assert len(list(study.glob("store/models/trial/[!_]*"))) == 2
    assert "No cohort holds" in cli(study, "forget", "T004", "--yes", status=1)


def test_erasing_from_a_validator_leaves_the_model_alone(study):
    wanted, model = marks(study, "second", "S004"), next(study.glob("store/models/trial/*/model.json"))
    stored = model.read_bytes()
    assert any("_log" in name for name in holders(study, wanted)["file hash"])
    cli(study, "forget", "S004.CEL.gz", "--yes")
    assert holders(study, wanted) == {}
    assert model.read_bytes() == stored
    assert "validation in second" in (listing := cli(study, "models"))
    assert "learnt from" not in listing
    cli(study, "audit")


@pytest.mark.parametrize(("cohort", "first", "second"), [("gastric", "GC003", "GC011"), ("trial", "T004", "T011")])
def test_a_released_model_loses_two_patients_and_scores_as_before(released, tmp_path, cohort, first, second):
    home = released / "cohorts" / cohort
    files = sorted(home.glob("*/*02[01].*"))

    def predict():
        told = cli(released, "predict", cohort, *files, "--clinical", home / "clinical.csv", "-o", tmp_path / "s.csv")
        return told, pd.read_csv(tmp_path / "s.csv")

    wanted, (_, scores) = [marks(released, cohort, patient) for patient in (first, second)], predict()
    for patient, its in zip((first, second), wanted, strict=True):
        assert "id" in holders(released, its)
        cli(released, "forget", patient, "--yes")
        assert holders(released, its) == {}
    told, again = predict()
    pd.testing.assert_frame_equal(again, scores)
    assert "learnt from 2 patients who were erased" in told
    assert cli(released, "audit", "--sample", files[0].name).startswith("model")
    cli(released, "audit")


def test_nothing_happens_without_a_yes_or_while_the_history_is_in_use(released):
    stored = versions(released)
    with mock.patch("sys.stdin", io.StringIO("n\n")):
        assert "remove 12 stored versions of gastric" in cli(released, "forget", "GC003", status=1)
    with locked(history_lock(load_study(released)), shared=True):
        assert "Stop it" in cli(released, "forget", "GC003", "--yes", status=1)
    assert "No cohort holds" in cli(released, "forget", "GC003", "--cohort", "trial", "--yes", status=1)
    assert versions(released) == stored
    assert not (released / "store/_erasures").exists()


@pytest.mark.parametrize(("step", "calls"), [("rewrite_log", 0), ("move_durably", 2), ("remove", 5), ("remove", 20)])
def test_a_kill_is_finished_by_the_next_call(released, step, calls):
    wanted, honest, count = marks(released, "gastric", "GC003"), getattr(erase, step), itertools.count()

    def dying(*arguments):
        if next(count) == calls:
            raise SystemExit(137)
        return honest(*arguments)

    with mock.patch.object(erase, step, dying):
        cli(released, "forget", "GC003", "--yes", status=137)
    if step != "rewrite_log":
        assert "was interrupted" in cli(released, "audit", status=1)
        assert "was interrupted" in cli(released, "promote", "trial", "--unvalidated", status=1)
    cli(released, "forget", "GC003", "--yes")
    assert holders(released, wanted) == {}
    assert cli(released, "audit").count("erased a patient") == 1


@pytest.mark.parametrize(
    "pattern", ["_erasures/000001.json", "_erasures/admitted/gastric.json", "models/gastric/*/archive/sheet/*"]
)
def test_tampering_after_an_erasure_still_fails_the_audit(released, pattern):
    cli(released, "forget", "GC003", "--yes")
    [path] = released.glob(f"store/{pattern}")
    flip_byte(path)
    assert f"changed: {path.relative_to(released)}" in cli(released, "audit", status=1)
    path.unlink()
    assert "removed: " in cli(released, "audit", status=1)


def test_a_version_restored_from_a_backup_fails_the_audit_until_it_is_erased_again(released):
    cli(released, "forget", "GC003", "--yes")
    name = "store/_versions/clinical_table/gastric"
    shutil.copytree(FORMAT_1 / name, released / name, dirs_exist_ok=True)
    assert "was erased, and is back" in cli(released, "audit", status=1)
    cli(released, "forget", "GC003", "--yes")
    cli(released, "audit")


def test_an_excluded_patient_leaves_the_settings_and_a_new_one_waits_to_be_admitted(tmp_path):
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": QUICK}, exclude={"T004": "consent withdrawn"})
    update(tmp_path, until="fitted_models")
    assert "0 models marked" in cli(tmp_path, "forget", "T004", "--yes")
    assert holders(tmp_path, {"id": b"T004", "reason": b"consent withdrawn"}) == {}
    delete_from_sources(tmp_path, "trial", "T004")
    with editing(tmp_path, "trial") as cohort:
        del cohort["exclude"]
    matrix = tmp_path / "cohorts/trial" / cohort["data"]["file"]
    assert str(matrix) in cli(tmp_path, "forget", "T004")
    matrix.write_text(matrix.read_text().replace("T004", "T500"))
    with pytest.raises(InputError, match="1 id that could be theirs"):
        update(tmp_path, until="sample_list")
    assert "T500" in cli(tmp_path, "forget", "--admit", "trial", "--yes")
    assert ("sample_list", "trial") in update(tmp_path, until="sample_list")


def test_a_patient_is_known_by_their_own_names_alone():
    rows = [("1", "3", "s3/quant.sf"), ("3", "7", "s7/quant.sf"), ("TCGA-AB-0001", "TCGA.AB.0001.01A", "t/quant.sf")]
    listed = [pd.DataFrame(rows, columns=["sample", "source", "file"])]
    numbered = identify("3", ["1", "3", "13"], listed)
    assert (numbered.ids, numbered.other_names) == ({"3"}, {"7", "s7/quant.sf"})
    assert numbered.removed_from("stage 3") == "stage 3"
    barcoded = identify("tcga-ab-0001", ["TCGA-AB-0001-11A", "TCGA-AB-00010"], listed)
    assert barcoded.names == {"TCGA-AB-0001", "TCGA-AB-0001-11A", "TCGA.AB.0001.01A", "t/quant.sf"}


def test_a_part_of_an_id_is_nobody_and_a_longer_id_is_someone_else():
    names = ["MSK-1", "MSK-1-2", "MSK.1", "X-MSK-1", "TCGA-05-0001", "TCGA-05-0002"]
    listed = [pd.DataFrame({"sample": names, "source": names, "file": [f"arrays/{name}.CEL" for name in names]})]
    assert not any(identify(part, names, listed).ids for part in ("arrays", "TCGA-05", "MSK", "CEL"))
    for asked in ("msk-1", "MSK-1.CEL"):
        patient = identify(asked, names, listed)
        assert patient.ids == {"MSK-1"}
        assert [name for name in names if patient.has_name(name) or patient.has_name(f"new/{name}.CEL")] == ["MSK-1"]
        assert patient.removed_from("MSK-1-2, msk_1 and X-MSK-1") == "MSK-1-2, erased and X-MSK-1"


@pytest.mark.parametrize(
    ("cells", "suffix", "holds"),
    [
        (["M", "65"], ".csv", False),
        (["M", "65"], ".xlsx", False),
        (["M", "65"], ".parquet", False),
        (["M/65", "M 65"], ".csv", False),
        (["room M-65", "M-65-2"], ".csv", False),
        (["m-65", ""], ".csv", True),
        (["", "M.65"], ".xlsx", True),
    ],
)
def test_another_cohorts_sheet_holds_a_patient_only_if_a_whole_cell_is_their_id(tmp_path, cells, suffix, holds):
    for name, first in (("milan", "M-6"), ("oslo", "OSLO-")):
        data, clinical = {"kind": "sheet", "markers": {"m": {"column": "m"}}}, {"file": f"s{suffix}", "sample": "id"}
        sheet = pd.DataFrame({"id": [f"{first}{n}" for n in range(9)], "m": range(9)})
        sheet[["sex", "age"]] = cells if name == "oslo" else ["F", "70"]
        write_table(sheet, write_cohort(tmp_path, name, data=data, clinical=clinical) / clinical["file"])
    update(tmp_path, until="sample_list")
    update(tmp_path, until="clinical_table")
    before = {key: version for key, version in versions(tmp_path).items() if key[1] == "oslo"}
    told = cli(tmp_path, "forget", "M-65", "--yes")
    assert ("clinical_table", "milan") not in versions(tmp_path)
    assert (versions(tmp_path) == before) != holds
    assert (f"oslo/s{suffix}" in told) == (holds or "room M-65" in cells)
    if not holds:
        cli(tmp_path, "audit", "--reproduce")


def test_a_man_of_that_age_is_not_taken_out_of_free_text():
    assert identify("M-65", ["M-65"], []).removed_from("M/65, M 65, M.65, M-65") == "M/65, M 65, erased, erased"


def test_a_model_that_read_only_a_cohorts_features_did_not_learn_from_its_patients(tmp_path):
    write_trial(tmp_path, "trial", seed=1, train={"treatment_benefit": QUICK}, data={"shared_with": ["second"]})
    write_trial(tmp_path, "second", seed=2, validates="trial")
    update(tmp_path, until="fitted_models")
    for patient in ("S004", "S005"):
        assert "0 models marked" in cli(tmp_path, "forget", patient, "--yes")
        assert holders(tmp_path, {"id": patient.encode()}) == {}
    assert "1 models marked" in cli(tmp_path, "forget", "T004", "--yes")


def test_a_stray_file_is_the_patients_and_a_row_without_an_array_is_not(tmp_path):
    write_trial(tmp_path, "trial", seed=1, cel=True, patients=20)
    home = tmp_path / "cohorts/trial"
    (home / "cel/T005.CEL.gz").rename(home / "cel/T004_rescan.CEL.gz")
    set_cell(tmp_path, "trial", 4, "Patient", "T004-2")
    update(tmp_path, until="sample_list")
    assert "T004_rescan.CEL.gz" in cli(tmp_path, "forget", "T004", "--yes")
    assert holders(tmp_path, {"id": b"T004_rescan"}) == {}
    assert "T004-2" in (tmp_path / "store/_erasures/admitted/trial.json").read_text()


def test_a_model_that_was_normalised_jointly_learnt_from_its_validators_patients(tmp_path):
    write_pair(tmp_path, cel=True)
    with editing(tmp_path, "trial") as cohort:
        cohort["data"]["normalization"] = "joint"
    update(tmp_path)
    wanted = marks(tmp_path, "second", "S004")
    assert holders(tmp_path, wanted).keys() == wanted.keys()
    assert "1 models marked" in cli(tmp_path, "forget", "S004", "--yes")
    assert holders(tmp_path, wanted) == {}
    cli(tmp_path, "audit")

    # The training cohort's run reads the validator's arrays too, and must not bring the patient back.
    assert "1 id that could be theirs" in cli(tmp_path, "run", "trial", status=1)
    assert holders(tmp_path, wanted) == {}
    delete_from_sources(tmp_path, "second", "S004")
    update(tmp_path)
    assert holders(tmp_path, wanted) == {}
    assert cli(tmp_path, "models").count("learnt from") == 1


def test_a_patient_leaves_the_copies_of_a_workbook_that_another_cohort_shares(tmp_path):
    write_pair(tmp_path)
    workbook = tmp_path / "cohorts/patients.xlsx"
    sheets = {name: pd.read_csv(tmp_path / "cohorts" / name / "clinical.csv") for name in ("trial", "second")}

    def save():
        with pd.ExcelWriter(workbook) as writer:
            for name, sheet in sheets.items():
                sheet.to_excel(writer, sheet_name=name, index=False)

    save()
    for name in sheets:
        with editing(tmp_path, name) as cohort:
            cohort["clinical"] |= {"file": "../patients.xlsx", "worksheet": name}
    update(tmp_path)
    wanted = {"id": b"S004"}
    assert any("clinical_table/trial" in name for name in holders(tmp_path, wanted)["id"])
    assert "patients.xlsx" in cli(tmp_path, "forget", "S004", "--yes")
    assert holders(tmp_path, wanted) == {}
    cli(tmp_path, "audit")

    # An edit of its own worksheet lets the other cohort run, and its copy then leaves the patient's worksheet behind.
    assert "every worksheet" in cli(tmp_path, "run", "trial", status=1)
    sheets["trial"].loc[0, "Age"] = 44.4
    save()
    assert ("fitted_models", "trial") in update(tmp_path, "trial")
    assert holders(tmp_path, wanted) == {}
    archives = [pd.read_csv(path) for path in tmp_path.glob("store/models/trial/*/archive/sheet/*")]
    assert any(archive.equals(sheets["trial"]) for archive in archives)

    # That copy is searched by the next erasure like any other.
    cli(tmp_path, "forget", "T004", "--yes")
    assert holders(tmp_path, {"id": b"T004"}) == {}
    cli(tmp_path, "audit")
