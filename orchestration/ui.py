"""Serves one study: Dagster's web UI and daemon, and the reports."""

import html
import os
import secrets
import signal
import socket
import tempfile
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from threading import Thread
from urllib.parse import quote, urlsplit

import psutil

from oncostrata._support.errors import refuse
from oncostrata.orchestration import addresses
from oncostrata.orchestration.guard import Guard
from oncostrata.orchestration.history import dagster_home
from oncostrata.orchestration.instance import fail_dead_runs, open_instance
from oncostrata.orchestration.internals import deployment
from oncostrata.orchestration.report_server import report_application
from oncostrata.orchestration.servers import listen, serving
from oncostrata.resources.disk import locked
from oncostrata.study.folder import LoadedStudy

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PATIENCE_SECONDS = 10


def serve(study: LoadedStudy, *, port: int, report_port: int, browser: bool, tell: Callable[[str], None]) -> int:
    """Runs until interrupted; returns the exit status."""
    with listen(port, "--port") as ui_socket, listen(report_port, "--report-port") as report_socket:
        ui_url = _public_url(addresses.UI_URL_VARIABLE, port)
        report_url = _public_url(addresses.REPORT_URL_VARIABLE, report_port)
        token, cookie = os.environ.get(addresses.TOKEN_VARIABLE) or secrets.token_hex(24), f"oncostrata-{port}"
        query, home = f"?token={quote(token, safe='')}", dagster_home(study)

        # Also where the signal was ignored, as it is for a command that runs in the background.
        for name in _STOP_SIGNALS:
            signal.signal(name, _interrupt_once)
        reports = Guard(report_application(study.folder, ui_url), report_url, token, cookie)
        with suppress(KeyboardInterrupt), _private_folder(study, report_url) as folder, serving(reports, report_socket):
            while True:
                with _dagster(study, folder, ui_socket, ui_url, token, cookie) as look_after, ExitStack() as cleanup:
                    tell(f"UI:      {ui_url}/{query}\nReports: {report_url}/{query}\nPress Ctrl-C to stop.")
                    if browser:
                        cleanup.enter_context(_opened(f"{ui_url}/asset-groups{query}", home))
                        browser = False
                    while (home / "dagster.yaml").exists():
                        look_after()
                        time.sleep(1)
                tell("The run history was deleted. Starting a new one, from what the store holds.")
    return 0


def _public_url(variable: str, port: int) -> str:
    url = (os.environ.get(variable) or f"http://{addresses.HOST}:{port}").strip().rstrip("/")
    with suppress(ValueError):
        if urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname:
            return url
    raise refuse(f"{variable} is not a web address", "Give the proxy's, such as https://study.example.org")


def _interrupt_once(_signal: int, _frame: object) -> None:
    for name in _STOP_SIGNALS:
        signal.signal(name, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def _private_folder(study: LoadedStudy, report_url: str) -> Iterator[Path]:
    """Dagster's sockets are made in it, where no other user can reach them. Also sets what the children inherit."""
    with (
        tempfile.TemporaryDirectory(prefix="oncostrata-", ignore_cleanup_errors=True) as folder,
        locked(Path(folder, addresses.LIFELINE)),
        chdir(folder),  # Dagster imports from the working directory, and reads a .env there
    ):
        tempfile.tempdir = folder
        os.environ.update(
            {
                "PYTHONSAFEPATH": "1",
                # Dagster drops the first folder of the import path, and could so load another installation.
                "PYTHONPATH": os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")])),
                "PYTHONWARNINGS": "ignore:resource_tracker",
                addresses.STUDY_VARIABLE: str(study.folder),
                addresses.REPORT_URL_VARIABLE: report_url,
                addresses.UI_FOLDER_VARIABLE: folder,
            }
        )
        yield Path(folder)


@contextmanager
def _dagster(
    study: LoadedStudy, folder: Path, listener: socket.socket, url: str, token: str, cookie: str
) -> Iterator[Callable[[], None]]:
    """Yields what must be called every second or so."""

    def look_after() -> None:
        if (request := folder / addresses.RELOAD_REQUEST).exists():
            dagster.reload()
            request.unlink()
        dagster.look_after()

    with open_instance(study) as instance:
        try:
            with (
                deployment(instance, "oncostrata.orchestration.definitions", addresses.LOCATION) as dagster,
                serving(Guard(dagster.application, url, token, cookie), listener),
            ):
                yield look_after
        finally:
            _kill_children(folder)
            if (dagster_home(study) / "dagster.yaml").exists():
                fail_dead_runs(instance)


def _kill_children(folder: Path) -> None:
    """Dagster leaves its code servers to end when their runs do. Each names its socket; a browser does not."""
    family = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(str(folder) in argument for argument in child.cmdline()):
                family += [child, *child.children(recursive=True)]
    for member in family:
        # Python's tracker ends by itself, once it has removed the others' semaphores from the system.
        with suppress(psutil.Error):
            if "resource_tracker" not in " ".join(member.cmdline()):
                member.kill()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(map(_lives, family)) and time.monotonic() < deadline:
        time.sleep(0.05)


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def _opened(link: str, home: Path) -> Iterator[None]:
    """Every user can read a browser's command line, so that names a private file which leads on to the link."""
    with tempfile.NamedTemporaryFile("w", prefix="open-", suffix=".html", dir=home, delete=False) as page:
        page.write(f'<!DOCTYPE html><meta http-equiv="refresh" content="0;url={html.escape(link)}">')
    Thread(target=webbrowser.open, args=[Path(page.name).as_uri()], daemon=True).start()
    try:
        yield
    finally:
        Path(page.name).unlink(missing_ok=True)
