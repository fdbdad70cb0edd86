import pytest

from depone.check.models.snapshot import Snapshot
from depone.core.change import Change, ChangedFile
from depone.core.evidence import Assessment, Classification, Evidence, Finding, Provenance, Subject, verdict_of
from depone.core.runs import Case, Grid, Run
from depone.languages.edits import Edits
from depone.scans.rules.scope import RISK
from depone.tasks.rules import verification

SUBJECT = Subject(type="change", repo="shop")
SOURCE = ChangedFile(path="calc.py", status="modified", role="source")
PASSES = Case(file="test_calc.py", name="test_half", outcome="passed")


def item(id, state="verified", **fields):
    usual = {"kind": "test", "subject": SUBJECT, "source": "local_run", "collected_at": "", "reason": "So it ran."}
    return Evidence(id=id, state=state, provenance=Provenance(ref="main"), **usual | fields)


def finding(rule, severity, path=None):
    return Finding(
        rule=rule, severity=severity, confidence="high", origin="policy", path=path, message="Look.", remedy=""
    )


def failure(**fields):
    return PASSES.model_copy(update={"outcome": "failed", "cause": "assertion", "message": "assert 1 == 1.5"} | fields)


def record(evidence=(), findings=(), files=(SOURCE,), before=None):
    """Return what a task keeps of a check whose tests pass. `before` is the result of its one test on the old code."""
    evidence = (item("tests:run"), *evidence)
    result = Assessment(
        generator_version="1",
        verdict=verdict_of(evidence, findings),
        summary="",
        subject=SUBJECT,
        changed_files=len(files),
        classification=Classification(work_type="bugfix", confidence="low", reasons=(), risk="low", risk_reasons=()),
        evidence=evidence,
        findings=findings,
        recommended_next_actions=(),
        policy_digest="",
        policy_sources=(),
        collected_at="",
        content_digest="",
    )
    grids = None
    if before:
        runs = {"new_new": [Run(tree="new", cases=[PASSES])], "old_new": [Run(tree="old", cases=[before])]}
        grids = [Grid(root="", runner="pytest", command="pytest", **runs)]
    change = Change(files=files)
    return verification.of(result, Snapshot(subject=SUBJECT, change=change, grids=grids), Edits(change), "now", "")


@pytest.mark.parametrize(
    ("evidence", "findings", "passed", "needs_approval"),
    [
        ([], [], True, False),
        ([], [finding("tests.weakened", "medium")], True, False),
        ([], [finding("tests.weakened", "high")], False, False),
        ([item("commands:lint", "failed")], [], False, False),
        ([item("commands:lint", "unverified")], [], False, False),
        ([item("scope:paths", "failed")], [finding(RISK.id, "high")], True, True),
        ([], [finding(RISK.id, "medium")], True, False),
        ([item("tests:intended", "pending")], [], True, True),
        ([item("tests:intended", "pending", required=False)], [], True, False),
    ],
)
def test_a_check_passes_if_it_lacks_nothing_but_a_persons_approval(evidence, findings, passed, needs_approval):
    kept = record(evidence, findings)
    assert (kept.passed, kept.needs_approval) == (passed, needs_approval)


def test_the_record_leaves_out_what_does_not_apply_or_only_informs():
    findings = [finding("a.b", "low", "calc.py"), finding("c.d", "info"), finding("e.f", "medium")]
    kept = record([item("commands:lint", "not_applicable")], findings)
    assert kept.evidence == ("tests:run verified: So it ran.",)
    assert kept.remarks == ("a.b calc.py: Look.", "e.f : Look.")


@pytest.mark.parametrize(
    ("before", "new_file", "corrects"),
    [
        (failure(), None, True),
        (failure(), ("README.md", "docs"), True),
        (failure(), ("halves.py", "source"), False),
        (failure(message="AttributeError: 'NoneType' object has no attribute 'x'"), None, True),
        (failure(message="AttributeError: module 'calc' has no attribute 'half'"), None, False),
        (failure(message="TypeError: half is not a function"), None, False),
        (failure(name="", cause="load"), None, False),
    ],
)
def test_a_wrong_answer_shows_a_bug_and_a_missing_name_does_not(before, new_file, corrects):
    files = [SOURCE]
    if new_file:
        files.append(ChangedFile(path=new_file[0], status="added", role=new_file[1]))
    kept = record([item("tests:fail-before")], files=files, before=before)
    assert (kept.failing_before, kept.corrects_old_code) == (("test_calc.py::test_half",), corrects)


def test_a_failure_on_the_old_code_counts_only_if_the_check_vouches_for_it():
    kept = record([item("tests:fail-before", "unverified")], before=failure())
    assert (kept.failing_before, kept.corrects_old_code) == ((), False)


@pytest.mark.parametrize(
    ("fields", "changes_code"),
    [
        ({}, True),
        ({"same_program": True}, False),
        ({"role": "docs"}, False),
        ({"role": "docs", "old_role": "source"}, True),
    ],
)
def test_code_changes_only_where_source_acts_differently(fields, changes_code):
    assert record(files=[SOURCE.model_copy(update=fields)]).changes_code is changes_code
