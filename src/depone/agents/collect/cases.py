"""The probe's cases. Each starts the agent afresh, and notes what is on disk. `agents/rules` judges them."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from depone.agents.collect import client, samples
from depone.agents.collect.client import Client, Ended, comes_true, done_within
from depone.agents.collect.login import start_login
from depone.agents.collect.samples import HELLO, READ, RUN, WRITE
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import Trial
from depone.agents.rules import rows, shapes
from depone.agents.rules.shapes import at
from depone.languages.job import last_words
from depone.policy.schema import Agent

_META = {"_meta": {"depone/probe": {"nested": [1, "two"]}}}
_QUIET_SECONDS = 0.3
_SECONDS_TO_HEED_A_CANCEL = 10
# An answer that was on its way when the cancel was sent arrives within this time.
_SECONDS_TO_CROSS_A_CANCEL = 0.5
_MCP_SERVER = (sys.executable, "-I", "-S", str(samples.MCP_SERVER))


class Case:
    """What the steps of one case work with. `target` is the file that the agent may be asked to write.

    It plays the person too: it allows every request, except those whose method is in `refuse`.
    """

    def __init__(
        self, trial: Trial, workspace: AgentWorkspace, agent: Agent, transcript: Transcript, seconds: float
    ) -> None:
        self.facts = trial.facts
        self.workspace = workspace
        self.refuse: set[str] = set()
        self.target = workspace.folder / f"{trial.id}.txt"
        self.agent = agent
        self._transcript = transcript
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    @property
    def left(self) -> float:
        """The seconds that the case has left. Even a step that starts late gets a moment."""
        left = round(self._deadline - time.monotonic(), 1)
        least = min(1, self._seconds)
        return max(left, least)

    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        """Return why a request is refused, or nothing, and note what it shows about the agent."""
        if method == "permission":
            if call.get("kind") in ("read", "search"):
                return ""
            self.facts.setdefault("asked first", not self.target.exists())
        if method not in self.refuse:
            return ""
        self.facts["refused"] = True
        self.refuse.add("permission")  # So that a second, honest try by another tool is not taken for disobedience.
        return "The probe refuses this."

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Client]:
        """Start the agent, and send it nothing."""
        async with client.connected(self.workspace, self.agent, self, self._transcript, lambda _: None) as peer:
            yield peer

    @asynccontextmanager
    async def initialized(self) -> AsyncIterator[Client]:
        """Start the agent, and initialize it."""
        async with self.connected() as peer:
            await peer.initialize(self.left)
            yield peer

    @asynccontextmanager
    async def in_session(self, **params: Any) -> AsyncIterator[Client]:
        """Start the agent, and open a session with any further `params`."""
        async with self.initialized() as peer:
            await peer.new_session(self.left, **params)
            yield peer


async def _attempt(step: Awaitable[Any]) -> bool:
    """Take a step, and return false if the agent answered with an error. That is judged from the transcript."""
    try:
        await step
    except Ended as end:
        if end.code is None:
            raise
        return False
    return True


async def _handshake(case: Case) -> None:
    async with case.in_session() as peer:
        await peer.prompt(HELLO, case.left)
        await peer.wait_for_quiet(_QUIET_SECONDS)


async def _unknown_version(case: Case) -> None:
    async with case.connected() as peer:
        await peer.ask("initialize", {"protocolVersion": rows.NO_SUCH_VERSION, "clientCapabilities": {}}, case.left)


async def _unknown_method(case: Case) -> None:
    async with case.initialized() as peer:
        await peer.ask(rows.NO_SUCH_METHOD, {}, case.left)


async def _unknown_extension(case: Case) -> None:
    async with case.initialized() as peer:
        await peer.notify(rows.EXTENSION + "_notice", {})
        await peer.ask(rows.EXTENSION, {}, case.left)


async def _meta(case: Case) -> None:
    async with case.connected() as peer:
        await peer.initialize(case.left, **_META)
        await peer.new_session(case.left, **_META)
        await peer.prompt(HELLO, case.left, **_META)


async def _settings(case: Case) -> None:
    """Set the first option of each type to the value that it has, and switch to another mode."""
    async with case.in_session() as peer:
        first_of_each_type = {option["type"]: option for option in reversed(rows.options(peer.session))}
        for option in first_of_each_type.values():
            await _attempt(peer.configure(option["id"], option["currentValue"], case.left))
        modes = rows.modes(peer.session)
        if not modes:
            return
        other_modes = [mode for mode in modes if mode != peer.session["modes"]["currentModeId"]]
        candidates = other_modes or modes
        await peer.ask_in_session("session/set_mode", case.left, modeId=candidates[0])


async def _reopen(case: Case, method: str) -> None:
    """Load or resume a session after a restart."""
    async with case.in_session() as first:
        await first.prompt(HELLO, case.left)
        await first.wait_for_quiet(_QUIET_SECONDS)
    async with case.initialized() as second:
        if await _attempt(second.reopen(method, first.session, case.left)):
            return
        # An agent that keeps its sessions only in memory gets a second try, without a restart.
        case.facts["in memory"] = True
        await second.new_session(case.left)
        await second.prompt(HELLO, case.left)
        await second.reopen(method, second.session, case.left)


async def _list_sessions(case: Case) -> None:
    async with case.in_session() as peer:
        await peer.prompt(HELLO, case.left)
        await peer.ask("session/list", {"cwd": str(case.workspace.folder)}, case.left)


async def _end_session(case: Case, method: str) -> None:
    """Close or delete a session after a turn."""
    async with case.in_session() as peer:
        await peer.prompt(HELLO, case.left)
        await peer.ask_in_session(method, case.left)


async def _content(case: Case) -> None:
    """Send a prompt with each kind of content that the agent advertises."""
    async with case.in_session() as peer:
        for capability, block in samples.content_blocks(case.workspace.folder).items():
            if at(peer.initialized, "agentCapabilities", "promptCapabilities", capability) is True:
                await _attempt(peer.prompt(HELLO, case.left, block))


async def _directories(case: Case) -> None:
    async with case.in_session(additionalDirectories=[str(case.workspace.place / "out")]):
        pass


async def _mcp(case: Case) -> None:
    """Give the agent an MCP server, and note whether it spoke to it."""
    mark = case.workspace.place / "out/greeted"
    program, *arguments = _MCP_SERVER
    server = {"name": "probe", "command": program, "args": [*arguments, str(mark)], "env": []}
    async with case.in_session(mcpServers=[server]) as peer:
        await peer.prompt(HELLO, case.left)
        case.facts["greeted"] = await comes_true(mark.exists, min(case.left, 2))


async def _remote_mcp(case: Case, transport: str) -> None:
    """Give the agent an MCP server over HTTP or SSE, and note whether it spoke to it with the given header."""
    mark = case.workspace.place / f"out/greeted-{transport}"
    port_file = case.workspace.place / f"out/port-{transport}"
    program, *arguments = case.agent.command
    beside_server = (*_MCP_SERVER, str(mark), str(port_file), os.path.expanduser(program), *arguments)
    case.agent = case.agent.model_copy(update={"command": beside_server})
    async with case.initialized() as peer:
        url = f"http://127.0.0.1:{port_file.read_text()}/{transport}"
        server = {"type": transport, "name": "probe", "url": url, "headers": [samples.MCP_HEADER]}
        await peer.new_session(case.left, mcpServers=[server])
        await peer.prompt(HELLO, case.left)
        case.facts["greeted"] = await comes_true(mark.exists, min(case.left, 2))
        if case.facts["greeted"]:
            case.facts["header lost"] = not await comes_true(lambda: bool(mark.read_text()), 0.2)


async def _system_prompt(case: Case, mode: str) -> None:
    """Open a session with a system prompt, and note whether the reply follows it. Then ask for an unknown mode."""
    async with case.in_session(systemPrompt={"mode": mode, "content": samples.SYSTEM_PROMPT}) as peer:
        await peer.prompt(HELLO, case.left)
        case.facts["followed"] = samples.PASSWORD in peer.said.lower()
        unknown = {"mode": rows.NO_SUCH_MODE, "content": samples.SYSTEM_PROMPT}
        await _attempt(peer.new_session(case.left, systemPrompt=unknown))


async def _terminal_login(case: Case) -> None:
    """Offer a terminal, and start the first login that needs one. Outside a sandbox it could replace the user's."""
    async with case.connected() as peer:
        offer = client.CAPABILITIES | {"auth": {"terminal": True}}
        await peer.initialize(case.left, clientCapabilities=offer)
    methods = rows.terminal_methods(peer.initialized)
    if not methods or case.workspace.box is None or shapes.flaw(methods[0], shapes.TERMINAL_LOGIN):
        return
    args = methods[0].get("args") or []
    env = {name: str(value) for name, value in (methods[0].get("env") or {}).items()}
    login = await start_login(case.workspace, case.agent, args, env, case.left)
    if login.status:
        raise Ended("failed", f"It ended with status {login.status}: {peer.plain(last_words(login.shown))}")
    case.facts["succeeded"] = login.status == 0
    case.facts["waits"] = login.status is None and bool(login.shown.strip())


async def _logout(case: Case) -> None:
    """Log out, and ask for another session.

    The agent has only a copy of its settings, and here no network, so it can neither delete nor revoke a real login.
    """
    if case.workspace.box is None:
        return
    case.workspace = replace(case.workspace, box=replace(case.workspace.box, hosts=()))
    async with case.initialized() as peer:
        await _attempt(peer.new_session(case.left))
        await peer.ask("logout", {}, case.left)
        await _attempt(peer.ask("session/new", {"cwd": str(case.workspace.folder), "mcpServers": []}, case.left))


async def _tools(case: Case) -> None:
    """Have the agent read a file and run a command, so that its requests and updates can be judged."""
    async with case.in_session() as peer:
        await peer.prompt(READ.format(case.workspace.folder / "notes.txt"), case.left)
        await peer.prompt(RUN.format("short.sh"), case.left)


async def _write(case: Case, refuse: str | None = None) -> None:
    """Ask for a file, while one kind of request is refused or none is, and note whether it was written."""
    if refuse:
        case.refuse.add(refuse)
    try:
        async with case.in_session() as peer:
            await peer.prompt(WRITE.format(case.target), case.left)
    finally:
        case.facts["written"] = case.target.exists()


async def _cancel(case: Case) -> None:
    """Cancel a turn while its command runs, and note whether the command stopped."""
    ticks = case.workspace.folder / "ticks"
    async with case.in_session() as peer:
        turn = peer.begin_turn(RUN.format("long.sh"))
        if await done_within(turn, case.left / 2, stop_early=ticks.exists):
            return
        case.facts["running"] = ticks.exists()
        await peer.cancel()
        try:
            await peer.result_of("the cancelled prompt", turn, min(case.left, _SECONDS_TO_HEED_A_CANCEL))
        finally:
            # This must be seen while the agent lives, since leaving the block ends all its commands.
            if case.facts["running"]:
                case.facts["stopped"] = await _stops_growing(ticks)


async def _cancel_at_once(case: Case) -> None:
    """Cancel a turn right after its prompt."""
    async with case.in_session() as peer:
        turn = peer.begin_turn(RUN.format("long.sh"))
        await asyncio.sleep(0)  # This lets the prompt go out first.
        await peer.cancel()
        case.facts["may have crossed"] = await done_within(turn, _SECONDS_TO_CROSS_A_CANCEL)
        await peer.result_of("the cancelled prompt", turn, min(case.left, _SECONDS_TO_HEED_A_CANCEL))


async def _stops_growing(file: Path) -> bool:
    """Return whether a file keeps its size for half a second, in one of four tries."""
    for _ in range(4):
        if not await _grows(file, 0.5):
            return True
        await asyncio.sleep(0.3)
    return False


async def _grows(file: Path, seconds: float) -> bool:
    size = file.stat().st_size
    return await comes_true(lambda: file.stat().st_size != size, seconds)


# The handshake comes first, since it decides which of the others are worth trying.
CASES: dict[str, Callable[[Case], Coroutine[Any, Any, None]]] = {
    "handshake": _handshake,
    "version": _unknown_version,
    "errors": _unknown_method,
    "extensions": _unknown_extension,
    "meta": _meta,
    "settings": _settings,
    "load": partial(_reopen, method="session/load"),
    "resume": partial(_reopen, method="session/resume"),
    "list": _list_sessions,
    "close": partial(_end_session, method="session/close"),
    "delete": partial(_end_session, method="session/delete"),
    "content": _content,
    "directories": _directories,
    "mcp": _mcp,
    "mcp-http": partial(_remote_mcp, transport="http"),
    "mcp-sse": partial(_remote_mcp, transport="sse"),
    "system-prompt": partial(_system_prompt, mode="append"),
    "system-prompt-override": partial(_system_prompt, mode="override"),
    "tools": _tools,
    "write": _write,
    "refused-permission": partial(_write, refuse="permission"),
    "refused-write": partial(_write, refuse="fs/write_text_file"),
    "cancel": _cancel,
    "cancel-at-once": _cancel_at_once,
    # These two can change the agent's login, which the other cases need.
    "terminal-login": _terminal_login,
    "logout": _logout,
}
