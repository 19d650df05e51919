"""What goes wrong with the tutorial's download. tests/system runs the real one."""

import os

import pytest

from oncostrata._support.errors import InputError
from oncostrata.importing.tutorial_data import COHORTS, MATRIX, SHEET, fetch_tutorial_data


def test_another_file_than_the_published_one_is_refused(tmp_path):
    (tmp_path / "other.whl").write_bytes(b"PK")
    with pytest.raises(InputError, match="not the published wheel"):
        fetch_tutorial_data(tmp_path / "data", wheel=tmp_path / "other.whl", tell=print)
    assert not (tmp_path / "data").exists()


def test_a_failed_download_says_how_to_do_it_by_hand(tmp_path, monkeypatch):
    for name, value in {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=r"pip could not download it .*--wheel"):
        fetch_tutorial_data(tmp_path / "data", tell=print)


def test_files_that_are_there_stay(tmp_path):
    paths = [tmp_path / name / file for name in COHORTS for file in (MATRIX, SHEET)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("edited")
    fetch_tutorial_data(tmp_path, tell=print)
    assert {path.read_text() for path in paths} == {"edited"}
