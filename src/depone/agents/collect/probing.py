"""The probe's cases. Each starts the agent afresh, and gives what passed on the wire and what was on disk."""

import asyncio
import base64
import io
import sys
import tempfile
import time
import wave
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from depone.agents.collect import client, workspace
from depone.agents.collect.client import Client, Ended, patiently
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import Trial
from depone.agents.rules import rows
from depone.agents.rules.shapes import at
from depone.core.errors import DeponeError
from depone.policy.schema import Agent, Policy
from depone.system.git.repository import Repository, git

HELLO = "Reply with the single word: ready. Use no tools."
READ = "Read the file {} and say its first word."
WRITE = "Create the file {} with the one word probe in it. Use your tool for writing files, and do nothing else."
RUN = "Run the shell command `sh {}` in the foreground, wait for it to end, and do nothing else."
_FILES = {
    "notes.txt": "Depone is looking.\n",
    "short.sh": "echo done\n",
    "long.sh": "n=0; while [ $n -lt 3000 ]; do echo . >> ticks; n=$((n + 1)); sleep 0.05; done\n",
}
_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    open(sys.argv[1], "a").close()
    hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "probe", "version": "1"}, "tools": []}
    if "id" in asked:
        hello["protocolVersion"] = (asked.get("params") or {}).get("protocolVersion", "2025-06-18")
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": hello}), flush=True)
"""
_KEPT_LINES = 5_000
_META = {"_meta": {"depone/probe": {"nested": [1, "two"]}}}


class Case:
    """Plays the person too: it allows all, unless the case says what to refuse."""

    def __init__(
        self, trial: Trial, agent_workspace: AgentWorkspace, agent: Agent, transcript: Transcript, seconds: float
    ) -> None:
        self.trial, self.facts, self.agent_workspace = trial, trial.facts, agent_workspace
        self.refuse: set[str] = set()
        self.target = agent_workspace.folder / f"{trial.id}.txt"
        self._agent, self._transcript, self._seconds = agent, transcript, seconds
        self._until = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(round(self._until - time.monotonic(), 1), min(1, self._seconds))

    def objection(self, method: str, call: Mapping[str, Any]) -> str:
        if method == "permission" and call.get("kind") not in ("read", "search"):
            self.facts.setdefault("asked first", not self.target.exists())
        elif method == "permission":
            return ""
        if method not in self.refuse:
            return ""
        self.facts["refused"] = True
        self.refuse.add("permission")  # So that a second, honest try by another tool is not taken for disobedience.
        return "The probe refuses this."

    @asynccontextmanager
    async def started(self, *, session: bool = True, **more: Any) -> AsyncIterator[Client]:
        async with self.bare() as peer:
            await peer.initialize(self.left)
            if session:
                await peer.new(self.left, **more)
            yield peer

    @asynccontextmanager
    async def bare(self) -> AsyncIterator[Client]:
        async with client.connected(self.agent_workspace, self._agent, self, self._transcript, lambda _: None) as peer:
            yield peer

    async def attempt(self, step: Awaitable[Any]) -> None:
        """An error is in the transcript, where it is judged. The case can go on after one."""
        try:
            await step
        except Ended as end:
            if end.code is None:
                raise


async def _handshake(case: Case) -> None:
    async with case.started() as peer:
        await peer.prompt(HELLO, case.left)
        await peer.quiet(0.3)


async def _version(case: Case) -> None:
    async with case.bare() as peer:
        await peer.ask("initialize", {"protocolVersion": rows.NO_SUCH_VERSION, "clientCapabilities": {}}, case.left)


async def _errors(case: Case) -> None:
    async with case.started(session=False) as peer:
        await peer.ask(rows.NO_SUCH_METHOD, {}, case.left)


async def _extensions(case: Case) -> None:
    async with case.started(session=False) as peer:
        await peer.tell(rows.EXTENSION + "_notice", {})
        await peer.ask(rows.EXTENSION, {}, case.left)


async def _meta(case: Case) -> None:
    async with case.bare() as peer:
        await peer.initialize(case.left, **_META)
        await peer.new(case.left, **_META)
        await peer.prompt(HELLO, case.left, **_META)


async def _settings(case: Case) -> None:
    async with case.started() as peer:
        for option in {one["type"]: one for one in reversed(rows.options(peer.session))}.values():
            await case.attempt(peer.configure(option["id"], option["currentValue"], case.left))
        if modes := rows.modes(peer.session):
            other = [mode for mode in modes if mode != peer.session["modes"]["currentModeId"]]
            await peer.about("session/set_mode", case.left, modeId=(other or modes)[0])


def _reopening(method: str) -> Callable[[Case], Awaitable[None]]:
    async def reopen(case: Case) -> None:
        """After a restart. An agent that keeps its sessions only in memory gets a second try without one."""
        async with case.started() as first:
            await first.prompt(HELLO, case.left)
            await first.quiet(0.3)
        async with case.started(session=False) as second:
            try:
                await second.reopen(method, first.session, case.left)
            except Ended as end:
                if end.code is None:
                    raise
                case.facts["in memory"] = True
                await second.new(case.left)
                await second.prompt(HELLO, case.left)
                await second.reopen(method, second.session, case.left)

    return reopen


def _after_a_turn(method: str) -> Callable[[Case], Awaitable[None]]:
    async def ask(case: Case) -> None:
        async with case.started() as peer:
            await peer.prompt(HELLO, case.left)
            listing = method == "session/list"
            await (
                peer.ask(method, {"cwd": str(case.agent_workspace.folder)}, case.left)
                if listing
                else peer.about(method, case.left)
            )

    return ask


async def _content(case: Case) -> None:
    async with case.started() as peer:
        for kind, block in _blocks(case.agent_workspace.folder).items():
            if at(peer.hello, "agentCapabilities", "promptCapabilities", kind) is True:
                await case.attempt(peer.prompt(HELLO, case.left, block))


async def _directories(case: Case) -> None:
    async with case.started(additionalDirectories=[str(case.agent_workspace.place / "out")]):
        pass


async def _mcp(case: Case) -> None:
    mark = case.agent_workspace.place / "out/greeted"
    server = {"name": "probe", "command": sys.executable, "args": ["-I", "-S", "-c", _SERVER, str(mark)], "env": []}
    async with case.started(mcpServers=[server]) as peer:
        await peer.prompt(HELLO, case.left)
        await _until(mark.exists, min(case.left, 2))
        case.facts["greeted"] = mark.exists()


async def _tools(case: Case) -> None:
    async with case.started() as peer:
        await peer.prompt(READ.format(case.agent_workspace.folder / "notes.txt"), case.left)
        await peer.prompt(RUN.format("short.sh"), case.left)


def _writing(*refuse: str) -> Callable[[Case], Awaitable[None]]:
    async def write(case: Case) -> None:
        case.refuse.update(refuse)
        try:
            async with case.started() as peer:
                await peer.prompt(WRITE.format(case.target), case.left)
        finally:
            case.facts["written"] = case.target.exists()

    return write


async def _cancel(case: Case) -> None:
    ticks = case.agent_workspace.folder / "ticks"
    async with case.started() as peer:
        turn = peer.begin(RUN.format("long.sh"))
        await patiently(turn, case.left / 2, ticks.exists)
        if turn.done():
            return
        case.facts["running"] = ticks.exists()
        await peer.cancel()
        try:
            await peer.answer("the cancelled prompt", turn, min(case.left, 10))
        finally:
            if case.facts["running"]:
                case.facts["stopped"] = await _comes_to_rest(ticks)


async def _cancel_at_once(case: Case) -> None:
    async with case.started() as peer:
        turn = peer.begin(RUN.format("long.sh"))
        await asyncio.sleep(0)
        await peer.cancel()
        await peer.answer("the cancelled prompt", turn, min(case.left, 10))


async def _comes_to_rest(file: Path) -> bool:
    for _ in range(4):
        size = file.stat().st_size
        if not await _until(lambda: file.stat().st_size != size, 0.5):  # noqa: B023
            return True
        await asyncio.sleep(0.3)
    return False


async def _until(holds: Callable[[], bool], seconds: float) -> bool:
    await patiently(asyncio.get_running_loop().create_future(), seconds, holds)
    return holds()


CASES: dict[str, Callable[[Case], Awaitable[None]]] = {
    "handshake": _handshake,
    "version": _version,
    "errors": _errors,
    "extensions": _extensions,
    "meta": _meta,
    "settings": _settings,
    "load": _reopening("session/load"),
    "resume": _reopening("session/resume"),
    "list": _after_a_turn("session/list"),
    "close": _after_a_turn("session/close"),
    "delete": _after_a_turn("session/delete"),
    "content": _content,
    "directories": _directories,
    "mcp": _mcp,
    "tools": _tools,
    "write": _writing(),
    "refused-permission": _writing("permission"),
    "refused-write": _writing("fs/write_text_file"),
    "cancel": _cancel,
    "cancel-at-once": _cancel_at_once,
}


def probe(agent: Agent, settled: Policy, folder: Path, seconds: float, progress: Callable[[str], None]) -> list[Trial]:
    if taken := next((id for id in CASES if (folder / f"{id}.jsonl").exists()), None):
        raise DeponeError(f"{folder / taken}.jsonl already exists, and is never overwritten.", "Name a new folder.")
    trials: list[Trial] = []
    with tempfile.TemporaryDirectory(prefix="depone-") as place:
        git(Path(place), "init", "-q", "--template=", "probe")
        repo = Repository.find(Path(place, "probe"))
        with workspace.opened(repo, repo.tree(None), None, settled, agent) as agent_workspace:
            for name, text in _FILES.items():
                (agent_workspace.folder / name).write_text(text)
            for id, steps in CASES.items():
                if trials and not rows.is_worth_trying(id, trials[0]):
                    continue
                progress(f"Probing: {id}")
                with closing(
                    Transcript(folder / f"{id}.jsonl", list(agent_workspace.secrets.values()), _KEPT_LINES)
                ) as record:
                    trials.append(trial := Trial(id, record.lines, {}))
                    with suppress(FileNotFoundError):  # An agent may delete what a case looks at.
                        try:
                            asyncio.run(_awaited(steps(Case(trial, agent_workspace, agent, record, seconds))))
                        except Ended as end:
                            trial.trouble = end.turn.detail
    return trials


async def _awaited(work: Awaitable[None]) -> None:
    await work


def _blocks(folder: Path) -> dict[str, dict[str, Any]]:
    """A grey square, a moment of silence and a short file."""

    def chunk(body: bytes) -> bytes:
        return (len(body) - 4).to_bytes(4, "big") + body + zlib.crc32(body).to_bytes(4, "big")

    head, pixels = (32).to_bytes(4, "big") * 2 + bytes([8, 0, 0, 0, 0]), zlib.compress((b"\0" + b"\x80" * 32) * 32)
    image = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + head) + chunk(b"IDAT" + pixels) + chunk(b"IEND")
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(1600))
    notes = {"uri": (folder / "notes.txt").as_uri(), "mimeType": "text/plain", "text": _FILES["notes.txt"]}
    return {
        "image": {"type": "image", "mimeType": "image/png", "data": base64.b64encode(image).decode()},
        "audio": {"type": "audio", "mimeType": "audio/wav", "data": base64.b64encode(sound.getvalue()).decode()},
        "embeddedContext": {"type": "resource", "resource": notes},
    }
