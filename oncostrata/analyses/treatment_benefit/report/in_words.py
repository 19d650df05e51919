"""A simple rule in words, and the rule on one patient's page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from oncostrata.analyses.base import Locked
from oncostrata.methods.linear_model import Term
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.reports.kit import render
from oncostrata.study.settings.cohort import CohortFile

_MOST_LEVELS = 4


def rule_in_words(rule: Rule, symbols: Mapping[str, str]) -> str:
    """Empty unless the rule rests on at most one category and one number, as a straight line."""
    terms = {term.name: term for term in (*rule.clinical, *rule.features) if term.coefficient}
    score = rule.intercept - rule.cut - sum(term.coefficient * term.mean for term in terms.values())
    categories = [each for each in rule.covariates if each.levels and terms.keys() & each.terms]
    shifts = {"": 0.0}
    if len(categories) == 1 and len(levels := categories[0].levels or ()) <= _MOST_LEVELS:
        name, flat = categories[0].name, Term("", 0.0, 0.0)
        shifts = {f"{name} is {level}": terms.pop(f"{name}={level}", flat).coefficient for level in levels}
    if len(terms) > 1 or any("=" in name for name in terms):
        return ""
    number = next(iter(terms.values()), None)
    cases = [
        " and ".join(filter(None, (case, number and _beyond(number, score + shift, symbols))))
        for case, shift in shifts.items()
        if number or score + shift < 0
    ]
    whom = "for nobody" if not cases else f"where {', or where '.join(cases)}"
    return (
        f"The locked rule recommends treatment {'for everyone' if not number and len(cases) == len(shifts) else whom}."
    )


def _beyond(term: Term, score_at_zero: float, symbols: Mapping[str, str]) -> str:
    limit = np.format_float_positional(-score_at_zero / term.coefficient, 3, unique=False, fractional=False, trim="-")
    return f"{symbols.get(term.name) or term.name} is {'under' if term.coefficient > 0 else 'over'} {limit}"


def patient_section(model: Locked, predicted: Mapping[str, Any], spec: CohortFile) -> Markup:
    on_a_label = spec.train.analyses["treatment_benefit"].outcome == "label"
    return render(
        "treatment_benefit/patient.html",
        treatment=model.get("arm", "treatment"),
        recommended=predicted["recommended"],
        ratio=np.exp(np.clip(predicted["score"], -30, 30)),
        measure="odds ratio of the unfavourable outcome" if on_a_label else "hazard ratio",
        by_median=model["threshold"] == "median",
    )
