"""A report's section on the score test, with the genes in their co-expressed groups, and its words for the verdict."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.score_test import DRAWS, FURTHER_ROUNDS
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, new_figure, p_value, render
from oncostrata.reports.plots import against_repeats, bin_edges

_FEWEST_LISTED = 25
_MOST_GROUPS = 15
_MOST_NAMES = 12


def score_test_section(
    discovery: StoredDiscovery, symbols: Mapping[str, str], in_model: Collection[str], *, alpha: float, positive_z: str
) -> Markup:
    """To stand under the analysis's own heading. ``positive_z`` ends "a higher value goes with ..."."""
    genes = discovery.genes
    found = int((genes["family_wise_p"] <= alpha).sum())
    listed = genes.head(max(found, _FEWEST_LISTED)).dropna(subset="group")
    listed = listed.assign(
        gene=[symbols.get(feature) or feature for feature in listed["feature"]],
        in_model=listed["feature"].isin(list(in_model)),
    )
    return render(
        "gene_groups.html",
        discovery=discovery,
        figure=score_test_figure(discovery),
        alpha=alpha,
        positive_z=positive_z,
        found=found,
        groups=pd.DataFrame(_groups(listed, alpha)),
        most_groups=_MOST_GROUPS,
        features=_features(listed),
    )


def score_test_figure(discovery: StoredDiscovery) -> Figure:
    figure = new_figure(7, 2.4)
    plot = figure.subplots()
    edges = bin_edges(np.append(discovery.draws, discovery.statistic), 60)
    plot.hist(discovery.draws, edges.tolist(), color=LINES[0]["color"], label="if the features add nothing")
    plot.axvline(discovery.statistic, label="observed", **LINES[1])
    plot.set(xlabel="The score test's statistic (a log Bayes factor)", ylabel="Draws")
    figure.legend(frameon=False, fontsize=8, loc="outside upper center", ncols=2)
    return with_table(figure, against_repeats(discovery.draws, discovery.statistic, "log_bayes_factor"))


def score_test_basis(discovery: StoredDiscovery) -> str:
    """For `Verdict.basis`, after words such as "The score test in 100 patients"."""
    test = f"p = {p_value(discovery.score_test_p)} against {len(discovery.draws)} draws"
    if discovery.refined:
        draws = (1 + FURTHER_ROUNDS) * len(discovery.draws)
        test = f"p = {p_value(discovery.score_test_p)}, the upper limit that {draws:,} draws give so close to 0.05"
    if discovery.right_way:
        return f"{test}, and the effect in nested cross-validation points the right way."
    return f"{test}. Nested cross-validation shows no effect that points the right way, so p is taken as 1."


def score_test_methods(discovery: StoredDiscovery | None = None) -> str:
    """For a methods paragraph, after the sentence that names the model without features."""
    draws = len(discovery.draws) if discovery else DRAWS
    return (
        "Each feature, and each feature's neighbourhood of correlated features, had a score statistic from that "
        "model's residuals. These were combined, with those of the principal components, into one Bayes factor, which "
        f"was compared with {draws} draws in which each residual took a random sign. The largest "
        "statistic of any feature in each draw gave family-wise p-values. The p-value was taken as 1 unless the "
        "effect of the feature score in nested cross-validation pointed the right way."
    )


def _groups(listed: pd.DataFrame, alpha: float) -> Iterator[dict[str, object]]:
    for group, members in listed.groupby("group"):
        signed = members["gene"] + np.where(members["z"] > 0, " (+)", " (\N{MINUS SIGN})")
        names = signed.drop_duplicates().tolist()
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        yield {
            "Group": group,
            "Members, with the sign of z": ", ".join(names[:_MOST_NAMES]) + more,
            "Features": len(members),
            "Significant": int((members["family_wise_p"] <= alpha).sum()),
            "In the model": int(members["in_model"].sum()),
            "Least family-wise p": p_value(members["family_wise_p"].min()),
        }


def _features(listed: pd.DataFrame) -> pd.DataFrame:
    rows = listed.sort_values("group", kind="stable")
    listing = pd.DataFrame(
        {
            "Group": rows["group"].astype(int),
            "Gene": rows["gene"],
            "Feature": rows["feature"],
            "z": rows["z"].map("{:.2f}".format),
            "Family-wise p": rows["family_wise_p"].map(p_value),
            "Folds that used it": rows["selection_share"].map("{:.0%}".format),
            "In the model": rows["in_model"],
        }
    )
    return listing.drop(columns="Gene") if rows["gene"].tolist() == rows["feature"].tolist() else listing
