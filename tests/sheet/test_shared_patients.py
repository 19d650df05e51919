"""Telling a training cohort's patients from others who happen to have their ids."""

import numpy as np
import pandas as pd
import pytest

from oncostrata.methods.quality.identical_rows import copied_rows
from oncostrata.samples.same_patients import renamed_rows, same_patients, same_rows


def cohort(rng, values):
    return pd.DataFrame({"marker": rng.integers(values, size=200), "label": rng.random(200) < 0.3})


@pytest.mark.parametrize("values", [2, 10, 300])
def test_chance_agreement_passes_and_a_copy_does_not(values):
    rng = np.random.default_rng(values)
    assert not any(same_rows(cohort(rng, values), cohort(rng, values)) for _ in range(30))
    first = cohort(rng, values)
    corrected = first.assign(label=first["label"] ^ (first.index < 5))
    assert same_rows(corrected, first) == list(range(5, 200))


def test_cohorts_that_are_numbered_alike_share_no_patient_by_their_order_or_their_end_of_follow_up():
    rng, ids = np.random.default_rng(1), [str(number) for number in range(100)]
    by_class = pd.DataFrame({"sample": ids, "label": [True] * 40 + [False] * 60})
    assert same_patients(by_class, by_class) == []
    shuffled = by_class.assign(label=rng.permutation(by_class["label"]))
    assert same_patients(shuffled, shuffled) == ids

    def followed_for_five_years():
        return pd.DataFrame({"sample": ids, "time_years": np.minimum(rng.exponential(25, 100), 5)})

    assert not any(same_patients(followed_for_five_years(), followed_for_five_years()) for _ in range(30))


@pytest.mark.parametrize("columns", [["age", "time_years"], ["age", "label"]])
def test_every_shared_patient_is_named_although_one_sheet_is_rounded(columns):
    rng = np.random.default_rng(0)

    def sheet(first):
        values = {"age": rng.normal(60, 9, 90), "time_years": rng.exponential(4, 90), "label": rng.random(90) < 0.4}
        return pd.DataFrame(values)[columns].assign(sample=[f"P{first + number}" for number in range(90)])

    exact = sheet(0)
    rounded = exact.round({"age": 0, "time_years": 1})
    assert same_patients(pd.concat([rounded, sheet(100)], ignore_index=True), exact) == list(exact["sample"])
    assert not any(same_patients(sheet(0), sheet(0)) for _ in range(50))


def patients_with_markers(rng, count=150):
    """Each column depends on the others: a size with its logarithm, a grade that follows it, and a strong effect."""
    size = rng.lognormal(1, 0.5, count).round(1)
    months = np.minimum(np.ceil(rng.exponential(200 / size**2)), 48)
    columns = {"size": size, "log_size": np.log(size), "grade": (size + rng.normal(size=count) > 3).astype(int)}
    return pd.DataFrame({**columns, "age": rng.normal(62, 9, count).round(), "months": months, "dead": months < 48})


@pytest.mark.parametrize("columns", [["grade", "dead"], ["size", "log_size", "dead"], ["size", "age"], slice(None)])
def test_equal_rows_of_different_patients_are_no_copies(columns):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        first, second = (patients_with_markers(rng, 20 + 15 * seed).loc[:, columns] for _ in range(2))
        assert copied_rows(first) == []
        assert renamed_rows(first, second) == []


@pytest.mark.parametrize(("copied", "times"), [(15, 2), (150, 2), (150, 3)])
def test_each_copy_of_a_fine_row_is_paired_with_its_original(copied, times):
    once = patients_with_markers(np.random.default_rng(0), 200).drop_duplicates()[:150]
    pairs = copied_rows(pd.concat([once, *[once[:copied]] * (times - 1)]))
    assert pairs == [(row, 150 + row + copied * time) for row in range(copied) for time in range(times - 1)]


def test_copies_within_the_training_cohort_are_not_a_validators():
    rng = np.random.default_rng(0)
    training, validator = (patients_with_markers(rng, 300)[["size", "dead"]] for _ in range(2))
    assert renamed_rows(validator, pd.concat([training, training], ignore_index=True)) == []
    assert sorted(renamed_rows(training, training)) == list(training.index)


def test_patients_under_new_ids_are_found_by_their_days_of_follow_up_alone():
    rng = np.random.default_rng(0)

    def sheet(prefix, count):
        years = np.minimum(np.ceil(rng.exponential(2000, count)), 3650) / 365.25
        return pd.DataFrame({"time_years": years, "age": rng.normal(60, 9, count)}).assign(
            sample=[f"{prefix}{number}" for number in range(count)]
        )

    training = sheet("T", 200)
    again = training[:80].assign(sample="G" + training["sample"], age=training["age"].round())
    assert same_patients(again, training) == list(again["sample"])
    assert not any(same_patients(sheet("V", count), sheet("T", 300)) for count in range(20, 1000, 20))


def test_patients_who_lack_the_same_values_are_no_copies():
    rng = np.random.default_rng(0)
    first, second = (patients_with_markers(rng)[["grade", "age", "months"]] for _ in range(2))
    for table in (first, second):
        table.loc[:15, ["age", "months"]] = np.nan
    assert copied_rows(first) == renamed_rows(first, second) == []
