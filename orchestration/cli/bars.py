"""Progress bars on a terminal; a line for each long task in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from oncostrata._support.progress import Advance, logged


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        with logged(lambda line: print(f"  {line}", file=sys.stderr), label, total) as advance:
            yield advance
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("  {task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(label, total=total)
        yield lambda steps: bars.advance(task, steps)
