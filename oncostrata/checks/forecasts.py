"""What `check` and `run` say before a cohort's long job."""

from oncostrata._support.parallel import available_cores
from oncostrata.study import plugins
from oncostrata.study.durations import forecast
from oncostrata.study.folder import Cohort, LoadedStudy


def training_forecast(study: LoadedStudy, cohort: Cohort, name: str, *, patients: int, features: int) -> str:
    compute, cost, settings = study.settings.compute, plugins.ANALYSES[name].cost, cohort.spec.train.analyses[name]
    if cost.in_parts:
        cost = cost.in_parts(1 + len(cohort.spec.layers), len(cohort.spec.pools))
    cores = None if compute.scheduler else min(compute.threads or available_cores(), available_cores())
    return forecast(name, cost, settings, patients=patients, features=features, cores=cores)
