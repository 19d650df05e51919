"""Step 6: stepwise logistic regression (Kim 2011, section 3), with Firth's (1993) fit where classes separate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from oncostrata.methods.two_stage.logistic_kernels import fit_logistic, score_statistics
from oncostrata.methods.two_stage.settings import TwoStageSettings


class SelectionStep(NamedTuple):
    action: Literal["entered", "removed"]
    column: int
    chi_square: float
    p: float


@dataclass(frozen=True)
class Regression:
    columns: tuple[int, ...]
    """The candidates in the model, in order of entry."""
    coefficients: np.ndarray
    """The intercept, then one for each of ``columns``."""
    standard_errors: np.ndarray
    separated: bool = False
    """The last entry separated the classes, so the fit is Firth's."""
    steps: tuple[SelectionStep, ...] = ()

    def probability(self, candidates: np.ndarray) -> np.ndarray:
        return expit(self.log_odds(candidates))

    def log_odds(self, candidates: np.ndarray) -> np.ndarray:
        # Term by term, so that a patient's last bits do not depend on the batch.
        log_odds = np.full(len(candidates), self.coefficients[0])
        for column, coefficient in zip(self.columns, self.coefficients[1:], strict=True):
            log_odds += coefficient * candidates[:, column]
        return log_odds


def fit_stepwise(candidates: np.ndarray, labels: np.ndarray, settings: TwoStageSettings) -> Regression:
    """Select among ``candidates`` (patients x terms): enter by the score test, remove by the Wald test.

    The search ends when no step is due, when the step that is due leads back to a model already seen, or when an entry
    separates the classes, completely or not. That entry stays: its Wald test would reject it for being too good.
    """
    rows = np.empty((candidates.shape[1] + 1, len(labels)))
    rows[0], rows[1:] = 1, candidates.T
    outcome = labels.astype(np.float64)
    positives = outcome.sum()
    negatives = len(labels) - positives
    # In closed form, so that equal classes give exactly one half.
    coefficients, errors = np.log([positives / negatives]), np.sqrt([1 / positives + 1 / negatives])
    model, terms = tuple[int, ...](), rows[:1]
    seen, steps, separated = {frozenset(model)}, [], False
    while not separated:
        step = _removal(model, coefficients, errors, settings) or _entry(rows, terms, outcome, coefficients, settings)
        if step is None:
            break
        entering = step.action == "entered"
        following = (*model, step.column) if entering else tuple(term for term in model if term != step.column)
        if frozenset(following) in seen:
            break
        model, terms = following, rows[[0, *(column + 1 for column in following)]]
        seen.add(frozenset(model))
        steps.append(step)
        coefficients, errors, converged = fit_logistic(terms, outcome, False)
        if separated := not converged:
            coefficients, errors, _ = fit_logistic(terms, outcome, True)
    return Regression(model, coefficients, errors, separated, tuple(steps))


def _removal(
    model: tuple[int, ...], coefficients: np.ndarray, errors: np.ndarray, settings: TwoStageSettings
) -> SelectionStep | None:
    if not model:
        return None
    wald = (coefficients[1:] / errors[1:]) ** 2
    weakest = int(wald.argmin())
    p = float(chdtrc(1, wald[weakest]))
    return SelectionStep("removed", model[weakest], float(wald[weakest]), p) if p > settings.removal_p else None


def _entry(
    rows: np.ndarray, terms: np.ndarray, outcome: np.ndarray, coefficients: np.ndarray, settings: TwoStageSettings
) -> SelectionStep | None:
    if len(terms) == len(rows):
        return None
    statistics = score_statistics(terms, outcome, coefficients, rows[1:])
    strongest = int(statistics.argmax())
    p = float(chdtrc(1, statistics[strongest]))
    return SelectionStep("entered", strongest, float(statistics[strongest]), p) if p < settings.entry_p else None
