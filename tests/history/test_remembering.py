"""How a review record tells that a finding is new, repeated, changed, gone or back."""

import pytest

from depone.check.rules.assess import assess
from depone.core.rule import Rule
from depone.history.models.review import Disposed
from depone.history.rules import remembering
from depone.policy.models import Overrides
from described_changes import AT, FACTORY, SUBJECT, changed, in_force, snapshot

DEFAULTS = in_force()
RESULT = assess(snapshot(changed("README.md")), DEFAULTS, AT)
RULE = Rule("shop.wrong", "medium", "default", "", "")
TEXT = "a = 1\nb = 2\n"


def finding(message="It is wrong.", line=1, path="shop.py", **fields):
    return RULE.finding(message, path, line, **fields)


def revised(last, *findings, text=TEXT, seconds=None, **of_result):
    result = RESULT.model_copy(update={"findings": findings, **of_result})
    return remembering.next_revision(last, result, snapshot(changed("shop.py", None, text)), DEFAULTS.policy, seconds)


def observations(revision):
    return [noted.observation for noted in revision.findings]


def disposition(revision, *rulings):
    return remembering.disposed(revision, rulings).findings[0].disposition


def ruling(revision, word):
    noted = revision.findings[0]
    fields = {"finding": noted.id, "evidence": noted.evidence, "returns": noted.returns}
    return Disposed(disposition=word, by="ann", reason="Seen", **fields)


@pytest.mark.parametrize(
    ("fields", "task", "key"),
    [({"number": 7}, "t1", "acme/shop#7"), ({}, "t1", "t1"), ({}, None, "work"), ({"ref": None}, None, "detached")],
)
def test_a_record_belongs_to_the_pull_request_or_else_the_task_or_else_the_branch(fields, task, key):
    assert remembering.key_of(SUBJECT.model_copy(update=fields), task) == key


def test_revisions_are_numbered_and_timed():
    first = revised(None)
    second = revised(first, seconds=1.2345)
    assert (first.number, first.seconds, second.number, second.seconds) == (1, None, 2, 1.23)


@pytest.mark.parametrize(
    ("state", "completeness", "coverage"),
    [("failed", "complete", "complete"), ("unverified", "complete", "limited"), ("verified", "partial", "limited")],
)
def test_coverage_is_limited_if_any_evidence_is_missing_or_partial(state, completeness, coverage):
    evidence = (*RESULT.evidence, FACTORY.evidence("a", state, "", completeness=completeness))
    assert revised(None, evidence=evidence).coverage == coverage


def test_a_finding_that_goes_and_comes_back_stays_in_the_record():
    revision = None
    seen = []
    for findings in ([finding()], [finding()], [], [], [finding()], [finding()]):
        revision = revised(revision, *findings)
        [noted] = revision.findings
        seen.append((noted.observation, noted.returns))
    assert seen == [("new", 0), ("repeated", 0), *[("not_observed", 0)] * 2, ("returned", 1), ("repeated", 1)]


def test_a_finding_is_the_same_after_its_line_is_moved_or_indented():
    first = revised(None, finding("See line 1 and shop.py:1."))
    second = revised(first, finding("See line 3 and shop.py:3.", line=3), text="b = 2\nif b:\n    a  = 1\n")
    assert observations(second) == ["repeated"]


@pytest.mark.parametrize(
    ("now", "observed"),
    [
        (finding("It is worse."), ["changed"]),
        (finding(severity="high"), ["changed"]),
        (finding(after="a = 3"), ["changed"]),
        (finding(line=2), ["new", "not_observed"]),
        (finding(path="cart.py"), ["new", "not_observed"]),
    ],
)
def test_a_finding_changes_with_what_it_rests_on_and_is_another_at_another_place(now, observed):
    assert observations(revised(revised(None, finding()), now)) == observed


def test_a_finding_about_tests_goes_by_its_first_test():
    first = revised(None, finding(tests=["b", "a"]))
    assert observations(revised(first, finding(line=2, tests=["a"]))) == ["changed"]
    assert observations(revised(first, finding(tests=["b"]))) == ["new", "not_observed"]


def test_findings_that_look_alike_get_ids_of_their_own():
    first, second, third = [noted.id for noted in revised(None, finding(), finding(), finding()).findings]
    assert (second, third) == (f"{first}-2", f"{first}-3")
    assert len(first) == 8


def test_an_empty_change_only_shows_that_the_findings_are_gone():
    empty = snapshot(overrides=Overrides(user="review"))
    result = assess(empty, DEFAULTS, AT)
    revision = remembering.next_revision(revised(None, finding()), result, empty, DEFAULTS.policy, None)
    assert (observations(revision), revision.profile) == (["not_observed"], "review")


def test_a_persons_last_word_holds_only_for_the_evidence_that_they_saw():
    first = revised(None, finding())
    dismissed = ruling(first, "dismissed")
    assert disposition(first) == "open"
    assert disposition(revised(first, finding()), dismissed) == "dismissed"
    assert disposition(first, dismissed, ruling(first, "open")) == "open"
    assert disposition(revised(first, finding("It is worse.")), dismissed) == "open"


def test_a_finding_that_comes_back_is_open_again_if_it_was_resolved_but_not_if_it_was_dismissed():
    gone = revised(revised(None, finding()))
    back = revised(gone, finding())
    assert disposition(gone, ruling(gone, "resolved")) == "resolved"
    assert disposition(back, ruling(gone, "resolved")) == "open"
    assert disposition(back, ruling(gone, "dismissed")) == "dismissed"
