from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata.clinical.coding import code_clinical, code_covariates
from oncostrata.clinical.rows import NO_ID, OUTSIDE_ONLY
from tests.cohorts.studies import ARM, LABEL, MATRIX, SURVIVAL, clinical, cohort, reasons, refusal

SHEET = """\
id,time,status,arm,stage,age,site
007,1.5,Dead,ACT,II,61.5,MI
1E5,0,Dead,OBS,I,70,HLM
Moff 1835I,4.25,Alive,OBS,Unknown,NA,MI
NA,,,,I,58,
"""
COVARIATES = "covariates: {age: {column: age}, grade: {column: stage, levels: {late: [II, III], early: [I]}}}"
KEYS = (SURVIVAL, ARM, LABEL, COVARIATES, "batch: site", "missing: [Unknown]")
EXPECTED = pd.DataFrame(
    {
        "sample": ["007", "1E5", "Moff 1835I", "NA"],
        "time_years": [1.5, 0, 4.25, None],
        "event": pd.array([True, True, False, None], dtype="boolean"),
        "treated": pd.array([True, False, False, None], dtype="boolean"),
        "label": pd.array([True, False, None, False], dtype="boolean"),
        "batch": ["MI", "HLM", "MI", float("nan")],
        "age": [61.5, 70, None, 58],
        "grade": pd.Categorical(["late", "early", None, "early"], categories=["late", "early"]),
    }
)
STATUS = "event: {column: status, event: [Dead], censored: [Alive]}"


@pytest.fixture
def code(tmp_path):
    def code(sheet, *keys, more=""):
        return code_clinical(cohort(tmp_path, MATRIX + clinical(*(keys or KEYS)) + more, {"sheet.csv": sheet}))

    return code


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        SHEET.replace(",", ";").replace(".", ","),
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        SHEET.encode("utf-8-sig"),
        "Patients of the trial\n\n" + SHEET + ",,,,,,\n",
        SHEET.replace("Dead", " DEAD ").replace("status", " Status").replace("Unknown", "unknown"),
        SHEET.replace("NA,MI", "NA,mi"),
        SHEET.replace("1.5,Dead", "18 months,Dead").replace("4.25", "4.25y").replace("70", "70 years"),
    ],
    ids=["clean", "commas", "semicolons", "utf-16", "mark", "title", "case", "batch case", "units"],
)
def test_each_form_gives_the_clean_table(code, sheet):
    pd.testing.assert_frame_equal(code(sheet).patients, EXPECTED)


def test_an_excel_sheet_by_its_worksheet(tmp_path):
    trial = cohort(tmp_path, MATRIX + clinical(*KEYS, "worksheet: Patients", file="sheet.xlsx"))
    header, *rows = (line.split(",") for line in SHEET.splitlines())
    with pd.ExcelWriter(trial.resolve("sheet.xlsx")) as book:
        pd.DataFrame({"about": ["a trial"]}).to_excel(book, sheet_name="Notes")
        pd.DataFrame(rows, columns=header).to_excel(book, sheet_name="Patients", index=False)
    pd.testing.assert_frame_equal(code_clinical(trial).patients, EXPECTED)


def test_all_problems_come_at_once_with_file_line_and_column(code):
    sheet = SHEET.replace("4.25", "-2").replace("ACT", "RT").replace("70", "old").replace("site", "sites")
    with pytest.raises(InputError) as caught:
        code(sheet + "007,3,Dead,OBS,I,50,MI\n")
    assert [problem.file.name for problem in caught.value.problems] == ["sheet.csv"] * 5
    for expected in (
        "line 4, column 'time': Follow-up time is negative: '-2'",
        "line 2, column 'arm': Unknown code 'RT'",
        "lines 2, 6, column 'id': The sample id '007' is repeated",
        "line 3, column 'age'",
        "Did you mean 'sites'?",
    ):
        assert expected in str(caught.value)


def test_a_repeated_row_is_named(code):
    message = refusal(code, SHEET + SHEET.splitlines()[2])
    assert "lines 3, 6, column 'id': The whole row of sample '1E5' is repeated" in message


def test_codes_are_text(code):
    label = "label: {column: x, positive: [01], negative: [1, NA]}"
    assert list(code("id,x\na,01\nb,1\nc,NA\n", label).patients["label"]) == [True, False, False]
    assert "Unknown code '1.0'" in refusal(code, "id,x\na,01\nb,1.0\n", label)


def test_accents_match_however_they_are_encoded(code):
    coded = code("id,time,status\na,1,de\u0301ce\u0300s\n", SURVIVAL.replace("Dead", "Décès"))
    assert list(coded.patients["event"]) == [True]


def test_status_coded_one_and_two(code):
    def declared(event, censored):
        return code("id,time,status\na,1,1\nb,2,2\n", SURVIVAL.replace("Dead", event).replace("Alive", censored))

    assert list(declared("2", "1").patients["event"]) == [False, True]
    assert declared("2", "1").notes == []
    assert "coded 1 and 2" in refusal(declared, "1", "0")
    assert list(declared("1", "2").patients["event"]) == [True, False]
    assert "read as declared" in declared("1", "2").notes[0]


@pytest.mark.parametrize(("unit", "value"), [("days", 1461), ("weeks", 1461 / 7), ("months", 48), ("years", 4)])
def test_time_units(code, unit, value):
    declared = code(f"id,time,status\na,{value},Dead\n", SURVIVAL.replace("years", unit))
    inside = code(f"id,time,status\na,{value} {unit.title()},Dead\n", SURVIVAL.replace(", unit: years", ""))
    assert declared.patients["time_years"][0] == inside.patients["time_years"][0] == pytest.approx(4)


def test_doubtful_units(code):
    assert "line 2, column 'time': These times have no unit" in refusal(
        code, "id,time,status\na,3,Dead\nb,3 days,Dead\n", SURVIVAL.replace(", unit: years", "")
    )
    assert "several units" in refusal(code, SHEET.replace("70", "70 years").replace("58", "58 months"))
    assert "as long as 204 years (line 4)" in code(SHEET.replace("4.25", "204")).notes[0]


def test_an_ambiguous_number_needs_the_decimal_mark(code):
    sheet = "id\ttime\tstatus\na\t1,461\tDead\n"
    assert "'1,461'" in refusal(code, sheet, SURVIVAL)
    assert code(sheet, SURVIVAL, "decimal: ','").patients["time_years"][0] == 1.461
    sheet, days = sheet.replace(",", "."), SURVIVAL.replace("years", "days")
    assert "'1.461' is ambiguous" in refusal(code, sheet, days)
    assert code(sheet, days, "decimal: ','").patients["time_years"][0] == 4


def dated(code, *pairs, order=""):
    lines = [f"p{number}\t{start}\t{end}\tDead\n" for number, (start, end) in enumerate(pairs)]
    time = f"time: {{start: from, end: to, date_order: {order} }}"
    return list(code("".join(["id\tfrom\tto\tstatus\n", *lines]), time, STATUS).patients["time_years"] * 365.25)


@given(
    st.dates(date(1950, 1, 1), date(2040, 1, 1)),
    st.integers(0, 9000),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d%b%Y", "%B %d, %Y"]),
)
def test_follow_up_from_two_dates(tmp_path_factory, start, days, form):
    def code(sheet, *keys):
        return code_clinical(cohort(tmp_path_factory.mktemp("dates"), MATRIX + clinical(*keys), {"sheet.csv": sheet}))

    pairs = [(start, start + timedelta(days)), (date(2004, 1, 25), date(2004, 2, 1))]
    assert dated(code, *([day.strftime(form) for day in pair] for pair in pairs)) == pytest.approx([days, 7])


def test_a_declared_order_settles_ambiguous_dates(code):
    assert dated(code, ("01/02/2004", "01/03/2004"), order="day_first") == pytest.approx([29])
    assert dated(code, ("01/02/2004", "01/03/2004"), order="month_first") == pytest.approx([1])
    assert "does not fit '25/03/2004'" in refusal(dated, code, ("01/02/2004", "25/03/2004"), order="month_first")


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (
            "01/02/2004",
            "2005-01-01",
            "line 2, column 'from': These dates are ambiguous, as day or month could come first",
        ),
        ("25/01/2004", "01/25/2005", "mixed order"),
        ("25/01/04", "2005-01-01", "two-digit year"),
        ("38011", "2005-01-01", "day count"),
        ("2004-02-30", "2005-01-01", "Not a date: '2004-02-30'"),
        ("2005-01-02", "2005-01-01", "line 2, column 'to': Follow-up time is negative"),
    ],
)
def test_dates_that_cannot_be_used(code, start, end, expected):
    assert expected in refusal(dated, code, (start, end))


def test_a_death_date_beside_the_last_contact(code):
    keys = ("time: {start: from, end: seen, event_date: died}", STATUS)
    sheet = "id,from,seen,died,status\na,2000-01-01,2000-01-05,2000-01-11,Dead\nb,2000-01-01,2000-01-21,,Alive\n"
    coded = code(sheet + "c,2000-01-01,2000-01-05,,Dead\n", *keys)
    assert list(coded.patients["time_years"] * 365.25) == pytest.approx([10, 20, float("nan")], nan_ok=True)
    assert "without its date" in coded.notes[0]
    message = refusal(code, sheet.replace("Dead", "Alive"), *keys)
    assert "line 2, column 'died': Censored (alive), yet with a date of the event: 'a'" in message


def test_rows_left_out_are_counted_and_not_coded(code):
    sheet = SHEET.replace("70", "old") + ",1,Dead,ACT,I,50,MI\n"
    coded = code(sheet, *KEYS, "only: {Site: mi}", more="exclude: {007: withdrew consent}")
    assert list(coded.patients["sample"]) == ["Moff 1835I"]
    assert reasons(coded) == {"1E5": OUTSIDE_ONLY, "NA": OUTSIDE_ONLY, "007": "withdrew consent", "line 6": NO_ID}


def test_a_subset_that_is_not_there(code):
    assert "'HML', which no row has. Did you mean 'HLM'?" in refusal(code, SHEET, *KEYS, "only: {site: [MI, HML]}")
    assert "No row with a sample id is left" in refusal(code, SHEET, *KEYS, "only: {site: HLM, arm: ACT}")


def test_an_sdrf_has_several_rows_for_a_patient(code):
    sheet = "Source Name\tid\tstage\tScan Name\na\ta\tI\ts1\na\ta\ti\ts2\nb\tb\tII\ts3\n"
    assert list(code(sheet, LABEL).patients["label"]) == [False, True]
    message = refusal(code, sheet.replace("\ti\t", "\tII\t"), LABEL)
    assert "lines 2, 3, column 'stage': The rows of one sample disagree, for 'a'" in message
    two_samples = sheet.replace("a\ti", "a2\ti") + "c\tc\tI\ts4\nd\td\tII\ts5\n"
    assert "Source Name" in code(two_samples, LABEL).undeclared


def test_new_patients_need_only_their_covariates(tmp_path):
    spec = cohort(tmp_path, MATRIX + clinical(*KEYS, "only: {site: MI}")).spec.clinical
    (tmp_path / "new.csv").write_text("id,age,stage\nx,55,III\n")
    patients = code_covariates(tmp_path / "new.csv", spec)
    assert patients.to_dict("records") == [{"sample": "x", "age": 55.0, "grade": "late"}]
    assert list(patients["grade"].cat.categories) == ["late", "early"]


def test_jbr10(tmp_path, shared):
    text = f"""
        data: {{kind: matrix, file: none.csv}}
        clinical:
          file: {shared}/data/lung-jbr10/clinical.csv
          sample: ""
          time: {{column: OS Time, unit: years}}
          event: {{column: OS Status, event: [Dead], censored: [Alive]}}
          treatment: {{column: Post Surgical Treatment, treated: [ACT], control: [OBS]}}
          covariates:
            stage: {{column: Stage, levels: {{I: [I, 1B], II: [II, 2A, 2B]}}}}
    """
    patients = code_clinical(cohort(tmp_path, text)).patients
    assert (len(patients), patients["treated"].sum(), patients["event"].sum()) == (133, 71, 60)


def test_a_real_sdrf(tmp_path, shared):
    text = f"""
        data: {{kind: matrix, file: none.csv}}
        clinical:
          file: {shared}/data/sdrf/E-MTAB-386.sdrf.txt
          sample: Source Name
          time: {{column: "Characteristics[SurvivalTime]"}}
          event: {{column: "Characteristics[EventDeath]", event: 1, censored: 0}}
          covariates:
            age: {{column: "Characteristics[Age]"}}
    """
    patients = code_clinical(cohort(tmp_path, text)).patients
    assert len(patients) == 129
    assert patients["age"].between(18, 100).all()
    assert patients["time_years"].between(0, 15).all()
