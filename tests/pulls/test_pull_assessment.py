"""The one verdict on a pull request: its gate, its diff, its tests, and a check that is joined to it."""

import json

import pytest

from depone.check.models.snapshot import Snapshot
from depone.core.change import Change, Document
from depone.core.evidence import Subject
from depone.core.rule import Judgement, Rule
from depone.core.runs import Case, Grid, Run
from depone.languages.edits import Edits
from depone.policy.load import Effective
from depone.policy.waivers import WAIVERS_PATH
from depone.pulls.models.snapshots import Asked, UnreadPull
from depone.pulls.rules import conclusion, joining, tested
from depone.pulls.rules.pull import assess_pull
from depone.signing.models import Attested
from depone.testrun.models import Claims
from pull_snapshots import (
    BASE,
    FACTORY,
    HEAD,
    NOW,
    OTHER,
    TIMED_OUT,
    checks,
    effective,
    file,
    job,
    pull,
    review,
    snapshot,
)
from support import REGRESSION, TESTS, Result, noise

SOURCE = file("calc.py")
# An edit that changes nothing that runs needs no new test.
REFORMATTED = file("calc.py", same_program=True)
LEAK = file("keys/live.py", f"key = 'ghp_{noise(36)}'")
TEST_PATH = "tests/test_calc.py"
SKIPPED = TESTS.replace("def test_half", "@pytest.mark.skip\ndef test_half")
WITHOUT_HALF = TESTS.partition("\n\ndef test_half")[0]
CONFLICT = {"conflict_markers": [{"path": "calc.py", "line": 1, "certain": True}]}


def assessed(settings="", checked=None, **fields):
    return Result(assess_pull(snapshot(**fields), effective(settings), NOW, checked))


def edited_tests(new, added="", **more):
    return file(TEST_PATH, added, old=TESTS, new=new, **more)


def local(outcome="passed", *, sha=HEAD, base=BASE, files=(REFORMATTED,), **more):
    """A check in which one old test has this outcome on the new code. Without an outcome, nothing was run."""
    grids = None
    if outcome:
        old = Run(tree="old", green=True, cases=[Case(file=TEST_PATH, name="test_add", outcome="passed")])
        new = Run(tree="new", green=outcome == "passed", cases=[Case(file=TEST_PATH, name="test_add", outcome=outcome)])
        grids = [Grid(root="", runner="pytest", command="pytest", new_new=[new, new], old_old=[old], old_new=[old])]
    subject = Subject(type="change", repo="calc", sha=sha, tree="new", base_sha=base)
    return Snapshot(subject=subject, change=Change(files=files), grids=grids, **more)


def checked(*outcome, parents=(BASE,), **more):
    return joining.Checked(local(*outcome, **more), parents)


def test_cis_pass_stands_for_the_tests_of_an_ordinary_pull_request():
    result = assessed(reviews=[review("Alice")])
    assert (result.verdict, result.rules) == ("ready", set())
    assert result["tests:pass"].reason == "CI's results stand for the tests."
    assert result["tests:integrity"].reason == "The diff shows no sign of silenced tests."
    whole = result.assessment
    assert (whole.subject.sha, whole.subject.base_sha, whole.pull.body) == (HEAD, BASE, "")
    assert (whole.codeowners_found, whole.lockfile_changed, whole.gate.secret_scanners) == (False, False, None)


def test_cis_failure_is_a_failure_of_the_tests():
    result = assessed(checks=checks(job("test", "failure")))
    assert (result.verdict, result.rules, result["tests:pass"].state) == ("blocked", {"ci.failed"}, "failed")
    assert result["tests:pass"].reason.endswith("they are not a pass.")


@pytest.mark.parametrize(
    ("fields", "verdict", "rules"),
    [
        ({"files": [LEAK]}, "blocked", {"security.secret"}),
        ({"files": []}, "attention", {"change.empty"}),
        ({"files": [], "files_gap": TIMED_OUT}, "needs_evidence", set()),
        ({"title": "feat: thirds"}, "attention", {"evidence.no_tests"}),
        ({"title": "feat: thirds", "work_type": "refactor"}, "ready", set()),
        ({"claims": ["test_half: it was wrong"]}, "attention", {"tests.intended"}),
        ({"standard": "strict"}, "ready", set()),
        ({"standard": "security-focused"}, "needs_evidence", set()),
    ],
)
def test_behind_a_passing_gate_the_diff_and_the_standard_decide(fields, verdict, rules):
    result = assessed(**fields)
    assert (result.verdict, result.rules) == (verdict, rules)
    assert noise(36) not in result.json


def test_the_result_says_whether_there_are_code_owners_and_a_changed_lock_file():
    whole = assessed(codeowners=Document(path="CODEOWNERS"), files=[SOURCE, file("uv.lock")]).assessment
    assert (whole.codeowners_found, whole.lockfile_changed) == (True, True)


@pytest.mark.parametrize(("title", "chosen"), [("feat: thirds", "docs"), ("docs: thirds", "feature")])
def test_the_risk_rules_of_both_the_named_and_the_inferred_type_apply(title, chosen):
    risk = "riskRules: [{id: risk.calc, paths: [calc.py], level: high, domains: [money], workTypes: [feature]}]"
    whole = assessed(risk, title=title, work_type=chosen).assessment
    assert (whole.classification.work_type, [one.rule for one in whole.gate.blockers]) == (chosen, ["risk.calc"])


@pytest.mark.parametrize(("files", "state"), [([SOURCE], "unverified"), ([LEAK], "failed")])
def test_unlisted_files_undo_a_clean_scan_and_leave_a_finding_standing(files, state):
    result = assessed(files=files, files_gap=TIMED_OUT)
    assert (result["security:secrets"].state, result["security:secrets"].completeness) == (state, "partial")
    assert result["tests:pass"].settled


@pytest.mark.parametrize(("again", "freshness"), [(pull(head_sha=OTHER), "stale"), (TIMED_OUT, "unknown")])
def test_no_evidence_is_fresh_unless_the_head_was_seen_to_stay(again, freshness):
    whole = assessed(again=again).assessment
    assert (whole.verdict, {item.freshness for item in whole.evidence}) == ("needs_evidence", {freshness})


def test_a_pull_request_that_could_not_be_read_needs_evidence():
    whole = assess_pull(UnreadPull(repo="acme/calc", number=7, asked=Asked(), gap=TIMED_OUT), effective(), NOW)
    assert (whole.verdict, whole.gate.conclusion, whole.pull) == ("needs_evidence", "policy_gap", None)
    assert (whole.changed_files, whole.tests.written, whole.tests.removed) == (0, 0, 0)
    assert [item.reason for item in whole.evidence] == ["The pull request could not be read: time ran out."]


@pytest.mark.parametrize(("doubted", "verdict"), [(None, "attention"), ("W-2", "attention"), ("W-1", "blocked")])
def test_only_the_waiver_whose_approver_is_in_doubt_loses_its_force(doubted, verdict):
    terms = {"rule": "security.secret", "reason": "已吊销 🔑", "control": "None", "requester": "dev", "approver": "bob"}
    terms |= {"requested": "2026-01-01", "expires": "2026-02-01"}
    written = [{"id": "W-1", "paths": [LEAK.path], **terms}, {"id": "W-2", "paths": ["other.py"], **terms}]
    document = Document(path=WAIVERS_PATH, text=json.dumps({"waivers": written}, ensure_ascii=False))
    in_force = Effective(effective().policy, effective().sources, waivers=document)
    taken = snapshot(files=[LEAK], doubted_waivers={doubted: "bob did not approve"} if doubted else {})
    result = Result(assess_pull(taken, in_force, NOW))
    assert (result.verdict, "waiver.unconfirmed" in result.rules) == (verdict, bool(doubted))


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (edited_tests(TESTS + REGRESSION), (1, 0, "adequate")),
        (edited_tests(TESTS + "# A comment\n", "# A comment"), (0, 0, "adequate")),
        (edited_tests(WITHOUT_HALF), (0, 1, "missing")),
        (edited_tests(WITHOUT_HALF + "# Gone\n", "# Gone"), (0, 1, "missing")),
        (file(TEST_PATH, TESTS, status="added", new=TESTS), (2, 0, "adequate")),
        (edited_tests(TESTS + REGRESSION * 2, REGRESSION, excerpt=True), (1, 0, "adequate")),
        (file("tests/calc_test.lua", "check(1)", old="", new="check(1)", role="test"), (1, 0, "adequate")),
        (file("tests/data/cases.json", "[1]"), (0, 0, "adequate")),
        (file("half.py", old="", new='"""\n>>> half(3)\n1.5\n"""\n'), (1, 0, "adequate")),
        (file("half.py", old='"""\n>>> 1\n1\n"""\n', new='"""\n>>> 1\n1\n"""\nx = 1\n'), (0, 0, "missing")),
        (file("README.md"), (0, 0, "missing")),
    ],
)
def test_a_test_a_doctest_or_new_test_data_covers_a_feature(changed, expected):
    taken = snapshot(files=[SOURCE, changed])
    found = tested.changes(taken, Edits(taken.change), "feature")
    assert (found.written, found.removed, found.coverage) == expected


@pytest.mark.parametrize(
    ("fields", "work_type", "coverage"),
    [
        ({}, "security", "missing"),
        ({}, "refactor", "not_required"),
        ({"files": [file("calc.py", "", status="deleted"), file("README.md")]}, "bugfix", "not_required"),
        ({"files_gap": TIMED_OUT}, "bugfix", "insufficient_evidence"),
    ],
)
def test_a_test_is_missed_only_where_new_behaviour_surely_lacks_one(fields, work_type, coverage):
    taken = snapshot(**fields)
    assert tested.changes(taken, Edits(taken.change), work_type).coverage == coverage


def test_a_skip_in_the_diff_is_a_sign_of_a_silenced_test():
    result = assessed(files=[edited_tests(SKIPPED)])
    assert (result.verdict, result.one("tests.skip_added").path) == ("attention", TEST_PATH)
    assert result["tests:integrity"].reason == "The diff shows 1 sign of silenced tests."


@pytest.mark.parametrize(
    ("old", "new", "completeness"), [("a\nb", "a", "partial"), ("a", None, "partial"), ("a\n\n", "a\nb", "complete")]
)
def test_a_test_file_seen_only_as_a_patch_asks_for_a_look_if_it_loses_lines(old, new, completeness):
    evidence = assessed(files=[file(TEST_PATH, old=old, new=new, excerpt=True)])["tests:integrity"]
    assert (evidence.completeness, evidence.required) == (completeness, completeness == "complete")


@pytest.mark.parametrize(("outcome", "verdict"), [("passed", "ready"), ("failed", "blocked")])
def test_a_run_of_the_head_replaces_cis_word_for_the_tests(outcome, verdict):
    result = assessed(local=local(outcome))
    assert (result.verdict, result["tests:pass"].source) == (verdict, "local_run")


def test_a_run_of_the_head_brings_its_commands_specs_and_inspection_and_the_gate_still_needs_ci():
    lint = {"name": "lint", "command": "ruff", "passed": False}
    result = assessed(local=local(commands=[lint], specs={}, inspection=CONFLICT), checks=checks())
    assert [item.state for item in result.assessment.evidence if item.provenance.command == "ruff"] == ["failed"]
    assert (result["spec:files"].state, result.assessment.gate.conclusion) == ("verified", "no_evidence")
    assert result.rules == assessed(inspection=CONFLICT).rules == {"merge.conflict_markers"}


def signed(id, base=BASE, **more):
    subject = Subject(type="change", repo="calc", base_sha=base)
    item = FACTORY.evidence(id, "verified", "Signed.").model_copy(update={"subject": subject})
    return Attested(signers=["ci"], evidence=[item], **more)


@pytest.mark.parametrize(
    ("attested", "fields", "is_used", "state"),
    [
        (signed("tests:pass"), {}, True, "verified"),
        (signed("tests:pass"), {"local": local()}, False, "verified"),
        (signed("tests:pass", problem="it is of another tree"), {}, False, "unverified"),
    ],
)
def test_a_valid_signed_check_speaks_for_the_tests_unless_they_were_run_here(attested, fields, is_used, state):
    result = assessed(attested=attested, **fields)
    assert [item.reason == "Signed." for item in result.assessment.evidence if item.id == "tests:pass"] == [is_used]
    assert (result["attestation:check"].state, result["tests:integrity"].settled) == (state, True)


@pytest.mark.parametrize(
    ("attested", "is_kept"),
    [(signed("tests:integrity"), False), (signed("tests:integrity", OTHER), True), (signed("tests:pass"), True)],
)
def test_signs_in_the_diff_give_way_only_to_a_signed_run_from_the_same_base(attested, is_kept):
    assert ("tests.skip_added" in assessed(files=[edited_tests(SKIPPED)], attested=attested).rules) is is_kept


@pytest.mark.parametrize(
    ("check", "objection"),
    [
        ({"files": []}, None),
        ({"base": OTHER}, None),
        ({"sha": "merge", "parents": (OTHER, HEAD), "base": OTHER, "files": []}, None),
        ({"sha": "queue"}, None),
        ({"sha": None}, "it is of a work tree with uncommitted changes"),
        ({"sha": OTHER}, "it is of the commit cccccccc, and the head is aaaaaaaa"),
        ({"sha": OTHER, "parents": (HEAD,)}, "it is of the commit cccccccc"),
        ({"sha": OTHER, "parents": (BASE, HEAD, "third")}, "it is of the commit cccccccc"),
        ({"base": OTHER, "parents": (OTHER,), "files": []}, "leaves out a part"),
        ({"sha": "merge", "parents": (OTHER, HEAD), "base": HEAD, "files": []}, "leaves out a part"),
    ],
)
def test_a_check_must_be_of_the_whole_head_its_merge_or_the_queues_commit(check, objection):
    said = joining.objection(checked(**check), snapshot(queue_commit="queue"))
    assert said is None if objection is None else objection in said


@pytest.mark.parametrize(
    ("check", "reported", "verdict", "gate"),
    [
        (checked(), [], "ready", "passing"),
        (checked("failed"), [job()], "blocked", "passing"),
        (checked(None), [], "needs_evidence", "no_evidence"),
        (checked("failed", sha=OTHER), [job()], "needs_evidence", "passing"),
    ],
)
def test_a_joined_check_that_ran_the_tests_takes_cis_place(check, reported, verdict, gate):
    whole = assessed(checked=check, checks=checks(*reported)).assessment
    assert (whole.verdict, whole.gate.conclusion) == (verdict, gate)


def test_the_evidence_says_what_was_checked_or_why_that_does_not_count():
    assert assessed(checked=checked())["pr:check"].reason == "The commit aaaaaaaa was checked against bbbbbbbb."
    result = assessed(checked=checked(sha=OTHER), local=local(), checks=checks())
    assert result["pr:check"].reason.startswith("The check does not count: it is of the commit cccccccc")
    assert result.assessment.gate.conclusion == "no_evidence"


def test_of_two_items_the_worse_stands_but_the_pull_request_decides_on_scope():
    def items(reason, **states):
        return [FACTORY.evidence(id.replace("_", ":"), state, reason) for id, state in states.items()]

    def finding(id, line):
        return Rule(id, "low", "default", "", "").finding("Look.", "calc.py", line)

    own = Judgement(items("pr", a="verified", b="failed", c="verified", scope_paths="verified"), [finding("x.y", 1)])
    evidence = items("check", a="unverified", b="verified", c="verified", scope_paths="failed", d="verified")
    findings = [finding("x.y", 1), finding("x.y", 2), finding("scope.protected", 3)]
    whole = joining.merged(own, assessed().assessment.model_copy(update={"evidence": evidence, "findings": findings}))
    assert [item.reason for item in whole.evidence] == ["check", "pr", "pr", "pr", "check"]
    assert whole.findings == findings[:2]


def test_a_review_approves_a_claim_and_no_review_takes_an_approval_away():
    claimed = local(claims=Claims(texts=["test_add: it was wrong"], approved_by="Bob"))
    assert joining.with_approval(claimed, "Alice").claims == Claims(texts=claimed.claims.texts, approved_by="Alice")
    assert joining.with_approval(claimed, None) == claimed
    assert joining.with_approval(local(), "Alice").claims is None


@pytest.mark.parametrize(("given", "said"), [([review("Alice")], True), ([], False)])
def test_a_claim_says_who_approved_the_head_in_a_review(given, said):
    result = assessed(local=local(claims=Claims(texts=["test_add: it was wrong"])), reviews=given)
    noted = [item.id for item in result.assessment.evidence if any("in a review" in text for text in item.limitations)]
    assert noted == (["tests:intended"] if said else [])


def test_a_claim_that_waits_for_a_person_asks_for_a_review():
    waiting = FACTORY.evidence("tests:intended", "pending", "A claim.", actions=["Run it in a terminal."])
    (action,) = joining.in_terms_of_reviews(waiting, None).recommended_next_actions
    assert "approve the present head" in action


@pytest.mark.parametrize(
    ("severities", "review_conclusion", "risk"),
    [
        ([], "pass", "low"),
        (["low"], "pass", "low"),
        (["medium", "low"], "risky_but_acceptable", "moderate"),
        (["medium", "high"], "needs_changes", "high"),
        (["critical", "high"], "needs_changes", "critical"),
    ],
)
def test_the_worst_finding_decides_the_reviews_conclusion_and_the_risk(severities, review_conclusion, risk):
    worst = conclusion.worst_of(severities)
    assert conclusion.review_conclusion(worst) == review_conclusion
    assert conclusion.release_risk(assessed().assessment, worst) == risk


@pytest.mark.parametrize("fields", [{"work_type": "release"}, {"work_type": "security"}, {"files": [file("uv.lock")]}])
def test_a_release_risky_work_or_a_lock_file_is_a_high_risk_without_any_finding(fields):
    assert conclusion.release_risk(assessed(**fields).assessment, "info") == "high"
