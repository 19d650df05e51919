import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import unavailable

SCRIPT = Path(__file__).parents[2] / "validation/containers.R"


def written_by_r(folder, *real):
    if not shutil.which("Rscript"):
        unavailable("R")
    done = subprocess.run(["Rscript", SCRIPT, folder, *real], capture_output=True, text=True)
    if "there is no package" in done.stderr:
        unavailable("R's edgeR, haven, DESeq2 or SingleCellExperiment")
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def from_r(tmp_path_factory):
    return written_by_r(tmp_path_factory.mktemp("from-r"))


@pytest.fixture(scope="session")
def seen_by_r(tmp_path_factory, shared):
    return written_by_r(tmp_path_factory.mktemp("seen-by-r"), shared / "data/containers")
