"""A page's figures as numbered exhibits, each with the table that it was drawn from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

__all__ = ["with_table"]

_TABLES: WeakKeyDictionary[Figure, pd.DataFrame] = WeakKeyDictionary()
_COLLECTED: ContextVar[list[Exhibit] | None] = ContextVar("collected", default=None)


@dataclass(frozen=True)
class Exhibit:
    figure: Figure
    caption: str

    @property
    def table(self) -> pd.DataFrame | None:
        """None if whoever drew the figure gave none."""
        return _TABLES.get(self.figure)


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


def file_stem(number: int) -> str:
    return f"figure-{number:02}"


def numbered(page: str) -> str:
    """Parts are rendered out of order, so only the finished page knows a figure's number."""
    numbers = itertools.count(1)

    def label(_: re.Match[str]) -> str:
        number = next(numbers)
        return f"<figcaption><b>Figure {number}</b> (<code>{file_stem(number)}</code>). "

    return re.sub("<figcaption>", label, page)


@contextmanager
def collecting() -> Iterator[list[Exhibit]]:
    """Meanwhile, figures go into this list, and pages get their places in it instead of pictures."""
    collected: list[Exhibit] = []
    token = _COLLECTED.set(collected)
    try:
        yield collected
    finally:
        _COLLECTED.reset(token)


def collect(exhibit: Exhibit) -> int | None:
    """Its place in the list of `collecting`; None if nobody collects."""
    if (collected := _COLLECTED.get()) is None:
        return None
    collected.append(exhibit)
    return len(collected) - 1


def in_page_order(page: str, collected: Sequence[Exhibit]) -> list[Exhibit]:
    return [collected[int(place)] for place in re.findall(r'<figure data-place="(\d+)">', page)]
