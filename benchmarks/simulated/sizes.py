"""Simulated studies of a chosen size, as text files, with default settings."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import yaml

from oncostrata.simulation.trial import Trial, simulate_trial
from oncostrata.study.folder import COHORT_FILE

TRAINS: dict[str, Any] = {"train": {"prognosis": {}}}


def _write_matrix(matrix: pd.DataFrame, path: Path) -> dict[str, str]:
    """pandas would take minutes over the largest."""
    columns = {"feature": matrix.index, **{name: values.round(4) for name, values in matrix.items()}}
    pyarrow.csv.write_csv(pa.table(columns), path)
    return {"kind": "matrix", "file": path.name}


def _write_cohort(home: Path, trial: Trial, **keys: Any) -> None:
    trial.sheet.to_csv(home / "clinical.csv", index=False)
    content = {"simulated": True, "clinical": trial.clinical_block, **keys}
    (home / COHORT_FILE).write_text(yaml.safe_dump(content, sort_keys=False))


def _home(folder: Path, name: str) -> Path:
    (home := folder / "cohorts" / name).mkdir(parents=True)
    return home


def matrix_study(folder: Path, *, patients: int, features: int, layers: int = 1, validators: int = 0) -> None:
    """A prognosis cohort, ``trial``. Age, stage and 20 features of its first layer have an effect."""
    for number in range(validators + 1):
        home = _home(folder, f"other{number}" if number else "trial")
        trial = simulate_trial(patients=patients, features=features, seed=number, interaction=0, prefix=f"C{number}P")
        keys: dict[str, Any] = {"data": _write_matrix(trial.matrix, home / "values.csv"), "layers": {}}
        for layer in range(1, layers):
            noise = simulate_trial(patients=patients, features=features, seed=1000 * layer + number).matrix
            keys["layers"][f"layer{layer}"] = _write_matrix(
                noise.set_axis(trial.matrix.columns, axis=1), home / f"{layer}.csv"
            )
        _write_cohort(home, trial, **keys, **({"validates": "trial"} if number else TRAINS))


def sheet_study(folder: Path, *, patients: int, markers: int = 20) -> None:
    """The markers are columns of the sheet, and some of them have an effect."""
    trial = simulate_trial(patients=patients, features=60, seed=0, interaction=0)
    values = trial.matrix.iloc[:markers].T.round(3).set_axis([f"marker{number}" for number in range(markers)], axis=1)
    trial.sheet[list(values)] = np.asarray(values)
    data = {"kind": "sheet", "markers": {name: {"column": name} for name in values}}
    _write_cohort(_home(folder, "trial"), trial, data=data, **TRAINS)
