"""A page's figures and tables as numbered exhibits. A figure has the values that it was drawn from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from markupsafe import Markup

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

__all__ = ["with_table"]

_TABLES: WeakKeyDictionary[Figure, pd.DataFrame] = WeakKeyDictionary()
_COLLECTED: ContextVar[list[Exhibit] | None] = ContextVar("collected", default=None)


@dataclass(frozen=True)
class Exhibit:
    figure: Figure | None
    caption: str
    shown: pd.DataFrame | None = None
    """In place of a figure, a table as the page has it."""

    @property
    def table(self) -> pd.DataFrame | None:
        """None if whoever drew the figure gave none."""
        return self.shown if self.figure is None else _TABLES.get(self.figure)


def with_table(figure: Figure, table: pd.DataFrame) -> Figure:
    """Note the values that a figure shows, for `oncostrata figures`.

    Parameters
    ----------
    figure, table : Figure, DataFrame

    Returns
    -------
    Figure
        The same one.

    Examples
    --------
    >>> import pandas as pd
    >>> from oncostrata.reports.kit import new_figure
    >>> figure = with_table(new_figure(), pd.DataFrame({"years": [0, 1], "survival": [1.0, 0.9]}))
    """
    _TABLES[figure] = table
    return figure


def file_stem(kind: str, number: int) -> str:
    return f"{kind}-{number:02}"


def numbered(page: str) -> str:
    """Parts are rendered out of order, so only the finished page knows an exhibit's number."""
    numbers = {"figure": itertools.count(1), "table": itertools.count(1)}

    def label(kind: str) -> str:
        number = next(numbers[kind])
        return f"<b>{kind.capitalize()} {number}</b> (<code>{file_stem(kind, number)}</code>). "

    page = re.sub("<figcaption>", lambda _: f"<figcaption>{label('figure')}", page)
    return re.sub(
        "<table data-exhibit>\n(<caption>)?",
        lambda found: f"<table>\n<caption>{label('table')}{'' if found[1] else '</caption>'}",
        page,
    )


@contextmanager
def collecting() -> Iterator[list[Exhibit]]:
    """Meanwhile, exhibits go into this list, and pages get their places in it instead."""
    collected: list[Exhibit] = []
    token = _COLLECTED.set(collected)
    try:
        yield collected
    finally:
        _COLLECTED.reset(token)


def is_collecting() -> bool:
    return _COLLECTED.get() is not None


def placed(exhibit: Exhibit) -> Markup:
    """What stands for it in a page: its place in the list of `collecting`."""
    collected = _COLLECTED.get()
    assert collected is not None
    collected.append(exhibit)
    return Markup('<figure data-place="{}"></figure>').format(len(collected) - 1)


def in_page_order(page: str, collected: Sequence[Exhibit]) -> dict[str, Exhibit]:
    """By their files' stem: the figures, and then the tables."""
    exhibits = [collected[int(place)] for place in re.findall(r'<figure data-place="(\d+)">', page)]
    kinds = {
        "figure": [each for each in exhibits if each.figure],
        "table": [each for each in exhibits if not each.figure],
    }
    return {file_stem(kind, number): each for kind, own in kinds.items() for number, each in enumerate(own, 1)}
