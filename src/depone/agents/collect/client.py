"""An ACP v1 client. The SDK's connection carries the messages; the process, pipes and deadlines are Depone's."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from depone import __version__
from depone.agents.collect.services import Params, Services
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.warden import Authority
from depone.agents.collect.wire import Wire
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules.shapes import at
from depone.core import limits
from depone.core.credentials import redact
from depone.core.text import decode, shortened
from depone.core.turn import Outcome, Turn
from depone.languages.job import last_words
from depone.policy.schema import Agent
from depone.system import stopping

T = TypeVar("T")
_AUTH_REQUIRED = -32000
_QUIET_SECONDS = 0.1
CAPABILITIES = {
    "fs": {"readTextFile": True, "writeTextFile": True},
    "terminal": True,
    "session": {"configOptions": {"boolean": {}}},
}
logging.getLogger("acp").addHandler(logging.NullHandler())


class Ended(Exception):
    """The conversation cannot go on."""

    def __init__(self, outcome: Outcome, detail: str, remedy: str = "", code: int | None = None) -> None:
        self.turn, self.code = Turn(outcome=outcome, detail=detail, remedy=remedy), code


class Client:
    """`hello` and `session` are the raw answers to initialize and session/new. `said` is the agent's last words."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        agent_workspace: AgentWorkspace,
        agent: Agent,
        authority: Authority,
        transcript: Transcript,
        progress: Callable[[str], None],
    ) -> None:
        self.hello: Any = None
        self.session: Any = None
        self.said, self._shown = "", 0.0
        self.services, self.transcript = Services(agent_workspace, authority), transcript
        self._process, self._agent_workspace, self._agent, self._progress = process, agent_workspace, agent, progress
        self.wire = Wire(process, transcript, self._on_update)
        self.connection = Connection(self.services.handle, self.wire)

    async def ask(self, method: str, params: Params, seconds: float = limits.HANDSHAKE_SECONDS) -> Any:
        """Any request, an extension's too. The result is raw."""
        return await self.answer(method, self.send(method, params), seconds)

    def send(self, method: str, params: Params) -> "asyncio.Future[Any]":
        request = asyncio.ensure_future(self.connection.send_request(method, params))
        request.add_done_callback(lambda done: done.cancelled() or done.exception())
        return request

    async def tell(self, method: str, params: Params) -> None:
        with suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self.connection.send_notification(method, params), limits.CANCEL_SECONDS)

    async def answer(self, method: str, request: "asyncio.Future[Any]", seconds: float) -> Any:
        if not await patiently(request, seconds, lambda: self._process.poll() is not None):
            if self._process.poll() is None:
                raise Ended("timed_out", f"The agent did not answer {method} within {seconds:g} s.", "Raise --timeout.")
            if not await patiently(request, 0.5):  # Something that it started still holds its output open.
                raise await self._gone(method)
        try:
            return request.result()
        except ConnectionError:
            raise await self._gone(method) from None
        except RequestError as error:
            told = self.plain(f"{error}{f' ({error.data})' if error.data else ''}")
            remedy = "Give it its key; see `passEnv` in docs/agents.md." if error.code == _AUTH_REQUIRED else ""
            raise Ended("failed", f"The agent answered {method} with an error: {told}", remedy, error.code) from None

    async def initialize(self, seconds: float, **more: Any) -> None:
        me = {"name": "depone", "version": __version__}
        params = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": CAPABILITIES, "clientInfo": me}
        self.hello = await self.ask("initialize", params | more, seconds)
        if (version := at(self.hello, "protocolVersion")) != PROTOCOL_VERSION:
            raise Ended("failed", f"The agent speaks version {self.plain(repr(version))} of ACP, and Depone speaks 1.")
        # It reads a file before it creates it, and gives up on any error, even "not found".
        self.services.missing_is_empty = at(self.hello, "agentInfo", "name") == "gemini-cli"
        if self._agent.auth:
            await self.ask("authenticate", {"methodId": self._agent.auth}, seconds)

    async def new(self, seconds: float, **more: Any) -> None:
        """An agent that asks for it is authenticated, if it has just one way that needs no terminal."""
        params = {"cwd": str(self._agent_workspace.folder), "mcpServers": [], **more}
        try:
            self.session = await self.ask("session/new", params, seconds)
        except Ended as end:
            offered = at(self.hello, "authMethods")
            ways = (
                [at(way, "id") for way in offered if at(way, "type") != "terminal"] if isinstance(offered, list) else []
            )
            if end.code != _AUTH_REQUIRED or self._agent.auth or len(ways) != 1:
                raise
            await self.ask("authenticate", {"methodId": ways[0]}, seconds)
            self.session = await self.ask("session/new", params, seconds)
        if not isinstance(at(self.session, "sessionId"), str):
            raise Ended("failed", "The agent answered session/new without a sessionId.")
        if self._agent.mode:
            await self.about("session/set_mode", seconds, modeId=self._agent.mode)
        for id, value in self._agent.options.items():
            await self.configure(id, value, seconds)

    async def about(self, method: str, seconds: float, **more: Any) -> Any:
        """A request about the present session."""
        return await self.ask(method, {"sessionId": self.session["sessionId"], **more}, seconds)

    async def reopen(self, method: str, session: Any, seconds: float) -> None:
        """With session/load or session/resume."""
        self.session = session
        await self.about(method, seconds, cwd=str(self._agent_workspace.folder), mcpServers=[])

    async def configure(self, id: str, value: str | bool, seconds: float) -> None:
        kind = {"type": "boolean"} if isinstance(value, bool) else {}
        await self.about("session/set_config_option", seconds, configId=id, value=value, **kind)

    def begin(self, text: str, *blocks: Params, **more: Any) -> "asyncio.Future[Any]":
        self.services.cancelled = False
        prompt = [{"type": "text", "text": text}, *blocks]
        return self.send("session/prompt", {"sessionId": self.session["sessionId"], "prompt": prompt, **more})

    async def cancel(self) -> None:
        self.services.cancelled = True
        await self.tell("session/cancel", {"sessionId": self.session["sessionId"]})

    async def prompt(self, text: str, seconds: float, *blocks: Params, **more: Any) -> Turn:
        """Whatever an agent answers after a cancel, its turn was cut short."""
        request = self.begin(text, *blocks, **more)
        try:
            reason = at(await self.answer("session/prompt", request, seconds), "stopReason")
        except Ended as end:
            if end.turn.outcome != "timed_out":
                raise
            await self.cancel()
            heeded = await patiently(request, limits.CANCEL_SECONDS)
            told = "was cancelled" if heeded else "ignored a cancel, so it was killed"
            detail = f"The agent timed out: it had not ended its turn after {seconds:g} s, and {told}."
            raise Ended("timed_out", detail, end.turn.remedy) from None
        await self.quiet(_QUIET_SECONDS)
        if reason == "end_turn":
            return Turn(outcome="finished", stop_reason=reason)
        reason = self.plain(str(reason))
        return Turn(outcome="stopped", stop_reason=reason, detail=f"The agent stopped early, with the reason {reason}.")

    async def quiet(self, seconds: float) -> None:
        """Some agents still write after they have answered."""
        for _ in range(10):
            seen = self.transcript.count
            await asyncio.sleep(seconds)
            if seen == self.transcript.count:
                return

    def plain(self, text: str, most: int = 300) -> str:
        cleaned = redact(text[: most + 5000], self.transcript.secrets).encode("utf-8", "backslashreplace").decode()
        return shortened(" ".join(cleaned.split()), most)

    async def _gone(self, method: str) -> Ended:
        if self.wire.trouble:
            return Ended("failed", self.wire.trouble)
        await self.wire.settle()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        code = self._process.returncode
        how = "closed its output" if code is None else f"crashed or exited, with status {code},"
        said = self.plain(last_words(decode(b"".join(self.wire.last_words))))
        return Ended("crashed", f"The agent {how} before it answered {method}: {said}")

    def _on_update(self, params: Any) -> None:
        update = at(params, "update")
        kind = at(update, "sessionUpdate")
        if kind in ("tool_call", "tool_call_update"):
            self.services.remember(update)
            if kind == "tool_call":
                self._progress(self.plain(f"{update.get('kind') or 'tool'}: {update.get('title')}", 200))
        elif kind == "agent_message_chunk" and isinstance(text := at(update, "content", "text"), str):
            self.said = (self.said + text)[-limits.FIELD_CHARACTERS :]
            if "\n" in text and time.monotonic() > self._shown + 0.5:
                self._shown = time.monotonic()
                self._progress(self.plain(self.said.rpartition("\n")[0].rstrip().rpartition("\n")[2], 200))


@asynccontextmanager
async def connected(
    agent_workspace: AgentWorkspace,
    agent: Agent,
    authority: Authority,
    transcript: Transcript,
    progress: Callable[[str], None],
) -> AsyncIterator[Client]:
    """However the block ends, the agent, its terminals and all that they started end with it."""
    command = [os.path.expanduser(agent.command[0]), *agent.command[1:]]
    with ExitStack() as life:
        process = life.enter_context(
            agent_workspace.start(command, {**agent.env, **agent_workspace.secrets}, fed=True, stderr=subprocess.PIPE)
        )
        client = Client(process, agent_workspace, agent, authority, transcript, progress)
        try:
            yield client
        finally:
            client.services.end_terminals()
            life.close()
            await client.connection.close()
            client.services.end_terminals()
            await client.wire.settle()


async def patiently(work: Awaitable[T], seconds: float, hopeless: Callable[[], bool] = lambda: False) -> bool:
    """Whether a future is done in time. It is never cancelled, but the wait stops when Depone is told to."""
    future, until = asyncio.ensure_future(work), time.monotonic() + seconds
    while not future.done() and (left := until - time.monotonic()) > 0 and not hopeless():
        stopping.checkpoint()
        await asyncio.wait([future], timeout=min(left, 0.05))
    return future.done()


def own_server() -> Params:
    """Depone's MCP server, which the agent starts inside its sandbox."""
    return {"name": "depone", "command": sys.executable, "args": ["-E", "-P", "-m", "depone", "mcp"], "env": []}
