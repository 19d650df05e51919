from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata.formats.two_colour import read_scan
from oncostrata.methods.loess import array_quality, lowess, normalize_array

LIMMA = pd.read_csv(Path(__file__).parents[1] / "fixtures/two_colour/loess.csv.gz")


@pytest.mark.parametrize(
    ("study", "pattern", "layout", "dyes"),
    [("swirl", "*.spot", "fish.gal", ["Cy3", "Cy5"] * 2), ("genepix-cgh", "*.gpr", None, ["Cy3"] * 2)],
)
def test_real_arrays_agree_with_limma(shared, study, pattern, layout, dyes):
    folder = shared / "data" / study
    reference = pd.read_csv(shared / f"reference/loess-{study}.csv.gz", dtype={"ID": str})
    reference = reference.sort_values(["Block", "Row", "Column"]).fillna({"ID": ""})
    for path, dye in zip(sorted(folder.glob(pattern)), dyes, strict=True):
        spots = read_scan(path, layout and folder / layout).spots
        assert spots.iloc[:, :4].to_numpy().tolist() == reference.iloc[:, :4].to_numpy().tolist()
        m = normalize_array(spots, test_dye=dye)["m"]
        np.testing.assert_allclose(m, reference[path.stem], rtol=0, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize(
    ("column", "options"),
    [("default", {}), ("wide", {"span": 0.75, "iterations": 2}), ("plain", {"span": 0.2, "iterations": 1})],
)
def test_simulated_spots_agree_with_limma(column, options):
    np.testing.assert_allclose(normalize_array(LIMMA, **options)["m"], LIMMA[column], rtol=0, atol=1e-8)


def test_one_block_is_a_global_loess():
    np.testing.assert_allclose(normalize_array(LIMMA.assign(block=1))["m"], LIMMA["global"], rtol=0, atol=1e-8)


def test_a_thin_block_borrows_the_curve_of_the_array():
    thin = LIMMA.index < 13
    m = normalize_array(LIMMA.assign(block=LIMMA["block"].mask(thin, 9)))["m"]
    np.testing.assert_allclose(m[thin], LIMMA["global"][thin], rtol=0, atol=1e-8)


def test_a_tiny_array_is_centred_and_its_quality_counts_every_lost_spot():
    spots = pd.DataFrame(
        {"block": 1, "red": [4, 8, 32, 0, 8], "green": [4, 4, 4, 4, 4], "flagged": [False] * 4 + [True]}
    )
    normalized = normalize_array(spots)
    np.testing.assert_array_equal(normalized, [[2, 0, -1], [2.5, 1, 0], [3.5, 3, 2], [np.nan] * 3, [np.nan] * 3])
    assert array_quality(spots, normalized) == pytest.approx({"flagged_share": 0.4, "spread": 1.4826})


def test_an_array_without_a_usable_spot_is_all_missing():
    spots = LIMMA.assign(flagged=True)
    normalized = normalize_array(spots)
    assert normalized.isna().all(axis=None)
    assert array_quality(spots, normalized) == pytest.approx({"flagged_share": 1, "spread": np.nan}, nan_ok=True)


def test_a_dye_swap_gives_the_same_ratios():
    swapped = LIMMA.rename(columns={"red": "green", "green": "red"})
    pd.testing.assert_frame_equal(normalize_array(swapped, test_dye="Cy3"), normalize_array(LIMMA, test_dye="Cy5"))


@given(st.integers(0, 1000), st.floats(-2, 2), st.floats(0.2, 1))
def test_adding_a_line_adds_it_to_the_smooth(seed, slope, span):
    random = np.random.default_rng(seed)
    x, y = random.uniform(6, 16, 200), random.normal(size=200)
    tilted = lowess(x, y + slope * x + 1, span=span, iterations=4)
    np.testing.assert_allclose(tilted - lowess(x, y, span=span, iterations=4), slope * x + 1, atol=1e-8)


@pytest.mark.parametrize("options", [{"test_dye": "red"}, {"span": 0}, {"span": 1.5}, {"iterations": 0}])
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=r"dye|span"):
        normalize_array(LIMMA, **options)
