"""How alike the arms are, before and after weighting by 1 / P(own arm)."""

import numpy as np

from oncostrata.methods.outcomes import Benefit


def effective_size(weights: np.ndarray) -> float:
    """Kish's: the number of equally weighted patients that would give the same precision."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0.0


def standardised_differences(patients: Benefit, weights: np.ndarray) -> np.ndarray:
    """For each clinical term, the weighted mean of the treated less that of controls, in unweighted pooled SDs."""
    arms = (patients.treated, ~patients.treated)
    treated, control = (np.average(patients.clinical[arm], axis=0, weights=weights[arm]) for arm in arms)
    pooled = np.sqrt(np.mean([patients.clinical[arm].var(axis=0) for arm in arms], axis=0))
    return np.divide(treated - control, pooled, out=np.full(len(pooled), np.nan), where=pooled > 0)
