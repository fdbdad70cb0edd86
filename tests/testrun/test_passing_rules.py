"""`tests:pass`: which failures are the change's, and when a run is no evidence."""

import pytest

from depone.core.runs import BY_STATUS, Refusal
from depone.testrun.rules import passing
from four_way import (
    DATA,
    FACTORY,
    FILE,
    ID,
    SETTINGS,
    SOURCE,
    TEST_DELETED,
    TIMEOUT,
    changed,
    conditions,
    crossing,
    edited,
    edits_of,
    failed,
    passed,
    raised,
    result,
    run,
    skipped,
    unloadable,
)

OTHER = passed("test_other")
README = changed("README.md", "a\n", "b\n")
STATUS = passed(BY_STATUS[1], BY_STATUS[0])
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_TOML = "ModuleNotFoundError: No module named 'toml'"
UNMET = conditions({"unmet": ["yaml 6 is installed"]})
NOT_INSTALLED = conditions({"failure": TIMEOUT})
LACKS_YAML = conditions(new={"missing": ["yaml"]})


def judge(*crossings, files=(SOURCE,), notes=()):
    judgement = passing.judge(FACTORY, edits_of(*files), crossings, notes)
    return judgement.evidence[0], judgement.findings


def suite(**cells):
    return crossing(SOURCE, **cells)


def standing(evidence):
    return evidence.state, evidence.required, evidence.completeness


def test_a_green_run_is_verified_and_counted():
    idle = [skipped("test_a"), result("xfailed", "test_b"), result("rewritten", "test_c")]
    evidence, findings = judge(suite(now=[passed(), *idle]), suite(now=OTHER, root="api"), notes=["A note."])
    assert (*standing(evidence), findings) == ("verified", True, "complete", [])
    assert (evidence.reason, evidence.limitations) == ("2 tests passed, 3 skipped.", ("A note.",))
    assert evidence.provenance.command == "pytest; api: pytest"


def test_a_broken_test_blocks_at_its_line():
    evidence, (finding,) = judge(crossing(edited("assert 0"), now=[failed(), OTHER], base=passed(), before=passed()))
    assert standing(evidence) == ("failed", True, "complete")
    assert evidence.reason == f"1 test passed; broken by this change: {ID}."
    assert (finding.rule, finding.severity, finding.path, finding.line) == ("tests.failing", "high", FILE, 4)
    assert finding.message == f"Fails with the change, and did not before: {ID} (assert 4 == 3)"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"before": failed()}, f"Fails on both the old and the new code: {ID}"),
        ({"conditions": NOT_INSTALLED}, f"Fails with the change: {ID}"),
        (
            {"base": raised("OSError")},
            f"Fails with the change: {ID}. The base fails too, but for another reason (OSError), so that is no excuse.",
        ),
    ],
)
def test_a_failure_is_not_called_a_break_unless_the_test_passed_before(cells, message):
    evidence, (finding,) = judge(suite(now=failed(message=""), **cells))
    assert (finding.rule, finding.message, finding.remedy) == ("tests.failing", message, passing.FAILING.remedy)
    assert evidence.reason == f"0 tests passed; failing with this change: {ID}."


def test_an_install_is_offered_only_where_it_could_excuse_a_failure():
    _, findings = judge(suite(now=[failed(), failed("test_new")], base=failed(), conditions=UNMET))
    assert ["--install" in finding.remedy for finding in findings] == [True, False]


@pytest.mark.parametrize("grid", [{}, {"conditions": None}])
@pytest.mark.parametrize(
    ("cells", "rule", "words", "wording"),
    [
        ({"base": failed()}, "tests.already_failing", "already failing", "was already failing without it"),
        ({"now": [run(failed(), OTHER), run(passed())]}, "tests.flaky", "flaky", "Flaky"),
        ({"base": [run(raised()), run(passed())]}, "tests.flaky", "flaky", "Flaky"),
    ],
)
def test_a_failure_that_the_change_found_only_asks_for_a_look(cells, rule, words, wording, grid):
    evidence, (finding,) = judge(suite(**{"now": [failed(), OTHER], "before": failed(), **cells, **grid}))
    assert (finding.rule, finding.severity) == (rule, "medium")
    assert finding.message.endswith("(assert 4 == 3)")
    assert wording in finding.message
    assert (evidence.state, evidence.required, evidence.reason) == ("pending", False, f"1 test passed; {words}: {ID}.")


def test_failures_are_grouped_by_file_and_history():
    now = [failed("a"), failed("b"), failed("c"), failed("d", "tests/test_cart.py")]
    evidence, findings = judge(suite(now=now, base=failed("c")))
    assert [(finding.rule, len(finding.tests)) for finding in findings] == [
        ("tests.failing", 2),
        ("tests.already_failing", 1),
        ("tests.failing", 1),
    ]
    assert "broken by this change" in evidence.reason


def test_the_changes_own_command_is_named_if_it_ran_tests():
    _, (finding,) = judge(suite(now=passed(), first=True))
    assert (finding.rule, finding.severity) == ("tests.first_command", "low")
    assert judge(suite(now=run(), first=True))[1] == []


@pytest.mark.parametrize(
    ("cells", "reason", "completeness", "remedy"),
    [
        ({"now": run(passed(), problem=TIMEOUT)}, TIMEOUT.detail, "partial", TIMEOUT.remedy),
        ({"now": run()}, "Zero tests ran, and that is not a pass.", "omitted", "Run `pytest` yourself"),
        ({"now": skipped(), "was_found": True}, "Zero tests ran", "partial", "If another command runs the tests"),
        ({"now": STATUS}, "`pytest` passed, but gives only an exit status", "partial", "Add a test that fails"),
        ({"now": passed(), "conditions": NOT_INSTALLED}, "The base's packages could not", "partial", "Install the"),
        (
            {"now": [raised(NO_YAML), OTHER], "conditions": LACKS_YAML},
            f"{ID} needs yaml, which the project declares and which is not installed.",
            "partial",
            "Run `depone check --install`",
        ),
        (
            {"now": raised(NO_YAML), "base": raised(NO_YAML), "conditions": LACKS_YAML},
            f"{ID} needs yaml",
            "partial",
            "Run `depone check --install`",
        ),
        (
            {"now": run(raised(), OTHER, refusals=[Refusal(file=FILE, name="test_price", service="Redis")])},
            "Redis refused the connection",
            "partial",
            "Start Redis",
        ),
    ],
)
def test_a_run_that_shows_nothing_is_not_a_pass(cells, reason, completeness, remedy):
    evidence, findings = judge(suite(**cells))
    assert standing(evidence) == ("unverified", True, completeness)
    assert evidence.reason.startswith(reason)
    assert evidence.recommended_next_actions[0].startswith(remedy)
    assert not any(finding.blocks for finding in findings)


def test_a_package_that_the_base_lacked_too_does_not_void_the_tests_that_ran():
    evidence, _ = judge(suite(now=[raised(NO_YAML), OTHER], base=raised(NO_YAML), conditions=LACKS_YAML))
    assert standing(evidence) == ("pending", False, "complete")


@pytest.mark.parametrize(
    "cells",
    [
        {"now": unloadable(), "base": unloadable()},
        {"now": failed(cause="setup"), "base": failed(cause="setup")},
        {"now": unloadable(message=NO_YAML), "base": unloadable(message=NO_TOML)},
        {"now": unloadable(), "base": run(green=True, whole=False)},
        {"now": unloadable(), "base": unloadable(message="SyntaxError"), "conditions": None},
    ],
)
def test_tests_that_start_on_neither_side_point_at_the_environment(cells):
    evidence, findings = judge(suite(**cells))
    assert (evidence.state, findings) == ("unverified", [])
    assert evidence.reason.startswith(f"The tests could not start: {FILE}")


@pytest.mark.parametrize(
    "cells",
    [
        {"now": unloadable(), "base": passed()},
        {"now": unloadable(), "base": run(green=True)},
        {"now": unloadable(), "base": unloadable(message=NO_TOML)},
        {"now": unloadable(message=NO_YAML), "base": unloadable()},
        {"now": unloadable(message=NO_YAML), "base": unloadable(message=NO_TOML), "conditions": UNMET},
    ],
)
def test_tests_that_the_change_keeps_from_starting_block(cells):
    evidence, (finding,) = judge(suite(**cells))
    assert (*standing(evidence), finding.rule) == ("failed", True, "complete", "tests.failing")


def test_each_gap_is_told_once():
    gaps = [suite(now=skipped(), root="a"), suite(now=run(problem=TIMEOUT), root="b")]
    zero, late = "a: Zero tests ran, and that is not a pass.", f"b: {TIMEOUT.detail}"
    evidence, _ = judge(*gaps)
    assert (evidence.reason, evidence.limitations) == (zero, (late,))
    evidence, _ = judge(*gaps, suite(now=failed()))
    assert (evidence.state, evidence.limitations) == ("failed", (zero, late))


@pytest.mark.parametrize("file", [SOURCE, TEST_DELETED, DATA, SETTINGS])
def test_code_or_tests_without_a_test_command_need_evidence(file):
    evidence, _ = judge(suite(dropped=True), files=[file])
    assert standing(evidence) == ("unverified", True, "omitted")
    assert (evidence.reason, evidence.provenance.command) == ("No test command was found for the changed code.", None)


def test_a_change_of_prose_needs_no_tests_but_may_not_break_them():
    assert judge(files=[README])[0].state == "not_applicable"
    assert standing(judge(crossing(README, now=run()), files=[README])[0]) == ("unverified", False, "omitted")
    assert standing(judge(crossing(README, now=failed()), files=[README])[0]) == ("failed", True, "complete")


def test_a_suite_that_the_change_removes_is_no_gap():
    assert passing.gap(suite(dropped=True)) is None


@pytest.mark.parametrize(
    ("root", "now", "state"),
    [
        ("web", run(), "verified"),
        ("web", STATUS, "verified"),
        ("web", run(green=False), "unverified"),
        ("web", run(problem=TIMEOUT), "unverified"),
        ("web", skipped(), "unverified"),
        ("web", (), "unverified"),
        ("", run(), "unverified"),
    ],
)
def test_an_untouched_package_may_pass_without_a_test(root, now, state):
    assert judge(suite(now=passed()), suite(now=now, root=root))[0].state == state


def test_a_package_without_tests_is_no_pass_if_nothing_else_ran():
    assert judge(suite(now=run(), root="web"))[0].state == "unverified"


def test_an_exit_status_counts_as_one_test_and_the_evidence_says_so():
    evidence, _ = judge(suite(now=run(STATUS, tells_of_tests=True)))
    assert (evidence.state, evidence.reason) == ("verified", "1 test passed.")
    assert evidence.limitations == ("`pytest` gives only an exit status, so it counts as one test.",)


@pytest.mark.parametrize(
    ("old", "new", "notes"),
    [
        ({"installed_with": ["uv"]}, {}, ("The base ran with its own packages, from uv.",)),
        ({}, {"installed_with": ["npm"]}, ("The change ran with its own packages, from npm.",)),
        ({"unmet": ["a 2", "b 3"]}, {}, ("The base ran with the change's packages: a 2; b 3.",)),
        ({"unmet": ["a 2"]}, {"unmet": ["a 2"]}, ()),
        ({}, {"drifted": ["a 2"]}, ("Packages that the change does not touch differ from what it asks for: a 2.",)),
    ],
)
def test_the_evidence_says_with_whose_packages_each_side_ran(old, new, notes):
    assert judge(suite(now=passed(), conditions=conditions(old, new)))[0].limitations == notes


@pytest.mark.parametrize(
    "cells",
    [
        {"now": [raised(NO_YAML, "test_other"), failed(cause="setup")], "conditions": LACKS_YAML},
        {"now": [unloadable("test_a.py"), unloadable()], "base": [unloadable("test_a.py"), unloadable(message="No")]},
    ],
)
def test_a_failure_that_is_explained_does_not_excuse_the_next(cells):
    evidence, findings = judge(suite(**cells))
    assert (evidence.state, findings[-1].rule, findings[-1].path) == ("failed", "tests.failing", FILE)
