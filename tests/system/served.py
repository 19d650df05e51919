"""A running `oncostrata ui`, its API, and the comparison of what that shows with `status` and `models`."""

import os
import re
import signal
import time
from contextlib import ExitStack
from subprocess import STDOUT

import psutil
import requests

from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.wording import with_ui_remedies
from oncostrata.resources.store import Store
from oncostrata.study.folder import load_study
from tests.platform.studies import COMMAND, cli, current
from tests.system.processes import free_port, running

REPOSITORY = {"repositoryName": "__repository__", "repositoryLocationName": "oncostrata"}
UNFINISHED = {"QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING"}
# With a schedule that fires only on leap days, edited data waits, and stays stale to be seen.
SETTINGS = "schedule: 0 2 29 2 *\nsettle_seconds: 0\n"
_EVENT = """{timestamp metadataEntries {label ... on TextMetadataEntry {text} ... on UrlMetadataEntry {text: url}
    ... on TableMetadataEntry {table {records}}}}"""
_CHECKS = """assetChecksOrError {... on AssetChecks {checks {name
    executionForLatestMaterialization {status evaluation {description}}
    partitionStatuses {... on AssetCheckDefaultPartitionStatuses {
        succeededPartitions failedPartitions inProgressPartitions skippedPartitions executionFailedPartitions}}}}}"""


class Served:
    def __init__(self, study, **environment):
        self.study, self.environment = study, environment
        self.port, self.report_port = free_port(), free_port()
        self.terminal, self._stack = study.parent / "terminal.txt", ExitStack()

    url = property(lambda self: f"http://127.0.0.1:{self.port}")
    reports = property(lambda self: f"http://127.0.0.1:{self.report_port}")

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_error):
        self._stack.close()

    def start(self, browser="--no-browser"):
        command = [
            *COMMAND,
            "ui",
            browser,
            "--port",
            self.port,
            "--report-port",
            self.report_port,
            "--study",
            self.study,
        ]
        options = {"cwd": self.study, "env": os.environ | self.environment, "stderr": STDOUT}
        output = self._stack.enter_context(self.terminal.open("w"))
        self.process = self._stack.enter_context(running(command, stdout=output, **options))
        printed = self.wait(lambda: re.search(r"UI: +(\S+token=(\S+))\n", self.terminal.read_text()), "the link")
        self.link, self.token = printed.groups()

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status, once no process of the UI is left."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(how)
        status, deadline = self.process.wait(90), time.monotonic() + 60
        while left := [member for member in family if _lives(member)]:
            assert time.monotonic() < deadline, left
            time.sleep(0.1)
        self._stack.close()
        return status

    def wait(self, read, what, accept=bool, seconds=180):
        """Returns the first reading that is accepted. It fails with the last, and with what the UI printed."""
        deadline = time.monotonic() + seconds
        while not accept(seen := read()):
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, f"Gave up waiting for {what}, and last saw {seen!r}\n{self.terminal.read_text()[-5000:]}"
            time.sleep(0.4)
        return seen

    def request(self, method, url, **options):
        return requests.request(method, url, headers={"Authorization": f"Bearer {self.token}"}, timeout=120, **options)

    def ask(self, query, **variables):
        answer = self.request("POST", f"{self.url}/graphql", json={"query": query, "variables": variables}).json()
        assert "errors" not in answer, answer
        [data] = answer["data"].values()
        return data

    def mutate(self, name, **arguments):
        """Each argument is its type and its value."""
        declared = ", ".join(f"${key}: {kind}!" for key, (kind, _) in arguments.items())
        passed = ", ".join(f"{key}: ${key}" for key in arguments)
        query = f"mutation({declared}) {{{name}({passed}) {{__typename ... on PythonError {{message}}}}}}"
        answer = self.ask(query, **{key: value for key, (_, value) in arguments.items()})
        assert not re.search("Error|Invalid|Failure", answer["__typename"]), answer

    def cohorts(self):
        nodes = self.ask("{assetNodes {partitionKeys}}")
        return nodes[0]["partitionKeys"] if nodes else []

    def ticks(self, sensor, fields="status timestamp skipReason error {message cause {message stack}}", limit=1000):
        """Newest first."""
        query = "query($of: SensorSelector!) {sensorOrError(sensorSelector: $of) {... on Sensor {sensorState {%s}}}}"
        found = self.ask(query % f"ticks(limit: {limit}) {{{fields}}}", of=REPOSITORY | {"sensorName": sensor})
        return found["sensorState"]["ticks"]

    def stop_automatic_runs(self):
        query = "query($of: SensorSelector!) {sensorOrError(sensorSelector: $of) {... on Sensor {sensorState {%s}}}}"

        def stop():
            """A tick that is just beginning can write the sensor's old status back."""
            state = self.ask(query % "id status", of=REPOSITORY | {"sensorName": "cohort_folders"})["sensorState"]
            if state["status"] == "RUNNING":
                self.mutate("stopSensor", id=("String", state["id"]))
                self.ticked()
            return state["status"]

        self.wait(lambda: self.ticks("cohort_folders", limit=1), "the first tick")
        self.wait(stop, "the sensor to stop", "STOPPED".__eq__)

    def runs(self, cohort=None):
        """Oldest first."""
        found = self.ask("{runsOrError {... on Runs {results {runId status startTime endTime tags {key value}}}}}")
        runs = [run | {tag["key"]: tag["value"] for tag in run["tags"]} for run in reversed(found["results"])]
        return [run for run in runs if cohort in (None, run.get("dagster/partition"))]

    def launch(self, cohort, *assets):
        """As Materialize does, which adds every check of the assets. Returns the run."""
        selector = REPOSITORY | {"jobName": "__ASSET_JOB", "assetSelection": _keys(assets)}
        tags, before = [{"key": "dagster/partition", "value": cohort}], len(self.runs(cohort))
        parameters = {"selector": selector, "executionMetadata": {"tags": tags}}
        self.mutate("launchRun", executionParams=("ExecutionParams", parameters))
        return self.runs(cohort)[before]

    def launch_from(self, launchpad):
        before = len(self.runs())
        launchpad.get_by_role("button", name="Launch Run").click()
        run = self.wait(lambda: self.runs()[before:], "the launchpad's run")[0]
        launchpad.wait_for_url("**/runs/**")
        launchpad.goto("about:blank")
        return run

    def materialise(self, *cohorts):
        """As Materialize all does for several cohorts. Returns each run's cohort and status."""
        before, parameters = len(self.runs()), {"assetSelection": _keys(()), "partitionNames": cohorts}
        self.mutate("launchPartitionBackfill", backfillParams=("LaunchBackfillParams", parameters))
        query = "{partitionBackfillsOrError(limit: 1) {... on PartitionBackfills {results {status}}}}"
        self.wait(lambda: self.ask(query)["results"][0]["status"], "the backfill", "REQUESTED".__ne__, 400)
        return sorted((run["dagster/partition"], self.ended(run)) for run in self.runs()[before:])

    def status(self, run):
        query = "query($id: ID!) {runOrError(runId: $id) {... on Run {status}}}"
        return self.ask(query, id=run["runId"])["status"]

    def ended(self, run):
        return self.wait(lambda: self.status(run), "the end of a run", lambda status: status not in UNFINISHED, 400)

    def terminate(self, run):
        self.mutate("terminateRun", runId=("String", run["runId"]))
        assert self.ended(run) == "CANCELED"

    def cancel(self, cohort):
        """Starts a run, and terminates it while its first step waits for the store."""
        with Store(self.study / "store").in_use(alone=True):
            run = self.launch(cohort)
            self.wait(lambda: self.log(run), "the first step", lambda log: "Started execution of step" in log)
            self.terminate(run)

    def log(self, run):
        events = "... on MessageEvent {message} ... on ExecutionStepFailureEvent {failureMetadata {description}}"
        query = "query($id: ID!) {logsForRun(runId: $id) {... on EventConnection {events {%s}}}}"
        return str(self.ask(query % events, id=run["runId"]))

    def ticked(self, saying=""):
        """Until a tick that began after this call has ended."""
        start = time.time()

        def ended(ticks):
            assert not [tick for tick in ticks if tick["status"] == "FAILURE"], ticks
            return any(
                tick["timestamp"] > start and saying in tick["skipReason"] for tick in ticks if tick["skipReason"]
            )

        self.wait(lambda: self.ticks("staleness", limit=3), "the sensor", ended, 120)

    def shown(self):
        """By asset: each cohort's ``status`` and metadata, as its Partitions tab has them, and the ``checks``."""
        cohorts = self.cohorts()
        events = " ".join(
            f'{kind}{number}: asset{kind}(partitions: ["{cohort}"], limit: 1) {_EVENT}'
            for number, cohort in enumerate(cohorts)
            for kind in ("Materializations", "Observations")
        )
        statuses = "... on DefaultPartitionStatuses {materializedPartitions failedPartitions unmaterializedPartitions}"
        shown = {}
        for node in self.ask(
            f"{{assetNodes {{assetKey {{path}} assetPartitionStatuses {{{statuses}}} {events} {_CHECKS}}}}}"
        ):
            own = shown[node["assetKey"]["path"][0]] = {}
            own["checks"] = {check["name"]: check for check in node["assetChecksOrError"]["checks"]}
            for number, cohort in enumerate(cohorts):
                found = node[f"Materializations{number}"]
                found += [each for each in node[f"Observations{number}"] if _is_after(each, found)]
                entries = [entry for event in found for entry in event["metadataEntries"]]
                own[cohort] = {entry["label"]: entry.get("text", entry.get("table")) for entry in entries}
                own[cohort]["status"] = _holding(node["assetPartitionStatuses"], cohort)
        return shown

    def agrees(self):
        """Once the sensor has ticked, the API must show what the commands print. Returns what it shows."""
        self.ticked()
        shown, states = self.shown(), _status(self.study)
        for (asset, cohort), state in states.items():
            self._check_partition(shown[asset], asset, cohort, state)
        ignored = load_study(self.study).folder_problems
        for asset in ASSETS:
            due = [c for (a, c), state in states.items() if a == asset and state.startswith(("stale", "failed"))]
            wanted = {"all_up_to_date": "FAILED" if due or ignored else "SUCCEEDED"}
            for name, status in (wanted | ({"up_to_date": "FAILED"} if due else {})).items():
                latest = shown[asset]["checks"][name]["executionForLatestMaterialization"]
                assert latest, (asset, name)
                assert latest["status"] == status, (asset, name, latest)
        models = cli(self.study, "models")
        for asset in ("fitted_models", "predictions", "validation_reports"):
            for own in (shown[asset][cohort] for _, cohort in states):
                if version := own.get("model version"):
                    [(line, more)] = re.findall(rf"^(  {version}  trained .*)((?:\n    .*)*)", models, re.MULTILINE)
                    external = " ".join(re.findall("external evidence, (.*)", more))
                    assert own["external evidence"] == (external or "none"), (more, own)
                    assert line.endswith(f"  {own['validation']}"), (line, own)
                    in_use = re.findall(r"^  (\w+)  trained .*  promoted  ", models, re.MULTILINE)
                    assert re.findall(r"\b[0-9a-f]{12}\b", own["model in use"]) == in_use, (models, own)
        return shown

    def _check_partition(self, shown, asset, cohort, state):
        own, kind, partition = shown[cohort], state.partition(":")[0], current(self.study, asset, cohort)
        told = (asset, cohort, state, own)
        assert own.get("state", "missing").startswith(with_ui_remedies(state)), told
        if kind != "failed":
            assert own["status"] == ["unmaterialized" if kind == "missing" else "materialized"], told
            assert own.get("version") == (partition and partition.manifest.version), told
        wanted = {"up_to_date": {"current": ["succeeded"], "missing": []}.get(kind, ["failed"])}
        for name in ASSETS[asset].checks if kind != "failed" else ():
            outcome = partition and partition.manifest.checks.get(name)
            wanted[name] = {"passed": ["succeeded"], "failed": ["failed"]}.get(outcome and outcome.result, [])
        assert {name: _holding(shown["checks"][name]["partitionStatuses"], cohort) for name in wanted} == wanted, told
        if asset == "validation_reports" and partition:
            reports = self.environment.get("ONCOSTRATA_REPORT_URL", self.reports)
            assert own["report"] == f"{reports}/{cohort}/{partition.manifest.version}", told


def configure(launchpad, shown, edit):
    """Edits the run's configuration, once the editor shows a text, and waits until the page has had it validated."""
    editor = launchpad.locator(".CodeMirror", has_text=shown)
    text = edit(editor.evaluate("box => box.CodeMirror.getValue()"))

    def validated(response):
        body = response.request.post_data_json if response.request.method == "POST" else {}
        return "unvalidated: true" in str(body.get("variables", {}).get("runConfigData"))

    with launchpad.expect_response(validated):
        editor.evaluate("(box, text) => box.CodeMirror.setValue(text)", text)


def _status(study):
    """The first line of each state that `status` prints."""
    lines = re.findall(r"^(\S+)  (\w+) +((?:current|stale|failed|missing).*)$", cli(study, "status"), re.MULTILINE)
    assert len(lines) == len(ASSETS) * len(load_study(study).names)
    return {(asset, cohort): state for cohort, asset, state in lines}


def _keys(assets):
    return [{"path": [asset]} for asset in assets or ASSETS]


def _is_after(event, others):
    return all(int(event["timestamp"]) > int(other["timestamp"]) for other in others)


def _holding(lists, cohort):
    return [name.removesuffix("Partitions") for name, cohorts in lists.items() if cohort in cohorts]


def _lives(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
