"""Processor seconds beside those that an analysis's `Cost` expects, on a simulated trial with a signal.

    python -m validation.durations prognosis "{learner: lasso}" 150x10000 500x10000 500x2000

After a change in a solver's speed, move its `Rate` until the two agree. Give few `permutations`: the cost scales.
"""

import sys
import time

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from oncostrata._support.parallel import SERIAL
from oncostrata._support.settings import Settings
from oncostrata.analyses.base import CohortData, analysis
from oncostrata.simulation.trial import simulate_trial
from oncostrata.study import plugins
from oncostrata.study.durations import Work


def measure(name: str, settings: Settings, patients: int, features: int) -> Work:
    trial = simulate_trial(patients=patients, features=features, seed=0, interaction=1.0)
    table = trial.patients.assign(label=trial.patients["time_years"] < np.median(trial.patients["time_years"]))
    data, module = CohortData(trial.matrix, table, ("age", "stage"), "randomised", executor=SERIAL), analysis(name)
    start = time.process_time()
    upstream = {f"filtered_features/{key}": value for key, value in module.filter_features(data, settings).items()}
    for step in plugins.ANALYSES[name].steps:
        tables = getattr(module, step.name)(data, settings, upstream)
        upstream |= {f"{step.name}/{key}": value for key, value in tables.items()}
    module.fit(data, settings, upstream)
    fitted = time.process_time()
    module.cross_validate(data, settings)
    return Work(fitted - start, time.process_time() - fitted)


def main(name: str, keys: str, *sizes: str) -> None:
    spec = plugins.ANALYSES[name]
    settings = spec.settings(**yaml.safe_load(keys))
    measure(name, settings, 60, 100)  # compiles
    for size in sizes:
        patients, features = map(int, size.split("x"))
        with threadpool_limits(1):
            took, expected = measure(name, settings, patients, features), spec.cost.work(settings, patients, features)
        fit, verdict = f"{took.fit:.1f} for {expected.fit:.1f}", f"{took.verdict:.1f} for {expected.verdict:.1f}"
        print(f"{name} {keys} {size}: fit {fit} expected, verdict {verdict}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
