"""Whom a classifier predicts to be positive, for a report's first screen."""

import pandas as pd

from oncostrata.reports.kit import share_of


def label_name(table: pd.DataFrame) -> str:
    """The cohort's name for its positive class, if it has one, from a table of its report."""
    return table["endpoint"].iloc[0] if "endpoint" in table else ""


def positive_class(name: str) -> str:
    return name or "the positive class"


def predicted_positive(patients: pd.DataFrame, threshold: float, name: str, *, training: bool) -> str:
    """From each patient's ``label`` and what was ``predicted`` without it."""
    predicted, label = (patients[column].to_numpy(dtype=bool) for column in ("predicted", "label"))
    sentence = (
        f"{'Held out' if training else 'By the locked model'}, {share_of(predicted.sum(), len(predicted))} are "
        f"predicted {f'to have {name}' if name else 'positive'}, at a threshold probability of {threshold:g}."
    )
    if predicted.all() or not predicted.any():
        return sentence
    among_them, among_the_rest = label[predicted].mean(), label[~predicted].mean()
    truly = "had it" if name else "are truly positive"
    return f"{sentence} Of them {among_them:.0%} {truly}, against {among_the_rest:.0%} of the rest."
