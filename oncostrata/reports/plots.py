"""The parts of plots that several analyses draw: survival curves, histograms and the choice of lambda."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT

FILL = "#c9d3df"
_ROUNDING = 1e-12


def endpoint_of(curves: pd.DataFrame) -> str:
    """The cohort's name for it. Curves that an earlier release stored have none."""
    return curves["endpoint"].iloc[0] if "endpoint" in curves else UNNAMED_ENDPOINT


def axis_label(words: str) -> str:
    """For a vertical axis, which has little room."""
    return textwrap.fill(words[0].upper() + words[1:], 32)


def survival_frame(plot: Axes, count: Axes, longest: float, groups: int) -> list[float]:
    """Prepare a plot, and the space beneath it for the groups' numbers at risk. Returns the times of those."""
    ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, longest) if 0 <= tick <= longest]
    plot.set(xlim=(-0.08 * longest, 1.05 * longest), ylim=(0, 1.03), xticks=ticks)
    plot.set_xlabel("Years", fontsize=9, labelpad=1)
    plot.tick_params(labelsize=8)
    count.set(xlim=plot.get_xlim(), ylim=(groups - 0.5, -1.5))
    count.set_axis_off()
    return ticks


def draw_survival(plot: Axes, count: Axes, curves: pd.DataFrame, rows: Mapping[str, int], ticks: list[float]) -> None:
    """Each ``group``'s Kaplan-Meier curve, with marks at censoring. ``rows`` orders their lines and numbers at risk."""
    if curves.empty:
        plot.text(0.5, 0.5, "No patients", transform=plot.transAxes, ha="center", fontsize=9)
        return
    for group, curve in curves.groupby("group", sort=False):
        row = rows[group]
        colour = LINES[row]["color"]
        steps = np.append(0, curve["time_years"]), np.append(1, curve["survival"])
        plot.step(*steps, where="post", label=group, **LINES[row])
        censored = curve[curve["censored"] > 0]
        plot.plot(censored["time_years"], censored["survival"], "|", color=colour, markersize=4, markeredgewidth=0.5)
        for tick, at_risk in zip(ticks, numbers_at_risk(curve, ticks), strict=True):
            count.text(tick, row, f"{at_risk:.0f}", ha="center", va="center", color=colour, fontsize=8)
    plot.legend(frameon=False, fontsize=8, loc="best")
    count.text(0, -1, "At risk, in the legend's order", transform=count.get_yaxis_transform(), fontsize=7)


def numbers_at_risk(curve: pd.DataFrame, times: list[float]) -> np.ndarray:
    return np.append(curve["at_risk"], 0)[np.searchsorted(curve["time_years"], times)]


def draw_deviance(plot: Axes, curve: pd.DataFrame, label: str) -> None:
    """``deviance`` and its ``standard_error`` against ``lambda``, with the one that was ``chosen``."""
    band = (curve["deviance"] - curve["standard_error"], curve["deviance"] + curve["standard_error"])
    plot.fill_between(curve["lambda"], *band, color=FILL, label="one standard error")
    plot.plot(curve["lambda"], curve["deviance"], marker=".", markersize=3, label=label, **LINES[0])
    plot.axvline(curve["lambda"][curve["chosen"]].item(), label="chosen", **LINES[1])
    plot.set(xscale="log", ylabel="Held-out deviance")
    plot.legend(frameon=False, fontsize=8)


def lambda_axis(plot: Axes, lambdas: pd.Series) -> None:
    """From the largest penalty on the left."""
    plot.set_xlabel("Lambda")
    plot.set_xticks(ticks := np.geomspace(lambdas.min(), lambdas.max(), 6), map("{:.2g}".format, ticks))
    plot.xaxis.set_minor_formatter(NullFormatter())
    plot.minorticks_off()
    plot.invert_xaxis()


def variances(filtered: pd.DataFrame) -> Figure:
    """Of `oncostrata.methods.filtering.filter_table`."""
    kept = filtered["kept"].to_numpy(dtype=bool)
    groups = {"kept": kept, "dropped": ~kept}
    return histograms(np.sqrt(filtered["variance"]), groups, "Standard deviation (log2)", "Features")


def histograms(
    values: pd.Series, groups: Mapping[str, np.ndarray], name: str, unit: str, limits: tuple[float, float] | None = None
) -> Figure:
    """An outline for each group, which marks its rows of ``values``."""
    figure, plot = histogram_frame(name, unit)
    edges = bin_edges(limits or values, 40)
    counts = {label: np.histogram(values[rows], edges)[0] for label, rows in groups.items()}
    for (label, rows), line in zip(groups.items(), LINES, strict=False):
        plot.stairs(counts[label], edges, label=f"{label} ({rows.sum():,})", linewidth=1.5, **line)
    return with_table(with_legend(figure, len(groups)), pd.DataFrame({"from": edges[:-1], "to": edges[1:], **counts}))


def bin_edges(values: ArrayLike, bins: int) -> np.ndarray:
    """Equal bins over the finite values. Values that differ by rounding alone, or none at all, get a range too."""
    numbers = np.asarray(values, dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = (numbers.min(), numbers.max()) if numbers.size else (0.0, 1.0)
    size = max(abs(low), abs(high), 1.0)
    margin = size / 2 if high - low < _ROUNDING * size else 0.0
    return np.linspace(low - margin, high + margin, bins + 1)


def against_repeats(repeats: ArrayLike, observed: float, statistic: str) -> pd.DataFrame:
    """The table of a figure that sets an observed statistic among its values under no effect."""
    values = np.append(observed, repeats)
    return pd.DataFrame({"source": ["observed", *["repeat"] * (len(values) - 1)], statistic: values})


def histogram_frame(name: str, unit: str) -> tuple[Figure, Axes]:
    figure = new_figure(7, 2.4)
    plot = figure.subplots()
    plot.set(xlabel=name, ylabel=unit)
    plot.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure, plot


def with_legend(figure: Figure, entries: int = 2) -> Figure:
    figure.legend(frameon=False, fontsize=8, loc="outside upper center", ncols=entries)
    return figure
