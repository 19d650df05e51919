"""The one way in which methods hand work to a ``concurrent.futures`` executor."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from itertools import islice
from threading import current_thread, main_thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from oncostrata._support import progress

Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Serial(Executor):
    """Runs each call at once in the calling thread: for work that is itself one task of a parallel loop."""

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


SERIAL = Serial()


def worker_count(executor: Executor | None) -> int:
    """How many calls the executor runs at once. Results must never depend on it."""
    return 1 if isinstance(executor, Serial) else getattr(executor, "_max_workers", available_cores())


def one_blas_thread(executor: Executor | None) -> AbstractContextManager[object]:
    """Keeps sums from depending on the core count. Serial work in a pool's thread has had that seen to already."""
    in_a_pool = isinstance(executor, Serial) and current_thread() is not main_thread()
    return nullcontext() if in_a_pool else threadpool_limits(1)


def stream(
    function: Callable[..., Result],
    items: Sequence[Any],
    *shared: Any,
    executor: Executor | None = None,
    label: str = "",
) -> Generator[Result, None, None]:
    """Yield ``function(item, *shared)`` for each item, in order; by default on a thread for each core.

    Only a few calls run ahead of the consumer, which bounds memory, and closing the generator cancels them. For a
    cluster, the function must be importable and its arguments picklable; an executor that has a ``share`` method
    sends each of ``shared`` to a worker once, not with every call.
    """
    with ExitStack() as stack:
        advance = stack.enter_context(progress.task(label, len(items)))
        if not isinstance(executor, Serial):
            # BLAS threads on top of ours would only contend, and would make sums depend on the core count.
            stack.enter_context(threadpool_limits(1))
        pool = executor or stack.enter_context(ThreadPoolExecutor(available_cores()))
        arguments = [pool.share(value) for value in shared] if hasattr(pool, "share") else shared
        submitted = (pool.submit(function, item, *arguments) for item in items)
        running = deque(islice(submitted, 2 * worker_count(pool) - 1))
        try:
            while running:
                yield running.popleft().result()
                advance(1)
                running.extend(islice(submitted, 1))
        finally:
            for future in running:
                future.cancel()
