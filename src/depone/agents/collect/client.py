"""An ACP v1 client. The SDK's connection carries the messages; the process, pipes and deadlines are Depone's."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from depone import __version__
from depone.agents.collect.permissions import Authority
from depone.agents.collect.services import Params, Services
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.transport import PipeTransport
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules.rows import AUTH_REQUIRED, auth_methods, terminal_methods
from depone.agents.rules.shapes import at
from depone.core import limits
from depone.core.credentials import redact
from depone.core.text import decode, shortened
from depone.core.turn import Outcome, Turn
from depone.languages.job import last_words
from depone.policy.schema import Agent
from depone.system import stopping

_QUIET_SECONDS = 0.1
_SECONDS_BETWEEN_PROGRESS = 0.5
_LONGEST_PROGRESS = 200
CAPABILITIES = {
    "fs": {"readTextFile": True, "writeTextFile": True},
    "terminal": True,
    "session": {"configOptions": {"boolean": {}}},
}
# Without a handler, Python would print what the SDK logs among Depone's own progress.
logging.getLogger("acp").addHandler(logging.NullHandler())


class Ended(Exception):
    """The conversation cannot go on. `code` is set if that is because the agent answered with an error."""

    def __init__(self, outcome: Outcome, detail: str, remedy: str = "", code: int | None = None) -> None:
        self.turn = Turn(outcome=outcome, detail=detail, remedy=remedy)
        self.code = code


class Client:
    """The connection to one running agent. Any method that waits for an answer can raise Ended.

    `initialized` and `session` are the raw results of initialize and session/new. `said` is the agent's last words.
    """

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        workspace: AgentWorkspace,
        agent: Agent,
        authority: Authority,
        transcript: Transcript,
        progress: Callable[[str], None],
    ) -> None:
        self.initialized: Any = None
        self.session: Any = None
        self.said = ""
        self.services = Services(workspace, authority)
        self.transcript = transcript
        self._process = process
        self._workspace = workspace
        self._agent = agent
        self._progress = progress
        self._progress_shown_at = 0.0
        # This starts the threads that call `_on_update`, so all that it uses must be set by now.
        self.transport = PipeTransport(process, transcript, self._on_update)
        self.connection = Connection(self.services.handle, self.transport)

    async def ask(self, method: str, params: Params, seconds: float = limits.HANDSHAKE_SECONDS) -> Any:
        """Send any request, an extension's too, and return its raw result."""
        return await self.result_of(method, self.send(method, params), seconds)

    async def ask_in_session(self, method: str, seconds: float, **params: Any) -> Any:
        """Send a request about the present session, and return its raw result."""
        return await self.ask(method, {"sessionId": self.session["sessionId"], **params}, seconds)

    def send(self, method: str, params: Params) -> "asyncio.Future[Any]":
        """Send a request without waiting for its answer."""
        request = asyncio.ensure_future(self.connection.send_request(method, params))
        request.add_done_callback(_retrieve_error)
        return request

    async def notify(self, method: str, params: Params) -> None:
        """Send a notification. It is no error if the agent has gone, or does not read it."""
        with suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self.connection.send_notification(method, params), limits.CANCEL_SECONDS)

    async def result_of(self, method: str, request: "asyncio.Future[Any]", seconds: float) -> Any:
        """Wait for a request that was sent, and return its raw result."""
        if not await done_within(request, seconds, self._has_exited):
            if not self._has_exited():
                raise Ended("timed_out", f"The agent did not answer {method} within {seconds:g} s.", "Raise --timeout.")
            # Its answer may still be in the pipe. If not, something that it started holds its output open.
            if not await done_within(request, 0.5):
                raise await self._why_gone(method)
        try:
            return request.result()
        except ConnectionError:
            raise await self._why_gone(method) from None
        except RequestError as error:
            raise self._why_refused(method, error) from None

    async def initialize(self, seconds: float, **more: Any) -> None:
        """Agree on the protocol's version, and authenticate if the agent's settings name a method."""
        params = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": CAPABILITIES,
            "clientInfo": {"name": "depone", "version": __version__},
        }
        self.initialized = await self.ask("initialize", params | more, seconds)
        version = at(self.initialized, "protocolVersion")
        if version != PROTOCOL_VERSION:
            raise Ended("failed", f"The agent speaks version {self.plain(repr(version))} of ACP, and Depone speaks 1.")
        # gemini-cli reads a file before it creates it, and gives up on any error, even "not found".
        self.services.missing_is_empty = at(self.initialized, "agentInfo", "name") == "gemini-cli"
        if self._agent.auth:
            self._refuse_terminal_login(self._agent.auth)
            await self.ask("authenticate", {"methodId": self._agent.auth}, seconds)

    def _refuse_terminal_login(self, method_id: str) -> None:
        """Raise Ended if a method of authentication needs a terminal. ACP forbids passing it to `authenticate`."""
        for method in terminal_methods(self.initialized):
            if at(method, "id") == method_id:
                remedy = "Name another method under `auth`, or give the agent its key with --pass-env."
                raise Ended("failed", f"The login {method_id} needs a person at a terminal.", remedy)

    async def new_session(self, seconds: float, **more: Any) -> None:
        """Open a session in the work tree, with the mode and the options in the agent's settings."""
        params = {"cwd": str(self._workspace.folder), "mcpServers": [], **more}
        self.session = await self._ask_for_session(params, seconds)
        if not isinstance(at(self.session, "sessionId"), str):
            raise Ended("failed", "The agent answered session/new without a sessionId.")
        if self._agent.mode:
            await self.ask_in_session("session/set_mode", seconds, modeId=self._agent.mode)
        for id, value in self._agent.options.items():
            await self.configure(id, value, seconds)

    async def _ask_for_session(self, params: Params, seconds: float) -> Any:
        """Send session/new. An agent that demands it is authenticated, if just one of its methods needs no terminal."""
        try:
            return await self.ask("session/new", params, seconds)
        except Ended as end:
            if end.code != AUTH_REQUIRED or self._agent.auth:
                raise
            methods = [method for method in auth_methods(self.initialized) if at(method, "type") != "terminal"]
            if len(methods) != 1:
                raise
        await self.ask("authenticate", {"methodId": at(methods[0], "id")}, seconds)
        return await self.ask("session/new", params, seconds)

    async def reopen(self, method: str, session: Any, seconds: float) -> None:
        """Go on with an earlier session. `method` is session/load or session/resume."""
        self.session = session
        await self.ask_in_session(method, seconds, cwd=str(self._workspace.folder), mcpServers=[])

    async def configure(self, id: str, value: str | bool, seconds: float) -> None:
        """Set one of the session's options."""
        params = {"configId": id, "value": value}
        if isinstance(value, bool):
            params["type"] = "boolean"
        await self.ask_in_session("session/set_config_option", seconds, **params)

    def begin_turn(self, text: str, *blocks: Params, **more: Any) -> "asyncio.Future[Any]":
        """Send a prompt, with any further blocks of content, without waiting for the turn to end."""
        self.services.cancelled = False
        prompt = [{"type": "text", "text": text}, *blocks]
        return self.send("session/prompt", {"sessionId": self.session["sessionId"], "prompt": prompt, **more})

    async def cancel(self) -> None:
        self.services.cancelled = True
        await self.notify("session/cancel", {"sessionId": self.session["sessionId"]})

    async def prompt(self, text: str, seconds: float, *blocks: Params, **more: Any) -> Turn:
        """Take one turn, and return how it ended. A turn that outlasts `seconds` is cancelled, and raises Ended."""
        request = self.begin_turn(text, *blocks, **more)
        try:
            result = await self.result_of("session/prompt", request, seconds)
        except Ended as end:
            if end.turn.outcome != "timed_out":
                raise
            # Whatever an agent answers after a cancel, its turn was cut short.
            ending = await self._cancel_turn(request)
            detail = f"The agent timed out: it had not ended its turn after {seconds:g} s, and {ending}."
            raise Ended("timed_out", detail, end.turn.remedy) from None
        await self.wait_for_quiet(_QUIET_SECONDS)
        reason = at(result, "stopReason")
        if reason == "end_turn":
            return Turn(outcome="finished", stop_reason=reason)
        reason = self.plain(str(reason))
        return Turn(outcome="stopped", stop_reason=reason, detail=f"The agent stopped early, with the reason {reason}.")

    async def _cancel_turn(self, request: "asyncio.Future[Any]") -> str:
        """Cancel a turn, and return the words for how the agent took it."""
        await self.cancel()
        if await done_within(request, limits.CANCEL_SECONDS):
            return "was cancelled"
        return "ignored a cancel, so it was killed"

    async def wait_for_quiet(self, seconds: float) -> None:
        """Wait, at most ten times over, until `seconds` pass without a line. Some agents write after they answer."""
        for _ in range(10):
            lines_before = self.transcript.count
            await asyncio.sleep(seconds)
            if self.transcript.count == lines_before:
                return

    def plain(self, text: str, most: int = 300) -> str:
        """Return an agent's text on one line, redacted, in at most `most` characters."""
        # It is redacted before it is cut to size, so that no secret is cut in two and missed.
        redacted = redact(text[: most + 5000], self.transcript.secrets)
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        encodable = redacted.encode("utf-8", "backslashreplace").decode()
        return shortened(" ".join(encodable.split()), most)

    def _has_exited(self) -> bool:
        return self._process.poll() is not None

    def _why_refused(self, method: str, error: RequestError) -> Ended:
        """Return the exception for a request that the agent answered with an error."""
        message = str(error)
        if error.data:
            message += f" ({error.data})"
        remedy = ""
        if error.code == AUTH_REQUIRED:
            remedy = "Give it its key; see `passEnv` in docs/agents.md."
        return Ended("failed", f"The agent answered {method} with an error: {self.plain(message)}", remedy, error.code)

    async def _why_gone(self, method: str) -> Ended:
        """Return the exception for a connection that ended before a request was answered."""
        if self.transport.trouble:
            return Ended("failed", self.transport.trouble)
        await self.transport.settle()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        if self._process.returncode is None:
            how = "closed its output"
        else:
            how = f"crashed or exited, with status {self._process.returncode},"
        log = decode(b"".join(self.transport.stderr_tail))
        return Ended("crashed", f"The agent {how} before it answered {method}: {self.plain(last_words(log))}")

    def _on_update(self, params: Any) -> None:
        """Take in one `session/update`. This runs in the transport's reading thread."""
        update = at(params, "update")
        kind = at(update, "sessionUpdate")
        if kind == "tool_call":
            self.services.remember(update)
            tool = update.get("kind") or "tool"
            self._progress(self.plain(f"{tool}: {update.get('title')}", _LONGEST_PROGRESS))
        elif kind == "tool_call_update":
            self.services.remember(update)
        elif kind == "agent_message_chunk":
            text = at(update, "content", "text")
            if isinstance(text, str):
                self._on_words(text)

    def _on_words(self, text: str) -> None:
        """Keep a chunk of the agent's words, and show their last whole line from time to time."""
        self.said = (self.said + text)[-limits.FIELD_CHARACTERS :]
        if "\n" not in text or time.monotonic() <= self._progress_shown_at + _SECONDS_BETWEEN_PROGRESS:
            return
        self._progress_shown_at = time.monotonic()
        whole_lines = self.said.rpartition("\n")[0]
        last_line = whole_lines.rstrip().rpartition("\n")[2]
        self._progress(self.plain(last_line, _LONGEST_PROGRESS))


@asynccontextmanager
async def connected(
    workspace: AgentWorkspace,
    agent: Agent,
    authority: Authority,
    transcript: Transcript,
    progress: Callable[[str], None],
) -> AsyncIterator[Client]:
    """Start an agent. However the block ends, the agent, its terminals and all that they started end with it."""
    program, *arguments = agent.command
    command = [os.path.expanduser(program), *arguments]
    env = {**agent.env, **workspace.secrets}
    with ExitStack() as running:
        process = running.enter_context(workspace.start(command, env, fed=True, stderr=subprocess.PIPE))
        client = Client(process, workspace, agent, authority, transcript, progress)
        try:
            yield client
        finally:
            client.services.end_terminals()
            running.close()
            await client.connection.close()
            # A request that was already on its way may have opened another.
            client.services.end_terminals()
            await client.transport.settle()


async def done_within(work: Awaitable[Any], seconds: float, stop_early: Callable[[], bool] = lambda: False) -> bool:
    """Wait until some work is done, the time is up, or `stop_early` holds. Return whether the work is done.

    The work is never cancelled, but the wait stops when Depone is told to.
    """
    future = asyncio.ensure_future(work)
    deadline = time.monotonic() + seconds
    while not future.done():
        left = deadline - time.monotonic()
        if left <= 0 or stop_early():
            break
        stopping.checkpoint()
        await asyncio.wait([future], timeout=min(left, 0.05))
    return future.done()


async def comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    """Wait up to `seconds` for a condition, and return whether it holds."""
    never_done = asyncio.get_running_loop().create_future()
    await done_within(never_done, seconds, stop_early=condition)
    return condition()


def _retrieve_error(request: "asyncio.Future[Any]") -> None:
    """Look at a request's error, so that asyncio prints no warning if nobody waits for the request any more."""
    if not request.cancelled():
        request.exception()


def own_server() -> Params:
    """Return the description of Depone's MCP server, which the agent starts inside its sandbox."""
    return {"name": "depone", "command": sys.executable, "args": ["-E", "-P", "-m", "depone", "mcp"], "env": []}
