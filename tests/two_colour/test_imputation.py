import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.imputation import (
    PROFILE_SAMPLES,
    Imputation,
    apply_imputation,
    fit_imputation,
    imputed_share,
)

IMPUTE_KNN = pd.read_csv(Path(__file__).parents[1] / "fixtures/two_colour/impute-knn.csv")


def modules(rows, samples, *, seed=0, missing=0.0):
    """Rows at different levels that follow one of five signals, with noise of 0.1."""
    random = np.random.default_rng(seed)
    data = random.normal(size=(5, samples))[np.arange(rows) % 5] + random.normal(0, 0.1, (rows, samples))
    data += np.linspace(4, 14, rows)[:, None]
    data[random.random(data.shape) < missing] = np.nan
    return pd.DataFrame(data, index=[f"g{row}" for row in range(rows)]).add_prefix("s")


def bits(values):
    return values.to_numpy().tobytes()


def lehmer(count, state):
    drawn = np.empty(count)
    for position in range(count):
        state = state * 48271 % 2147483647
        drawn[position] = state / 2147483647
    return drawn


@pytest.mark.parametrize("peer", list(IMPUTE_KNN.itertuples()), ids=lambda peer: f"mask{peer.seed}")
def test_error_is_within_five_percent_of_impute_knn(shared, peer):
    ratios = pd.read_csv(shared / "data/breast-cdna-cgh/log2ratios.tsv", sep="\t").iloc[:, 1:].rename(index=str)
    hidden = ratios.notna() & (lehmer(ratios.size, peer.seed).reshape(ratios.shape, order="F") < 0.05)
    masked = ratios.mask(hidden)
    filled = apply_imputation(fit_imputation(masked), masked)
    errors = (filled - ratios.loc[filled.index]).to_numpy()[hidden.loc[filled.index]]
    assert errors.size == peer.hidden
    assert np.sqrt(np.mean(errors**2)) <= 1.05 * min(peer.rmse_default, peer.rmse_unsplit)


def test_neighbours_are_the_nearest_rows_over_shared_samples():
    values = modules(700, 20, missing=0.03)
    fit = fit_imputation(values, max_missing=0.5)
    centred = values.sub(values.mean(axis=1), axis=0).to_numpy()
    for row in np.flatnonzero(values.isna().any(axis=1))[::10]:
        distances = np.nanmean((centred - centred[row]) ** 2, axis=1)
        distances[row] = np.inf
        assert fit.neighbours[row].tolist() == np.argsort(distances)[:10].tolist()


def test_filter_placeholders_and_replicates():
    nan = np.nan
    rows = [
        ("b", [1, 2, 3, 4, 5]),
        ("EMPTY", [9, 9, 9, 9, 9]),
        ("a", [11, 12, 13, 14, nan]),
        ("", [9, 9, 9, 9, 9]),
        ("b", [nan, nan, 70, 70, 70]),
        ("b", [3, 4, 5, 6, 7]),
        (" Control", [9, 9, 9, 9, 9]),
        (None, [9, 9, 9, 9, 9]),
    ]
    values = pd.DataFrame([row for _, row in rows], index=[name for name, _ in rows], dtype=float)
    fit = fit_imputation(values)
    matrix = apply_imputation(fit, values)
    assert (matrix.index.name, matrix.index.tolist()) == ("feature", ["b", "a"])
    assert matrix.to_numpy().tolist() == [[2, 3, 4, 5, 6], [11, 12, 13, 14, 12.5 + 2]]
    assert fit.counts == {
        "rows": 8,
        "placeholder_rows": 4,
        "sparse_rows": 1,
        "kept_rows": 3,
        "imputed_values": 1,
        "features": 2,
    }
    assert imputed_share(fit, values).tolist() == [0, 0, 0, 0, 1 / 3]


@pytest.mark.parametrize("training_samples", [30, 3 * PROFILE_SAMPLES])
def test_a_later_gap_is_imputed_although_training_had_none(training_samples):
    values = modules(200, training_samples + 10)
    fit = fit_imputation(values.iloc[:, :training_samples])
    later = values.iloc[:, training_samples:]
    hidden = np.random.default_rng(1).random(later.shape) < 0.1
    errors = (apply_imputation(fit, later.mask(hidden)) - later).to_numpy()
    assert np.sqrt(np.mean(errors[hidden] ** 2)) < 0.15
    assert not errors[~hidden].any()


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.05]), st.integers(1, 20))
def test_a_sample_has_the_same_bits_alone_and_in_any_batch(seed, missing, neighbours):
    ids = [f"g{row % 7}" if row < 70 else f"h{row}" for row in range(90)]
    training = modules(90, 12, seed=seed, missing=missing).set_axis(ids)
    later = modules(90, 4, seed=seed + 1, missing=0.3).set_axis(ids)
    fit = fit_imputation(training, neighbours=neighbours, executor=SERIAL)
    together = apply_imputation(fit, later, executor=SERIAL)
    assert np.isfinite(together).all(axis=None)
    for name in later:
        assert bits(apply_imputation(fit, later[[name]], executor=SERIAL)) == bits(together[name])


def test_a_complete_sample_keeps_its_bits_beside_one_with_gaps():
    values = modules(20, 6)
    fit = fit_imputation(values)
    values.iloc[0, :2] = [-0.0, np.nan]
    assert (
        bits(apply_imputation(fit, values)["s0"]) == bits(apply_imputation(fit, values[["s0"]])) == bits(values["s0"])
    )


def test_a_fit_is_the_same_on_any_number_of_workers_and_after_storage():
    values = modules(900, 15, missing=0.04)
    fit = fit_imputation(values, executor=SERIAL)
    with ThreadPoolExecutor(3) as pool:
        tables = fit_imputation(values, executor=pool).to_tables()
    stored = Imputation.from_tables({name: pd.read_parquet(io.BytesIO(t.to_parquet())) for name, t in tables.items()})
    later = modules(900, 3, seed=5, missing=0.2)
    assert apply_imputation(stored, later).equals(apply_imputation(fit, later))
    assert stored.counts == fit.counts


def test_rows_are_matched_by_id_and_an_absent_feature_is_left_out():
    values = modules(50, 10)
    later = pd.concat([values.drop("g3"), values.iloc[:1].set_axis(["new"])]).iloc[::-1]
    assert apply_imputation(fit_imputation(values), later).equals(values.drop("g3"))
    assert apply_imputation(fit_imputation(values), values.add_prefix("other", axis=0)).shape == (0, 10)


def test_a_gap_without_any_neighbour_gets_the_training_mean():
    values = modules(20, 10)
    later = pd.DataFrame({"failed": [np.nan, np.inf, -np.inf, np.nan] * 5}, index=values.index)
    filled = apply_imputation(fit_imputation(values), later)
    np.testing.assert_allclose(filled["failed"], values.mean(axis=1))


def test_a_complete_matrix_is_neither_searched_nor_copied():
    values = modules(2000, 3000)
    tracemalloc.start()
    fit = fit_imputation(values)
    matrix = apply_imputation(fit, values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.to_numpy().nbytes / 4
    assert (fit.neighbours == -1).all()
    assert matrix.equals(values)


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (modules(5, 5, missing=1), {}, "5 are missing in more than 20%"),
        (modules(2, 5).set_axis(["", "empty"]), {}, "2 have a placeholder"),
        (modules(5, 0), {}, "no samples"),
        (modules(5, 5), {"neighbours": 0}, "at least 1 neighbour"),
    ],
)
def test_refusals(values, options, cause):
    with pytest.raises(InputError, match=cause):
        fit_imputation(values, **options)
