"""How long training takes, and which setting would shorten it. Each analysis declares its own `Cost`."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

WORTH_SAYING_SECONDS = 60
_WORTHWHILE_SHARE = 0.75
_MOST_SHORTCUTS = 3
_FEW_FEATURES = 1_000
"""Below this, the time is in proportion to the features, down to a share that even one feature takes."""
_FIXED_SHARE = 0.1


@dataclass(frozen=True)
class Rate:
    """The processor time of one piece of work, as a power law. `python -m validation.durations` tests each."""

    seconds: float
    """At 500 patients and 10,000 features."""
    patients_power: float
    features_power: float

    def at(self, patients: float, features: int) -> float:
        if features < _FEW_FEATURES:
            return self.at(patients, _FEW_FEATURES) * max(features / _FEW_FEATURES, _FIXED_SHARE)
        return self.seconds * (patients / 500) ** self.patients_power * (features / 10_000) ** self.features_power


DICTIONARY = Rate(2.8, 0.9, 1.9)
"""The co-expressed neighbourhoods of all features, with one fit or the score test on them."""


@dataclass(frozen=True)
class Work:
    """Processor seconds."""

    fit: float = 0.0
    verdict: float = 0.0
    may_stop_early: bool = False
    """Whether the verdict's are for all its permutations, of which a negative one needs few."""

    @property
    def total(self) -> float:
        return self.fit + self.verdict


@dataclass(frozen=True)
class Cost:
    work: Callable[[Any, int, int], Work] = lambda settings, patients, features: Work()
    shortcuts: Callable[[Any], Mapping[str, object]] = lambda settings: {}
    """Values of single settings that may be quicker than these, those that lose least first."""
    in_parts: "Callable[[int, int], Cost] | None" = None
    """From a cohort's numbers of layers and of pooled members, for an analysis that leaves each out in turn."""


def fewest_permutations(alpha: float) -> int:
    """With fewer, no verdict could be positive."""
    return math.ceil(1 / alpha) - 1


def forecast(name: str, cost: Cost, settings: Any, *, patients: int, features: int, cores: int | None) -> str:
    """A sentence or two about a long job, and nothing about a short one. A cluster's ``cores`` are not known."""
    work, workers = cost.work(settings, patients, features), cores or 1
    if work.total / workers < WORTH_SAYING_SECONDS:
        return ""
    fit, verdict = spoken(work.fit / workers), spoken(work.verdict / workers)
    on_cores = "on 1 core" if cores == 1 else f"on {cores} cores"
    where = on_cores if cores else "of one core's time, which the cluster's workers share"
    bound = "up to about" if work.may_stop_early else "about"
    text = f"{name} takes about {fit} to fit and {bound} {verdict} for its verdict, {where}."
    quicker = [
        f"{spoken(seconds / workers)} with `{setting}`"
        for setting, seconds in _shortened(cost, settings, patients, features)
        if seconds < _WORTHWHILE_SHARE * work.total
    ]
    return f"{text} In all it would take {', or '.join(quicker[:_MOST_SHORTCUTS])}." if quicker else text


def _shortened(cost: Cost, settings: Any, patients: int, features: int) -> Iterator[tuple[str, float]]:
    for key, value in cost.shortcuts(settings).items():
        try:
            changed = settings.model_validate(settings.model_dump(exclude_unset=True) | {key: value})
        except ValueError:  # it does not go with another of the settings
            continue
        yield f"{key}: {value}", cost.work(changed, patients, features).total


def spoken(seconds: float) -> str:
    """Rounded, as the estimates are good to a factor of two."""
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    unit, length = next((each for each in units if seconds >= 1.5 * each[1]), ("second", 1))
    count = max(1, round(seconds / length))
    count = round(count, 1 - len(str(count))) if count > 15 else count
    return f"1 {unit}" if count == 1 else f"{count:,} {unit}s"
