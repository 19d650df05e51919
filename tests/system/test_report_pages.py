"""Each analysis's reports in Chromium: the first screen, a telephone, paper, and the links between them.

Also the front page and a report in Firefox, and the tracing of a patient on the audit's page.
"""

import pytest

from oncostrata.operations.tracing import traced_patients
from oncostrata.resources.lineage.chain import Chain
from oncostrata.resources.privacy import AUDIT, AUDIT_PAGE
from oncostrata.resources.store import Store
from tests.platform.servers import TOKEN, reports_served
from tests.platform.studies import cli, current, editing, report, set_cell, table, update, write_pair
from tests.system.firefox import firefox
from tests.system.readings_study import ANALYSES, ENDPOINT, VALIDATORS, write_study

CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll('.table')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 80))"""
BOTTOM = "element => element.getBoundingClientRect().bottom"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readings")
    write_study(folder)
    update.__wrapped__(folder)  # With the pictures.
    return folder


def stored(study, cohort):
    return current(study, "validation_reports", cohort).attachment("report.html").as_uri()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_first_screen_has_the_answer_and_nothing_is_cut_off(study, page, analysis):
    for cohort, reading in {analysis: None, **{f"{analysis}-{kind}": kind for kind in VALIDATORS}}.items():
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(stored(study, cohort))
        verdict = page.locator("#verdict .verdict")
        assert verdict.evaluate(BOTTOM) <= 800, cohort
        text = verdict.inner_text()
        assert "per standard deviation" in text
        patients = table(study, "validation_reports", cohort).set_index("metric")["value"]["patients"]
        assert f" of {patients:.0f} patients (" in text
        if reading:
            assert verdict.locator(".tag").inner_text() == reading.replace("_", " ").capitalize()
            assert "95% interval" in text
            assert ("no evidence for the features" in text) == (reading != "found")
        else:
            assert "Not validated: over 3 validation cohorts" in page.inner_text("#external")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "`" not in page.text_content("body")
        assert page.evaluate(CUT_OFF) == [], cohort
        for media, width in (("screen", 390), ("print", 680)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CUT_OFF) == [], (cohort, media)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_figure_is_exported_with_its_table(study, tmp_path, analysis):
    cli(study, "figures", analysis, "-o", tmp_path)
    shown = report(study, analysis).count("<figure>")
    assert shown >= 5
    assert [len(list(tmp_path.glob(f"figure-*.{kind}"))) for kind in ("svg", "pdf", "csv")] == [shown] * 3


def test_paper_has_every_exclusion_and_the_verdict_names_the_endpoint(study, page):
    page.goto(stored(study, "prognosis-found"))
    page.emulate_media(media="print")
    assert page.locator("table:has(caption:text('Who was left out')) tbody tr:visible").count() == 12
    assert f"the features predict {ENDPOINT}" in page.inner_text("#verdict")


def test_reports_link_to_each_other_when_served_and_have_no_dead_link_when_stored(study, page):
    page.goto(stored(study, "response"))
    assert "response-found" in page.inner_text("#external")
    assert page.locator("a[href]:not([href^='#'])").count() == 0
    version = current(study, "validation_reports", "response").manifest.version
    with reports_served(study) as url:
        page.goto(f"{url}/?token={TOKEN}")
        for path in ("response", "response/", f"response/{version}"):
            page.goto(f"{url}/{path}")
            for cohort in ("response-found", "response"):
                page.get_by_role("link", name=cohort, exact=True).click()
                page.wait_for_url(f"**/{cohort}")
                assert page.inner_text("h1") == cohort


def test_the_front_page_and_a_report_in_firefox(study, tmp_path):
    with reports_served(study) as url, firefox(tmp_path) as browser:
        browser.go(f"{url}/?token={TOKEN}")
        assert browser.value("location.href") == f"{url}/"
        text = browser.value("document.body.innerText")
        assert "Every result is up to date." in text
        assert text.count("Validates response.") == len(VALIDATORS)
        assert browser.value(f"({CUT_OFF})()") == []
        browser.go(browser.value("document.querySelector('#cohort-prognosis-found h3 a').href"))
        assert browser.value("document.querySelector('h1').innerText") == "prognosis-found"
        assert browser.value(f"({BOTTOM})(document.querySelector('#verdict .verdict'))") <= 800
        widths = browser.value("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) >= 3
        assert min(widths) > 0
        assert browser.value(f"({CUT_OFF})()") == []


def test_the_audit_tells_a_patient_who_was_fitted_from_one_who_was_left_out(tmp_path, page):
    write_pair(folder := tmp_path / "study", cel=True)
    set_cell(folder, "trial", 1, "Arm", "")
    with editing(folder, "trial") as cohort:
        cohort["exclude"] = ["T003"]
    update(folder)
    cli(folder, "audit")
    page.goto((folder / AUDIT / AUDIT_PAGE).as_uri())

    def traced(name):
        page.fill("#search", name)
        return page.inner_text("#patients")

    model = f"model {current(folder, 'fitted_models', 'trial').manifest.model_version} of trial (treatment benefit)"
    assert "T001 is in cohort trial, in clinical.csv, cel/T001.CEL.gz." in traced("t001") == traced("T001.CEL.gz")
    assert f"Fitted: {model} learnt from them." in traced("T001")
    for name in ("T002", "T003"):
        assert f"Left out of {model}: " in traced(name)
        assert "Fitted" not in traced(name)
    assert "exclude" in traced("T003")
    assert f"Scored, and not fitted, by {model}." in traced("S001")
    assert traced("T00") == ""


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_audit_counts_the_fitted_patients_as_the_report_does(study, analysis):
    patients = [each for each in traced_patients(Chain.read(Store(study / "store"))) if each["cohort"] == analysis]
    fitted = sum(fate.startswith("Fitted") for each in patients for fate in each["fates"])
    assert fitted == table(study, "validation_reports", analysis).set_index("metric")["value"]["patients"]
