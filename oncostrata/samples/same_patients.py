"""Tells by their ids and rows that two cohorts have the same patients, where their values cannot show it."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from oncostrata.clinical.barcodes import patient_of
from oncostrata.methods.quality.identical_rows import shared_rows
from oncostrata.study.settings.clinical import DESIGN_COLUMNS

_MOST_CHANCE = 0.001
_TIMES_CHANCE = 4
_NEARLY_ALL = 0.9
_SAME_YEARS = 0.05
"""One sheet may give in whole months what the other gives in days."""


def same_patients(ours: pd.DataFrame, theirs: pd.DataFrame) -> list[str]:
    """Of two clinical tables, whose samples may have been measured on different platforms.

    If the rows of equal ids agree beyond chance, both sheets use one numbering. Then every id in both is one patient,
    even where a sheet has rounded an age or updated a follow-up. Under other ids, the rows themselves must be equal.
    """
    first, second = (
        table.drop(columns=DESIGN_COLUMNS, errors="ignore")
        .assign(sample=table["sample"].map(patient_of))
        .drop_duplicates("sample")
        .set_index("sample")
        for table in (ours, theirs)
    )
    ids = first.index.intersection(second.index)
    categories = [table.select_dtypes(exclude="floating") for table in (first, second)]
    alike = same_rows(first, second, coarse=True) or same_rows(*categories, coarse=True) or _same_times(first, second)
    found = list(ids) if alike else []
    found += renamed_rows(first.drop(index=found), second.drop(index=found))
    return list(ours.loc[ours["sample"].map(patient_of).isin(found), "sample"])


def same_rows(ours: pd.DataFrame, theirs: pd.DataFrame, *, coarse: bool = False) -> list[str]:
    """The ids, which are the tables' index, that have the same row in both, unless chance explains them.

    Two trials may each number their patients from 1, and with a few coarse columns some of those rows then agree.
    A ``coarse`` row may be no more than a class, and then even the agreement of all can come from the sheets' order.
    """
    columns, ids = ours.columns.intersection(theirs.columns), ours.index.intersection(theirs.index)
    if ids.empty or columns.empty:
        return []
    first, second = (table[columns].astype(object).map(_as_text).agg("\t".join, axis=1) for table in (ours, theirs))
    same = list(ids[first[ids] == second[ids]])
    if not same or (len(same) == len(ids) and not coarse):
        return same
    alike = first.value_counts().mul(second.value_counts()).sum()
    neighbours = np.sum(first[ids].to_numpy()[1:] == second[ids].to_numpy()[:-1]) if coarse else 0
    return same if _beyond_chance(len(same), len(ids), alike, len(first) * len(second), neighbours) else []


def renamed_rows(ours: pd.DataFrame, theirs: pd.DataFrame) -> list[str]:
    """Our ids, which are the table's index, whose rows are theirs too under any id, unless chance explains them."""
    columns = list(ours.columns.intersection(theirs.columns))
    found: list[str] = []
    first, second = (_rounded(table[columns]) for table in (ours, theirs))
    # The follow-up alone shows those whose other values one sheet has rounded or recoded.
    for compared in filter(None, (columns, [name for name in columns if name == "time_years"])):
        rest = first.drop(index=found)
        found += list(rest.index[shared_rows(rest[compared], second[compared])])
    return found


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**table.select_dtypes("floating").map(_as_text, na_action="ignore").astype(float))


def _same_times(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    if "time_years" not in ours.columns.intersection(theirs.columns):
        return False
    ids = ours["time_years"].dropna().index.intersection(theirs["time_years"].dropna().index)
    first, second = (table.loc[ids, "time_years"].to_numpy(dtype=float) for table in (ours, theirs))
    same, neighbours = (np.sum(np.abs(gaps) <= _SAME_YEARS) for gaps in (first - second, first[1:] - second[:-1]))
    ordered = np.sort(second)
    alike = np.sum(ordered.searchsorted(first + _SAME_YEARS, "right") - ordered.searchsorted(first - _SAME_YEARS))
    return _beyond_chance(int(same), len(ids), int(alike), len(ids) ** 2, int(neighbours))


def _beyond_chance(same: int, ids: int, alike: int, pairs: int, neighbours: int) -> bool:
    """Of ``ids`` in both, ``same`` agree, and ``neighbours`` agree with the one before. Of all ``pairs``, ``alike``."""
    # The chance is that of two patients with different ids; one more pair keeps it above zero.
    chance = max((alike - same + 1) / (pairs - ids + 1), neighbours / max(ids - 1, 1))
    # Sheets that are sorted alike agree somewhat more often than that, so the excess must also be large.
    large = same >= min(_TIMES_CHANCE * chance, _NEARLY_ALL) * ids
    return bool(large and bdtrc(same - 1, ids, chance) < _MOST_CHANCE)


def _as_text(value: object) -> str:
    """A time that was converted from another unit differs in its last digits."""
    return f"{value:.5g}" if isinstance(value, float) else str(value)
