"""Pools and layers of public cohorts, from their files as they are. The two examples are run as the manual has them."""

from pathlib import Path

import pandas as pd
import pytest

from oncostrata import InputError
from tests.platform.studies import cli, copied, editing, report, table, update, write_cohort

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, data, folder):
    study = copied(EXAMPLES / name, folder / name)
    (study / "data").symlink_to(data)
    return study


def test_a_model_of_four_glioma_cohorts_ranks_the_patients_of_the_fifth(shared, tmp_path):
    study = example("glioma-pool", shared / "data/glioma-five", tmp_path)
    assert "Found." in cli(study, "run", "glioma")
    found = table(study, "validation_reports", "glioma", "prognosis_by_cohort")
    assert len(found) == 5
    assert found["c_index"].mean() >= 0.635
    with editing(study, "joo") as joo:
        del joo["clinical"]["patient"]
    assert "'Patient_ID' of the member 'joo' is named like" in cli(study, "check", "glioma", status=1)


def test_acc_runs_with_its_incomplete_layers(shared, tmp_path):
    study = example("acc-layers", shared / "data/acc-layers", tmp_path)
    assert "Found." in cli(study, "run", "acc")
    patients = {
        name: {sample[:12] for sample in pd.read_csv(study / f"data/{name}.csv.gz", nrows=1).columns[1:]}
        for name in ("expression", "copy_number", "mirna", "protein")
    }
    lacking = table(study, "normalized_matrix", "acc", "layers").set_index("layer")["lacking"]
    assert lacking.to_dict() == {name: len(patients["expression"] - patients[name]) for name in lacking.index}
    assert lacking["protein"] > 30
    assert table(study, "normalized_matrix", "acc+copy_number", "duplicates").empty  # Four gained the same chromosomes.
    assert "What does each layer add?" in report(study, "acc")
    assert "the same tables" in cli(study, "audit", "--reproduce")


def test_melanomas_members_pool_although_their_ids_repeat(shared, tmp_path):
    names, folder = ["hugo", "liu", "nathanson", "riaz", "van_allen"], shared / "data/melanoma-icb"
    label = {"column": "response", "positive": ["R"], "negative": ["NR"]}
    for name in names:
        data = {"kind": "matrix", "file": str(folder / f"{name}_expression.csv.gz")}
        sheet = {"file": str(folder / f"{name}_clinical.csv.gz"), "sample": "sample", "label": label}
        write_cohort(tmp_path, name, data=data, clinical=sheet)
    write_cohort(tmp_path, "melanoma", pools=names, train={"response": {}})
    update(tmp_path, "melanoma")
    assert table(tmp_path, "sample_list", "melanoma")["source"].duplicated().any()
    assert list(table(tmp_path, "validation_reports", "melanoma", "response_by_cohort")["cohort"]) == names


def test_the_patients_whom_two_pancreas_studies_share_are_named(shared, tmp_path):
    folder = shared / "data/pancreas-eleven"
    rows = pd.read_csv(folder / "clinical.csv.gz")
    outcome = {
        "time": {"column": "os_days", "unit": "days"},
        "event": {"column": "os_event", "event": [1], "censored": [0]},
    }
    for name in (names := list(rows["study"].unique())):
        sheet = {"file": str(folder / "clinical.csv.gz"), "sample": "sample", "only": {"study": [name]}, **outcome}
        write_cohort(tmp_path, name, data={"kind": "matrix", "file": str(folder / "expression.csv.gz")}, clinical=sheet)
    write_cohort(tmp_path, "pancreas", pools=names, train={"prognosis": {}})
    twice = set(rows["patient"][rows.duplicated("patient")])
    assert len(twice) == 82
    with pytest.raises(InputError) as refusal:
        update(tmp_path, "pancreas")
    for message in (str(refusal.value), cli(tmp_path, "check", "pancreas", status=1)):
        assert [patient for patient in twice if patient not in message] == []
    with editing(tmp_path, "pancreas") as pool:
        pool["pools"].remove("ICGCMICRO")
    update(tmp_path, "pancreas")
    assert len(table(tmp_path, "validation_reports", "pancreas", "prognosis_by_cohort")) == 10


def test_oaks_mutations_are_validated_in_poplar_and_no_patient_passes_for_a_copy(shared, tmp_path):
    folder = shared / "data/lung-oak-poplar"
    outcome = {
        "time": {"column": "OS", "unit": "months"},
        "event": {"column": "os_event", "event": [1], "censored": [0]},
    }
    for name, role in (("oak", {"train": {"prognosis": {}}}), ("poplar", {"validates": "oak"})):
        data = {"kind": "mutations", "file": str(folder / f"{name}_mutations.csv.gz")}
        sheet = {"file": str(folder / f"{name}_clinical.csv.gz"), "sample": "sample", **outcome}
        write_cohort(tmp_path, name, data=data, clinical=sheet, **role)
    update(tmp_path)
    found = {
        name: table(tmp_path, "validation_reports", name).set_index("metric")["value"] for name in ("oak", "poplar")
    }
    assert [each["patients"] for each in found.values()] == [642, 211]
    assert found["poplar"]["c_index"] > 0.55
