import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import stream
from oncostrata.resources.compute import open_executor
from tests.platform.studies import COMMAND, cli, contents, copied, editing, update, write_pair, write_trial
from tests.system.processes import free_port, running, wait_for

DASK = [sys.executable, "-m", "dask"]


@contextlib.contextmanager
def cluster(folder, workers):
    port = free_port()
    address, loopback = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(running([*DASK, "scheduler", *loopback, "--no-dashboard", "--port", port], cwd=folder))
        worker = [*DASK, "worker", address, *loopback, "--no-dashboard", "--no-nanny", "--nthreads", 1]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        yield address, [stack.enter_context(running(worker, cwd=folder, env=environment)) for _ in range(workers)]


def test_a_cluster_and_a_database_give_the_local_tables_though_a_worker_dies(tmp_path, postgres):
    import psycopg2
    from distributed import Client

    write_pair(tmp_path / "local", cel=True)
    with editing(tmp_path / "local", "trial") as cohort:
        cohort["train"]["treatment_benefit"] |= {"permutations": 99, "fold_draws": 3}
    study = copied(tmp_path / "local", tmp_path / "team")
    update(tmp_path / "local")
    with cluster(tmp_path, workers=2) as (address, workers), Client(address, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        (study / "study.yaml").write_text(f"compute: {{scheduler: '{address}'}}\ndatabase: {{url_env: TEAM_DB}}\n")
        with running([*COMMAND, "run", "--study", study], env=os.environ | {"TEAM_DB": postgres}) as run:
            drafts = study / "store/_work/drafts/cross_validation/trial"

            def both_at_work():
                assert run.poll() is None
                return drafts.exists() and all(client.processing().values())

            wait_for(both_at_work, "both workers to be at the permutations")
            workers[0].kill()
            assert run.wait(600) == 0
    assert contents(study) == contents(tmp_path / "local")
    assert not (study / ".dagster/history").exists()
    with contextlib.closing(psycopg2.connect(postgres)) as database, database.cursor() as cursor:
        cursor.execute("select status from runs")
        assert cursor.fetchall() == [("SUCCESS",)] * 3


def test_a_task_that_kills_its_workers_gives_a_clear_error(tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with cluster(tmp_path, workers=1) as (address, _):
        with Client(address, timeout=120) as client:
            client.wait_for_workers(1, timeout=120)
        with open_executor(None, address) as executor:
            assert list(stream(pow, [2, 3], 2, executor=executor)) == [4, 9]
        message = r"died, the last at tcp://127.0.0.1.*--memory-limit"
        with pytest.raises(InputError, match=message), open_executor(None, address) as executor:
            executor.submit(os._exit, 1).result()


def test_a_run_is_recorded_at_a_url_that_starts_with_postgres(tmp_path, postgres):
    import psycopg2

    write_pair(tmp_path)
    (tmp_path / "study.yaml").write_text("database: {url_env: TEAM_DB}")
    environment = os.environ | {"TEAM_DB": postgres.replace("postgresql://", "postgres://")}
    subprocess.run(
        [*COMMAND, "run", "trial", "--until", "sample_list", "--study", tmp_path], env=environment, check=True
    )
    with contextlib.closing(psycopg2.connect(postgres)) as database, database.cursor() as cursor:
        cursor.execute("select status from runs")
        assert cursor.fetchall() == [("SUCCESS",)]


@pytest.mark.parametrize("absent", ["scheduler", "workers", "database"])
def test_what_cannot_be_reached_gives_a_clear_error(tmp_path, monkeypatch, absent):
    write_pair(tmp_path)
    monkeypatch.setenv("TEAM_DB", f"postgresql://team:secret@127.0.0.1:{free_port()}/runs")
    with contextlib.ExitStack() as stack:
        address = f"tcp://127.0.0.1:{free_port()}"
        if absent == "workers":
            address, _ = stack.enter_context(cluster(tmp_path, workers=0))
        setting = "database: {url_env: TEAM_DB}" if absent == "database" else f"compute: {{scheduler: '{address}'}}"
        (tmp_path / "study.yaml").write_text(setting)
        printed = cli(tmp_path, "run", status=1)
    assert printed.count("has no workers" if absent == "workers" else "cannot be reached") == 1
    assert "secret" not in printed


def test_forget_clears_the_database(tmp_path, postgres, monkeypatch):
    import psycopg2

    monkeypatch.setenv("TEAM_DB", postgres)
    write_trial(tmp_path, "trial", seed=1)
    (tmp_path / "study.yaml").write_text("database: {url_env: TEAM_DB}")
    cli(tmp_path, "run", "--until", "raw_intensities")

    def mentions():
        with contextlib.closing(psycopg2.connect(postgres)) as database, database.cursor() as cursor:
            cursor.execute("select tablename from pg_tables where schemaname = 'public'")
            rows = 0
            for (name,) in cursor.fetchall():
                cursor.execute(f"select count(*) from {name} t where t::text like '%T004%'")
                rows += cursor.fetchone()[0]
            cursor.execute("checkpoint; show data_directory")
            files = Path(cursor.fetchone()[0]).glob("base/*/*")
            return rows, sum(b"T004" in path.read_bytes() for path in files)

    assert mentions()[0] > 0
    cli(tmp_path, "forget", "T004", "--yes")
    assert mentions() == (0, 0)
