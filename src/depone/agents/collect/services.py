"""What the client does for an agent: permissions, files and terminals. All of it happens inside the agent's sandbox."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from acp import RequestError

from depone.agents.collect.permissions import Authority
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.rules import shapes
from depone.core import limits
from depone.core.text import decode
from depone.system.process import Tail

Params = dict[str, Any]
# Programs that read and write a file inside the sandbox.
_READ = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read(int(sys.argv[2])))"
_WRITE = (
    "import os, sys; data = sys.stdin.buffer.read(); os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True); "
    "open(sys.argv[1], 'wb').write(data)"
)
_REFUSED = -32603  # JSON-RPC's "internal error".


@dataclass(frozen=True)
class _Terminal:
    """A command that runs for the agent. Closing `cleanup` ends it, and all that it started."""

    process: "subprocess.Popen[bytes]"
    tail: Tail
    cleanup: ExitStack

    def status(self) -> Params | None:
        """Return ACP's exit status, or None while the command runs."""
        code = self.process.poll()
        if code is None:
            return None
        # The last of its output may still be in the pipe.
        self.tail.join(0.2)
        if code < 0:
            return {"exitCode": None, "signal": signal.Signals(-code).name}
        return {"exitCode": code, "signal": None}


class Services:
    """Answers an agent's requests, once `authority` has allowed them.

    While `cancelled` is set, no permission is given. With `missing_is_empty`, a missing file reads as an empty one.
    """

    def __init__(self, workspace: AgentWorkspace, authority: Authority) -> None:
        self.cancelled = False
        self.missing_is_empty = False
        self._workspace = workspace
        self._authority = authority
        self._calls: dict[str, Params] = {}
        self._terminals: dict[str, _Terminal] = {}
        self._terminals_made = 0
        self._file_lock = asyncio.Lock()
        self._handlers: dict[str, Callable[[Params], Awaitable[Params]]] = {
            "session/request_permission": self._request_permission,
            "fs/read_text_file": self._read_file,
            "fs/write_text_file": self._write_file,
            "terminal/create": self._create_terminal,
            "terminal/output": self._terminal_output,
            "terminal/wait_for_exit": self._wait_for_exit,
            "terminal/kill": self._kill_terminal,
            "terminal/release": self._release_terminal,
            "elicitation/create": self._decline_question,
        }

    async def handle(self, method: str, params: Any, is_notification: bool) -> Params | None:
        """Return the result of one request. Raises RequestError, which the connection sends to the agent."""
        if is_notification:
            return None
        if method not in self._handlers:
            raise RequestError.method_not_found(method)
        flaw = shapes.flaw(params, shapes.REQUESTS[method])
        if flaw:
            raise RequestError.invalid_params({"details": flaw})
        try:
            return await self._handlers[method](params)
        except (OSError, ValueError) as error:
            raise RequestError(_REFUSED, str(error)) from None

    def remember(self, call: Params) -> Params:
        """Add to what is known of a tool call, and return all of that.

        A request for permission may give only an id, and leave the rest to the updates before it.
        """
        id = str(call.get("toolCallId"))
        news = {key: value for key, value in call.items() if value and key != "rawOutput"}
        # Taking it out and putting it back keeps the calls in the order in which they were last heard of.
        earlier = self._calls.pop(id, {})
        merged = earlier | news
        if call.get("status") in ("completed", "failed"):
            return merged
        self._calls[id] = merged
        if len(self._calls) > limits.REMEMBERED_CALLS:
            oldest = next(iter(self._calls))
            self._calls.pop(oldest, None)
        return merged

    def end_terminals(self) -> None:
        for terminal in self._terminals.values():
            terminal.cleanup.close()

    async def _request_permission(self, params: Params) -> Params:
        """Choose among the agent's options. They are told apart by kind, since their ids are the agent's own."""
        if self.cancelled:
            return {"outcome": {"outcome": "cancelled"}}
        call = self.remember(params["toolCall"])
        # "Once" comes first, since after "always" the agent would stop asking.
        if self._authority.objection("permission", call):
            wanted_kinds = ("reject_once", "reject_always")
        else:
            wanted_kinds = ("allow_once", "allow_always")
        for kind in wanted_kinds:
            for option in params["options"]:
                if option["kind"] == kind:
                    return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}
        return {"outcome": {"outcome": "cancelled"}}

    async def _decline_question(self, _: Params) -> Params:
        return {"action": "decline"}

    def _require_permission(self, method: str, kind: str, **raw_input: Any) -> None:
        """Put a request to the authority as a tool call. Raises RequestError if it is refused."""
        reason = self._authority.objection(method, {"kind": kind, "rawInput": raw_input})
        if reason:
            raise RequestError(_REFUSED, f"Depone: {reason}")

    async def _read_file(self, params: Params) -> Params:
        """Return a file's text, or `limit` lines of it from `line`, which counts from 1."""
        path = str(self._workspace.folder / params["path"])
        self._require_permission("fs/read_text_file", "read", path=path)
        # Escaping can make the text several times longer, and the answer must fit on one line.
        most = limits.ACP_LINE_BYTES // 8
        data = await self._run_on_file(_READ, b"", path, str(most + 1))
        if len(data) > most:
            raise RequestError(_REFUSED, f"{path} is larger than the limit of {most // limits.MIB} MiB.")
        start = max(params.get("line") or 1, 1) - 1
        end = None
        if params.get("limit") is not None:
            end = start + params["limit"]
        lines = data.splitlines(keepends=True)[start:end]
        return {"content": b"".join(lines).decode("utf-8", "replace")}

    async def _write_file(self, params: Params) -> Params:
        path = str(self._workspace.folder / params["path"])
        self._require_permission("fs/write_text_file", "edit", path=path)
        await self._run_on_file(_WRITE, params["content"].encode(), path)
        return {}

    async def _run_on_file(self, script: str, stdin: bytes, path: str, *arguments: str) -> bytes:
        """Run `_READ` or `_WRITE`, and return its output. Raises RequestError if it fails.

        It runs in the sandbox, so a link that is swapped after the guard's look leads nowhere.
        """
        command = [sys.executable, "-I", "-S", "-c", script, path, *arguments]
        async with self._file_lock:
            with self._workspace.start(command, fed=True, stderr=subprocess.PIPE) as process:
                stdout, stderr = await asyncio.to_thread(process.communicate, stdin)
        if b"FileNotFoundError" in stderr:
            if self.missing_is_empty and script == _READ:
                return b""
            raise RequestError.resource_not_found(path)
        if process.returncode:
            last_line = decode(stderr).strip().rpartition("\n")[2]
            raise RequestError(_REFUSED, last_line)
        return stdout

    async def _create_terminal(self, params: Params) -> Params:
        """Start a command, and return the id by which the agent asks after it."""
        cwd = self._workspace.folder / (params.get("cwd") or "")
        command = _command_of(params)
        self._require_permission("terminal/create", "execute", command=command, cwd=str(cwd))
        if len(self._terminals) >= limits.TERMINALS:
            raise RequestError(_REFUSED, f"{limits.TERMINALS} terminals are open already. Release one.")
        env = {variable["name"]: variable["value"] for variable in params.get("env") or ()}
        cleanup = ExitStack()
        process = cleanup.enter_context(self._workspace.start(command, env, cwd))
        assert process.stdout
        wanted_bytes = params.get("outputByteLimit") or limits.MIB
        tail = Tail(process.stdout, min(max(wanted_bytes, 1), limits.MIB))
        self._terminals_made += 1
        id = f"terminal-{self._terminals_made}"
        self._terminals[id] = _Terminal(process, tail, cleanup)
        tail.start()
        return {"terminalId": id}

    def _terminal(self, params: Params) -> _Terminal:
        """Return the terminal that a request names. Raises RequestError if there is none."""
        id = params["terminalId"]
        if id not in self._terminals:
            raise RequestError.resource_not_found(id)
        return self._terminals[id]

    async def _terminal_output(self, params: Params) -> Params:
        terminal = self._terminal(params)
        # The status is read first, so that a command which has ended is shown with all its output.
        status = terminal.status()
        text, is_truncated = terminal.tail.text()
        if is_truncated:
            # The cut may have fallen inside a character.
            text = text.lstrip("\ufffd")
        return {"output": text, "truncated": is_truncated, "exitStatus": status}

    async def _wait_for_exit(self, params: Params) -> Params:
        terminal = self._terminal(params)
        while True:
            status = terminal.status()
            if status is not None:
                return status
            await asyncio.sleep(0.02)

    async def _kill_terminal(self, params: Params) -> Params:
        self._terminal(params).cleanup.close()
        return {}

    async def _release_terminal(self, params: Params) -> Params:
        await self._kill_terminal(params)
        del self._terminals[params["terminalId"]]
        return {}


def _command_of(params: Params) -> list[str] | str:
    """Return the words of the command in a terminal/create, or a line for the shell."""
    program: str = params["command"]
    arguments = params.get("args") or []
    if arguments or os.path.isfile(program):
        return [program, *arguments]
    # Some agents send a whole shell line for the program. It is judged and run as the line that it is.
    return program
