"""Missing codes, dates and headers as statistical programs, spreadsheets and data portals write them."""

from datetime import date, timedelta

import numpy as np
import pytest

from oncostrata.clinical.coding import code_clinical
from oncostrata.formats.tables.sheet import read_sheet
from tests.cohorts.studies import ARM, MATRIX, clinical, cohort, refusal
from tests.sheets.forms import as_text, as_workbook, save

AGE = "covariates: {age: {column: age}}"
DATES = "time: {start: start, end: end}, event: {column: status, event: [1], censored: [0]}"
PORTAL = """\
#Patient Identifier\tArm\tAge
#Identifier of a patient.\tThe arm\tAge, in years
#STRING\tSTRING\tNUMBER
#1\t1\t1
id\tarm\tage
P1\tACT\t61
P2\tOBS\t[Not Available]
"""


@pytest.fixture
def code(tmp_path):
    return lambda sheet, *keys: code_clinical(cohort(tmp_path, MATRIX + clinical(*keys), {"sheet.csv": sheet}))


def ages(*cells):
    return as_text([["id", "age"], *([f"P{number}", cell] for number, cell in enumerate(cells))], "\t")


@pytest.mark.parametrize(
    ("declared", "cells"),
    [
        ("-99", ["60.0", "-99.0"]),
        ("-99", ["60,0", "-99,00"]),
        ("-99.0", ["60", "-99"]),
        ("999", ["60", "9.99E+02"]),
        ("999", ["60 years", "999 years"]),
    ],
)
def test_a_numeric_missing_code_counts_however_it_is_spelled(code, declared, cells):
    np.testing.assert_array_equal(code(ages(*cells), AGE, f"missing: [{declared}]").patients["age"], [60, np.nan])


def test_a_number_is_not_missing_for_looking_like_the_code(code):
    assert code(ages("9.999", "1.5"), AGE, "missing: [9999]").patients["age"].tolist() == [9.999, 1.5]


def test_undeclared_codes_get_a_warning(code):
    (note,) = code(ages(*range(40, 80, 3), 999, -99, 99), AGE).notes
    assert "'999', '-99' (lines 16, 17), while its other values lie between 40 and 79" in note


def test_a_code_in_brackets_is_shown_with_its_quotes(code):
    quoted = 'missing: ["[Not Available]"]'
    assert quoted in refusal(code, PORTAL, AGE, "missing: [Not Available]")
    assert quoted in refusal(code, PORTAL, AGE, "missing: [[Not Available]]")
    assert quoted in refusal(code, PORTAL.replace("OBS", "[Not Available]"), ARM)
    np.testing.assert_array_equal(code(PORTAL, AGE, quoted).patients["age"], [61, np.nan])


def test_comment_lines_are_neither_the_header_nor_patients(tmp_path):
    path = save(tmp_path, PORTAL)
    assert read_sheet(path).to_dict("list") == {
        "id": ["P1", "P2"],
        "arm": ["ACT", "OBS"],
        "age": ["61", "[Not Available]"],
    }
    assert read_sheet(path, expected=["#Patient Identifier"])["#Patient Identifier"].tolist() == ["P1", "P2"]


@pytest.mark.parametrize("body", ["P1,A,61\nP2,B,70\n", "P1,A,old\nP2,B,young\n", "#1,A,old\nP2,B,old\nP3,B,young\n"])
def test_a_header_may_start_with_a_hash(tmp_path, body):
    sheet = read_sheet(save(tmp_path, "#id,arm,age\n" + body))
    assert (list(sheet.columns), len(sheet)) == (["#id", "arm", "age"], body.count("\n"))


def dated(*pairs):
    return [["id", "start", "end", "status"], *([f"P{number}", *pair, 1] for number, pair in enumerate(pairs))]


@pytest.mark.parametrize(
    "form", ["%d%b%Y:09:30:00", "%d%b%Y:00:00:00.000", "%d-%b-%Y  9:30:00", "%d%b%Y 09:30:00,000", "%A, %B %d, %Y"]
)
def test_dates_as_statistical_programs_print_them(code, form):
    sheet = dated((date(2004, 1, 5).strftime(form).upper(), date(2005, 3, 2).strftime(form).lower()))
    assert code(as_text(sheet), DATES).patients["time_years"].tolist() == [422 / 365.25]


@pytest.mark.parametrize(
    ("text", "message"), [("25JAN04", "two-digit year"), ("13294368000", "SPSS"), ("1.39061e+12", "Stata")]
)
def test_their_ambiguous_dates_are_refused_with_the_cause(code, text, message):
    assert message in refusal(code, as_text(dated((text, "2005-01-01"))), DATES)


def test_dates_that_a_spreadsheet_half_converted(code):
    starts = [date(2004, 1, 3) + timedelta(days=11 * number) for number in range(30)]

    def sheet(cell, days=starts):
        return as_workbook(table=dated(*((cell(day), date(2009, 6, 30)) for day in days)))

    def half_converted(day):
        return date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}"

    assert "column 'start': Day and month may have been swapped" in refusal(code, sheet(half_converted), DATES)
    assert "may have been swapped" in code(sheet(half_converted, starts[:3]), DATES).notes[0]
    # Date cells and text that are mixed in no such pattern were typed so.
    mixed = code(sheet(lambda day: day if day.month % 2 else f"{day:%d/%m/%Y}"), DATES)
    assert mixed.patients["time_years"].tolist() == [(date(2009, 6, 30) - day).days / 365.25 for day in starts]
    assert mixed.notes == []
