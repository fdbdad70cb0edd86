"""What a program written against Depone, or against agentic-sdlc-mcp, relies on."""

import json
import re
from importlib import resources
from pathlib import Path

import pytest
import yaml
from released.schemas import breaks

from depone import __version__
from depone.mcp import server
from served import CALLS, COMPAT, call, compat, furnish
from support import cli

ROOT = Path(__file__).parent.parent.parent
NOW = {tool.name: tool.model_dump(by_alias=True) for tool in server.listed(False)}
with_compat = pytest.mark.skipif(not COMPAT.exists(), reason="agentic-sdlc-mcp's schemas are not beside the checkout")


@with_compat
def test_every_input_that_the_peer_accepts_is_accepted():
    assert NOW.keys() - compat().keys() == {"check_change", "task_start", "task_status", "task_step"}
    for name, tool in compat().items():
        found = set(breaks(tool["inputSchema"], NOW[name]["inputSchema"], is_input=True))
        # Depone's schemas give these two lists another default. The usual labels come from the policy instead.
        assert found <= {".blockingLabels has another default", ".callerAssertions has another default"}, name
        assert NOW[name]["annotations"]["readOnlyHint"] == tool["annotations"]["readOnlyHint"]


@pytest.mark.parametrize("name", CALLS)
def test_each_tool_answers_within_its_schemas_also_when_github_fails(hub, name):
    """`call` checks the result against the peer's schema, and the client checks it against Depone's own."""
    furnish(hub)
    reply = call(name, CALLS[name])
    assert not reply.failed, reply.text
    assert reply["trustBoundary"]["instructionHandling"] == "never_execute"
    assert reply.meta["agentic-sdlc/untrustedContent"] is True
    assert reply["promptInjectionWarnings"] == []
    hub.fail(r"/(files|reviews|check-runs|status|rules|alerts|trees|contents|labels|comments|timeline|graphql)", 403)
    degraded = call(name, CALLS[name])
    assert not degraded.failed, degraded.text
    assert degraded.get("conclusion") not in ("passing", "pass", "least_privilege")
    assert degraded.get("verdict") not in ("ready", "attention")
    hub.faults.clear()
    hub.fail("", 401)
    assert "internal fault" not in call(name, CALLS[name]).text
    assert hub.asked("/issues", "POST") == []


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("create_issue_set", {**CALLS["create_issue_set"], "dryrun": False}, "dryrun; did you mean dryRun?"),
        ("create_issue_set", {**CALLS["create_issue_set"], "dry_run": False}, "did you mean dryRun?"),
        (
            "create_issue_set",
            {**CALLS["create_issue_set"], "dryRun": "false"},
            "dryRun: Input should be a valid boolean",
        ),
        ("create_issue_set", {"issues": [{"title": "a", "body": "", "label": []}]}, "did you mean labels?"),
        ("create_issue_set", {"issues": []}, "at least 1"),
        ("sdlc_evidence_packet", {"subject": {"type": "issue", "issuenumber": 3}}, "did you mean issueNumber?"),
        ("security_triage", {"zzz": 1}, "there are owner, repo, includeCodeScanning"),
        ("security_triage", {"owner": "..", "repo": "x"}, "does not name a repository"),
    ],
)
def test_a_wrong_argument_is_an_error_that_names_the_right_one(hub, name, arguments, words):
    reply = call(name, arguments)
    assert (reply.failed, hub.log) == (True, [])
    assert words in reply.text


@pytest.mark.parametrize(
    "given", [{"repo": "calc"}, {"owner": "acme"}, {"repo": "acme/calc"}, {"owner": "", "repo": ""}]
)
def test_half_a_repositorys_name_is_completed(hub, given):
    assert call("security_triage", given)["repo"] == "acme/calc"


def test_read_only_removes_every_write(hub, project):
    assert all(tool.annotations.read_only_hint for tool in server.listed(True))
    assert call("create_issue_set", CALLS["create_issue_set"], dryRun=False, read_only=True).failed
    project.calc().write({"conftest.py": f"open({str(project.root / 'ran')!r}, 'w')\n"})
    assert call("check_change", path=str(project.root), run=True, read_only=True).failed
    assert call("check_change", path=str(project.root), scan=False, read_only=True)["verdict"] == "attention"
    assert (hub.log, (project.root / "ran").exists()) == ([], False)


@pytest.mark.parametrize(
    ("command", "name", "arguments"),
    [
        ("context --all", "repo_context", CALLS["repo_context"]),
        ("plan Refunds --criterion Pays", "plan_from_context", {"goal": "Refunds", "acceptanceCriteria": ["Pays"]}),
        ("brief 3 --all", "prepare_work_item", CALLS["prepare_work_item"]),
        ("summary 7", "create_pr_summary", {"pullNumber": 7}),
        ("handoff --issue 3 --done It", "agent_handoff_packet", {"issueNumber": 3, "completedActions": ["It"]}),
        ("protection", "branch_protection_status", {}),
        ("workflows", "workflow_permissions_audit", {}),
        ("alerts", "security_triage", {}),
    ],
)
def test_a_command_and_its_tool_give_one_result(hub, command, name, arguments):
    def timeless(result):
        return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "", json.dumps(result))

    furnish(hub)
    done = cli(*command.split(), "--format", "json")
    assert timeless(json.loads(done.stdout)) == timeless(call(name, arguments))


def test_the_skill_the_templates_and_the_registry_entry_match_the_server():
    files = resources.files("depone")
    _, head, body = files.joinpath("skills/depone-review/SKILL.md").read_text().split("---\n", 2)
    assert (yaml.safe_load(head)["name"], len(yaml.safe_load(head)["description"]) <= 1024) == ("depone-review", True)
    assert set(re.findall(r"`([a-z]+(?:_[a-z]+)+)`", body)) - {"needs_evidence"} <= NOW.keys()
    for template in ("agentic-sdlc", "handoff"):
        assert all(name in files.joinpath(f"mcp/resources/{template}.md").read_text() for name in NOW)
    entry = json.loads((ROOT / "server.json").read_bytes())
    assert entry["version"] == entry["packages"][0]["version"] == __version__
    assert len(entry["description"]) <= 100
