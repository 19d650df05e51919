"""How long such an analysis takes."""

from functools import partial

from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.study.durations import DICTIONARY, Cost, Rate, Work

_RIDGE_PATH = Rate(0.17, 1.85, 0.25)
_BLOCKS_FIT = Rate(0.85, 1.6, 0.55)
_MANY_PATIENTS = 1_000


def regression_cost(lasso_path: Rate, layers: int = 1, members: int = 0) -> Cost:
    """A path is that of one fold, or of all patients. The lasso has another solver for each outcome."""
    return Cost(partial(_work, lasso_path, layers, members), _shortcuts, partial(regression_cost, lasso_path))


def _work(
    lasso_path: Rate, layers: int, members: int, settings: RegressionSettings, patients: int, features: int
) -> Work:
    features = min(features, settings.max_features * layers)
    outer = members if members > 2 else min(settings.outer_folds, patients)
    dictionary = DICTIONARY.at(patients, features)

    def of(learner: str) -> Work:
        """The fit to all patients, and the outer folds'."""
        if learner == "coexpression":
            return Work(dictionary, 0.5 * dictionary)
        if learner == "blocks":
            return Work(_blocks_fit(patients, features), outer * _blocks_fit(patients * (1 - 1 / outer), features))
        rate, fits = _RIDGE_PATH if learner == "ridge" else lasso_path, min(settings.folds, patients) + 1
        return Work(fits * rate.at(patients, features), outer * fits * rate.at(patients * (1 - 1 / outer), features))

    compared = sum(of(entry).verdict for entry in settings.compare if isinstance(entry, str))
    if settings.signature:
        return Work(0.0, compared)
    own = of(settings.learner)
    rounds = 1 + bool(settings.panel) + (layers if layers > 1 else 0)
    return Work(own.fit, dictionary + rounds * own.verdict + compared)


def _blocks_fit(patients: float, features: int) -> float:
    """Once they outnumber the features, more patients cost only in proportion."""
    most = min(patients, max(features, _MANY_PATIENTS))
    return _BLOCKS_FIT.at(most, features) * patients / most if most else 0.0


def _shortcuts(settings: RegressionSettings) -> dict[str, object]:
    return {"folds": 5, "outer_folds": 5, "learner": "coexpression", "max_features": 2_000}
