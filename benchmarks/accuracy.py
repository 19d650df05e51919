"""Held-out accuracy on real tasks, through the library's estimators, beside that of the peers in R."""

import argparse
import os
import runpy
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.response_tasks import Part, Split, response_tasks
from benchmarks.studies import DATA
from oncostrata import PrognosisModel, ResponseModel
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.measures import auc, c_index

TASKS = DATA.parent / "tasks"
PEERS = Path(__file__).parent / "peers"
MODELS: dict[str, dict[str, Any]] = {"blocks": {}, "panel of 15": {"panel": 15}, "ridge": {"learner": "ridge"}}
_OUTCOMES = ["time", "event", "label"]


def prognosis_tasks() -> Iterator[tuple[str, list[Split]]]:
    yield from runpy.run_path(str(TASKS / "tasks.py"))["tasks"]()


def tables(part: Part) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """``X``, ``y``, and the parameters that say what the columns of ``X`` are."""
    patients, layers = part
    named = {name: values.add_prefix(f"{name} ") for name, values in layers.items()}
    covariates, y = (
        patients.drop(columns=_OUTCOMES, errors="ignore").add_prefix("clinical "),
        patients.filter(_OUTCOMES),
    )
    # Without the samples' ids, since TCGA's would make batches of the sites, which the peers know nothing of.
    X = pd.concat([covariates, *named.values()], axis=1).reset_index(drop=True)
    columns = {"covariates": list(covariates), "layers": {name: list(values) for name, values in named.items()}}
    return X, y.reset_index(drop=True), columns | {"max_features": X.shape[1]}


def held_out(split: Split, parameters: dict[str, Any]) -> tuple[float, float]:
    """The concordance in the test patients, and the processor seconds of the fit."""
    (X, y, columns), (new, truth, _) = map(tables, split)
    model = (ResponseModel if "label" in y else PrognosisModel)(**columns, **parameters)
    start = time.process_time()
    model.fit(X, y.squeeze(axis=1), executor=SERIAL)
    seconds, score = time.process_time() - start, model.decision_function(new)
    outcome = truth.to_numpy().T
    return auc(score, *outcome) if "label" in y else c_index(score, *outcome), seconds


def peers_in_r(tasks: dict[str, list[Split]], rscript: str, peers: list[str]) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        for name, splits in tasks.items():
            for number, split in enumerate(splits):
                for role, (X, y, columns) in zip(("train", "test"), map(tables, split), strict=True):
                    table = pd.concat([y, X], axis=1).astype(float)
                    table.to_numpy().T.tofile(f"{folder}/{name}.{number}.{role}")
                    kinds = [*y, *np.where(X.columns.isin(columns["covariates"]), "covariate", "feature")]
                    Path(folder, f"{name}.{number}.kinds").write_text("\n".join(kinds) + "\n")
        subprocess.run(
            [rscript, PEERS / "accuracy.R", folder, *peers],
            check=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        return pd.read_csv(f"{folder}/results.csv")


def summary(results: pd.DataFrame) -> str:
    """From ``split``, ``peer``, ``c_index`` and ``seconds``."""
    results = results.assign(task=results["split"].str.rpartition(".")[0])
    table = results.pivot_table("c_index", "task", "peer", sort=False)
    table.loc["mean"] = table.mean()
    table.loc["seconds"] = results.groupby("peer")["seconds"].sum()
    return table.to_string(float_format="{:.3f}".format)


def expression_alone(tasks: dict[str, list[Split]]) -> dict[str, list[Split]]:
    def alone(part: Part) -> Part:
        return part[0], {"expression": part[1]["expression"]}

    with_it = {name: splits for name, splits in tasks.items() if "expression" in splits[0][0][1]}
    return {name: [(alone(first), alone(second)) for first, second in splits] for name, splits in with_it.items()}


def main() -> None:
    kinds: dict[str, Callable[[], dict[str, list[Split]]]] = {
        "prognosis": lambda: dict(prognosis_tasks()),
        "expression": lambda: expression_alone(dict(prognosis_tasks())),
        "response": lambda: dict(response_tasks()),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", action="append", choices=list(kinds), help="by default all")
    parser.add_argument("--model", action="append", choices=list(MODELS), help="by default all")
    parser.add_argument("--peer", action="append", choices=["clinical", "glmnet_ridge", "glmnet_lasso"])
    options, _ = parser.parse_known_args()
    for kind in options.tasks or kinds:
        tasks, rows = kinds[kind](), []
        with threadpool_limits(1):
            for title in options.model or MODELS:
                measure = partial(held_out, parameters=MODELS[title])
                measure(next(iter(tasks.values()))[0])  # The first fit loads the compiled kernels.
                for name, splits in tasks.items():
                    rows += [(f"{name}.{number}", title, *measure(split)) for number, split in enumerate(splits)]
        results = [pd.DataFrame(rows, columns=["split", "peer", "c_index", "seconds"])]
        if kind == "prognosis":
            results.append(pd.read_csv(TASKS / "peers.csv").assign(peer=lambda table: table["peer"] + ", recorded"))
        if kind != "expression" and (rscript := os.environ.get("ONCOSTRATA_GLMNET5_RSCRIPT")):
            results.append(peers_in_r(tasks, rscript, options.peer or ["clinical", "glmnet_ridge", "glmnet_lasso"]))
        print(f"{kind}\n{summary(pd.concat(results, ignore_index=True))}\n", flush=True)


if __name__ == "__main__":
    main()
