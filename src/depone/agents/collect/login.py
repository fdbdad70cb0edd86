"""Starts an agent's own login on a terminal, as an editor would, and types nothing."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from depone.agents.collect.client import comes_true
from depone.agents.collect.workspace import AgentWorkspace
from depone.core import limits
from depone.policy.schema import Agent
from depone.system.process import Tail

# The terminal is made inside the sandbox, which has none of the user's.
_ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"
# A program that refuses its arguments writes too, and ends within this time.
_SECONDS_TO_END = 2


@dataclass(frozen=True)
class Login:
    """How far a login got. `status` is None if it was still waiting."""

    status: int | None
    shown: str


async def start_login(
    workspace: AgentWorkspace, agent: Agent, args: Sequence[str], env: Mapping[str, str], seconds: float
) -> Login:
    """Start the agent's command with a login's `args` and `env`, and watch it until it ends or shows something."""
    program, *arguments = agent.command
    command = [sys.executable, "-I", "-S", "-c", _ON_A_TERMINAL, os.path.expanduser(program), *arguments, *args]
    with workspace.start(command, {**agent.env, **env}, fed=True) as process:
        assert process.stdout
        tail = Tail(process.stdout, 4 * limits.KIB)
        tail.start()

        def has_ended() -> bool:
            return process.poll() is not None

        await comes_true(lambda: has_ended() or bool(tail.text()[0].strip()), seconds)
        if await comes_true(has_ended, _SECONDS_TO_END):
            # The last of its output may still be in the pipe.
            tail.join(0.2)
        return Login(process.poll(), tail.text()[0])
