"""Stops a process whose run was terminated in the UI, or whose UI is gone."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import dagster as dg

from oncostrata.orchestration.addresses import LIFELINE, ui_folder
from oncostrata.resources.disk import locked

_WATCH_SECONDS = 3
_TERMINATED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)


@contextmanager
def terminable(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Interrupt this process, as Ctrl-C would, until it stops: Python drops an interrupt that lands in a finaliser."""
    ended = Event()

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            run = instance.get_run_by_id(run_id)
            if run and run.status in _TERMINATED and not ended.is_set():
                os.kill(os.getpid(), signal.SIGINT)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def end_with_the_ui() -> None:
    """`oncostrata ui` holds a lock, which the system releases however that process ends. The store survives a kill."""
    if not (folder := ui_folder()):
        return

    def watch() -> None:
        with suppress(OSError), locked(folder / LIFELINE, shared=True):
            shutil.rmtree(folder)
        os.kill(os.getpid(), signal.SIGKILL)

    Thread(target=watch, daemon=True).start()
