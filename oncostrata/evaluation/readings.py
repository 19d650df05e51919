"""What a verdict means: a negative one may have ruled an effect out, or had too few patients."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from oncostrata.evaluation.design import Design, wald_detectable
from oncostrata.evaluation.score_test import DRAWS
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.outcomes import Effect

Kind = Literal["found", "ruled_out", "inconclusive", "not_tested"]
Test = Literal["Wald test", "score test", "permutation test", "analysis's own test"]


@dataclass(frozen=True)
class Standard:
    """How an analysis is judged in one cohort."""

    test: Test
    draws: int = 0
    """The most permutations or draws behind a p-value."""
    alpha: float = 0.05
    smallest_effect: float = math.log(1.5)

    @classmethod
    def of(cls, settings: object, *, training: bool) -> Self:
        """From the settings that analyses name alike. A plug-in need have none of them."""
        levels = (getattr(settings, "alpha", cls.alpha), getattr(settings, "smallest_effect", cls.smallest_effect))
        learner, permutations = getattr(settings, "learner", None), getattr(settings, "permutations", None)
        if not training or getattr(settings, "signature", None):
            return cls("Wald test", 0, *levels)
        if permutations is not None and learner != "coexpression":
            return cls("permutation test", permutations, *levels)
        return cls("score test", DRAWS, *levels) if learner else cls("analysis's own test", 0, *levels)

    @property
    def score_is_fixed(self) -> bool:
        """Whether these patients had no part in making the score. Only then does its effect have a valid interval."""
        return self.test == "Wald test"


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    standard: Standard
    design: Design | None = None
    effect: Effect | None = None
    """None unless it was estimated."""
    detectable_effect: float | None = None
    """Of an inconclusive verdict: what would have been found four times in five; infinite if nothing would."""

    @property
    def kind(self) -> Kind:
        if self.verdict.positive:
            return "found"
        if self.verdict.p is None:
            return "not_tested"
        return "ruled_out" if self.interval and self.interval[1] < self.standard.smallest_effect else "inconclusive"

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self.effect.lower, self.effect.upper) if self.effect and self.standard.score_is_fixed else None

    @property
    def ratio(self) -> str:
        return self.design.ratio if self.design else "ratio"

    @property
    def meaning(self) -> str:
        """What follows `title`; empty where the verdict's own sentence says it all."""
        if self.kind == "ruled_out":
            smallest = per_deviation(self.ratio, self.standard.smallest_effect)
            return f"The 95% interval lies below the smallest effect that would matter, {smallest}."
        if self.kind != "inconclusive":
            return ""
        opening = "An effect may have been missed"
        if self.detectable_effect is None:
            return f"{opening}."
        if math.isinf(self.detectable_effect):
            return f"{opening}: this cohort is too small to find even a very large one four times in five."
        found = f"would have found {per_deviation(self.ratio, self.detectable_effect)} four times in five"
        if self.standard.test in ("Wald test", "score test"):
            return f"{opening}: this cohort {found}, and a smaller one less often."
        return f"{opening}: the score test {found} here, and the {self.standard.test} may need a larger one."

    @property
    def estimate(self) -> str:
        """Such as "hazard ratio 1.80 (95% interval 1.21 to 2.68)"; empty without an effect."""
        if self.effect is None:
            return ""
        interval = f" (95% interval {' to '.join(map(as_ratio, self.interval))})" if self.interval else ""
        return f"{self.ratio} {as_ratio(self.effect.coefficient)}{interval}"

    @property
    def size(self) -> str:
        """The `estimate` in a sentence."""
        if self.effect is None:
            return ""
        size = f"{self.estimate} per standard deviation of the feature score"
        return (
            f"{size.capitalize()}." if self.interval else f"Held-out {size}; cross-validation gives no valid interval."
        )

    @property
    def floor(self) -> str:
        """A sentence if the p-value could not have been smaller."""
        draws = self.standard.draws
        if not draws or self.verdict.p is None or not math.isclose(self.verdict.p, 1 / (draws + 1)):
            return ""
        repeats = "permutations" if self.standard.test == "permutation test" else "draws"
        return f"This p-value is the smallest that {draws:,} {repeats} allow."

    def __str__(self) -> str:
        return " ".join(filter(None, (f"{self.title}.", self.size, self.meaning, self.floor)))

    def columns(self) -> dict[str, str | float | None]:
        """For the table of verdicts. Effects are log ratios, and an untested result is not negative."""
        lower, upper = self.interval or (None, None)
        return {
            "verdict": "positive" if self.verdict.positive else None if self.verdict.p is None else "negative",
            "reading": self.kind,
            "effect": self.effect.coefficient if self.effect else None,
            "lower": lower,
            "upper": upper,
            "detectable_effect": self.detectable_effect,
        }


def validation_detectable(effect: Effect | None, design: Design | None, alpha: float) -> float | None:
    """From the effect's own standard error or, without one, from Schoenfeld's formula."""
    if effect:
        return wald_detectable(effect.standard_error, alpha)
    return wald_detectable(design.standard_error(design.patients), alpha) if design else None


def as_ratio(effect: float) -> str:
    """A log ratio as a ratio. A score that nearly separates the outcomes has limits that no float could hold."""
    if abs(effect) > math.log(1000):
        return "over 1,000" if effect > 0 else "under 0.001"
    return f"{math.exp(effect):.{3 if effect < math.log(0.1) else 2}f}"


def per_deviation(ratio: str, effect: float) -> str:
    return f"{'an' if ratio[0] in 'aeiou' else 'a'} {ratio} of {as_ratio(effect)} per standard deviation"
