"""The two-stage classifier's cross-validation, as tables."""

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import stream
from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.two_stage.comparators import compare_methods, sweep_cutoffs, sweep_points
from oncostrata.analyses.two_stage.resampling import (
    Resampling,
    accuracy_test,
    fixed_probability,
    leave_pair_out,
)
from oncostrata.methods.filtering import is_control
from oncostrata.methods.folds import in_patient_order
from oncostrata.methods.two_stage.genes import Alterations, Moments, frequency_cutoffs
from oncostrata.methods.two_stage.settings import TwoStageSettings


def candidates(data: CohortData, settings: TwoStageSettings) -> np.ndarray:
    """The positions of the features that are not the chip's controls."""
    return candidate_positions(data.matrix.index, settings.control_prefix)


def candidate_positions(features: pd.Index, control_prefix: str) -> np.ndarray:
    positions = np.flatnonzero(~is_control(features, control_prefix))
    if not len(positions):
        raise refuse(f"Every feature's id starts with {control_prefix!r}, as controls' do", "Change `control_prefix`")
    return positions


def training_of(data: CohortData, settings: TwoStageSettings) -> Resampling:
    """Its genes are the `candidates`."""
    values = np.array(data.within_batches().to_numpy()[candidates(data, settings)].T, dtype=np.float64, order="C")
    labels = data.patients["label"].to_numpy(bool)
    return Resampling(values, labels, settings.measuring(data.measures), data.seed, data.grouping)


def cross_validate(data: CohortData, settings: TwoStageSettings) -> Tables:
    """Each patient's held-out ``probability``, with ``probability_<method>`` for the comparators, and details."""
    training, executor = training_of(data, settings), data.executor
    samples, folds = data.patients["sample"].to_numpy(object), training.folds()
    results = list(stream(compare_methods, folds, training, executor=executor, label="Refitting without each fold"))
    probabilities = {
        method: in_patient_order(folds, (result.probabilities[method] for result in results))
        for method in results[0].probabilities
    }
    refitted = probabilities.pop("refitted")
    probabilities["fixed"] = fixed_probability(training, executor=executor)
    fits = pd.DataFrame(
        {
            "fold": number,
            "genes": len(result.model.genes),
            "scores": result.model.scoring.coefficients.shape[1],
            "leaves": len(result.model.stages.tree.leaves),
            "terms": len(result.model.stages.regression.columns),
            "separated": result.model.stages.regression.separated,
        }
        for number, result in enumerate(results, 1)
    )
    fold = in_patient_order(folds, (np.full(len(held), number) for number, held in enumerate(folds, 1)))
    index = in_patient_order(folds, (result.index for result in results))
    held_out = pd.DataFrame(
        {
            "sample": samples,
            "label": training.labels,
            "fold": fold,
            "index": pd.arrays.IntegerArray(index, fits["leaves"].to_numpy()[fold - 1] == 1),
            "probability": refitted,
            "predicted": refitted > settings.threshold,
            **{f"probability_{method}": values for method, values in probabilities.items()},
        }
    )
    genes, times = np.unique(np.concatenate([result.model.genes for result in results]), return_counts=True)
    selection = pd.DataFrame(
        {"feature": data.matrix.index[candidates(data, settings)[genes]], "frequency": times / len(folds)}
    )
    pairs, pair_probabilities = leave_pair_out(training, executor=executor)
    test = accuracy_test(training, training.accuracy(refitted), executor=executor) if settings.permutations else None
    accuracies = np.array(test.statistics if test else (), float)
    return {
        "two_stage": held_out,
        "two_stage_summary": pd.DataFrame(
            {"folds": [len(folds)], "permutations": len(accuracies), "permutation_p": test.p if test else np.nan}
        ),
        "two_stage_folds": fits,
        "two_stage_selection": selection.sort_values("frequency", ascending=False, kind="stable", ignore_index=True),
        "two_stage_permutations": pd.DataFrame({"repeat": np.arange(1, len(accuracies) + 1), "accuracy": accuracies}),
        "two_stage_pairs": pd.DataFrame(
            {
                "negative": samples[pairs[:, 0]],
                "positive": samples[pairs[:, 1]],
                "probability_negative": pair_probabilities[:, 0],
                "probability_positive": pair_probabilities[:, 1],
            }
        ),
        "two_stage_sweep": _sweep(training, data),
    }


def _sweep(training: Resampling, data: CohortData) -> pd.DataFrame:
    """Kim's Table 2.2: gene counts on all patients, accuracy with everything refitted."""
    labels, settings, folds = training.labels, training.settings, training.folds()
    results = stream(sweep_cutoffs, folds, training, executor=data.executor, label="Sweeping the cut-off")
    correct = (in_patient_order(folds, results) > settings.threshold) == labels[:, None]
    alterations = Alterations.of(training.values, labels, settings)
    reproducible = Moments.of(training.values, labels).reproducibility().kept
    rows = []
    for (shift, filtered), right in zip(sweep_points(training), correct.T, strict=True):
        cutoffs = frequency_cutoffs(labels, settings, shift)
        informative = alterations.frequent_in_one(cutoffs) & (reproducible | (not filtered))
        negative, positive = informative.sum(axis=1)
        rows.append(
            {
                "cutoff_negative": cutoffs[0],
                "cutoff_positive": cutoffs[1],
                "filtered": filtered,
                "genes_negative": negative,
                "genes_positive": positive,
                "genes": informative.any(axis=0).sum(),
                "sensitivity": right[labels].mean(),
                "specificity": right[~labels].mean(),
                "accuracy": right.mean(),
                "used": shift == 0 and filtered == settings.reproducibility_filter,
            }
        )
    return pd.DataFrame(rows)
