"""The Dagster instance of a study: the run history that the UI shows."""

import os
import re
import shutil
import socket
from typing import Any

import dagster as dg
import psutil
import yaml

from oncostrata._support.errors import refuse
from oncostrata.orchestration.history import dagster_home
from oncostrata.resources.disk import locked, write_atomically
from oncostrata.study.folder import LoadedStudy

QUEUE_TAG = "oncostrata/in_order"
PROCESS_TAG = "oncostrata/process"
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
CONNECT_SECONDS = 10
TICK_DAYS = 7
_SERVICES = "oncostrata.orchestration.services"
LEAST_FREE_BYTES = 10_000_000
"""Several times what one run adds to the history."""


def open_instance(study: LoadedStudy) -> dg.DagsterInstance:
    home = dagster_home(study)
    configuration: dict[str, Any] = {
        "telemetry": {"enabled": False},
        "compute_logs": {"module": _SERVICES, "class": "TickLogs", "config": {"base_dir": str(home / "storage")}},
        "run_launcher": {"module": _SERVICES, "class": "Launcher"},
        # A run would otherwise print each of its events. The UI still has them all.
        "python_logs": {"python_log_level": "INFO"},
        "nux": {"enabled": False},
        "concurrency": {"runs": {"max_concurrent_runs": 2, "tag_concurrency_limits": [{"key": QUEUE_TAG, "limit": 1}]}},
        "run_queue": {"dequeue_interval_seconds": 1},
        # Fails a queued run whose process died before it could start, which would otherwise block the queue.
        "run_monitoring": {"enabled": True, "start_timeout_seconds": 600},
        "retention": {"sensor": {"purge_after_days": {"skipped": TICK_DAYS}}},
    }
    if database := study.settings.database:
        _require_database(database.url_env)
        configuration["storage"] = {"postgres": {"postgres_url": {"env": database.url_env}}}
    with locked(home / "setup.lock"):
        if not database and (free := shutil.disk_usage(home).free) < LEAST_FREE_BYTES:
            cause = f"The disk is too full for the run history: {free:,} bytes are free"
            raise refuse(cause, "Make room, as `oncostrata prune` may, then run again", file=home)
        text = "# Written by Oncostrata from study.yaml at each start.\n" + yaml.safe_dump(configuration)
        write_atomically(home / "dagster.yaml", text.encode())
        unfinished = home / "being-created"
        if unfinished.exists() or not (database or (home / "history").exists()):
            # A process killed while SQLite's tables are being made leaves databases that Dagster cannot open.
            unfinished.touch()
            for name in ("history", "schedules"):
                shutil.rmtree(home / name, ignore_errors=True)
        instance = dg.DagsterInstance.from_config(str(home))
        fail_dead_runs(instance)
        unfinished.unlink(missing_ok=True)
    return instance


def _require_database(variable: str) -> None:
    """Dagster would retry for minutes and end in a traceback."""
    where = {"file": "study.yaml", "place": "database.url_env"}
    if not (url := os.environ.get(variable)):
        raise refuse(f"The variable {variable} is not set", "Set it to postgresql://USER:PASSWORD@HOST/NAME", **where)
    scheme = re.match(r"\s*postgres(ql)?(\+psycopg2)?://", url)
    if not scheme:
        remedy = "Set it to postgresql://USER:PASSWORD@HOST/NAME"
        raise refuse(f"{variable} does not hold a PostgreSQL URL", remedy, **where)
    # PostgreSQL's own programs and many hosts write postgres://, which SQLAlchemy rejects. Dagster reads the variable
    # itself, here and in each process that it starts.
    os.environ[variable] = url = "postgresql://" + url[scheme.end() :].strip()
    try:
        import psycopg2
    except ImportError as error:
        raise refuse(
            "PostgreSQL support is missing", "Install Oncostrata with its `postgres` extra", **where
        ) from error
    try:
        psycopg2.connect(url, connect_timeout=CONNECT_SECONDS).close()
    except psycopg2.OperationalError as error:
        cause = f"The PostgreSQL database cannot be reached ({str(error).strip().splitlines()[0]})"
        raise refuse(cause, f"Start it, or correct {variable}", **where) from error
    except psycopg2.ProgrammingError:
        # The driver's own message would repeat the password.
        raise refuse(f"{variable} does not hold a PostgreSQL URL", "Correct it", **where) from None


def process_tags(run_id: str = "") -> dict[str, str]:
    """A re-execution inherits its parent's tags, so the tag says which run the process belongs to."""
    return {PROCESS_TAG: f"{socket.gethostname()} {os.getpid()} {_birth(os.getpid())} {run_id}".strip()}


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """A run whose process was killed would stay STARTED for ever, and hold its place in the queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
        mark = run.tags.get(PROCESS_TAG, "").split()
        inherited = run.parent_run_id and run.run_id not in mark
        if mark and not inherited and mark[0] == socket.gethostname() and _birth(int(mark[1])) != mark[2]:
            instance.report_run_failed(run, "The process of this run was killed.")


def _birth(pid: int) -> str | None:
    """When a living process started, counted from boot so that a change of the clock is nothing: ids are reused."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else f"{process.create_time() - psutil.boot_time():.2f}"
    except psutil.NoSuchProcess:
        return None
