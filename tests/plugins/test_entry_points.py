import os
import subprocess
import sys
from pathlib import Path

from tests.platform.studies import cli, write_cohort

CLASHING = """
from dataclasses import replace
from tests.plugins.toy_specs import ANALYSIS

SPEC = replace(ANALYSIS, name="two_stage_again")
"""


def python_with(folder, entry_points, *arguments):
    """Run Python beside another package, which offers these under the documented group."""
    record = folder / "toy-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (record / "entry_points.txt").write_text("\n".join(["[oncostrata.plugins]", *entry_points]))
    root = Path(__file__).parents[2]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [folder, root]))}
    return subprocess.run([sys.executable, *arguments], cwd=root, env=env, text=True, capture_output=True, check=False)


def test_another_package_adds_an_assay_and_an_analysis(tmp_path):
    offered = ["meter = tests.plugins.toy_specs:ASSAY", "contrast = tests.plugins.toy_specs:ANALYSIS"]
    ended = python_with(
        tmp_path, offered, "-m", "pytest", "tests/plugins/with_toy.py", f"--basetemp={tmp_path / 'studies'}"
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "2 passed" in ended.stdout


def test_a_clash_of_names_is_refused(tmp_path):
    (tmp_path / "clashing.py").write_text(CLASHING)
    ended = python_with(tmp_path, ["again = clashing:SPEC"], "-c", "import oncostrata.study.plugins")
    assert "could not be told from those of 'two_stage'" in ended.stderr


def test_a_kind_that_no_package_offers_is_refused(tmp_path):
    write_cohort(tmp_path, "first", data={"kind": "meter", "files": "*.json"})
    assert "Found 'meter'" in cli(tmp_path, "check", status=1)
