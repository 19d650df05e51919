"""A permutation p-value with Besag and Clifford's stopping rule, shared by the verdicts that refit."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from oncostrata._support.parallel import stream

STOP_AFTER = 10
_ROUNDING = 1e-12


@dataclass(frozen=True)
class PermutationTest:
    p: float
    statistics: tuple[float, ...]
    """One for each repeat that was needed; NaN where it could not be estimated."""


def permutation_test(
    statistic: Callable[..., float],
    *shared: Any,
    observed: float,
    repeats: int,
    seed: int,
    executor: Executor | None = None,
    label: str = "Permutations",
) -> PermutationTest:
    """Compare ``observed`` with ``statistic(seed_sequence, *shared)`` over up to ``repeats`` repeats.

    If the tenth repeat to reach the observed value is repeat L, p = 10 / L; otherwise p = (b + 1) / (repeats + 1) for
    the b that reach it. Each repeat has its own seed and they are counted in order, so workers do not matter.
    A repeat whose statistic is NaN might have reached it, so it counts as one that did.
    """
    seeds = np.random.SeedSequence([seed, 1]).spawn(repeats)
    statistics: list[float] = []
    reached = 0
    with closing(stream(statistic, seeds, *shared, executor=executor, label=label)) as results:
        for value in results:
            statistics.append(value)
            reached += not value < observed - _ROUNDING
            if reached == STOP_AFTER:
                return PermutationTest(STOP_AFTER / len(statistics), tuple(statistics))
    return PermutationTest((reached + 1) / (repeats + 1), tuple(statistics))
