"""A tree, drawn from its tables of splits and leaves."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from oncostrata.reports import kit
from oncostrata.reports.exhibits import with_table

MOST_LEAVES_DRAWN = 8
_LONGEST_NAME = 24


def tree_figure(splits: pd.DataFrame, leaves: pd.DataFrame, *, names: Mapping[str, str], indexed: bool) -> Figure:
    """Lower values go left. A large tree is drawn to its first splits. ``names`` renames the variables."""
    counts = pd.concat([table[["node", "patients", "positives"]] for table in (splits, leaves)]).set_index("node")
    drawn = {split.node: split for split in splits.head(MOST_LEAVES_DRAWN - 1).itertuples()}
    index = dict(zip(leaves["node"], leaves["index"], strict=True))
    places: dict[int, tuple[float, int]] = {}
    tips: list[int] = []

    def place(node: int, depth: int) -> float:
        if split := drawn.get(node):
            across = (place(split.node_below, depth + 1) + place(split.node_above, depth + 1)) / 2
        else:
            across = len(tips)
            tips.append(node)
        places[node] = across, -depth
        return across

    place(0, 0)
    levels = 1 - min(height for _, height in places.values())
    figure = kit.new_figure(min(2.0 * len(tips) + 1, 7.5), 1.25 * levels)
    axes = figure.add_subplot(xlim=(-0.6, len(tips) - 0.4), ylim=(0.6 - levels, 0.4))
    axes.set_axis_off()
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 9 if len(tips) <= 5 else 7}
    for node, (across, height) in places.items():
        patients, positives = counts.loc[node]
        text = f"{positives} positive\n{patients - positives} negative"
        if split := drawn.get(node):
            name = names.get(split.variable, split.variable)
            title = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}\N{HORIZONTAL ELLIPSIS}"
            for child, sign in ((split.node_below, "<"), (split.node_above, "\N{GREATER-THAN OR EQUAL TO}")):
                end = places[child][0]
                axes.plot([across, end, end], [height, height, height - 1], **kit.LINES[0], linewidth=1)
                axes.text(end, height - 0.5, f"{sign} {split.cut:.3g}", **style, backgroundcolor="white")
        elif node not in index:
            title = "splits further"
        else:
            share = f"{positives / patients:.0%}"
            title = f"index {index[node]}: {share}" if indexed else share
        box = {"boxstyle": "round,pad=0.4", "facecolor": "white" if split else "#e8ecf1", "edgecolor": "#16324f"}
        axes.text(across, height, f"{title}\n{text}", **style, bbox=box)
    return with_table(figure, pd.concat([splits, leaves]).convert_dtypes())
