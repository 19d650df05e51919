"""Whether two arrays were printed alike: the same ids at the same positions."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.two_colour.scan import POSITION, describe
from oncostrata.methods.imputation import is_placeholder


def printed_ids(spots: pd.DataFrame) -> pd.Series:
    """The ids with every placeholder made empty: array lists of one print run spell them differently."""
    return spots["id"].mask(is_placeholder(pd.Index(spots["id"])), "")


def position_difference(expected: pd.DataFrame, found: pd.DataFrame) -> str | None:
    """How the positions of two sorted tables of spots differ, in words; None if they do not."""
    if np.array_equal(expected[POSITION], found[POSITION]):
        return None
    joined = expected[POSITION].merge(found[POSITION], how="outer", indicator="side")
    parts = [f"it has {len(found):,} spots where {len(expected):,} are expected"]
    for side, fault in (("left_only", "absent"), ("right_only", "unexpected")):
        if len(odd := joined[joined["side"] == side]):
            parts.append(f"{len(odd):,} {fault}, first {describe(odd.iloc[0])}")
    return "; ".join(parts)


def require_same_print(expected_spots: pd.DataFrame, scan_spots: pd.DataFrame, path: Path) -> None:
    """Refuse the scan at ``path`` unless its positions and ids, both sorted by position, are the expected ones."""
    remedy = "A cohort's arrays must share one print run; exclude this array"
    if difference := position_difference(expected_spots, scan_spots):
        cause = f"The scan is of another print run, or is truncated: {difference}"
        raise refuse(cause, f"{remedy} or copy the file again", file=path)
    expected, found = expected_spots["id"].to_numpy(object), scan_spots["id"].to_numpy(object)
    if np.array_equal(expected, found):
        return
    if (changed := np.flatnonzero(printed_ids(expected_spots).to_numpy() != printed_ids(scan_spots).to_numpy())).size:
        first = changed[0]
        raise refuse(
            f"The scan is of another print run: it has {found[first]!r} where {expected[first]!r} is expected "
            f"({changed.size:,} of {len(found):,} ids differ)",
            f"{remedy} or quantify it with the same array list",
            file=path,
            place=describe(scan_spots.iloc[first]),
        )
