"""The prognosis analysis's part of a report. See `oncostrata.analyses.base.Reporting`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oncostrata.analyses.base import Locked
from oncostrata.analyses.prognosis.endpoint import ENDPOINT, named
from oncostrata.analyses.prognosis.patient import patient_section
from oncostrata.analyses.prognosis.scoring import RISK_GROUPS
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression import report
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.forest import ratio_texts
from oncostrata.reports.kit import Sections, interval, new_figure, number, share_of
from oncostrata.reports.plots import (
    RISK_LINES,
    draw_survival,
    endpoint_of,
    histograms,
    numbers_at_risk,
    survival_frame,
    survival_label,
)
from oncostrata.reports.regression_tables import hazards_listing

__all__ = ["main_figure", "patient_section", "sections"]

_METHODS = (
    "Ties were handled by Breslow's method in penalised fits and by Efron's otherwise. Risk groups were the tertiles "
    "of the training cohort's scores, and survival curves came from Breslow's baseline hazard. The time-dependent AUC "
    "(Uno et al. 2007) and Brier score (Graf et al. 1999) were weighted by the Kaplan-Meier estimate of censoring. "
    "Proportional hazards were tested as by Grambsch and Therneau (1994), against Kaplan-Meier time."
)
_COMPETING = (
    " The hazard was cause-specific. A second Cox model, on the covariates and the feature score, gave that of the "
    "competing events, and risks were cumulative incidences from both. Observed risks were Aalen and Johansen's, and "
    "patients with a competing event counted as controls in C (Wolbers et al. 2009) and the AUC."
)


def sections(
    model: Locked,
    settings: PrognosisSettings,
    tables: Mapping[str, pd.DataFrame],
    patients: pd.DataFrame,
    symbols: Mapping[str, str],
    *,
    training: bool,
) -> Sections:
    curves, groups = (tables[ENDPOINT.key("validation_reports", suffix)] for suffix in ("curves", "groups"))
    horizon = tables["validation_reports/metrics"].set_index("metric")["value"]["horizon_years"]
    return report.sections(
        named(endpoint_of(curves)),
        model,
        settings,
        tables,
        symbols,
        training=training,
        methods=_METHODS + (_COMPETING if "competing" in curves else ""),
        competing="competing" in curves,
        hazards=hazards_listing(tables[ENDPOINT.key("validation_reports", "hazards_test")]),
        periods=_periods(tables.get(ENDPOINT.key("validation_reports", "by_period"))),
        singled_out=_high_risk(groups.set_index("group"), horizon, training=training),
        survival=survival_figure(curves),
        groups=_groups(groups, training=training),
        scores=_scores_figure(tables[ENDPOINT.key("predictions")]),
    )


def main_figure(asset: str, tables: Mapping[str, pd.DataFrame]) -> Figure | None:
    if asset == "predictions":
        return _scores_figure(tables[ENDPOINT.key(asset)])
    if asset == "validation_reports":
        return survival_figure(tables[ENDPOINT.key(asset, "curves")])
    return report.training_figure(ENDPOINT, asset, tables)


def survival_figure(curves: pd.DataFrame) -> Figure:
    """The curves by risk group with their bands, and the numbers at risk beneath."""
    figure = new_figure(7, 4)
    plot, count = figure.subplots(2, height_ratios=[5, 1.2])
    ticks = survival_frame(plot, count, _last_shown(curves) or 1.0, len(RISK_GROUPS))
    lines = {f"{group} risk": line for group, line in zip(RISK_GROUPS, RISK_LINES, strict=True)}
    draw_survival(plot, count, curves.assign(group=curves["group"] + " risk"), lines, ticks)
    plot.set_ylabel(survival_label(curves), fontsize=9)
    return with_table(figure, curves)


def _high_risk(groups: pd.DataFrame, horizon: float, *, training: bool) -> str:
    share = share_of(groups["patients"].get(RISK_GROUPS[-1], 0), groups["patients"].sum())
    third = "the highest third of the held-out scores" if training else "a score in the training cohort's highest third"
    sentence = f"At high risk are {share}, with {third}."
    risks = groups["observed_risk"].dropna()[::-1]
    if len(risks) < 2:
        return sentence
    years = "1 year" if horizon == 1 else f"{horizon:.3g} years"
    *first, last = (f"{risk:.0%} at {group} risk" for group, risk in risks.items())
    return f"{sentence} Within {years}, the event came to {', '.join(first)} and {last}."


def _last_shown(curves: pd.DataFrame) -> float:
    """The last time with a twentieth of the patients at risk. One long follow-up could take half the plot otherwise."""
    times = sorted(curves["time_years"])
    at_risk = np.sum([numbers_at_risk(curve, times) for _, curve in curves.groupby("group")], axis=0)
    return times[np.flatnonzero(at_risk >= at_risk.max() / 20)[-1]]


def _scores_figure(predicted: pd.DataFrame) -> Figure:
    groups = {f"{group} risk": (predicted["risk_group"] == group).to_numpy() for group in RISK_GROUPS}
    return histograms(predicted["score"], groups, "Score", "Patients", lines=RISK_LINES)


def _periods(table: pd.DataFrame | None) -> pd.DataFrame | None:
    if table is None:
        return None
    ratios = ratio_texts(table[["effect", "lower", "upper"]])
    years = table["from_years"].map("{:.3g}".format) + " to " + table["to_years"].map("{:.3g}".format)
    return pd.DataFrame({"Years": years, "Hazard ratio per standard deviation (95% CI)": ratios})


def _groups(table: pd.DataFrame, *, training: bool) -> pd.DataFrame:
    ratio = "Hazard ratio" if training else "Hazard ratio (95% CI)"
    return pd.DataFrame(
        {
            "Risk group": row.group,
            "Patients": row.patients,
            "Events": row.events,
            "Predicted risk": number(row.predicted_risk),
            "Observed risk": number(row.observed_risk),
            ratio: interval(row.hazard_ratio, row.lower, row.upper) if row.Index else "1",
        }
        for row in table.itertuples()
    )
