"""The executor that methods are given: local threads, or a Dask cluster if the study names a scheduler."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import available_cores

CONNECT_SECONDS = 10


@contextmanager
def open_executor(threads: int | None, scheduler: str | None) -> Iterator[Executor]:
    if not scheduler:
        with ThreadPoolExecutor(threads or available_cores()) as pool:
            yield pool
        return
    with _connect(scheduler) as client:
        from distributed import KilledWorker  # Dask is an extra

        try:
            yield ClusterExecutor(client)
        except CancelledError as error:
            raise refuse(f"The Dask scheduler at {scheduler} went away", "Start it and run again") from error
        except KilledWorker as error:
            cause = (
                f"Each Dask worker that tried one of this step's tasks died, the last at {error.last_worker.address}. "
                "Most often they ran out of memory"
            )
            remedy = "Read that worker's log, then give the workers a higher --memory-limit or fewer --nthreads"
            raise refuse(cause, remedy) from error


def _connect(scheduler: str) -> Any:
    where = {"file": "study.yaml", "place": "compute.scheduler"}
    try:
        from distributed import Client
    except ImportError as error:
        raise refuse("Dask is not installed", "Install Oncostrata with its `dask` extra", **where) from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = f"The Dask scheduler at {scheduler} cannot be reached"
        raise refuse(cause, "Start `dask scheduler` there, or remove the setting", **where) from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        cause = f"The Dask scheduler at {scheduler} has no workers"
        raise refuse(cause, f"Start `dask worker {scheduler}`", **where) from error
    return client


class _Call:
    """Hides a function and its item from Dask, which would read strings and tuples in them as keys and tasks."""

    def __init__(self, function: Callable[..., Any], item: Any) -> None:
        self.function, self.item = function, item

    def __call__(self, *shared: Any, **keywords: Any) -> Any:
        return self.function(self.item, *shared, **keywords)


class ClusterExecutor(Executor):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._max_workers = sum(client.nthreads().values())

    def share(self, value: Any) -> Any:
        """Send a value once. As a task, not by `scatter`: the scheduler can then replace a copy that a dead worker
        took with it."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, pickle.dumps(value, protocol=5), pure=False)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(_Call(fn, args[0]) if args else fn, *args[1:], **kwargs)
