"""How long such an analysis takes."""

from functools import partial

from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.study.durations import DICTIONARY, Cost, Rate, Work

_RIDGE_PATH = Rate(0.17, 1.85, 0.25)


def regression_cost(lasso_path: Rate) -> Cost:
    """A path is that of one fold, or of all patients. The lasso has another solver for each outcome."""
    return Cost(partial(_work, lasso_path), _shortcuts)


def _work(lasso_path: Rate, settings: RegressionSettings, patients: int, features: int) -> Work:
    if settings.signature:
        return Work()
    features = min(features, settings.max_features)
    dictionary = DICTIONARY.at(patients, features)
    if settings.learner == "coexpression":
        return Work(dictionary, 1.5 * dictionary)
    path = lasso_path if settings.learner == "lasso" else _RIDGE_PATH
    paths, outer = min(settings.folds, patients) + 1, min(settings.outer_folds, patients)
    refits = outer * paths * path.at(patients * (1 - 1 / outer), features)
    return Work(paths * path.at(patients, features), dictionary + refits)


def _shortcuts(settings: RegressionSettings) -> dict[str, object]:
    return {"folds": 5, "outer_folds": 5, "learner": "coexpression", "max_features": 2_000}
