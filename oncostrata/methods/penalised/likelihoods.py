"""The Cox and logistic likelihoods, for several fits at once: linear predictors are fits x patients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlogy

# glmnet scores a held-out probability as if it were at least this far from 0 and 1.
_SMALLEST_PROBABILITY = 1e-5


class Expansion(NamedTuple):
    """The negative log likelihood to second order in the linear predictors."""

    loss: np.ndarray
    residuals: np.ndarray
    """Minus the gradient."""
    weights: np.ndarray
    """The Hessian's diagonal, or a little more."""
    hessian_times: Callable[[np.ndarray], np.ndarray]


class Logistic:
    has_intercept = True

    def __init__(self, label: np.ndarray) -> None:
        self.label = label

    def take(self, rows: np.ndarray) -> "Logistic":
        return Logistic(self.label[rows])

    def expand(self, predictors: np.ndarray) -> Expansion:
        signs = np.where(self.label, 1.0, -1.0)
        margins = signs * predictors
        wrong = expit(-margins)
        weights = wrong * (1 - wrong)
        return Expansion(np.logaddexp(0, -margins).sum(axis=1), signs * wrong, weights, lambda change: weights * change)

    def held_out_deviance(self, predictors: np.ndarray, training: np.ndarray) -> np.ndarray:
        right = expit(np.where(self.label, predictors, -predictors)[:, ~training])
        return -2 * np.log(right.clip(_SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)).sum(axis=1)


class Cox:
    """The partial likelihood with Breslow's ties. Patients run by batch, and in each from the latest time back."""

    has_intercept = False

    def __init__(
        self, time: np.ndarray, event: np.ndarray, batches: np.ndarray, entry: np.ndarray | None = None
    ) -> None:
        self.time, self.event, self.batches, self.entry = time, event, batches, entry
        opens = np.diff(batches, prepend=-1) != 0
        self._starts = np.flatnonzero(opens)
        # Patients who share a batch and a time have the same moment.
        self._moments = moments = np.cumsum(opens | (np.diff(time, prepend=np.inf) != 0))
        self._last_at_risk = np.searchsorted(moments, moments[event], side="right") - 1
        # Counted from the last row up, which is forwards in time. 0 stands for no event yet in the patient's batch.
        self._event_batches = batches[event][::-1].copy()
        so_far = np.searchsorted(-moments[event][::-1], -moments, side="right")
        self._events_so_far = np.where(np.append(-1, self._event_batches)[so_far] == batches, so_far, 0)
        if entry is not None:
            self._place_entries(entry)

    def _place_entries(self, entry: np.ndarray) -> None:
        """For each event, who is yet to enter; for each patient, the events before their entry. 0 stands for none."""
        ranks = np.unique(np.append(self.time, entry), return_inverse=True)[1].reshape(2, -1)
        ends, starts = self.batches * ranks.size - ranks  # Like the rows, these rise by batch and backwards in time.
        self._by_entry = np.argsort(starts, kind="stable")
        last = np.searchsorted(starts[self._by_entry], ends[self.event], side="right")
        self._to_come = np.where(np.append(-1, self.batches)[last] == self.batches[self.event], last, 0)
        missed = np.searchsorted(-ends[self.event][::-1], -starts, side="right")
        self._missed = np.where(np.append(-1, self._event_batches)[missed] == self.batches, missed, 0)

    def take(self, rows: np.ndarray) -> "Cox":
        entry = None if self.entry is None else self.entry[rows]
        return Cox(self.time[rows], self.event[rows], self.batches[rows], entry)

    def _running(self, values: np.ndarray, batches: np.ndarray) -> np.ndarray:
        if len(self._starts) == 1:
            return values.cumsum(axis=1)
        from oncostrata.methods.penalised.batch_kernels import restarting_sums

        return restarting_sums(np.ascontiguousarray(values), batches)

    def _over_risk_sets(self, by_patient: np.ndarray) -> np.ndarray:
        sums = self._running(by_patient, self.batches).take(self._last_at_risk, axis=1)
        if self.entry is None:
            return sums
        late = np.pad(self._running(by_patient.take(self._by_entry, axis=1), self.batches), ((0, 0), (1, 0)))
        return sums - late.take(self._to_come, axis=1)

    def _over_past_events(self, by_event: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(by_event), by_event.shape[1] + 1))
        sums[:, 1:] = self._running(by_event[:, ::-1], self._event_batches)
        so_far = sums.take(self._events_so_far, axis=1)
        return so_far if self.entry is None else so_far - sums.take(self._missed, axis=1)

    def expand(self, predictors: np.ndarray) -> Expansion:
        shifted = predictors - predictors.max(axis=1, keepdims=True)
        risks = np.exp(shifted)
        totals = self._over_risk_sets(risks)
        expected = risks * self._over_past_events(1 / totals)

        def hessian_times(change: np.ndarray) -> np.ndarray:
            means = self._over_risk_sets(risks * change) / totals
            return expected * change - risks * self._over_past_events(means / totals)

        loss = (np.log(totals) - shifted[:, self.event]).sum(axis=1)
        return Expansion(loss, self.event - expected, expected, hessian_times)

    def held_out_deviance(self, predictors: np.ndarray, training: np.ndarray) -> np.ndarray:
        """Verweij and van Houwelingen's (1993): the deviance on everyone, less that on the training patients."""
        return self._deviance(predictors) - self.take(training)._deviance(predictors[:, training])

    def _deviance(self, predictors: np.ndarray) -> np.ndarray:
        # Summed as logarithms, because one held-out patient's risk can dwarf all the others.
        by_batch = np.hsplit(predictors, self._starts[1:])
        log_totals = np.hstack([np.logaddexp.accumulate(part, axis=1) for part in by_batch])[:, self._last_at_risk]
        if self.entry is not None:
            risks = np.exp(predictors - predictors.max(axis=1, keepdims=True))
            shares = self._over_risk_sets(risks) / self._running(risks, self.batches)[:, self._last_at_risk]
            log_totals = log_totals + np.log(shares.clip(np.finfo(float).eps))
        tied = np.unique(self._moments[self.event], return_counts=True)[1]
        return 2 * ((log_totals - predictors[:, self.event]).sum(axis=1) - xlogy(tied, tied).sum())


Likelihood = Cox | Logistic
