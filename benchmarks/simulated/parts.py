"""Simulated cohorts with layers or centres, and simulated members of a pool."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.simulated.structures import StructuredCohort, structured_cohort
from oncostrata.study.settings.pools import pooled_id


def null_pool(seed: int) -> StructuredCohort:
    """Four members that differ in outcome and in each feature's level, standardised as a pool's."""
    cohort = structured_cohort("centres", seed)
    members = cohort.patients["batch"].to_numpy()
    values = cohort.matrix.T.groupby(members).transform(lambda column: (column - column.mean()) / column.std())
    samples = list(map(pooled_id, members, cohort.patients["sample"]))
    return replace(cohort, matrix=values.set_axis(samples).T, patients=cohort.patients.assign(sample=samples))


def beside_noise(seed: int) -> StructuredCohort:
    """The expression has a strong signal. The ``mutations:``, of which most are rare, are noise."""
    cohort, rng = structured_cohort("plain", seed, effect=0.8), np.random.default_rng([seed, 43])
    shares = np.geomspace(0.4, 0.01, 40)
    calls = (rng.random((len(shares), len(cohort.patients))) < shares[:, None]).astype(float)
    layer = pd.DataFrame(calls, [f"mutations:gene{number}" for number in range(len(shares))], cohort.matrix.columns)
    return replace(cohort, matrix=pd.concat([cohort.matrix, layer]))


def in_centres(seed: int, *, effect: float, centres: int) -> StructuredCohort:
    """The same patients and events for any number of centres, which differ in their features' levels and their pace."""
    cohort, rng = structured_cohort("plain", seed, effect=effect), np.random.default_rng([seed, 44])
    centre = rng.permutation(len(cohort.patients)) % centres
    matrix = cohort.matrix + 0.7 * rng.standard_normal((len(cohort.matrix), centres))[:, centre]
    times = cohort.patients["time_years"] * np.exp(np.linspace(0, 1.6, centres))[centre]
    return replace(cohort, matrix=matrix, patients=cohort.patients.assign(time_years=times, batch=centre.astype(str)))
