"""A simulated trial in which some patients were entered again, under new ids."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.simulation.trial import Trial


def with_copies(trial: Trial, *, patients: int, noise: float, seed: int, times: int = 1) -> Trial:
    """The first ``patients`` get ``times`` copies each, with ``noise`` in each feature's standard deviations."""
    random, originals = np.random.default_rng(seed), trial.matrix.iloc[:, :patients]
    spread, ids = trial.matrix.std(axis=1).to_numpy()[:, None], trial.clinical_block["sample"]
    matrices, coded, sheets = [trial.matrix], [trial.patients], [trial.sheet]
    for time in range(times):
        names = [f"again{time}-{number}" for number in range(patients)]
        matrices.append((originals + noise * spread * random.normal(size=originals.shape)).set_axis(names, axis=1))
        coded.append(trial.patients.head(patients).assign(sample=names))
        sheets.append(trial.sheet.head(patients).assign(**{ids: names}))
    tables = (pd.concat(parts, ignore_index=True) for parts in (coded, sheets))
    return replace(trial, matrix=pd.concat(matrices, axis=1), patients=next(tables), sheet=next(tables))
