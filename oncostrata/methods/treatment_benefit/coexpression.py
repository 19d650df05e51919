"""The coexpression learner for treatment benefit, in place of steps 2 to 5."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from oncostrata._support.parallel import one_blas_thread
from oncostrata.methods.coexpression.dictionary import Dictionary, build_dictionary
from oncostrata.methods.coexpression.learner import GeneWeights, gene_weights
from oncostrata.methods.coexpression.weights import weigh
from oncostrata.methods.cox_regression import cox_regression
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.contributions import benefit_contributions
from oncostrata.methods.treatment_benefit.interaction import interaction_columns
from oncostrata.methods.treatment_benefit.weights import arm_weights


@dataclass(frozen=True)
class BenefitFit:
    """A patient's log hazard ratio against the baseline is `prognosis` + T/2 x `score`, with T = +1 or -1."""

    genes: GeneWeights
    """The features' part of the score."""
    treatment: float
    clinical_means: np.ndarray
    clinical_coefficients: np.ndarray
    """Of the interactions with treatment."""
    clinical_main_effects: np.ndarray
    feature_main_effect: float
    """Per unit of ``genes.part``, so that survival curves need no genes but the rule's."""

    def score(self, features: np.ndarray | Dictionary, clinical: np.ndarray) -> np.ndarray:
        """The log hazard ratio of treatment against control: a low score favours treatment."""
        clinical_part = ((clinical - self.clinical_means) * self.clinical_coefficients).sum(axis=1)
        return self.treatment + clinical_part + self.genes.part(features)

    def prognosis(self, features: np.ndarray | Dictionary, clinical: np.ndarray) -> np.ndarray:
        """The log hazard ratio midway between the arms."""
        clinical_part = ((clinical - self.clinical_means) * self.clinical_main_effects).sum(axis=1)
        return clinical_part + self.feature_main_effect * self.genes.part(features)


def fit_benefit(
    features: np.ndarray | Dictionary,
    patients: Patients,
    *,
    seed: int,
    propensity_clip: float = 0.05,
    executor: Executor | None = None,
) -> BenefitFit:
    """Fit patients x ``features``. In an observational cohort the Cox fits are weighted by 1 / P(own arm)."""
    dictionary = build_dictionary(features, executor=executor)
    time, event = patients.time, patients.event
    with one_blas_thread(executor):
        contributions = benefit_contributions(dictionary, patients, seed=seed)
        weighting = weigh(dictionary, contributions, patients.strata, np.random.default_rng([seed, 2]))
        weights = arm_weights(patients, propensity_clip) if patients.observational else None
        slope = cox_regression(interaction_columns(weighting.cross_fitted, patients), time, event, weights=weights)
        genes = gene_weights(dictionary, weighting, float(slope.coefficients[0]))
        return fit_beside(genes, dictionary, patients, propensity_clip)


def fit_beside(genes: GeneWeights, features: np.ndarray | Dictionary, patients: Patients, clip: float) -> BenefitFit:
    """Every other term, with the ``genes``' interaction with treatment held fixed."""
    weights = arm_weights(patients, clip) if patients.observational else None
    part = genes.part(features)
    columns = interaction_columns(part, patients)
    terms = cox_regression(
        columns[:, 1:], patients.time, patients.event, weights=weights, offset=columns[:, 0]
    ).last_step
    main_effects, interactions = np.split(terms[2:], 2)
    means = patients.clinical.mean(axis=0)
    # The columns centre the genes' part on these patients, who may not be all that its own means came from.
    return BenefitFit(genes, float(terms[1] - part.mean()), means, interactions, main_effects, float(terms[0]))
