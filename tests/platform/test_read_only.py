"""A study that cannot be written to, as in an archive."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import unavailable
from tests.platform.studies import COMMAND, set_cell, update, write_trial

# Root ignores a file's mode, unless it gives up the right to.
AS_ANY_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture(scope="module")
def archived(tmp_path_factory):
    if AS_ANY_USER and not shutil.which("setpriv"):
        unavailable("setpriv")
    study = tmp_path_factory.mktemp("archived")
    write_trial(study, "trial", seed=1, patients=20)
    update(study, until="clinical_table")
    set_cell(study, "trial", 0, "Age", "33.3")
    update(study, until="clinical_table")
    subprocess.run(["chmod", "-R", "a-w", study], check=True)
    yield study
    subprocess.run(["chmod", "-R", "u+w", study], check=True)


@pytest.mark.parametrize(
    ("command", "status", "told"),
    [
        (["prune", "--dry-run"], 0, ["Would remove 1 versions"]),
        (["audit", "--reproduce"], 0, ["Recomputed 1 partitions: the same tables", "passed", "name a folder with -o"]),
        (["audit", "-o", "asked"], 1, ["Permission denied"]),
    ],
)
def test_what_only_reads_needs_no_write(archived, command, status, told):
    ended = subprocess.run([*AS_ANY_USER, *COMMAND, *command], cwd=archived, capture_output=True, text=True)
    assert ended.returncode == status, ended.stderr
    assert all(words in ended.stdout + ended.stderr for words in told)
