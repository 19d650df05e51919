"""The two-stage classifier as a scikit-learn estimator."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncostrata._support.errors import InputError, Problem, listed, refuse, suggest
from oncostrata.analyses.two_stage.held_out import candidate_positions
from oncostrata.methods.cox_lasso.inputs import numbered
from oncostrata.methods.design import Design
from oncostrata.methods.two_stage.model import fit_two_stage, require_classes
from oncostrata.methods.two_stage.settings import TwoStageSettings

_DEFAULTS = TwoStageSettings()
_MEASURES = ("copy_number", "expression")


@dataclass(repr=False, eq=False, kw_only=True)
class TwoStageClassifier(ClassifierMixin, BaseEstimator):
    """Kim's (2011) classifier: gene selection, factor scores, a tree index and stepwise logistic regression.

    ``X`` is patients x genes, log2, with nothing missing; ``y`` has two classes, of which the one that sorts last is
    positive. Every step is inside `fit`, so scikit-learn's cross-validation refits them all.

    After `fit`: ``genes_`` (the selected columns' positions), ``coefficients_`` (the regression's, by term), and
    ``model_``, with every step's parameters.

    Parameters
    ----------
    measures : str
        Alterations are counted from zero for "copy_number", and from each gene's training median for "expression".
    reproducibility_filter, alteration, alterations, cutoff_share, cutoff_counts, significance, control_prefix
        Gene selection. These and the rest are as under ``train.two_stage`` in a cohort file.
    explained_variance, min_eigenvalue, varimax_tolerance
        The factor scores.
    min_leaf, min_leaves, max_leaves, leaf_tolerance, entry_p, removal_p, threshold
        The tree, the stepwise regression, and the probability above which `predict` gives the positive class.

    Examples
    --------
    >>> from oncostrata.simulation.gastric import simulate_gastric
    >>> truth = simulate_gastric(patients=40, clones=200)
    >>> TwoStageClassifier().fit(truth.matrix.T, truth.labels).predict_proba(truth.matrix.T).shape
    (40, 2)
    """

    measures: Literal["copy_number", "expression"] = "copy_number"
    reproducibility_filter: bool = _DEFAULTS.reproducibility_filter
    alteration: float = _DEFAULTS.alteration
    cutoff_share: float = _DEFAULTS.cutoff_share
    cutoff_counts: tuple[int, int] | None = _DEFAULTS.cutoff_counts
    significance: float = _DEFAULTS.significance
    explained_variance: float = _DEFAULTS.explained_variance
    min_eigenvalue: float = _DEFAULTS.min_eigenvalue
    varimax_tolerance: float = _DEFAULTS.varimax_tolerance
    min_leaf: int = _DEFAULTS.min_leaf
    min_leaves: int = _DEFAULTS.min_leaves
    max_leaves: int = _DEFAULTS.max_leaves
    leaf_tolerance: int = _DEFAULTS.leaf_tolerance
    entry_p: float = _DEFAULTS.entry_p
    removal_p: float = _DEFAULTS.removal_p
    threshold: float = _DEFAULTS.threshold
    alterations: Literal["auto", "pooled", "by_direction"] = _DEFAULTS.alterations
    control_prefix: str = _DEFAULTS.control_prefix

    def fit(self, X: ArrayLike, y: ArrayLike, batch: ArrayLike | None = None) -> Self:
        """With ``batch``, a label for each patient, each batch's own level is first taken out of every gene."""
        settings = self._settings()
        values, classes = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(classes)
        self.classes_ = np.unique(classes)
        if len(self.classes_) > 2:
            raise refuse(
                f"Only binary classification is supported. The label has {listed(self.classes_)}",
                "Merge them into two classes",
            )
        labels = classes == self.classes_[-1]
        require_classes(labels, settings, fewest=2)
        if batch is not None:
            values = Design(values[:, :0], numbered("batch", batch, len(values))).within_batches(values)
        features = pd.Index(getattr(self, "feature_names_in_", range(values.shape[1])))
        usable = candidate_positions(features, settings.control_prefix)
        model = fit_two_stage(values.take(usable, axis=1), labels, settings)
        self.model_ = replace(model, genes=usable[model.genes])
        self.genes_ = self.model_.genes
        names = self.model_.stages.term_names(self.model_.scoring.coefficients.shape[1])
        self.coefficients_ = pd.Series(self.model_.stages.regression.coefficients, index=names, name="coefficient")
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Patients x ``classes_``: the probability of each class."""
        scores = self.alteration_scores(X)
        probability = self.model_.stages.probability(scores)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each patient's class: the positive one where its probability is above ``threshold``."""
        positive = self.predict_proba(X)[:, 1] > self.threshold
        return self.classes_[positive.astype(int)]

    def alteration_scores(self, X: ArrayLike) -> np.ndarray:
        """Patients x scores (GAS1, GAS2, ...)."""
        check_is_fitted(self, "model_")
        return self.model_.scores(validate_data(self, X, dtype=np.float64, reset=False))

    def tree_index(self, X: ArrayLike) -> np.ndarray:
        """Each patient's leaf, from 1 for the lowest risk; 1 for everyone if the tree did not split."""
        scores = self.alteration_scores(X)
        return self.model_.stages.tree.index(scores)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        # It looks for alterations of log ratios, and finds none in scikit-learn's standardised test data.
        tags.classifier_tags.poor_score = True
        return tags

    def _settings(self) -> TwoStageSettings:
        parameters: dict[str, Any] = self.get_params()
        measures = parameters.pop("measures")
        if measures not in _MEASURES:
            raise refuse(f"{measures!r} is not known", suggest(str(measures), _MEASURES), place="measures")
        try:
            return TwoStageSettings(**parameters).measuring(measures)
        except ValidationError as error:
            problems = (Problem(each["msg"], place=".".join(map(str, each["loc"]))) for each in error.errors())
            raise InputError(*problems) from None
