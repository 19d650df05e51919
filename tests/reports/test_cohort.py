from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup

from oncostrata.analyses.base import Verdict
from oncostrata.reports.cohort import ReportContent, cohort_report
from oncostrata.reports.content import clinical_codings
from oncostrata.reports.flow import flow
from oncostrata.reports.patients import missing_data, summaries
from oncostrata.study.settings.clinical import ClinicalSpec
from tests.reports.pages import full_content


@pytest.fixture(scope="module")
def content():
    return replace(full_content(), quality_metrics=None)


def text_of(content):
    return Markup(cohort_report(content).partition("<body>")[2]).striptags()


def test_the_parts_come_in_order(content):
    expected = [
        "Simulated data",
        "The genes predict benefit.",
        "It rests on 39 patients.",
        "Caveat: the check “Array quality” failed. P004 stands out.",
        "Caveat: repeated samples. In 1 pair of arrays",
        "The held-out table",
        "In-sample results: no evidence",
        "The in-sample table",
        "Promoted model",
        "The model table",
        "Flow of patients",
        "Patients by arm",
        "Missing data",
        "Arrays beyond a limit",
        "P005P0061.000same values",
        "Values were taken as given. A lasso was fitted.",
        "Seed and versions",
        "cel/P040.CEL",
        "not a medical device",
    ]
    text = text_of(content)
    positions = [text.index(phrase) for phrase in expected]
    assert positions == sorted(positions)
    assert text.count("Caveat") == 2


def test_the_same_content_gives_the_same_page():
    assert cohort_report(full_content()) == cohort_report(full_content())


def test_joint_mode_alignment_and_simulation_are_stated_only_when_they_apply(content):
    plain = text_of(replace(content, simulated=False))
    opening = text_of(replace(content, joint=True, aligned=True)).partition("Held-out results")[0]
    for phrase in ("validation cohort was not untouched", "shifted to its training mean", "are simulated"):
        assert phrase in opening
        assert phrase not in plain


def test_an_untested_verdict_is_not_called_negative_and_empty_parts_are_left_out(content):
    (part,) = content.analyses
    part = replace(part, verdict=Verdict(False, None, "No.", ""), sections=replace(part.sections, in_sample=Markup()))
    text = text_of(replace(content, analyses=[part]))
    assert "Treatment benefit: not tested" in text
    assert "In-sample" not in text


def test_a_cohort_that_is_only_normalised_has_no_verdict():
    text = text_of(ReportContent(cohort="one", role="normalised only", arrays=1))
    assert "no model was trained or tested" in text
    assert "had 1 array." in text
    assert "Held-out" not in text


def test_the_sheets_codes_stand_above_the_verdict(content):
    clinical = ClinicalSpec(
        file="sheet.csv",
        sample="id",
        label={"column": "Stage", "positive": ["III", "IV"], "negative": ["<b>II"]},
        treatment={"column": "Arm", "treated": ["ACT"], "control": ["OBS"]},
    )
    opening = text_of(replace(content, codings=clinical_codings(clinical))).partition("Treatment benefit")[0]
    assert (
        "Positive class: Stage III, IV · Negative class: Stage <b>II · Treated: Arm ACT · Control: Arm OBS" in opening
    )
    assert clinical_codings(None) == clinical_codings(ClinicalSpec(file="sheet.csv", sample="id")) == {}


def test_replicates_that_fail_no_check_are_a_caveat_only_if_both_were_analysed(content):
    training = replace(content, role="training", checks=())
    assert "can look good on noise alone" in text_of(training).partition("Held-out results")[0]
    (part,) = content.analyses
    one_left_out = replace(part, exclusions=pd.DataFrame({"sample": ["P006"], "reason": ["no age"]}))
    assert "Caveat" not in text_of(replace(training, analyses=[one_left_out]))


def test_a_training_covariate_that_the_cohort_lacks_is_left_out(content):
    text = text_of(replace(content, patients=content.patients.drop(columns="age")))
    assert "stage: II" in text
    assert "age: median" not in text


def test_the_flow_adds_up(content):
    assert flow(content) == [
        ("In the sheet or among the arrays", 43, []),
        ("Arrays kept", 40, [("no array", 2), ("left", 1)]),
        ("Analysed: treatment benefit", 39, [("no age", 1)]),
    ]


def test_the_summary_of_a_cohort_worked_by_hand():
    patients = pd.DataFrame(
        {
            "time_years": [1.0, 2, 4, 6, 3, 5],
            "event": pd.array([True, False, False, False, True, None]),
            "treated": pd.array([True, True, True, True, False, None]),
            "label": pd.array([True] * 6),
            "age": [50, 60, 70, np.nan, 40, 80],
            "stage": pd.Categorical(["II", "I", None, "II", "I", "I"], ["II", "I"]),
        }
    )
    tables = summaries(patients, ["age", "stage"])
    by_arm = tables["Patients by arm"]
    assert by_arm["Treated"].tolist() == ["4", "1 (25%)", "4.0", "60.0 (55.0 to 65.0)", "2 (67%)", "1 (33%)"]
    assert by_arm["Control"].tolist()[:3] == ["1", "1 (100%)", "not estimable"]
    assert tables["Patients by class"]["Negative"].tolist() == ["0", *["\N{EN DASH}"] * 5]
    missing = missing_data(patients, ["age", "stage"])
    assert missing.to_numpy().tolist() == [[name, "1 (17%)"] for name in ("Event", "Arm", "age", "stage")]


def test_no_backtick_shows_even_in_a_message_that_is_cut_short(content):
    checks = [("array_quality", "failed", "x" * 595 + " `exclude` them")]
    exclusions = pd.DataFrame({"sample": ["X"], "reason": ["under `exclude`"]})
    page = cohort_report(replace(content, checks=checks, notes=["See `only`"], exclusions=exclusions))
    assert "`" not in page
    assert page.count("under <code>exclude</code></td>") == 2
