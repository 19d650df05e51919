"""Tests of gene sets by the score test's own draws, which keep the genes' correlation."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from oncostrata.evaluation.score_test import DRAWS, draws_generator, null_residuals, p_values
from oncostrata.methods.coexpression.dictionary import blocks
from oncostrata.methods.contributions import Adjustment, Contributions, standardise

FEWEST_GENES = 5
COLUMNS = {"gene_set": "string", "genes": int, "mean_z": float, "z": float, "p": float, "family_wise_p": float}


def gene_set_tests(
    matrix: pd.DataFrame, sets: Mapping[str, Sequence[str]], contributions: Contributions, *, seed: int
) -> pd.DataFrame:
    """`COLUMNS` for the sets that have enough rows of features x patients, the strongest first. Both p are two-sided.

    ``z`` is the mean of the genes' z over its spread in the draws, so that a set of correlated genes has no head start.
    """
    varying = matrix.index[np.ptp(matrix.to_numpy(), axis=1) > 0]
    members = {name: np.setdiff1d(varying.get_indexer(pd.Index(genes)), -1) for name, genes in sets.items()}
    members = {name: rows for name, rows in members.items() if len(rows) >= FEWEST_GENES}
    if not members:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    sizes = np.array([len(rows) for rows in members.values()])
    used, rows = np.unique(np.concatenate(list(members.values())), return_inverse=True)
    shares = csc_array((np.repeat(1 / sizes, sizes), (np.repeat(np.arange(len(sizes)), sizes), rows)))
    adjustment = Adjustment.of(contributions)
    residuals = null_residuals(adjustment, contributions, DRAWS, draws_generator(seed))
    values, means = standardise(matrix.loc[varying[used]].to_numpy(dtype=float))[0], np.zeros((len(sizes), 1 + DRAWS))
    for block in blocks(len(used)):
        means += shares[:, block] @ adjustment.z(residuals, values[block]).T
    # The observed mean has its part in the spread, as each draw has, so that all are alike under the null hypothesis.
    scaled = np.abs(means) / np.sqrt((means**2).mean(axis=1, keepdims=True)).clip(1e-12)
    columns = {
        "gene_set": list(members),
        "genes": sizes,
        "mean_z": means[:, 0],
        "z": np.sign(means[:, 0]) * scaled[:, 0],
        "p": [p_values(row[0], row[1:]) for row in scaled],
        "family_wise_p": p_values(scaled[:, 0], scaled[:, 1:].max(axis=0)),
    }
    return pd.DataFrame(columns).astype(COLUMNS).sort_values("z", key=abs, ascending=False, ignore_index=True)
