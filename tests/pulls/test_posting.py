"""The one comment and the commit status."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from depone.core.evidence import Assessment, Finding
from depone.report import comment
from fake_github.world import CHANGE, TESTS

SAMPLE = Path(__file__).parent.parent / "released/248284c/samples/files/check-blocked.json"
RESULT = Assessment.model_validate_json(SAMPLE.read_bytes()).model_copy(update={"collected_at": "2026-01-01"})


def bodies(hub):
    return [one["body"] for one in hub.pull.comments]


def writes(hub):
    return [exchange.method for exchange in hub.asked("^/repos") if exchange.method != "GET"]


@pytest.mark.parametrize("viewer", ["github-actions[bot]", "carol"])
def test_one_comment_is_kept_up_to_date_and_only_if_that_is_asked_for(hub, depone, viewer):
    hub.viewer = viewer
    depone("pr 7")
    assert writes(hub) == []
    depone("pr --post 7", "The comment is posted.")
    (first,) = bodies(hub)
    assert ("Depone: ready" in first, hub.pull.head in first) == (True, True)
    assert len(first.partition("<details>")[0].splitlines()) <= 24

    # Somebody copies the comment, and many others speak.
    copy = {"id": 1, "user": {"login": "dev"}, "body": first}
    hub.pull.comments[:0] = [copy, *({"id": n, "user": {"login": "dev"}, "body": "Hm"} for n in range(2, 102))]
    hub.workflow({"test": "failure"})
    depone("pr acme:topic --post --enforce", "The comment is updated.", status=1)
    assert (writes(hub), copy["body"]) == (["POST", "PATCH"], first)
    assert "Failed: test." in bodies(hub)[-1]


@pytest.mark.parametrize("fault", [{"hang_up": True}, {"status": 502}])
def test_a_lost_reply_makes_no_second_comment(hub, depone, fault):
    hub.fail("/comments$", method="POST", late=True, **fault)
    depone("pr 7 --post", "The comment is posted.")
    assert len(bodies(hub)) == 1


def test_two_jobs_that_post_at_once_leave_one_comment(hub, depone):
    rival = {"id": 5, "user": {"login": hub.viewer}, "body": comment.assessment(RESULT, hub.pull.head)}
    hub.fail("/comments$", method="POST", before=lambda: hub.pull.comments.append(rival))
    depone("pr 7 --post")
    assert hub.pull.comments == [rival]
    assert "Depone: ready" in rival["body"]


def test_an_older_result_never_overwrites_a_newer(hub, depone, tmp_path):
    depone(f"pr 7 --save-snapshot '{tmp_path}/old.json'")
    hub.workflow({"test": "failure"})
    depone("pr 7 --post --post status")
    depone(f"replay '{tmp_path}/old.json' --post --post status", "comment was left alone", "status was left alone")
    hub.push({"README.md": "More\n"})
    depone(f"replay '{tmp_path}/old.json' --post", "since the head is")
    assert ("Depone: blocked" in bodies(hub)[0], [status["state"] for status in hub.statuses]) == (True, ["failure"])


def test_without_write_permission_it_says_so_and_keeps_the_verdict(hub, depone):
    hub.denied = {"pull_requests_write", "statuses_write"}
    says = ("pull_requests=write", "statuses=write", "The verdict stands.")
    assert json.loads(depone("pr 7 --post comment --post status --enforce --format json", *says))["verdict"] == "ready"


def test_a_required_status_passes_only_with_the_evidence_and_never_waits_for_itself(hub, depone):
    hub.classic["checks"]["depone/main"] = None
    hub.propose(approved=False, merge_state="blocked")
    depone("pr 7 --post status")
    hub.review("alice", "CHANGES_REQUESTED")
    depone("pr 7 --post status")
    hub.review("alice")
    depone("pr 7 --post status")
    assert [status["state"] for status in hub.statuses] == ["pending", "failure", "success"]
    assert {(status["context"], status["sha"]) for status in hub.statuses} == {("depone/main", hub.pull.head)}
    assert bodies(hub) == []


def test_the_comment_shows_a_removed_test_with_the_authors_reason(hub, depone):
    hub.propose({**CHANGE, "tests/test_calc.py": TESTS.partition("def ")[0]})
    hub.pull.messages = ["Halve exactly\n\nTest-Change: test_half: it asked for rounding"]
    depone("pr 7 --post")
    section = bodies(hub)[0].partition("**Edited and removed tests**")[2].partition("**Next**")[0]
    assert ("it asked for rounding" in section, "tests/test_calc.py" in section) == (True, True)


def test_the_comment_shows_an_edited_test_without_a_run(hub, depone):
    hub.propose({**CHANGE, "tests/test_calc.py": TESTS.replace("half(4) == 2", "half(5) == 2.5")})
    depone("pr 7 --post", "READY")
    section = bodies(hub)[0].partition("**Edited and removed tests**")[2].partition("**Next**")[0]
    assert ("Edited: test_half" in section.replace("\\", ""), "add" in section) == (True, False)


def finding(rule, text, **more):
    fields = {"message": text, "remedy": text, "path": text, "before": text, "after": text} | more
    return Finding(rule=rule, severity="medium", confidence="high", origin="default", **fields)


def test_the_comment_shows_what_changed_in_behaviour():
    changed = finding("behaviour.unexplained", "half(3)", path="calc.py", before="1", after="1.5")
    body = comment.assessment(RESULT.model_copy(update={"findings": (changed,), "evidence": ()}), "abc")
    assert "**Why**\n\n- Because of the changes that are listed below." in body
    assert "behaviour**\n\n- <code>half(3)</code>: <code>1</code> → <code>1.5</code> (**unexplained**)" in body


PIECES = ["@all", "\n/merge", " /approve", "`", "```", "</details>", "-->", "<!--", "#7", "![a](https://b)", "\r", "a"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8))
def test_text_from_the_change_stays_in_its_place(pieces):
    def rendered(text):
        findings = tuple(finding(rule, text) for rule in ("behaviour.changed", "tests.intended", "scope.x"))
        result = RESULT.model_copy(update={"findings": findings, "recommended_next_actions": (text,)})
        body = comment.assessment(result, "abc")
        return body, [tag for tag in re.findall(r"</?[!\w]+", MarkdownIt().render(body)) if "code" not in tag]

    body, tags = rendered("a" + "".join(pieces))
    assert tags == rendered("plain")[1]
    assert not re.search(r"@\w|/merge|/approve|#7|^\s*/", body, re.M)


def test_the_comment_fits_githubs_limit():
    rules = ("behaviour.changed", "tests.deleted", "scope.x")
    findings = tuple(finding(rule, f"{n}{'@' * 2000}") for rule in rules for n in range(100))
    evidence = tuple(item.model_copy(update={"reason": "@" * 2000}) for item in RESULT.evidence * 20)
    large = RESULT.model_copy(update={"findings": findings, "evidence": evidence})
    assert len(comment.assessment(large, "abc")) <= 65_536
