"""Finds the other solvers: glmnet 4.1 in ``Rscript``, glmnet 5.0 in $ONCOSTRATA_GLMNET5_RSCRIPT, and adelie and
scikit-survival in $ONCOSTRATA_PEERS_PYTHON."""

import os
import shutil
import subprocess
from pathlib import Path

# The folds take the cores. Left alone, adelie binds its process, and so every worker, to the first core.
THREADS = {"OPENBLAS_NUM_THREADS": "1", "OMP_PROC_BIND": "false"}


def find_peer(name: str) -> list[str] | None:
    """The command of a peer's adapter, or None if the peer is not installed."""
    if name.startswith("glmnet"):
        program = "Rscript" if name == "glmnet 4.1" else os.environ.get("ONCOSTRATA_GLMNET5_RSCRIPT", "")
        probe, adapter = ["-e", f"stopifnot(packageVersion('glmnet')[1, 1:2] == '{name[-3:]}')"], "cox_glmnet.R"
    else:
        program, module = os.environ.get("ONCOSTRATA_PEERS_PYTHON", ""), "adelie" if name == "adelie" else "sksurv"
        probe, adapter = ["-c", f"import {module}"], f"cox_{module}.py"
    if shutil.which(program) and not subprocess.run([program, *probe], capture_output=True).returncode:
        return [program, str(Path(__file__).with_name(adapter))]
    print(f"{name} is not installed and is skipped; see docs/reference/performance.md.")
    return None
