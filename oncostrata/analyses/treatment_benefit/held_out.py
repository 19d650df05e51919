"""Step 8 in the training cohort: nested cross-validation, and the same again under permuted treatment labels."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.linear import HeldOut, LinearScheme
from oncostrata.evaluation.nested import redrawn_statistic, refitted_test
from oncostrata.evaluation.permutation import PermutationTest
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.interaction import Interaction, estimate_interaction
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.methods.treatment_benefit.signature import Signature, fit_signature
from oncostrata.methods.treatment_benefit.weights import propensity


@dataclass(frozen=True)
class _Lasso:
    settings: TreatmentBenefitSettings

    def fit(self, features: np.ndarray, outcome: Patients, *, seed: int) -> Signature:
        settings = self.settings
        return fit_signature(
            features,
            outcome,
            settings,
            variant=settings.variant,
            folds=settings.inner_folds,
            seed=seed,
            executor=SERIAL,
        )

    def effect(self, feature_score: np.ndarray, outcome: Patients) -> Interaction:
        return estimate_interaction(feature_score, outcome, self.settings.propensity_clip)


class _ArmsRedrawn(LinearScheme[Patients]):
    def redrawn(self, outcome: Patients, rng: np.random.Generator) -> Patients:
        return replace(outcome, treated=redraw_treatment(outcome, rng))


def _scheme(settings: TreatmentBenefitSettings) -> _ArmsRedrawn:
    return _ArmsRedrawn(_Lasso(settings), settings.outer_folds, settings.fold_draws)


def nested_test(
    features: np.ndarray,
    patients: Patients,
    settings: TreatmentBenefitSettings,
    *,
    seed: int,
    executor: Executor | None = None,
) -> tuple[HeldOut, PermutationTest | None]:
    """For patients x ``features`` (unfiltered, less controls). There is no test if ``settings.permutations`` is 0."""
    features, scheme, repeats = np.ascontiguousarray(features), _scheme(settings), settings.permutations
    held_out = scheme.held_out(features, patients, seed=seed, executor=executor)
    if not repeats:
        return held_out, None
    return held_out, refitted_test(
        scheme, features, patients, observed=held_out.statistic, repeats=repeats, seed=seed, executor=executor
    )


def permuted_statistic(
    seed: np.random.SeedSequence, features: np.ndarray, patients: Patients, settings: TreatmentBenefitSettings
) -> float:
    """One repeat of `nested_test` by itself."""
    return redrawn_statistic(seed, _scheme(settings), features, patients)


def redraw_treatment(patients: Patients, rng: np.random.Generator) -> np.ndarray:
    """Arms as they might have been. Permuting those of an observational cohort would also erase its confounding."""
    if patients.observational:
        return rng.random(len(patients)) < propensity(patients)
    return rng.permutation(patients.treated)
