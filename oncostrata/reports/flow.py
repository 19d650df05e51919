"""The flow of patients, as stages and as a diagram."""

import textwrap
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from oncostrata.reports.content import ReportContent
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure

_MOST_REASONS, _WIDTH = 5, 52
_LINE, _GAP = 0.16, 1.6
"""The height of a line in inches, and the space around a box in lines."""


class Stage(NamedTuple):
    name: str
    size: int
    reasons: list[tuple[str, int]]
    """Of those who were left out on the way to it, with their counts."""


def flow(content: ReportContent) -> list[Stage]:
    left_out = _reasons(content.exclusions)
    stages = []
    if left_out:
        start = f"In the sheet or among the {content.unit}s" if content.markers is None else "In the sheet"
        stages.append(Stage(start, content.arrays + sum(count for _, count in left_out), []))
    stages.append(Stage(f"{content.unit.capitalize()}s kept", content.arrays, left_out))
    analysed = (
        Stage(f"Analysed: {p.title.lower()}", p.patients_used, _reasons(p.exclusions)) for p in content.analyses
    )
    return [*stages, *analysed]


def flow_figure(stages: list[Stage], analyses: int) -> Figure:
    """The stages run down the left, with those left out beside them. Each of the last ``analyses`` has a branch."""
    notes = [_lost(stage.reasons) for stage in stages]
    heights = [
        2 + _GAP + (note.count("\n") + _GAP + 1 if note else 0.6) * (number > 0) for number, note in enumerate(notes)
    ]
    figure = new_figure(7, _LINE * sum(heights))
    figure.set_layout_engine("none")
    plot, ink = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(sum(heights), 0)), LINES[0]["color"]
    plot.set_axis_off()
    box: dict[str, Any] = {"boxstyle": "square,pad=0.4", "facecolor": "white", "edgecolor": ink, "linewidth": 0.8}
    bottom, before = 0.0, 0.0
    for number, (stage, note, height) in enumerate(zip(stages, notes, heights, strict=True)):
        start, bottom = bottom, bottom + height
        middle = bottom - 1 - _GAP / 2
        if number > len(stages) - analyses:  # A further analysis starts from the samples kept, not from the last.
            plot.plot(
                [0.23, 0.23, 0.02, 0.02, 0.23, 0.23],
                [before, before + 1.5, before + 1.5, start, start, middle],
                color=ink,
                linewidth=0.8,
            )
        elif number:
            plot.plot([0.23, 0.23], [before, middle], color=ink, linewidth=0.8)
        if number < len(stages) - analyses:
            before = middle
        plot.text(0.23, middle, f"{stage.name}\n{stage.size:,}", ha="center", va="center", fontsize=9, bbox=box)
        if note:
            aside = (start + middle - 1 - _GAP / 2) / 2
            plot.plot([0.23, 0.48], [aside, aside], color=ink, linewidth=0.8)
            plot.text(0.48, aside, note, va="center", fontsize=8, bbox=box | {"linestyle": "--"})
    rows = [
        row for each in stages for row in (*((each.name, *lost) for lost in each.reasons), (each.name, "", each.size))
    ]
    return with_table(figure, pd.DataFrame(rows, columns=["stage", "left_out_because", "count"]))


def _lost(reasons: list[tuple[str, int]]) -> str:
    ordered = sorted(reasons, key=lambda reason: -reason[1])
    if len(ordered) > _MOST_REASONS:
        ordered[_MOST_REASONS - 1 :] = [("other reasons", sum(count for _, count in ordered[_MOST_REASONS - 1 :]))]
    lines = (
        textwrap.fill(f"{count:,}: {reason}".replace("`", "'"), _WIDTH, subsequent_indent="    ", max_lines=3)
        for reason, count in ordered
    )
    return "\n".join(["Left out", *lines]) if reasons else ""


def _reasons(exclusions: pd.DataFrame | None) -> list[tuple[str, int]]:
    return [] if exclusions is None else list(exclusions.groupby("reason", sort=False, dropna=False).size().items())
