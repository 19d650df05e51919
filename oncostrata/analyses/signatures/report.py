"""A given signature's parts of a report, which each analysis places among its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.analyses.signatures.matching import stored_matches
from oncostrata.methods.given_signature import LEAST_SLOPE
from oncostrata.methods.random_signatures import FEWEST_SETS, Ranking
from oncostrata.reports.exhibits import with_table
from oncostrata.reports.kit import LINES, counted, render
from oncostrata.reports.plots import FILL, against_repeats, histogram_frame, with_legend

_REMARKABLE = 0.05
_SIGNIFICANT_Z = 1.96
_MOST_NAMED = 200

METHODS = (
    "The features and their weights were given, and no variance filter was applied. Each feature was standardised in "
    "the training cohort, and the feature score was their weighted sum, standardised likewise. Its slope was fitted "
    f"without a penalty, and raised to {LEAST_SLOPE:g} if lower, so that the signature kept its stated direction."
)
COMPARISON_METHODS = (
    "Where the cohort had enough other features, the signature's score statistic was ranked among the absolute "
    "statistics of random sets of them with the same weights (Venet, Dumont and Detours 2011)."
)


def ranking_sentence(ranking: Ranking) -> str:
    count = len(ranking.random_z)
    if not count:
        return "The cohort has too few other features to compare the signature with random ones."
    if ranking.z <= 0:
        return "The signature does not point in its stated direction here, so it beats no random signature."
    found = f"Of {count:,} random signatures of its size and weights, {ranking.as_strong or 'none'} did as well"
    return f"{found}, so it {'stands' if ranking.p <= _REMARKABLE else 'does not stand'} out among them."


@dataclass(frozen=True)
class SignatureSections:
    name: str
    """The analysis's."""
    tables: Mapping[str, pd.DataFrame]
    high_score: str
    """As in "a high score means a higher hazard"."""

    def comparison(self) -> Markup:
        z = self.tables[f"validation_reports/{self.name}_random_signatures"]["z"].to_numpy()
        ranking = Ranking(float(z[0]), z[1:])
        return render(
            "signature/comparison.html",
            ranking=ranking,
            sentence=ranking_sentence(ranking),
            significant=int((np.abs(ranking.random_z) > _SIGNIFICANT_Z).sum()),
            figure=_ranking_figure,
            fewest=FEWEST_SETS,
        )

    def genes(self, slope: float) -> Markup:
        """``slope`` is the locked model's, per standard deviation of the feature score."""
        matches = stored_matches(self.name, self.tables)
        losses = [
            {"Left out because": loss, "Genes": len(names), "Which": _names(names)}
            for loss, names in matches.genes.groupby("loss", sort=False)["name"]
            if loss
        ]
        return render(
            "signature/genes.html",
            matches=matches,
            losses=pd.DataFrame(losses),
            high_score=self.high_score,
            slope=slope,
            raised=slope <= LEAST_SLOPE,
        )


def _names(names: pd.Series) -> str:
    named = [name for name in names if name]
    more = f" and {counted(len(named) - _MOST_NAMED, 'other')}" if len(named) > _MOST_NAMED else ""
    return ", ".join(named[:_MOST_NAMED]) + more


def _ranking_figure(ranking: Ranking) -> Figure:
    figure, plot = histogram_frame("Score statistic z", "Random signatures")
    sizes = np.abs(ranking.random_z)
    edges = np.linspace(0, max(sizes.max(), ranking.z, 2.5), 41)
    plot.hist(sizes, edges.tolist(), color=FILL, edgecolor="grey", linewidth=0.4, label="random, in either direction")
    plot.axvline(_SIGNIFICANT_Z, label="two-sided p = 0.05", linewidth=1, **LINES[1])
    plot.axvline(ranking.z, label="the signature, in its stated direction", linewidth=2, **LINES[0])
    return with_table(with_legend(figure, 3), against_repeats(sizes, ranking.z, "z"))
