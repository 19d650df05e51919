"""Step 8, continued: the simpler methods and the other cut-offs, each refitted in the classifier's own folds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.two_stage.resampling import Resampling
from oncostrata.methods.folds import stratified_folds
from oncostrata.methods.outcomes import Labels
from oncostrata.methods.penalised import fit_penalised
from oncostrata.methods.two_stage.factors import fit_factors
from oncostrata.methods.two_stage.genes import frequency_cutoffs, select_genes
from oncostrata.methods.two_stage.model import TwoStageModel, fit_two_stage
from oncostrata.methods.two_stage.stepwise import fit_stepwise
from oncostrata.methods.two_stage.tree import grow_tree

_LASSO_GRID = np.geomspace(1, 0.05, 20)


@dataclass(frozen=True)
class Comparison:
    """One fold's model, and what each method says of the patients held out."""

    model: TwoStageModel
    index: np.ndarray
    probabilities: dict[str, np.ndarray]


def compare_methods(held: np.ndarray, training: Resampling) -> Comparison:
    settings = training.settings
    (values, labels), new = training.without(held), training.values[held]
    model = fit_two_stage(values, labels, settings)
    scores, new_scores = model.scores(values), model.scores(new)
    on_genes = grow_tree(values[:, model.genes], labels, min_leaf=settings.min_leaf)
    probabilities = {
        "refitted": model.stages.probability(new_scores),
        "tree": model.stages.tree.probability(new_scores),
        "cart_scores": grow_tree(scores, labels, min_leaf=settings.min_leaf).probability(new_scores),
        "cart_genes": on_genes.probability(new[:, model.genes]),
        "logistic": fit_stepwise(scores, labels, settings).probability(new_scores),
        "lasso": lasso_probability(values, labels, new, folds=settings.lasso_folds, seed=training.seed),
    }
    return Comparison(model, model.stages.tree.index(new_scores), probabilities)


def lasso_probability(values: np.ndarray, labels: np.ndarray, new: np.ndarray, *, folds: int, seed: int) -> np.ndarray:
    """The usual alternative, tuned inside each fold. So that it costs no more than the rest, its grid is coarse."""
    spreads = values.std(axis=0)
    largest = np.abs((labels - labels.mean()) @ values / np.where(spreads > 1e-12, spreads, np.inf)).max() / len(labels)
    fit = fit_penalised(
        values,
        Labels(labels, values[:, :0]),
        penalty="lasso",
        folds=stratified_folds(labels, folds, np.random.default_rng([seed, 2])),
        lambdas=largest * _LASSO_GRID,
        executor=SERIAL,
    )
    return expit(fit.intercept + new @ fit.features)


def sweep_points(training: Resampling) -> list[tuple[int, bool]]:
    """Each shift of the cut-offs that leaves both at one or more, without and with the reproducibility filter."""
    steps = training.settings.sweep_steps
    lowest = max(-steps, 1 - min(frequency_cutoffs(training.labels, training.settings)))
    return [(shift, filtered) for shift in range(lowest, steps + 1) for filtered in (False, True)]


def sweep_cutoffs(held: np.ndarray, training: Resampling) -> np.ndarray:
    """Held-out patients x `sweep_points`: probabilities from the regression on the scores alone (Kim's Table 2.2)."""
    (values, labels), new = training.without(held), training.values[held]
    by_genes: dict[bytes, np.ndarray] = {}
    columns = []
    for shift, filtered in sweep_points(training):
        settings = training.settings.model_copy(update={"reproducibility_filter": filtered})
        genes = select_genes(values, labels, settings, shift)
        if genes.tobytes() not in by_genes:
            scoring = fit_factors(values[:, genes], settings).scoring
            regression = fit_stepwise(scoring.scores(values[:, genes]), labels, settings)
            by_genes[genes.tobytes()] = regression.probability(scoring.scores(new[:, genes]))
        columns.append(by_genes[genes.tobytes()])
    return np.column_stack(columns)
