"""Prognosis on one patient's page: their risk with its interval, and their curve among the training patients'."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.analyses.base import Locked
from oncostrata.analyses.prognosis.scoring import YEARS
from oncostrata.analyses.regression.patient import as_risk, score_limits, usual_scores
from oncostrata.analyses.regression.scoring import ERROR_VARIANCE
from oncostrata.methods.absolute_risk import AbsoluteRisk
from oncostrata.reports.kit import LINES, counted, new_figure, render
from oncostrata.reports.plots import FILL
from oncostrata.study.settings.cohort import CohortFile


def patient_section(model: Locked, predicted: Mapping[str, Any], spec: CohortFile) -> Markup:
    curves = AbsoluteRisk.from_dict(model)
    times = [years for years in YEARS if years <= curves.baseline.times[-1]]
    risks = {f"Within {counted(years, 'year')}": [as_risk(risk_limits(model, predicted, years))] for years in times}
    return render(
        "prognosis/patient.html",
        group=predicted["risk_group"],
        endpoint=spec.clinical.endpoint if spec.clinical else "",
        risks=pd.DataFrame(risks),
        figure=_figure(model, predicted, curves),
        competing=curves.competing is not None,
        has_interval=ERROR_VARIANCE in model,
    )


def risk_limits(model: Locked, predicted: Mapping[str, Any], years: float) -> np.ndarray:
    """The risk by then and its 95% limits. The baseline's own log has a variance of 1 over its events."""
    curves = AbsoluteRisk.from_dict(model)
    baseline = curves.baseline
    # Their times are not kept, so they are spread as an average patient's risk is.
    by_then, in_all = 1 - baseline.survival(curves.slope * usual_scores(model)[:1], [years, baseline.times[-1]])[0]
    events = baseline.events * by_then / (in_all or 1)
    scores = score_limits(model, predicted, 1 / events / curves.slope**2 if events else np.nan)
    return curves.risk(scores, np.full(3, predicted.get("competing_score", 0.0)), years)


def _figure(model: Locked, predicted: Mapping[str, Any], curves: AbsoluteRisk) -> Figure:
    times, figure = curves.baseline.times, new_figure(6, 2.1)
    plot, (typical, *usual) = figure.subplots(), 100 * curves.risk(usual_scores(model), np.zeros(3), times)
    own = curves.risk(np.array([predicted["score"]]), np.array([predicted.get("competing_score", 0.0)]), times)[0]
    plot.plot(times, 100 * own, linewidth=2, label="this patient", **LINES[0])
    plot.plot(times, typical, linewidth=1, label="an average training patient", **LINES[4])
    plot.fill_between(times, usual[0], usual[1], color=FILL, label="four in five training patients")
    plot.set(xlim=(0, times[-1] or 1), ylim=(0, 100), xlabel="Years", ylabel="Risk (%)")
    plot.tick_params(labelsize=8)
    figure.legend(frameon=False, fontsize=8, loc="outside right center")
    return figure
