"""Which of a gene's features stands for it. The choice is made once for a cohort, and then applied to any sample."""

import numpy as np
import pandas as pd

from oncostrata.formats.genes.ids import named_like

GENE_CHOICE = "gene_choice"
"""The table of a reference that has a row for each feature: ``feature``, ``gene`` and ``loss``, which is empty for the
chosen features and gives the reason for the others."""
ANOTHER_CHOSEN = "another feature stands for its gene"

_NEGATIVE_SHARE = 0.25


def are_log_ratios(matrix: pd.DataFrame) -> bool:
    """Whether the values lie around zero, so that a feature's mean says nothing about the strength of its signal."""
    values = matrix.to_numpy(dtype=float)
    return bool((values < 0).mean() >= _NEGATIVE_SHARE and np.median(np.abs(values.mean(axis=1))) < 1)


def choose_features(named: pd.DataFrame, matrix: pd.DataFrame) -> pd.DataFrame:
    """`GENE_CHOICE` from `Naming.genes_of`: the feature with the highest mean or, of log ratios, the highest variance.

    A tie goes to the first id in alphabetical order, so the order of the file's rows does not count.
    """
    ratios = are_log_ratios(matrix)
    strength = matrix.var(axis=1, ddof=0) if ratios else matrix.mean(axis=1)
    ranked = named.assign(rank=-named["feature"].map(strength)).sort_values(["rank", "feature"])
    return _first_of_each_gene(ranked).drop(columns="rank").assign(by="variance" if ratios else "mean")


def following(choice: pd.DataFrame, training_choice: pd.DataFrame) -> pd.DataFrame:
    """A validator's choice, changed to the training cohort's wherever it has that very feature for the gene.

    Two probes of one gene differ in level and in spread, and the model's weight belongs to the one that it saw.
    """
    trained_on = choice["feature"].map(chosen(training_choice)) == choice["gene"]
    order = np.lexsort((choice["loss"] != "", ~trained_on))
    return _first_of_each_gene(choice.iloc[order])


def _first_of_each_gene(ranked: pd.DataFrame) -> pd.DataFrame:
    losses = np.where(ranked["gene"].duplicated(), ANOTHER_CHOSEN, "")
    return ranked.assign(loss=ranked["loss"].where(ranked["gene"] == "", losses)).sort_index()


def chosen(choice: pd.DataFrame) -> pd.Series:
    """The gene of each chosen feature."""
    return choice[choice["loss"] == ""].set_index("feature")["gene"]


def by_gene(rows: pd.DataFrame, choice: pd.DataFrame) -> pd.DataFrame:
    """The rows of the chosen features under their genes' names. No other feature stands in for one that is absent."""
    genes, rows = chosen(choice), named_like(rows, choice["feature"])
    kept = rows[rows.index.isin(genes.index)]
    return kept.set_axis(pd.Index(genes[kept.index].to_numpy(), name="feature", dtype=object))
