"""A simulated trial written out as a cohort folder."""

from pathlib import Path
from typing import Any

import yaml

from oncostrata.simulation.trial import Trial
from oncostrata.study.folder import COHORT_FILE


def write_trial_cohort(folder: Path, trial: Trial, *, cel_seed: int | None = None, **keys: Any) -> None:
    """A matrix cohort or, with ``cel_seed``, CEL files and their CDF. ``keys`` go into the cohort file."""
    folder.mkdir(parents=True, exist_ok=True)
    trial.sheet.to_csv(folder / "clinical.csv", index=False)
    symbols = [f"SIM{number + 1}" for number in range(len(trial.matrix))]
    trial.matrix.assign(symbol=symbols)[["symbol"]].to_csv(folder / "annotation.csv")
    if cel_seed is None:
        trial.matrix.to_csv(folder / "expression.csv", float_format="%.4f")
        data = {"kind": "matrix", "file": "expression.csv"}
    else:
        from oncostrata.simulation.affymetrix import write_arrays

        write_arrays(folder, trial.matrix, seed=cel_seed)
        data = {"kind": "affymetrix", "files": "cel/*.CEL.gz", "layout": "layout.CDF.gz"}
    data |= {"annotation": "annotation.csv", **keys.pop("data", {})}
    content = {"simulated": True, "design": "randomised", "data": data, "clinical": trial.clinical_block, **keys}
    (folder / COHORT_FILE).write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None))
