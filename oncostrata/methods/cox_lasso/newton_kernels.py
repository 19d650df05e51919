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
from oncostrata.methods.cox_lasso.compiling import kernel
from oncostrata.methods.cox_lasso.likelihood_kernels import PREDICTOR, RESIDUAL, Outcome
from oncostrata.methods.cox_lasso.memory import aligned_zeros, padded

MAX_STEPS = 500
MAX_HALVINGS = 50
# A Hessian is used again for as long as each step shrinks the largest violation to this share,
GOOD_PROGRESS = 0.1
# and no more than about this many columns have joined it.
LATE_ENTRIES = 8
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
    roots: np.ndarray,
    four: np.ndarray,
    factor: np.ndarray,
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
        step = halvings = size = joined = allowed = 0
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
                break

            afresh = halvings > 0 or step == 0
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
            if afresh or joined > allowed or (size == factored and violation > GOOD_PROGRESS * previous):
                factored, joined, allowed = 0, size, size + LATE_ENTRIES if size > allowed else allowed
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


def room(n_columns: int, n_patients: int, n_active: int) -> tuple[np.ndarray, ...]:
    """What `minimise_fits` works in, after ``terms``. It stops at a fit that needs more active columns."""
    lists, roots = (
        np.empty((3, n_columns + 4), np.int64),
        aligned_zeros((n_active + LATE_ENTRIES + 4, padded(n_patients))),
    )
    return np.empty((N_VECTORS, n_columns)), lists, roots, aligned_zeros((4, n_active)), aligned_zeros((n_active,) * 2)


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
    minimise_fits(*shared, *given, *found, terms, *room(count, n_patients, count))
    return int(steps[0]), float(losses[0, 0])
