"""Lasso Cox fits on short lists of candidate columns, by an active-set Newton method.

With the signs of the active coefficients fixed the objective is smooth, and Newton's method converges in two or three
steps however correlated the columns are; coordinate descent needs hundreds of sweeps there.

An audit reproduces stored results to more digits than a fit's tolerance. So a change in which steps are taken, or in
when the Hessian is renewed, changes what is stored; a change in how a step is computed does not.
"""

import numpy as np

from oncostrata.methods.cox_lasso import active_set_kernels as active_set
from oncostrata.methods.cox_lasso import cholesky_kernels as cholesky
from oncostrata.methods.cox_lasso import likelihood_kernels as likelihood
from oncostrata.methods.cox_lasso import product_kernels as products
from oncostrata.methods.cox_lasso.active_set_kernels import DESCENT, DIRECTION, N_VECTORS, ORIGIN, PENALTY, RIDGE, VALUE
from oncostrata.methods.cox_lasso.compiling import kernel, routine
from oncostrata.methods.cox_lasso.likelihood_kernels import PREDICTOR, RESIDUAL, SHARE, Outcome
from oncostrata.methods.cox_lasso.memory import aligned_zeros, padded

MAX_STEPS = 500
MAX_HALVINGS = 50
# A Hessian is used again for as long as each step shrinks the largest violation to this share,
GOOD_PROGRESS = 0.1
# and no more than about this many columns have joined it.
LATE_ENTRIES = 8
# With this many active columns a Hessian costs as much as many steps. It is then kept for the next lambda, a quarter
# as many columns may join it, and slower progress will do.
MANY_ACTIVE = 48
SLOW_PROGRESS = 0.3
# What is known of a kept Hessian: its columns, those that ever joined it, and those that may.
SIZE, JOINED, ALLOWED = range(3)
# Returned in place of a number of steps when a fit fails.
DIVERGED, NO_ROOM = -1, -2


@kernel
def minimise_fits(
    columns: np.ndarray,
    outcome: Outcome,
    everyone: np.ndarray,
    pending: np.ndarray,
    current: float,
    weights: np.ndarray,
    penalties: np.ndarray,
    tolerances: np.ndarray,
    candidates: np.ndarray,
    counts: np.ndarray,
    coefficients: np.ndarray,
    residuals: np.ndarray,
    losses: np.ndarray,
    steps: np.ndarray,
    terms: np.ndarray,
    vectors: np.ndarray,
    lists: np.ndarray,
    four: np.ndarray,
    kept: np.ndarray,
    kept_lists: np.ndarray,
    kept_terms: np.ndarray,
    all_roots: np.ndarray,
    factors: np.ndarray,
) -> None:
    """Improve the ``pending`` fits at lambda ``current`` until no candidate's violation exceeds their tolerance.

    The arguments from ``weights`` to ``steps`` have a row for each fit, and the last four of them are written, unless
    the fit fails. ``losses`` are on its own patients, and with the weights of ``everyone``. The rest is `room`.
    """
    starts, predictor, value, direction = outcome[0], terms[PREDICTOR], vectors[VALUE], vectors[DIRECTION]
    descent, active, slots, chosen = vectors[DESCENT], lists[0], lists[1], lists[2]
    for fit in pending:
        own, listed, count = weights[fit], candidates[fit], counts[fit]
        for k in range(count):
            value[k], vectors[PENALTY, k] = coefficients[fit, listed[k]], penalties[fit, listed[k]] * current
        step = halvings = nonzero = 0
        for k in range(count):
            nonzero += value[k] != 0
        # The small fits share the last place, which stays in the processor's cache.
        keeps = nonzero >= MANY_ACTIVE
        place = fit if keeps else len(factors) - 1
        roots, factor, progress = all_roots[place], factors[place], SLOW_PROGRESS if keeps else GOOD_PROGRESS
        size, joined, allowed = kept[fit, SIZE] * keeps, kept[fit, JOINED] * keeps, kept[fit, ALLOWED] * keeps
        kept[fit, SIZE] = 0
        if size:
            size = _resume(kept_lists[fit], size, listed, count, value, lists, factor)
            _copy_curvature(kept_terms[fit], 0, terms, SHARE)
        acceptable = previous = np.inf
        steps[fit] = DIVERGED
        while step < MAX_STEPS:
            nonzero, objective = 0, 0.0
            for k in range(count):
                if value[k] != 0:
                    chosen[nonzero], direction[nonzero] = listed[k], value[k]
                    objective += vectors[PENALTY, k] * abs(value[k]) + 0.5 * RIDGE * value[k] * value[k]
                    nonzero += 1
            products.combine(columns, chosen, nonzero, direction, predictor)
            loss = likelihood.half_deviance(terms, own, outcome)
            objective += loss
            if step and not objective <= acceptable and halvings < MAX_HALVINGS:
                for k in range(count):
                    value[k] = 0.5 * (value[k] + vectors[ORIGIN, k])
                halvings += 1
                continue
            if not objective < np.inf:
                break

            likelihood.fill_residuals(terms, own, outcome)
            products.row_products(columns, listed, count, terms, RESIDUAL, descent)
            violation = active_set.violations(vectors, count)
            if violation <= tolerances[fit]:
                for k in range(count):
                    coefficients[fit, listed[k]] = value[k]
                for i in range(len(own)):
                    residuals[fit, i] = terms[RESIDUAL, i]
                steps[fit], losses[fit, 0] = step, loss
                losses[fit, 1] = likelihood.half_deviance(terms, everyone, outcome)
                if keeps and size:
                    kept[fit, SIZE], kept[fit, JOINED], kept[fit, ALLOWED] = size, joined, allowed
                    for position in range(size):
                        kept_lists[fit, 0, position], kept_lists[fit, 1, position] = (
                            listed[active[position]],
                            slots[position],
                        )
                    _copy_curvature(terms, SHARE, kept_terms[fit], 0)
                break

            afresh = halvings > 0 or (step == 0 and size == 0)
            if afresh:
                size = 0
                for k in range(count):
                    if value[k] != 0:
                        active[size] = k
                        size += 1
            factored, size = size, active_set.enlist(vectors, count, tolerances[fit], active, size)
            if size > len(factor):
                steps[fit] = NO_ROOM
                return
            joined += size - factored
            if afresh or joined > allowed or (size == factored and violation > progress * previous):
                late = LATE_ENTRIES + (size // 4 if keeps else 0)
                factored, joined, allowed = 0, size, size + late if keeps or size > allowed else allowed
                likelihood.fill_curvature(terms, starts)
            for first in range(factored, size, 4):
                end, slot = first + 4 if first + 4 < size else size, joined - size + first
                for k in range(4):
                    chosen[k], slots[first + k] = listed[active[first + k if first + k < end else first]], slot + k
                length = likelihood.four_roots(columns, chosen, terms, starts, roots, slot)
                products.times_four(roots, slots, end, slot, length, four)
                cholesky.extend(factor, first, end, four, RIDGE)

            # To the minimum of the quadratic model, without each value that reaches zero on the way.
            remaining = 1.0
            while True:
                for position in range(size):
                    direction[position] = remaining * descent[active[position]]
                cholesky.solve(factor, size, direction)
                gone, blocking = active_set.move(vectors, active, slots, size)
                if blocking < 0:
                    break
                cholesky.remove(factor, size, blocking)
                size, remaining = size - 1, remaining * (1.0 - gone)
            # Close to the optimum a step gains less than the objective's rounding error.
            acceptable = objective + 1e-12 * (1.0 + abs(objective))
            step, halvings, previous = step + 1, 0, violation


@routine
def _resume(
    kept: np.ndarray,
    size: int,
    listed: np.ndarray,
    count: int,
    value: np.ndarray,
    lists: np.ndarray,
    factor: np.ndarray,
) -> int:
    """List a kept Hessian's columns by their places among today's candidates, less those that have come to zero.

    Returns how many are left, or 0 if a nonzero column is not among them.
    """
    active, slots, places = lists[0], lists[1], lists[2]
    nonzero = left = 0
    for position in range(size):
        places[kept[0, position]] = -1
    for k in range(count):
        if value[k] != 0:
            places[listed[k]] = k
            nonzero += 1
    for position in range(size):
        if places[kept[0, position]] < 0:
            cholesky.remove(factor, left + size - position, left)
        else:
            active[left], slots[left] = places[kept[0, position]], kept[1, position]
            left += 1
    return left if left == nonzero else 0


@routine
def _copy_curvature(source: np.ndarray, first: int, target: np.ndarray, to: int) -> None:
    """The rows SHARE and ROOT, by which a column that joins a Hessian later gets the same curvature as the others."""
    for row in range(2):
        for i in range(source.shape[1]):
            target[to + row, i] = source[first + row, i]


def room(n_fits: int, n_columns: int, n_patients: int, n_active: int) -> tuple[np.ndarray, ...]:
    """What `minimise_fits` works in, after ``terms``. It stops at a fit that needs more active columns."""
    return (
        np.empty((N_VECTORS, n_columns)),
        np.empty((3, n_columns + 4), np.int64),
        aligned_zeros((4, n_active)),
        np.zeros((n_fits, 3), np.int64),
        np.empty((n_fits, 2, n_active), np.int64),
        np.empty((n_fits, 2, n_patients)),
        aligned_zeros((n_fits + 1, n_active + n_active // 4 + LATE_ENTRIES + 4, padded(n_patients))),
        aligned_zeros((n_fits + 1, n_active, n_active)),
    )


def minimise(
    columns: np.ndarray,
    candidates: np.ndarray,
    values: np.ndarray,
    penalties: np.ndarray,
    weights: np.ndarray,
    outcome: Outcome,
    tolerance: float,
    terms: np.ndarray,
) -> tuple[int, float]:
    """One fit alone, in which ``values`` are improved in place and ``terms`` is left at the solution.

    Returns the number of steps (-1 if it did not converge) and the loss.
    """
    count, n_patients = len(values), len(weights)
    losses, steps = np.full((1, 2), np.nan), np.empty(1, np.int64)
    shared = columns[candidates], outcome, weights, np.arange(1), 1.0
    given = weights[None], penalties[None], np.array([tolerance]), np.arange(count)[None], np.array([count])
    found = values[None], np.empty((1, n_patients)), losses, steps
    minimise_fits(*shared, *given, *found, terms, *room(1, count, n_patients, count))
    return int(steps[0]), float(losses[0, 0])
