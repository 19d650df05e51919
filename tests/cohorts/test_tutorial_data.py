"""What goes wrong with the tutorial's download. tests/system runs the real one."""

import os
import sys
import venv
import zipfile

import pytest

from oncostrata._support.errors import InputError
from oncostrata.importing import tutorial_data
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


def test_the_download_needs_no_pip_in_the_environment(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "SurvSet-0.2.6-py3-none-any.whl", "w") as wheel:
        wheel.writestr("SurvSet-0.2.6.dist-info/METADATA", "Metadata-Version: 2.1\nName: SurvSet\nVersion: 0.2.6\n")
        wheel.writestr("SurvSet-0.2.6.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    monkeypatch.setattr(tutorial_data, "find_spec", lambda name: None)
    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "PATH": ""}
    for name, value in offline.items():
        monkeypatch.setenv(name, value)
    # The stand-in arrives, and only its digest is wrong.
    with pytest.raises(InputError, match="not the published wheel"):
        fetch_tutorial_data(tmp_path / "data", tell=print)


def test_files_that_are_there_stay(tmp_path):
    paths = [tmp_path / name / file for name in COHORTS for file in (MATRIX, SHEET)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("edited")
    fetch_tutorial_data(tmp_path, tell=print)
    assert {path.read_text() for path in paths} == {"edited"}
