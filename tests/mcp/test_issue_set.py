import asyncio
import json
import subprocess
import sys
import time

import pytest
from mcp import Client

from depone.mcp import server
from depone.planning.commands import issues
from served import call
from support import cli, noise

DRAFTS = [{"title": f"Step {n}", "body": f"Do the {n}th thing, all of it.", "labels": ["bug"]} for n in range(3)]
COMMAND = [sys.executable, "-m", "depone", "issues", "drafts.json", "--write"]


def create(drafts=DRAFTS, **more):
    return call("create_issue_set", issues=drafts, dryRun=False, **more)


def titles(hub):
    return sorted(issue["title"] for issue in hub.issues.values() if issue["title"].startswith("Step"))


def once_each(hub):
    return titles(hub) == [draft["title"] for draft in DRAFTS]


def test_a_preview_is_the_default_and_says_what_a_person_should_see(hub):
    create(DRAFTS[:1])
    hub.log.clear()
    reply = call("create_issue_set", issues=[DRAFTS[0], {"title": "x" * 300, "body": "", "labels": ["new"]}])
    assert (reply["dryRun"], reply["issues"], hub.asked("", "POST")) == (True, [], [])
    assert [one["existingNumber"] for one in reply["preview"]] == [8, None]
    assert len(reply["warnings"]) == 3
    assert "No GitHub issues were created" in reply.text


def test_repeating_returns_the_existing_issues_even_closed_or_unlabelled_or_from_another_machine(hub, monkeypatch):
    first = create([*DRAFTS, DRAFTS[0]])
    hub.issues[8].update(state="closed", labels=[], body=hub.issues[8]["body"].replace("\n", "\r\n"))
    for _ in range(150):
        hub.issue()
    monkeypatch.setenv("HOME", "another")
    again = create()
    assert once_each(hub)
    assert [one["number"] for one in again["issues"]] == [one["number"] for one in first["issues"]] == [8, 9, 10]
    assert [one["existing"] for one in (*first["issues"], *again["issues"])] == [False] * 3 + [True] * 3
    assert create([DRAFTS[0] | {"body": "Another thing."}])["issues"][0]["existing"] is False


def test_an_issue_that_is_too_old_for_the_list_is_remembered(hub):
    hub.validate = False
    create()
    for _ in range(1100):
        hub.issue()
    assert "newest 1,000" in create()["warnings"][0]
    assert once_each(hub)


@pytest.mark.parametrize(
    "fault",
    [{"status": 422}, {"status": 502}, {"status": 502, "late": True}, {"hang_up": True, "late": True}],
    ids=str,
)
def test_retrying_after_a_partial_failure_makes_no_duplicate(hub, fault):
    hub.fail("/issues$", method="POST", skip=1, times=1, **fault)
    first = create()
    assert ([one["inputIndex"] for one in first["failures"]], first["count"], len(hub.asked("", "POST"))) == ([1], 2, 3)
    assert (create()["count"], once_each(hub)) == (3, True)


def test_a_request_that_lands_after_its_sender_was_killed_is_waited_for(hub, tmp_path, monkeypatch):
    (tmp_path / "drafts.json").write_text(json.dumps(DRAFTS))
    hub.fail("/issues$", method="POST", stall=3, skip=1, times=1)
    with subprocess.Popen(COMMAND, stderr=subprocess.DEVNULL) as process:
        while len(hub.asked("", "POST")) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    monkeypatch.setattr(issues, "_UNANSWERED_SECONDS", 4)
    assert [one["existing"] for one in create()["issues"]] == [True, True, False]
    assert once_each(hub)


def test_calls_at_once_in_one_process_and_in_others_make_no_duplicate(hub, tmp_path):
    (tmp_path / "drafts.json").write_text(json.dumps(DRAFTS))
    hub.fail("/issues$", method="POST", stall=1)

    async def twice():
        async with Client(server.build()) as client:
            calls = (client.call_tool("create_issue_set", {"issues": DRAFTS, "dryRun": False}) for _ in range(2))
            return [result.structured_content["count"] for result in await asyncio.gather(*calls)]

    others = [subprocess.Popen(COMMAND, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
    assert (asyncio.run(twice()), [other.wait() for other in others]) == ([3, 3], [0, 0])
    assert once_each(hub)


def test_nothing_is_created_if_the_existing_issues_cannot_be_read(hub):
    hub.fail("/issues$", 403, method="GET")
    assert "Nothing was created" in create().text
    assert titles(hub) == []


def test_dropped_labels_a_missing_permission_and_a_secret_are_reported(hub):
    hub.can_push = False
    reply = create([DRAFTS[0], {"title": "Step 9", "body": f"Use ghp_{noise(36)}"}])
    assert (reply["issues"][0]["droppedLabels"], titles(hub)) == (["bug"], ["Step 0"])
    assert "GitHub dropped the labels bug" in reply.text
    assert "a GitHub token" in reply["failures"][0]["reason"]
    hub.denied = {"issues_write"}
    assert [one["reason"][:18] for one in create()["failures"]] == ["It was not created", "It was not tried, "]


def test_the_command_takes_a_plan_as_it_is(hub, tmp_path):
    assert cli("plan", "Fix the crash", "--format=json", "--output=plan.json").returncode == 0
    assert "Preview only: 3 issues" in cli("issues", "plan.json").stdout
    assert "3 created" in cli("issues", "plan.json", "--write").stdout
    (tmp_path / "bad.json").write_text('{"issues": [{"title": "No body"}]}')
    assert "issues.0.body" in cli("issues", "bad.json").stderr
