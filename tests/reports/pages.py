"""Simulated content for the pages, in which every name that a user can choose ends in ``mark``."""

import numpy as np
import pandas as pd

from oncostrata.analyses.base import Verdict
from oncostrata.analyses.batches import COLUMNS
from oncostrata.methods import quality
from oncostrata.reports import kit
from oncostrata.reports.content import AnalysisPart, ReportContent
from oncostrata.simulation.trial import simulate_trial

HOSTILE = "<script>document.title='ran'</script>$\\nosuch$\"&"
ASSETS = ("clinical_table", "raw_intensities", "normalized_matrix", "fitted_models", "predictions")


def full_content(mark=""):
    trial = simulate_trial(patients=40, features=200, seed=0, prefix=f"P{mark}")
    matrix = trial.matrix.rename(index=lambda feature: feature + mark)
    samples = list(matrix.columns)
    matrix[samples[3]] += np.random.default_rng(0).normal(0, 2, len(matrix))
    matrix[samples[5]] = matrix[samples[4]]
    patients = trial.patients.assign(batch=np.where(trial.patients["treated"], f"a{mark}", f"b{mark}"))
    patients["stage"] = patients["stage"].cat.rename_categories(lambda level: level + mark)
    patients.loc[0, "age"] = np.nan
    profile = quality.fit_profile(matrix)
    figures = quality.distances(matrix, profile).reset_index()

    def section(name):
        return kit.table_html(pd.DataFrame({"Gene": [f"TP53{mark}"]}), f"The {name} table")

    part = AnalysisPart(
        "treatment_benefit",
        Verdict(True, 0.01, f"The genes predict benefit{mark}.", "It rests on 39 patients."),
        kit.Sections(section("held-out"), section("in-sample"), section("model"), f"A lasso was fitted{mark}."),
        39,
        pd.DataFrame({"sample": samples[:1], "reason": [f"no age{mark}"]}),
    )
    return ReportContent(
        cohort=f"second{mark}",
        role="validation",
        training_cohort=f"first{mark}",
        simulated=True,
        description=f"A trial{mark}",
        design="randomised",
        codings={"treated": f"Arm ACT{mark}"},
        preprocessing="Values were taken as given.",
        analyses=[part],
        patients=patients,
        covariates=("age", "sex", "stage"),
        arrays=40,
        exclusions=pd.DataFrame({"sample": [f"X{mark}", "Y", "Z"], "reason": ["no array", "no array", f"left{mark}"]}),
        notes=[f"A note{mark}"],
        quality_metrics=figures,
        flags=quality.flag_arrays(figures, quality.fit_limits(figures)),
        duplicates=quality.find_duplicates(matrix),
        shift=quality.feature_shift(matrix + 1, profile, matrix.index[:12]),
        confounding=pd.DataFrame([("label", "batch", 0.3, 0.1, None, False, True)], columns=list(COLUMNS)),
        checks=[
            ("array_quality", "failed", f"{samples[3]} stands out."),
            ("model_features", "passed", "All are present."),
        ],
        model_version="v2",
        comparison=pd.DataFrame({"": ["Features"], "New model": ["12"], "Promoted model": ["9"]}),
        promoted_version="v1",
        provenance=pd.DataFrame({"item": ["seed"], "value": ["0"]}),
        sources=pd.DataFrame({"file": [f"cel/{sample}.CEL" for sample in samples], "sha256": "ab" * 32}),
    )


def chain(cohorts=2, files=30, mark=""):
    """Every cohort after the first validates the first."""
    nodes, edges = [], []

    def add(key, kind, cohort, label, *inputs):
        asset, version = ("", "") if kind == "source" else (label, "v1")
        facts = {"kind": kind, "label": label, "cohort": cohort, "asset": asset, "version": version}
        nodes.append({"id": key, **facts, "sha256": "cd" * 32, "state": "ok"})
        edges.extend({"from": start, "to": key} for start in inputs)
        return key

    for number in range(cohorts):
        cohort = f"cohort{number}{mark}"
        sheet = add(f"{number}/sheet", "source", cohort, f"clinical{mark}.csv")
        arrays = [add(f"{number}/{i}", "source", cohort, f"cel/{i}{mark}.CEL") for i in range(files)]
        clinical, raw, normalized, fitted, predicted = (f"{number}/{asset}" for asset in ASSETS)
        add(clinical, "partition", cohort, ASSETS[0], sheet)
        add(raw, "partition", cohort, ASSETS[1], *arrays)
        add(normalized, "partition", cohort, ASSETS[2], raw)
        if number == 0:
            add(fitted, "partition", cohort, ASSETS[3], normalized, clinical)
            add("model", "model", cohort, "models", fitted)
        add(predicted, "partition", cohort, ASSETS[4], normalized, clinical, "model")
    return {"study": f"study{mark}", "passed": True, "nodes": nodes, "edges": edges, "findings": []}
