"""What the client does for an agent: permissions, files and terminals. All of it happens inside the agent's sandbox."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from acp import RequestError

from depone.agents.collect.warden import Authority
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules import shapes
from depone.core import limits
from depone.core.text import decode
from depone.system.process import Tail

Params = dict[str, Any]
_READ = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read(int(sys.argv[2])))"
_WRITE = (
    "import os, sys; data = sys.stdin.buffer.read(); os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True); "
    "open(sys.argv[1], 'wb').write(data)"
)
_REFUSED = -32603


@dataclass(frozen=True)
class _Terminal:
    process: "subprocess.Popen[bytes]"
    tail: Tail
    life: ExitStack

    def status(self) -> Params | None:
        if (code := self.process.poll()) is None:
            return None
        self.tail.join(0.2)
        return (
            {"exitCode": code, "signal": None}
            if code >= 0
            else {"exitCode": None, "signal": signal.Signals(-code).name}
        )


class Services:
    def __init__(self, agent_workspace: AgentWorkspace, authority: Authority) -> None:
        self.cancelled = self.missing_is_empty = False
        self._agent_workspace, self._authority = agent_workspace, authority
        self._calls: dict[str, Params] = {}
        self._terminals: dict[str, _Terminal] = {}
        self._made = 0
        self._file_turn = asyncio.Lock()
        self._handlers: dict[str, Callable[[Params], Awaitable[Params]]] = {
            "session/request_permission": self._permission,
            "fs/read_text_file": self._read,
            "fs/write_text_file": self._write,
            "terminal/create": self._create,
            "terminal/output": self._output,
            "terminal/wait_for_exit": self._wait,
            "terminal/kill": self._kill,
            "terminal/release": self._release,
            "elicitation/create": self._decline,
        }

    async def handle(self, method: str, params: Any, is_notification: bool) -> Params | None:
        if is_notification:
            return None
        if method not in self._handlers:
            raise RequestError.method_not_found(method)
        if flaw := shapes.flaw(params, shapes.REQUESTS[method]):
            raise RequestError.invalid_params({"details": flaw})
        try:
            return await self._handlers[method](params)
        except (OSError, ValueError) as error:
            raise RequestError(_REFUSED, str(error)) from None

    def remember(self, call: Params) -> Params:
        """A request for permission may give only an id, and leave the rest to the updates before it."""
        id = str(call.get("toolCallId"))
        told = {key: value for key, value in call.items() if value and key != "rawOutput"}
        self._calls[id] = merged = self._calls.pop(id, {}) | told
        if len(self._calls) > limits.REMEMBERED_CALLS or call.get("status") in ("completed", "failed"):
            self._calls.pop(id if call.get("status") in ("completed", "failed") else next(iter(self._calls)), None)
        return merged

    def end_terminals(self) -> None:
        for terminal in self._terminals.values():
            terminal.life.close()

    async def _permission(self, params: Params) -> Params:
        """An option is chosen by its kind, since its id is the agent's own. "Always" would end the asking."""
        refused = self.cancelled or self._authority.objection("permission", self.remember(params["toolCall"]))
        offered = {option["kind"]: option["optionId"] for option in reversed(params["options"])}
        wanted = ("reject_once", "reject_always") if refused else ("allow_once", "allow_always")
        chosen = next((offered[kind] for kind in wanted if kind in offered), None)
        if chosen is None or self.cancelled:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    async def _decline(self, _: Params) -> Params:
        return {"action": "decline"}

    def _ask(self, method: str, kind: str, **given: Any) -> None:
        if reason := self._authority.objection(method, {"kind": kind, "rawInput": given}):
            raise RequestError(_REFUSED, f"Depone: {reason}")

    async def _read(self, params: Params) -> Params:
        path, most = str(self._agent_workspace.folder / params["path"]), limits.ACP_LINE_BYTES // 8
        self._ask("fs/read_text_file", "read", path=path)
        data = await self._on_file(_READ, b"", path, str(most + 1))
        if len(data) > most:
            raise RequestError(_REFUSED, f"{path} is larger than the limit of {most // limits.MIB} MiB.")
        first, limit = max(params.get("line") or 1, 1) - 1, params.get("limit")
        lines = data.splitlines(keepends=True)[first : None if limit is None else first + limit]
        return {"content": b"".join(lines).decode("utf-8", "replace")}

    async def _write(self, params: Params) -> Params:
        path = str(self._agent_workspace.folder / params["path"])
        self._ask("fs/write_text_file", "edit", path=path)
        await self._on_file(_WRITE, params["content"].encode(), path)
        return {}

    async def _on_file(self, script: str, data: bytes, *words: str) -> bytes:
        """A process in the sandbox does it, so a link that is swapped after the guard's look leads nowhere."""
        command = [sys.executable, "-I", "-S", "-c", script, *words]
        async with self._file_turn:
            with self._agent_workspace.start(command, fed=True, stderr=subprocess.PIPE) as process:
                out, said = await asyncio.to_thread(process.communicate, data)
        if b"FileNotFoundError" in said:
            if self.missing_is_empty and script == _READ:
                return b""
            raise RequestError.resource_not_found(words[0])
        if process.returncode:
            raise RequestError(_REFUSED, decode(said).strip().rpartition("\n")[2])
        return out

    async def _create(self, params: Params) -> Params:
        """Some agents send a whole shell line for the program. It is judged as the line that it is."""
        program, args = params["command"], params.get("args") or []
        cwd = self._agent_workspace.folder / (params.get("cwd") or "")
        command = [program, *args] if args or os.path.isfile(program) else program
        self._ask("terminal/create", "execute", command=command, cwd=str(cwd))
        if len(self._terminals) >= limits.TERMINALS:
            raise RequestError(_REFUSED, f"{limits.TERMINALS} terminals are open already. Release one.")
        env, life = {one["name"]: one["value"] for one in params.get("env") or ()}, ExitStack()
        process = life.enter_context(self._agent_workspace.start(command, env, Path(cwd)))
        assert process.stdout
        keep = min(max(params.get("outputByteLimit") or limits.MIB, 1), limits.MIB)
        self._made += 1
        self._terminals[id := f"terminal-{self._made}"] = _Terminal(process, Tail(process.stdout, keep), life)
        self._terminals[id].tail.start()
        return {"terminalId": id}

    def _terminal(self, params: Params) -> _Terminal:
        if params["terminalId"] not in self._terminals:
            raise RequestError.resource_not_found(params["terminalId"])
        return self._terminals[params["terminalId"]]

    async def _output(self, params: Params) -> Params:
        terminal = self._terminal(params)
        status, (text, cut) = terminal.status(), terminal.tail.text()
        return {"output": text.lstrip("\ufffd") if cut else text, "truncated": cut, "exitStatus": status}

    async def _wait(self, params: Params) -> Params:
        terminal = self._terminal(params)
        while (status := terminal.status()) is None:
            await asyncio.sleep(0.02)
        return status

    async def _kill(self, params: Params) -> Params:
        self._terminal(params).life.close()
        return {}

    async def _release(self, params: Params) -> Params:
        await self._kill(params)
        del self._terminals[params["terminalId"]]
        return {}
