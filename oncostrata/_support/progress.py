"""Progress of long work. The library is silent until an application installs a display."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], object]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

LOG_EVERY_SECONDS = 10

_displays: list[Display] = []
_listeners: list[Callable[[str], object]] = []


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


@contextmanager
def told_to(listener: Callable[[str], object]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def start_afresh(*, keep_display: bool) -> None:
    """In a forked process, which reports to its parent."""
    _listeners.clear()
    if not keep_display:
        _displays.clear()


def tell(text: str) -> None:
    """Something that whoever is waiting should know now."""
    for listener in _listeners:
        listener(text)


def task(label: str, total: int | None) -> AbstractContextManager[Advance]:
    """``with task("Reading", 10) as advance: advance(1)``. A task without a label is not shown."""
    if label and _displays:
        return _displays[0](label, total)
    return nullcontext(lambda _steps: None)


@contextmanager
def logged(write: Callable[[str], object], label: str, total: int | None) -> Iterator[Advance]:
    """With ``write`` bound, a display for logs: a line now and then, and none for a quick task."""
    done, last = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last
        done += steps
        if time.monotonic() - last > LOG_EVERY_SECONDS:
            last = time.monotonic()
            write(f"{label}: {done}" + (f" of {total}" if total else ""))

    yield advance
