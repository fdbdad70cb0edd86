"""The generators that a user can name: an ACP agent, a shell command or a pool."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from depone.agents.collect import presets
from depone.core.credentials import redact
from depone.policy.schema import Agent
from depone.proposals.collect import generating
from depone.system.git.repository import Repository
from depone.tasks.collect.standing import Settings

Kind = Literal["agent", "command", "pool"]


@dataclass(frozen=True)
class Member:
    """One generator. `name` is that of an agent or a pool, or a shell command."""

    kind: Kind
    name: str
    agent: Agent

    @classmethod
    def named(cls, kind: Kind, name: str, pass_env: Sequence[str], settings: Settings) -> "Member":
        """Return a generator. Raises DeponeError for an unknown agent, or a pool in an installation that has none."""
        if kind == "agent":
            return cls(kind, name, presets.named(name, settings.nearest_last).passing(pass_env).agent)
        if kind == "pool":
            generating.hosted()  # This refuses before any generator starts.
        # A workspace is opened for an agent, so a command or a pool gets one that stands for it.
        stand_in = Agent.model_construct(name=kind, command=["sh", name], pass_env=list(pass_env))
        return cls(kind, name, stand_in)

    @property
    def label(self) -> str:
        """A name to show and to store: one short line, without secrets."""
        one_line = " ".join(self.name.split())
        return f"{self.kind} {redact(one_line)[:100]}"


def rules_allowing(settings: Settings, paths: Sequence[str]) -> dict[str, Any]:
    """Return the fields of the guard's rules for a generator that may write only some paths."""
    return vars(settings.standing()) | {"allow": list(paths), "task_required": False}


def new_transcript(repo: Repository, name: str) -> Path:
    """Return the file for the transcript of an agent that works on something of that name."""
    return repo.state_dir / f"transcripts/{name}-{uuid.uuid4().hex[:8]}.jsonl"
