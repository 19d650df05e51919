import getpass
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from oncostrata.orchestration.factory import build_definitions
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import cli, copied, due, editing, flip_byte, report, set_cell, table, update

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"


def registry(study):
    return Registry(Store(study / "store"), "trial")


def predict(study, cohort, files, *options, status=0):
    output = study / "scores.parquet"
    printed = cli(study, "predict", cohort, *files, *options, "-o", output, status=status)
    return printed if status else pd.read_parquet(output)


def test_retraining_leaves_the_promoted_model_and_an_old_one_can_return(study):
    cli(study, "promote", "trial", "--reason", "first")
    first = registry(study).promotion()
    assert (first.who, first.reason, first.unvalidated) == (getpass.getuser(), "first", False)
    set_cell(study, "trial", 0, "OS Time", "0.5")
    update(study)
    assert registry(study).promotion() == first
    assert registry(study).newest() != first.version
    assert "Promoted model" in report(study, "trial")
    assert first.version in report(study, "trial")
    assert "second have been used 2 times" in cli(study, "models")
    cli(study, "promote", "trial")
    assert registry(study).promotion().version == registry(study).newest()
    cli(study, "promote", "trial", first.version)
    assert registry(study).promotion().version == first.version
    assert not due(study)


def test_a_negative_training_verdict_needs_unvalidated(study):
    # A validator's evidence would outrank it, so this is another model, which none has judged.
    with editing(study, "trial") as cohort:
        cohort["train"]["treatment_benefit"] |= {"permutations": 3, "n_lambdas": 12}
    update(study, "trial")
    assert "training verdict is negative" in cli(study, "promote", "trial", status=1)
    assert registry(study).promotion() is None
    cli(study, "promote", "trial", "--unvalidated")
    assert registry(study).promotion().unvalidated


def test_a_negative_validation_needs_unvalidated(study):
    with editing(study, "second") as cohort:
        arms = cohort["clinical"]["treatment"]
        arms["treated"], arms["control"] = arms["control"], arms["treated"]
    update(study, "second")
    assert "is not validated: in the one validation cohort" in cli(study, "promote", "trial", status=1)


def test_promotion_is_a_job(study):
    job = build_definitions(study).resolve_job_def("promote_model")
    assert job.execute_in_process({"ops": {"promote": {"config": {"cohort": "trial", "who": "data team"}}}}).success
    assert registry(study).promotion().who == "data team"


def test_a_score_is_the_same_alone_in_a_batch_and_in_the_asset(study, tmp_path):
    new = Path(shutil.copytree(study / "cohorts/second", tmp_path / "new"))
    files, sheet = sorted(new.glob("cel/*")), new / "clinical.csv"
    pd.read_csv(sheet)[["Patient", "Age", "Sex", "Stage"]].to_csv(sheet, index=False)
    assert "no promoted model" in predict(study, "trial", files, status=1)
    cli(study, "promote", "trial")
    stored = table(study, "predictions", "second")
    trained = predict(
        study, "trial", [study / "cohorts/trial/cel/T007.CEL.gz"], "--clinical", study / "cohorts/trial/clinical.csv"
    )
    assert trained["score"][0] == table(study, "predictions", "trial")["score"][6]
    # The model alone must be enough.
    shutil.rmtree(study / "cohorts")
    shutil.rmtree(study / "store/_versions")
    batch = predict(study, "trial", files, "--clinical", sheet)
    assert list(batch) == [
        "sample",
        "score",
        "recommended",
        "feature_score",
        "model_version",
        "verdict",
        "quality",
        "validation",
    ]
    assert set(batch["validation"]) == {"validated externally"}
    pd.testing.assert_frame_equal(batch[list(stored)], stored, check_exact=True)
    assert set(batch["verdict"]) == {"positive"}
    assert predict(study, "trial", files[7:8], "--clinical", sheet)["score"][0] == stored["score"][7]


def test_predict_names_what_it_lacks(study):
    cli(study, "promote", "trial")
    file, sheet = study / "cohorts/second/cel/S001.CEL.gz", study / "cohorts/second/clinical.csv"
    assert "with the columns 'Patient', 'Age'" in predict(study, "trial", [file], status=1)
    assert "It is a folder" in predict(study, "trial", [file.parent], "--clinical", sheet, status=1)
    assert "repeated" in predict(study, "trial", [file, file], "--clinical", sheet, status=1)
    set_cell(study, "second", 0, "Age", "")
    assert "age is missing, and was imputed" in predict(study, "trial", [file], "--clinical", sheet)["quality"].item()
    assert "overwrite an input" in cli(study, "predict", "trial", file, "--clinical", sheet, "-o", sheet, status=1)


def test_an_altered_model_is_neither_promoted_nor_used(study):
    cli(study, "promote", "trial")
    flip_byte(next(study.glob("store/models/trial/*/reference/rma_*")))
    assert "altered" in cli(study, "promote", "trial", status=1)
    assert "altered" in predict(study, "trial", [study / "cohorts/second/cel/S001.CEL.gz"], status=1)


@pytest.mark.parametrize("cohort", ["trial", "gastric"])
def test_a_store_and_models_of_format_1_open_and_predict_the_same(tmp_path, cohort):
    study = copied(RELEASED, tmp_path / "study")
    cli(study, "audit")
    version = {"trial": "d52ab1be74a2", "gastric": "0f92ef5aee17"}[cohort]
    assert re.search(rf"^  {version}  trained .* UTC  promoted", cli(study, "models", cohort), re.MULTILINE)
    home, stored = study / "cohorts" / cohort, table(study, "predictions", cohort)
    scores = predict(study, cohort, sorted(home.glob("*/*")), "--clinical", home / "clinical.csv")
    assert (len(stored), set(scores["model_version"])) == ({"trial": 50, "gastric": 24}[cohort], {version})
    pd.testing.assert_frame_equal(scores[list(stored)], stored, rtol=0, atol=1e-9)


def test_a_validators_files_are_read_as_they_were_for_the_promoted_model(study):
    with editing(study, "second") as cohort:
        cohort["data"]["align"] = "center"
    update(study)
    cli(study, "promote", "trial")
    expected = table(study, "predictions", "second")["score"][0]
    for file in study.glob("cohorts/trial/cel/T08*"):
        file.unlink()
    update(study, until="predictions")
    home = study / "cohorts/second"
    scores = predict(study, "second", [home / "cel/S001.CEL.gz"], "--clinical", home / "clinical.csv")
    assert scores["score"][0] == expected != table(study, "predictions", "second")["score"][0]


def test_an_age_far_from_training_is_flagged(study):
    cli(study, "promote", "trial")
    home = study / "cohorts/second"
    set_cell(study, "second", 0, "Age", "736")
    scores = predict(study, "trial", sorted(home.glob("cel/*"))[:2], "--clinical", home / "clinical.csv")
    assert scores["quality"][0].startswith("age is 736, and was within ")
    assert scores["quality"][1] == "ok"


def test_a_cohort_that_now_validates_is_scored_by_its_trainers_model(study):
    cli(study, "promote", "trial")
    with editing(study, "trial") as trial, editing(study, "second") as second:
        second["train"], trial["validates"] = trial.pop("train"), "second"
        del second["validates"]
    update(study)
    cli(study, "promote", "second", "--unvalidated")
    home = study / "cohorts/trial"
    scores = predict(study, "trial", [home / "cel/T001.CEL.gz"], "--clinical", home / "clinical.csv")
    assert scores["score"][0] == table(study, "predictions", "trial")["score"][0]


def test_an_edit_that_changes_no_parameter_does_not_clear_a_negative_validation(study):
    with editing(study, "second") as cohort:
        arms = cohort["clinical"]["treatment"]
        arms["treated"], arms["control"] = arms["control"], arms["treated"]
    update(study, "second")
    rejected = registry(study).newest()
    with editing(study, "trial") as cohort:
        cohort["clinical"]["missing"] = ["not known"]
    update(study, "trial")
    assert registry(study).newest() != rejected
    assert "is not validated: in the one validation cohort" in cli(study, "promote", "trial", status=1)


def test_promotion_names_a_validator_that_has_not_judged_the_model(study):
    assert "Warning" not in cli(study, "promote", "trial")
    assert "Promote 'trial'" in cli(study, "promote", "second", status=1)
    set_cell(study, "trial", 0, "OS Time", "0.5")
    update(study, "trial")
    assert "no verdict from 'second'" in cli(study, "promote", "trial")


def test_a_retired_cohorts_model_can_be_promoted(study):
    version = registry(study).newest()
    shutil.rmtree(study / "cohorts/trial")
    cli(study, "prune")
    assert version in cli(study, "promote", "trial")
