"""The tutorial's commands as they are printed, on the public data that they download; and its notebook."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from tests.conftest import unavailable
from tests.platform.studies import due, table
from tests.system.served import Served

CHECKOUT = Path(__file__).parents[2]
TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text()
GLMNET_C = 0.656
PATH = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
SLOW_TASK = """
import time
from oncostrata._support import progress
from oncostrata.orchestration.notebook.showing import showing_progress

with showing_progress():
    task = progress.task("Waiting", 3)
    advance = task.__enter__()
    for _ in range(3):
        time.sleep(0.3)
        advance(1)
"""
"""It is left open, since a bar goes when its task ends."""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def by_commands(tmp_path_factory):
    """The study, and what the commands printed."""
    tmp_path, environment = tmp_path_factory.mktemp("tutorial"), os.environ | {"PATH": PATH}
    script = "".join(blocks("sh"))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    if "pip could not download" in done.stderr:
        unavailable("The tutorial's download")
    assert done.returncode == 0, done.stdout + done.stderr
    return tmp_path / "oncostrata-tutorial", done.stdout


def test_the_tutorial_ends_in_a_positive_external_validation(by_commands):
    study, printed = by_commands
    shown = [part.strip() for block in blocks("text") for part in block.split("...")]
    assert shown
    assert [line for part in shown for line in part.splitlines() if line not in printed] == []
    assert table(study, "validation_reports", "bild", "verdicts")["positive"].item()
    metrics = pd.read_csv(study / "metrics.csv", index_col="metric")["value"]
    assert metrics["c_index"] == pytest.approx(GLMNET_C, abs=0.005)
    assert f"p = {metrics['added_p']:.3f}, and Harrell's C is {metrics['c_index']:.2f}" in TUTORIAL
    assert f"{metrics['predicted_risk']:.0%} have an event" in TUTORIAL
    assert f"{metrics['observed_risk']:.0%} did" in TUTORIAL
    assert pd.read_csv(study / "scores.csv")["validation"].tolist() == ["validated externally"] * 158


def test_the_notebook_gives_the_same_in_ten_lines_and_its_study_opens_in_the_ui(
    by_commands, tmp_path, monkeypatch, page
):
    monkeypatch.setenv("PATH", PATH)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    shutil.copytree(by_commands[0] / "data", tmp_path / "data")
    notebook = nbformat.read(CHECKOUT / "examples/notebook/tutorial.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert len([line for line in cells[1].source.splitlines() if line]) <= 10
    notebook.cells.append(nbformat.v4.new_code_cell(SLOW_TASK))
    # Through sockets in the test's own folder, and not through ports.
    kernel = KernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    NotebookClient(notebook, kernel, timeout=600, resources={"metadata": {"path": tmp_path}}).execute(cleanup_kc=True)

    study = tmp_path / "breast"
    for cohort in ("sorlie", "bild"):
        pd.testing.assert_frame_equal(*(table(each, "validation_reports", cohort) for each in (study, by_commands[0])))
    assert cells[-1].outputs[-1].data["text/plain"] == "True"
    assert "Waiting: 3 of 3" in notebook.cells[-1].outputs[0].data["text/html"]
    page.set_content("".join(cell.outputs[-1].data["text/html"] for cell in cells[2:4]))
    page.frame_locator("iframe").get_by_text("the features predict survival").first.wait_for()
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 300
    (study / "study.yaml").write_text("settle_seconds: 1")
    with Served(study) as served:
        served.agrees()
    assert not due(study)
