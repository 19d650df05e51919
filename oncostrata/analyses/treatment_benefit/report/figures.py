"""The treatment-benefit plots, each drawn from stored tables alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure
from oncostrata.reports.plots import (
    FILL,
    against_repeats,
    bin_edges,
    draw_deviance,
    draw_survival,
    histogram_frame,
    histograms,
    lambda_axis,
    survival_frame,
    survival_label,
    with_legend,
)

_PANELS = {"recommended": "Treatment recommended", "not_recommended": "Not recommended", "followed": "All patients"}
BY_ARM = ("recommended", "not_recommended")
"""The comparisons of treated against control, which randomisation protects."""


def survival(curves: pd.DataFrame, source: str, threshold: str, comparisons: Sequence[str] = tuple(_PANELS)) -> Figure:
    """The curves for each comparison, with marks at censoring and the numbers at risk beneath."""
    curves = curves[
        (curves["source"] == source) & (curves["threshold"] == threshold) & curves["comparison"].isin(comparisons)
    ]
    longest = curves["time_years"].max() or 1.0
    width, label = (7.5 if len(comparisons) > 1 else 4.5), survival_label(curves)
    figure = new_figure(width, 3.3)
    # Nothing here changes size with the data, and solving for the layout would take longer than the drawing.
    figure.set_layout_engine("none")
    left = max(0.85, 0.4 + 0.15 * len(label.splitlines())) / width
    margins = {"left": left, "right": 0.99, "bottom": 0.02, "top": 0.92, "wspace": 0.18, "hspace": 0.3}
    plots, counts = figure.subplots(2, len(comparisons), squeeze=False, height_ratios=[5, 1], gridspec_kw=margins)
    for comparison, plot, count in zip(comparisons, plots, counts, strict=True):
        ticks = survival_frame(plot, count, longest, groups=2)
        plot.set_title(_PANELS[comparison], fontsize=10)
        groups = ("followed", "not followed") if comparison == "followed" else ("treated", "control")
        own = curves[curves["comparison"] == comparison]
        draw_survival(plot, count, own, dict(zip(groups, LINES, strict=False)), ticks)
    plots[0].set_ylabel(label, fontsize=9)
    return with_table(figure, curves)


def lambda_curve(curves: pd.DataFrame, variant: str) -> Figure | None:
    """None for a variant that has no penalty to choose."""
    curve = curves[(curves["variant"] == variant) & (curves["lambda"] > 0)]
    if curve.empty:
        return None
    figure = new_figure(7, 3.6)
    plot, sizes = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    draw_deviance(plot, curve, variant)
    sizes.step(curve["lambda"], curve["features"], where="mid", **LINES[0])
    sizes.set_ylabel("Features")
    sizes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    lambda_axis(sizes, curve["lambda"])
    return with_table(figure, curve)


def permutations(permuted: pd.DataFrame, observed: float) -> Figure:
    figure, plot = histogram_frame("Held-out interaction z", "Repeats")
    permuted = permuted.dropna()
    edges = bin_edges(np.append(permuted["z"], observed), 30)
    plot.hist(permuted["z"], edges.tolist(), color=FILL, edgecolor=LINES[0]["color"], label="treatment labels redrawn")
    plot.axvline(observed, label="observed", **LINES[1])
    return with_table(with_legend(figure), against_repeats(permuted["z"], observed, "z"))


def scores(predictions: pd.DataFrame) -> Figure:
    recommended = predictions["recommended"].to_numpy(dtype=bool)
    groups = {"treatment recommended": recommended, "not recommended": ~recommended}
    return histograms(predictions["score"], groups, "Score", "Patients")


def propensities(table: pd.DataFrame) -> Figure:
    treated = table["treated"].to_numpy(dtype=bool)
    groups = {"treated": treated, "control": ~treated}
    return histograms(table["propensity"], groups, "Chance of treatment, given the covariates", "Patients", (0, 1))
