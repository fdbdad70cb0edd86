"""Asks an agent for its opinion of a fixed change. It can write nothing that is kept."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from depone.agents.collect import conversation, workspace
from depone.core import limits
from depone.core.credentials import redact
from depone.core.evidence import Subject
from depone.core.text import count, decode
from depone.core.untrusted import excerpt
from depone.guard.standing import GuardRules
from depone.history.models.review import Opinion
from depone.policy.schema import Agent, Policy
from depone.system.git.repository import Repository

_ANSWER_FORMAT = (
    'Change nothing. End with JSON: {"findings": [{"path": "a/file", "line": 1, "message": "what is wrong"}]}'
)
_ANSWER_START = re.compile(r'\{\s*"findings"\s*:\s*\[')


def ask(
    repo: Repository,
    subject: Subject,
    agent: Agent,
    policy: Policy,
    questions: Sequence[str],
    seconds: float,
    transcript: Path,
    progress: Callable[[str], None],
) -> tuple[list[Opinion], list[str], bool]:
    """Return the agent's findings, remarks on them, and whether every turn gave an answer.

    The agent is shown the diff and then asked the `questions`, and has `seconds` for each turn.
    """
    tree = subject.tree or ""
    diff = decode(repo.run("diff-tree", "-p", "--no-ext-diff", "--no-textconv", repo.tree(subject.base_sha), tree))
    notes = []
    if len(diff) > limits.SOURCE_CHARACTERS:
        notes.append("The agent was shown only the beginning of the diff.")
    shown_diff = redact(diff[: limits.SOURCE_CHARACTERS])
    prompts = [f"Review this change, which is applied in your working directory.\n\n{shown_diff}", *questions]

    no_writes = GuardRules({"forbidden": [["task", "a review only reads", "**"]]})
    with (
        workspace.opened(repo, tree, subject.base_sha, policy, agent) as agent_workspace,
        conversation.held(_read_only(agent_workspace), agent, no_writes, transcript, progress) as talk,
    ):
        claimed, failure = _converse(talk, prompts, seconds)

    opinions = _at_existing_lines(repo, tree, agent.name, claimed)
    if failure:
        notes.append(failure)
        return opinions, notes, False
    dropped = len(claimed) - len(opinions)
    if dropped:
        notes.append(f"Dropped: {count(dropped, 'finding')} at no line that exists.")
    return list(dict.fromkeys(opinions)), notes, True


def _read_only(agent_workspace: workspace.AgentWorkspace) -> workspace.AgentWorkspace:
    """Return the workspace with its whole folder locked in the sandbox, if it has one."""
    if not agent_workspace.box:
        return agent_workspace
    box = replace(agent_workspace.box, locked=(agent_workspace.folder,))
    return replace(agent_workspace, box=box)


def _converse(talk: conversation.Conversation, prompts: Sequence[str], seconds: float) -> tuple[list[Any], str | None]:
    """Send the prompts until one gets no answer. Return the raw findings so far, and why that one failed."""
    claimed: list[Any] = []
    for prompt in prompts:
        turn = talk.turn(f"{prompt}\n\n{_ANSWER_FORMAT}", seconds)
        findings = None
        if turn.outcome == "finished":
            findings = _findings_in(talk.said)
        if findings is None:
            return claimed, turn.detail or "The agent's answer has no list of findings."
        claimed.extend(findings)
    return claimed, None


def _findings_in(answer: str) -> list[Any] | None:
    """Return the last list of findings in an answer that is valid JSON, or None if there is none."""
    starts = [match.start() for match in _ANSWER_START.finditer(answer)]
    # Each try may read to the end of the answer, so only the last few are made.
    for start in reversed(starts[-5:]):
        try:
            parsed, _ = json.JSONDecoder().raw_decode(answer, start)
            return list(parsed["findings"])[: limits.SHOWN_ALERTS]
        except (ValueError, TypeError, RecursionError):
            continue
    return None


def _at_existing_lines(repo: Repository, tree: str, agent: str, claimed: Sequence[Any]) -> list[Opinion]:
    """Return those of the claimed findings that are well formed, and point at a line that the tree has."""
    if not claimed:
        return []
    entries = {entry.path: entry for entry in repo.entries(tree)}
    opinions = []
    for finding in filter(_is_well_formed, claimed):
        path = str(finding.get("path")).removeprefix("./")
        entry = entries.get(path.encode("utf-8", "replace"))
        if entry is None:
            continue
        for document in repo.documents([entry]):
            if 1 <= finding["line"] <= len(document.text.splitlines()):
                # JSON can hold half of a surrogate pair, which could not be stored.
                message = excerpt(finding["message"].encode("utf-8", "replace").decode(), 1000)
                opinions.append(Opinion(agent=agent, path=document.path, line=finding["line"], message=message))
    return opinions


def _is_well_formed(finding: Any) -> bool:
    if not isinstance(finding, dict):
        return False
    # `isinstance` would take `true` for a line number.
    return type(finding.get("line")) is int and isinstance(finding.get("message"), str)
