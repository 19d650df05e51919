"""The report's part on a pool's members, the layers, the panel's size and the compared models."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.forest import forest_plot
from oncostrata.reports.kit import LINES, interval, new_figure, number, p_value, render, shortened


def alternatives_section(
    endpoint: RiskEndpoint, settings: RegressionSettings, tables: Mapping[str, pd.DataFrame], *, training: bool
) -> Markup:
    title, metric = endpoint.concordance_title, endpoint.concordance_metric
    parts: dict[str, Any] = dict.fromkeys(("members", "layers", "panel", "compared"))
    members, layers, panel, compared = (
        tables.get(endpoint.key("validation_reports", name)) for name in ("by_cohort", "layers", "panel", "comparison")
    )
    if members is not None:
        pooled = tables["validation_reports/metrics"].set_index("metric").loc["effect"]
        listing = {"Cohort": members["cohort"], "Patients": members["patients"], title: members[metric]}
        parts["members"] = {
            "table": pd.DataFrame(listing),
            "mean": number(members[metric].mean(), 3),
            "figure": _members_figure(members, pooled, endpoint.ratio),
        }
    if layers is not None:
        listing = {
            "Layer": layers["layer"],
            "Features": layers["features"],
            f"{title} without it": layers[metric],
            "It adds (95% CI)": _differences(layers),
            "Family-wise p": layers["family_wise_p"].map(p_value),
        }
        parts["layers"] = {"table": pd.DataFrame(listing), "adding": list(layers["layer"][layers["adds"]])}
    if panel is not None:
        listing = {"Features": panel["model"], title: panel[metric], "Difference (95% CI)": _differences(panel)}
        parts["panel"] = {"table": pd.DataFrame(listing), "figure": _panel_figure(panel, endpoint, settings.panel)}
    if compared is not None:
        listing = {"Model": compared["model"], title: compared[metric], "Difference (95% CI)": _differences(compared)}
        parts["compared"] = {"table": pd.DataFrame(listing), "figure": _comparison_figure(compared, title)}
        notes = tables.get(endpoint.key("cross_validation", "comparison_notes"))
        parts["compared"]["notes"] = [] if notes is None else list(notes["note"])
    return render("regression/alternatives.html", endpoint=endpoint, settings=settings, training=training, parts=parts)


def _differences(table: pd.DataFrame) -> pd.Series:
    rows = table.itertuples()
    texts = [interval(row.difference, row.lower, row.upper, 3) if row.lower != row.upper else "0" for row in rows]
    return pd.Series(texts, table.index)


def _members_figure(members: pd.DataFrame, pooled: Any, ratio: str) -> Figure:
    columns = {"effect": "value", "lower": "lower", "upper": "upper"}
    return forest_plot(
        [*members["cohort"], "all members"],
        *([*members[column], pooled[key]] for column, key in columns.items()),
        label=f"{ratio.capitalize()} per standard deviation of the held-out feature score",
        combined=1,
    )


def _panel_figure(table: pd.DataFrame, endpoint: RiskEndpoint, chosen: int | None) -> Figure:
    figure, metric = new_figure(7, 2.8), endpoint.concordance_metric
    plot, panels = figure.subplots(), table.dropna(subset="size").astype({"size": int})
    plot.plot(panels["size"], panels[metric], marker="o", markersize=4, label="a panel", **LINES[0])
    plot.axhline(table[metric].iloc[-1], label="the full model", linewidth=1, **LINES[1])
    locked = panels[panels["size"] == chosen]
    plot.plot(locked["size"], locked[metric], "o", markersize=10, fillstyle="none", color="black", label="locked")
    plot.set(xscale="log", xlabel="Features in the panel", ylabel=f"Held-out {endpoint.concordance_title}")
    plot.set_xticks(panels["size"], list(map(str, panels["size"])))
    plot.minorticks_off()
    plot.legend(frameon=False, fontsize=8)
    return with_table(figure, table)


def _comparison_figure(table: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(7, 0.9 + 0.3 * len(table))
    plot, ink = figure.subplots(), LINES[0]["color"]
    plot.hlines(table.index, table["lower"], table["upper"], color=ink, linewidth=1.2)
    plot.plot(table["difference"], table.index, "s", color=ink, markersize=5)
    plot.axvline(0, color="0.5", linewidth=0.8)
    plot.set_yticks(table.index, [shortened(name, 28) for name in table["model"]])
    plot.set(ylim=(len(table) - 0.4, -0.6), xlabel=f"Held-out {title}, less that of the locked model")
    return with_table(figure, table)
