"""A program written against a release keeps working: every name in names.json is still there."""

import json

import pytest

from tests.released.surface import NAMES, listed_names

RELEASED = json.loads(NAMES.read_text())


@pytest.mark.parametrize("kind", ["commands", "cohort file", "study file", "assets"])
def test_released_names_are_kept(kind):
    assert sorted(set(RELEASED[kind]) - listed_names()[kind]) == []
