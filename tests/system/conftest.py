"""Tests with real processes: a browser, the daemon, a cluster, a database, fresh installs. `make test-system`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.conftest import unavailable
from tests.system.processes import free_port, running, wait_for

PROXY_HOST = "study.example.org"
"""The proxy's name in the manual. The browser takes it for this machine."""


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        unavailable("Chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    flags.append("--no-proxy-server")
    flags.append(f"--host-resolver-rules=MAP {PROXY_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        window = browser.new_context(viewport={"width": 1500, "height": 1000}, ignore_https_errors=True)
        window.set_default_timeout(90_000)
        yield window
        browser.close()


@pytest.fixture
def page(chromium):
    with chromium.new_page() as page:
        yield page


@pytest.fixture(autouse=True)
def extras():
    try:
        import distributed  # noqa: F401
        import psycopg2  # noqa: F401
    except ImportError:
        unavailable("The dask and postgres extras")


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        unavailable("PostgreSQL")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run(
            [programs / "initdb", "-U", "team", "-A", "trust", "-N", "db"], cwd=folder, user=user, check=True
        )
        server = [programs / "postgres", "-D", "db", "-h", "127.0.0.1", "-p", port, "-k", folder]
        with running(server, cwd=folder, user=user):
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield f"postgresql://team@127.0.0.1:{port}/postgres"
