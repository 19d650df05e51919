"""The one decision on a model, from the entries of its log."""

import numpy as np
import pytest

from oncostrata.resources.model_log import AnalysisVerdict, LogEntry, upgraded
from oncostrata.resources.standing import Standing, external_evidence, without_samples

POSITIVE, NEGATIVE = AnalysisVerdict(positive=True, p=0.01), AnalysisVerdict(positive=False, p=0.3)


def entry(cohort, effect, error=0.1, *, people=None, values=None, size=100, shares_with=(), **keys):
    reading = "found" if effect > 1.96 * error else "ruled_out" if effect + 1.96 * error < 0.4 else "inconclusive"
    verdict = AnalysisVerdict(
        positive=reading == "found",
        p=0.5,
        reading=reading,
        alpha=0.05,
        effect=effect,
        standard_error=error,
        patients=size,
        **keys,
    )
    people = people or cohort
    samples = " ".join(f"{values or people}{number}" for number in range(size))
    fields = {"samples": samples, "ids": people, "shares_with": list(shares_with)}
    return LogEntry(kind="verdict", version="v", cohort=cohort, verdicts={"any": verdict}, **fields)


def standing(training, *entries):
    evidence = external_evidence("any", entries, has_features=True)
    return Standing({"any": training}, {"any": evidence} if evidence else {}, [])


@pytest.mark.parametrize(
    ("training", "entries", "decision"),
    [
        (POSITIVE, [], "validated internally only"),
        (NEGATIVE, [], "not validated"),
        (NEGATIVE, [entry("a", 0.3)], "validated externally"),
        (POSITIVE, [entry("a", 0.18)], "not validated"),
        (NEGATIVE, [entry("a", 0.18, 0.12), entry("b", 0.18, 0.12)], "validated externally"),
        (POSITIVE, [entry("a", 0.8), entry("b", 0.0)], "validated externally, but not in every cohort"),
        (POSITIVE, [entry("a", 0.3), entry("b", -0.2)], "not validated"),
        # A correction of the same patients' values replaces the verdict; other patients under the old name do not.
        (POSITIVE, [entry("a", -0.2), entry("a", 0.3, values="mended")], "validated externally"),
        (POSITIVE, [entry("a", -0.2), entry("a", 0.3, people="others")], "not validated"),
        # The same patients count once, whatever their cohort is called, and a chosen few do not replace them.
        (POSITIVE, [entry("a", 0.18), entry("renamed", 0.18, people="a")], "not validated"),
        (POSITIVE, [entry("a", 0.1), entry("chosen", 0.5, people="a", size=60)], "not validated"),
        (POSITIVE, [entry("a", 0.18, shares_with="b"), entry("b", 0.18, shares_with="a")], "not validated"),
        # The second was logged again after the first had been deleted.
        (POSITIVE, [entry("a", 0.18, shares_with="b"), entry("b", 0.18)], "not validated"),
    ],
)
def test_outside_evidence_outranks_the_training_test_and_counts_each_patient_once(training, entries, decision):
    found = standing(training, *entries)
    assert found.validation == decision
    assert (found.objection is None) == decision.startswith("validated")
    erased = entries
    for _ in range(2):
        erased = [without_samples(each, erased) for each in erased]
        assert standing(training, *erased).validation == decision


def test_concordant_validators_pool_to_what_their_patients_support():
    evidence = standing(
        None, *(entry(name, 0.49 + shift, 0.113) for name, shift in zip("abc", (-0.01, 0, 0.01), strict=True))
    )
    assert np.exp([evidence.external["any"].pooled.lower, evidence.external["any"].pooled.upper]) == pytest.approx(
        [1.44, 1.86], abs=0.006
    )


def test_a_validators_remarks_stand_beside_the_figure():
    evidence = standing(None, entry("a", 0.5, remarks=["failed the check array_quality"])).external["any"]
    assert evidence.sentence.endswith("The cohort a failed the check array_quality.")


@pytest.mark.parametrize(("one_sided_p", "decision"), [(0.04, "not validated"), (0.02, "validated externally")])
def test_an_earlier_releases_verdict_meets_todays_rule(one_sided_p, decision):
    old = LogEntry(
        kind="verdict", version="v", cohort="a", verdicts={"any": AnalysisVerdict(positive=True, p=one_sided_p)}
    )
    assert standing(POSITIVE, *upgraded([old])).validation == decision
