"""The slope with which a recalibrated model takes its score."""

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.methods.measures import calibration_slope
from oncostrata.methods.outcomes import Outcome

FEWEST_EVENTS = 10


def calibrating_slope(score: np.ndarray, outcome: Outcome, *, refitted: bool) -> float:
    """1 unless it is ``refitted``. Refuses patients who are too few to recalibrate on."""
    if outcome.events < FEWEST_EVENTS:
        cause = (
            f"Recalibration needs {FEWEST_EVENTS} events, or patients of each class, and there are {outcome.events:g}"
        )
        raise refuse(cause, "Use a larger validation cohort")
    if not refitted:
        return 1.0
    if not 0 < (slope := calibration_slope(score, outcome).estimate) < np.inf:
        raise refuse(
            f"The calibration slope in these patients is {slope:.2f}",
            "It must be finite and above 0: leave out --slope",
        )
    return slope
