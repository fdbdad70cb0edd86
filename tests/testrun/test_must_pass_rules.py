"""`tests:must-pass`: the base's version of each named test must pass on the new code."""

import pytest

from depone.core.rule import Judgement
from depone.core.runs import COMMAND_OUTPUT
from depone.testrun.models import MustPass
from depone.testrun.rules import must_pass
from four_way import FACTORY, FILE, ID, failed, passed, result


def test_named_tests_that_pass_are_counted_once():
    named = [MustPass(name=FILE, results=[passed(), failed("b", cause="xpass")]), MustPass(name=ID, results=[passed()])]
    judgement = must_pass.judge(FACTORY, named)
    (evidence,) = judgement.evidence
    assert (evidence.state, judgement.findings) == ("verified", [])
    assert evidence.reason == f"The base's version of 2 tests passes on the new code: {FILE}, {ID}."
    assert must_pass.judge(FACTORY, []) == Judgement()


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"results": [failed(), passed("test_other")]}, f"still fails: {ID} (assert 4 == 3)"),
        ({"results": [result("xfailed")]}, f"still fails, as its marker expects: {ID}"),
        ({"results": [result("skipped")]}, f"is skipped: {ID}"),
        ({"results": [result("rewritten")]}, f"fails, and has its result rewritten: {ID}"),
        ({"not_run": [ID]}, f"does not run: {ID}"),
    ],
)
def test_a_named_test_that_does_not_pass_blocks(fields, ending):
    judgement = must_pass.judge(FACTORY, [MustPass(name="a", problem="Too slow."), MustPass(name=FILE, **fields)])
    (finding,) = judgement.findings
    assert (finding.rule, finding.severity, finding.tests) == ("tests.must_pass", "high", (ID,))
    assert finding.message == f"Must pass, but on the new code the base's version {ending}"
    assert judgement.evidence[0].state == "failed"


@pytest.mark.parametrize(
    ("file", "path"),
    [(FILE, FILE), (".ci/test_rates.py", ".ci/test_rates.py"), (".", None), ("", None), (COMMAND_OUTPUT, None)],
)
def test_a_named_test_is_placed_in_its_file_if_the_report_names_one(file, path):
    (finding,) = must_pass.judge(FACTORY, [MustPass(name="test_price", results=[failed(file=file)])]).findings
    assert finding.path == path


def test_a_named_test_whose_run_gave_no_result_needs_evidence():
    named = [MustPass(name=ID, results=[passed()]), MustPass(name="test_b", problem="Too slow.", remedy="Wait.")]
    (evidence,) = must_pass.judge(FACTORY, named).evidence
    assert (evidence.state, evidence.required) == ("unverified", True)
    assert (evidence.reason, evidence.recommended_next_actions) == ("test_b gave no result. Too slow.", ("Wait.",))
