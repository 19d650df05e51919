"""The forest plot: ratios with their intervals, one to a line, drawn and in numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from oncostrata.reports import kit
from oncostrata.reports.exhibits import with_table

_NAME_LENGTH = 34
_TICKS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100)
_WIDEST = np.log(100)


def forest_plot(
    names: Sequence[str],
    estimates: ArrayLike,
    lowers: ArrayLike,
    uppers: ArrayLike,
    *,
    label: str,
    weights: ArrayLike | None = None,
    combined: int = 0,
    prediction: tuple[float, float] | None = None,
) -> Figure:
    """From log ratios; a line without an estimate stays empty. A square's area follows its weight, from 0 to 1.

    The last ``combined`` lines are diamonds, and the very last has the ``prediction`` interval dashed.
    """
    labels = kit.distinct_labels(list(names), _NAME_LENGTH)
    figure = kit.new_figure(7, 0.9 + (0.15 + 0.15 * max(label.count("\n") + 1 for label in labels)) * len(names))
    plot, ink = figure.subplots(), kit.LINES[0]["color"]
    ratios = _shown(np.column_stack([estimates, lowers, uppers]))
    sizes = np.full(len(names), 6.0) if weights is None else 3 + 7 * np.sqrt(np.nan_to_num(weights))
    for height, (estimate, lower, upper) in enumerate(ratios):
        if height >= len(names) - combined:
            if prediction and height == len(names) - 1:
                plot.plot(_shown(prediction), [height] * 2, linewidth=1, **kit.LINES[1])
            corners = height + np.array([0, 0.3, 0, -0.3])
            plot.fill([lower, estimate, upper, estimate], corners, color=kit.LINES[1]["color"])
        else:
            plot.plot([lower, upper], [height] * 2, color=ink, linewidth=1.2)
            plot.plot(estimate, height, "s", color=ink, markersize=sizes[height])
    plot.axvline(1, color="0.5", linewidth=0.8)
    plot.set_yticks(range(len(names)), labels, fontsize=9)
    plot.set(xscale="log", ylim=(len(names) - 0.4, -0.6), xlabel=label)
    ticks = _ticks(*plot.get_xlim())
    plot.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    plot.minorticks_off()
    for height, text in enumerate(ratio_texts(np.column_stack([estimates, lowers, uppers]))):
        plot.text(1.02, height, text, transform=plot.get_yaxis_transform(), va="center", fontsize=9)
    table = pd.DataFrame(np.column_stack([estimates, lowers, uppers]), columns=["log_ratio", "lower", "upper"])
    table.insert(0, "name", list(names))
    if weights is not None:
        table["weight"] = np.asarray(weights)
    if prediction:
        table.loc[len(table) - 1, ["prediction_lower", "prediction_upper"]] = prediction
    return with_table(figure, table)


def ratio_texts(logs: ArrayLike, digits: int = 2) -> list[str]:
    """Each ratio with its interval, from rows of a log ratio and its limits."""
    with np.errstate(over="ignore"):
        return [kit.interval(value, lower, upper, digits) for value, lower, upper in np.exp(np.asarray(logs, float))]


def _shown(logs: ArrayLike) -> np.ndarray:
    return np.exp(np.clip(np.asarray(logs, dtype=float), -_WIDEST, _WIDEST))


def _ticks(low: float, high: float) -> list[float]:
    """Round ratios, outwards from 1, that leave room for their labels."""
    ticks = [1.0]
    for tick in sorted(_TICKS, key=lambda ratio: abs(np.log(ratio))):
        if low <= tick <= high and all(abs(np.log(tick / other)) > np.log(high / low) / 10 for other in ticks):
            ticks.append(tick)
    return sorted(ticks)
