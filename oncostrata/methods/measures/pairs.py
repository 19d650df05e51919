"""Sums over the comparable pairs of patients, by sorting: n log n steps, where the pairs themselves are n squared."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from oncostrata.methods.design import Design


class PairSums(NamedTuple):
    pairs: np.ndarray
    excess: np.ndarray
    """The concordant less the discordant."""


@dataclass(frozen=True)
class Comparable:
    """A case fared worse than each patient of its batch who ``leaves`` after the case ``fails``, unless they ``enter``
    after it too. All three are ranks."""

    cases: np.ndarray
    fails: np.ndarray
    leaves: np.ndarray
    enters: np.ndarray | None
    batches: np.ndarray

    @classmethod
    def by_time(cls, time: np.ndarray, event: np.ndarray, design: Design | None) -> Self:
        entry = None if design is None else design.entry
        until = time if design is None or design.competing is None else np.where(design.competing, np.inf, time)
        ranks = 2 * np.unique([time, until, time if entry is None else entry], return_inverse=True)[1].reshape(3, -1)
        cases, leaves = np.flatnonzero(event), ranks[1] + (event == 0)
        enters = None if entry is None else np.minimum(ranks[2] + 1, leaves)
        return cls(cases, ranks[0][cases], leaves, enters, _batches(len(time), design))

    @classmethod
    def by_label(cls, label: np.ndarray, design: Design | None) -> Self:
        cases = np.flatnonzero(label)
        return cls(cases, np.zeros(len(cases), int), (label == 0).astype(int), None, _batches(len(label), design))

    def of_cases(self, score: np.ndarray, weights: np.ndarray) -> PairSums:
        """Cases x columns of ``weights``: the total weight of the patients who fared better than each."""
        ranks, cases = self._ranks(score), self.cases
        sums = [self._above(ends, ranks, weights, self.fails, ranks[cases]) for ends in self._ends()]
        return _once_entered(*sums)

    def of_others(self, score: np.ndarray, weights: np.ndarray) -> PairSums:
        """Patients x columns of ``weights``: the total weight of the cases who fared worse than each."""
        ranks, cases = self._ranks(-score), self.cases
        sums = [self._above(-self.fails, ranks[cases], weights[cases], -ends, ranks) for ends in self._ends()]
        return _once_entered(*sums)

    def _ends(self) -> list[np.ndarray]:
        return [self.leaves] if self.enters is None else [self.leaves, self.enters]

    def _ranks(self, score: np.ndarray) -> np.ndarray:
        """By batch, and within each by score."""
        return self.batches * len(score) + np.unique(score, return_inverse=True)[1]

    def _above(
        self, keys: np.ndarray, ranks: np.ndarray, weights: np.ndarray, bounds: np.ndarray, own: np.ndarray
    ) -> PairSums:
        """For each of the ``bounds``, over the points of its batch with a higher key: the sum of their weights, and
        that of those ranked below its ``own`` rank less those ranked above."""
        size, order = len(self.leaves), np.argsort(-keys, kind="stable")
        batch_start = own - own % max(size, 1)
        edges = np.array([batch_start, own, own + 1, batch_start + size])
        pairs, excess = np.zeros((2, len(bounds), weights.shape[1]), weights.dtype)
        running = np.zeros((len(keys) + 1, weights.shape[1]), weights.dtype)
        for rows, by_rank, places in _runs(ranks[order], np.searchsorted(-keys[order], -bounds), edges):
            np.cumsum(weights[order[by_rank]], axis=0, out=running[1:])
            first, below, level, last = running[places]
            pairs[rows] += last - first
            excess[rows] += (below - first) - (last - level)
        return PairSums(pairs, excess)


def _once_entered(every: PairSums, too_early: PairSums | None = None) -> PairSums:
    return every if too_early is None else PairSums(every.pairs - too_early.pairs, every.excess - too_early.excess)


def _runs(ranks: np.ndarray, lengths: np.ndarray, edges: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The first ``length`` points are a run of 2**k for each binary digit k of that length. For each k: the lengths
    that have the digit, the points sorted by rank within their runs, and where the ``edges`` fall in each one's run."""
    span = int(edges.max(initial=0)) + int(ranks.max(initial=0)) + 1
    for digit in range(len(ranks).bit_length()):
        if len(rows := np.flatnonzero(lengths >> digit & 1)):
            keys = (np.arange(len(ranks)) >> digit) * span + ranks
            by_rank = np.argsort(keys, kind="stable")
            yield rows, by_rank, np.searchsorted(keys[by_rank], ((lengths[rows] >> digit) - 1) * span + edges[:, rows])


def _batches(count: int, design: Design | None) -> np.ndarray:
    return np.zeros(count, np.int64) if design is None else design.batch_numbers.astype(np.int64)
