"""The UI under the real daemon and in a browser, after each thing out of the ordinary that a user may do."""

import re
import shutil
import signal
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import psutil
import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from oncostrata.orchestration.instance import PROCESS_TAG
from oncostrata.orchestration.staleness import IN_STEP
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform import studies
from tests.platform.studies import COMMAND, QUICK, cli, due, editing, report, set_cell, update
from tests.system.processes import free_port, running
from tests.system.served import REPOSITORY, SETTINGS, Served, configure

LINEAGE = "locations/oncostrata/asset-groups/inputs/lineage"


def write_study(folder):
    """`trial` and `second` share a sheet. `alone` trains nothing, and has an array that stands out."""
    studies.write_pair(folder)
    sheets = [folder / "cohorts" / name / "clinical.csv" for name in ("trial", "second")]
    pd.concat(pd.read_csv(sheet, dtype=str) for sheet in sheets).to_csv(sheets[0], index=False)
    with editing(folder, "second") as cohort:
        cohort["clinical"]["file"] = "../trial/clinical.csv"
    with editing(folder, "trial") as cohort:
        del cohort["data"]["annotation"]
    matrix = studies.write_trial(folder, "alone", seed=3).matrix.rename(columns={"A001": "VDX_612"})
    matrix["VDX_612"] += np.random.default_rng(0).normal(0, 4, len(matrix))
    matrix.to_csv(folder / "cohorts/alone/expression.csv")
    set_cell(folder, "alone", 0, "Patient", "VDX_612")
    (folder / "study.yaml").write_text(SETTINGS)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Each test leaves the study up to date. The last ones restart the UI, and then put another in its place."""
    write_study(study := tmp_path_factory.mktemp("ui") / "study")
    update(study, "trial", "second")
    with studies.without_pictures():
        cli(study, "run", "alone")
    with Served(study) as served:
        yield served


@contextmanager
def restored(path):
    before = path.read_text()
    try:
        yield before
    finally:
        path.write_text(before)


def shared_sheet(served):
    return restored(served.study / "cohorts/trial/clinical.csv")


@contextmanager
def ignored_folder(served):
    folder = studies.write_cohort(served.study, "my new")
    try:
        yield
    finally:
        shutil.rmtree(folder)


def registry(study):
    return Registry(Store(study / "store"), "trial")


def visit(served, page, path, text):
    """Returns the page's text, once it has this one."""
    page.goto(f"{served.url}/{path}{'&' if '?' in path else '?'}token={served.token}")
    page.get_by_text(text).first.wait_for()
    return page.inner_text("body")


def test_nothing_answers_without_the_token_or_to_another_name_or_page(served):
    token, other = {"Authorization": f"Bearer {served.token}"}, "http://127.0.0.1:8888"
    refused = [({}, 401), (token | {"Host": "other.example.org"}, 403), (token | {"Origin": other}, 403)]
    for url in (f"{served.url}/graphql?query={{version}}", f"{served.url}/server_info", f"{served.reports}/trial"):
        for headers, status in [*refused, (token, 200)]:
            assert requests.get(url, headers=headers, timeout=60).status_code == status, (url, headers)
    address, options = f"ws://127.0.0.1:{served.port}/graphql", {"subprotocols": ["graphql-ws"], "proxy": None}
    for wrong in ({}, {"origin": other, "additional_headers": token}):
        with pytest.raises(InvalidStatus, match="403"):
            connect(address, **options, **wrong)
    with connect(address, origin=served.url, additional_headers=token, **options) as socket:
        socket.send('{"type": "connection_init"}')
        assert "connection_ack" in socket.recv(timeout=60)


def test_there_is_no_other_port_and_no_socket_that_another_user_can_reach(served):
    family = [ui := psutil.Process(served.process.pid), *ui.children(recursive=True)]
    listening = [each for member in family for each in member.net_connections("inet") if each.status == "LISTEN"]
    assert {tuple(each.laddr) for each in listening} == {("127.0.0.1", served.port), ("127.0.0.1", served.report_port)}
    sockets = {each.laddr for member in family for each in member.net_connections("unix") if each.laddr}
    assert {stat.S_IMODE(Path(path).parent.stat().st_mode) for path in sockets} == {0o700}
    assert not [member for member in family if served.token in " ".join(member.cmdline())]


def test_the_arrays_that_failed_are_named_on_the_asset(served, page):
    shown = served.agrees()
    assert "VDX_612" in shown["normalized_matrix"]["alone"]["array_quality: failed"]
    checks = shown["normalized_matrix"]["checks"]["array_quality"]
    assert checks["partitionStatuses"]["succeededPartitions"]
    latest = checks["executionForLatestMaterialization"]
    assert (latest["status"], "VDX_612 (" in latest["evaluation"]["description"]) == ("FAILED", True)
    visit(served, page, "assets/normalized_matrix?view=partitions&partition=alone", "VDX_612 (")
    assert "Passed" not in visit(
        served, page, "assets/normalized_matrix?view=checks&checkDetail=array_quality", "VDX_612 ("
    )


def test_the_warnings_outlast_a_terminated_run_and_the_overview_holds_nothing_that_changes(served, page):
    cli(served.study, "promote", "trial", "--who", "<b>the team</b>", "--unvalidated")
    with shared_sheet(served), ignored_folder(served):
        set_cell(served.study, "trial", 0, "OS Time", "0.5")
        served.agrees()
        served.cancel("alone")
        served.agrees()
        visit(served, page, LINEAGE, "0 / 2 Passed")
        assert "'my new' cannot be" in visit(
            served, page, "assets/clinical_table?view=checks", "trial is stale: the file"
        )
        overview = visit(served, page, "assets/fitted_models", "the study's front page")
        assert f"{served.reports}/" in overview
        assert not re.search(r"^(state|model in use|report)\s*$", overview, re.MULTILINE)
        in_use = f"This model, {registry(served.study).newest()}, has been in use since"
        assert "stale: " in visit(served, page, "assets/fitted_models?view=partitions&partition=trial", in_use)
        page.goto(served.shown()["validation_reports"]["trial"]["report"])
        assert "This report is out of date" in page.inner_text("main")
        assert "<b>the team</b> promoted it" in page.inner_text("main")
        logs = {
            name: str(served.ticks(name, "logEvents {events {message}}")) for name in ("staleness", "cohort_folders")
        }
        assert "clinical_table of trial is stale" in logs["staleness"]
        assert "'my new' cannot be" in logs["cohort_folders"]


def test_undoing_a_typo_in_a_cohort_file_makes_it_green_again(served, page):
    with restored(file := served.study / "cohorts/second/cohort.yaml") as sound:
        file.write_text(f"{sound}typo: 1\n")
        assert served.ended(served.launch("second")) == "FAILURE"
        assert served.agrees()["predictions"]["second"]["status"] == ["failed"]
    checks = served.agrees()["predictions"]["checks"]
    assert checks["independent_of_training"]["partitionStatuses"]["succeededPartitions"] == ["second"]
    assert "did not materialize" not in visit(
        served, page, "assets/predictions?view=partitions&partition=second", "model in use"
    )
    assert "Failed" not in visit(
        served, page, "assets/predictions?view=checks&checkDetail=independent_of_training", "No sample is also in"
    )


def test_it_recovers_by_itself_from_a_typo_in_the_study_file(served):
    def instigators():
        [repository] = served.ask(
            "{repositoriesOrError {... on RepositoryConnection {nodes {sensors {name} schedules {name}}}}}"
        )["nodes"]
        return sorted(each["name"] for each in repository["sensors"] + repository["schedules"])

    with restored(file := served.study / "study.yaml"):
        file.write_text(f"{SETTINGS}sede: 1")
        served.mutate("reloadRepositoryLocation", repositoryLocationName=("String", "oncostrata"))
        served.ticked(saying=IN_STEP)
        assert instigators() == ["cohort_folders", "staleness"]
        assert "Unknown key 'sede'" in served.shown()["fitted_models"]["trial"]["state"]
        assert served.request("GET", served.reports).text.count("Unknown key") == 1
    served.wait(instigators, "the schedule", ["cohort_folders", "retraining", "staleness"].__eq__)
    served.agrees()


def test_a_killed_run_is_tried_again_and_any_run_can_be_terminated(served):
    before = len(served.runs("alone"))

    def wait_for_runs(*statuses):
        runs = served.wait(
            lambda: served.runs("alone")[before:],
            statuses,
            lambda runs: tuple(run["status"] for run in runs) == statuses,
        )
        return runs[-1]

    with restored(served.study / "cohorts/alone/cohort.yaml"):
        with editing(served.study, "alone") as cohort:
            cohort["train"] = {"treatment_benefit": QUICK | {"permutations": 100_000}}
        wait_for_runs("STARTED")
        tag = served.wait(
            lambda: served.runs("alone")[-1][PROCESS_TAG].split(),
            "the run's process",
            lambda tag: int(tag[1]) != served.process.pid,
        )
        family = {member.pid: member for member in psutil.Process(served.process.pid).children(recursive=True)}
        family[int(tag[1])].kill()
        served.terminate(wait_for_runs("FAILURE", "STARTED"))
        with running([*COMMAND, "run", "alone", "--study", served.study], stderr=subprocess.PIPE, text=True) as command:
            served.terminate(wait_for_runs("FAILURE", "CANCELED", "STARTED"))
            complaint = command.communicate(timeout=90)[1]
        assert command.returncode != 0
        assert "Traceback" not in complaint
        served.stop_automatic_runs()
    update(served.study)
    assert not [tick for name in ("staleness", "cohort_folders") for tick in served.ticks(name) if tick["error"]]


def test_a_run_of_the_command_line_can_be_re_executed(served):
    parameters = {"parentRunId": served.runs("alone")[0]["runId"], "strategy": "ALL_STEPS"}
    served.mutate("launchRunReexecution", reexecutionParams=("ReexecutionParams", parameters))
    assert served.ended(served.runs("alone")[-1]) == "SUCCESS"


def test_the_launchpad_accepts_a_version_that_is_all_digits(served):
    query = """query($job: PipelineSelector!, $config: RunConfigData) {
        isPipelineConfigValid(pipeline: $job, mode: "default", runConfigData: $config) {__typename}}"""
    config = "ops: {promote: {config: {cohort: trial, who: me, version: 123456789012}}}"
    answer = served.ask(query, job=REPOSITORY | {"pipelineName": "promote_model"}, config=config)
    assert answer["__typename"] == "PipelineConfigValidationValid"


def test_an_annotation_that_is_added_after_training_names_the_signatures_genes(served, page):
    served.stop_automatic_runs()
    assert "SIM" not in str(served.agrees()["fitted_models"]["trial"]["treatment_benefit: signature"])
    with restored(served.study / "cohorts/trial/cohort.yaml"):
        with editing(served.study, "trial") as cohort:
            cohort["data"]["annotation"] = "annotation.csv"
        fitted = served.agrees()["fitted_models"]["trial"]
        assert fitted["state"] == "current"
        assert all('"gene": "SIM' in row for row in fitted["treatment_benefit: signature"]["records"])
        visit(served, page, "assets/fitted_models?view=partitions&partition=trial", re.compile(r"SIM\d+"))


def test_a_refusal_goes_once_its_upstream_has_run_and_only_the_picked_cohorts_run(served):
    set_cell(served.study, "trial", 0, "OS Time", "0.5")
    refused = served.launch("trial", "filtered_features")
    assert served.ended(refused) == "FAILURE"
    assert "clinical_table of cohort 'trial', which is stale. Materialise that first" in served.log(refused)
    update(served.study, "trial", until="clinical_table")
    assert served.agrees()["filtered_features"]["trial"]["state"] == "stale: clinical_table changed"

    before = {key: version for key, version in studies.versions(served.study).items() if key[1] == "second"}
    assert served.materialise("trial", "alone") == [("alone", "SUCCESS"), ("trial", "SUCCESS")]
    assert {cohort for _, cohort in due(served.study)} == {"second"}
    assert before.items() <= studies.versions(served.study).items()
    assert "No result yet from second" in report(served.study, "trial")
    served.agrees()
    update(served.study)


def test_the_training_report_is_built_though_a_validator_is_broken(served):
    set_cell(served.study, "trial", 0, "OS Time", "0.6")
    with restored(matrix := served.study / "cohorts/second/expression.csv"):
        matrix.write_text("")
        assert served.materialise("trial", "second") == [("second", "FAILURE"), ("trial", "SUCCESS")]
        assert served.agrees()["validation_reports"]["trial"]["state"] == "current"
        assert "No result yet from second" in report(served.study, "trial")
    update(served.study)


def test_a_deleted_history_is_filled_again_from_the_store(served, page):
    (served.study / ".dagster").rename(served.study.parent / "deleted")
    served.wait(lambda: served.terminal.read_text().count("UI: ") == 2, "a new history")
    shown = served.agrees()
    assert served.runs() == []
    assert {own[cohort]["state"] for own in shown.values() for cohort in served.cohorts()} == {"current"}
    assert shown["fitted_models"]["second"]["does not apply"] == "The cohort validates trial and trains nothing."
    assert (
        "Missing"
        not in visit(served, page, "assets/fitted_models?view=partitions&partition=second", "trains nothing").partition(
            "second"
        )[2]
    )


def test_it_starts_again_after_a_kill_and_its_links_follow_the_reports_port(served, page, tmp_path):
    with shared_sheet(served):
        set_cell(served.study, "trial", 0, "OS Time", "0.7")
        run, token = served.launch("alone"), served.token
        served.wait(lambda: served.status(run), "the run's start", "QUEUED".__ne__)
        assert served.stop(signal.SIGKILL) == -signal.SIGKILL
        served.report_port, opened = free_port(), tmp_path / "opened"
        (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
        browser.chmod(0o700)
        served.environment = {"BROWSER": str(browser)}
        served.start("--browser")
        assert served.token != token
        assert served.ended(run) == "FAILURE"
        assert served.agrees()["clinical_table"]["trial"]["state"].startswith("stale")
    # What the browser is given leads in with nothing typed, and hides the token from other users.
    link = served.wait(lambda: opened.exists() and opened.read_text().strip(), "the browser")
    assert served.token not in link
    assert stat.S_IMODE(Path(url2pathname(link.removeprefix("file://"))).stat().st_mode) == 0o600
    page.goto(link, wait_until="commit")
    page.get_by_role("button", name="Materialize all").wait_for()
    page.goto(f"{served.url}/assets/validation_reports")
    page.goto(page.locator(f"a[href='{served.reports}/']").first.get_attribute("href"))
    assert page.inner_text("h1") == "study"


def test_a_promotion_goes_to_the_study_that_is_served_whatever_the_browser_kept(served, page):
    first, launchpad = served.study, "locations/oncostrata/jobs/promote_model/playground"
    second = shutil.copytree(first, first.with_name("other"), symlinks=True, ignore=shutil.ignore_patterns(".dagster"))

    visit(served, page, launchpad, "Launch Run")
    assert str(first) not in page.locator(".CodeMirror").inner_text()
    kept = f"resources: {{study: {{config: {{folder: '{first}'}}}}}}\n"
    configure(page, "", lambda _: kept + "ops: {promote: {config: {cohort: trial, who: Ada, unvalidated: true}}}")
    assert served.ended(served.launch_from(page)) == "SUCCESS"
    promotions = len(registry(first).log())
    assert (registry(first).promotion().who, registry(second).promotion() == registry(first).promotion()) == (
        "Ada",
        False,
    )

    assert served.stop() == 0
    printed = served.terminal.read_text()
    assert len(printed.splitlines()) < 15, printed
    assert not re.search("Traceback|DEBUG|ERROR", printed), printed
    served.study, served.environment = second, {"ONCOSTRATA_TOKEN": "the-teams-own"}
    served.start()
    assert served.token == "the-teams-own"
    visit(served, page, launchpad, "Ada")
    assert served.ended(served.launch_from(page)) == "SUCCESS"
    assert (registry(second).promotion().who, len(registry(first).log())) == ("Ada", promotions)
