"""A model's external evidence for one analysis: the common-effect pool of its validators, and what follows from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from oncostrata.evaluation.verdicts import as_ratio, level, with_level
from oncostrata.methods.effect import Effect, normal_quantile

VALIDATED = "validated externally"
NOT_VALIDATED = "not validated"


@dataclass(frozen=True)
class Validation:
    """One cohort's verdict on a model's parameters."""

    cohort: str
    patients: int
    z: float | None
    """None if it tested nothing."""
    effect: Effect | None = None
    """None too if only a p-value is known, as from a plug-in's own test or an earlier release's log."""
    contrary: bool = False
    """Whether it rules the effect out, or reverses it."""
    remarks: tuple[str, ...] = ()
    """Each ends a sentence that begins with the cohort's name."""


@dataclass(frozen=True)
class ExternalEvidence:
    validations: Sequence[Validation]
    """No two share a patient, and there is at least one."""
    ratio: str = "ratio"
    alpha: float = 0.05
    set_aside: Sequence[str] = ()
    """The cohorts that share patients with one that counts."""

    @property
    def tested(self) -> list[Validation]:
        return [each for each in self.validations if each.z is not None]

    @property
    def patients(self) -> int:
        return sum(each.patients for each in self.tested)

    @property
    def pooled(self) -> Effect | None:
        """The mean of the effects by their precision; None unless every cohort that was tested has one."""
        effects = [each.effect for each in self.tested if each.effect]
        if not effects or len(effects) < len(self.tested):
            return None
        precision = sum(each.standard_error**-2 for each in effects)
        estimate = sum(each.coefficient * each.standard_error**-2 for each in effects) / precision
        return Effect(estimate, precision**-0.5, self.alpha, infinite=len(effects) == 1 and effects[0].infinite)

    @property
    def z(self) -> float:
        """The pool's. Without effects it is Stouffer's, with the root of each cohort's size as its weight."""
        if pooled := self.pooled:
            return pooled.z
        sizes = [(max(each.patients, 1), each.z or 0.0) for each in self.tested]
        return sum(math.sqrt(size) * z for size, z in sizes) / math.sqrt(sum(size for size, _ in sizes) or 1)

    @property
    def validated(self) -> bool:
        return self.z >= normal_quantile(self.alpha) - 1e-9

    @property
    def decision(self) -> str:
        if not self.validated:
            return NOT_VALIDATED
        return f"{VALIDATED}, but not in every cohort" if any(each.contrary for each in self.tested) else VALIDATED

    @property
    def finding(self) -> str:
        """The estimate behind the `decision`, in a sentence without its full stop."""
        if not (count := len(self.tested)):
            return "no validation cohort could test it"
        where = "in the one validation cohort" if count == 1 else f"over {count} validation cohorts"
        if (pooled := self.pooled) is None:
            return f"{where}, the p-values together give z = {self.z:.2f}"
        size = "has no finite estimate" if pooled.infinite else f"is {as_ratio(pooled.coefficient)}"
        return (
            f"{where} ({self.patients:,} patients), the {self.ratio} per standard deviation of the feature score "
            f"{size} ({with_level(pooled)})"
        )

    @property
    def sentence(self) -> str:
        """The decision and its estimate, as every page and command prints them."""
        sentences = [f"{self.decision.capitalize()}: {self.finding}."]
        if (pooled := self.pooled) and pooled.upper < 0:
            sentences.append(
                f"The effect is the reverse of that in training: the {level(self.alpha)} interval lies below 1."
            )
        return " ".join([*sentences, *self.caveats])

    @property
    def caveats(self) -> list[str]:
        found = [f"The cohort {each.cohort} {remark}." for each in self.validations for remark in each.remarks]
        if self.validated:
            found += [f"The cohort {each.cohort} rules the effect out." for each in self.tested if each.contrary]
        if self.tested:
            found += [f"The cohort {each.cohort} could not test it." for each in self.validations if each.z is None]
        return found + [
            f"The cohort {name} shares patients with another, and does not count." for name in self.set_aside
        ]
