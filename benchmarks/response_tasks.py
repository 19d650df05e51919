"""Real tasks with a label. None of them had a part in the design of the default learner."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.studies import DATA

Part = tuple[pd.DataFrame, dict[str, pd.DataFrame]]
"""The outcome and covariates by patient, and each layer as patients x features."""
Split = tuple[Part, Part]


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, index_col=0, low_memory=False)


def _cohort(label: pd.Series, covariates: pd.DataFrame, **layers: pd.DataFrame) -> Part:
    patients = covariates.assign(label=label).astype(float).dropna()
    for matrix in layers.values():
        patients = patients[patients.index.isin(matrix.columns)]
    return patients, {name: matrix[patients.index].T.dropna(axis=1) for name, matrix in layers.items()}


def _split(whole: Part, trains: np.ndarray) -> Split:
    def part(rows: np.ndarray) -> Part:
        return whole[0][rows], {name: values[rows] for name, values in whole[1].items()}

    return part(trains), part(~trains)


def _halves(whole: Part) -> list[Split]:
    odd = np.arange(len(whole[0])) % 2 == 1
    return [_split(whole, odd), _split(whole, ~odd)]


def _early_event(time: pd.Series, event: pd.Series, horizon: float) -> pd.Series:
    """Unknown for a patient who was censored before the horizon."""
    return (time <= horizon).where((event == 1) | (time > horizon))


def response_tasks() -> Iterator[tuple[str, list[Split]]]:
    sheet = _read("urothelial-response/clinical.csv")
    label = sheet["binaryResponse"].map({"CR/PR": 1, "SD/PD": 0})
    expression = _read("urothelial-response/expression.csv.gz")
    yield "urothelial response", _halves(_cohort(label, sheet[["Baseline.ECOG.Score"]], expression=expression))

    sheet = _read("breast-ispy2/clinical.csv.gz")
    markers = _read("breast-ispy2/markers.csv.gz").drop(index="VCpred_TN")  # It was fitted on these outcomes.
    markers = markers[markers.isna().mean(axis=1) < 0.1].dropna(axis=1)
    yield "ispy2 complete response", _halves(_cohort(sheet["pCR"], sheet[["HR", "HER2"]], expression=markers))

    sheet = _read("breast-taxane/clinical.csv")
    label, expression = _early_event(sheet["years"], sheet["relapse"], 2), _read("breast-taxane/expression.csv.gz")
    yield "taxane relapse in 2 years", _halves(_cohort(label, sheet[[]], expression=expression))

    sheet = _read("breast-metabric/clinical.csv.gz")
    layers = {name: _read(f"breast-metabric/{name}.csv.gz") for name in ("expression", "mutations")}
    whole = _cohort(sheet["lymph_nodes_examined_positive"] > 0, sheet[["age_at_diagnosis", "tumor_size"]], **layers)
    yield "metabric positive nodes", [_split(whole, sheet["cohort"][whole[0].index].isin([1, 2]).to_numpy())]

    sheet = _read("mds-ipssm/clinical.csv.gz")
    layers = {name: _read(f"mds-ipssm/{name}.csv.gz").fillna(0) for name in ("mutations", "cytogenetics")}
    label = _early_event(sheet["AMLt_YEARS"], sheet["AMLt_STATUS"], 2)
    yield "mds leukaemia in 2 years", _halves(_cohort(label, sheet[["AGE", "BM_BLAST"]], **layers))

    sheet = _read("bladder-competing/clinical.csv.gz")
    expression = _read("bladder-competing/expression.csv.gz")
    yield "bladder high grade", _halves(_cohort(sheet["gradehigh"], sheet[["age", "female"]], expression=expression))
