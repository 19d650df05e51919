import numpy as np
import pandas as pd
import pytest

from oncostrata.reports.kit import figure_png
from oncostrata.reports.plots import bin_edges, variances


def test_the_levels_of_a_marker_in_tertiles_are_drawn_though_their_variances_differ_by_rounding():
    figure = variances(pd.DataFrame({"variance": [2 / 9, 2 / 9 + 1e-16], "kept": True}))
    assert figure_png(figure).startswith(b"\x89PNG")
    assert figure.axes[0].patches[0].get_data().values.sum() == 2


@pytest.mark.parametrize("values", [[], [np.nan], [0, 0], [1e18, 1e18], [0, 5e-324], [1, 2, np.inf], [-3, 1e-9]])
def test_every_finite_value_has_a_bin(values):
    edges, finite = bin_edges(values, 40), [value for value in values if np.isfinite(value)]
    assert (np.diff(edges) > 0).all()
    assert np.histogram(finite, edges)[0].sum() == len(finite)
