"""GMT files, and the test of their sets on simulated patients."""

import gzip

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError
from oncostrata.evaluation.gene_sets import gene_set_tests
from oncostrata.formats.genes.gene_sets import read_gene_sets
from oncostrata.methods.outcomes import Labels

GMT = "first\thttp://example.org\tA\tB\tC\nsecond, longer\t\tB\tD\n"


@pytest.mark.parametrize(
    "content",
    [
        GMT.encode(),
        gzip.compress(GMT.encode()),
        ("Our sets\n\n# version 2\n" + GMT.replace("\tD\n", "\t D\tB\t\t\n") + GMT)
        .replace("\n", "\r\n")
        .encode("utf-16"),
        b"first;;A;B;C\nsecond, longer;;B;D;\n",
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "sets.gmt").write_bytes(content)
    assert read_gene_sets(tmp_path / "sets.gmt") == {"first": ["A", "B", "C"], "second, longer": ["B", "D"]}


@pytest.mark.parametrize(("text", "message"), [("A\nB\n", "no gene set"), (GMT + "first\t\tZ\n", "two different sets")])
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_gene_sets(tmp_path / "sets.gmt")


def sets_of(seed, effect):
    """Four sets of ten closely correlated genes, of which the first may drive the label."""
    rng = np.random.default_rng(seed)
    activity = rng.normal(size=(4, 80))
    matrix = pd.DataFrame(activity.repeat(10, axis=0) + 0.5 * rng.normal(size=(40, 80))).rename(str)
    sets = {f"set {number}": [*matrix.index[10 * number :][:10], "unmeasured"] for number in range(4)}
    outcome = Labels(rng.logistic(size=80) < effect * activity[0], np.empty((80, 0)))
    return gene_set_tests(matrix, sets | {"small": ["1", "2"]}, outcome.contributions(), seed=seed)


def test_the_planted_set_is_found_with_its_direction():
    found = sets_of(0, -2)
    assert list(found["gene_set"][found["family_wise_p"] <= 0.05]) == ["set 0"]
    assert found["z"][0] < -3
    assert list(found["genes"]) == [10] * 4


def test_correlated_sets_of_noise_are_found_one_time_in_twenty():
    assert 3 <= sum((sets_of(seed, 0)["family_wise_p"] <= 0.05).any() for seed in range(200)) <= 19
