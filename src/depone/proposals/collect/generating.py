"""Work for a slot: one generator works on a tree, in a work tree and a sandbox of its own."""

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

_SUBMODULE_MODE = "160000"


@dataclass(frozen=True)
class Made:
    """What a generator made.

    `files` holds each changed file's mode and bytes, or None if it is gone. `answer` is the file that was asked for,
    and `strays` are the other paths that were changed beside it.
    """

    turn: Turn
    files: Mapping[bytes, tuple[str, bytes] | None] = field(default_factory=dict)
    answer: bytes = b""
    strays: tuple[str, ...] = ()

    def applied(self, repo: Repository, tree: str) -> str:
        """Return a tree with these changes made to it."""
        old_entries = [entry for entry in repo.entries(tree) if entry.path in self.files]
        new_entries = []
        for path, file in self.files.items():
            if file is not None:
                mode, data = file
                new_entries.append(Entry(path, mode, trees.store(repo, data)))
        return trees.mix(repo, tree, old_entries, new_entries)


@dataclass(frozen=True)
class Generate:
    """A generator's task: to write the file `answer` or, if that is empty, to change the tree.

    `kind` is agent, command or pool. `standing` holds the fields of the guard's rules.
    """

    kind: str
    agent: Agent
    tree: str
    prompt: str
    standing: Mapping[str, Any]
    seconds: float
    answer: str = ""
    transcript: Path | None = None

    def carry_out(self, suite_executor: SuiteExecutor) -> Made:
        """Run an agent or a command, and return what it made. A pool's work goes through `hosted`."""
        repo = suite_executor.repo
        head = repo.loose_commit(self.tree)
        with workspace.opened(repo, self.tree, head, suite_executor.policy, self.agent) as unguarded:
            agent_workspace = unguarded.guarded(self._guard_rules())
            runners = {"agent": self._run_agent, "command": self._run_command}
            turn = runners[self.kind](agent_workspace)
            if self.answer:
                text = read_report(agent_workspace.folder / self.answer)
                return Made(turn, answer=text.encode()[: limits.PACKET_BYTES], strays=self._strays(agent_workspace))
            return changes(repo, self.tree, agent_workspace.harvest(), turn)

    def lost(self, problem: Problem) -> Made:
        return Made(Turn(outcome="failed", detail=problem.detail, remedy=problem.remedy))

    def _strays(self, agent_workspace: AgentWorkspace) -> tuple[str, ...]:
        """Return the changed paths other than the answer. Trying the code out leaves bytecode, which is no edit."""
        deltas = trees.compare(agent_workspace.repo, self.tree, agent_workspace.harvest(), renames=False)
        paths = [delta.path for delta in deltas if delta.path != self.answer]
        return tuple(path for path in paths if "__pycache__" not in path.split("/"))

    def _guard_rules(self) -> GuardRules:
        return GuardRules(dict(self.standing))

    def _run_agent(self, agent_workspace: AgentWorkspace) -> Turn:
        # The library for the agents' protocol is slow to import.
        from depone.agents.collect import conversation

        with tempfile.TemporaryDirectory(prefix="depone-") as temporary_folder:
            transcript = self.transcript or Path(temporary_folder, "transcript.jsonl")
            rules = self._guard_rules()
            with conversation.held(agent_workspace, self.agent, rules, transcript, lambda _: None) as talk:
                return talk.turn(self.prompt, self.seconds)

    def _run_command(self, agent_workspace: AgentWorkspace) -> Turn:
        """Run a shell command, which finds its prompt in the file that DEPONE_PROMPT names."""
        prompt_file = agent_workspace.place / "out/prompt.md"
        prompt_file.write_text(self.prompt, encoding="utf-8")
        env = {**agent_workspace.env, **agent_workspace.secrets, "DEPONE_PROMPT": os.fspath(prompt_file)}
        command = self.agent.command[-1]
        finished = process.run(
            command, cwd=agent_workspace.folder, env=env, seconds=self.seconds, box=agent_workspace.box
        )
        if finished.code is None:
            return Turn(outcome="timed_out", detail=f"The command timed out after {self.seconds:g} s.")
        if finished.code == 0:
            return Turn(outcome="finished")
        output = redact(last_words(finished.output), agent_workspace.secrets.values())
        return Turn(outcome="crashed", detail=f"The command ended with status {finished.code}: {output[:300]}")


def changes(repo: Repository, old: str, new: str, turn: Turn) -> Made:
    """Return the difference between two trees as what a turn made, or a failed turn if it is too large to send."""
    files: dict[bytes, tuple[str, bytes] | None] = {}
    new_entries = []
    for delta in trees.compare(repo, old, new, renames=False):
        if delta.old:
            files[delta.old.path] = None  # If the file has a new version, that is filled in below.
        if delta.new and delta.new.mode != _SUBMODULE_MODE:
            new_entries.append(delta.new)

    blobs = repo.blobs([entry.sha for entry in new_entries], limits.SHIPPED_BYTES)
    total_bytes = 0
    for entry, (data, size) in zip(new_entries, blobs, strict=True):
        total_bytes += size
        if total_bytes > limits.SHIPPED_BYTES:
            return Made(Turn(outcome="failed", detail=f"Its change is over {limits.SHIPPED_BYTES:,} bytes."))
        files[entry.path] = (entry.mode, data)
    return Made(turn, files)


def hosted() -> Callable[..., Made]:
    """Return the function that has a pool do a generator's work. Raises DeponeError if there is none.

    It plugs in through an entry point, so that nothing here depends on it.
    """
    for entry_point in entry_points(group="depone.generators", name="pool"):
        try:
            generate: Callable[..., Made] = entry_point.load()
        except ImportError:
            break
        return generate
    raise DeponeError("This installation has no pools.", "Use --agent or --command.")
