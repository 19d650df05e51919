"""Barcodes, a second sheet of samples, and follow-up in two columns. All the data here is made up."""

import random

import pytest

from oncostrata.assets.engine.fingerprints import clinical_settings
from oncostrata.checks.study import check_cohort
from oncostrata.clinical.barcodes import Barcode, read_barcode
from oncostrata.clinical.coding import code_clinical
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import load_study
from tests.cohorts.studies import LABEL, MATRIX, SURVIVAL, clinical, cohort, matrix, reasons, refusal, write_cohort

TCGA = "match: tcga"
SECOND = "samples: {file: samples.csv, sample: SAMPLE_ID, patient: PATIENT_ID}"
STATUS = "event: {column: status, event: [Dead], censored: [Alive]}"
TWO_COLUMNS = "time: {column: seen, event_column: death, unit: years}"


def linked(folder, ids, samples, *keys, extra="", second=""):
    files = {"sheet.csv": "\n".join(["id", *ids]), "matrix.csv": matrix(*samples), "samples.csv": second}
    return list_samples(cohort(folder, MATRIX + clinical(*keys or [TCGA]) + extra, files))


def pairs(result):
    return dict(zip(result.samples["sample"], result.samples["source"], strict=True))


@pytest.mark.parametrize("separator", "-._")
def test_a_barcode_is_read_at_every_length_that_names_a_type(separator):
    whole = "tcga-a3-3317-11a-02r-1324-13".replace("-", separator)
    assert read_barcode(whole) == Barcode("TCGA-A3-3317", "11", "A", "02", "R", "1324")
    assert read_barcode(whole[:12]) == Barcode("TCGA-A3-3317")
    assert {read_barcode(whole[:length])[:2] for length in range(15, 29)} == {("TCGA-A3-3317", "11")}


def test_the_primary_tumour_is_taken_and_the_rest_is_counted(tmp_path):
    samples = ["TCGA.AA.0001.11A", "TCGA.AA.0001.06A", "TCGA.AA.0001.01A", "TCGA-AA-0002-11", "TCGA-AA-0009-01"]
    result = linked(tmp_path, ["tcga-aa-0001", "tcga-aa-0002", "tcga-aa-0003"], samples)
    assert pairs(result) == {"tcga-aa-0001": "TCGA.AA.0001.01A"}
    assert reasons(result) == {
        "TCGA.AA.0001.11A": "normal tissue",
        "TCGA.AA.0001.06A": "a metastasis",
        "TCGA-AA-0002-11": "normal tissue",
        "TCGA-AA-0009-01": "an array without a row in the sheet",
        "tcga-aa-0002": "a row whose samples were all left out",
        "tcga-aa-0003": "a row of the sheet without an array",
    }


def test_the_choice_among_aliquots_follows_the_rule_in_any_order(tmp_path):
    best_first = ["01A-01H-1000", "01A-01R-A27D", "01A-02R-1324", "01A-01R-1324", "01A-09T-B000", "01B-01H-C000"]
    samples = [f"TCGA-AA-0001-{ending}-13" for ending in best_first]
    for first in range(len(samples)):
        shuffled = random.Random(first).sample(samples[first:], len(samples) - first)
        assert pairs(linked(tmp_path, ["TCGA-AA-0001"], shuffled)) == {"TCGA-AA-0001": samples[first]}


def test_samples_that_the_barcode_cannot_tell_apart_are_refused_until_one_is_excluded(tmp_path):
    arguments = tmp_path, ["TCGA-AA-0001"], ["TCGA.AA.0001.01", "TCGA.AA.0001.01.1"]
    assert "'TCGA-AA-0001' has several samples" in refusal(linked, *arguments)
    result = linked(*arguments, extra="exclude: {TCGA.AA.0001.01: degraded}")
    assert (pairs(result), reasons(result)) == ({"TCGA-AA-0001": "TCGA.AA.0001.01.1"}, {"TCGA.AA.0001.01": "degraded"})


@pytest.mark.parametrize("name", ["TCGA-AA-0001-1", "TCGA-AA-0001_normal"])
def test_an_unreadable_type_is_not_taken_for_a_tumour(tmp_path, name):
    assert "may be normal tissue" in refusal(linked, tmp_path, ["TCGA-AA-0001"], [name])


@pytest.mark.parametrize("ending", ["", "-01", "-01A-11R-A000-07"])
def test_a_sheet_with_a_row_for_each_sample_gives_the_tumours_row(tmp_path, ending):
    result = linked(tmp_path, ["TCGA-AA-0001-11", "TCGA-AA-0001-01"], [f"TCGA-AA-0001{ending}", "TCGA-AA-0001-11"])
    assert pairs(result) == {"TCGA-AA-0001-01": f"TCGA-AA-0001{ending}"}
    assert reasons(result) == {"TCGA-AA-0001-11": "normal tissue"}


def test_two_spellings_of_a_patient_are_not_two_patients(tmp_path):
    assert "Several rows fit" in refusal(linked, tmp_path, ["TCGA-AA-0001", "tcga.aa.0001"], ["TCGA-AA-0001-01"])


def test_other_tumours_are_taken_only_when_asked_for(tmp_path):
    ids, samples = ["TCGA-AA-0001", "TCGA-AA-0002"], ["TCGA-AA-0001-01", "TCGA-AA-0001-06", "TCGA-AA-0002-01"]
    result = linked(tmp_path, ids, samples, TCGA, "tumour_types: [06, 01]")
    assert list(result.samples["source"]) == samples[1:]
    assert "clinical.tumour_types" in refusal(linked, tmp_path, ids, ["TCGA-AA-0001-06"])
    assert "'11' is not TCGA's code of a tumour" in refusal(linked, tmp_path, ids, samples, TCGA, "tumour_types: [11]")


def test_ids_compared_as_written_get_a_hint_or_a_warning(tmp_path):
    assert "add `match: tcga`" in refusal(linked, tmp_path, ["TCGA-AA-0001"], ["TCGA.AA.0001.01A"], "match: id")
    both = ["TCGA-AA-0001-01", "TCGA-AA-0001-11"]
    (note,) = linked(tmp_path, both, both, "match: id").notes
    assert "several samples (1: 'TCGA-AA-0001') and the tissues differ" in note


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("TARGET-20-PARUDL-09A-01R", ("TARGET-20-PARUDL", "09", "A", "01", "R")),
        ("target.15.sjmpal011914.04a.1", ("TARGET-15-SJMPAL011914", "04", "A")),
        ("TARGET-20-PAXLWH-Sorted-leukemic-09A", ("TARGET-20-PAXLWH", "09", "A")),
        ("TARGET-20-PARUDL", ("TARGET-20-PARUDL",)),
    ],
)
def test_targets_barcodes_are_read(name, parts):
    assert read_barcode(name) == Barcode(*parts)


def test_barcodes_are_heeded_without_the_key(tmp_path):
    ids = ["TARGET-99-PZ0001-04A", "TARGET-99-PZ0001-09A", "TARGET-99-PZ0002-14A", "TARGET-99-PZ0003-03A"]
    assert list(pairs(linked(tmp_path, ids, ids, "missing: [x]"))) == ids[1::2]
    assert "or `match: id` for every sample" in refusal(linked, tmp_path, ids, ids, LABEL)
    metastases = ["TCGA-AA-0001-06", "TCGA-AA-0002-06"]
    assert list(pairs(linked(tmp_path, metastases, metastases, "missing: [x]"))) == metastases


@pytest.mark.parametrize(
    ("column", "other"),
    [
        ("Specimen Type", "3D Organoid"),
        ("Specimen Type", "2D Modified Conditionally Reprogrammed Cells"),
        ("Specimen Type", "Derived Cell Line"),
        ("Tissue Type", "Peritumoral"),
        ("Tumor Descriptor", "Premalignant"),
        ("Sample Type", "Next Generation Cancer Model"),
        ("SAMPLE_CLASS", "Xenograft"),
        ("SAMPLE_CLASS", "PDX"),
        ("sample_type.samples", "Relapse"),
        ("specimen_type", "Cell line - derived from tumour"),
    ],
)
def test_what_is_no_primary_tumour_is_known_in_each_portals_words(tmp_path, column, other):
    second = f"PATIENT_ID,SAMPLE_ID,SAMPLE_TYPE,{column}\nP1,a,Primary,{other}\nP1,b,Primary,\nP2,c,Primary,{other}\n"
    assert pairs(linked(tmp_path, ["P1", "P2"], "abc", SECOND, second=second)) == {"P1": "b"}


def test_a_second_sheet_links_other_ids_and_tells_their_tissue(tmp_path):
    second = "PATIENT_ID,SAMPLE_ID,SAMPLE_TYPE\nP1,a,Metastasis\nP1,b,Primary\nP2,c,Solid Tissue Normal\nP3,d,\n"
    result = linked(tmp_path, ["P3", "P2", "P1"], "abcd", SECOND, second=second)
    assert list(pairs(result).items()) == [("P3", "d"), ("P1", "b")]
    assert reasons(result) == {"a": "a metastasis", "c": "normal tissue", "P2": "a row whose samples were all left out"}


@pytest.mark.parametrize(
    ("normal", "tumour"),
    [
        ("SolidTissueNormal", "PrimaryTumor"),
        ("Non-tumour", "Non-metastatic primary"),
        ("tumor_adjacent", "abnormal"),
        ("HEALTHY", "Tumor"),
    ],
)
def test_normal_tissue_is_known_in_other_words(tmp_path, normal, tumour):
    second = f"PATIENT_ID,SAMPLE_ID,Sample Type\nP1,a,{normal}\nP1,b,{tumour}\nP2,c,{normal}\n"
    result = linked(tmp_path, ["P1", "P2"], "abc", SECOND, second=second)
    assert pairs(result) == {"P1": "b"}
    assert reasons(result)["c"] == "normal tissue"


def test_two_samples_in_the_second_sheet_need_a_choice(tmp_path):
    second = "PATIENT_ID,SAMPLE_ID,visit\nP1,a,before\nP1,b,after\n"
    assert "clinical.samples.only" in refusal(linked, tmp_path, ["P1"], "ab", SECOND, second=second)
    only = SECOND.replace("}", ", only: {visit: after}}")
    assert pairs(linked(tmp_path, ["P1"], "ab", only, second=second)) == {"P1": "b"}
    assert "No array reaches a patient" in refusal(linked, tmp_path, ["P2"], "ab", SECOND, second=second)


def test_a_validator_may_not_have_another_sample_of_a_training_patient(tmp_path):
    sheet = "id,time,status\nTCGA-AA-0001,1,Dead\n"
    for name, vial, role in (("trial", "A", "train: {prognosis: {}}"), ("second", "B", "validates: trial")):
        files = {"sheet.csv": sheet, "matrix.csv": matrix(f"TCGA-AA-0001-01{vial}")}
        write_cohort(tmp_path, MATRIX + clinical(TCGA, SURVIVAL) + role, files, name)
    (problem,) = check_cohort(load_study(tmp_path), "second").problems
    assert "also has 1 of these patients, to judge by their barcodes: 'TCGA-AA-0001'" in problem.cause


def coded(folder, rows, *keys, extra="", header="id,status,death,seen"):
    return code_clinical(cohort(folder, MATRIX + clinical(*keys) + extra, {"sheet.csv": "\n".join([header, *rows])}))


def test_the_event_has_its_own_column(tmp_path):
    result = coded(tmp_path, ["a,Dead,3,2", "b,Alive,NA,5", "c,Dead,4,", "d,Dead,,1"], TWO_COLUMNS, STATUS)
    assert list(result.patients["time_years"].fillna(-1)) == [3, 5, 4, -1]
    assert "`event_column`" in refusal(coded, tmp_path, [], "time: {column: [death, seen], unit: years}", STATUS)
    assert result.notes == ["An event without its time leaves the follow-up time missing (line 5)."]
    assert "Censored (alive), yet with a time" in refusal(coded, tmp_path, ["a,Alive,3,2"], TWO_COLUMNS, STATUS)


def test_a_portals_negative_time_is_missing_with_a_warning(tmp_path):
    rows = ["a,Dead,3,[Not Available]", "b,Alive,[Not Applicable],-7"]
    result = coded(tmp_path, rows, TWO_COLUMNS, STATUS, TCGA)
    assert list(result.patients["time_years"].fillna(-1)) == [3, -1]
    assert result.notes == ["A negative follow-up time was taken as missing, for 'b' (line 3)."]


@pytest.mark.parametrize(("column", "who"), [("death", "censored patients"), ("seen", "patients with an event")])
def test_naming_one_of_two_columns_does_not_pass(tmp_path, column, who):
    rows = [*(f"d{n},Dead,2," for n in range(4)), *(f"a{n},Alive,,3" for n in range(4))]
    arguments = tmp_path, rows, f"time: {{column: {column}, unit: years}}", STATUS
    assert f"All 4 {who} lack a follow-up time" in refusal(coded, *arguments, extra="train: {prognosis: {}}")
    assert "`event_column`" in coded(*arguments).notes[0]


def test_the_gdcs_rows_are_merged_where_they_agree(tmp_path):
    header = "id,status,death,seen,cases.case_id,project.project_id,treatments.treatment_type"
    rows = [f"{row},u,p,{kind}" for row in ("a,Dead,3,'--", "b,Alive,--,5") for kind in ("Radiation", "Drug")]
    assert list(coded(tmp_path, rows, TWO_COLUMNS, STATUS, header=header).patients["time_years"]) == [3, 5]
    rows[1] = rows[1].replace("3", "4")
    assert "disagree, for 'a'" in refusal(coded, tmp_path, rows, TWO_COLUMNS, STATUS, header=header)


def test_of_the_gdcs_repeated_id_columns_the_patients_is_taken(tmp_path):
    rows = [f"u,p,{kind},a_{kind},--,a" for kind in ("radiation", "drug")]
    sheet = "\n".join(["case_id,project_id,treatment_type,submitter_id,submitter_id,submitter_id", *rows])
    one = cohort(tmp_path, MATRIX + "clinical: {file: sheet.csv, sample: submitter_id}", {"sheet.csv": sheet})
    assert list(code_clinical(one).patients["sample"]) == ["a"]


@pytest.mark.parametrize("patients", ["case_submitter_id", "cases.submitter_id"])
@pytest.mark.parametrize("newer", [False, True])
def test_the_gdcs_columns_are_known_in_either_spelling(tmp_path, patients, newer):
    header = "case_id,project_id,treatment_type,case_submitter_id,status,time"
    if newer:
        header = "cases.case_id,project.project_id,treatments.treatment_type,cases.submitter_id,x.status,x.time"
    text = MATRIX + f"clinical: {{file: sheet.csv, sample: {patients}, {SURVIVAL}}}"
    result = code_clinical(cohort(tmp_path, text, {"sheet.csv": f"{header}\nu,p,drug,a,Dead,3\nv,p,drug,b,Dead,#N/A"}))
    assert result.patients.set_index("sample")["time_years"].fillna(-1).to_dict() == {"a": 3, "b": -1}


def test_a_stated_xenograft_is_none_of_the_patients_tumours_whatever_its_barcode(tmp_path):
    second = "PATIENT_ID,SAMPLE_ID,SAMPLE_CLASS\nP1,TCGA-AA-0001-01A,Xenograft\nP1,TCGA-AA-0001-01B,Tumor\n"
    result = linked(tmp_path, ["P1"], ["TCGA-AA-0001-01A", "TCGA-AA-0001-01B"], SECOND, second=second)
    assert pairs(result) == {"P1": "TCGA-AA-0001-01B"}


def test_excels_code_for_a_failed_lookup_is_missing_in_any_sheet(tmp_path):
    result = coded(tmp_path, ["a,Dead,3", "b,#N/A,#N/A"], SURVIVAL, header="id,status,time")
    assert list(result.patients["time_years"].fillna(-1)) == [3, -1]


def test_the_gdcs_later_contacts_are_taken_from_beside_the_sheet(tmp_path):
    header = "id,cases.case_id,project.project_id,treatments.treatment_type,status,death,x.days_to_last_follow_up"
    rows = ["a,u,p,t,Alive,'--,30.0", "b,v,p,t,Alive,'--,'--", "c,w,p,t,Alive,'--,900", "d,x,p,t,Dead,70,'--"]
    time = "time: {column: x.days_to_last_follow_up, event_column: death, unit: days}"
    one = cohort(tmp_path, MATRIX + clinical(time, STATUS), {"sheet.csv": "\n".join([header, *rows])})
    study = load_study(tmp_path)
    assert "follow_up.tsv, which is not beside the sheet" in code_clinical(one).notes[0]
    before = clinical_settings(study, one)
    contacts = ["u\t1461", "u\t30", "v\t'--", "v\t400", "w\t800", "x\t60", "stranger\t5"]
    one.resolve("follow_up.tsv").write_text("\n".join(["cases.case_id\tfollow_ups.days_to_follow_up", *contacts]))
    assert list(code_clinical(one).patients["time_years"] * 365.25) == pytest.approx([1461, 400, 900, 70])
    assert clinical_settings(study, one) != before
