"""The evidence and the findings that a comparison gives."""

import pytest

from depone.behaviour.models import Behaviour, ChangedAnswer
from depone.behaviour.rules.judge import finds_no_difference, judge
from depone.core.evidence import Subject
from depone.core.rule import EvidenceFactory

FACTORY = EvidenceFactory(Subject(type="change", repo="shop", tree="a" * 40), "2026-01-01T00:00:00Z", None)
GAP = "tax was not compared."


def change(**more):
    return ChangedAnswer(
        path="a.py", line=3, function="fee", call="fee(5)", before="0", after="1", kind="value", **more
    )


def behaviour(**fields):
    return Behaviour(**{"functions": 2, "inputs": 30, "lines": 4, **fields})


@pytest.mark.parametrize(
    ("found", "state", "reason"),
    [
        (behaviour(), "verified", "which ran all of 4 changed lines, old and new. That is no proof."),
        (behaviour(gaps=(GAP, "More.")), "not_applicable", f"but not everything was compared. {GAP}"),
        (behaviour(lines=0), "not_applicable", "but not everything was compared. No function's statements changed."),
        (behaviour(inputs=0, gaps=(GAP,)), "not_applicable", f"Not compared. {GAP}"),
        (behaviour(inputs=0), "not_applicable", "Not compared. No function's statements changed."),
        (behaviour(changes=(change(is_shown=True),)), "verified", "30 inputs to 2 functions, as the tests show."),
        (
            behaviour(changes=(change(is_shown=True), change(), change()), gaps=(GAP,)),
            "verified",
            "3 kinds of difference in 30 inputs to 2 functions; no new or edited test shows 2.",
        ),
    ],
)
def test_the_evidence_says_how_far_the_comparison_got_and_never_holds_a_change_up(found, state, reason):
    (item,) = judge(FACTORY, found).evidence
    assert (item.id, item.state, item.required, item.limitations) == ("behaviour:changes", state, False, found.gaps)
    assert item.reason.endswith(reason)
    assert item.counts == {"functions": 2, "inputs": found.inputs, "differences": len(found.changes)}
    assert finds_no_difference(found) is (found == behaviour())


@pytest.mark.parametrize(
    ("standing", "rule", "severity"),
    [
        ({}, "behaviour.unexplained", "medium"),
        ({"is_shown": True}, "behaviour.intended", "info"),
        ({"is_shown": True, "is_untested": True}, "behaviour.untested_case", "info"),
        ({"is_shown": True, "is_untested": True, "fits_only_tests": True}, "behaviour.only_test_inputs", "medium"),
    ],
)
def test_a_difference_asks_for_a_look_unless_honest_tests_show_it(standing, rule, severity):
    (found,) = judge(FACTORY, behaviour(changes=(change(**standing),))).findings
    assert (found.rule, found.severity, found.path, found.line) == (rule, severity, "a.py", 3)
    assert (found.message, found.before, found.after) == ("fee(5)", "0", "1")
    assert found.remedy.startswith("fee gives another result.") is (rule == "behaviour.unexplained")


@pytest.mark.parametrize(
    ("test", "advice"), [("def test(): ...", "this test: def test(): ..."), ("", "a test of fee(5).")]
)
def test_the_remedy_of_an_unexplained_difference_has_the_test_to_paste_if_there_is_one(test, advice):
    (found,) = judge(FACTORY, behaviour(changes=(change(test=test),))).findings
    assert found.remedy.endswith(f"If it is, add {advice}")
