"""What makes a patient's score doubtful although the array is sound: imputed features and outlying covariates."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import Locked
from oncostrata.analyses.scoring import weight_shares
from oncostrata.methods.quality import units
from oncostrata.study import plugins

_NEARLY_ALL = 1 - 1e-9


def imputed_weight(
    models: Mapping[str, Locked],
    measured: pd.DataFrame,
    training_profile: pd.DataFrame | None = None,
    absent: Collection[str] = (),
) -> pd.DataFrame:
    """``sample``, ``analysis``, ``features``, ``share`` and ``reason``, wherever a model's feature was not measured.

    ``measured`` is rows as read x samples. A feature is imputed where none of its replicates has a value, and the
    ``absent`` ones count for every sample. ``share`` is of the model's weight, and 1 only if no feature was measured.
    """
    rows = []
    for name, model in models.items():
        shares = weight_shares(name, model, training_profile)
        lacking = shares.index[shares.index.isin(absent)]
        gaps = ~measured[measured.index.isin(shares.index.difference(lacking))].groupby(level=0).any()
        for sample in gaps.columns if len(lacking) else gaps.columns[gaps.any()]:
            imputed = gaps.index[gaps[sample]]
            count, share = len(imputed) + len(lacking), shares.loc[imputed].sum() + shares.loc[lacking].sum()
            share = 1.0 if count == len(shares) and shares.any() else min(share, _NEARLY_ALL)
            reason = " and ".join(
                f"{verb} {len(some)} of the model's {len(shares)} features: {listed(some)} "
                f"({shares.loc[some].sum():.0%} of its weight)"
                for verb, some in (("imputed", imputed), ("took the training mean for", lacking))
                if len(some)
            )
            rows.append((str(sample), name, count, share, reason))
    kinds = {"sample": object, "analysis": object, "features": int, "share": float, "reason": object}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def worth_a_remark(imputed: pd.DataFrame) -> pd.DataFrame:
    """From `imputed_weight`: ``sample`` and ``reason`` wherever more was imputed than the analysis lets pass."""
    if blank := list(imputed.loc[imputed["share"] == 1, "sample"].unique()):
        remedy = "A score would rest on imputation alone: measure again, or leave the sample out"
        raise refuse(f"There is no value of any of the model's features for {listed(blank)}", remedy)
    unremarked = [plugins.ANALYSES[name].imputed_unremarked for name in imputed["analysis"]]
    return imputed.loc[imputed["share"] > unremarked, ["sample", "reason"]].reset_index(drop=True)


def covariate_ranges(patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    numbers = patients[list(covariates)].select_dtypes("number").astype(float)
    typical = {name: units.typical_size(numbers[name]) for name in numbers}
    ranges = pd.DataFrame({"low": numbers.min(), "high": numbers.max(), "typical": pd.Series(typical, dtype=float)})
    return ranges.reset_index(names="covariate")


def missing_covariates(patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    found = [
        (sample, f"{name} is missing, and was imputed from the other covariates")
        for name in covariates
        for sample in patients["sample"][patients[name].isna()]
    ]
    return pd.DataFrame(found, columns=["sample", "reason"], dtype=str)


def outlying_covariates(patients: pd.DataFrame, ranges: pd.DataFrame) -> pd.DataFrame:
    """Values well beyond the training range, where a score is an extrapolation. The first column names them."""
    found = []
    for name, low, high in zip(ranges.iloc[:, 0], ranges["low"], ranges["high"], strict=True):
        outside = patients[units.unusual(patients[name], low, high) & patients[name].notna()]
        for sample, value in zip(outside["sample"], outside[name], strict=True):
            found.append((sample, f"{name} is {value:g}, and was within {low:g} to {high:g} in training"))
    return pd.DataFrame(found, columns=["sample", "reason"], dtype=str)
