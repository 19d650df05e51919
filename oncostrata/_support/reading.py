"""Each of a user's files is parsed once for a whole operation, however many checks and steps look at it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

from oncostrata._support.digests import file_stamp, rest_of_tick

Arguments = ParamSpec("Arguments")
Parsed = TypeVar("Parsed")
Reader = Callable[Concatenate[Path, Arguments], Parsed]

_LARGE_BYTES = 32 << 20
_SIZE = 2
"""Its place in a file's stamp."""

_lock = Lock()
_operations: list[None] = []
_kept: dict[Callable[..., Any], dict[tuple[tuple[int, ...], str], Any]] = {}


@contextmanager
def reading_once() -> Iterator[None]:
    """Meanwhile `remembered` readers keep their results. None outlasts it, so a notebook or a daemon holds no data."""
    with _lock:
        _operations.append(None)
    try:
        yield
    finally:
        with _lock:
            _operations.pop()
            if not _operations:
                _kept.clear()


def forget_large_files() -> None:
    """Between steps, since the next one needs the memory more than it needs the file."""
    with _lock:
        for results in _kept.values():
            for key in [key for key in results if key[0][_SIZE] > _LARGE_BYTES]:
                del results[key]


def remembered(most: int) -> Callable[[Reader[Arguments, Parsed]], Reader[Arguments, Parsed]]:
    """For a function of a file's path, and of arguments that their `repr` tells apart. Its ``most`` latest results are
    kept until the file is written to. Callers share a result, and must not change it."""

    def decorate(read: Reader[Arguments, Parsed]) -> Reader[Arguments, Parsed]:
        @wraps(read)
        def reader(path: Path, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Parsed:
            if not (_operations and (stamp := file_stamp(path))):
                return read(path, *args, **kwargs)
            key = (stamp, repr((args, kwargs)))
            with _lock:
                results = _kept.setdefault(read, {})
                if key in results:
                    results[key] = results.pop(key)  # It is now the latest.
                    return results[key]
                for oldest in list(results)[: max(len(results) + 1 - most, 0)]:
                    del results[oldest]
            time.sleep(rest_of_tick(stamp))
            result = read(path, *args, **kwargs)
            with _lock:
                results[key] = result
            return result

        return reader

    return decorate
