import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from oncostrata.evaluation.design import Design
from oncostrata.evaluation.readings import Reading, Standard, validation_detectable
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.outcomes import Effect
from oncostrata.reports.cohort import cohort_report
from oncostrata.resources.registry import AnalysisVerdict
from tests.platform.studies import without_pictures
from tests.reports.pages import full_content

WALD, SCORE, PERMUTED = Standard("Wald test"), Standard("score test", 999), Standard("permutation test", 99)
DESIGN = Design("survival", 100, 0.64)


def reading(p, standard=WALD, effect=None, detectable=None):
    return Reading(
        Verdict(p is not None and p <= 0.05, p, "It is so.", "By a test."), standard, DESIGN, effect, detectable
    )


@pytest.mark.parametrize(
    ("given", "kind", "verdict"),
    [
        (reading(0.01, WALD, Effect(0.1, 0.04)), "found", "positive"),
        (reading(0.5, WALD, Effect(0, 0.2)), "ruled_out", "negative"),
        (reading(0.5, WALD, Effect(0, 0.21)), "inconclusive", "negative"),
        (reading(0.5, replace(WALD, smallest_effect=0.3), Effect(0, 0.2)), "inconclusive", "negative"),
        (reading(0.5, SCORE, Effect(0, 0.01)), "inconclusive", "negative"),
        (reading(1.0), "inconclusive", "negative"),
        (reading(None, WALD, Effect(-1, 0.1)), "not_tested", None),
    ],
)
def test_only_a_valid_interval_below_the_smallest_effect_rules_it_out(given, kind, verdict):
    assert (given.columns()["reading"], given.columns()["verdict"]) == (kind, verdict)


def test_a_cross_validated_effect_has_no_interval():
    effect = Effect(math.log(2), 0.1)
    assert "Hazard ratio 2.00 (95% interval 1.64 to 2.43)" in str(reading(0.01, WALD, effect))
    assert "hazard ratio 2.00 per" in str(reading(0.01, SCORE, effect))
    assert reading(0.01, SCORE, effect).columns()["lower"] is None
    assert "under 0.001 to over 1,000" in str(reading(0.5, WALD, Effect(1, 1e4)))


def test_a_validators_detectable_effect_is_two_and_a_half_standard_errors():
    assert validation_detectable(Effect(0, 0.2), DESIGN, 0.05) == pytest.approx(2.4865 * 0.2, rel=1e-4)
    assert validation_detectable(None, DESIGN, 0.05) == pytest.approx(2.4865 / math.sqrt(64), rel=1e-4)


def test_an_inconclusive_reading_says_what_which_test_would_have_found():
    assert "this cohort would have found a hazard ratio of 2.72 per" in str(reading(0.5, SCORE, detectable=1))
    assert "the permutation test may need a larger one" in str(reading(0.5, PERMUTED, detectable=1))
    assert "too small to find even a very large one" in str(reading(0.5, SCORE, detectable=math.inf))


def test_a_p_value_is_called_the_smallest_only_by_its_own_test():
    assert "smallest that 99 permutations allow" in str(reading(0.01, PERMUTED))
    assert "smallest that 999 draws allow" in str(reading(0.001, SCORE))
    assert reading(0.01, SCORE).floor == reading(0.02, PERMUTED).floor == reading(0.001).floor == ""


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"permutations": 99}, PERMUTED),
        ({"permutations": 99, "learner": "lasso"}, PERMUTED),
        ({"permutations": 99, "learner": "coexpression"}, SCORE),
        ({"learner": "lasso", "alpha": 0.01, "smallest_effect": 1}, Standard("score test", 999, 0.01, 1)),
        ({"learner": "ridge", "signature": {"ESR1": 1}}, WALD),
        ({}, Standard("analysis's own test")),
    ],
)
def test_the_settings_say_which_test_judges_the_training_cohort(settings, expected):
    assert Standard.of(SimpleNamespace(**settings), training=True) == expected
    assert Standard.of(SimpleNamespace(**settings), training=False).score_is_fixed


def test_the_registrys_older_entries_read_as_before_but_untested_is_not_negative():
    assert str(AnalysisVerdict(positive=False, p=0.3)) == "negative (p = 0.3)"
    assert str(AnalysisVerdict(positive=False, p=None)) == "not tested"


@without_pictures()
def test_the_report_sets_backticks_as_code_and_sums_up_many_verdicts():
    content, given = full_content(), reading(0.001, SCORE, Effect(math.log(2), 0.1))
    part = replace(content.analyses[0], verdict=replace(given.verdict, basis="`<b>x` is 0."), reading=given)
    page = cohort_report(replace(content, analyses=[part] * 3))
    assert "<code>&lt;b&gt;x</code> is 0. This p-value is the smallest" in page
    assert "`" not in page
    assert page.count("<td>hazard ratio 2.00</td>") == 3
