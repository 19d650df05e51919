"""The training cohort's verdict by the score test, for any outcome, and the tables that store it."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from oncostrata._support.parallel import one_blas_thread
from oncostrata.evaluation.linear import HeldOut, LinearScheme, held_out_effect
from oncostrata.evaluation.score_test import ScoreTest, score_test
from oncostrata.methods.coexpression import build_dictionary, coexpressed_groups, feature_contributions
from oncostrata.methods.coexpression.dictionary import Dictionary
from oncostrata.methods.effect import Effect
from oncostrata.methods.outcomes import Outcome

GROUPED_FEATURES = 500
"""How many features, those of largest abs(z), are arranged in groups. The rest would mostly be groups of noise."""


@dataclass(frozen=True)
class DiscoveryResult:
    test: ScoreTest
    held_out: HeldOut
    effect: Effect
    """Per standard deviation of the held-out feature score, averaged over the draws of the folds in which it is
    estimable. The folds share patients, so its interval is too narrow, and its Wald p is invalid."""
    right_way: bool

    @property
    def p(self) -> float:
        """The score test's, or 1 unless the held-out effect points the right way."""
        return self.test.p if self.right_way else 1.0


def score_test_of(
    features: np.ndarray | Dictionary, outcome: Outcome, *, seed: int, executor: Executor | None
) -> ScoreTest:
    dictionary = build_dictionary(features, executor=executor)
    with one_blas_thread(executor):
        contributions = feature_contributions(dictionary, outcome, seed=seed)
    return score_test(dictionary, contributions, seed=seed, executor=executor)


def discover(
    features: np.ndarray, outcome: Outcome, scheme: LinearScheme, *, seed: int, executor: Executor | None = None
) -> DiscoveryResult:
    """The score test and the nested cross-validation, for patients x the kept ``features``."""
    prepared: np.ndarray | Dictionary = scheme.learner.prepared(features, executor)
    test = score_test_of(prepared, outcome, seed=seed, executor=executor)
    with one_blas_thread(executor):
        held_out = scheme.held_out(prepared, outcome, seed=seed, executor=executor)
    effect = held_out_effect(held_out.effects)
    if effect.z > 0 and outcome.effect(features[:, np.abs(test.z).argmax()]).infinite:
        effect = replace(effect, infinite=True)
    return DiscoveryResult(test, held_out, effect, right_way=effect.z > 0)


def discovery_tables(name: str, discovery: DiscoveryResult, matrix: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """``<name>_score_test``, ``<name>_score_draws`` and ``<name>_genes``, for the kept features x samples."""
    test, held_out = discovery.test, discovery.held_out
    summary = {
        "p": discovery.p,
        "score_test_p": test.p,
        "refined": test.refined,
        "statistic": test.statistic,
        "right_way": discovery.right_way,
        "effect": discovery.effect.coefficient,
        "standard_error": discovery.effect.standard_error,
        "infinite": discovery.effect.infinite,
        "folds": held_out.folds,
        "empty_folds": held_out.empty_folds,
        "failed_folds": held_out.failed_folds,
    }
    order = np.argsort(-np.abs(test.z), kind="stable")
    groups = coexpressed_groups(matrix.iloc[order[:GROUPED_FEATURES]].to_numpy(dtype=float).T) + 1
    genes = {
        "feature": matrix.index.astype(str)[order],
        "z": test.z[order],
        "family_wise_p": test.family_wise_p[order],
        "group": pd.Series(groups, dtype="Int64").reindex(range(len(order))),
        "selection_share": held_out.selection_share[order],
    }
    return {
        f"{name}_score_test": pd.DataFrame([summary]),
        f"{name}_score_draws": pd.DataFrame({"draw": np.arange(len(test.draws)) + 1, "statistic": test.draws}),
        f"{name}_genes": pd.DataFrame(genes),
    }


@dataclass(frozen=True)
class StoredDiscovery:
    """What `discovery_tables` stored, for the verdict and the report."""

    p: float
    """The verdict's."""
    score_test_p: float
    refined: bool
    statistic: float
    right_way: bool
    effect: Effect
    folds: int
    empty_folds: int
    failed_folds: int
    draws: np.ndarray
    genes: pd.DataFrame
    """``feature``, ``z``, ``family_wise_p``, ``group`` (from 1, or missing) and ``selection_share`` (of the folds), in
    order of falling abs(z)."""

    @classmethod
    def read(cls, name: str, tables: Mapping[str, pd.DataFrame]) -> Self:
        """From tables keyed ``<asset>/<table>``."""
        prefix = f"cross_validation/{name}"
        summary = {str(key): value for key, value in tables[f"{prefix}_score_test"].to_dict("records")[0].items()}
        effect = Effect(summary.pop("effect"), summary.pop("standard_error"), infinite=summary.pop("infinite"))
        draws = tables[f"{prefix}_score_draws"]["statistic"].to_numpy()
        return cls(**summary, effect=effect, draws=draws, genes=tables[f"{prefix}_genes"])
