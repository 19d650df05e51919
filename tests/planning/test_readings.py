import math
from dataclasses import replace

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from oncostrata.evaluation.totals import wald_detectable
from oncostrata.evaluation.verdicts import Question, TestResult, decide, fixed_score_test
from oncostrata.methods.effect import Effect
from oncostrata.reports.cohort import cohort_report
from oncostrata.resources.model_log import AnalysisVerdict
from tests.platform.studies import without_pictures
from tests.reports.pages import full_content

WALD, SCORE, PERMUTED = ("Wald test", 0), ("score test", 999), ("permutation test", 99)
QUESTION = Question(claim="it is so", ratio="hazard ratio", alpha=0.05, smallest_effect=math.log(1.5))


def reading(p, test=WALD, effect=None, detectable=None, **question):
    verdict = decide(TestResult(test[0], p, "By a test.", effect, test[1]), replace(QUESTION, **question))
    return replace(verdict, detectable_effect=detectable)


@for_any(st.floats(-2, 2), st.floats(0.01, 2), st.sampled_from([0.01, 0.05, 0.2]))
def test_a_wald_verdict_is_positive_exactly_when_its_interval_lies_above_one(coefficient, error, alpha):
    verdict = decide(fixed_score_test(Effect(coefficient, error, alpha), "It"), replace(QUESTION, alpha=alpha))
    assert verdict.positive == (verdict.interval[0] > 0)
    assert f"{100 - round(100 * alpha)}% interval" in verdict.size
    assert ("reverse" in verdict.sentence) == ("reversed" in verdict.meaning) == (verdict.interval[1] < 0)


def test_a_limit_near_one_shows_which_side_it_is_on():
    assert "interval 1.001 to" in reading(0.049, WALD, Effect(0.197, 0.1)).size
    assert "interval 0.9990 to" in reading(0.051, WALD, Effect(0.195, 0.1)).size


@pytest.mark.parametrize(
    ("given", "kind", "verdict"),
    [
        (reading(0.01, WALD, Effect(0.1, 0.04)), "found", "positive"),
        (reading(0.5, WALD, Effect(0, 0.2)), "ruled_out", "negative"),
        (reading(0.5, WALD, Effect(0, 0.21)), "inconclusive", "negative"),
        (reading(0.5, WALD, Effect(0, 0.2), smallest_effect=0.3), "inconclusive", "negative"),
        (reading(0.5, SCORE, Effect(0, 0.01)), "inconclusive", "negative"),
        (reading(1.0), "inconclusive", "negative"),
        (reading(None, WALD, Effect(-1, 0.1)), "not_tested", None),
    ],
)
def test_only_a_valid_interval_below_the_smallest_effect_rules_it_out(given, kind, verdict):
    assert (given.row()["reading"], given.row()["verdict"]) == (kind, verdict)


def test_a_cross_validated_effect_has_no_interval():
    effect = Effect(math.log(2), 0.1)
    assert "Hazard ratio 2.00 (95% interval 1.64 to 2.43)" in reading(0.01, WALD, effect).summary
    assert "hazard ratio 2.00 per" in reading(0.01, SCORE, effect).summary
    assert reading(0.01, SCORE, effect).row()["lower"] is None
    assert "under 0.001 to over 1,000" in reading(0.5, WALD, Effect(1, 1e4)).summary


def test_a_validators_detectable_effect_is_the_usual_multiple_of_its_error():
    assert wald_detectable(0.2, 0.05) == pytest.approx((1.96 + 0.8416) * 0.2, rel=1e-4)


def test_an_inconclusive_reading_says_what_which_test_would_have_found():
    assert "this cohort would have found a hazard ratio of 2.72 per" in reading(0.5, SCORE, detectable=1).summary
    assert "the permutation test may need a larger one" in reading(0.5, PERMUTED, detectable=1).summary
    assert "too small to find even a very large one" in reading(0.5, SCORE, detectable=math.inf).summary


def test_a_p_value_is_called_the_smallest_only_by_its_own_test():
    assert "smallest that 99 permutations allow" in reading(0.01, PERMUTED).summary
    assert "smallest that 999 draws allow" in reading(0.001, SCORE).summary
    assert reading(0.01, SCORE).floor == reading(0.02, PERMUTED).floor == reading(0.001).floor == ""


def test_the_registrys_older_entries_read_as_before_but_untested_is_not_negative():
    assert str(AnalysisVerdict(positive=False, p=0.3)) == "negative (p = 0.3)"
    assert str(AnalysisVerdict(positive=False, p=None)) == "not tested"


@without_pictures()
def test_the_report_sets_backticks_as_code_and_sums_up_many_verdicts():
    content, given = full_content(), reading(0.001, SCORE, Effect(math.log(2), 0.1))
    part = replace(content.analyses[0], verdict=replace(given, basis="`<b>x` is 0."))
    page = cohort_report(replace(content, analyses=[part] * 3))
    assert "<code>&lt;b&gt;x</code> is 0. This p-value is the smallest" in page
    assert "`" not in page
    assert page.count("<td>hazard ratio 2.00</td>") == 3
