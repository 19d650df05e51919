"""The demo's second process. tests/system runs the whole demo."""

import pytest
import typer

from oncostrata.orchestration.cli.run import _run_side_by_side
from tests.platform.studies import update, write_cohort, write_trial


def test_what_the_second_process_says_is_shown_and_its_failure_is_the_demos(tmp_path, capsys):
    for seed, name in enumerate(["own", "other"]):
        write_trial(tmp_path, name, seed=seed)
    update(tmp_path)
    write_cohort(tmp_path, "broken", data={"kind": "unheard of"})
    with pytest.raises(typer.Exit):
        _run_side_by_side(tmp_path, ["own"], ["other", "broken"])
    output, errors = capsys.readouterr()
    assert output.index("own (simulated data)") < output.index("other (simulated data)")
    assert "broken failed" in errors
