"""One session with an agent under the guard, for callers that take turns with it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from pathlib import Path

from depone.agents.collect import client
from depone.agents.collect.client import Client, Ended
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.warden import Warden
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules.shapes import at
from depone.core import limits
from depone.core.turn import Turn
from depone.guard.standing import GuardRules
from depone.policy.schema import Agent


class Conversation:
    """Between turns, nothing that the agent asks is served."""

    def __init__(self, loop: asyncio.Runner, peer: Client, warden: Warden) -> None:
        self._loop, self._peer, self.refusals = loop, peer, warden.refusals
        self.is_over = False

    @property
    def said(self) -> str:
        return self._peer.said

    def summary(self) -> str:
        return self._peer.plain(self.said[-2000:], 2000)

    def turn(self, prompt: str, seconds: float) -> Turn:
        try:
            return self._loop.run(self._turn(prompt, seconds))
        except Ended as end:
            self.is_over = True
            return end.turn
        finally:
            self._peer.services.end_terminals()

    async def _turn(self, prompt: str, seconds: float) -> Turn:
        peer, patience = self._peer, min(seconds, limits.HANDSHAKE_SECONDS)
        if peer.session is None:
            await peer.initialize(patience)
            await peer.new(patience, mcpServers=[client.own_server()])
        peer.said = ""
        return await peer.prompt(prompt, seconds)

    async def leave(self) -> None:
        closes = at(self._peer.hello, "agentCapabilities", "sessionCapabilities", "close") is not None
        if closes and self._peer.session and not self.is_over:
            with suppress(Ended):
                await self._peer.about("session/close", 1)


@contextmanager
def held(
    agent_workspace: AgentWorkspace, agent: Agent, standing: GuardRules, file: Path, progress: Callable[[str], None]
) -> Iterator[Conversation]:
    warden, life = Warden(agent_workspace, standing, agent.name, progress), AsyncExitStack()
    with closing(Transcript(file, list(agent_workspace.secrets.values()))) as transcript, asyncio.Runner() as loop:
        # An interrupt leaves its turn behind, which then fails with nobody to hear it.
        loop.get_loop().set_exception_handler(lambda *_: None)
        try:
            peer = loop.run(
                life.enter_async_context(client.connected(agent_workspace, agent, warden, transcript, progress))
            )
            yield (conversation := Conversation(loop, peer, warden))
            loop.run(conversation.leave())
        finally:
            loop.run(life.aclose())
