"""The parts of plots that several analyses draw: survival curves, histograms and the choice of lambda."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from oncostrata.methods.design import Design
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT

FILL = "#c9d3df"
RISK_LINES: tuple[dict[str, Any], ...] = (
    {"color": "#1f5fa8", "linestyle": "-"},
    {"color": "#a86a00", "linestyle": "--"},
    {"color": "#b3202c", "linestyle": "-."},
)
"""For low, intermediate and high risk."""
_ROUNDING = 1e-12


def with_endpoint(curves: pd.DataFrame, endpoint: str, design: Design) -> pd.DataFrame:
    """With the cohort's name for it, and the column ``competing`` if the curves allow for competing events."""
    return curves.assign(endpoint=endpoint, **({} if design.competing is None else {"competing": True}))


def endpoint_of(curves: pd.DataFrame) -> str:
    """The cohort's name for it. Curves that an earlier release stored have none."""
    return curves["endpoint"].iloc[0] if "endpoint" in curves else UNNAMED_ENDPOINT


def survival_label(curves: pd.DataFrame) -> str:
    return axis_label("1 - cumulative incidence" if "competing" in curves else endpoint_of(curves))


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


def draw_survival(
    plot: Axes, count: Axes, curves: pd.DataFrame, lines: Mapping[str, Mapping[str, Any]], ticks: list[float]
) -> None:
    """Each ``group``'s curve and band, with marks at censoring. ``lines`` has their looks, in the rows' order."""
    if curves.empty:
        plot.text(0.5, 0.5, "No patients", transform=plot.transAxes, ha="center", fontsize=9)
        return
    for group, curve in curves.groupby("group", sort=False):
        row, colour = list(lines).index(str(group)), lines[str(group)]["color"]
        plot.step(curve["time_years"], curve["survival"], where="post", label=group, **lines[str(group)])
        plot.fill_between(
            curve["time_years"], curve["lower"], curve["upper"], step="post", color=colour, alpha=0.12, linewidth=0
        )
        censored = curve[curve["censored"] > 0]
        plot.plot(censored["time_years"], censored["survival"], "|", color=colour, markersize=4, markeredgewidth=0.5)
        for tick, at_risk in zip(ticks, numbers_at_risk(curve, ticks), strict=True):
            count.text(tick, row, f"{at_risk:.0f}", ha="center", va="center", color=colour, fontsize=8)
        if plot.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            place: dict[str, Any] = {"transform": count.get_yaxis_transform(), "ha": "right", "va": "center"}
            count.text(0, row, str(group).removesuffix(" risk"), color=colour, fontsize=8, **place)
    plot.legend(frameon=False, fontsize=8, loc="best")
    count.text(0, -1, "At risk", transform=count.get_yaxis_transform(), fontsize=8)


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
    values: pd.Series,
    groups: Mapping[str, np.ndarray],
    name: str,
    unit: str,
    limits: tuple[float, float] | None = None,
    lines: Sequence[Mapping[str, Any]] = LINES,
) -> Figure:
    """An outline for each group, which marks its rows of ``values``."""
    figure, plot = histogram_frame(name, unit)
    edges = bin_edges(limits or values, 40)
    counts = {label: np.histogram(values[rows], edges)[0] for label, rows in groups.items()}
    for (label, rows), line in zip(groups.items(), lines, strict=False):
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
