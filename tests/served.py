"""Calls the MCP server through a real client, and holds each result to agentic-sdlc-mcp's schemas."""

import asyncio
import json
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from mcp import Client

from depone.mcp import server

COMPAT = Path(__file__).parent.parent.parent / "shared/compat/agentic-sdlc-mcp-1.10.json"
COMMAND = [sys.executable, "-m", "depone", "mcp"]
# Every tool, with every option on. The fake must hold issue 3, as `furnish` leaves it.
CALLS = {
    "repo_context": {
        f"include{part}": True
        for part in ("PackageJson", "Workflows", "AgentInstructions", "Governance", "Policy", "OpenIssues", "OpenPRs")
    },
    "plan_from_context": {"goal": "Add refunds", "constraints": ["No new dependency"], "acceptanceCriteria": ["Pays"]},
    "create_issue_set": {"titlePrefix": "[Calc]", "issues": [{"title": "Halve", "body": "Exactly", "labels": ["bug"]}]},
    "prepare_work_item": {"issueNumber": 3}
    | dict.fromkeys(("includeRelatedFiles", "includeRecentPRs", "includeDependencies"), True),
    "quality_gate_status": {"pullNumber": 7, "blockingLabels": ["wip"]},
    "create_pr_summary": {"pullNumber": 7},
    "review_pr_against_standard": {"pullNumber": 7, "standard": "security-focused"},
    "security_triage": {},
    "release_readiness_check": {"rollbackPlanEvidence": {"reference": "wiki", "tested": True}},
    "agent_handoff_packet": {
        "issueNumber": 3,
        "pullNumber": 7,
        "releaseRef": "main",
        "currentStatus": "All done",
        "goal": "Halve",
        "nonGoals": ["Thirds"],
        "completedActions": ["Wrote it"],
        "decisions": [{"summary": "Floats"}, {"summary": "No rounding", "rationale": "Exact"}],
        "nextSteps": ["Merge"],
    },
    "branch_protection_status": {},
    "workflow_permissions_audit": {},
    "sdlc_evidence_packet": {
        "subject": {"type": "pull_request", "pullNumber": 7},
        "callerAssertions": [{"kind": "tests", "text": "They pass"}],
    },
}


def furnish(hub):
    """A repository in which each tool has something to say."""
    flow = "on: push\njobs:\n  gitleaks:\n    steps:\n      - run: npm run lint\n"
    base = {
        "package.json": '{"name": "calc", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}}',
        "AGENTS.md": "Keep it small.\n",
        ".github/CODEOWNERS": "calc.py @acme/core\n",
        ".agentic-sdlc.yml": "schemaVersion: 1\ndefaultWorkType: bugfix\nprotectedPaths: [calc.py]\n"
        "requiredChecks: [{name: test, source: check_run, appId: 15368}]\n",
        **{f".github/workflows/{name}.yml": flow for name in ("ci", "scan", "docs", "nightly")},
    }
    for number in range(20, 35):
        hub.propose(base=base, number=number, state="merged")
    hub.propose(base=base, body="Part of #3, which says how halves went wrong.", requested=["bob", "acme/docs"])
    hub.workflow({"gitleaks": "success"}, path="scan.yml")
    hub.workflow({"test": "success"}, event="push", sha=hub.refs["main"])
    hub.status("cla", "success")
    hub.teams["acme/core"] = ["bob"]
    hub.issue(4)
    goal = {"number": 1, "title": "v2", "state": "open", "html_url": "https://github.com/acme/calc/milestone/1"}
    related = {"blocked_by": [4], "sub_issues": [4], "mentioned_in": [7], "milestone": goal}
    hub.issue(3, body="See calc.py.\n\n- [ ] Halves 3", comments=[("alice", "OWNER", "Decision: floats.")], **related)
    hub.alerts["dependabot"] = [{"security_advisory": {"severity": "medium", "summary": "Slow"}}]


@cache
def compat():
    return {tool["name"]: tool for tool in json.loads(COMPAT.read_bytes())["tools"]} if COMPAT.exists() else {}


def _opened(schema):
    """Fields may be added."""
    if isinstance(schema, dict):
        return {key: _opened(part) for key, part in schema.items() if (key, part) != ("additionalProperties", False)}
    return list(map(_opened, schema)) if isinstance(schema, list) else schema


class Reply(dict):
    def __init__(self, name, result):
        super().__init__(result.structured_content or {})
        self.text, self.failed, self.meta = result.content[0].text, result.is_error, result.meta
        assert self.failed == (not self)
        assert len(self.text) <= 50_000
        if self and name in compat():
            Draft202012Validator(_opened(compat()[name]["outputSchema"])).validate(dict(self))


def call(name, arguments=None, /, *, read_only=False, **more):
    async def once():
        async with Client(server.build(read_only)) as client:
            return await client.call_tool(name, {**(arguments or {}), **more})

    return Reply(name, asyncio.run(once()))


@contextmanager
def over_http(*flags, **options):
    """The address of a server on a free port, and its process."""
    with subprocess.Popen([*COMMAND, *flags], stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stderr.readline().split()[-1], process
        finally:
            process.terminate()
