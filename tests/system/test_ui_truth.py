"""The UI under the real daemon, while a user edits the study, promotes a model, and handles runs."""

import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from oncostrata.orchestration.instance import PROCESS_TAG
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import COMMAND, QUICK, cli, editing, set_cell, without_pictures, write_pair, write_trial
from tests.system.processes import free_port, graphql, partitions, running, wait_until

REPOSITORY = 'repositoryName: "__repository__", repositoryLocationName: "oncostrata"'
# With a schedule that fires only on leap days, edited data waits, and stays stale to be seen.
SETTINGS = "schedule: 0 2 29 2 *\nsettle_seconds: 0\n"
ALL_WELL = "No partition is stale or failed."


@dataclass
class Served:
    study: Path
    url: str
    reports: str
    process: subprocess.Popen
    terminal: Path

    def ticks(self, sensor):
        query = '{sensorOrError(sensorSelector: {%s, sensorName: "%s"}) {... on Sensor {sensorState {ticks {%s}}}}}'
        fields = "status skipReason error {message} logEvents {events {message}}"
        return graphql(self.url, query % (REPOSITORY, sensor, fields))["sensorOrError"]["sensorState"]["ticks"]

    def failed_ticks(self):
        ticks = self.ticks("staleness") + self.ticks("cohort_folders")
        return [tick["error"] for tick in ticks if tick["status"] == "FAILURE"]

    def wait_for_headline(self, asset, *texts):
        check = f'assetCheckExecutions(assetKey: {{path: ["{asset}"]}}, checkName: "all_up_to_date", limit: 1)'

        def read():
            return str(graphql(self.url, f"{{{check} {{evaluation {{description}}}}}}")), self.terminal.read_text()

        wait_until(read, lambda seen: all(text in seen[0] for text in texts), f"{texts} in the headline of {asset}")

    def runs(self, cohort):
        """Oldest first."""
        query = "{runsOrError {... on Runs {results {runId status tags {key value}}}}}"
        found = reversed(graphql(self.url, query)["runsOrError"]["results"])
        runs = [run | {tag["key"]: tag["value"] for tag in run["tags"]} for run in found]
        return [run for run in runs if run.get("dagster/partition") == cohort]

    def wait_for_runs(self, cohort, *statuses):
        """Returns the last run."""
        wait_until(lambda: tuple(run["status"] for run in self.runs(cohort)), statuses.__eq__, statuses, 150)
        return self.runs(cohort)[-1]

    def terminate(self, run):
        answer = graphql(self.url, f'mutation {{terminateRun(runId: "{run["runId"]}") {{__typename}}}}')
        assert answer["terminateRun"]["__typename"] == "TerminateRunSuccess"


@contextmanager
def serving(study):
    """The UI, on other ports than the runs of the command line knew of."""
    port, reports, terminal = free_port(), free_port(), study.parent / "terminal.txt"
    command = [*COMMAND, "ui", "--no-browser", "--port", port, "--report-port", reports, "--study", study]
    with terminal.open("w") as output, running(command, stdout=output, stderr=subprocess.STDOUT) as process:
        served = Served(study, f"http://127.0.0.1:{port}", f"http://127.0.0.1:{reports}", process, terminal)
        wait_until(
            lambda: (partitions(served.url), process.poll(), terminal.read_text()),
            lambda seen: seen[0] or seen[1] is not None,
            "the UI",
            240,
        )
        assert process.poll() is None, terminal.read_text()
        yield served


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Each test leaves `trial` and `second` as it found them, and the last stops the UI."""
    write_pair(study := tmp_path_factory.mktemp("ui") / "study")
    write_trial(study, "alone", seed=3, train={"treatment_benefit": QUICK})
    (study / "study.yaml").write_text(SETTINGS)
    with without_pictures():
        cli(study, "run", "trial", "second")
    with serving(study) as served:
        yield served


@contextmanager
def restored(path):
    before = path.read_text()
    yield before
    path.write_text(before)


def make_twenty_edits(served):
    """Two at a time, because a tick takes five seconds."""
    file, runs = served.study / "cohorts/second/cohort.yaml", served.runs("second") + served.runs("trial")
    for number in range(5):
        # Mending a cohort file starts what is out of date, so the sheet is restored first.
        with restored(file) as sound, restored(served.study / "cohorts/trial/clinical.csv"):
            file.write_text(f"{sound}typo{number}: 1\n")
            set_cell(served.study, "trial", number, "Age", "33.3")
            causes = (f"Unknown key 'typo{number}'", "trial is stale: the file 'clinical.csv' changed")
            served.wait_for_headline("clinical_table", *causes)
        served.wait_for_headline("clinical_table", ALL_WELL)
    assert served.failed_ticks() == []
    assert served.runs("second") + served.runs("trial") == runs


def test_twenty_edits_are_each_shown_with_no_failed_tick_and_no_run(served):
    make_twenty_edits(served)


def test_the_pages_show_staleness_the_model_in_use_and_a_link_that_opens(served, page):
    study, url = served.study, served.url
    page.set_default_timeout(60_000)
    cli(study, "promote", "trial", "--who", "<b>the team</b>")
    version = Registry(Store(study / "store"), "trial").newest()
    (study / "cohorts/my new").mkdir()
    (study / "cohorts/my new/cohort.yaml").touch()
    with restored(study / "cohorts/trial/clinical.csv"):
        set_cell(study, "trial", 0, "OS Time", "0.5")
        served.wait_for_headline("validation_reports", "trial is stale", "'my new' cannot be a cohort's name")
        for path, text in {
            "locations/oncostrata/asset-groups/inputs/lineage": "0 / 2 Passed",
            "assets/clinical_table?view=checks": "trial is stale: the file 'clinical.csv' changed",
            "assets/clinical_table?view=partitions&partition=trial": "stale: the file 'clinical.csv' changed",
            "assets/fitted_models?view=partitions&partition=trial": f"This model, {version}, has been in use since",
        }.items():
            page.goto(f"{url}/{path}")
            page.get_by_text(text).first.wait_for()
        page.get_by_text("treatment_benefit: signature").wait_for()
        page.goto(f"{url}/assets/validation_reports?view=partitions&partition=trial")
        page.goto(page.locator(f"a[href^='{served.reports}/trial/']").first.get_attribute("href"))
        assert "This report is out of date" in page.inner_text("main")
        assert "<b>the team</b> promoted it" in page.inner_text("main")
        assert "clinical_table of trial is stale" in str([tick["logEvents"] for tick in served.ticks("staleness")])
        assert "'my new' cannot be" in str([tick["logEvents"] for tick in served.ticks("cohort_folders")])
    (study / "cohorts/my new/cohort.yaml").unlink()


def test_the_launchpad_accepts_a_version_that_is_all_digits(served):
    config = '"ops: {promote: {config: {cohort: trial, who: me, version: 123456789012}}}"'
    job = f'pipeline: {{{REPOSITORY}, pipelineName: "promote_model"}}, mode: "default"'
    answer = graphql(served.url, f"{{isPipelineConfigValid({job}, runConfigData: {config}) {{__typename}}}}")
    assert answer["isPipelineConfigValid"]["__typename"] == "PipelineConfigValidationValid"


def test_a_run_of_the_command_line_can_be_re_executed(served):
    [parent] = served.runs("second")
    parameters = f'{{parentRunId: "{parent["runId"]}", strategy: ALL_STEPS}}'
    answer = graphql(served.url, f"mutation {{launchRunReexecution(reexecutionParams: {parameters}) {{__typename}}}}")
    assert answer["launchRunReexecution"]["__typename"] == "LaunchRunSuccess"
    served.wait_for_runs("second", "SUCCESS", "SUCCESS")


def test_a_killed_run_is_tried_again_and_any_run_can_be_terminated(served):
    with editing(served.study, "alone") as cohort:
        cohort["train"]["treatment_benefit"]["permutations"] = 100_000
    served.wait_for_runs("alone", "STARTED")
    tag = wait_until(lambda: served.runs("alone")[0].get(PROCESS_TAG), bool, "the run's process")
    family = {member.pid: member for member in psutil.Process(served.process.pid).children(recursive=True)}
    family[int(tag.split()[1])].kill()
    served.terminate(served.wait_for_runs("alone", "FAILURE", "STARTED"))
    served.wait_for_runs("alone", "FAILURE", "CANCELED")

    with running([*COMMAND, "run", "alone", "--study", served.study], stderr=subprocess.PIPE, text=True) as command:
        served.terminate(served.wait_for_runs("alone", "FAILURE", "CANCELED", "STARTED"))
        complaint = command.communicate(timeout=90)[1]
    assert command.returncode != 0
    assert "Traceback" not in complaint
    served.wait_for_runs("alone", "FAILURE", "CANCELED", "CANCELED")
    assert served.failed_ticks() == []


def test_sigterm_stops_everything_and_the_terminal_was_quiet(served):
    family = psutil.Process(served.process.pid).children(recursive=True)
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert [member for member in family if member.is_running() and member.status() != psutil.STATUS_ZOMBIE] == []
    terminal = served.terminal.read_text()
    assert "DEBUG" not in terminal
    assert len(terminal.splitlines()) < 15, terminal


def test_twenty_edits_on_postgresql(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("TEAM_DB", postgres)
    write_pair(study := tmp_path / "study")
    (study / "study.yaml").write_text(SETTINGS + "database: {url_env: TEAM_DB}")
    with without_pictures():
        cli(study, "run")
    with serving(study) as served:
        make_twenty_edits(served)
