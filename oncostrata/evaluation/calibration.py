"""Whether a validator found a model's absolute risks to hold, and what is then said wherever they are printed."""

from collections.abc import Mapping
from typing import Any

HELD, FAILED = "held", "did not hold"


def calibration_finding(metrics: Mapping[str, Any]) -> str:
    """`HELD`, or what is wrong; empty if nothing can be said. ``metrics`` are rows of `Evaluation.metrics`, by name."""
    predicted, observed, slope = metrics["predicted_risk"].value, metrics["observed_risk"], metrics["calibration_slope"]
    faults = []
    if predicted < observed.lower or predicted > observed.upper:
        within = f" by year {metrics['horizon_years'].value:.3g}" if "horizon_years" in metrics else ""
        faults.append(f"{predicted:.0%} predicted and {observed.value:.0%} observed{within}")
    if slope.lower > 1 or slope.upper < 1:
        faults.append(f"too {'cautious' if slope.lower > 1 else 'extreme'}, with a slope of {slope.value:.2f}")
    return "; ".join(faults) or (HELD if observed.lower <= observed.upper else "")


def absolute_risks(findings: Mapping[str, str], recalibrated_in: str = "") -> str:
    """From each validator's `calibration_finding`. It ends a sentence that begins "The absolute risks"."""
    faults = [
        f"{cohort} ({found})"
        for cohort, found in findings.items()
        if found not in ("", HELD) and cohort != recalibrated_in
    ]
    failed = f"{FAILED} in {', or in '.join(faults)}"
    if recalibrated_in:
        since = f"were recalibrated in {recalibrated_in}, and have not been checked in other patients since"
        return f"{failed}; they then {since}" if faults else since
    if faults:
        return failed
    if checked := [cohort for cohort, found in findings.items() if found]:
        return f"were within the limits of those observed in {', '.join(checked)}"
    return "have not been checked in another cohort"
