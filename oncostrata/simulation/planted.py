"""Plant an effect in a given matrix and draw simulated outcomes, so that the genes keep their real correlations."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, exprel

from oncostrata._support.errors import refuse
from oncostrata.methods.contributions import standardise
from oncostrata.methods.outcomes import Benefit, Labels, Survival

OutcomeKind = Literal["survival", "labels", "benefit"]

_FOLLOW_UP_YEARS = (3.0, 10.0)


@dataclass(frozen=True)
class Planting:
    """The effect to plant in a simulated study.

    Parameters
    ----------
    endpoint : "survival", "labels" or "benefit"
    effect : float
        The log hazard or odds ratio per standard deviation of the signal; for benefit, the change in treatment's.
    event_share, treated_share : float
        The expected shares of patients with an event (or in the positive class), and of treated patients.
    centres, neighbours : int
        How many genes are drawn at random, and how many of its most correlated genes join each of them.

    Examples
    --------
    >>> one_gene = Planting("survival", effect=0.5, neighbours=0)
    """

    endpoint: OutcomeKind
    effect: float
    event_share: float = 0.6
    treated_share: float = 0.5
    centres: int = 1
    neighbours: int = 19

    def __post_init__(self) -> None:
        if not (0 < self.event_share <= 1 and 0 < self.treated_share < 1):
            cause = f"The shares of events and of treated patients are {self.event_share} and {self.treated_share}"
            raise refuse(cause, "Give shares between 0 and 1")


@dataclass(frozen=True)
class OtherEffects:
    """What drives the outcome apart from the planted effect. Each array has a row for each patient."""

    clinical: np.ndarray
    risk: np.ndarray | float = 0.0
    """Added to the log hazard or log odds."""
    treatment_effect: np.ndarray | float = 0.0
    propensity: np.ndarray | None = None
    """P(treated) in an observational cohort, in place of the treated share."""


@dataclass(frozen=True)
class Planted:
    outcome: Survival | Labels | Benefit
    signal: np.ndarray
    """The true score, with mean 0 and variance 1."""


def plant(
    features: np.ndarray, planting: Planting, rng: np.random.Generator, background: OtherEffects | None = None
) -> Planted:
    """Draw a signal from patients x ``features``, and outcomes that depend on it. By default nothing else matters."""
    patients = len(features)
    background = background or OtherEffects(np.empty((patients, 0)))
    signal = draw_signal(features, rng, centres=planting.centres, neighbours=planting.neighbours)
    effect, clinical, share = planting.effect * signal, background.clinical, planting.event_share
    if planting.endpoint == "labels":
        return Planted(Labels(draw_labels(background.risk + effect, share, rng), clinical), signal)
    if planting.endpoint == "survival":
        return Planted(Survival(*draw_survival(background.risk + effect, share, rng), clinical), signal)
    if background.propensity is None:
        treated = rng.permutation(patients) < round(planting.treated_share * patients)
    else:
        treated = rng.random(patients) < background.propensity
    time, event = draw_survival(background.risk + (treated - 0.5) * (background.treatment_effect + effect), share, rng)
    return Planted(Benefit(Survival(time, event, clinical), treated, background.propensity is not None), signal)


def draw_signal(
    features: np.ndarray, rng: np.random.Generator, *, centres: int = 1, neighbours: int = 19
) -> np.ndarray:
    """The standardised sum of random genes and their nearest, each turned to agree with its centre."""
    genes = standardise(features[:, np.ptp(features, axis=0) > 0].T)[0]
    if not len(genes):
        raise refuse("No feature varies between the patients", "An effect can only be planted in one that does")
    total = np.zeros(len(features))
    for centre in rng.choice(len(genes), min(centres, len(genes)), replace=False):
        nearest, signs = neighbourhood(genes @ genes[centre], neighbours)
        total += rng.choice([-1, 1]) * signs @ genes[nearest]
    return standardise(total[None])[0][0]


def neighbourhood(correlations: np.ndarray, neighbours: int = 19) -> tuple[np.ndarray, np.ndarray]:
    """From a gene's ``correlations`` with all genes: the positions of itself and its nearest, and their signs."""
    nearest = np.argsort(-np.abs(correlations), kind="stable")[: neighbours + 1]
    return nearest, np.sign(correlations[nearest])


def draw_labels(log_odds: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """With the intercept at which ``share`` are positive on average."""
    intercept = brentq(lambda value: expit(value + log_odds).mean() - share, -100, 100)
    return rng.random(len(log_odds)) < expit(intercept + log_odds)


def draw_survival(log_hazard: np.ndarray, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Exponential lifetimes under uniform follow-up, with the baseline at which ``share`` have an event on average."""
    shortest, longest = _FOLLOW_UP_YEARS

    def excess(log_baseline: float) -> float:
        hazard = np.exp(log_baseline + log_hazard)
        return 1 - (np.exp(-hazard * shortest) * exprel(-hazard * (longest - shortest))).mean() - share

    lifetime = rng.exponential(np.exp(-brentq(excess, -100, 100) - log_hazard))
    follow_up = rng.uniform(shortest, longest, len(log_hazard))
    return np.minimum(lifetime, follow_up), lifetime <= follow_up
