"""Every array's quality metrics at a glance."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from oncostrata.methods.quality import QUALITY_METRICS
from oncostrata.reports import kit
from oncostrata.reports.exhibits import with_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_NAMED = 12
_NAME_LENGTH = 24


def quality_figure(metrics: pd.DataFrame, flags: pd.DataFrame | None = None) -> Figure:
    """A panel per quality figure and a point per array. Flagged arrays are crosses beyond a dashed limit."""
    names = [name for name in QUALITY_METRICS if name in metrics and metrics[name].notna().any()]
    columns = 2 if len(names) > 2 else 1
    rows = max(1, -(-len(names) // columns))
    figure = kit.new_figure(7.5, 0.6 + 1.45 * rows)
    positions = pd.Series(np.arange(1, len(metrics) + 1), index=metrics["sample"])
    for panel, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, panel)
        _draw_arrays(axes, metrics[name].to_numpy(dtype=np.float64, na_value=np.nan))
        axes.set_title(QUALITY_METRICS[name].title, fontsize=9, loc="left")
        if flags is not None:
            _draw_flags(axes, flags[flags["figure"] == name], positions)
    figure.supxlabel("Samples, in the cohort's order" if names else "No quality metrics", fontsize=9)
    return with_table(figure, metrics[["sample", *names]])


def _draw_arrays(axes: Axes, values: np.ndarray) -> None:
    size = float(np.clip(45 / np.sqrt(len(values)), 1.2, 5))
    axes.plot(np.arange(1, len(values) + 1), values, "o", ms=size, mew=0, alpha=0.7, color=kit.LINES[0]["color"])
    margin = max(0.5, 0.02 * len(values))
    axes.set_xlim(1 - margin, len(values) + margin)
    axes.margins(y=0.18)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)
    axes.locator_params(axis="y", nbins=4)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(labelsize=8)


def _draw_flags(axes: Axes, flags: pd.DataFrame, positions: pd.Series) -> None:
    """An array is named where its name has room; the report's table names them all."""
    axes.plot(positions[flags["sample"]], flags["value"], "x", ms=6, mew=1.4, color=kit.LINES[1]["color"])
    for limit in flags["limit"].unique():
        axes.axhline(limit, linewidth=0.9, **kit.LINES[1])
    if len(flags) > _MOST_NAMED:
        return
    height = np.ptp(axes.get_ylim())
    for flag in flags.itertuples():
        if ((flags["value"] - flag.value).abs() < 0.09 * height).sum() > 1:
            continue
        on_left = positions[flag.sample] > len(positions) / 2
        axes.annotate(
            kit.shortened(flag.sample, _NAME_LENGTH),
            (positions[flag.sample], flag.value),
            xytext=(-6 if on_left else 6, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center",
            fontsize=7,
            in_layout=False,
        )
