"""From the clinical table's columns to the patients' follow-up."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.methods.outcomes import Design, Survival
from oncostrata.study.settings.clinical import COMPETING, ENTRY


def survival_of(patients: pd.DataFrame, design: Design | None = None) -> Survival:
    """For patients who all have a time and a status. Any entry and competing events join the ``design``."""
    design = replace(
        Design(np.empty((len(patients), 0))) if design is None else design,
        entry=patients[ENTRY].to_numpy(dtype=float) if ENTRY in patients else None,
        competing=patients[COMPETING].to_numpy(dtype=bool) if COMPETING in patients else None,
    )
    return Survival(patients["time_years"].to_numpy(dtype=float), patients["event"].to_numpy(dtype=bool), design)
