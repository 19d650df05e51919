"""The Cox partial likelihood, its gradient and a square root of its Hessian, each in one pass over the patients.

Patients run from the latest time to the earliest, so that each risk set is a prefix. They form *groups*: the events
of one time together, each censored patient alone. ``outcome`` is ``(starts, fails, opens, efron)``: where each group
starts (and the last one ends), whether it is one of events, whether it is the first of a batch, and the rule for ties.
The batches follow one another, each with risk sets of its own. A patient of weight zero is absent.
Positions in the busiest loops are unsigned, which spares numba's check for negative ones.
"""

import numpy as np
from numba import uint64

from oncostrata.methods.cox_lasso.compiling import routine
from oncostrata.methods.cox_lasso.memory import STRIDE

Outcome = tuple[np.ndarray, np.ndarray, np.ndarray, bool]

# Rows of the ``terms`` array, which the functions below hand to one another. These hold a value per patient:
PREDICTOR, RESIDUAL, RISK, SHARE, ROOT = range(5)
# and these a value per group:
RESCALE, RISK_BEFORE, HAZARD, OWN_HAZARD, EARLIER_HAZARD, BETWEEN = range(5, 11)
N_TERMS = 11


@routine
def half_deviance(terms: np.ndarray, weights: np.ndarray, outcome: Outcome) -> float:
    """The saturated log partial likelihood less that of ``terms[PREDICTOR]``.

    Risks are relative to the largest predictor in the risk set so far, so that none overflows and no sum vanishes.
    """
    starts, fails, opens, efron = outcome
    loss, at_risk, shift = 0.0, 0.0, -np.inf
    for group in range(len(fails)):
        first, end = uint64(starts[group]), uint64(starts[group + 1])
        if opens[group]:
            shift = -np.inf  # The next patient then rescales all earlier risks to zero.
        if end - first == 1 and terms[PREDICTOR, first] <= shift:
            # The usual case, a patient alone who leaves the shift as it is, is much quicker without the loops.
            weight, relative = weights[first], terms[PREDICTOR, first] - shift
            risk, hazard, between = weight * np.exp(relative), 0.0, 0.0
            if fails[group] and weight > 0:
                inverse = 1.0 / (at_risk + risk)
                hazard = weight * inverse
                between = hazard * at_risk * risk * inverse
                loss -= weight * (relative + np.log(hazard))
            terms[RISK, first], terms[RESCALE, group], terms[RISK_BEFORE, group] = risk, 1.0, at_risk
            terms[HAZARD, group], terms[OWN_HAZARD, group], terms[BETWEEN, group] = hazard, hazard, between
            at_risk += risk
            continue

        largest = shift
        for i in range(first, end):
            if weights[i] > 0 and terms[PREDICTOR, i] > largest:
                largest = terms[PREDICTOR, i]
        rescale = np.exp(shift - largest) if largest > shift else 1.0
        shift = largest
        at_risk *= rescale

        count, weight, risk, observed = 0, 0.0, 0.0, 0.0
        for i in range(first, end):
            terms[RISK, i] = 0.0
            if weights[i] > 0:
                terms[RISK, i] = weights[i] * np.exp(terms[PREDICTOR, i] - shift)
                count += 1
                weight += weights[i]
                risk += terms[RISK, i]
                observed += weights[i] * (terms[PREDICTOR, i] - shift)

        hazard, own_hazard, between = 0.0, 0.0, 0.0
        if fails[group] and count:
            loss -= observed
            steps = count if efron else 1
            remaining, fraction = 1.0, 1.0 / steps if steps > 1 else 1.0
            for _ in range(steps):
                inverse = 1.0 / (at_risk + remaining * risk)
                increment = fraction * weight * inverse
                loss -= fraction * weight * np.log(remaining * weight * inverse)
                hazard += increment
                own_hazard += increment * remaining
                between += increment * at_risk * remaining * risk * inverse
                remaining -= fraction
        terms[RESCALE, group] = rescale
        terms[RISK_BEFORE, group] = at_risk
        terms[HAZARD, group] = hazard
        terms[OWN_HAZARD, group] = own_hazard
        terms[BETWEEN, group] = between
        at_risk += risk
    return loss


@routine
def fill_residuals(terms: np.ndarray, weights: np.ndarray, outcome: Outcome) -> None:
    """After ``half_deviance``: weighted martingale residuals. Their product with a column is its score."""
    starts, fails, _, _ = outcome
    earlier, group = 0.0, uint64(len(fails) - 1)
    for patient in range(len(weights) - 1, -1, -1):
        i = uint64(patient)
        terms[RESIDUAL, i] = weights[i] * fails[group] - terms[RISK, i] * (earlier + terms[OWN_HAZARD, group])
        if patient == starts[group]:
            terms[EARLIER_HAZARD, group] = earlier
            earlier = (earlier + terms[HAZARD, group]) * terms[RESCALE, group]
            group -= uint64(patient > 0)


@routine
def fill_curvature(terms: np.ndarray, starts: np.ndarray) -> None:
    """After ``fill_residuals``: the coefficients that ``four_roots`` needs.

    The Hessian is a sum of the risk sets' covariance matrices. These sets are nested, and by Welford's update each
    patient who joins adds one outer product: that of the distance to the mean so far. Tied events first join one
    another and then, as one, the risk set, which keeps this exact under Efron's rule too.
    """
    for group in range(len(starts) - 1):
        first, earlier, before = starts[group], terms[EARLIER_HAZARD, group], terms[RISK_BEFORE, group]
        risk = terms[RISK, first]
        for i in range(first + 1, starts[group + 1]):
            share = terms[RISK, i] / (risk + terms[RISK, i]) if terms[RISK, i] > 0 else 0.0
            terms[SHARE, i] = share
            terms[ROOT, i] = np.sqrt(share * risk * (earlier + terms[OWN_HAZARD, group]))
            risk += terms[RISK, i]
        share = risk / (before + risk) if risk > 0 else 0.0
        terms[SHARE, first] = share
        terms[ROOT, first] = np.sqrt(share * before * earlier + terms[BETWEEN, group])


@routine
def four_roots(
    columns: np.ndarray, chosen: np.ndarray, terms: np.ndarray, starts: np.ndarray, roots: np.ndarray, row: int
) -> int:
    """Write the first four ``chosen`` columns' roots from ``row`` on: ``roots @ roots.T`` is their exact Hessian.

    Patients who add nothing to it, such as those who are held out, are left out. Returns the rows' length, which
    zeros bring to a multiple of the vector loops' stride. Each running mean waits for the one before, so four columns
    take little longer than one.
    """
    a, b, c, d, one = uint64(chosen[0]), uint64(chosen[1]), uint64(chosen[2]), uint64(chosen[3]), uint64(1)
    to_a, to_b, to_c, to_d = roots[row], roots[row + 1], roots[row + 2], roots[row + 3]
    mean_a = mean_b = mean_c = mean_d = 0.0
    out = end = uint64(0)
    for group in range(1, len(starts)):
        first, end = end, uint64(starts[uint64(group)])
        of_a, of_b, of_c, of_d = columns[a, first], columns[b, first], columns[c, first], columns[d, first]
        i = first + one
        while i < end:
            root, share = terms[ROOT, i], terms[SHARE, i]
            by_a, by_b = columns[a, i] - of_a, columns[b, i] - of_b
            by_c, by_d = columns[c, i] - of_c, columns[d, i] - of_d
            to_a[out], to_b[out], to_c[out], to_d[out] = root * by_a, root * by_b, root * by_c, root * by_d
            of_a, of_b, of_c, of_d = of_a + share * by_a, of_b + share * by_b, of_c + share * by_c, of_d + share * by_d
            i, out = i + one, out + uint64(root != 0)
        root, share, rest = terms[ROOT, first], terms[SHARE, first], 1.0 - terms[SHARE, first]
        to_a[out], to_b[out] = root * (of_a - mean_a), root * (of_b - mean_b)
        to_c[out], to_d[out] = root * (of_c - mean_c), root * (of_d - mean_d)
        mean_a, mean_b = rest * mean_a + share * of_a, rest * mean_b + share * of_b
        mean_c, mean_d = rest * mean_c + share * of_c, rest * mean_d + share * of_d
        out += uint64(root != 0)
    length = 0
    while length < out:
        length += STRIDE
    while out < length:
        to_a[out] = to_b[out] = to_c[out] = to_d[out] = 0.0
        out += one
    return length
