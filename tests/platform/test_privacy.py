"""Who on the machine can read what a study stores."""

import os
import stat
from contextlib import contextmanager

import pytest

from oncostrata.orchestration.instance import open_instance
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, copied, update, write_trial
from tests.released.surface import FORMAT_1

GROUP, OTHERS = 3, 0
"""Where each one's bits are in a mode."""


@contextmanager
def umask(mask):
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def open_to(who, folder, needed=stat.S_IROTH):
    """The files, outside the user's own cohorts, that a class of users can reach and read."""
    if not folder.stat().st_mode >> who & stat.S_IXOTH:
        return set()
    inside = [path for path in folder.iterdir() if path.name != "cohorts" and not path.is_symlink()]
    files = {path for path in inside if path.is_file() and path.stat().st_mode >> who & needed}
    return files.union(*(open_to(who, path, needed) for path in inside if path.is_dir()))


def write_everything(study):
    """Through the library and then the commands, as neither may rely on the other."""
    write_trial(study, "trial", seed=1, patients=20)
    update(study, until="clinical_table")
    open_instance(load_study(study)).dispose()
    before_any_command = open_to(OTHERS, study)
    cli(study, "audit", "--openlineage", study / "events.jsonl")
    cli(study, "audit", "-o", study / "elsewhere")
    return before_any_command


@pytest.mark.parametrize(("mode", "mask"), [(0o755, 0o022), (0o777, 0o000), (0o2755, 0o022)])
def test_nobody_else_can_read_the_store_the_history_or_the_audit(tmp_path, mode, mask):
    tmp_path.chmod(mode)
    with umask(mask):
        assert write_everything(tmp_path) == set()
    assert open_to(OTHERS, tmp_path) == open_to(GROUP, tmp_path) == set()


def test_a_team_that_is_set_up_as_the_manual_says_shares_them_with_nobody_else(tmp_path):
    tmp_path.chmod(0o2775)
    with umask(0o002):
        write_everything(tmp_path)
    assert open_to(OTHERS, tmp_path) == set()
    written = {path for path in tmp_path.rglob("*") if path.is_file() and "cohorts" not in path.parts}
    assert open_to(GROUP, tmp_path) == written
    assert open_to(GROUP, tmp_path / "store", stat.S_IWOTH) == open_to(GROUP, tmp_path / "store")
    assert all(path.stat().st_mode & stat.S_IWGRP for path in (tmp_path / "store").rglob("*"))


def test_any_command_closes_what_a_release_left_open(tmp_path):
    tmp_path.chmod(0o755)
    study = copied(FORMAT_1, tmp_path / "study")
    for name in (".dagster/history/runs.db", "audit/lineage.json", "audit/lineage.html", "audit/signed.txt"):
        (study / name).parent.mkdir(parents=True, exist_ok=True)
        (study / name).write_text("T004")
    for path in (study, *study.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    users_own = {study / "audit/signed.txt", *filter(os.path.isfile, study.iterdir())}
    cli(study, "models")
    assert open_to(OTHERS, study) == open_to(GROUP, study) == users_own

    # What its owner then opens to a group stays so.
    (study / "store").chmod(0o750)
    cli(study, "models")
    assert stat.S_IMODE((study / "store").stat().st_mode) == 0o750
