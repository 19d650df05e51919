"""The two-stage classifier as an `Analysis`, with two steps of its own: `gas_factors` and `decision_tree_index`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncostrata._support.errors import refuse
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.two_stage.evaluation import evaluate
from oncostrata.analyses.two_stage.held_out import candidates, cross_validate, training_of
from oncostrata.analyses.two_stage.locked import (
    coefficient_table,
    index_column,
    lock,
    tree_from_tables,
    tree_tables,
)
from oncostrata.analyses.two_stage.scoring import features, gene_values, predict, weights
from oncostrata.methods.outcomes import Labels
from oncostrata.methods.two_stage.factors import FactorScoring, fit_factors, score_names
from oncostrata.methods.two_stage.genes import Alterations, Moments, frequency_cutoffs
from oncostrata.methods.two_stage.model import Stages, candidate_names, require_classes, with_index
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.methods.two_stage.stepwise import fit_stepwise
from oncostrata.methods.two_stage.tree import fit_tree, grow_tree

__all__ = [
    "cross_validate",
    "decision_tree_index",
    "eligible",
    "evaluate",
    "features",
    "filter_features",
    "fit",
    "gas_factors",
    "planning_data",
    "predict",
    "weights",
]

# Even with two folds, each must keep two patients of a class for Welch's test.
_SMALLEST_CLASS = 4


def eligible(
    patients: pd.DataFrame, covariates: tuple[str, ...], settings: TwoStageSettings, *, training: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Patients with a label. The classifier uses no covariate, so a missing one excludes nobody."""
    if "label" not in patients:
        raise refuse("The two-stage classifier needs a label", "Declare clinical.label in the cohort file")
    known = patients["label"].notna()
    if not known.any():
        raise refuse("No patient with an array has a label", "Check clinical.label, missing and only")
    if training:
        require_classes(patients.loc[known, "label"].to_numpy(bool), settings, fewest=_SMALLEST_CLASS)
    excluded = patients.loc[~known, ["sample"]].assign(reason="missing label")
    return patients[known].reset_index(drop=True), excluded.reset_index(drop=True)


def filter_features(data: CohortData, settings: TwoStageSettings) -> Tables:
    """Steps 1 to 3 for every feature, and a row that sums them up."""
    training = training_of(data, settings)
    reproducibility = Moments.of(training.values, training.labels).reproducibility()
    # The chip's controls keep their rows, and never pass the first step.
    reproducible = np.zeros(len(data.matrix), dtype=bool)
    reproducible[candidates(data, settings)] = reproducibility.kept | (not settings.reproducibility_filter)
    values = np.array(data.within_batches().to_numpy().T, dtype=np.float64, order="C")
    moments = Moments.of(values, training.labels)
    alterations = Alterations.of(values, training.labels, training.settings)
    cutoffs = frequency_cutoffs(training.labels, settings)
    frequent = alterations.frequent_in_one(cutoffs)
    informative = reproducible & frequent.any(axis=0)
    t = moments.welch_t()
    p = moments.welch_p(t, slice(None))
    table = pd.DataFrame(
        {
            "feature": data.matrix.index,
            "variance": moments.pooled()[1],
            "reproducible": reproducible,
            "baseline": alterations.baseline,
            "gains": alterations.gains,
            "losses": alterations.losses,
            "altered_negative": alterations.by_class[0],
            "altered_positive": alterations.by_class[1],
            "frequent_in": np.select([frequent.all(axis=0), *frequent], ["both", "negative", "positive"], ""),
            "informative": informative,
            "difference": moments.difference,
            "t": t,
            "p": p,
            "kept": informative & (p < settings.significance),
        }
    )
    if alterations.by_direction is not None:
        names = ["gains_negative", "gains_positive", "losses_negative", "losses_positive"]
        table[names] = alterations.by_direction.reshape(len(names), -1).T
    summary = {
        "features": len(table),
        **{step: int(table[step].sum()) for step in ("reproducible", "informative", "kept")},
        "reproducibility_before": reproducibility.before,
        "reproducibility_after": reproducibility.after if settings.reproducibility_filter else reproducibility.before,
        "cutoff_negative": cutoffs[0],
        "cutoff_positive": cutoffs[1],
        "baseline": training.settings.baseline,
        "alterations": training.settings.alterations,
    }
    return {"two_stage": table, "two_stage_summary": pd.DataFrame([summary])}


def planning_data(data: CohortData, settings: TwoStageSettings) -> tuple[np.ndarray, Labels]:
    """Patients x the genes that pass the reproducibility filter, the one step that is blind to the label."""
    training = training_of(data, settings)
    kept = Moments.of(training.values, training.labels).reproducibility().kept | (not settings.reproducibility_filter)
    return training.values[:, kept], Labels(training.labels, training.design)


def gas_factors(data: CohortData, settings: TwoStageSettings, upstream: Mapping[str, pd.DataFrame]) -> Tables:
    """Step 4, on the features that were kept."""
    filtered = upstream["filtered_features/two_stage"]
    genes = filtered.loc[filtered["kept"], ["feature"]].reset_index(drop=True)
    values = gene_values(data.within_batches(), genes["feature"].tolist())
    with threadpool_limits(1):  # or the last bits, and with them the stored hashes, depend on the number of cores
        factors = fit_factors(values, settings)
    scoring, eigenvalues = factors.scoring, factors.eigenvalues
    names = score_names(factors.loadings.shape[1])
    rotated = np.full(len(eigenvalues), np.nan)
    rotated[: len(names)] = (factors.loadings**2).sum(axis=0)
    standardisation = genes.assign(mean=scoring.means, deviation=scoring.deviations)
    return {
        "loadings": genes.join(pd.DataFrame(factors.loadings, columns=names)),
        "score_coefficients": standardisation.join(pd.DataFrame(scoring.coefficients, columns=names)),
        "eigenvalues": pd.DataFrame(
            {
                "component": np.arange(1, len(eigenvalues) + 1),
                "eigenvalue": eigenvalues,
                "cumulative_share": np.cumsum(eigenvalues) / eigenvalues.sum(),
                "used": ~np.isnan(rotated),
                "rotated_variance": rotated,
            }
        ),
        "scores": _samples(data).join(pd.DataFrame(scoring.scores(values), columns=names)),
    }


def decision_tree_index(data: CohortData, settings: TwoStageSettings, upstream: Mapping[str, pd.DataFrame]) -> Tables:
    """Step 5, on the scores. ``sizes`` has the leave-one-out errors that chose the number of leaves."""
    scores, names = _scores(data, upstream)
    labels = data.patients["label"].to_numpy(bool)
    tree, errors = fit_tree(scores, labels, settings)
    splits, leaves = tree_tables(tree, names)
    sizes = np.arange(settings.min_leaves, settings.max_leaves + 1)
    return {
        "index": _samples(data).assign(label=labels, index=index_column(tree, scores)),
        "splits": splits,
        "leaves": leaves,
        "sizes": pd.DataFrame({"leaves": sizes, "errors": errors, "chosen": sizes == len(leaves)}),
    }


def fit(data: CohortData, settings: TwoStageSettings, upstream: Mapping[str, pd.DataFrame]) -> tuple[Locked, Tables]:
    """Step 6, on the scores and the index; and, for the report alone, CART on the same genes."""
    scores, names = _scores(data, upstream)
    labels = data.patients["label"].to_numpy(bool)
    tree = tree_from_tables(upstream["decision_tree_index/splits"], upstream["decision_tree_index/leaves"], names)
    stages = Stages(tree, fit_stepwise(with_index(scores, tree), labels, settings))
    weights = upstream["gas_factors/score_coefficients"]
    genes = weights["feature"].tolist()
    scoring = FactorScoring(weights["mean"].to_numpy(), weights["deviation"].to_numpy(), weights[names].to_numpy(float))

    terms = candidate_names(len(names))
    steps = [(step.action, terms[step.column], step.chi_square, step.p) for step in stages.regression.steps]
    kinds = {"action": object, "term": object, "chi_square": float, "p": float}
    cart = tree_tables(grow_tree(gene_values(data.within_batches(), genes), labels, min_leaf=settings.min_leaf), genes)
    return lock(genes, scoring, stages, settings.threshold), {
        "two_stage": coefficient_table(stages, len(names)),
        "two_stage_steps": pd.DataFrame(steps, columns=list(kinds)).astype(kinds),
        "two_stage_cart_splits": cart[0],
        "two_stage_cart_leaves": cart[1],
    }


def _samples(data: CohortData) -> pd.DataFrame:
    return pd.DataFrame({"sample": data.patients["sample"].tolist()})


def _scores(data: CohortData, upstream: Mapping[str, pd.DataFrame]) -> tuple[np.ndarray, list[str]]:
    names = score_names(int(upstream["gas_factors/eigenvalues"]["used"].sum()))
    return upstream["gas_factors/scores"].set_index("sample").loc[data.patients["sample"], names].to_numpy(float), names
