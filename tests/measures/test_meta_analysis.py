"""Against metafor, whose results validation/meta_analysis.R wrote."""

import json
from pathlib import Path

import numpy as np
import pytest

from oncostrata._support.errors import InputError
from oncostrata.methods.meta_analysis import meta_analysis

CASES = json.loads((Path(__file__).parents[1] / "fixtures" / "measures" / "meta-analysis.json").read_text())
HETEROGENEITY = {"tau_squared", "i_squared", "q", "q_p", "prediction_lower", "prediction_upper"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(len(case["effects"])))
def test_the_pool_is_metafors(case):
    for name, value in vars(meta_analysis(case["effects"], case["errors"])).items():
        if len(case["effects"]) == 1 and name in HETEROGENEITY:
            assert np.isnan(value), name
        else:
            assert value == pytest.approx(case[name], abs=1e-6), name


def test_the_cases_include_studies_with_and_without_heterogeneity():
    assert {case["tau_squared"] == 0 for case in CASES if len(case["effects"]) > 1} == {True, False}


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_unit_does_not_matter(scale):
    case = CASES[-1]
    pool = meta_analysis(scale * np.array(case["effects"]), scale * np.array(case["errors"]))
    assert (pool.tau_squared / scale**2, pool.lower / scale) == pytest.approx((case["tau_squared"], case["lower"]))


def test_identical_estimates_say_no_more_than_their_patients():
    assert meta_analysis([0.1, 0.1], [0.3, 0.7]).standard_error == pytest.approx((0.3**-2 + 0.7**-2) ** -0.5)


@pytest.mark.parametrize(("effects", "errors"), [([], []), ([1, 2], [1]), ([1, np.nan], [1, 1]), ([1, 2], [1, 0])])
def test_unusable_studies_are_refused(effects, errors):
    with pytest.raises(InputError, match="stud"):
        meta_analysis(effects, errors)
