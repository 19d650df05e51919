"""The report server: its guard, the reports, and the study's front page."""

import re

import pytest
import requests
from markupsafe import Markup

from oncostrata.assets.engine.declaration import not_tested
from oncostrata.orchestration.report_index import index_page
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import MANIFEST, Store
from oncostrata.study.folder import load_even_if_broken
from tests.platform.servers import TOKEN, reports_served
from tests.platform.studies import cli, current, editing, flip_byte, report, set_cell, update, write_cohort

BEARER, PROXY = {"Authorization": f"Bearer {TOKEN}"}, "https://study.example.org"


def test_reports_and_nothing_else_are_served(study):
    set_cell(study, "second", 0, "Age", "44.4")
    version = current(study, "validation_reports", "trial").manifest.version
    with reports_served(study) as url:

        def get(path):
            return requests.get(f"{url}/{path}", headers=BEARER, timeout=60)

        assert url.startswith("http://127.0.0.1:")
        assert get("trial").text == get(f"trial/{version}").text.replace('href="../', 'href="')
        linked = '<a href="second" title="Its current report">'
        stored = report(study, "trial").replace('<a data-report="second">', linked).partition("<main>")[2]
        assert linked in stored
        assert get("trial").text.endswith(stored)
        assert "Stale: second." in Markup(get("").text).striptags()
        assert [get(path).status_code for path in ("absent", "trial/absent", "cohorts/trial")] == [404] * 3


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with reports_served(tmp_path_factory.mktemp("empty"), f"{PROXY}/reports") as url:
        yield url


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),  # a tunnel
        ({"Host": "[::1]:3001"}, 200),
        ({"Host": "Study.example.org", "Origin": PROXY}, 200),
        ({"Origin": PROXY}, 200),  # a proxy that does not pass the host on
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),  # a link
        ({"Host": "other.example.org"}, 403),
        ({"Host": "localhost.example.org:3001"}, 403),
        ({"Host": "other.example.org", "Origin": "http://other.example.org"}, 403),
        ({"Host": "study.example.org", "Origin": "http://study.example.org"}, 403),
        ({"Origin": "http://127.0.0.1:8888"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}é"}, 401),
        ({"Authorization": None, "Cookie": "oncostrata-3000="}, 401),
    ],
)
def test_only_its_own_names_and_pages_are_answered_and_only_with_the_token(guarded, headers, status):
    assert requests.get(guarded, headers=BEARER | headers, timeout=60).status_code == status


@pytest.mark.parametrize("accept", ["text/html", "*/*"])
def test_the_token_is_given_once_in_the_link(guarded, accept):
    with requests.Session() as browser:
        browser.headers["Accept"] = accept
        assert browser.get(f"{guarded}/?token=wrong", timeout=60).status_code == 401
        assert not browser.cookies
        landed = browser.get(f"{guarded}/?view=all&token={TOKEN}", timeout=60)
        assert (landed.status_code, landed.url == f"{guarded}/?view=all") == (200, accept == "text/html")
        assert browser.get(guarded, timeout=60).status_code == 200


def front_page(study):
    """The text of each section, by its id."""
    page = index_page(load_even_if_broken(study), Store(study / "store"))
    sections = re.findall(r'<section[^>]* id="(?:cohort-)?(.*?)">(.*?)</section>', page, re.DOTALL)
    return {name: Markup(html).striptags() for name, html in sections}


def test_the_front_page_has_who_validates_whom_and_every_version(study):
    registry = Registry(Store(study / "store"), "trial")
    old = registry.newest()
    cli(study, "promote", "trial", "--unvalidated", "--who", "<b>Ada</b>")
    set_cell(study, "trial", 0, "OS Time", "0.5")
    update(study)
    page, new = front_page(study), registry.newest()
    assert page["state"] == "State Every result is up to date."
    assert "Current Validates trial." in page["second"]
    assert "Its validation cohorts: second." in page["trial"]
    sentences = re.findall("external evidence, treatment_benefit: (.*)", cli(study, "models"))
    assert [sentence in page["models"] for sentence in sentences] == [True, True]
    assert f"{old} in use {registry.standing(old).validation}".lower() in page["models"].lower()
    assert f"{new} {registry.standing(new).validation}".lower() in page["models"].lower()
    assert re.findall(r"Promote (\w+)", page["models"]) == [new]
    assert "<b>Ada</b> promoted it" in page["models"]


def test_each_cause_is_said_once(study):
    set_cell(study, "trial", 0, "OS Time", "0.5")
    with editing(study, "pair") as cohort:
        cohort["typo"] = 1
    write_cohort(study, "two words")
    (study / "cohorts" / "empty").mkdir()
    page = front_page(study)
    assert re.findall(r"(Stale|Failed): (.*?)\. ", page["state"]) == [("Failed", "pair"), ("Stale", "trial")]
    for cause in ("Unknown key 'typo'", "'clinical.csv' changed", "'two words' cannot be", "no cohort.yaml: empty."):
        assert " ".join(page.values()).count(cause) == 1
    assert "Simulated data Out of date" in page["second"]


def test_a_failed_check_and_one_that_tested_nothing_are_both_told(study):
    with editing(study, "second") as cohort:
        cohort["clinical"]["batch"] = cohort["clinical"]["treatment"]["column"]
    update(study, "second")
    partition = current(study, "normalized_matrix", "pair")
    partition.manifest.checks["array_quality"] = not_tested("There are two arrays.")
    partition.manifest.write(partition.folder / MANIFEST)
    page = front_page(study)
    assert "“No batch confounding” failed" in page["second"]
    assert "“Array quality”: Not tested. There are two arrays." in page["pair"]


def test_an_altered_report_is_not_current_and_an_altered_record_spares_the_other_cohorts(study):
    flip_byte(current(study, "validation_reports", "second").attachment("report.html"))
    flip_byte(current(study, "sample_list", "pair").folder / MANIFEST)
    page = front_page(study)
    assert ("Altered on disk" in page["second"], "Current" in page["second"]) == (True, False)
    assert "Current" in page["trial"]
    assert "Altered: second." in page["state"]
    assert page["state"].count("This record is missing, or was altered") == 1
    assert "--force" not in page["state"]
