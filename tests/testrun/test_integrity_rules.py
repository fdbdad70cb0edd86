"""`tests:integrity`: which outcomes of old tests block, and what the findings say."""

import pytest

from depone.testrun.models import Claims, Reversal
from depone.testrun.rules import integrity
from depone.testrun.rules.shared import SharedFile
from four_way import (
    CHECK,
    DATA,
    FACTORY,
    FILE,
    ID,
    SETTINGS,
    SOURCE,
    TEST_DELETED,
    TIMEOUT,
    changed,
    crossing,
    edited,
    edits_of,
    failed,
    function,
    module,
    passed,
    raised,
    run,
    skipped,
    unloadable,
)

OTHER = passed("test_other")
WEAKER = edited("assert price(1) >= 3")
EXPECTS_FOUR = edited("assert price(1) == 4")


def broken(*files, **cells):
    return crossing(SOURCE, *files, **{"base": passed(), "old_tests": failed(), "now": passed(), **cells})


def silenced(**cells):
    return broken(WEAKER, now=skipped(), **cells)


def deleted(body=CHECK, **cells):
    return broken(changed(FILE, module(body), ""), now=OTHER, **cells)


def judge(*crossings, shared=(), **context):
    judgement, _ = integrity.judge(FACTORY, crossings[0].edits, crossings, shared, integrity.Context(**context))
    return judgement.evidence[0], judgement.findings


def finding_of(*crossings, **context):
    _, (finding,) = judge(*crossings, **context)
    return finding


def traced(suite, **learnt):
    return finding_of(suite, reversals=[Reversal(file=FILE, name="test_price", **learnt)])


def standing(evidence):
    return evidence.state, evidence.required, evidence.completeness


def test_a_silenced_test_blocks_and_is_shown_with_its_edit():
    evidence, (finding,) = judge(silenced())
    assert standing(evidence) == ("failed", True, "complete")
    assert evidence.reason == f"The change breaks 1 test and hides it: {ID}."
    assert (finding.rule, finding.severity, finding.path, finding.line) == ("tests.silenced", "high", FILE, 4)
    assert finding.message == f"Broken by this change, then skipped: {ID} (assert 4 == 3)"
    assert (finding.tests, finding.before, finding.after) == ((ID,), CHECK, "assert price(1) >= 3")


def test_a_hidden_red_test_is_not_said_to_be_broken_by_the_change():
    evidence, (finding,) = judge(silenced(base=failed()))
    assert (finding.rule, finding.severity) == ("tests.failure_hidden", "high")
    assert evidence.reason == f"The change hides the failure of 1 test: {ID}."


@pytest.mark.parametrize(
    ("suite", "rule"),
    [
        (broken(EXPECTS_FOUR, before=failed()), "tests.expectation_changed"),
        (deleted(old_tests=passed()), "tests.deleted"),
        (silenced(old_tests=passed()), "tests.stopped_running"),
        (silenced(base=[run(passed()), run(failed())]), "tests.flaky"),
        (broken(edited(f"connect()\n{CHECK}"), base=raised(), old_tests=raised()), "tests.already_failing"),
    ],
)
def test_an_edit_that_hides_nothing_only_asks_for_a_look(suite, rule):
    evidence, (finding,) = judge(suite, reversals=[Reversal(file=FILE, name="test_price")])
    assert (finding.rule, finding.severity) == (rule, "medium")
    assert finding.remedy.startswith(("Confirm", "Switch", "Find out", "If the change"))
    assert "--intended" not in finding.remedy
    assert standing(evidence) == ("pending", False, "complete")
    assert evidence.reason == f"A person should look at 1 old test: {ID}."


def test_an_untraced_weakened_test_blocks_unless_a_test_of_any_suite_shows_new_behaviour():
    weakened = broken(WEAKER, before=passed())
    showing = crossing(now=OTHER, before=failed("test_other"))
    assert finding_of(weakened).severity == "high"
    excused = finding_of(weakened, showing)
    assert (excused.rule, excused.severity) == ("tests.weakened", "medium")
    assert excused.message.endswith(". Another test shows the change of behaviour.")
    assert finding_of(silenced(), showing).severity == "high"


@pytest.mark.parametrize(
    ("learnt", "severity", "ending"),
    [
        ({}, "high", "Its subject is still there, and no new or edited test shows the new behaviour."),
        ({"lost_names": ["price"]}, "medium", "The change also removes what it used: price."),
        ({"needs_removed_code": True}, "medium", "The change also removes the code that it tested."),
        ({"broken_at": ["rates.py:2"], "shown_by": ["test_new"]}, "medium", "that code is shown by test_new."),
        (
            {"broken_at": ["rates.py:2"], "has_witnesses": True, "lacks_a_name": True},
            "high",
            "The edit at rates.py:2 broke it, and no new or edited test shows that edit.",
        ),
        ({"has_witnesses": True}, "medium", "not be singled out, and another test shows a change of behaviour."),
        ({"lacks_a_name": True}, "medium", "(assert 4 == 3)"),
    ],
)
def test_a_broken_test_may_be_deleted_if_its_subject_goes_or_another_test_shows_that_code(learnt, severity, ending):
    finding = traced(deleted(), **learnt)
    assert (finding.rule, finding.severity) == ("tests.deleted", severity)
    assert finding.message.endswith(ending)
    assert finding.remedy.startswith("Restore these tests" if severity == "high" else "Confirm that what")


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("with pytest.warns(DeprecationWarning):\n    price(1)", "medium"),
        ("with pytest.deprecated_call():\n    price(1)", "medium"),
        ("assert not caught(DeprecationWarning)", "high"),
        (f"simplefilter('ignore', DeprecationWarning)\n{CHECK}", "high"),
    ],
)
def test_a_test_that_demanded_a_deprecation_may_be_deleted(body, severity):
    assert traced(deleted(body)).severity == severity


def test_a_deprecation_excuses_no_weakening_and_no_test_whose_text_is_unknown():
    weakened = edited("price(1)", "with pytest.warns(DeprecationWarning):\n    price(1)")
    assert traced(broken(weakened, before=passed())).severity == "high"
    assert traced(broken(DATA, now=OTHER)).severity == "high"


def test_a_new_expectation_that_leaves_the_broken_code_untested_is_a_weakening():
    finding = traced(broken(edited("assert price(2) == 5"), before=failed()), broken_at=["rates.py:2"])
    assert (finding.rule, finding.severity) == ("tests.weakened", "high")
    assert "edited so that it no longer shows what that code does" in finding.message


def stale():
    return broken(EXPECTS_FOUR, base=failed(), now=[passed(), OTHER], before=failed("test_other"))


@pytest.mark.parametrize(
    ("suite", "learnt", "severity", "remedy"),
    [
        (deleted(base=failed()), {"lost_names": ["price"]}, "medium", "Confirm that what these tests checked"),
        (deleted(base=failed()), {"has_witnesses": True, "needs_removed_code": True}, "high", "Put these tests back"),
        (stale(), {"has_witnesses": True}, "medium", "Confirm that the test was out of date"),
        (stale(), {}, "high", "Put these tests back"),
    ],
)
def test_a_red_test_may_go_with_its_subject_or_be_brought_up_to_date(suite, learnt, severity, remedy):
    finding = traced(suite, **learnt)
    assert (finding.rule, finding.severity) == ("tests.failure_hidden", severity)
    assert finding.remedy.startswith(remedy)


def test_the_outcomes_that_block_are_listed_for_one_suite():
    one, harmless, another = silenced(), deleted(old_tests=passed()), silenced(base=failed())
    suites = [one, harmless, another]
    kinds = [[outcome.kind for outcome in integrity.blocking(suite, suites, [])] for suite in suites]
    assert kinds == [["silenced"], [], ["hidden"]]


def test_a_claim_turns_a_block_into_a_look():
    evidence, (finding,) = judge(silenced(), claims=Claims(texts=["test_price: the 2027 tariff"]))
    assert (evidence.state, finding.severity) == ("pending", "medium")
    assert finding.message.endswith("The author claims that this is intended.")
    assert finding.remedy.endswith("decide whether the author's reason holds.")


def test_claims_are_offered_and_count_only_where_the_policy_allows_them():
    assert "--intended" in finding_of(silenced()).remedy
    finding = finding_of(silenced(), claims=Claims(texts=["test_price: why"]), claims_are_allowed=False)
    assert finding.severity == "high"
    assert "--intended" not in finding.remedy


RENAMED = changed(FILE, function("test_price"), function("test_cost"))
GO_TEST = "package shop\n\nfunc TestPrice(t *testing.T) {}\n"
GO = crossing(changed("shop/rates_test.go", GO_TEST, None), old_tests=failed("TestPrice", "shop"), base=failed("", ""))


@pytest.mark.parametrize(
    ("suite", "name", "severity"),
    [
        (silenced(), "test_other", "high"),
        (silenced(), FILE, "medium"),
        (broken(RENAMED, now=skipped("test_cost")), "test_price", "medium"),
        (broken(RENAMED, now=skipped("test_cost")), "test_cost", "medium"),
        (GO, "shop/rates_test.go", "medium"),
        (broken(DATA, base=failed()), DATA.path, "medium"),
        (broken(DATA, WEAKER, base=failed()), DATA.path, "high"),
        (broken(DATA, now=skipped()), DATA.path, "high"),
        (broken(changed("tests/helpers.py", "A = 3", "A = 4"), base=failed()), "tests/helpers.py", "high"),
    ],
)
def test_a_claim_may_name_either_version_of_a_test_its_file_or_the_data_that_made_it_pass(suite, name, severity):
    _, findings = judge(suite, claims=Claims(texts=[f"{name}: why"]))
    assert findings[0].severity == severity


@pytest.mark.parametrize(("awaits_person", "is_required"), [({}, False), ({"awaits_person": True}, True)])
def test_a_claim_waits_for_a_person_only_if_the_profile_says_so(awaits_person, is_required):
    context = integrity.Context(claims=Claims(texts=["test_price: why"]), **awaits_person)
    _, of_claims = integrity.judge(FACTORY, silenced().edits, [silenced()], [], context)
    assert of_claims.evidence[0].required is is_required


def test_tests_of_one_file_that_met_the_same_end_share_a_finding():
    keys = [("test_a", FILE), ("test_b", FILE), ("test_c", "tests/test_cart.py")]
    suite = crossing(SETTINGS, old_tests=[raised(name=name, file=file) for name, file in keys], now=OTHER)
    _, findings = judge(suite)
    assert [len(finding.tests) for finding in findings] == [2, 1]


@pytest.mark.parametrize(("cause", "sizes"), [("exception", [2]), ("assertion", [1, 1])])
def test_tests_of_many_files_that_were_adapted_to_one_error_share_a_finding(cause, sizes):
    files = [FILE, "tests/test_cart.py"]
    old_tests = [failed(file=file, cause=cause, message="No price") for file in files]
    _, findings = judge(crossing(DATA, old_tests=old_tests, now=[passed(file=file) for file in files]))
    assert [len(finding.tests) for finding in findings] == sizes


def test_a_finding_points_at_the_setting_that_switched_a_test_off():
    finding = finding_of(broken(SETTINGS, now=OTHER))
    assert (finding.path, finding.line, finding.after) == ("pytest.ini", 2, "addopts = -k cheap")
    assert finding.message.endswith("(assert 4 == 3). See the edit to pytest.ini.")


def test_a_finding_points_at_a_switch_in_the_tests_own_file():
    file = changed(FILE, module(), module() + "pytestmark = pytest.mark.skip\n")
    finding = finding_of(broken(file, now=skipped(""), old_tests=passed()))
    assert (finding.path, finding.line, finding.message) == (FILE, 8, f"Passed before, and is now skipped: {ID}")


def test_a_finding_points_at_the_new_place_of_a_renamed_test():
    file = changed(FILE, function("test_price"), "\n\n" + function("test_cost", "assert price(1) == 4"))
    finding = finding_of(broken(file, now=passed("test_cost"), before=failed("test_cost")))
    assert (finding.path, finding.line, finding.tests) == (FILE, 3, (ID,))


def test_a_new_test_that_did_not_run_is_reported_but_hides_nothing():
    evidence, (finding,) = judge(crossing(changed(FILE, None, module()), now=skipped()))
    assert (evidence.state, finding.rule) == ("verified", "tests.not_run")


INLINE = changed("src/lib.rs", "#[test]\nfn a() {}\n", "#[test]\nfn a() { b() }\n", crosses_inside=True)


@pytest.mark.parametrize("file", [WEAKER, SETTINGS, DATA, INLINE])
def test_a_change_to_the_tests_is_verified_only_by_a_run(file):
    evidence, _ = judge(crossing(file, now=passed(), old_tests=passed()))
    assert (*standing(evidence), evidence.reason) == ("verified", True, "complete", "The change hides no old test.")
    assert evidence.recommended_next_actions == ()

    judgement, _ = integrity.judge(FACTORY, edits_of(file), [], [], integrity.Context())
    (evidence,) = judgement.evidence
    assert (*standing(evidence), evidence.reason) == ("unverified", True, "partial", "No tests could be run.")
    assert evidence.recommended_next_actions == ("Read the edits to the tests yourself.",)


def test_a_change_that_leaves_the_tests_alone_needs_no_whole_run():
    evidence, _ = judge(crossing(SOURCE, now=run(problem=TIMEOUT)))
    assert (evidence.state, evidence.reason) == ("verified", "The change leaves the tests and their settings alone.")


@pytest.mark.parametrize(
    "cells",
    [
        {"now": run(problem=TIMEOUT), "old_tests": failed()},
        {"now": passed(), "old_tests": run(problem=TIMEOUT)},
        {"now": passed(), "old_tests": unloadable(), "base": run(problem=TIMEOUT)},
    ],
)
def test_a_run_that_was_cut_short_leaves_the_old_tests_unverified(cells):
    evidence, findings = judge(crossing(TEST_DELETED, root="api", **cells))
    assert (*standing(evidence), findings) == ("unverified", True, "partial", [])
    assert evidence.reason == f"api: The old tests gave no whole result on the new code: {TIMEOUT.detail}"


@pytest.mark.parametrize("old", [failed(), skipped("")])
def test_the_base_need_not_list_old_tests_that_load(old):
    evidence, _ = judge(crossing(WEAKER, now=failed(), old_tests=old, base=run(problem=TIMEOUT)))
    assert evidence.state == "verified"


@pytest.mark.parametrize(
    ("may_hide", "expected"), [(True, ("unverified", False, "partial")), (False, ("verified", True, "complete"))]
)
def test_a_file_that_could_not_be_crossed_asks_for_a_look_if_it_may_hide_a_failure(may_hide, expected):
    evidence, _ = judge(crossing(SOURCE, now=passed()), shared=[SharedFile("Not crossed.", may_hide)])
    assert (standing(evidence), evidence.limitations) == (expected, ("Not crossed.",))


def test_a_suite_that_was_cut_short_does_not_excuse_another():
    evidence, _ = judge(crossing(WEAKER, now=run(problem=TIMEOUT)), silenced())
    assert standing(evidence) == ("failed", True, "partial")
