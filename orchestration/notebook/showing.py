"""Reports, figures and progress as a notebook shows them. Nothing here needs IPython unless it is running."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from oncostrata._support import progress
from oncostrata.orchestration.cli.bars import progress_bar
from oncostrata.orchestration.cli.options import say
from oncostrata.reports import kit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REDRAW_SECONDS = 0.25
# The frame keeps the report's styles and the notebook's apart, and lets no script run.
_FRAME = Markup('<iframe sandbox title="{}" srcdoc="{}" style="width: 100%; height: 80vh; border: 0"></iframe>')
_BAR = Markup('<progress max="{}" value="{}"></progress> {}')


@dataclass(frozen=True)
class ShownReport:
    cohort: str
    path: Path
    html: str = field(repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        return str(_FRAME.format(f"The report of {self.cohort}", self.html))


@dataclass(frozen=True)
class ShownFigure:
    caption: str
    figure: "Figure" = field(repr=False)
    table: pd.DataFrame | None = field(repr=False)
    """The values that it was drawn from."""

    def _repr_html_(self) -> str:
        return str(kit.figure_html(self.figure, self.caption))

    def _repr_png_(self) -> bytes:
        return kit.figure_png(self.figure)


@contextmanager
def showing_progress() -> Iterator[None]:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    display = _notebook_bar if hasattr(shell, "kernel") else progress_bar
    with progress.shown_by(display), progress.told_to(cache(lambda text: say(f"  {text}"))):
        yield


@contextmanager
def _notebook_bar(label: str, total: int | None) -> Iterator[progress.Advance]:
    """A bar appears once a task has taken a moment, and goes when it ends."""
    from IPython.display import display

    done, drawn = 0, time.monotonic()
    handle: Any = None

    def advance(steps: int) -> None:
        nonlocal done, drawn, handle
        done += steps
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            text = f"{label}: {done}" + (f" of {total}" if total else "")
            shown = {"text/plain": text, "text/html": str(_BAR.format(total or done, done, text))}
            if handle:
                handle.update(shown, raw=True)
            else:
                handle = display(shown, raw=True, display_id=True)
            drawn = time.monotonic()

    try:
        yield advance
    finally:
        if handle:
            handle.update({"text/plain": "", "text/html": ""}, raw=True)
