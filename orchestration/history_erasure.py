"""Clears a study's run history. Its messages, plots and column names can all hold a patient, so none of it is kept."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pkgutil import resolve_name

from oncostrata._support.errors import refuse
from oncostrata.operations.erasure.erase import remove
from oncostrata.orchestration.history import dagster_home, history_lock
from oncostrata.study.folder import LoadedStudy


@contextmanager
def history_alone(study: LoadedStudy) -> Iterator[None]:
    path = history_lock(study)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise refuse("The study's UI or a run is using the run history", "Stop it, then try again") from None
        yield


def clear_history(study: LoadedStudy) -> None:
    if database := study.settings.database:
        # Dagster takes seconds to import, and SQLite's files can go without it.
        with resolve_name("oncostrata.orchestration.instance:open_instance")(study) as instance:
            instance.wipe()
            instance.schedule_storage.wipe()
        _rewrite_tables(os.environ[database.url_env])
    for home in {dagster_home(study), study.folder / ".dagster"}:
        for path in list(home.glob("*")):
            remove(path)


def _rewrite_tables(url: str) -> None:
    """PostgreSQL keeps deleted rows in a table's file until it is written anew."""
    import psycopg2

    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute("VACUUM FULL")
