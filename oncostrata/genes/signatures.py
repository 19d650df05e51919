"""A published signature's genes, found among a cohort's features."""

from collections.abc import Iterable

import pandas as pd

from oncostrata.formats.genes.ids import find_ids
from oncostrata.genes.choice import choose_features, chosen
from oncostrata.genes.naming import Naming

__all__ = ["match_signature"]

NOT_MEASURED = "the cohort does not measure it"


def match_signature(names: Iterable[str], matrix: pd.DataFrame, naming: Naming) -> pd.DataFrame:
    """Find a signature's genes among the rows of a cohort's normalised matrix.

    A name is a feature's own id, or any name of a gene, which gets the feature that `features: genes` would choose.
    Two names may meet in one feature.

    Parameters
    ----------
    names : list of str
    matrix : DataFrame of features x samples
    naming : Naming

    Returns
    -------
    DataFrame
        ``name``, ``feature`` and ``loss`` for each name, in order: its row of the matrix, or "" and the reason.

    Examples
    --------
    >>> matrix = pd.DataFrame({"P1": [8.0], "P2": [9.0]}, index=["205225_at"])
    >>> match_signature(["ESR1", "AURKA"], matrix, Naming({"205225_at": "ESR1"}))["feature"].tolist()
    ['205225_at', '']
    """
    named = naming.genes_of(matrix.index)
    feature_of = {gene: feature for feature, gene in chosen(choose_features(named, matrix)).items()}
    rows, names = [], list(names)
    # A name that is no gene of the cohort's may still be a feature's id in another spelling.
    others = [name for name in dict.fromkeys(names) if naming.gene(name)[0] not in feature_of]
    by_id = {
        name: matrix.index[at] for name, at in zip(others, find_ids(others, list(matrix.index)), strict=True) if at >= 0
    }
    for name in names:
        gene, loss = naming.gene(name)
        feature = name if name in matrix.index else feature_of.get(gene) or by_id.get(name, "")
        rows.append((name, feature, "" if feature else loss or NOT_MEASURED))
    return pd.DataFrame(rows, columns=["name", "feature", "loss"], dtype=object)
