"""A user's mistakes, each with its file, place, cause and remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str = ""
    file: Path | str | None = None
    place: str = ""

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        parts = filter(None, (self.cause, self.remedy))
        sentences = " ".join(part if part.endswith("?") else part.rstrip(".") + "." for part in parts)
        return f"{where}: {sentences}" if where else sentences


class InputError(ValueError):
    """One or more problems that the user can mend. The command line shows them without a traceback.

    Parameters
    ----------
    problems : Problem
        Each has a ``cause`` and a ``remedy``, and may have a ``file`` and a ``place`` in it.

    Examples
    --------
    >>> import oncostrata
    >>> try:
    ...     oncostrata.rma("nowhere/*.CEL", "HG-U133A.CDF")
    ... except oncostrata.InputError as error:
    ...     print(error.problems[0].cause)
    No file matches
    """

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refuse(cause: str, remedy: str = "", *, file: Path | str | None = None, place: str = "") -> InputError:
    """The error for a single problem: ``raise refuse(...)``."""
    return InputError(Problem(cause, remedy, file, place))


class Problems(list[Problem]):
    """Gathers problems, so that the user hears of all of them at once."""

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(error.problems)

    def raise_if_any(self) -> None:
        if self:
            raise InputError(*dict.fromkeys(self))


def listed(items: Iterable[object], most: int = 8) -> str:
    """Names for a message: ``'a', 'b' and 3 more``."""
    names = [repr(str(item)) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def suggest(name: str, valid: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest valid one, or else the list."""
    by_folded = {option.casefold(): option for option in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listed(by_folded.values(), 20)}" if by_folded else "There are none"


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    """Problems that name no file are this one's."""
    try:
        yield
    except InputError as error:
        raise InputError(*(replace(problem, file=problem.file or path) for problem in error.problems)) from error
