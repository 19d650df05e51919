"""The tables that a referee asks for: each term alone and beside the others, and the feature score in subgroups."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from oncostrata.evaluation.linear import held_out_effect
from oncostrata.evaluation.multiplicity import holm
from oncostrata.methods.design import indicators
from oncostrata.methods.effect import Effect
from oncostrata.methods.outcomes import Outcome

FEATURE_SCORE = "feature score"
_NUMBERS = ["effect", "lower", "upper"]
_FEWEST_EVENTS = 5
"""In a subgroup, for its effect to be estimated."""


def regression_table(score: np.ndarray, outcome: Outcome, terms: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Log ratios and two-sided Wald p-values by ``term`` and ``model``, for the covariates as straight lines.

    ``terms`` has those of each covariate. A category's levels are fitted together in its univariable model too.
    """
    columns, groups = outcome.design.straight().clinical, list(terms)
    if np.ptp(score) > 0:
        columns, groups = np.column_stack([columns, score]), [*groups, [FEATURE_SCORE]]
    names, owners = (
        np.array([term for group in groups for term in group]),
        np.repeat(range(len(groups)), [*map(len, groups)]),
    )
    models = [("univariable", owners == number) for number in np.unique(owners)] + [("multivariable", owners >= 0)]
    rows = []
    for model, own in models if len(names) else ():
        fit = outcome.regress(columns[:, own])
        for term, effect in zip(names[own], map(Effect, fit.coefficients, fit.standard_errors), strict=True):
            rows.append((str(term), model, effect.estimate, effect.lower, effect.upper, effect.two_sided_p))
    table = pd.DataFrame(rows, columns=["term", "model", *_NUMBERS, "p"])
    return table.astype({"term": "string", "model": "string"} | dict.fromkeys([*_NUMBERS, "p"], float))


def subgroup_table(score: np.ndarray, outcome: Outcome, groupings: pd.DataFrame) -> pd.DataFrame:
    """The score's effect beside the covariates in each level of each column, and whether it differs between them."""
    rows = [row for name in groupings if np.ptp(score) > 0 for row in _subgroups(score, outcome, groupings[name])]
    table = pd.DataFrame(rows, columns=["covariate", "level", "patients", *_NUMBERS, "interaction_p"])
    tests = table.drop_duplicates("covariate").dropna(subset="interaction_p")
    adjusted = dict(zip(tests["covariate"], holm(tests["interaction_p"].to_numpy(dtype=float)), strict=True))
    numbers = dict.fromkeys([*_NUMBERS, "interaction_p", "family_wise_p"], float)
    table = table.assign(family_wise_p=table["covariate"].map(adjusted))
    return table.astype({"covariate": "string", "level": "string", "patients": int} | numbers)


def _subgroups(score: np.ndarray, outcome: Outcome, column: pd.Series) -> Iterator[tuple[object, ...]]:
    levels = _levels(column)
    if len(levels.cat.categories) < 2:
        return
    codes = levels.cat.codes.to_numpy()
    interaction_p = _interaction_p(score, outcome, codes)
    for code, level in enumerate(levels.cat.categories):
        own = outcome.with_design(outcome.design.straight()).take(codes == code)
        effect = own.effect(score[codes == code]) if own.events >= _FEWEST_EVENTS else Effect(np.nan, np.nan)
        # A ratio of thousands says only that the score nearly separates the outcomes here.
        effect = held_out_effect([effect])
        yield (
            column.name,
            str(level),
            own.design.patient_count,
            effect.estimate,
            effect.lower,
            effect.upper,
            interaction_p,
        )


def _levels(column: pd.Series) -> pd.Series:
    """A number of more than a few values is cut at its median."""
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > 4:
        median = column.median()
        names = [f"up to {median:g}", f"over {median:g}"]
        column = pd.Series(pd.Categorical.from_codes((column > median).astype(int), pd.Index(names)))
    elif pd.api.types.is_numeric_dtype(column):
        column = column.astype("category").cat.rename_categories("{:g}".format)
    return column.astype("category").cat.remove_unused_categories()


def _interaction_p(score: np.ndarray, outcome: Outcome, codes: np.ndarray) -> float:
    """By likelihood ratio. The levels have effects of their own in both models, as has all else that goes with them."""
    levels, nothing = indicators(codes), np.empty((len(score), 0))
    by_level = [outcome.columns(score * level, nothing) for level in levels.T]
    narrower = np.hstack(
        [outcome.columns(score, np.hstack([outcome.clinical, levels])), *(each[:, 1:] for each in by_level)]
    )
    wider = np.hstack([narrower, *(each[:, :1] for each in by_level)])
    return float(chdtrc(levels.shape[1], outcome.deviance_between(wider, narrower))) if outcome.comparable else np.nan
