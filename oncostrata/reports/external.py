"""The opening of a training cohort's report: what its validation cohorts say, each and together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.evaluation.evidence import ExternalEvidence
from oncostrata.evaluation.pooling import COMBINED, effects_table
from oncostrata.evaluation.verdicts import as_limit, as_ratio, level
from oncostrata.reports import kit
from oncostrata.reports.forest import forest_plot
from oncostrata.study import plugins

_FEWEST_FOR_A_SPREAD = 3


@dataclass(frozen=True)
class Validators:
    evidence: Mapping[str, ExternalEvidence]
    """By analysis."""
    awaited: Sequence[str]
    """The validation cohorts that have not been scored by this model."""


def external_sections(validators: Validators) -> tuple[Markup, Markup]:
    """The decision, for the top of the page, and the cohorts one by one."""
    parts = []
    for name, evidence in validators.evidence.items():
        rows = effects_table({name: evidence})
        own = rows[rows["cohort"] != COMBINED]
        parts.append(
            {
                "title": plugins.ANALYSES[name].title,
                "evidence": evidence,
                "level": level(evidence.alpha),
                "limits": _elsewhere(rows, evidence),
                "plot": evidence_plot(rows, evidence),
                "cohorts": [(row.cohort, _effect(row.estimate, row.lower, row.upper)) for row in own.itertuples()],
                "listing": _listing(_shown(rows, evidence), evidence),
            }
        )
    opening = kit.render("cohort/external.html", parts=parts, awaited=validators.awaited)
    return opening, kit.render("cohort/validators.html", parts=parts)


def _elsewhere(rows: pd.DataFrame, evidence: ExternalEvidence) -> str:
    """What the cohorts say of the effect in a new one."""
    count = rows["estimate"].count() - 1
    if count < 1:
        return ""
    if count < _FEWEST_FOR_A_SPREAD:
        opening = (
            "One cohort shows whether the model works there"
            if count == 1
            else "Two cohorts show whether it works in them"
        )
        return f"{opening}, but not how much the effect varies between cohorts, or what to expect in another."
    pooled = rows.iloc[-1]
    return (
        f"In a new cohort the true {evidence.ratio} is expected between {as_limit(pooled['prediction_lower'])} and "
        f"{as_limit(pooled['prediction_upper'])} ({level(evidence.alpha)} prediction interval with random effects; "
        f"\N{GREEK SMALL LETTER TAU}\N{SUPERSCRIPT TWO} = {pooled['tau_squared']:.3f}, "
        f"I\N{SUPERSCRIPT TWO} = {pooled['i_squared']:.0%})."
    )


def _shown(rows: pd.DataFrame, evidence: ExternalEvidence) -> pd.DataFrame:
    """The cohorts, then the common effect if there are several, and the random-effects one if there are enough."""
    own, count = rows[rows["cohort"] != COMBINED], rows["estimate"].count() - 1
    if count < 2 or (common := evidence.pooled) is None:
        return own
    numbers = {"estimate": common.estimate, "lower": common.lower, "upper": common.upper, "patients": evidence.patients}
    shown = [own, pd.DataFrame([{"cohort": "Common effect", **numbers}])]
    if count >= _FEWEST_FOR_A_SPREAD:
        shown.append(rows.tail(1).assign(cohort="Random effects"))
    return pd.concat(shown, ignore_index=True)


def evidence_plot(rows: pd.DataFrame, evidence: ExternalEvidence) -> Figure | None:
    """For one analysis's rows of the table of effects."""
    cohorts, shown = rows["estimate"].count() - 1, _shown(rows, evidence).dropna(subset="estimate")
    if shown.empty:
        return None
    last = shown.iloc[-1]
    return forest_plot(
        list(shown["cohort"]),
        shown["estimate"],
        shown["lower"],
        shown["upper"],
        label=f"{evidence.ratio.capitalize()} per standard deviation",
        weights=shown["weight"],
        combined=len(shown) - cohorts,
        prediction=(last["prediction_lower"], last["prediction_upper"]) if len(shown) - cohorts == 2 else None,
    )


def _listing(rows: pd.DataFrame, evidence: ExternalEvidence) -> pd.DataFrame:
    heading = f"{evidence.ratio.capitalize()} ({level(evidence.alpha)} interval)"
    return pd.DataFrame(
        {"Cohort": row.cohort, "Patients": row.patients, heading: _effect(row.estimate, row.lower, row.upper)}
        for row in rows.itertuples()
    )


def _effect(estimate: float, lower: float, upper: float) -> str:
    if np.isnan(estimate):
        return "no estimate"
    return f"{as_ratio(estimate) if np.isfinite(estimate) else 'not finite'} ({as_limit(lower)} to {as_limit(upper)})"
