"""One session with an agent under the guard, for callers that take turns with it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path

from depone.agents.collect import client
from depone.agents.collect.client import Client, Ended
from depone.agents.collect.permissions import RequestGuard
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules.shapes import at
from depone.core import limits
from depone.core.turn import Turn
from depone.guard.standing import GuardRules
from depone.policy.schema import Agent

_SUMMARY_CHARACTERS = 2000


class Conversation:
    """A session whose turns can be taken without `await`. Between turns, nothing that the agent asks is served."""

    def __init__(self, runner: asyncio.Runner, peer: Client, guard: RequestGuard) -> None:
        self.refusals = guard.refusals
        self.is_over = False
        self._runner = runner
        self._peer = peer

    @property
    def said(self) -> str:
        """The agent's words in its last turn, as they came."""
        return self._peer.said

    def summary(self) -> str:
        """Return the end of the agent's last words, fit to be shown."""
        return self._peer.plain(self.said[-_SUMMARY_CHARACTERS:], _SUMMARY_CHARACTERS)

    def turn(self, prompt: str, seconds: float) -> Turn:
        """Take one turn, and return how it ended. No command that the agent started in it outlives it."""
        try:
            return self._runner.run(self._turn(prompt, seconds))
        except Ended as end:
            self.is_over = True
            return end.turn
        finally:
            self._peer.services.end_terminals()

    async def _turn(self, prompt: str, seconds: float) -> Turn:
        if self._peer.session is None:
            handshake_seconds = min(seconds, limits.HANDSHAKE_SECONDS)
            await self._peer.initialize(handshake_seconds)
            await self._peer.new_session(handshake_seconds, mcpServers=[client.own_server()])
        self._peer.said = ""
        return await self._peer.prompt(prompt, seconds)

    async def leave(self) -> None:
        """Close the session, if one is open and the agent can close it."""
        if self.is_over or not self._peer.session:
            return
        if at(self._peer.initialized, "agentCapabilities", "sessionCapabilities", "close") is None:
            return
        with suppress(Ended):
            await self._peer.ask_in_session("session/close", seconds=1)


@contextmanager
def held(
    agent_workspace: AgentWorkspace, agent: Agent, standing: GuardRules, file: Path, progress: Callable[[str], None]
) -> Iterator[Conversation]:
    """Start an agent under the guard, with its transcript in `file`. The agent ends with the block."""
    guard = RequestGuard(agent_workspace, standing, agent.name, progress)
    secrets = list(agent_workspace.secrets.values())
    # The connection lasts across several runs of the event loop, so it is entered and left by hand.
    cleanup = AsyncExitStack()
    with closing(Transcript(file, secrets)) as transcript, asyncio.Runner() as runner:
        # An interrupt leaves its turn behind, which then fails with nobody to hear it.
        runner.get_loop().set_exception_handler(lambda *_: None)
        try:
            connection = client.connected(agent_workspace, agent, guard, transcript, progress)
            peer = runner.run(cleanup.enter_async_context(connection))
            conversation = Conversation(runner, peer, guard)
            yield conversation
            runner.run(conversation.leave())
        finally:
            runner.run(cleanup.aclose())
