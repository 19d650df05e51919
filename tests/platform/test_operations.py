"""Shared and full disks, database addresses, and writers that are killed."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import pytest
import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage
from typer.main import get_command
from typer.testing import CliRunner

from oncostrata._support.errors import InputError
from oncostrata.methods.rma import fit_rma
from oncostrata.orchestration.cli.main import app
from oncostrata.orchestration.instance import _require_database, open_instance
from oncostrata.resources.disk import write_atomically
from oncostrata.study.folder import load_study
from tests.affymetrix.samples import probe_intensities, uneven_layout
from tests.platform.studies import cli, update, write_trial


@pytest.fixture
def fresh(tmp_path):
    write_trial(tmp_path / "shared/study", "trial", seed=1)
    return tmp_path / "shared/study"


def mounted(monkeypatch, kinds):
    mounts = [SimpleNamespace(mountpoint=str(folder), fstype=kind) for folder, kind in kinds.items()]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)


def test_sqlite_stays_off_network_storage(fresh, tmp_path, monkeypatch):
    mounted(monkeypatch, {"/": "ext4", tmp_path / "shared": "nfs4"})
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "local"))
    open_instance(load_study(fresh)).dispose()
    assert list((tmp_path / "shared").rglob("*.db")) == []
    (runs,) = (tmp_path / "local").rglob("runs.db")
    assert f"its run history is kept on this machine, in {runs.parents[1]}." in cli(fresh, "check")


def test_where_the_history_goes_when_the_home_folder_is_shared_too(fresh, tmp_path, monkeypatch):
    from oncostrata.orchestration import history

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "shared/home"))
    monkeypatch.setattr(history, "LASTING_TEMPORARY_FOLDER", tmp_path / "local")
    mounted(monkeypatch, {tmp_path: "fuse.sshfs", tmp_path / "local": "xfs"})
    assert history.dagster_home(load_study(fresh)).is_relative_to(tmp_path / "local")
    mounted(monkeypatch, {tmp_path: "lustre"})
    with pytest.raises(InputError, match="Set XDG_STATE_HOME"):
        history.dagster_home(load_study(fresh))
    (fresh / "study.yaml").write_text("database: {url_env: TEAM_DB}")
    assert history.dagster_home(load_study(fresh)) == fresh / ".dagster"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_dagster_gets_a_url_that_it_can_use(monkeypatch, scheme):
    pytest.importorskip("psycopg2")
    monkeypatch.setenv("TEAM_DB", f"{scheme}://team:secret@127.0.0.1/runs?sslmode=require")
    with mock.patch("psycopg2.connect"):
        _require_database("TEAM_DB")
    url = sqlalchemy.make_url(os.environ["TEAM_DB"])
    assert (url.get_dialect().driver, url.password, url.query) == ("psycopg2", "secret", {"sslmode": "require"})


def test_connection_settings_that_are_no_url_are_refused(monkeypatch):
    pytest.importorskip("psycopg2")
    monkeypatch.setenv("TEAM_DB", "dbname=runs password=secret")
    with mock.patch("psycopg2.connect"), pytest.raises(InputError, match="does not hold a PostgreSQL URL") as error:
        _require_database("TEAM_DB")
    assert "secret" not in str(error.value)


def test_a_disk_that_is_full_at_the_start(fresh, monkeypatch):
    usage = shutil.disk_usage(fresh)._replace(free=4096)
    monkeypatch.setattr("shutil.disk_usage", lambda _folder: usage)
    assert "too full for the run history: 4,096 bytes" in cli(fresh, "run", "--until", "sample_list", status=1)


def test_a_disk_that_fills_under_the_database(fresh):
    connect = sqlite3.dbapi2.connect

    def cramped(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("pragma max_page_count = 3")
        return connection

    with mock.patch("sqlite3.dbapi2.connect", cramped):
        assert "(database or disk is full). Make room" in cli(fresh, "run", "--until", "sample_list", status=1)
    cli(fresh, "run", "--until", "sample_list")


def test_a_disk_that_is_full_for_one_event_of_a_step(fresh):
    store_event = SqliteEventLogStorage.store_event

    def failing(storage, event):
        if event.dagster_event_type == "STEP_OUTPUT":
            cause = sqlite3.OperationalError("database or disk is full")
            raise sqlalchemy.exc.OperationalError("INSERT", (), cause) from cause
        store_event(storage, event)

    with mock.patch.object(SqliteEventLogStorage, "store_event", failing):
        assert "failed (database or disk is full)" in cli(fresh, "run", "--until", "sample_list", status=1)


def test_a_damaged_history(fresh):
    (fresh / ".dagster/history").mkdir(parents=True)
    (fresh / ".dagster/history/runs.db").write_text("no database" * 100)
    assert "Delete the study's .dagster folder" in cli(fresh, "run", status=1)


@pytest.mark.parametrize(("parent", "expected"), [(0o2770, 0o2770), (0o700, 0o700), (0o1777, 0o700)])
def test_scratch_is_as_open_as_the_folder_it_is_in_unless_that_is_public(tmp_path, parent, expected):
    tmp_path.chmod(parent)
    modes = []

    def block():
        modes.extend(stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.iterdir())
        return probe_intensities(3)

    fit_rma([block], uneven_layout().offsets, scratch=tmp_path)
    assert modes == [expected]
    assert list(tmp_path.iterdir()) == []


def test_reproduction_s_scratch_store_is_as_open_as_the_store(fresh):
    update(fresh, until="sample_list")
    work = fresh / "store/_work"
    work.chmod(0o2770)
    modes, remove = [], shutil.rmtree

    def noting(folder, **options):
        modes.extend(stat.S_IMODE(each.stat().st_mode) for each in work.glob("reproduce-*"))
        remove(folder, **options)

    with mock.patch("shutil.rmtree", noting):
        cli(fresh, "audit", "--reproduce")
    assert set(modes) == {0o2770}


def test_what_a_killed_promotion_left_goes_with_the_next(study):
    script = (
        "import os; os.fsync = lambda file: os._exit(9); from oncostrata.orchestration.cli.main import main; main()"
    )
    command = ["promote", "trial", "--unvalidated"]
    assert subprocess.run([sys.executable, "-c", script, *command, "--study", study]).returncode == 9
    cli(study, *command)
    assert list(study.rglob("*.tmp")) == []
    cli(study, "audit")


def test_writers_in_one_folder_leave_each_other_s_files_alone(tmp_path):
    contents = {tmp_path / str(number): bytes([number]) * 1000 for number in range(100)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_atomically, contents, contents.values()))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.parametrize("command", [["status"], ["--help"]])
def test_a_schedule_does_not_make_quick_commands_import_dagster(fresh, command):
    (fresh / "study.yaml").write_text("schedule: 0 2 * * mon-fri")
    arguments = [sys.executable, "-X", "importtime", "-m", "oncostrata.orchestration", *command]
    report = subprocess.run(
        arguments,
        cwd=fresh,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"dagster", "numpy", "sqlalchemy"}


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_each_command_has_its_help_and_refuses_an_unknown_flag(command):
    shown = CliRunner().invoke(app, [*command.split(), "--help"], catch_exceptions=False)
    assert (shown.exit_code, shown.output[:6]) == (0, "Usage:")
    refused = CliRunner().invoke(app, [*command.split(), "--no-such-flag"], catch_exceptions=False)
    assert (refused.exit_code, "No such option" in refused.output) == (2, True)
