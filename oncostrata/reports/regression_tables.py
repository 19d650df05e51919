"""A report's regression table, its subgroups, and its gene sets."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.evaluation.gene_sets import FEWEST_GENES
from oncostrata.evaluation.regression_tables import FEATURE_SCORE
from oncostrata.reports import kit
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.forest import forest_plot, ratio_texts

_ENDS = ["effect", "lower", "upper"]
_MOST_SETS = 15


def regression_section(table: pd.DataFrame, ratio: str, *, held_out: bool) -> Markup:
    """Empty without covariates, where it would only repeat the verdict."""
    if not (table["term"] != FEATURE_SCORE).any():
        return Markup()
    table = table.assign(term=table["term"].replace(FEATURE_SCORE, f"{FEATURE_SCORE}, per SD"))
    alone, together = (table[table["model"] == model].reset_index() for model in ("univariable", "multivariable"))
    listing = pd.DataFrame({"Term": together["term"]})
    for title, rows in (("Univariable", alone), ("Multivariable", together)):
        listing[title], listing[f"{title} p"] = ratio_texts(rows[_ENDS]), rows["p"].map(kit.p_value)
    label = f"Multivariable {ratio}"
    figure = forest_plot(list(together["term"]), *(together[end] for end in _ENDS), label=label)
    return kit.render("regression/terms.html", listing=listing, figure=figure, ratio=ratio, held_out=held_out)


def subgroup_section(table: pd.DataFrame, ratio: str, *, held_out: bool) -> Markup:
    if table.empty:
        return Markup()
    names, first = list(table["covariate"] + ": " + table["level"]), ~table["covariate"].duplicated()
    listing = {
        "Subgroup": names,
        "Patients": table["patients"],
        f"{ratio.capitalize()} (95% CI)": ratio_texts(table[_ENDS]),
        "Interaction p": table["interaction_p"].map(kit.p_value).where(first, ""),
        "Family-wise p": table["family_wise_p"].map(kit.p_value).where(first, ""),
    }
    label = f"{ratio.capitalize()} per standard deviation"
    figure = forest_plot(names, *(table[end] for end in _ENDS), label=label)
    return kit.render("regression/subgroups.html", listing=pd.DataFrame(listing), figure=figure, held_out=held_out)


def hazards_listing(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"Term": table["term"], "p": table["p"].map(kit.p_value)})


def gene_set_section(table: pd.DataFrame, given: int, *, alpha: float, positive_z: str) -> Markup:
    found = int((table["family_wise_p"] <= alpha).sum())
    shown = table.head(max(found, _MOST_SETS))
    listing = {
        "Gene set": shown["gene_set"],
        "Genes measured": shown["genes"],
        "z": shown["z"].map(kit.number),
        "p": shown["p"].map(kit.p_value),
        "Family-wise p": shown["family_wise_p"].map(kit.p_value),
    }
    return kit.render(
        "regression/gene_sets.html",
        listing=pd.DataFrame(listing),
        figure=_gene_set_figure(table.head(_MOST_SETS), alpha) if len(table) else None,
        counts={"given": given, "tested": len(table), "found": found, "fewest": FEWEST_GENES},
        alpha=alpha,
        positive_z=positive_z,
    )


def _gene_set_figure(table: pd.DataFrame, alpha: float) -> Figure:
    figure, found = kit.new_figure(7, 0.8 + 0.22 * len(table)), (table["family_wise_p"] <= alpha).to_numpy()
    plot, ink = figure.subplots(), kit.LINES[0]["color"]
    plot.barh(range(len(table)), table["z"], color=np.where(found, ink, "white"), edgecolor=ink)
    plot.set_yticks(range(len(table)), kit.distinct_labels(list(table["gene_set"]), 48), fontsize=8)
    plot.axvline(0, color="0.5", linewidth=0.8)
    plot.set(ylim=(len(table) - 0.4, -0.6), xlabel="z")
    return with_table(figure, table)
