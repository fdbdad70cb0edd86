import asyncio
import re
from pathlib import Path

import pytest

from depone.api import judge_pull as pull
from depone.core import limits
from depone.core.errors import DeponeError
from depone.github import session
from depone.github.host import Host
from fake_github import TOKEN
from fake_github.world import CHANGE
from support import cli, noise, policy, pr

PARTS = {
    "changed_files": "/files",
    "reviews": "/reviews",
    "check_runs": "/check-runs",
    "commit_statuses": "/status$",
    "branch_rules": "/rules/",
    "review_decision": "/graphql",
}


@pytest.mark.parametrize("status", [401, 403, 404, 422, 429, 500, 502])
def test_no_failure_of_a_part_is_a_pass_and_the_other_parts_stay_whole(hub, status):
    for signal, path in PARTS.items():
        hub.faults.clear()
        hub.fail(path, status, headers={"retry-after": "0"} if status == 429 else {})
        result = pr()
        assert (result.conclusion, result.gate.unverified_signals) == ("policy_gap", (signal,)), path
        assert result["pr:metadata"].settled
        assert result["ci:aggregate"].settled or result["review:aggregate"].settled


@pytest.mark.parametrize("path", ["/actions/runs", "/protection", "agentic-sdlc.yml", "CODEOWNERS"])
@pytest.mark.parametrize("status", [401, 422, 503])
def test_a_fault_is_never_taken_for_absence(hub, path, status):
    hub.fail(path, status)
    assert pr().conclusion == "policy_gap"


def test_a_policy_that_is_listed_and_not_given_is_not_absent(hub):
    hub.propose(base=policy("review: {requireIssueLink: true}"))
    hub.fail("agentic-sdlc.yml", 404)
    assert "[policy.load]" in pr().said
    hub.faults.clear()
    assert pr().conclusion == "needs_review"


@pytest.mark.parametrize(("status", "words"), [(401, "token was refused"), (403, "lacks"), (404, "Check the name")])
def test_a_pull_request_that_cannot_be_seen_is_bad_input(hub, status, words):
    hub.fail(r"/pulls/7$", status)
    done = cli("pr", 7)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize("fault", [{"status": 500}, {"hang_up": True}, {"edit": lambda _: b"<html>"}])
@pytest.mark.parametrize("skip", [0, 1])
def test_a_pull_request_that_github_fails_to_give_needs_evidence(hub, fault, skip):
    hub.fail(r"/pulls/7$", skip=skip, **fault)
    result = pr()
    assert (result.conclusion, result["pr:collection"].state) == ("policy_gap", "unverified")


def damaged(value):
    """Each way to take one field out of a reply, or to give it another type."""
    if isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in damaged(value[0]))
    for key in value if isinstance(value, dict) else ():
        if value[key] not in ("", 0, None, []) and key not in ("repo", "user"):
            yield {name: held for name, held in value.items() if name != key}
            yield value | {key: [[7]]}
            yield from (value | {key: changed} for changed in damaged(value[key]))


@pytest.mark.parametrize("path", ["/files", "/reviews", "/check-runs", "/actions/runs", "/graphql"])
def test_a_missing_or_misshapen_field_never_hides_what_is_wrong(hub, path):
    """The one thing that is wrong is told by this reply."""
    hub.validate = False
    if path == "/files":
        hub.propose({"calc.py": f"key = 'ghp_{noise(36)}'\n"})
    elif path == "/reviews":
        hub.pull.reviews.clear()
        hub.review("bob", "CHANGES_REQUESTED")
    elif path == "/graphql":
        hub.classic["required_conversation_resolution"], hub.pull.threads = True, [False]
    else:
        hub.propose(green=False)
        hub.workflow({"test": "failure"})
    seen = []
    hub.fail(path, edit=lambda reply: seen.append(reply) or reply, times=1)
    pr()
    for reply in list(damaged(seen[0]))[:40]:
        hub.fail(path, edit=lambda _, reply=reply: reply, times=1)
        assert pr().verdict in ("blocked", "needs_evidence"), reply


@pytest.mark.parametrize("field", ["reviewDecision", "reviewThreads", "closingIssuesReferences", "mergeQueueEntry"])
def test_partial_graphql_is_a_gap(hub, field):
    hub.refused_fields = [field]
    result = pr()
    assert result.conclusion == "policy_gap"
    assert field in result.said


@pytest.mark.parametrize(
    "fault", [{"status": 502}, {"status": 429, "headers": {"retry-after": "1"}}, {"hang_up": True}]
)
def test_one_failure_is_retried(hub, fault):
    hub.fail("/check-runs", times=1, **fault)
    assert pr().verdict == "ready"
    first, second = hub.asked("/check-runs")
    assert second.started - first.ended >= float(fault.get("headers", {}).get("retry-after", 0))


def test_an_exhausted_rate_limit_is_named_with_its_reset_time(hub):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "4102444800"}
    hub.fail("/check-runs", 403, "API rate limit exceeded", headers=headers)
    hub.fail("/graphql", edit=lambda _: {"errors": [{"type": "RATE_LIMITED", "message": "No"}]}, headers=headers)
    hub.fail("/reviews", 403, "You have exceeded a secondary rate limit")
    result = pr()
    assert result.said.count("resets at 2100-01-01 00:00:00 UTC") == 2
    assert result.said.count("rate limit is reached") == 3
    assert "lacks" not in result.said
    assert len(hub.asked("/check-runs")) == 1


def test_a_stall_gives_a_partial_result_at_the_deadline(hub):
    pr()
    hub.fail("/check-runs", stall=45)
    result = pr(timeout=10)
    assert (result.conclusion, result.gate.unverified_signals) == ("policy_gap", ("check_runs",))
    assert "deadline of 10 s" in result.said
    assert result["review:aggregate"].settled


def test_cancelling_ends_the_collection(hub):
    async def cancelled():
        task = asyncio.create_task(pull.pr(pull.PrRequest(pull="7"), print))
        while not hub.asked("/check-runs") and not task.done():
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), len(asyncio.all_tasks())

    hub.fail("/check-runs", stall=45)
    assert asyncio.run(cancelled()) == (True, 1)
    assert len(hub.asked(r"/pulls/7$")) == 1


@pytest.mark.parametrize("path", ["/check-runs", "/reviews", "/files"])
def test_a_repeated_page_is_no_pass(hub, path):
    hub.validate = False
    hub.propose({**CHANGE, **{f"docs/{n}.md": "x\n" for n in range(150)}})
    hub.workflow({f"job {n}": "success" for n in range(150)}, path="many.yml")
    for _ in range(150):
        hub.review("bob", "COMMENTED")
    pages = []
    hub.fail(path, edit=lambda page: pages.append(page) or pages[0])
    assert pr().conclusion == "policy_gap"


def test_a_link_that_loops_ends(hub):
    hub.fail(
        "/reviews", edit=lambda _: [], headers={"link": f'<{hub.url}/repos/acme/calc/pulls/7/reviews>; rel="next"'}
    )
    assert pr().conclusion == "policy_gap"
    assert len(hub.asked("/reviews")) < 5


def test_the_token_goes_to_no_other_host(hub):
    elsewhere = f"{hub.storage.url}/anything"
    hub.fail("/reviews", headers={"link": f'<{elsewhere}>; rel="next"'})
    hub.fail("/check-runs", 302, headers={"location": elsewhere})
    assert pr().gate.unverified_signals == ("check_runs", "reviews")
    with pytest.raises(DeponeError, match="set up for"):
        pr(pull="https://localhost:1/acme/calc/pull/7")
    assert hub.storage.log == []


def test_a_renamed_repository_is_followed(hub):
    hub.fail(r"/pulls/7$", 301, headers={"location": "/repos/acme/calc/pulls/7"}, times=1)
    assert pr().verdict == "ready"


def test_a_token_that_github_echoes_is_not_shown_or_kept(hub, tmp_path):
    hub.fail("/reviews", 422, f"Bad header {TOKEN}")
    hub.pull.title = f"Use {TOKEN}"
    assert TOKEN not in pr().json
    assert not any(TOKEN in file.read_text() for file in (tmp_path / "cache/depone/github").iterdir())


def test_asking_again_costs_only_304s_and_sees_what_changed(hub):
    first = pr()
    hub.log.clear()
    assert pr().assessment.content_digest == first.assessment.content_digest
    assert {exchange.status for exchange in hub.asked("", "GET")} == {304}
    assert {exchange.headers["x-github-api-version"] for exchange in hub.log} == {"2022-11-28"}
    hub.review("bob", "CHANGES_REQUESTED")
    assert pr().conclusion == "failing"


def test_a_page_added_after_a_full_unchanged_one_is_seen(hub):
    for _ in range(99):
        hub.review("bob", "COMMENTED")
    assert pr().conclusion == "passing"
    hub.review("bob", "CHANGES_REQUESTED")
    assert pr().conclusion == "failing"


def test_the_cache_is_kept_apart_by_token(hub, monkeypatch):
    pr()
    hub.tokens.add("another")
    monkeypatch.setenv("GITHUB_TOKEN", "another")
    hub.log.clear()
    pr()
    assert [e.path for e in hub.log if "if-none-match" in e.headers] == ["/repos/acme/calc/pulls/7"]
    assert hub.log[0].status == 200


def test_replies_that_hold_a_secret_are_not_kept(hub, tmp_path):
    hub.propose({"calc.py": f"key = 'ghp_{noise(36)}'\n"})
    assert pr().verdict == "blocked"
    assert not (tmp_path / "cache").exists()


def test_requests_in_flight_are_bounded(hub):
    hub.propose({f"big/{n}.py": "x = 1\n" for n in range(60)}, patchless={f"big/{n}.py" for n in range(60)})
    hub.fail("/contents/big", stall=0.2)
    pr()
    most = max(sum(other.started <= one.started < other.ended for other in hub.log) for one in hub.log)
    assert 1 < most <= limits.GITHUB_CONCURRENCY


def test_a_branch_name_cannot_reach_another_endpoint(hub):
    hub.refs["release/1?x#y"] = hub.pull.base
    hub.pull.base_ref = "release/1?x#y"
    assert pr().verdict == "ready"
    assert hub.asked("/branches/release%2F1%3Fx%23y/protection")


def test_an_address_that_cannot_be_asked_is_a_gap(hub):
    hub.pull.base_ref = "x" * 70_000
    assert "address is too long" in pr().said


def test_a_public_repository_works_without_a_token_and_names_the_gaps(hub, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    hub.public = True
    result = pr()
    assert set(result.gate.unverified_signals) == {"review_decision", "branch_protection"}
    assert result["ci:aggregate"].settled
    assert not any("authorization" in exchange.headers for exchange in hub.log)


def test_enterprise_addresses_are_used(hub, monkeypatch):
    hub.prefix = "/api/v3"
    monkeypatch.setenv("GITHUB_API_URL", f"{hub.url}/api/v3/")
    assert pr().verdict == "ready"
    assert hub.asked("^/api/graphql$")


def test_tokens_are_tried_in_order(hub, monkeypatch, tmp_path):
    gh = Path(tmp_path, "gh")
    gh.write_text('#!/bin/sh\n[ "$*" = "auth token --hostname 127.0.0.1" ] && echo third\n')
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("GH_TOKEN", "second")
    hub.public, hub.tokens = True, {TOKEN, "second", "third"}
    used = []
    for variable in ("GITHUB_TOKEN", "GH_TOKEN", "SDLC_CONFIG_MODE", "GITHUB_REPOSITORY"):
        pr()
        used.append(hub.log[-1].headers.get("authorization"))
        monkeypatch.delenv(variable)
    assert used == [f"Bearer {TOKEN}", "Bearer second", None, "Bearer third"]


def test_the_repository_is_found_in_order(hub, monkeypatch, project):
    project.git("remote", "add", "origin", "git@github.com:from/remote.git")
    for name, value in {"GITHUB_OWNER": "from", "GITHUB_REPO": "pair", "GITHUB_REPOSITORY": "from/both"}.items():
        monkeypatch.setenv(name, value)
    asked = []
    for flag, variable in (("from/flag", None), (None, "GITHUB_REPO"), (None, "GITHUB_REPOSITORY"), (None, None)):
        with pytest.raises(DeponeError) as refused:
            pr(repo=flag, path=project.root)
        asked += re.findall(r"from/(\w+)", refused.value.cause)
        monkeypatch.delenv(variable or "NONE", raising=False)
    assert asked == ["flag", "pair", "both", "remote"]
    assert pr(pull="https://github.com/acme/calc/pull/7/files#diff-1").verdict == "ready"


def test_doctor_says_what_the_token_can_read(hub, project):
    hub.denied, hub.alerts["secret-scanning"] = {"checks"}, None
    said = project.cli("doctor").stdout
    assert re.search(r"ok +GitHub reads +acme/calc: contents, pull requests, issues, commit statuses", said)
    assert "not checks: the token lacks the permission checks=read" in said
    assert "not Secret scanning alerts: it is disabled" in said
    assert TOKEN not in said


SERVER = {"GITHUB_API_URL": "https://git.example/api/v3"}


@pytest.mark.parametrize(
    ("place", "tokens", "used"),
    [
        ({}, "GH_ENTERPRISE_TOKEN", None),
        ({}, "GH_ENTERPRISE_TOKEN GH_TOKEN", "GH_TOKEN"),
        ({"GH_HOST": "git.example"}, "GH_TOKEN GITHUB_TOKEN", None),
        ({"GH_HOST": "git.example"}, "GH_TOKEN GITHUB_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
        (SERVER, "GH_TOKEN", None),
        (SERVER, "GITHUB_TOKEN GH_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"),
        (SERVER | {"GITHUB_SERVER_URL": "https://git.example"}, "GITHUB_TOKEN", "GITHUB_TOKEN"),
        (SERVER | {"GITHUB_SERVER_URL": "https://github.com"}, "GITHUB_TOKEN", None),
    ],
)
def test_a_token_is_chosen_only_for_the_host_that_it_is_meant_for(monkeypatch, place, tokens, used):
    for name, value in (place | dict.fromkeys(tokens.split(), "token")).items():
        monkeypatch.setenv(name, value)
    assert session.find_token(Host.of(place)) == (used and ("token", used))
