"""How long such an analysis takes."""

from functools import partial

from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.study.durations import DICTIONARY, Cost, Rate, Work

_RIDGE_PATH = Rate(0.17, 1.85, 0.25)
_BLOCKS_FIT = Rate(2.0, 1.9, 0.4)


def regression_cost(lasso_path: Rate) -> Cost:
    """A path is that of one fold, or of all patients. The lasso has another solver for each outcome."""
    return Cost(partial(_work, lasso_path), _shortcuts)


def _work(lasso_path: Rate, settings: RegressionSettings, patients: int, features: int) -> Work:
    features, outer = min(features, settings.max_features), min(settings.outer_folds, patients)
    dictionary = DICTIONARY.at(patients, features)

    def of(learner: str) -> Work:
        """The fit to all patients, and the outer folds'."""
        if learner == "coexpression":
            return Work(dictionary, 0.5 * dictionary)
        rate = {"blocks": _BLOCKS_FIT, "ridge": _RIDGE_PATH}.get(learner, lasso_path)
        fits = 1 if learner == "blocks" else min(settings.folds, patients) + 1
        return Work(fits * rate.at(patients, features), outer * fits * rate.at(patients * (1 - 1 / outer), features))

    compared = sum(of(entry).verdict for entry in settings.compare if isinstance(entry, str))
    if settings.signature:
        return Work(0.0, compared)
    own = of(settings.learner)
    return Work(own.fit, dictionary + (2 if settings.panel else 1) * own.verdict + compared)


def _shortcuts(settings: RegressionSettings) -> dict[str, object]:
    return {"folds": 5, "outer_folds": 5, "learner": "coexpression", "max_features": 2_000}
