"""Shares a plan's runs among the helpers, and tells each Dagster step how its partition turned out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import RLock, Thread
from uuid import uuid4

from oncostrata._support import progress
from oncostrata._support.errors import InputError, refuse
from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.helpers import Helper, Order
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.layers import home_of

_LARGE_BYTES = 64 << 20
"""A cohort with larger files runs alone: it keeps every core busy by itself, and two would need twice the memory."""


@dataclass(eq=False)
class Turn:
    """One run of the plan."""

    order: Order
    after: list["Turn"]
    alone: bool
    assets: Future[list[str] | None] = field(default_factory=Future)
    """Those that were due when a helper began; None if none did, so that the steps have to compute."""
    news: dict[str, SimpleQueue[str | BaseException | None]] = field(default_factory=dict)
    done: bool = False

    @contextmanager
    def recorded(self) -> Iterator[None]:
        TURNS[self.order.run_id] = self
        try:
            yield
        finally:
            del TURNS[self.order.run_id]

    def wait_for(self, asset: str) -> bool:
        """Whether a helper has brought it up to date. Raises what the helper met."""
        if self.assets.result() is None:
            return False
        while isinstance(message := self.news[asset].get(), str):
            progress.tell(message)
        if message:
            raise message
        return True


TURNS: dict[str, Turn] = {}
"""By the id of its run, each that this process is recording."""


def begin(
    study: LoadedStudy, plan: Sequence[PlannedRun], forced: Sequence[str], helpers: Sequence[Helper]
) -> list[Turn]:
    turns: list[Turn] = []
    by_cohort = defaultdict[str, list[Turn]](list)
    for run in plan:
        after = [turn for name in _related(study, run) for turn in by_cohort[name]]
        order = Order(study.folder, run, str(uuid4()), run.cohort in forced)
        turns.append(
            Turn(order, after, _is_large(study, run.cohort), news={name: SimpleQueue() for name in run.assets})
        )
        by_cohort[run.cohort].append(turns[-1])
    _Dispatcher(turns, helpers[: study.settings.compute.threads])
    return turns


def _related(study: LoadedStudy, run: PlannedRun) -> set[str]:
    """The cohorts that it reads, and those that share its model's log of verdicts but for its fellow validators."""
    cohort = study.cohort(run.cohort)
    read = {name for asset in run.assets for _, name in ASSETS[asset].upstream(study, cohort)}
    return {run.cohort, cohort.training, *study.validators(run.cohort), *read}


def _is_large(study: LoadedStudy, name: str) -> bool:
    home = study.cohort(home_of(name))
    with suppress(InputError, OSError):
        parts = (home, *home.layers(), *map(study.cohort, home.spec.pools))
        return sum(path.stat().st_size for part in parts for path in part.data_files()) > _LARGE_BYTES
    return False


class _Dispatcher:
    """A thread for each helper that is at work passes on its news."""

    def __init__(self, turns: Sequence[Turn], helpers: Sequence[Helper]) -> None:
        self._waiting, self._running, self._free = list(turns), list[Turn](), list(helpers)
        self._failed, self._lock = set[str](), RLock()
        self._hand_out()

    def _hand_out(self) -> None:
        with self._lock:
            if not (self._free or self._running):
                for turn in self._waiting:
                    turn.assets.set_result(None)
                return
            for turn in list(self._waiting):
                if not (self._free and all(earlier.done for earlier in turn.after)):
                    continue
                if self._running and any(each.alone for each in (turn, *self._running)):
                    break
                self._waiting.remove(turn)
                if turn.order.run.cohort in self._failed:
                    turn.done = True
                    turn.assets.set_result([])
                else:
                    self._running.append(turn)
                    # The one that worked last has the files and the libraries loaded.
                    Thread(target=self._follow, args=(turn, self._free.pop(0)), daemon=True).start()

    def _follow(self, turn: Turn, helper: Helper) -> None:
        left, alive, failed = list(turn.order.run.assets), True, False
        try:
            helper.pipe.send(turn.order)
            left = helper.pipe.recv()
            turn.assets.set_result(list(left))
            while left:
                asset, message = helper.pipe.recv()
                turn.news[asset].put(message)
                if not isinstance(message, str):
                    left.remove(asset)
                    failed |= message is not None
        except (EOFError, OSError):
            alive, failed = False, True
            for asset in left:
                turn.news[asset].put(
                    refuse("The process that computed it was killed", "See that there is enough memory")
                )
            if not turn.assets.done():
                turn.assets.set_result(left)
        with self._lock:
            turn.done = True
            self._running.remove(turn)
            self._failed |= {turn.order.run.cohort} if failed else set()
            self._free[:0] = [helper] if alive else []
            self._hand_out()
