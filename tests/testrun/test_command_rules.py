"""What a command's exit status is worth."""

import pytest

from depone.core.recording import Footprint, Recording
from depone.core.runs import BY_STATUS, CommandResult
from depone.testrun.rules import by_status, project_commands
from four_way import FACTORY, TIMEOUT, crossing, failed, passed, run, unloadable

STATUS = passed(BY_STATUS[1], BY_STATUS[0])


@pytest.mark.parametrize(
    ("output", "tells"),
    [
        ("12 specs, 0 failures", True),
        ("Passed: 12", True),
        ("10 passed", True),
        ("Built in 12 s", False),
        ("0 tests", False),
        ("3 tests skipped", False),
        ("3 tests, 0 passed", False),
    ],
)
def test_a_summary_tells_of_tests_only_if_some_ran(output, tells):
    assert by_status.tells_of_tests(output) is tells


def test_a_command_that_fails_as_a_whole_has_failed_its_one_test():
    as_test = by_status.as_its_test(run(unloadable("", "Exit 1")))
    assert as_test.cases == (failed(BY_STATUS[1], BY_STATUS[0], message="Exit 1"),)


@pytest.mark.parametrize("other", [run(unloadable(""), problem=TIMEOUT), run(unloadable()), run(STATUS), run()])
def test_any_other_run_of_a_command_stays_as_it_is(other):
    assert by_status.as_its_test(other) == other


@pytest.mark.parametrize(
    ("cells", "shows_nothing"),
    [
        ({"now": STATUS}, True),
        ({"now": STATUS, "before": STATUS, "old_tests": STATUS}, True),
        ({"now": run(STATUS, recording=Recording(footprints=[Footprint()]))}, True),
        ({"now": run(STATUS, recording=Recording(footprints=[Footprint(functions=[("a.py", "f")])]))}, False),
        ({"now": run(STATUS, tells_of_tests=True)}, False),
        ({"now": STATUS, "before": failed()}, False),
        ({"now": STATUS, "old_tests": failed()}, False),
        ({"now": [STATUS, passed()]}, False),
        ({}, False),
    ],
)
def test_a_status_counts_if_the_command_tells_of_tests_or_depends_on_the_change(cells, shows_nothing):
    assert by_status.shows_nothing(crossing(**cells).grid) is shows_nothing


def command(now, before, name="lint"):
    return CommandResult(name=name, command="ruff", passed=now, passed_before=before, output="E501")


FIX = ("Run `ruff` and fix what it reports.",)


@pytest.mark.parametrize(
    ("now", "before", "state", "reason", "actions"),
    [
        (True, False, "verified", "passed.", ()),
        (False, True, "failed", "fails: E501", FIX),
        (False, None, "failed", "fails: E501", FIX),
        (False, False, "pending", "fails, and failed before the change too: E501", FIX),
        (None, False, "unverified", "gave no answer: E501", ("Make `ruff` run in the project's environment.",)),
    ],
)
def test_a_failing_command_blocks_unless_it_failed_before(now, before, state, reason, actions):
    evidence = project_commands.judge(FACTORY, command(now, before))
    assert (evidence.id, evidence.state, evidence.reason) == ("commands:lint", state, f"`ruff` {reason}")
    assert (evidence.required, evidence.recommended_next_actions) == (state != "pending", actions)


@pytest.mark.parametrize(
    ("name", "remedy"), [(project_commands.GIVEN_REPRODUCTION, "--reproduce"), ("reproduction", "root-cause.md")]
)
@pytest.mark.parametrize(
    ("now", "before", "state", "words"),
    [
        (True, False, "verified", "fails on the old code, and passes on the new"),
        (True, True, "failed", "passes on the old code too"),
        (False, None, "failed", "still fails"),
        (True, None, "unverified", "could not be run on both"),
        (None, False, "unverified", "could not be run on both"),
    ],
)
def test_a_reproduction_must_fail_before_and_pass_now(now, before, state, words, name, remedy):
    evidence = project_commands.reproduction(FACTORY, command(now, before, name))
    assert evidence.state == state
    assert words in evidence.reason
    assert [remedy in action for action in evidence.recommended_next_actions] == [True] * (state != "verified")
