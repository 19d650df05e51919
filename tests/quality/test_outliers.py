import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata.formats.affymetrix import read_layout, read_probes
from oncostrata.methods.quality import distances, feature_shift, find_duplicates, fit_limits, fit_profile, flag_arrays
from oncostrata.methods.rma import apply_rma, fit_rma
from oncostrata.simulation.affymetrix import design_chip, scan
from oncostrata.simulation.gastric import simulate_gastric
from oncostrata.simulation.trial import simulate_trial


def flagged(figures, limits=None):
    return set(flag_arrays(figures, fit_limits(figures) if limits is None else limits)["sample"])


def by_distance(matrix):
    return distances(matrix, fit_profile(matrix)).reset_index()


def rma_figures(training, new, offsets, scratch):
    """The quality metrics of training arrays, and of new ones measured against them; samples are numbered."""
    fit = fit_rma([lambda: training], offsets, scratch=scratch, executor=None)
    profile = fit_profile(pd.DataFrame(fit.summaries))
    both = (fit.summaries, fit.quality), apply_rma([lambda: new], fit.reference, executor=None)
    return [distances(pd.DataFrame(values), profile).reset_index().join(quality) for values, quality in both]


@given(arrays=st.integers(1, 9), seed=st.integers(0, 99))
def test_profile_and_distances_agree_with_pandas(arrays, seed):
    matrix = pd.DataFrame(np.random.default_rng(seed).normal(8, 1, (30, arrays)))
    profile = fit_profile(matrix)
    statistics = [matrix.mean(axis=1), matrix.std(axis=1), matrix.median(axis=1)]
    np.testing.assert_allclose(profile[["mean", "sd", "median"]].T, statistics)
    expected = matrix.sub(matrix.median(axis=1), axis=0).abs().mean()
    np.testing.assert_allclose(distances(matrix, profile), expected, atol=1e-12)


def test_distance_uses_shared_features_in_any_order_and_is_the_same_alone():
    matrix = simulate_trial(patients=20, features=300, seed=0).matrix
    profile = fit_profile(matrix.iloc[:200])
    alone = distances(matrix.iloc[::-1, [7]], profile)
    assert alone.iloc[0] == distances(matrix.iloc[:200], profile).iloc[7]
    with pytest.raises(InputError, match="share no feature"):
        distances(matrix.iloc[200:], profile)


@pytest.mark.parametrize("patients", [30, 100, 400])
@pytest.mark.parametrize("seed", range(4))
def test_clean_cohorts_raise_no_alarm(patients, seed):
    assert not flagged(by_distance(simulate_trial(patients=patients, features=300, seed=seed).matrix))
    assert not flagged(by_distance(simulate_gastric(patients=patients, clones=400, seed=seed).matrix))


@pytest.mark.parametrize("patients", [6, 30, 400])
def test_a_noisy_array_is_caught_alone(patients):
    matrix = simulate_trial(patients=patients, features=300, seed=1).matrix
    matrix["P003"] += np.random.default_rng(0).normal(0, 1.5, len(matrix))
    assert flagged(by_distance(matrix)) == {"P003"}


def test_a_badly_hybridised_array_is_caught_in_training_and_as_a_new_patient(tmp_path):
    matrix = simulate_trial(patients=60, features=200, seed=2).matrix
    chip, random = design_chip(matrix.index), np.random.default_rng(0)
    expression = matrix.loc[chip.layout.probe_sets].to_numpy().T
    scans = [scan(chip, values, random, bad=number in (4, 50)) for number, values in enumerate(expression)]
    probes = np.array([image.ravel()[chip.layout.cells] for image in scans], dtype=np.float32)
    training, new = rma_figures(probes[:30], probes[30:], chip.layout.offsets, tmp_path)
    limits = fit_limits(training)
    assert flagged(training) == {4}
    assert flagged(new, limits) == {20}
    assert "nuse_median" in set(flag_arrays(new.iloc[[20]], limits)["figure"])


def test_the_spike_in_arrays_pass_and_an_array_of_another_experiment_does_not(shared, tmp_path):
    folder = shared / "data/u95a-spikein"
    layout = read_layout(folder / "HG-U95Av2_probe_tab.gz")
    paths = [*sorted(folder.glob("*.CEL.gz")), *(shared / "data/u95av2-single").glob("*.cel")]
    probes = np.array([read_probes(path, layout)[1] for path in paths])
    training, new = rma_figures(probes[:6], probes[6:], layout.offsets, tmp_path)
    assert not flagged(training)
    assert flagged(new, fit_limits(training)) == {0}


def test_a_uniform_cohort_flags_only_differences_of_practical_size_and_on_the_bad_side():
    figures = pd.DataFrame({"sample": list("abcdefgh"), "intensity_median": 7.0, "flagged_share": 0.2, "spread": 0.2})
    figures.loc[0, ["intensity_median", "flagged_share", "spread"]] = 7.5, 0.0, 0.25
    figures.loc[1, "spread"] = np.nan
    figures.loc[2, ["flagged_share", "spread"]] = 0.4, 0.5
    figures.loc[3, "intensity_median"] = 5.0
    flags = flag_arrays(figures, fit_limits(figures))
    assert flags[["sample", "figure"]].to_numpy().tolist() == [
        ["c", "flagged_share"],
        ["c", "spread"],
        ["d", "intensity_median"],
    ]
    assert flags["reason"].iloc[-1] == "unusually dim (intensity_median 5, below 6)"


@pytest.mark.parametrize("arrays", [1, 2])
def test_one_or_two_arrays_are_held_only_to_absolute_limits(arrays):
    matrix = simulate_trial(patients=arrays, features=100, seed=0).matrix
    limits = fit_limits(by_distance(matrix).assign(missing_share=0.0))
    new = pd.DataFrame({"sample": ["far", "empty"], "distance": [3.0, 0.1], "missing_share": [0.2, 0.6]})
    assert flagged(new, limits) == {"empty"}
    assert find_duplicates(matrix).empty


def test_the_matrix_is_never_copied_whole():
    matrix = pd.DataFrame(np.random.default_rng(0).random((1_000, 15_000)).T, copy=False)
    tracemalloc.start()
    profile = fit_profile(matrix)
    distances(matrix, profile)
    find_duplicates(matrix)
    feature_shift(matrix, profile, matrix.index[:50])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.size * 8 / 2


def test_no_heavy_library_is_imported():
    code = "import sys, oncostrata.methods.quality; print({'numba', 'matplotlib', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
