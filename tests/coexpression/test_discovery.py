"""The training verdict by the score test, its stored tables and its section of a report, on simulated labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from oncostrata.evaluation.discovery import GROUPED_FEATURES, StoredDiscovery, discover, discovery_tables
from oncostrata.evaluation.linear import LinearScheme
from oncostrata.methods.learners import Learner
from oncostrata.methods.linear_fit import GeneWeights, LinearFit
from oncostrata.methods.outcomes import Labels
from oncostrata.reports.gene_groups import score_test_basis, score_test_section


@dataclass
class FirstFeature(Learner):
    """It gives the first feature a fixed weight."""

    weight: float

    def learn(self, features, outcome, *, seed, executor):
        genes = GeneWeights(np.array([0]), np.zeros(1), np.array([self.weight]), 1.0)
        return LinearFit.beside(genes, features, outcome)


def run(weight, noise=1.0):
    rng = np.random.default_rng(0)
    values, factor = rng.normal(size=(150, GROUPED_FEATURES + 20)), rng.normal(size=150)
    values[:, :6] = (0.4 * values[:, :6] + factor[:, None]) * [1, 1, 1, 1, -1, -1]
    outcome = Labels(values[:, 0] + noise * rng.normal(size=150) > 0, np.empty((150, 0)))
    scheme = LinearScheme(FirstFeature(weight), 5, 2)
    found = discover(values, outcome, scheme, seed=0)
    tables = discovery_tables("any", found, pd.DataFrame(values.T).rename(index="f{}".format))
    return StoredDiscovery.read("any", {f"cross_validation/{name}": table for name, table in tables.items()})


def test_a_planted_module_is_the_first_group_and_is_shown_by_symbol():
    found = run(1)
    assert found.p == 0.001
    assert found.effect.lower > 0
    first = found.genes[found.genes["group"] == 1].set_index("feature")
    assert set(first.index) == {f"f{number}" for number in range(6)}
    assert (first["family_wise_p"] <= 0.05).all()
    assert found.genes["group"].notna().sum() == GROUPED_FEATURES
    page = score_test_section(found, {"f0": "<ESR1>", "f5": "MYC"}, ["f0"], alpha=0.05, positive_z="higher odds")
    assert "&lt;ESR1&gt; (+)" in page
    assert "MYC (\N{MINUS SIGN})" in page


@pytest.mark.parametrize("weight", [-1, 0])
def test_p_is_one_unless_the_held_out_effect_points_the_right_way(weight):
    found = run(weight)
    assert (found.score_test_p, found.p) == (0.001, 1)
    assert "p is taken as 1" in score_test_basis(found)


@pytest.mark.parametrize(("weight", "p"), [(1, 0.001), (-1, 1)])
def test_a_score_that_separates_the_classes_still_has_a_direction(weight, p):
    assert run(weight, noise=0).p == p
