"""Processes that compute a plan's partitions, while the command's own records them in Dagster.

Dagster's import and its bookkeeping take as long as a small study's analysis, and Python gives a process one core. So a
helper computes ahead, each step then finds its partition current, and cohorts that need nothing of one another go to
different helpers. Without any, a step computes its partition itself, as it does in the UI.
"""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import connection, get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

from oncostrata._support import progress
from oncostrata._support.errors import InputError
from oncostrata._support.reading import reading_once
from oncostrata.assets.engine.plan import PlannedRun

MOST_HELPERS = 4
_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class Order:
    folder: Path
    run: PlannedRun
    run_id: str
    force: bool


@dataclass(frozen=True)
class Helper:
    """It answers an `Order` with the assets that are due. For each it then sends any texts that the user should see,
    and None or an exception. The asset's name comes with each."""

    process: Any
    pipe: connection.Connection


@contextmanager
def started_helpers() -> Iterator[list[Helper]]:
    """There are none unless this process has just one thread, since
    only then can it be forked safely: enter this before numpy is imported."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    count = min(cores, MOST_HELPERS) if cores > 1 and psutil.Process().num_threads() == 1 else 0
    helpers, context = [], get_context("fork")
    try:
        for number in range(count):
            ours, theirs = context.Pipe()
            sys.stdout.flush()
            (process := context.Process(target=_serve, args=(theirs, number == 0))).start()
            theirs.close()
            helpers.append(Helper(process, ours))
        yield helpers
    except BaseException:
        # As Ctrl-C would, so that a step clears away its drafts.
        for helper in helpers:
            if helper.process.is_alive():
                os.kill(helper.process.pid, signal.SIGINT)
        for helper in helpers:
            helper.process.join(_SECONDS_TO_STOP)
        raise
    finally:
        for helper in helpers:
            helper.process.kill()
            helper.process.join()


def _serve(pipe: connection.Connection, is_first: bool) -> None:
    Thread(target=_end_with_the_command, daemon=True).start()
    progress.start_afresh(keep_display=is_first)
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError), reading_once():
        if is_first:  # while the command is still finding out what is due
            import_module("oncostrata.assets.validation_reports")
        while True:
            _carry_out(pipe.recv(), pipe)
    os._exit(0)


def _end_with_the_command() -> None:
    """However that ends. The store survives a kill."""
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _carry_out(order: Order, pipe: connection.Connection) -> None:
    from oncostrata.assets.engine.freshness import Freshness
    from oncostrata.assets.engine.materialize import materialize_in_turn
    from oncostrata.resources.store import Store
    from oncostrata.study.folder import load_even_if_broken, load_study

    store, cohort = Store(order.folder / "store"), order.run.cohort
    pipe.send(assets := Freshness(load_even_if_broken(order.folder), store).still_due(order.run, force=order.force))
    for asset in assets:
        outcome: BaseException | None = None
        try:
            with progress.told_to(lambda text, asset=asset: pipe.send((asset, text))):  # type: ignore[misc]
                materialize_in_turn(
                    (asset, cohort), load_study(order.folder), store, run_id=order.run_id, force=order.force
                )
        except (InputError, KeyboardInterrupt) as error:
            outcome = error
        except Exception:
            outcome = RuntimeError(traceback.format_exc())
        pipe.send((asset, outcome))
        if isinstance(outcome, KeyboardInterrupt):
            raise outcome
