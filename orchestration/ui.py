"""Starts Dagster's web UI and daemon, and the report server, for one study."""

import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

import psutil
import yaml

from oncostrata._support.errors import refuse
from oncostrata.orchestration import addresses
from oncostrata.orchestration.addresses import HOST
from oncostrata.orchestration.history import dagster_home
from oncostrata.orchestration.instance import open_instance
from oncostrata.orchestration.report_server import report_server
from oncostrata.resources.disk import write_atomically
from oncostrata.study.folder import Study

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PATIENCE_SECONDS = 10


def serve(study: Study, *, port: int, report_port: int, browser: bool, tell: Callable[[str], None]) -> int:
    """Runs until interrupted; returns the exit status."""
    for taken, flag in ((port, "--port"), (report_port, "--report-port")):
        if _listening(taken):
            raise refuse(f"Port {taken} is in use", f"Stop what listens there, or choose another with {flag}")
    open_instance(study).dispose()
    home = dagster_home(study)
    # Dagster puts the working directory on the import path, where a user's resources.py would shadow ours.
    module = {"module_name": "oncostrata.orchestration.definitions", "working_directory": str(home)}
    workspace = {"load_from": [{"python_module": module | {"location_name": addresses.LOCATION}}]}
    write_atomically(home / "workspace.yaml", yaml.safe_dump(workspace).encode())
    environment = {addresses.REPORT_URL_VARIABLE: f"http://{HOST}:{report_port}", **os.environ} | {
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONSAFEPATH": "1",
        # Dagster drops the first folder of the import path, and could so load another installation than this one.
        "PYTHONPATH": os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")])),
        "PYTHONWARNINGS": "ignore:Function `dev_command`",
        addresses.STUDY_VARIABLE: str(study.folder),
        addresses.UI_PORT_VARIABLE: str(port),
    }
    write_atomically(study.folder / addresses.LAST_REPORT_URL, environment[addresses.REPORT_URL_VARIABLE].encode())
    command = [sys.executable, "-m", "dagster", "dev", "-h", HOST, "-p", str(port), "-w", "workspace.yaml"]
    # Handlers, unlike an ignored signal, are not inherited: Dagster then stops even if we run in the background.
    for name in _STOP_SIGNALS:
        signal.signal(name, signal.default_int_handler)
    with report_server(study.folder, report_port) as reports:
        Thread(target=reports.serve_forever, daemon=True).start()
        dagster = subprocess.Popen([*command, "--log-level", "warning"], cwd=home, env=environment, process_group=0)
        try:
            while dagster.poll() is None and not _listening(port):
                time.sleep(0.2)
            if dagster.poll() is None:
                tell(f"UI:      http://{HOST}:{port}\nReports: http://{HOST}:{report_port}\nPress Ctrl-C to stop.")
                if browser:
                    Thread(target=webbrowser.open, args=[f"http://{HOST}:{port}/asset-groups"], daemon=True).start()
            return dagster.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            _stop(dagster)
            reports.shutdown()


def _stop(dagster: subprocess.Popen[bytes]) -> None:
    """Dagster leaves its code servers, and the runs in them, to end by themselves. They share its process group."""
    for name in _STOP_SIGNALS:
        signal.signal(name, signal.SIG_IGN)
    dagster.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        dagster.wait(_PATIENCE_SECONDS)
    for name in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(dagster.pid, name)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while _group_lives(dagster) and time.monotonic() < deadline:
            time.sleep(0.1)


def _group_lives(dagster: subprocess.Popen[bytes]) -> bool:
    dagster.poll()
    for process in psutil.process_iter(["status"]):
        with suppress(ProcessLookupError):
            if os.getpgid(process.pid) == dagster.pid and process.info["status"] != psutil.STATUS_ZOMBIE:
                return True
    return False


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
