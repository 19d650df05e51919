"""A fitted two-stage classifier as tables and as JSON data, and back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from oncostrata.analyses.base import Locked
from oncostrata.methods.two_stage.factors import FactorScoring, score_names
from oncostrata.methods.two_stage.model import Stages, candidate_names
from oncostrata.methods.two_stage.stepwise import Regression
from oncostrata.methods.two_stage.tree import Split, Tree

_SPLIT_COLUMNS = {"node": int, "variable": object, "cut": float, "chi_square": float} | dict.fromkeys(
    ("patients", "positives", "node_below", "node_above"), int
)


def lock(genes: list[str], scoring: FactorScoring, stages: Stages, threshold: float) -> Locked:
    tree, regression = stages.tree, stages.regression
    names = score_names(scoring.coefficients.shape[1])
    return {
        "features": genes,
        "means": scoring.means.tolist(),
        "deviations": scoring.deviations.tolist(),
        "scores": names,
        "score_coefficients": scoring.coefficients.tolist(),
        "splits": [
            {"node": split.node, "score": names[split.column], "cut": split.cut, "chi_square": split.chi_square}
            for split in tree.splits
        ],
        "node_patients": list(tree.patients),
        "node_positives": list(tree.positives),
        "terms": stages.term_names(len(names)),
        "coefficients": regression.coefficients.tolist(),
        "standard_errors": regression.standard_errors.tolist(),
        "separated": regression.separated,
        "threshold": threshold,
    }


def unlock(model: Locked) -> tuple[FactorScoring, Stages]:
    names = candidate_names(len(model["scores"]))
    weights = np.array(model["score_coefficients"], float).reshape(len(model["features"]), len(model["scores"]))
    splits = (Split(s["node"], names.index(s["score"]), s["cut"], s["chi_square"]) for s in model["splits"])
    tree = Tree(tuple(splits), tuple(model["node_patients"]), tuple(model["node_positives"]))
    regression = Regression(
        tuple(names.index(term) for term in model["terms"][1:]),
        np.array(model["coefficients"]),
        np.array(model["standard_errors"]),
        model["separated"],
    )
    return FactorScoring(np.array(model["means"]), np.array(model["deviations"]), weights), Stages(tree, regression)


def tree_tables(tree: Tree, names: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The splits in the order made, and the leaves in the order of their index. ``names`` names the columns."""
    splits, rules = [], {0: list[str]()}
    for number, (node, column, cut, chi_square) in enumerate(tree.splits):
        below, above = 2 * number + 1, 2 * number + 2
        splits.append((node, names[column], cut, chi_square, tree.patients[node], tree.positives[node], below, above))
        rules[below] = [*rules[node], f"{names[column]} < {cut:.4g}"]
        rules[above] = [*rules[node], f"{names[column]} >= {cut:.4g}"]
    leaves = pd.DataFrame(
        {
            "index": np.arange(1, len(tree.leaves) + 1),
            "node": tree.leaves,
            "rule": [" and ".join(rules[leaf]) or "everyone" for leaf in tree.leaves],
            "patients": np.take(tree.patients, tree.leaves),
            "positives": np.take(tree.positives, tree.leaves),
            "share": tree.shares[tree.leaves],
        }
    )
    return pd.DataFrame(splits, columns=list(_SPLIT_COLUMNS)).astype(_SPLIT_COLUMNS), leaves


def tree_from_tables(splits: pd.DataFrame, leaves: pd.DataFrame, names: Sequence[str]) -> Tree:
    nodes = pd.concat([table[["node", "patients", "positives"]] for table in (splits, leaves)]).sort_values("node")
    return Tree(
        tuple(Split(row.node, names.index(row.variable), row.cut, row.chi_square) for row in splits.itertuples()),
        tuple(nodes["patients"].tolist()),
        tuple(nodes["positives"].tolist()),
    )


def index_column(tree: Tree, scores: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(tree.index(scores), np.full(len(scores), not tree.splits))


def coefficient_table(stages: Stages, scores: int) -> pd.DataFrame:
    """Kim's Table 3.1, with 95% Wald limits for the odds ratios."""
    coefficients, errors = stages.regression.coefficients, stages.regression.standard_errors
    wald, margin = (coefficients / errors) ** 2, ndtri(0.975) * errors
    with np.errstate(over="ignore"):
        odds_ratio, lower, upper = np.exp([coefficients, coefficients - margin, coefficients + margin])
    return pd.DataFrame(
        {
            "term": stages.term_names(scores),
            "coefficient": coefficients,
            "standard_error": errors,
            "wald_chi_square": wald,
            "p": chdtrc(1, wald),
            "odds_ratio": odds_ratio,
            "lower": lower,
            "upper": upper,
            "firth": stages.regression.separated,
        }
    )
