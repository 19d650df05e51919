"""From a test's result to the verdict, its reading and its sentence: one rule, whatever the analysis."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

from oncostrata.methods.effect import Effect

TestKind = Literal["Wald test", "likelihood ratio test", "score test", "permutation test", "analysis's own test"]
Reading = Literal["found", "ruled_out", "inconclusive", "not_tested"]

NO_FEATURE = "The model uses no feature, so there is none to test."
DOUBLED = (
    "Its p-value was twice the one-sided one, so that it agrees with the interval. Where the score separated the "
    "outcomes, the test and the interval were those of the profile likelihood."
)
"""For a methods paragraph, after the sentence that names the Wald test."""
_FIXED_SCORE_TESTS = ("Wald test", "likelihood ratio test")
_SMALLEST_EFFECT = math.log(1.5)


@dataclass(frozen=True)
class TestResult:
    kind: TestKind
    p: float | None
    """None if there was no test."""
    basis: str
    """What it rests on: patients, test and p-value."""
    effect: Effect | None = None
    draws: int = 0
    """The most permutations or draws behind the p-value."""

    __test__: ClassVar[bool] = False  # pytest goes by the name


@dataclass(frozen=True, kw_only=True)
class Question:
    claim: str
    """As in "there is no evidence that the features predict survival"."""
    ratio: str
    """What the exponential of an effect is called."""
    alpha: float
    smallest_effect: float
    where: str = ""
    """What opens the verdict, such as "In the training cohort"."""
    qualification: str = ""
    """What ends a positive one, after a comma."""


@dataclass(frozen=True)
class Verdict:
    """The answer to a cohort's question. A plug-in with a test of its own need give only the first four fields."""

    positive: bool
    p: float | None
    """None if there was no test."""
    sentence: str
    basis: str
    test: TestKind = "analysis's own test"
    draws: int = 0
    effect: Effect | None = None
    """What the features add, per standard deviation of their score; None unless it was estimated."""
    ratio: str = "ratio"
    alpha: float = 0.05
    smallest_effect: float = _SMALLEST_EFFECT
    detectable_effect: float | None = None
    """Of an inconclusive verdict: what would have been found four times in five; infinite if nothing would."""

    def untested(self, reason: str) -> Self:
        """Whatever its test gave, for a ``reason`` that makes the result mean nothing."""
        return replace(self, positive=False, p=None, effect=None, sentence="Nothing could be tested.", basis=reason)

    @property
    def score_is_fixed(self) -> bool:
        """Whether these patients had no part in making the score. Only then does its effect have a valid interval."""
        return self.test in _FIXED_SCORE_TESTS

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self.effect.lower, self.effect.upper) if self.effect and self.score_is_fixed else None

    @property
    def reading(self) -> Reading:
        if self.positive:
            return "found"
        if self.p is None:
            return "not_tested"
        return "ruled_out" if self.interval and self.interval[1] < self.smallest_effect else "inconclusive"

    @property
    def title(self) -> str:
        return self.reading.replace("_", " ").capitalize()

    @property
    def meaning(self) -> str:
        """What follows `title`; empty where the sentence says it all."""
        if self.interval and self.interval[1] < 0:
            return f"The effect is reversed: the whole {level(self.alpha)} interval lies below 1."
        if self.reading == "ruled_out":
            smallest = per_deviation(self.ratio, self.smallest_effect)
            return f"The {level(self.alpha)} interval lies below the smallest effect that would matter, {smallest}."
        if self.reading != "inconclusive":
            return ""
        opening = "An effect may have been missed"
        if self.detectable_effect is None:
            return f"{opening}."
        if math.isinf(self.detectable_effect):
            return f"{opening}: this cohort is too small to find even a very large one four times in five."
        found = f"would have found {per_deviation(self.ratio, self.detectable_effect)} four times in five"
        if self.score_is_fixed or self.test == "score test":
            return f"{opening}: this cohort {found}, and a smaller one less often."
        return f"{opening}: the score test {found} here, and the {self.test} may need a larger one."

    @property
    def estimate(self) -> str:
        """Such as "hazard ratio 1.80 (95% interval 1.21 to 2.68)"; empty without an effect."""
        if self.effect is None:
            return ""
        size = "without a finite estimate" if self.effect.infinite else as_ratio(self.effect.coefficient)
        return f"{self.ratio} {size} ({with_level(self.effect)})" if self.interval else f"{self.ratio} {size}"

    @property
    def size(self) -> str:
        """The `estimate` in a sentence."""
        if self.effect is None:
            return ""
        size = f"{self.estimate} per standard deviation of the feature score"
        if self.interval:
            return f"{size.capitalize()}."
        if self.effect.infinite:
            return f"The {self.ratio} has no finite estimate, because the features separate the outcomes, or nearly so."
        return f"Held-out {size}; cross-validation gives no valid interval."

    @property
    def floor(self) -> str:
        """A sentence if the p-value could not have been smaller."""
        if not self.draws or self.p is None or not math.isclose(self.p, 1 / (self.draws + 1)):
            return ""
        repeats = "permutations" if self.test == "permutation test" else "draws"
        return f"This p-value is the smallest that {self.draws:,} {repeats} allow."

    @property
    def summary(self) -> str:
        reason = self.basis.replace("`", "") if self.p is None else ""
        return " ".join(filter(None, (f"{self.title}.", reason, self.size, self.meaning, self.floor)))

    def row(self) -> dict[str, object]:
        """For the table of verdicts. Effects are log ratios, and an untested result is not negative."""
        lower, upper = self.interval or (None, None)
        return {
            "positive": self.positive,
            "p": self.p,
            "sentence": self.sentence,
            "basis": self.basis,
            "verdict": {"found": "positive", "not_tested": None}.get(self.reading, "negative"),
            "reading": self.reading,
            "effect": self.effect.estimate if self.effect else None,
            "lower": lower,
            "upper": upper,
            "detectable_effect": self.detectable_effect,
        }


def decide(test: TestResult, question: Question, *, untestable: str = "") -> Verdict:
    """The verdict is positive at a p of ``alpha`` or less. ``untestable`` is a reason why no result can count."""
    p = None if untestable else test.p
    effect = test.effect if test.effect and test.effect.known and not untestable else None
    positive = p is not None and p <= question.alpha
    if p is None:
        clauses = [f"it was not tested whether {question.claim}"]
    elif positive:
        clauses = [question.where, question.claim, question.qualification]
    elif effect and test.kind in _FIXED_SCORE_TESTS and effect.upper < 0:
        clauses = [question.where, f"there is no evidence that {question.claim}: here the effect is the reverse"]
    else:
        clauses = [question.where, f"there is no evidence that {question.claim}"]
    sentence = ", ".join(filter(None, clauses))
    return Verdict(
        positive,
        p,
        f"{sentence[0].upper()}{sentence[1:]}.",
        untestable or test.basis,
        test=test.kind,
        draws=test.draws,
        effect=effect,
        ratio=question.ratio,
        alpha=question.alpha,
        smallest_effect=question.smallest_effect,
    )


def fixed_score_test(effect: Effect, opening: str, tested: str = "the feature score") -> TestResult:
    """For a score that these patients had no part in making. ``opening`` says whose it is, and in whom it is tested."""
    if not effect.known:
        cause = "no effect can be estimated, because the score or the outcome hardly varies, or a covariate restates it"
        return TestResult("Wald test", None, f"{opening}: {cause}.")
    p = f"p = {effect.p:.3g}, which is twice the one-sided value"
    if effect.infinite:
        found = f"{tested} separates the outcomes, so the test is by likelihood ratio: chi-square {effect.z**2:.1f}"
        return TestResult("likelihood ratio test", effect.p, f"{opening}: {found}, and {p}.", effect)
    return TestResult("Wald test", effect.p, f"{opening}: {tested} has z = {effect.z:.2f}, and {p}.", effect)


def level(alpha: float) -> str:
    """Of the interval that goes with a test at ``alpha``, such as "95%"."""
    return f"{100 * (1 - alpha):.6g}%"


def with_level(effect: Effect) -> str:
    """Such as "95% interval 1.21 to 2.68"."""
    return f"{level(effect.alpha)} interval {as_limit(effect.lower)} to {as_limit(effect.upper)}"


def as_limit(effect: float) -> str:
    """`as_ratio`, with the digits that it takes to show which side of 1 an interval's end lies on."""
    if effect and abs(effect) < 0.005:
        return f"{math.exp(effect):.{min(math.ceil(-math.log10(abs(effect))), 8)}f}"
    return as_ratio(effect)


def as_ratio(effect: float) -> str:
    """A log ratio as a ratio. A score that nearly separates the outcomes has limits that no float could hold."""
    if math.isinf(effect):
        return "infinity" if effect > 0 else "0"
    if abs(effect) > math.log(1000):
        return "over 1,000" if effect > 0 else "under 0.001"
    return f"{math.exp(effect):.{3 if effect < math.log(0.1) else 2}f}"


def per_deviation(ratio: str, effect: float) -> str:
    return f"{'an' if ratio[0] in 'aeiou' else 'a'} {ratio} of {as_ratio(effect)} per standard deviation"
