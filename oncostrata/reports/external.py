"""The opening of a training cohort's report: what its validation cohorts say, each and together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.evaluation.pooling import COMBINED
from oncostrata.evaluation.readings import as_ratio
from oncostrata.reports import kit
from oncostrata.reports.forest import forest_plot
from oncostrata.study import plugins


@dataclass(frozen=True)
class ExternalEvidence:
    effects: pd.DataFrame
    """The table of `oncostrata.evaluation.pooling`."""
    awaited: Sequence[str]
    """The validation cohorts that have not been scored by this model."""


def external_sections(evidence: ExternalEvidence) -> tuple[Markup, Markup]:
    """The conclusion, for the top of the page, and the cohorts one by one."""
    parts = [
        {
            "title": plugins.ANALYSES[name].title,
            **conclusion(rows),
            "plot": evidence_plot(rows),
            "cohorts": [
                (row.cohort, _effect(row.estimate, row.lower, row.upper))
                for row in rows.itertuples()
                if row.cohort != COMBINED
            ],
            "listing": _listing(rows),
        }
        for name, rows in evidence.effects.groupby("analysis", sort=False)
    ]
    opening = kit.render("cohort/external.html", parts=parts, awaited=evidence.awaited)
    return opening, kit.render("cohort/validators.html", parts=parts)


def conclusion(rows: pd.DataFrame) -> dict[str, str | bool]:
    """For one analysis: ``sentence``, its ``meaning`` if it has an interval, its ``limits``, and ``positive``."""
    cohorts, combined = rows[rows["cohort"] != COMBINED].dropna(subset="estimate"), rows[rows["cohort"] == COMBINED]
    if cohorts.empty:
        return {"sentence": "No validation cohort could estimate an effect.", "limits": "", "positive": False}
    if combined.empty:
        sentence = "The validation cohorts share samples, so their effects were not combined."
        return {
            "sentence": sentence,
            "limits": "Read each by itself; they do not confirm each other.",
            "positive": False,
        }
    pooled, count, ratio = combined.iloc[0], len(cohorts), _measure(rows)
    where = "In the one validation cohort" if count == 1 else f"Over {count} validation cohorts"
    sentence = (
        f"{where} ({kit.counted(pooled['patients'], 'patient')}), the {ratio} is {as_ratio(pooled['estimate'])} per "
        f"standard deviation of the feature score (95% interval {_span(pooled['lower'], pooled['upper'])})."
    )
    if count == 1:
        limits = "One cohort can show whether the model works there. It cannot show how much the effect varies between "
        limits += "cohorts, so it does not say what to expect in another."
    elif count == 2:
        limits = "Two cohorts can show whether the effect points the same way in both, but say very little about how "
        limits += "much it varies. The combined interval rests on one degree of freedom: it is usually very wide, and "
        limits += "too narrow when the two happen to agree. Rely on each cohort's own interval."
    else:
        limits = (
            f"In a new cohort the true {ratio} is expected between "
            f"{_span(pooled['prediction_lower'], pooled['prediction_upper'], 'and')} (95% prediction interval; "
            f"\N{GREEK SMALL LETTER TAU}\N{SUPERSCRIPT TWO} = {pooled['tau_squared']:.3f}, "
            f"I\N{SUPERSCRIPT TWO} = {pooled['i_squared']:.0%})."
        )
        if pooled["standard_error"] ** -2 > (cohorts["standard_error"] ** -2).sum():
            limits += " The cohorts agree more closely than chance would have them, which narrows these intervals."
    # By chance agreement, Hartung and Knapp's interval can exclude no effect when the patients themselves do not.
    precision = cohorts["standard_error"] ** -2
    supported = (cohorts["estimate"] * precision).sum() / np.sqrt(precision.sum()) > 1.96
    positive = bool(pooled["lower"] > 0 and supported)
    if pooled["lower"] > 0:
        meaning = "That bears the model out." if positive else "The patients are too few to support that interval."
    elif pooled["upper"] < 0:
        meaning = "The effect is the reverse of that in training."
    else:
        meaning = "The interval includes 1, so this does not establish an effect."
    return {"sentence": sentence, "meaning": meaning, "limits": limits, "positive": positive}


def evidence_plot(rows: pd.DataFrame) -> Figure | None:
    """For one analysis. With one cohort the combined line would only repeat it."""
    rows = rows.dropna(subset="estimate")
    if rows.empty:
        return None
    if len(rows) == 2 and rows["cohort"].iloc[-1] == COMBINED:
        rows = rows.head(1)
    last = rows.iloc[-1]
    return forest_plot(
        [name or "Combined" for name in rows["cohort"]],
        rows["estimate"],
        rows["lower"],
        rows["upper"],
        label=f"{_measure(rows).capitalize()} per standard deviation",
        weights=rows["weight"],
        combined=last["cohort"] == COMBINED,
        prediction=(last["prediction_lower"], last["prediction_upper"]) if len(rows) > 3 else None,
    )


def _listing(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Cohort": row.cohort or "Combined",
            "Patients": row.patients,
            f"{_measure(rows).capitalize()} (95% interval)": _effect(row.estimate, row.lower, row.upper),
            "Weight": "" if np.isnan(row.weight) else f"{row.weight:.0%}",
        }
        for row in rows.itertuples()
    )


def _measure(rows: pd.DataFrame) -> str:
    """What the effect is the logarithm of, such as "hazard ratio"."""
    return str(rows["measure"].iloc[0])


def _effect(estimate: float, lower: float, upper: float) -> str:
    return "not estimable" if np.isnan(estimate) else f"{as_ratio(estimate)} ({_span(lower, upper)})"


def _span(lower: float, upper: float, between: str = "to") -> str:
    return f"{as_ratio(lower)} {between} {as_ratio(upper)}"
