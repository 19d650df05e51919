"""Steps 1 to 7 in a chain: from genes to a probability, however little the genes offer."""

from dataclasses import dataclass

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.methods.two_stage.factors import FactorScoring, fit_factors, score_names
from oncostrata.methods.two_stage.genes import select_genes
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.methods.two_stage.stepwise import Regression, fit_stepwise
from oncostrata.methods.two_stage.tree import Tree, fit_tree


@dataclass(frozen=True)
class Stages:
    """The tree and the regression. The regression's candidates are the scores and, if the tree split, its index."""

    tree: Tree
    regression: Regression

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return self.regression.probability(with_index(scores, self.tree))

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        return self.regression.log_odds(with_index(scores, self.tree))

    def term_names(self, scores: int) -> list[str]:
        names = candidate_names(scores)
        return ["intercept", *(names[column] for column in self.regression.columns)]


@dataclass(frozen=True)
class TwoStageModel:
    genes: np.ndarray
    """The columns of the training matrix that the scores are made from."""
    scoring: FactorScoring
    stages: Stages

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.scoring.scores(values[:, self.genes])

    def probability(self, values: np.ndarray) -> np.ndarray:
        return self.stages.probability(self.scores(values))


def candidate_names(scores: int) -> list[str]:
    return [*score_names(scores), "index"]


def with_index(scores: np.ndarray, tree: Tree) -> np.ndarray:
    return np.column_stack([scores, tree.index(scores)]) if tree.splits else scores


def fit_stages(scores: np.ndarray, labels: np.ndarray, settings: TwoStageSettings) -> Stages:
    tree, _ = fit_tree(scores, labels, settings)
    return Stages(tree, fit_stepwise(with_index(scores, tree), labels, settings))


def fit_two_stage(values: np.ndarray, labels: np.ndarray, settings: TwoStageSettings) -> TwoStageModel:
    """Fit every step on ``values`` (patients x genes), with at least two patients in each class.

    With no gene there is no score, no split and no term, which leaves the training prevalence.
    """
    genes = select_genes(values, labels, settings)
    scoring = fit_factors(values[:, genes], settings).scoring
    return TwoStageModel(genes, scoring, fit_stages(scoring.scores(values[:, genes]), labels, settings))


def require_classes(labels: np.ndarray, settings: TwoStageSettings, *, fewest: int) -> None:
    """Refuse a class that could not fill a leaf, or has under ``fewest`` patients whatever the leaves."""
    sizes = {"negative": int(np.count_nonzero(~labels)), "positive": int(np.count_nonzero(labels))}
    name = min(sizes, key=sizes.__getitem__)
    if not sizes[name]:
        raise refuse(
            f"The label has only one class: none of the {len(labels)} patients is {name}",
            "Check the values declared as positive and negative, and which patients are left out",
        )
    if sizes[name] < max(settings.min_leaf, fewest):
        remedy = "Add patients or divide the label differently"
        raise refuse(
            f"The {name} class is too small for the tree: it has {sizes[name]} of the {len(labels)} patients, and "
            f"needs at least {max(settings.min_leaf, fewest)}",
            f"{remedy}, or lower min_leaf" if sizes[name] >= fewest else remedy,
        )
