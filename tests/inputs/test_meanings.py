"""Values and columns that say, by their name or their pattern, what they are. All are simulated."""

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.clinical.coding import code_clinical
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.genes.signature import read_signature
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.methods.signature_spec import SignatureSpec
from oncostrata.study.folder import load_study
from tests.platform.studies import write_cohort

RNG = np.random.default_rng(0)
GENES = pd.Index([f"G{number}" for number in range(200)], name="gene")
COUNTS = pd.DataFrame(RNG.poisson(RNG.lognormal(3, 2, (200, 1)), (200, 4)).astype(float), GENES, list("ABCD"))
AGES = RNG.integers(35, 85, 40).astype(float)


def saved(folder, values, decimals=None):
    values.to_csv(folder / "table.csv", float_format=decimals and f"%.{decimals}f")
    return folder / "table.csv"


@pytest.mark.parametrize(("logarithm", "decimals"), [(np.log2, 6), (np.log2, None), (np.log10, 7), (np.log, 7)])
def test_logged_counts_are_counts_again_without_their_summary_rows(tmp_path, logarithm, decimals):
    summary = pd.DataFrame([[5e6] * 4, [9e6] * 4], ["__no_feature", "Total"], COUNTS.columns)
    path = saved(tmp_path, logarithm(pd.concat([COUNTS, summary]) + 1), decimals)
    np.testing.assert_array_equal(read_counts(path).counts, COUNTS)
    np.testing.assert_array_equal(read_counts(path, samples=["B"]).counts["B"], COUNTS["B"])
    with pytest.raises(InputError, match=r"\(count \+ 1\).*`kind: counts`"):
        read_matrix(path)


def test_estimated_counts_and_coarse_logarithms_are_counts_too(tmp_path):
    estimated = COUNTS + 0.37 * (RNG.random(COUNTS.shape) < 0.5)
    np.testing.assert_allclose(read_counts(saved(tmp_path, np.log2(estimated + 1), 4)).counts, estimated, rtol=4e-4)
    np.testing.assert_allclose(read_counts(saved(tmp_path, np.log2(COUNTS + 1), 2)).counts, COUNTS, rtol=0.02)


@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_normalised_logarithms_stay_a_matrix(tmp_path, decimals):
    amounts = (COUNTS * RNG.uniform(0.1, 2, COUNTS.shape)).round(2)
    for values in (amounts + 1, amounts.clip(lower=10), COUNTS.add_suffix("_at", axis=0) + 1):
        np.testing.assert_allclose(
            read_matrix(saved(tmp_path, np.log2(values), decimals)).values, np.log2(values), atol=0.06
        )


def test_z_scores_may_have_wild_values_but_no_codes_or_positions(tmp_path):
    scores = pd.DataFrame(RNG.normal(size=COUNTS.shape), GENES, COUNTS.columns)
    scores.iloc[3, 1] = 3515.27
    assert read_matrix(saved(tmp_path, scores, 4)).values.iloc[3, 1] == 3515.27
    for wrong in (scores.replace(3515.27, -999), scores.replace(3515.27, 999.9), scores.assign(D=500.5 + scores["D"])):
        with pytest.raises(InputError, match="not on a log scale"):
            read_matrix(saved(tmp_path, wrong, 4))


def weights(folder, column, values):
    path = saved(folder, pd.DataFrame({column: values}, GENES[: len(values)]))
    return list(read_signature(path, SignatureSpec(file="any", weight=column)).weights)


@pytest.mark.parametrize("column", ["HR", "aHR", "HR_os", "Hazard.Ratio", "adjusted OR", "odds_ratio", "exp(coef)"])
def test_ratios_become_logarithms(tmp_path, column):
    assert weights(tmp_path, column, [2, 0.5, None]) == pytest.approx([np.log(2), -np.log(2)])
    with pytest.raises(InputError, match="named like a ratio"):
        weights(tmp_path, column, [0.7, -0.7])


@pytest.mark.parametrize("column", ["logHR", "ln(HR)", "log hazard ratio", "coef (OR)", "up or down", "score"])
def test_other_weights_stay(tmp_path, column):
    assert weights(tmp_path, column, [2, 0.5]) == [2, 0.5]


def test_p_values_are_no_weights(tmp_path):
    with pytest.raises(InputError, match="not which way it goes"):
        weights(tmp_path, "P.Value", [0.01, 0.2])


def coded(folder, time="t", unit="days", status="s", event=1, name="age", values=AGES, **columns):
    clinical = {
        "file": "table.csv",
        "sample": "id",
        "time": {"column": time, "unit": unit},
        "event": {"column": status, "event": [event], "censored": [1 - event]},
        "covariates": {"x": {"column": name}},
    }
    home = write_cohort(folder, "c", data={"kind": "matrix", "file": "any.csv"}, clinical=clinical)
    sheet = pd.DataFrame({time: np.arange(1, 41), status: [0, 1] * 20, name: values, **columns})
    saved(home, sheet.rename_axis("id"))
    return code_clinical(load_study(folder).cohort("c"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        *(({"status": name}, "means censored") for name in ("CNSR", "os_cnsr", "is_censored", "censorship", "alive")),
        ({"status": "dead", "event": 0}, "means event"),
        *(({"time": name}, "its name says months") for name in ("OS_MONTHS", "pfsMonths", "time (mos)")),
        ({"time": "days_to_death", "unit": "years"}, "its name says days"),
        ({"time": "AVAL", "AVALU": "MONTHS"}, "AVALU says months"),
        ({"values": np.r_[AGES[:30], 12 * AGES[30:]]}, "two units: 30 lie"),
        ({"values": np.r_[AGES[:39], 24106]}, "line 41, .*two units"),
        ({"name": "height", "values": np.r_[AGES[:30] + 110, (AGES[30:] + 110) / 100]}, "two units"),
    ],
)
def test_a_sheet_that_contradicts_its_declaration_or_itself_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        coded(tmp_path, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"status": "CNSR", "event": 0},
        {"status": "not_censored"},
        {"status": "cens"},
        {"time": "os_5_years"},
        {"time": "AVAL", "AVALU": "DAYS"},
        {"name": "age_days", "values": np.geomspace(3, 6000, 40)},
        {"name": "psa", "values": np.r_[[0.01] * 10, AGES[10:] / 10]},
        {"name": "hcg", "values": np.r_[np.geomspace(1, 9, 20), np.geomspace(1e3, 1e6, 20)]},
    ],
)
def test_an_ordinary_sheet_is_read(tmp_path, keys):
    assert coded(tmp_path, **keys).patients["event"].sum() == 20
