"""Asks an agent for its opinion of a fixed change. It can write nothing that is kept."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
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

_SHAPE = 'Change nothing. End with JSON: {"findings": [{"path": "a/file", "line": 1, "message": "what is wrong"}]}'


def ask(
    repo: Repository,
    subject: Subject,
    agent: Agent,
    settled: Policy,
    questions: Sequence[str],
    seconds: float,
    transcript: Path,
    progress: Callable[[str], None],
) -> tuple[list[Opinion], list[str], bool]:
    """Its findings, remarks on them, and whether every turn gave an answer."""
    tree = subject.tree or ""
    diff = decode(repo.run("diff-tree", "-p", "--no-ext-diff", "--no-textconv", repo.tree(subject.base_sha), tree))
    first = (
        f"Review this change, which is applied in your working directory.\n\n{redact(diff[: limits.SOURCE_CHARACTERS])}"
    )
    notes = ["The agent was shown only the beginning of the diff."] * (len(diff) > limits.SOURCE_CHARACTERS)
    claimed: list[Any] = []
    with workspace.opened(repo, tree, subject.base_sha, settled, agent) as agent_workspace:
        agent_workspace = replace(
            agent_workspace, box=agent_workspace.box and replace(agent_workspace.box, locked=(agent_workspace.folder,))
        )
        standing = GuardRules({"forbidden": [["task", "a review only reads", "**"]]})
        with conversation.held(agent_workspace, agent, standing, transcript, progress) as talk:
            for prompt in (first, *questions):
                turn = talk.turn(f"{prompt}\n\n{_SHAPE}", seconds)
                if turn.outcome != "finished" or (found := _findings(talk.said)) is None:
                    notes.append(turn.detail or "The agent's answer has no list of findings.")
                    return list(_existing(repo, tree, agent.name, claimed)), notes, False
                claimed += found
    opinions = list(_existing(repo, tree, agent.name, claimed))
    dropped = len(claimed) - len(opinions)
    notes += [f"Dropped: {count(dropped, 'finding')} at no line that exists."] * bool(dropped)
    return list(dict.fromkeys(opinions)), notes, True


def _findings(said: str) -> list[Any] | None:
    for match in reversed(list(re.finditer(r'\{\s*"findings"\s*:\s*\[', said))[-5:]):
        try:
            return list(json.JSONDecoder().raw_decode(said, match.start())[0]["findings"])[: limits.SHOWN_ALERTS]
        except (ValueError, TypeError, RecursionError):
            continue
    return None


def _existing(repo: Repository, tree: str, agent: str, claimed: Sequence[Any]) -> Iterator[Opinion]:
    entries = {entry.path: entry for entry in repo.entries(tree)} if claimed else {}
    for one in claimed:
        if isinstance(one, dict) and type(line := one.get("line")) is int and isinstance(one.get("message"), str):
            entry = entries.get(str(one.get("path")).removeprefix("./").encode("utf-8", "replace"))
            for document in repo.documents([entry]) if entry else ():
                if 1 <= line <= len(document.text.splitlines()):
                    message = excerpt(one["message"].encode("utf-8", "replace").decode(), 1000)
                    yield Opinion(agent=agent, path=document.path, line=line, message=message)
