"""What is said about the code, files and variables that the runs left out."""

import pytest

from depone.testrun.models import Account, IdleFile, StepsLeftOut, Unreached, Withheld
from depone.testrun.rules import account, idle_tests
from four_way import (
    FACTORY,
    FILE,
    ID,
    TIMEOUT,
    crossing,
    failed,
    passed,
    run,
    skipped,
)

PAY = Withheld(variable="PAY_KEY", failed=[ID], path=FILE)


def findings(earlier=(), **fields):
    return account.judge(FACTORY, Account(**fields), earlier).findings


def package(root, **fields):
    return Unreached(language="Go", root=root, changed=["a.go", "b.go"], why="No go.", remedy="Install Go.", **fields)


@pytest.mark.parametrize(("other", "is_green"), [(passed("test_other"), True), (failed("test_other"), False)])
def test_a_test_that_failed_for_a_withheld_variable_counts_as_skipped(other, is_green):
    (told,) = account.telling([crossing(now=[failed(), other])], Account(withheld=[PAY]))
    assert (told.main, told.grid.new_new[0].green) == ((skipped(), other), is_green)


def test_a_run_that_lacked_no_variable_keeps_its_exit_status():
    suite = crossing(now=run(passed("test_other"), green=False))
    assert account.telling([suite], Account(withheld=[PAY])) == [suite]


@pytest.mark.parametrize(
    ("root", "now", "is_kept"),
    [("ext", run(), False), ("ext", passed(), True), ("ext", run(problem=TIMEOUT), True), ("api", run(), True)],
)
def test_only_an_extension_may_have_no_tests(root, now, is_kept):
    suite = crossing(now=now, root=root)
    assert account.telling([suite], Account(extensions=["ext"])) == [suite] * is_kept


def completed(state, **fields):
    passing = FACTORY.evidence("tests:pass", state, "As run.", required=False, limitations=["Old."])
    return account.completed(passing, Account(**fields))


def test_the_evidence_names_its_toolchains_and_the_variables_that_the_user_let_through():
    evidence = completed("verified", toolchains=["Python 3.12", "Go 1.22"], passed_by_user=["PAY_KEY"])
    assert evidence.provenance.toolchain == "Python 3.12; Go 1.22"
    assert evidence.limitations == ("DEPONE_PASS_ENV, and not the policy, let the tests see PAY_KEY.", "Old.")
    plain = completed("verified")
    assert (plain.provenance.toolchain, plain.limitations) == (None, ("Old.",))


def test_a_failure_for_a_withheld_variable_needs_evidence_but_lifts_no_block():
    evidence = completed("verified", withheld=[PAY, Withheld(variable="MAPS_TOKEN", skipped=["test_map"])])
    assert (evidence.state, evidence.required, evidence.completeness) == ("unverified", True, "partial")
    assert evidence.reason == f"These fail without PAY_KEY, which Depone withheld: {ID}."
    assert "DEPONE_PASS_ENV=PAY_KEY,MAPS_TOKEN depone check" in evidence.recommended_next_actions[0]
    assert completed("failed", withheld=[PAY]).state == "failed"
    assert completed("verified", withheld=[Withheld(variable="MAPS_TOKEN", skipped=[ID])]).state == "verified"


def test_an_unreached_package_needs_evidence_only_if_it_has_tests():
    tested = package("api", test_files=["a_test.go", "b_test.go"], test_file_count=7)
    judgement = account.judge(FACTORY, Account(unreached=[tested, package("")]), [])
    (evidence,) = judgement.evidence
    assert (evidence.state, evidence.required) == ("unverified", True)
    assert evidence.reason == "The tests of this changed code did not run: the Go package api."
    with_tests, without = judgement.findings
    assert with_tests.message.endswith("Its tests did not run (7 test files, such as a_test.go). No go.")
    assert without.message == "No test reached the Go code, where the change edits a.go, b.go. No go."
    assert (without.rule, without.path, without.remedy) == ("tests.unreached", "a.go", "For the Go code: Install Go.")
    assert account.judge(FACTORY, Account(unreached=[package("")]), []).evidence == []


def test_a_test_file_without_a_result_is_named_once():
    files = [IdleFile(path="test_a.py"), IdleFile(path="test_b.py", subject="b.py"), IdleFile(path="test_c.py")]
    earlier = [idle_tests.NOT_RUN.finding("Idle.", "test_c.py"), account.UNREACHED.finding("Other.", "test_a.py")]
    assert [(one.path, one.message.partition(",")[0]) for one in findings(earlier, idle_files=files)] == [
        ("test_a.py", "The change edits this test file"),
        ("test_b.py", "This file seems to hold the tests of b.py"),
    ]


@pytest.mark.parametrize(("root", "message"), [("", "No docker."), ("api", "api: No docker.")])
def test_a_step_that_was_left_out_is_named_with_its_suite(root, message):
    (finding,) = findings(steps_left_out=[StepsLeftOut(root=root, why="No docker.", remedy="Install it.")])
    assert (finding.rule, finding.message, finding.remedy) == ("tests.step_not_run", message, "Install it.")


@pytest.mark.parametrize(
    ("fields", "ending", "tests"),
    [
        ({"failed": ["a"]}, "Fails without it: a.", ("a",)),
        ({"skipped": ["a"]}, "Skipped without it: a.", ("a",)),
        ({"cut_short": ["a.rs"]}, "Without it, tests end early or are left out in a.rs.", ()),
    ],
)
def test_a_withheld_variable_is_named_with_what_it_cost(fields, ending, tests):
    (finding,) = findings(withheld=[Withheld(variable="PAY_KEY", **fields)])
    assert finding.message.endswith(f"since it is named like a secret. {ending}")
    assert finding.tests == tests
    assert "organisation" not in finding.remedy


def test_a_variable_that_the_organisation_forbids_is_not_offered():
    (finding,) = findings(withheld=[Withheld(variable="PAY_KEY", may_be_passed=False)])
    assert finding.remedy == "Your organisation's tests.passEnv does not list PAY_KEY, so run those tests yourself."
