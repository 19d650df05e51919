"""A small unpenalised Cox regression with Efron's ties, strata, entry, weights and robust errors, as R's ``coxph``.

It is not lifelines' for two reasons: a permutation test fits hundreds of these, and lifelines' robust errors
treat tied times as distinct, so that they depend on the order of the rows.
"""

from dataclasses import dataclass

import numpy as np

from oncostrata.methods.design import group_sums
from oncostrata.methods.folds import rows_of_each

_MAX_ITERATIONS = 40
_CONVERGED = 1e-10
# When the likelihood has stopped rising, a standardised coefficient that still moves this much is heading to infinity.
_STILL_MOVING = 1e-2


@dataclass(frozen=True)
class CoxFit:
    coefficients: np.ndarray
    """NaN for a column that is constant, collinear with others, or has no finite estimate."""
    standard_errors: np.ndarray
    last_step: np.ndarray
    """The coefficients at which the fit stopped. They are always finite, and predict even where an estimate is NaN."""
    expected: np.ndarray
    """Each patient's expected number of events, times their weight."""
    log_likelihood: float


@dataclass(frozen=True)
class _Point:
    likelihood: float
    information: np.ndarray
    residuals: np.ndarray
    """Patients x columns: weighted score residuals, which sum to the gradient."""
    expected: np.ndarray


class _Stratum:
    """The partial likelihood of patients sorted by time. Each event is one term of Efron's sum."""

    def __init__(
        self,
        columns: np.ndarray,
        time: np.ndarray,
        event: np.ndarray,
        weights: np.ndarray,
        offset: np.ndarray,
        entry: np.ndarray | None,
    ) -> None:
        self.columns, self.weights, self.offset = columns, weights, offset
        self.with_one = np.column_stack([np.ones(len(time)), columns])
        self.failed = np.flatnonzero(event)
        times, self.tie_starts, self.tie, self.tie_sizes = np.unique(
            time[self.failed], return_index=True, return_inverse=True, return_counts=True
        )
        self.first_at_risk = np.searchsorted(time, times)[self.tie]
        self.events_so_far = np.searchsorted(time[self.failed], time, side="right")
        self.gone = ((np.arange(len(self.failed)) - self.tie_starts[self.tie]) / self.tie_sizes[self.tie])[:, None]
        self.event_weights = self._tie_sums(weights[self.failed]) / self.tie_sizes[self.tie]
        self.by_entry = None if entry is None else np.argsort(entry)
        if entry is not None:
            self.first_to_come = np.searchsorted(entry[self.by_entry], time[self.failed])
            self.events_missed = np.searchsorted(time[self.failed], entry, side="right")

    def _tie_sums(self, by_event: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_event, self.tie_starts)[self.tie]

    def at(self, coefficients: np.ndarray, emphasis: np.ndarray | float = 1.0) -> _Point:
        """An ``emphasis`` for each event multiplies its part in the information and in the expected events."""
        failed, event_weights = self.failed, self.event_weights * emphasis
        linear = self.columns @ coefficients + self.offset
        linear -= linear.max()
        risk = self.weights * np.exp(linear)
        moments = risk[:, None] * self.with_one
        sums = moments[::-1].cumsum(axis=0)[::-1][self.first_at_risk] - self.gone * self._tie_sums(moments[failed])
        if self.by_entry is not None:
            to_come = moments[self.by_entry][::-1].cumsum(axis=0)[::-1]
            sums -= np.vstack([to_come, np.zeros(sums.shape[1])])[self.first_to_come]
        means = sums / sums[:, :1]
        likelihood = self.weights[failed] @ linear[failed] - event_weights @ np.log(sums[:, 0])

        # Column 0 is each patient's cumulative baseline hazard; the rest weigh it by the risk sets' mean columns.
        steps = (event_weights / sums[:, 0])[:, None] * means
        so_far = np.vstack([np.zeros(steps.shape[1]), steps.cumsum(axis=0)])
        hazard = so_far[self.events_so_far]
        if self.by_entry is not None:
            hazard -= so_far[self.events_missed]
        hazard[failed] -= self._tie_sums(self.gone * steps)
        expected = risk * hazard[:, 0]
        means = means[:, 1:]
        information = (self.columns.T * expected) @ self.columns - (means.T * event_weights) @ means
        residuals = risk[:, None] * hazard[:, 1:] - expected[:, None] * self.columns
        tie_means = self._tie_sums(means) / self.tie_sizes[self.tie, None]
        residuals[failed] += self.weights[failed, None] * (self.columns[failed] - tie_means)
        return _Point(float(likelihood), information, residuals, expected)


@dataclass(frozen=True)
class PartialLikelihood:
    """The sum over the strata that have an event, each with its rows."""

    shape: tuple[int, ...]
    strata: list[tuple[np.ndarray, _Stratum]]

    def at(self, coefficients: np.ndarray) -> _Point:
        patients, columns = self.shape
        likelihood, information = 0.0, np.zeros((columns, columns))
        residuals, expected = np.zeros(self.shape), np.zeros(patients)
        for rows, stratum in self.strata:
            point = stratum.at(coefficients)
            likelihood, information = likelihood + point.likelihood, information + point.information
            residuals[rows], expected[rows] = point.residuals, point.expected
        return _Point(likelihood, information, residuals, expected)

    def emphasised(self, emphasis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the information at coefficients of 0, with each event counted as its patient's ``emphasis``."""
        score, information = np.zeros(self.shape[1]), np.zeros((self.shape[1], self.shape[1]))
        for rows, stratum in self.strata:
            own = emphasis[rows][stratum.failed]
            point = stratum.at(np.zeros(self.shape[1]), own)
            score += own @ stratum.columns[stratum.failed] - point.expected @ stratum.columns
            information += point.information
        return score, information


def partial_likelihood(
    columns: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    strata: np.ndarray | None = None,
    entry: np.ndarray | None = None,
) -> PartialLikelihood:
    weights = np.ones(len(time)) if weights is None else weights
    offset = np.zeros(len(time)) if offset is None else offset
    model = PartialLikelihood(columns.shape, [])
    for members in rows_of_each(np.zeros(len(time)) if strata is None else strata):
        if event[members].any():
            rows = members[np.argsort(time[members], kind="stable")]
            late = None if entry is None else entry[rows]
            stratum = _Stratum(columns[rows], time[rows], event[rows].astype(bool), weights[rows], offset[rows], late)
            model.strata.append((rows, stratum))
    return model


def cox_regression(
    columns: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    robust: bool = False,
    offset: np.ndarray | None = None,
    strata: np.ndarray | None = None,
    clusters: np.ndarray | None = None,
    entry: np.ndarray | None = None,
) -> CoxFit:
    """Fit patients x ``columns`` by Newton's method, with a baseline hazard for each of the ``strata``.

    ``robust`` gives Lin and Wei's (1989) sandwich errors, and so do ``clusters``, which are numbers from 0.
    """
    if not event.any():
        unknown = np.full(columns.shape[1], np.nan)
        return CoxFit(unknown, unknown.copy(), np.zeros(columns.shape[1]), np.zeros(len(time)), 0.0)
    varies = np.ptp(columns, axis=0) > 0
    scale = np.where(varies, columns.std(axis=0), 1)
    standardised = (columns - columns.mean(axis=0)) / scale * varies
    model = partial_likelihood(standardised, time, event, weights=weights, offset=offset, strata=strata, entry=entry)
    coefficients, point = _maximise(model)
    inverse = _inverse(point)
    moving = np.abs(inverse @ point.residuals.sum(axis=0)) > _STILL_MOVING
    estimable = (np.abs(np.diag(inverse @ point.information) - 1) < 1e-4) & ~moving
    variances = np.diag(inverse)
    if robust or clusters is not None:
        residuals = point.residuals if clusters is None else group_sums(point.residuals, clusters)
        variances = ((residuals @ inverse) ** 2).sum(axis=0)
    errors = np.sqrt(np.where(estimable & (variances > 0), variances, np.nan))
    estimates = np.where(np.isnan(errors), np.nan, coefficients)
    return CoxFit(estimates / scale, errors / scale, coefficients / scale, point.expected, point.likelihood)


def _inverse(point: _Point) -> np.ndarray:
    """A pseudo-inverse, so that collinear columns spoil only their own estimates."""
    values, vectors = np.linalg.eigh(point.information)
    kept = values > 1e-12 * values.max(initial=1)
    return (vectors[:, kept] / values[kept]) @ vectors[:, kept].T


def _maximise(model: PartialLikelihood) -> tuple[np.ndarray, _Point]:
    coefficients = np.zeros(model.shape[1])
    with np.errstate(all="ignore"):
        point = model.at(coefficients)
    if not np.isfinite(point.information).all():
        # An offset so extreme that risks underflow makes these outcomes as good as impossible.
        return coefficients, _Point(-np.inf, np.eye(len(coefficients)), np.zeros(model.shape), np.zeros(model.shape[0]))
    step = _inverse(point) @ point.residuals.sum(axis=0)
    for _ in range(_MAX_ITERATIONS):
        # A step that is far too long underflows; it is then halved like any other that fails.
        with np.errstate(all="ignore"):
            trial = model.at(coefficients + step)
        gain, negligible = trial.likelihood - point.likelihood, _CONVERGED * (1 + abs(point.likelihood))
        if not (gain > -negligible and np.isfinite(trial.information).all()):
            step = step / 2
            continue
        coefficients, point = coefficients + step, trial
        if gain < negligible:
            break
        step = _inverse(point) @ point.residuals.sum(axis=0)
    return coefficients, point
