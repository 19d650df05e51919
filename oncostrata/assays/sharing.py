"""Which features a cohort measures, and which of a training cohort's are among them."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from oncostrata.assays.base import Inspection
from oncostrata.formats.genes.ids import find_ids
from oncostrata.genes.naming import Naming
from oncostrata.methods.imputation import is_placeholder
from oncostrata.study.settings.data import DataSpec


def measured_in(found: Inspection, data: DataSpec, path_of: Callable[[str], Path]) -> pd.DataFrame:
    """``feature``, ``gene`` and ``loss``, as in `Naming.genes_of`; without `features: genes`, an id is its own gene.

    Of a table's values only the gaps count: a row that ``max_missing`` would drop is not measured.
    """
    features = pd.Index(found.features, dtype=object)
    if (gaps := found.without_values().gaps) is not None:
        features = gaps.index[gaps <= data.max_missing]
    ids = sorted(set(features[~is_placeholder(features)]))
    if data.features == "genes":
        return Naming.of(data, path_of).genes_of(ids)
    return pd.DataFrame({"feature": ids, "gene": ids, "loss": ""}, dtype=object)


def is_shared(ours: pd.DataFrame, training: DataSpec, theirs: pd.DataFrame, other: DataSpec) -> pd.Series:
    """For each ``feature`` and ``gene`` of a training cohort, whether the other cohort's `measured_in` has it."""
    column = "feature" if other.on_platform_of(training) else "gene"
    wanted = pd.Index(ours[column].unique())
    return ours[column].isin(wanted[find_ids(list(wanted), sorted(set(theirs[column]) - {""})) >= 0])
