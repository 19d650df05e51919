"""Which features a cohort measures: all that a training cohort may know of one that it names under `shared_with`."""

import pandas as pd

from oncostrata._support.errors import Problems
from oncostrata.assays.sharing import measured_in
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.checks.genes import inspect_files
from oncostrata.genes.naming import require_genes
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import Cohort


def measured_features(step: Step) -> Result:
    data, samples = step.cohort.spec.data, step.input("sample_list").table("samples")
    step.source_files([*samples["file"].unique(), *filter(None, [data.layout_file]), *data.gene_files])
    features = _features(step.cohort, samples)
    return Result({"features": features}, metadata={"features": len(features)})


def feature_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    return {"features": _features(cohort, list_samples(cohort).samples)}


def _features(cohort: Cohort, samples: pd.DataFrame) -> pd.DataFrame:
    found = inspect_files(cohort, list(map(cohort.resolve, samples["file"].unique())), list(samples["source"]))
    Problems(found.problems).raise_if_any()
    features = measured_in(found, cohort.spec.data, cohort.resolve)
    require_genes(features, cohort.path)
    return features
