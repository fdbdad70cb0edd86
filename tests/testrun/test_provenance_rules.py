"""What the evidence says about where and when the code ran, and how the agent's turn ended."""

import pytest

from depone.core.runs import NEEDS_LINUX, Isolation, ReusedTests
from depone.core.turn import Turn
from depone.testrun.rules import running
from four_way import FACTORY, crossing, passed, run, skipped

RAN = FACTORY.evidence("tests:pass", "verified", "Ran.", source="local_run")
READ = FACTORY.evidence("scan:secrets", "verified", "Read.")


def test_only_evidence_from_runs_is_marked_with_its_isolation_and_its_age():
    placed = running.placed(FACTORY, [RAN, READ], Isolation(level="none"))
    assert [item.provenance.isolation for item in placed] == ["none", None]
    assert [item.provenance.cached_at for item in running.dated([RAN, READ], "2026-12-01")] == ["2026-12-01", None]
    assert running.placed(FACTORY, [RAN], None) == running.dated([RAN], "") == [RAN]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "on this machine, in a bubblewrap sandbox, and had no network."),
        (
            {"hosts": ["packages.example"]},
            "on this machine, in a bubblewrap sandbox, and could reach only packages.example.",
        ),
        ({"cluster": True}, "on this machine and the cluster's workers, in a bubblewrap sandbox, and had no network."),
    ],
)
def test_a_sandbox_that_was_asked_for_is_described(fields, reason):
    (evidence,) = running.placed(FACTORY, [], Isolation(level="bubblewrap", asked=True, **fields))
    assert (evidence.id, evidence.state, evidence.reason) == ("run:isolation", "verified", f"The code ran {reason}")


@pytest.mark.parametrize(("obstacle", "action"), [("no bwrap", "Install bubblewrap"), (NEEDS_LINUX, "on Linux")])
def test_a_sandbox_that_could_not_be_had_asks_for_a_look(obstacle, action):
    (evidence,) = running.placed(FACTORY, [], Isolation(level="none", asked=True, obstacle=obstacle))
    assert (evidence.state, evidence.required) == ("unverified", False)
    assert evidence.reason.endswith(f"in no sandbox: {obstacle}.")
    assert action in evidence.recommended_next_actions[0]


def reusing(number, *trees):
    cases = [passed("a"), passed("b"), passed("c"), skipped("")]
    return run(*cases, reused_tests=ReusedTests(ran=3 - number, reused=number, trees=trees))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"now": passed()}, None),
        ({"now": passed(), "before": reusing(2, "new")}, None),
        ({"now": passed(), "base": reusing(2, "old")}, (1, 0, ("old",))),
        ({"now": reusing(2, "new")}, (1, 2, ("new",))),
        ({"now": reusing(1, "b", "a"), "old_tests": reusing(3, "a", "c")}, (2, 1, ("b", "a", "c"))),
    ],
)
def test_reuse_is_counted_in_the_changes_own_run_and_names_each_earlier_tree(cells, expected):
    (evidence,) = running.with_reuse([RAN], [crossing(**cells).grid, crossing().grid], may_be_signed=True)
    if expected:
        expected = ReusedTests(ran=expected[0], reused=expected[1], trees=expected[2], may_be_signed=True)
    assert evidence.provenance.reused_tests == expected


AGAIN = ("Read the transcript, and run the agent again.",)


@pytest.mark.parametrize(
    ("turn", "has_changed", "expected"),
    [
        (Turn(outcome="finished"), True, ("verified", "The agent ended its turn.", ())),
        (Turn(outcome="finished"), False, ("unverified", "The agent ended its turn, and changed nothing.", AGAIN)),
        (Turn(outcome="timed_out", detail="Too slow.", remedy="Wait."), True, ("unverified", "Too slow.", ("Wait.",))),
    ],
)
def test_an_agents_turn_counts_only_if_it_ended_with_a_change(turn, has_changed, expected):
    evidence = running.of_turn(FACTORY, turn, has_changed)
    assert (evidence.state, evidence.reason, evidence.recommended_next_actions) == expected
