import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.assays.affymetrix.rma_files import rma
from oncostrata.methods.rma import RmaReference, apply_rma, fit_rma, kernels, streaming
from oncostrata.methods.rma.background import Background
from oncostrata.methods.rma.density import quartiles
from oncostrata.methods.rma.median_polish import fit_probe_sets, summarise_probe_sets
from oncostrata.methods.rma.quantile import rank_probes, rank_values
from tests.affymetrix.samples import FIXTURES, cel, probe_intensities, uneven_layout, write_cohort

OFFSETS = uneven_layout().offsets
seeds = st.integers(0, 2**32 - 1)


def blocks(arrays, size=3):
    return [partial(np.array, arrays[start : start + size]) for start in range(0, len(arrays), size)]


class Remote(ThreadPoolExecutor):
    """Shares nothing with its caller, as a cluster does not."""

    def submit(self, *call):
        return super().submit(*pickle.loads(pickle.dumps(call)))


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    return fit_rma(blocks(probe_intensities()), OFFSETS, scratch=tmp_path_factory.mktemp("scratch"), executor=SERIAL)


def test_the_papers_worked_example():
    arrays = np.array([[3, 5, 6, 7], [9, 9, 3, 6], [6, 3, 7, 4]])
    levels = rank_values(np.sort(arrays).mean(axis=0))
    ranks = np.column_stack([rank_probes(array).ranks for array in arrays])
    assert_allclose(levels[ranks].T, [[3, 5, 7, 23 / 3], [22 / 3, 22 / 3, 3, 5], [7, 3, 23 / 3, 5]])
    offsets = np.array([0, 4])
    effects, scales, *_ = fit_probe_sets(ranks, levels, offsets)
    assert_allclose(summarise_probe_sets(ranks, levels, offsets, effects, scales)[0], [[6, 37 / 6, 6]])


@pytest.mark.parametrize("layout", ["text.CDF", "binary.CDF", FIXTURES / "unevencdf.rda"])
def test_files_give_bioconductors_values(tmp_path, layout):
    if layout == "binary.CDF":
        layout = (write_cohort(tmp_path) / layout).rename(tmp_path / "Uneven.CDF")
    matrix = rma(write_cohort(tmp_path) / "*.CEL*", tmp_path / layout)
    pd.testing.assert_frame_equal(matrix, pd.read_csv(FIXTURES / "rma.csv", index_col=0), atol=1e-4, rtol=0)


def test_rma_names_every_bad_file_at_once(tmp_path, saved):
    files = [saved(cel("binary")[:-9], "cut.CEL"), saved(cel("text"), "a.CEL"), saved(cel("text"), "a.cel.gz")]
    with pytest.raises(InputError, match=r"(?s)cut.CEL.*truncated.*sample id 'a'.*a.cel.gz"):
        rma(files, write_cohort(tmp_path) / "text.CDF")
    with pytest.raises(InputError, match="No file matches"):
        rma(tmp_path / "*.none", tmp_path / "text.CDF")
    with pytest.raises(InputError, match="no arrays"):
        rma([], tmp_path / "text.CDF")


def test_frozen_rma_gives_a_training_array_its_value(fit):
    reference = RmaReference.from_tables(fit.reference.to_tables())
    summaries, quality = apply_rma(blocks(probe_intensities(), 2), reference, executor=SERIAL)
    assert_array_equal(summaries, fit.summaries)
    pd.testing.assert_frame_equal(quality, fit.quality, check_exact=True)
    assert summaries.flags.f_contiguous
    assert fit.summaries.flags.f_contiguous


@pytest.mark.parametrize(("size", "threads"), [(1, 3), (4, 2), (37, 1)])
def test_an_array_has_the_same_values_alone_as_in_any_batch(fit, size, threads):
    later = probe_intensities(37)[::-1] * np.float32(1.7)
    with Remote(threads) as executor:
        together, quality = apply_rma(blocks(later, size), fit.reference, executor=executor)
    for number in (0, 17, 36):
        alone, own_quality = apply_rma(blocks(later[[number]]), fit.reference, executor=SERIAL)
        assert_array_equal(alone[:, 0], together[:, number])
        assert_array_equal(own_quality.iloc[0], quality.iloc[number])


def test_a_fit_does_not_depend_on_workers_or_task_size(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "RANKS_PER_TASK", 200)
    with Remote(3) as executor:
        again = fit_rma(blocks(probe_intensities()), OFFSETS, scratch=tmp_path, executor=executor)
    assert_array_equal(again.summaries, fit.summaries)
    assert_array_equal(again.quality, fit.quality)
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_the_probes_of_all_arrays(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "RANKS_PER_TASK", 1 << 16)
    arrays = np.random.default_rng(0).lognormal(6, 1, (4, 10_000)).astype(np.float32)
    tracemalloc.start()
    fit_rma(blocks(arrays, 4) * 50, np.arange(0, 10_001, 100), scratch=tmp_path, executor=SERIAL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * arrays.nbytes / 3


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_arrays_normalise(tmp_path, count):
    small = fit_rma(blocks(probe_intensities()[:count]), OFFSETS, scratch=tmp_path)
    assert np.isfinite(small.summaries).all()
    assert np.isfinite(small.quality).all(axis=None)
    if count == 1:
        corrected = np.log2(small.reference.target)[probe_intensities()[0].argsort().argsort()]
        assert_allclose(small.summaries[:, 0], [np.median(own) for own in np.split(corrected, OFFSETS[1:-1])])


def test_quality_figures_follow_their_definitions(fit):
    relative = fit.summaries - np.median(fit.summaries, axis=1, keepdims=True)
    assert_allclose(fit.quality["rle_median"], np.median(relative, axis=0), atol=1e-12)
    assert_allclose(fit.quality["rle_iqr"], stats.iqr(relative, axis=0), atol=1e-12)
    raw = np.log2(probe_intensities())
    assert_allclose(fit.quality["intensity_median"], np.median(raw, axis=1), atol=1e-4)
    assert_allclose(fit.quality["intensity_iqr"], stats.iqr(raw, axis=1), atol=1e-4)
    assert_allclose(fit.quality["nuse_median"], 1, atol=0.02)


def test_unusable_arrays_are_all_named(fit, tmp_path):
    arrays = probe_intensities()
    arrays[1], arrays[4, 9], arrays[6] = 100, np.nan, np.arange(arrays.shape[1]) % 2
    with pytest.raises(InputError, match=r"(?s)array b: .*too little.*array e: .*not a number.*array g"):
        fit_rma(blocks(arrays), OFFSETS, scratch=tmp_path, names="abcdefg")
    with pytest.raises(InputError, match="array 5: "):
        apply_rma(blocks(arrays), fit.reference)
    with pytest.raises(InputError, match="have 10 probes"):
        apply_rma(blocks(arrays[:, :10]), fit.reference)


def test_the_correction_is_the_mean_of_a_truncated_normal():
    observed = np.linspace(0, 900, 31)
    centre = observed - 500 - 0.02 * 10**2
    expected = [stats.truncnorm.mean(-own / 10, np.inf, loc=own, scale=10) for own in centre]
    assert_allclose(Background(500, 10, 0.02).correct(observed), expected, rtol=1e-8)


@given(seeds, st.integers(1, 400), st.sampled_from([0, 1, 8]), st.sampled_from([0.1, 3]))
def test_order_statistics_agree_with_numpy_and_scipy(seed, size, decimals, skew):
    values = np.random.default_rng(seed).lognormal(1, skew, size).round(decimals).astype(np.float32)
    ranked = rank_probes(values)
    values = values.astype(float)
    assert_array_equal(ranked.ranks, 2 * (stats.rankdata(values) - 1))
    assert_allclose(quartiles(ranked.values, ranked.counts), np.quantile(values, [0.25, 0.5, 0.75]))
    assert kernels.median(values.copy(), size, np.empty(size)) == np.median(values)


@pytest.mark.parametrize("decimals", [0, 8])
def test_a_whole_chip_is_ranked_as_by_scipy_and_both_zeros_tie(decimals):
    values = np.random.default_rng(0).lognormal(5, 1, 87_381).round(decimals).astype(np.float32)
    values[:2] = -0.0, 0.0
    ranked = rank_probes(values)
    assert_array_equal(ranked.ranks, 2 * (stats.rankdata(values) - 1))
    assert_array_equal(np.repeat(ranked.values, ranked.counts), np.sort(values))


def test_the_sorting_network_sorts_every_height():
    random = np.random.default_rng(0)
    for rows in range(1, 140):
        table = random.normal(size=(rows, 33))
        expected = np.sort(table, axis=0)
        kernels.sort_columns(table, rows)
        assert_array_equal(table, expected)
