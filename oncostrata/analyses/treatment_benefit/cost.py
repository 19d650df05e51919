"""How long the treatment-benefit analysis takes."""

from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.study.durations import DICTIONARY, Cost, Rate, Work, fewest_permutations

FOLDS_OF_A_LARGE_COHORT = 10
LARGE_COHORT = 200
"""Beyond this many patients, leaving each out in turn costs over 20 times those folds."""

_FOLD_OF_EACH_VARIANT = Rate(0.14, 1.5, 0.55)
_PERMUTED_PATH = Rate(0.037, 1.4, 0.7)
"""Without a signal, a path ends early."""


def _work(settings: TreatmentBenefitSettings, patients: int, features: int) -> Work:
    if settings.signature:
        return Work()
    features = min(features, settings.max_features)
    if settings.learner == "coexpression":
        fit = DICTIONARY.at(patients, features)
        return Work(fit, 2.4 * fit)
    folds = patients if settings.folds == "loo" else min(settings.folds, patients)
    outer = min(settings.outer_folds, patients)
    paths = (settings.permutations + 1) * settings.fold_draws * outer * (settings.inner_folds + 1)
    return Work(
        (folds + 1) * _FOLD_OF_EACH_VARIANT.at(patients, features),
        paths * _PERMUTED_PATH.at(patients * (1 - 1 / outer), features),
        may_stop_early=settings.permutations > 0,
    )


def _shortcuts(settings: TreatmentBenefitSettings) -> dict[str, object]:
    return {
        "learner": "coexpression",
        "folds": FOLDS_OF_A_LARGE_COHORT,
        "permutations": fewest_permutations(settings.alpha),
        "fold_draws": 1,
        "max_features": 2_000,
    }


COST = Cost(_work, _shortcuts)
