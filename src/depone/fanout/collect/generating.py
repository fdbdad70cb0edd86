"""A job for the executor: one generator works on a tree, in a work tree and a sandbox of its own."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from depone.agents.collect import workspace
from depone.agents.collect.workspace import AgentWorkspace
from depone.core import limits
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.core.turn import Turn
from depone.guard.standing import GuardRules
from depone.languages.job import last_words, read_report
from depone.policy.schema import Agent
from depone.system import process
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.testrun.collect.executor import SuiteExecutor


@dataclass(frozen=True)
class Made:
    """`files` holds each changed file's mode and bytes, or None if it is gone. `answer` is the file asked for."""

    turn: Turn
    files: Mapping[bytes, tuple[str, bytes] | None] = field(default_factory=dict)
    answer: bytes = b""

    def applied(self, repo: Repository, tree: str) -> str:
        gone = [entry for entry in repo.entries(tree) if entry.path in self.files]
        put = [Entry(path, one[0], trees.store(repo, one[1])) for path, one in self.files.items() if one]
        return trees.mix(repo, tree, gone, put)


@dataclass(frozen=True)
class Generate:
    """`kind` is agent, command or pool. The generator is asked for the file `answer`, or else for a change."""

    kind: str
    agent: Agent
    tree: str
    prompt: str
    standing: Mapping[str, Any]
    seconds: float
    answer: str = ""
    transcript: Path | None = None

    def carry_out(self, suite_executor: SuiteExecutor) -> Made:
        repo = suite_executor.repo
        head = repo.loose_commit(self.tree)
        with workspace.opened(repo, self.tree, head, suite_executor.policy, self.agent) as agent_workspace:
            agent_workspace = agent_workspace.guarded(GuardRules(dict(self.standing)))
            turn = {"agent": self._converse, "command": self._command}[self.kind](agent_workspace)
            if self.answer:
                return Made(
                    turn, answer=read_report(agent_workspace.folder / self.answer).encode()[: limits.PACKET_BYTES]
                )
            return changes(repo, self.tree, agent_workspace.harvest(), turn)

    def lost(self, problem: Problem) -> Made:
        return Made(Turn(outcome="failed", detail=problem.detail, remedy=problem.remedy))

    def _converse(self, agent_workspace: AgentWorkspace) -> Turn:
        from depone.agents.collect import conversation

        with tempfile.TemporaryDirectory(prefix="depone-") as spare:
            file = self.transcript or Path(spare, "transcript.jsonl")
            with conversation.held(
                agent_workspace, self.agent, GuardRules(dict(self.standing)), file, lambda _: None
            ) as talk:
                return talk.turn(self.prompt, self.seconds)

    def _command(self, agent_workspace: AgentWorkspace) -> Turn:
        (file := agent_workspace.place / "out/prompt.md").write_text(self.prompt, encoding="utf-8")
        env = {**agent_workspace.env, **agent_workspace.secrets, "DEPONE_PROMPT": os.fspath(file)}
        done = process.run(
            self.agent.command[-1], cwd=agent_workspace.folder, env=env, seconds=self.seconds, box=agent_workspace.box
        )
        if done.code is None:
            return Turn(outcome="timed_out", detail=f"The command timed out after {self.seconds:g} s.")
        said = redact(last_words(done.output), agent_workspace.secrets.values())[:300]
        crashed = Turn(outcome="crashed", detail=f"The command ended with status {done.code}: {said}")
        return crashed if done.code else Turn(outcome="finished")


def changes(repo: Repository, old: str, new: str, turn: Turn) -> Made:
    deltas = trees.compare(repo, old, new, renames=False)
    fresh = [delta.new for delta in deltas if delta.new and delta.new.mode != "160000"]
    files: dict[bytes, tuple[str, bytes] | None] = {delta.old.path: None for delta in deltas if delta.old}
    room = limits.SHIPPED_BYTES
    for entry, (data, size) in zip(fresh, repo.blobs([entry.sha for entry in fresh], room), strict=True):
        if (room := room - size) < 0:
            return Made(Turn(outcome="failed", detail=f"Its change is over {limits.SHIPPED_BYTES:,} bytes."))
        files[entry.path] = entry.mode, data
    return Made(turn, files)


def hosted() -> Callable[..., Made]:
    """A generator elsewhere plugs in through an entry point, so that nothing here depends on it."""
    for point in entry_points(group="depone.generators", name="pool"):
        try:
            found: Callable[..., Made] = point.load()
        except ImportError:
            break
        return found
    raise DeponeError("This installation has no pools.", "Use --agent or --command.")
