"""Each analysis's reports in Chromium: the first screen, a telephone, paper, and the links between them."""

from threading import Thread

import pytest

from oncostrata.orchestration.report_server import report_server
from tests.platform.studies import cli, current, report, table, update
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
            assert "The interval includes 1, so this does not establish an effect." in page.inner_text("#external")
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
    with report_server(study, 0) as server:
        Thread(target=server.serve_forever).start()
        try:
            for path in ("response", "response/", f"response/{version}"):
                page.goto(f"http://127.0.0.1:{server.server_address[1]}/{path}")
                for cohort in ("response-found", "response"):
                    page.get_by_role("link", name=cohort, exact=True).click()
                    page.wait_for_url(f"**/{cohort}")
                    assert page.inner_text("h1") == cohort
        finally:
            server.shutdown()
