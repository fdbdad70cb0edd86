"""The SDK's transport, on pipes that Depone owns: every line is recorded before anything is made of it."""

import asyncio
import io
import json
import queue
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import IO, Any

from depone.agents.collect.transcript import Transcript
from depone.agents.rules.shapes import can_be_routed
from depone.core import limits

Message = dict[str, Any]
_DEEPEST_NESTING = 100
_WAITING_MESSAGES = 16
_STDERR_LINES = 20
_STDERR_LINE_BYTES = 2000


class PipeTransport:
    """Carries messages to an agent's process and from it, with one thread for each of its three pipes.

    Updates go straight to `on_update`, in the reading thread, so that a flood of them waits in the agent.
    `trouble` says why reading stopped early, and `stderr_tail` holds the end of the agent's log.
    """

    def __init__(
        self, process: "subprocess.Popen[bytes]", transcript: Transcript, on_update: Callable[[Any], None]
    ) -> None:
        self.trouble = ""
        self.stderr_tail: deque[bytes] = deque(maxlen=_STDERR_LINES)
        self._transcript = transcript
        self._on_update = on_update
        self._loop = asyncio.get_running_loop()
        # In both queues, None marks the end.
        self._incoming = asyncio.Queue[Message | None](_WAITING_MESSAGES)
        self._outgoing = queue.SimpleQueue[tuple[Message, Future[None]] | None]()
        self._closed = False
        _start_thread(self._write_stdin, process.stdin)
        self._readers = [
            _start_thread(self._read_stdout, process.stdout),
            _start_thread(self._read_stderr, process.stderr),
        ]

    async def send(self, message: Message) -> None:
        """Send a message, and return once it has been written."""
        sent = Future[None]()
        self._outgoing.put((message, sent))
        await asyncio.wrap_future(sent)

    async def receive(self) -> Message | None:
        """Return the agent's next message, or None once its output has ended."""
        return await self._incoming.get()

    async def close(self) -> None:
        """Stop passing messages on. The reading threads go on recording until the pipes end."""
        self._closed = True
        self._outgoing.put(None)
        # The reading thread may be waiting for room in the queue.
        while not self._incoming.empty():
            self._incoming.get_nowait()

    async def settle(self) -> None:
        """Once the process has ended, wait about a second at most for the last of its output."""
        for _ in range(200):
            if not any(reader.is_alive() for reader in self._readers):
                return
            await asyncio.sleep(0.005)

    def _write_stdin(self, pipe: IO[bytes]) -> None:
        """Record and write each outgoing message, until the transport is closed."""
        with suppress(OSError), io.BufferedWriter(pipe) as stream:
            for message, sent in iter(self._outgoing.get, None):
                if not sent.set_running_or_notify_cancel():
                    continue  # Its sender has given up.
                data = json.dumps(message).encode() + b"\n"
                self._transcript.record("client", data, message)
                with suppress(OSError):  # The end of its output tells of an agent that has gone.
                    stream.write(data)
                    stream.flush()
                sent.set_result(None)

    def _read_stdout(self, pipe: IO[bytes]) -> None:
        """Take each line that the agent writes, until its output ends or there is trouble."""
        with io.BufferedReader(pipe) as stream:  # type: ignore[type-var]
            try:
                while not self.trouble:
                    # One byte more than the limit shows that a line is over it.
                    data = stream.readline(limits.ACP_LINE_BYTES + 1)
                    if not data:
                        break
                    self._take_line(data)
            except OSError as error:
                self.trouble = f"The transcript could not be written: {error.strerror}."
            finally:
                self._pass_on(None)

    def _take_line(self, data: bytes) -> None:
        """Record one line, and hand it on if it is a message."""
        if len(data) > limits.ACP_LINE_BYTES:
            self._transcript.record("agent", data[: 4 * limits.KIB])
            self.trouble = f"The agent sent a line over the limit of {limits.ACP_LINE_BYTES // limits.MIB} MiB."
            return
        message = _parsed(data)
        self._transcript.record("agent", data, message)
        if self._transcript.is_full:
            self.trouble = f"The agent wrote more than the limit of {limits.TRANSCRIPT_BYTES // limits.MIB} MiB."
            return
        if not message:
            return
        if message.get("method") == "session/update" and "id" not in message:
            self._on_update(message.get("params"))
        elif can_be_routed(message):
            self._pass_on(message)

    def _pass_on(self, message: Message | None) -> None:
        """Queue a message for the SDK's connection, and wait if the queue is full."""
        if self._closed:
            return
        with suppress(RuntimeError, CancelledError):  # The event loop has ended.
            queued = asyncio.run_coroutine_threadsafe(self._incoming.put(message), self._loop)
            queued.result()

    def _read_stderr(self, pipe: IO[bytes]) -> None:
        """Record the agent's log. It is read to its end whatever happens, or the agent would block on it."""
        with io.BufferedReader(pipe) as stream:  # type: ignore[type-var]
            while True:
                data = stream.readline(limits.MIB)
                if not data:
                    return
                self.stderr_tail.append(data[:_STDERR_LINE_BYTES])
                with suppress(OSError):
                    self._transcript.record("stderr", data)


def _start_thread(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=work, args=(pipe,), daemon=True)
    thread.start()
    return thread


def _parsed(data: bytes) -> Message | None:
    """Return the JSON object on a line, or None if there is none, or it is nested too deeply to walk."""
    try:
        message = json.loads(data.decode(), parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict):
        return None
    # Counting brackets is quick, and spares most messages the walk.
    brackets = data.count(b"{") + data.count(b"[")
    if brackets > _DEEPEST_NESTING and not _is_shallow(message, _DEEPEST_NESTING):
        return None
    return message


def _refuse_constant(name: str) -> None:
    """Refuse NaN and Infinity, which Python reads although they are not JSON."""
    raise ValueError(name)


def _is_shallow(value: Any, levels: int) -> bool:
    if levels <= 0:
        return False
    if isinstance(value, dict):
        return all(_is_shallow(part, levels - 1) for part in value.values())
    if isinstance(value, list):
        return all(_is_shallow(part, levels - 1) for part in value)
    return True
