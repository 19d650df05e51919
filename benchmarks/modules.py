"""The simulated patients of the regressions' benchmarks, whose features are correlated in modules."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from oncostrata.methods.folds import stratified_folds


class Arrays:
    def write(self, folder: Path) -> None:
        """Each attribute as raw doubles, which R and any version of numpy read alike."""
        for name, values in vars(self).items():
            np.asarray(values, float).tofile(folder / name)


@dataclass(frozen=True)
class Study(Arrays):
    features: np.ndarray
    clinical: np.ndarray
    time: np.ndarray
    event: np.ndarray
    label: np.ndarray
    folds: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> "Study":
        features, clinical, times, event, label, folds = (np.fromfile(folder / name) for name in cls.__annotations__)
        return cls(features.reshape(len(times), -1), clinical.reshape(len(times), -1), times, event, label, folds)


def simulate(n_patients: int, n_features: int, effect: float = 0.5, seed: int = 0) -> Study:
    """Three covariates, and modules of 100 features correlated at 0.5. One covariate and five modules carry risk."""
    rng = np.random.default_rng(seed)
    modules, clinical = rng.normal(size=(n_patients, n_features // 100)), rng.normal(size=(n_patients, 3))
    features = np.repeat(modules, 100, axis=1) + rng.normal(size=(n_patients, n_features))
    risk = effect * (modules[:, :5].sum(axis=1) + clinical[:, 0])
    failure, censoring = rng.exponential(np.exp(-risk)), rng.exponential(1.2, n_patients)
    event, label = failure < censoring, rng.random(n_patients) < expit(risk - 0.5)
    return Study(features, clinical, np.minimum(failure, censoring), event, label, stratified_folds(event, 10, rng))
