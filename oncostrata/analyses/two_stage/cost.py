"""How long the two-stage classifier takes."""

from oncostrata.methods.two_stage.settings import AUTOMATIC_FOLDS, TwoStageSettings
from oncostrata.study.durations import Cost, Rate, Work, fewest_permutations

_FIT = Rate(0.35, 1.1, 1.6)
_COMPARATORS = Rate(2.4, 1.1, 1.5)
"""Those of one fold, with its sweep of the cut-offs."""
_POOLED_SHARE = 0.15
"""The rates are for alterations by direction. Pooled, far fewer genes are informative."""


def _work(settings: TwoStageSettings, patients: int, features: int) -> Work:
    share = _POOLED_SHARE if settings.alterations == "pooled" else 1
    folds, fit = settings.fold_count(patients, features), share * _FIT.at(patients, features)
    refits = folds * (settings.permutations + 1) + settings.auc_pairs
    verdict = refits * fit + folds * share * _COMPARATORS.at(patients, features)
    return Work(fit, verdict, may_stop_early=settings.permutations > 0)


def _shortcuts(settings: TwoStageSettings) -> dict[str, object]:
    return {"folds": AUTOMATIC_FOLDS, "permutations": fewest_permutations(settings.alpha), "auc_pairs": 50}


COST = Cost(_work, _shortcuts)
