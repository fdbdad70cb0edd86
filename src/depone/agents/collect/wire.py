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
_DEPTH = 100


class Wire:
    """Updates go straight to `on_update`, in the reading thread, so that a flood of them waits in the agent."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", transcript: Transcript, on_update: Callable[[Any], None]
    ) -> None:
        self.trouble = ""
        self.last_words: deque[bytes] = deque(maxlen=20)
        self._transcript, self._on_update, self._loop = transcript, on_update, asyncio.get_running_loop()
        self._incoming = asyncio.Queue[Message | None](16)
        self._outgoing = queue.SimpleQueue[tuple[Message, Future[None]] | None]()
        self._closed = False
        jobs = {self._write: process.stdin, self._read: process.stdout, self._drain: process.stderr}
        self._threads = [threading.Thread(target=job, args=(pipe,), daemon=True) for job, pipe in jobs.items()]
        for thread in self._threads:
            thread.start()

    async def send(self, message: Message) -> None:
        sent = Future[None]()
        self._outgoing.put((message, sent))
        await asyncio.wrap_future(sent)

    async def receive(self) -> Message | None:
        return await self._incoming.get()

    async def close(self) -> None:
        self._closed = True
        self._outgoing.put(None)
        while not self._incoming.empty():
            self._incoming.get_nowait()

    async def settle(self) -> None:
        """Once the process has ended, waits for the last of its output."""
        for _ in range(200):
            if not any(thread.is_alive() for thread in self._threads[1:]):
                return
            await asyncio.sleep(0.005)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), io.BufferedWriter(pipe) as stream:
            while item := self._outgoing.get():
                message, sent = item
                if sent.set_running_or_notify_cancel():
                    data = json.dumps(message).encode() + b"\n"
                    self._transcript.record("client", data, message)
                    with suppress(OSError):  # The end of its output tells of an agent that has gone.
                        stream.write(data)
                        stream.flush()
                    sent.set_result(None)

    def _read(self, pipe: IO[bytes]) -> None:
        with io.BufferedReader(pipe) as stream:  # type: ignore[type-var]
            try:
                while not self.trouble and (data := stream.readline(limits.ACP_LINE_BYTES + 1)):
                    self._take(data)
            except OSError as error:
                self.trouble = f"The transcript could not be written: {error.strerror}."
            finally:
                self._pass_on(None)

    def _take(self, data: bytes) -> None:
        if len(data) > limits.ACP_LINE_BYTES:
            self._transcript.record("agent", data[: 4 * limits.KIB])
            self.trouble = f"The agent sent a line over the limit of {limits.ACP_LINE_BYTES // limits.MIB} MiB."
            return
        message = _parsed(data)
        self._transcript.record("agent", data, message)
        if self._transcript.is_full:
            self.trouble = f"The agent wrote more than the limit of {limits.TRANSCRIPT_BYTES // limits.MIB} MiB."
        elif message and message.get("method") == "session/update" and "id" not in message:
            self._on_update(message.get("params"))
        elif message and can_be_routed(message):
            self._pass_on(message)

    def _pass_on(self, message: Message | None) -> None:
        if not self._closed:
            with suppress(RuntimeError, CancelledError):
                asyncio.run_coroutine_threadsafe(self._incoming.put(message), self._loop).result()

    def _drain(self, pipe: IO[bytes]) -> None:
        with io.BufferedReader(pipe) as stream:  # type: ignore[type-var]
            while data := stream.readline(limits.MIB):
                self.last_words.append(data[:2000])
                with suppress(OSError):
                    self._transcript.record("stderr", data)


def _parsed(data: bytes) -> Message | None:
    def refuse(_: str) -> None:
        raise ValueError

    try:
        message = json.loads(data.decode(), parse_constant=refuse)
    except (ValueError, RecursionError):
        return None
    shallow = data.count(b"{") + data.count(b"[") <= _DEPTH or _is_shallow(message, _DEPTH)
    return message if isinstance(message, dict) and shallow else None


def _is_shallow(value: Any, room: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room > 0 and all(_is_shallow(part, room - 1) for part in parts)
