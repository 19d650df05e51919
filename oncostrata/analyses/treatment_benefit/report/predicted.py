"""The survival that a rule with main effects predicts under either arm, as a figure."""

import pandas as pd
from matplotlib.figure import Figure

from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure
from oncostrata.reports.plots import axis_label, endpoint_of

_PANELS = {True: "Treatment recommended", False: "Not recommended"}


def predicted_survival(curves: pd.DataFrame) -> Figure:
    figure = new_figure(7, 2.8)
    for (recommended, title), plot in zip(_PANELS.items(), figure.subplots(1, 2, sharex=True), strict=True):
        curve = curves[curves["recommended"] == recommended]
        label = axis_label(f"predicted {endpoint_of(curves)}") if recommended else ""
        plot.set(ylim=(0, 1.03), xlabel="Years", ylabel=label)
        plot.set_title(title, fontsize=10)
        if curve.empty:
            plot.text(0.5, 0.5, "No patients", transform=plot.transAxes, ha="center", fontsize=9)
            continue
        plot.plot(curve["time_years"], curve["treated"], label="if treated", **LINES[0])
        plot.plot(curve["time_years"], curve["control"], label="if not treated", **LINES[1])
        plot.legend(frameon=False, fontsize=8)
    return with_table(figure, curves)
