"""All that Oncostrata uses of Dagster beyond its public interface: private imports, private tables and patches.

The dependency is pinned to one minor version for their sake, and this is the file to check when that is raised.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import dagster as dg
import sqlalchemy as sql
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)
from dagster._core.launcher.default_run_launcher import DefaultRunLauncher
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.compute_log_manager import CapturedLogContext, ComputeIOType
from dagster._core.storage.event_log import schema
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage
from dagster._core.storage.local_compute_log_manager import LocalComputeLogManager
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._core.storage.tags import BACKFILL_ID_TAG, GRPC_INFO_TAG
from dagster._utils.schedules import schedule_execution_time_iterator

__all__ = [
    "GRPC_INFO_TAG",
    "CapturedLogContext",
    "ComputeIOType",
    "DefaultRunLauncher",
    "LocalComputeLogManager",
    "Target",
    "schedule_execution_time_iterator",
]

MATERIALISED, OBSERVED, _PLANNED = "ASSET_MATERIALIZATION", "ASSET_OBSERVATION", "ASSET_MATERIALIZATION_PLANNED"
_POOL = {"statement_timeout": 15_000, "pool_recycle": 3600, "max_overflow": 40}
_EVENTS, _CHECKS = schema.SqlEventLogStorageTable, schema.AssetCheckExecutionsTable


def name_origin(instance: dg.DagsterInstance, location: str, job: str) -> None:
    """The UI re-executes only a run that names its job's origin, which `execute_in_process` has no way to pass."""
    origin = RemoteJobOrigin(RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "__repository__"), job)
    instance.create_run_for_job = partial(instance.create_run_for_job, remote_job_origin=origin)  # type: ignore[method-assign]


def allow_checks_without_result(context: dg.AssetExecutionContext) -> None:
    """Dagster would tell the log and the terminal of each, as if it were a mistake."""
    context.log.addFilter(lambda record: "did not yield or return expected outputs" not in str(record.msg))


def picked_together(instance: dg.DagsterInstance, run: dg.DagsterRun, every_asset: list[str]) -> set[tuple[str, str]]:
    """The assets and cohorts of the backfill that a run belongs to, if it belongs to one."""
    backfill = instance.get_backfill(run.tags[BACKFILL_ID_TAG]) if BACKFILL_ID_TAG in run.tags else None
    if backfill is None:
        return set()
    if backfill.asset_backfill_data:
        picked = backfill.asset_backfill_data.target_subset.iterate_asset_partitions()
        return {(key.to_user_string(), cohort) for key, cohort in picked if cohort}
    assets = [key.to_user_string() for key in backfill.asset_selection or ()] or every_asset
    return {(asset, cohort) for asset in assets for cohort in backfill.partition_names or ()}


@contextmanager
def kept_open(instance: dg.DagsterInstance, *, runs_too: bool = True) -> Iterator[None]:
    """Keeps the history's SQLite files open: the index, and unless told otherwise each run's.

    Dagster connects anew for each of a run's hundreds of events. Each time it compiles the statement again, and SQLite
    folds its log into the database and waits for the disk, which together take longer than a small cohort's analysis.
    A killed process still loses no event. A power cut may lose the last few, and leaves the history sound.
    """
    storage = instance.event_log_storage
    _remember_schema(storage)
    if not isinstance(storage, SqliteEventLogStorage) or "_connect" in vars(storage):
        yield
        return
    lock, engines, connect_anew = Lock(), dict[str, sql.Engine](), storage._connect

    @contextmanager
    def connect(shard: str) -> Iterator[sql.Connection]:
        with lock:
            if shard not in engines:
                engines[shard] = _open_shard(storage, shard)
            with engines[shard].begin() as connection:
                yield connection
            if shard != INDEX_SHARD_NAME:
                # The UI follows a run by watching this file, while the events go to the log beside it.
                os.utime(storage.path_for_shard(shard))

    storage._connect = lambda shard: (connect if runs_too or shard == INDEX_SHARD_NAME else connect_anew)(shard)  # type: ignore[method-assign]
    try:
        yield
    finally:
        del storage._connect
        for engine in engines.values():
            engine.dispose()


@contextmanager
def one_connection(instance: dg.DagsterInstance) -> Iterator[None]:
    """For a burst of queries. A run keeps none to PostgreSQL, since one that lies idle for hours may be cut."""
    storage: Any = instance.event_log_storage
    if not hasattr(storage, "postgres_url"):
        with kept_open(instance):
            yield
        return
    _remember_schema(storage)
    unpooled = storage._engine
    storage.optimize_for_webserver(**_POOL)
    try:
        yield
    finally:
        storage._engine.dispose()
        storage._engine = unpooled


def _remember_schema(storage: Any) -> None:
    """Before most queries Dagster asks the database whether some table or column exists."""
    if "has_table" not in vars(storage):
        storage.has_table, storage.has_asset_key_col = cache(storage.has_table), cache(storage.has_asset_key_col)


def _open_shard(storage: SqliteEventLogStorage, shard: str) -> sql.Engine:
    def log_ahead(connection: sqlite3.Connection, _record: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")

    address = storage.conn_string_for_shard(shard)
    engine = sql.create_engine(address, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS})
    sql.event.listen(engine, "connect", log_ahead)
    storage._initdb(engine)
    return engine


@dataclass(frozen=True)
class ShownEvent:
    target: Target
    tag: str | None


@dataclass(frozen=True)
class ShownCheck:
    order: int
    run_id: str
    evaluation: dg.AssetCheckEvaluation | None
    """None if its run only planned it."""


class AssetIndex:
    """The tables from which the UI shows assets and checks. The public interface can only add to them."""

    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._storage: Any = instance.event_log_storage

    def _execute(self, statement: sql.Executable) -> list[sql.Row]:
        with self._storage.index_connection() as connection:
            result = connection.execute(statement)
            return list(result) if result.returns_rows else []

    def last_event(self) -> int | None:
        return self._storage.get_maximum_record_id()

    def events(self, asset: str, kind: str, cohorts: list[str], tag: str) -> dict[str, ShownEvent]:
        """By cohort, the latest materialisation or observation, with the value of one of its tags."""
        key, events, found = dg.AssetKey(asset), _EVENTS.c, {}
        latest = self._storage.get_latest_storage_id_by_partition(key, dg.DagsterEventType(kind), set(cohorts))
        rows = sql.select(events.partition, events.id, events.run_id, events.timestamp, events.event)
        for cohort, number, run_id, time, event in self._execute(rows.where(events.id.in_(latest.values()))):
            target = Target(storage_id=number, run_id=run_id, timestamp=time.replace(tzinfo=UTC).timestamp())
            # Dagster does not index our tags, and building each event from its JSON would take most of a tick.
            value = re.search(rf'"{tag}": ?"(\w*)"', event)
            found[cohort] = ShownEvent(target, value[1] if value else None)
        return found

    def last_materialisation(self, asset: str) -> Target | None:
        records = self._storage.get_asset_records([dg.AssetKey(asset)])
        last = records[0].asset_entry.last_materialization_record if records else None
        return Target(storage_id=last.storage_id, run_id=last.run_id, timestamp=last.timestamp) if last else None

    def checks(self, asset: str) -> dict[tuple[str, str | None], ShownCheck]:
        """By check and cohort, the latest execution."""
        checks = _CHECKS.c
        latest = sql.select(sql.func.max(checks.id)).where(checks.asset_key == dg.AssetKey(asset).to_string())
        rows = sql.select(checks.check_name, checks.partition, checks.id, checks.run_id, checks.evaluation_event)
        found = {}
        for check, cohort, order, run_id, event in self._execute(
            rows.where(checks.id.in_(latest.group_by(checks.check_name, checks.partition)))
        ):
            data = dg.deserialize_value(event, dg.EventLogEntry).get_dagster_event().event_specific_data
            found[check, cohort] = ShownCheck(
                order, run_id, data if isinstance(data, dg.AssetCheckEvaluation) else None
            )
        return found

    def withdraw_check(self, asset: str, check: str, cohort: str | None, *, of_runs_too: bool) -> None:
        """Dagster keeps one evaluation outside a run for each partition, and fails on the second."""
        checks, key = _CHECKS.c, dg.AssetKey(asset).to_string()
        rows = _CHECKS.delete().where(checks.asset_key == key, checks.check_name == check, checks.partition == cohort)
        self._execute(rows if of_runs_too else rows.where(checks.run_id == ""))

    def withdraw_runs(self, asset: str, cohort: str, *, materialisations_too: bool) -> None:
        """The partition no longer tells of runs that planned it. Their own logs keep every event."""
        key, events = dg.AssetKey(asset), _EVENTS.c
        kinds = [_PLANNED, MATERIALISED] if materialisations_too else [_PLANNED]
        own = (events.asset_key == key.to_string(), events.partition == cohort, events.dagster_event_type.in_(kinds))
        self._execute(_EVENTS.update().where(*own).values(asset_key=None, partition=None))
        self._storage.wipe_asset_cached_status(key)


class Deployment:
    """Dagster's web application and its daemon in this process, with one child that holds the definitions.

    `dagster dev` would start five processes, and its web server cannot be given a guard.
    """

    def __init__(self, workspace: Any, daemon: Any, location: str) -> None:
        from dagster_webserver.app import create_app_from_workspace_process_context

        self.application = create_app_from_workspace_process_context(workspace)
        self._workspace, self._daemon, self._name = workspace, daemon, location
        self._location = None

    def reload(self) -> None:
        self._workspace.reload_code_location(self._name)

    def look_after(self) -> None:
        """Raises if the daemon has stopped. A child that was replaced is let go, and one that died is replaced."""
        self._daemon.check_daemon_threads()
        location = self._workspace.get_current_workspace().code_location_entries[self._name].code_location
        if self._location and self._location is not location:
            self._location.cleanup()
        self._location = location
        try:
            if location:
                location.client.ping("")
        except dg.DagsterError:
            self.reload()


@contextmanager
def deployment(instance: dg.DagsterInstance, module: str, location: str) -> Iterator[Deployment]:
    """The child listens on a Unix socket in the temporary folder, and on no port."""
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._core.workspace.load_target import ModuleTarget
    from dagster._daemon import controller, sensor
    from dagster._utils.log import configure_loggers

    # By default a backfill waits up to 30 seconds to start, and a sensor's interval is rounded up to five.
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS, sensor.MIN_INTERVAL_LOOP_TIME = 5, 1
    configure_loggers(log_level="WARNING")
    instance.optimize_for_webserver(**_POOL)
    target = ModuleTarget(module_name=module, attribute=None, working_directory=str(Path.cwd()), location_name=location)
    with (
        kept_open(instance, runs_too=False),
        WorkspaceProcessContext(instance, target, version=dg.__version__, code_server_log_level="ERROR") as workspace,
        controller.DagsterDaemonController(workspace, controller.create_daemons_from_instance(instance)) as daemon,
    ):
        yield Deployment(workspace, daemon, location)
