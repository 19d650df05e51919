"""The figure, tables and sentences of benefit on a label."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oncostrata.reports.classes import label_name
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, interval, new_figure, share_of
from oncostrata.reports.plots import FILL, axis_label, with_legend

_GROUPS = {"recommended": "Treatment recommended", "not_recommended": "Not recommended", "all": "All patients"}
POLICIES = {"rule": "Follow the rule", "treat_all": "Treat all", "treat_none": "Treat none"}


def shares_figure(shares: pd.DataFrame) -> Figure:
    figure = new_figure(7, 3)
    plot = figure.subplots()
    for arm, shift, colour in (("treated", -0.19, LINES[0]["color"]), ("control", 0.19, FILL)):
        rows = shares[shares["arm"] == arm]
        places = rows["group"].map(list(_GROUPS).index) + shift
        plot.bar(places, 100 * rows["share"], 0.36, color=colour, edgecolor=LINES[0]["color"], label=arm)
        plot.vlines(places, 100 * rows["lower"], 100 * rows["upper"], color=LINES[1]["color"])
    plot.set_xticks(range(len(_GROUPS)), list(_GROUPS.values()))
    plot.set(xlim=(-0.6, len(_GROUPS) - 0.4), ylim=(0, 100), ylabel=axis_label(f"{label_name(shares)} (%)"))
    return with_table(with_legend(figure), shares)


def comparisons(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Patients": _GROUPS[row.group],
            "Treated": _count(row.treated_favourable, row.treated),
            "Control": _count(row.control_favourable, row.control),
            "Odds ratio (95% CI)": interval(row.odds_ratio, row.lower, row.upper),
        }
        for row in table.itertuples()
    )


def policies(table: pd.DataFrame) -> pd.DataFrame:
    shares = [f"{share:.0%}" if np.isfinite(share) else "not estimable" for share in table["share"]]
    return pd.DataFrame(
        {"Policy": table["policy"].map(POLICIES), "Patients who had it": table["patients"], "Share": shares}
    )


def recommended(table: pd.DataFrame, name: str, *, training: bool) -> str:
    rows = table.set_index("group")
    sizes = rows["treated"] + rows["control"]
    sentence = (
        f"{'Held out' if training else 'By the locked model'}, treatment is recommended for "
        f"{share_of(sizes['recommended'], sizes['all'])}."
    )
    shares = [
        f"{row.treated_favourable / row.treated:.0%} treated against {row.control_favourable / row.control:.0%} {where}"
        for row, where in zip(rows.itertuples(), ("of controls in them", "in the rest"), strict=False)
        if row.treated and row.control
    ]
    return f"{sentence} The share with {name} is {', and '.join(shares)}." if shares else sentence


def _count(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "nobody"
