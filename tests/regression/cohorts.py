"""Simulated cohorts in which a module of genes drives both survival and a label, beside age and stage."""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.special import expit

from tests.platform.studies import write_cohort

MODULE = [f"gene{number}" for number in range(6)]
COVARIATES = ["age", "stage"]
CLINICAL = {
    "file": "clinical.csv",
    "sample": "sample",
    "time": {"column": "time", "unit": "years"},
    "event": {"column": "event", "event": [1], "censored": [0]},
    "label": {"column": "label", "positive": [1], "negative": [0]},
    "covariates": {"age": {"column": "age"}, "stage": {"column": "stage", "levels": ["early", "late"]}},
}


def simulate(seed, patients=120, effect=1.0):
    """Samples x genes and covariates, and the outcomes. ``effect`` is a log ratio per standard deviation."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"S{seed}-{number}" for number in range(patients)], name="sample")
    activity, values = rng.normal(size=patients), rng.normal(size=(patients, 40))
    values[:, : len(MODULE)] = activity[:, None] + 0.5 * values[:, : len(MODULE)]
    X = pd.DataFrame((values + np.linspace(5, 11, 40)).round(4), samples, [f"gene{number}" for number in range(40)])
    X = X.assign(age=rng.integers(45, 80, patients), stage=rng.choice(["early", "late"], patients))
    truth = effect * activity + 0.03 * (X["age"] - 62) + 0.8 * (X["stage"] == "late") - 0.4
    failure, censoring = rng.exponential(6 * np.exp(-truth)), rng.uniform(2, 9, patients)
    outcomes = {
        "time": np.minimum(failure, censoring).round(5) + 0.001,
        "event": failure < censoring,
        "label": rng.random(patients) < expit(1.5 * truth),
    }
    return X, pd.DataFrame(outcomes, samples).astype({"event": int, "label": int})


def write(folder, name, X, y, *, clinical=CLINICAL, **keys):
    home = write_cohort(folder, name, data={"kind": "matrix", "file": "matrix.csv"}, clinical=clinical, **keys)
    X.drop(columns=COVARIATES).T.rename_axis("feature").to_csv(home / "matrix.csv")
    y.join(X[COVARIATES]).to_csv(home / "clinical.csv")
    return home


def curves(values, knots):
    """A natural cubic spline's terms beyond the line, from SciPy and at Harrell's quantiles."""
    at = np.quantile(values, {3: [0.1, 0.5, 0.9], 4: [0.05, 0.35, 0.65, 0.95]}[knots])
    spline, inside = CubicSpline(at, np.eye(knots)[:, 1:-1], bc_type="natural"), np.clip(values, at[0], at[-1])
    terms = spline(inside) + spline(inside, 1) * np.asarray(values - inside)[:, None]
    return pd.DataFrame(terms, values.index).add_prefix("curve")
