"""How much of a model a cohort measures, and what stands in for the rest."""

from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import Locked
from oncostrata.analyses.scoring import model_features, weight_shares

ROUNDING = 1e-9
"""Shares of a weight are sums, so one that equals a limit can miss it by this much."""


def absent_features(models: Mapping[str, Locked], present: Iterable[str], profile: pd.DataFrame) -> pd.DataFrame:
    """``analysis``, ``feature``, its ``share`` of the absolute standardised weight, and its ``training_mean``."""
    rows, means, present = [], profile.set_index("feature")["mean"], set(present)
    for name, model in models.items():
        lacking = [feature for feature in model_features({name: model}) if feature not in present]
        shares = weight_shares(name, model, profile).reindex(lacking, fill_value=0.0)
        heaviest = shares.sort_values(ascending=False, kind="stable")
        rows += [(name, feature, share, means[feature]) for feature, share in heaviest.items()]
    kinds = {"analysis": object, "feature": object, "share": float, "training_mean": float}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def coverage_table(models: Mapping[str, Locked], absent: pd.DataFrame) -> pd.DataFrame:
    """``analysis``, its ``features``, how many are ``absent``, and ``coverage``: the share of weight on the others."""
    rows = []
    for name, model in models.items():
        shares = absent.loc[absent["analysis"] == name, "share"]
        rows.append((name, len(model_features({name: model})), len(shares), max(1.0 - shares.sum(), 0.0)))
    return pd.DataFrame(rows, columns=["analysis", "features", "absent", "coverage"])


def require_coverage(
    models: Mapping[str, Locked],
    matrix: pd.DataFrame,
    profile: pd.DataFrame,
    min_coverage: float,
    constant: Collection[str] = (),
) -> pd.DataFrame:
    """`absent_features`, unless they carry too much weight. With a limit of 1 even one without weight is too many.

    The ``constant`` features count as absent.
    """
    absent = absent_features(models, matrix.index.difference(list(constant)), profile)
    if absent.empty:
        return absent
    table = coverage_table(models, absent).query("absent > 0")
    name, features, count, coverage = table.loc[table["coverage"].idxmin()]
    if min_coverage == 1 or coverage < max(min_coverage - ROUNDING, ROUNDING):
        lacking = absent.loc[absent["analysis"] == name, "feature"]
        filled = f". These have one value in every sample, so were not measured: {listed(constant)}" if constant else ""
        raise refuse(
            f"The data lacks {count} of the model's {features} features: {listed(lacking)}. It measures {coverage:.1%} "
            f"of the weight of the {name} model, and `min_coverage` is {min_coverage:g}{filled}",
            "Restore their values or write NA for them, and train on the features that both cohorts have, with "
            "`shared_with`; or lower `min_coverage`"
            if constant
            else "Train on the features that both cohorts have, with `shared_with`, or lower `min_coverage`. Across "
            "platforms, set `features: genes`",
        )
    return absent


def completed(matrix: pd.DataFrame, absent: pd.DataFrame) -> pd.DataFrame:
    """The matrix with a row at the training mean for each of `absent_features`."""
    if absent.empty:
        return matrix
    means = absent.drop_duplicates("feature").set_index("feature")["training_mean"]
    return pd.concat([matrix, pd.DataFrame(dict.fromkeys(matrix.columns, means))])
