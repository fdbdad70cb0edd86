"""The one process runner: a time limit, bounded output, and nothing left running."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from depone.core import limits
from depone.core.text import decode
from depone.system import sandbox, stopping
from depone.system.sandbox import Box


@dataclass(frozen=True)
class Finished:
    """`code` is None after a timeout. `output` is the end of what was printed, and `cut` says if that is not all."""

    code: int | None
    output: str
    cut: bool = False


def run(
    command: Sequence[str] | str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    keep: int = limits.OUTPUT_BYTES,
    stderr: bool = True,
    feed: bytes = b"",
    box: Box | None = None,
) -> Finished:
    """Runs a program, or a string through the shell, to its end. `feed` is a short input."""
    with contextlib.ExitStack() as stack:
        errors = subprocess.STDOUT if stderr else subprocess.DEVNULL
        try:
            process = stack.enter_context(started(command, cwd=cwd, env=env, box=box, fed=bool(feed), stderr=errors))
        except OSError as error:
            return Finished(127, f"{error.filename}: {error.strerror}")
        assert process.stdout
        tail = Tail(process.stdout, keep)
        tail.start()
        if process.stdin:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(feed)
        waiter = threading.Thread(target=process.wait, daemon=True)  # A timed wait() would poll, and answer late.
        waiter.start()
        until = time.monotonic() + seconds
        while waiter.is_alive() and (left := until - time.monotonic()) > 0:
            stopping.checkpoint()
            waiter.join(min(left, 0.1))
        code = process.returncode
    tail.join(2)
    return Finished(code, *tail.text())


@contextlib.contextmanager
def started(
    command: Sequence[str] | str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    box: Box | None = None,
    fed: bool = False,
    stderr: int = subprocess.STDOUT,
) -> Iterator["subprocess.Popen[bytes]"]:
    """A process in a group of its own, with unbuffered pipes. It and all that it started end with the block."""
    mark = f"DEPONE_RUN_{uuid.uuid4().hex}"
    with contextlib.ExitStack() as stack:
        if box:
            command, env = stack.enter_context(sandbox.around(box, command, cwd, env))
            cwd = Path("/")
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env={**env, mark: "1"},
            stdin=subprocess.PIPE if fed else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
            bufsize=0,
        )
        try:
            yield process
        finally:
            _end(process, mark)


class Tail(threading.Thread):
    """Drains a stream, and keeps its end."""

    def __init__(self, stream: IO[bytes], keep: int) -> None:
        super().__init__(daemon=True)
        self._stream, self._keep = stream, keep
        self._chunks: deque[bytes] = deque()
        self._held = self._seen = 0

    def run(self) -> None:
        with self._stream:
            while chunk := self._stream.read(64 * limits.KIB):
                self._chunks.append(chunk)
                self._held += len(chunk)
                self._seen += len(chunk)
                while self._held - len(self._chunks[0]) >= self._keep:
                    self._held -= len(self._chunks.popleft())

    def text(self) -> tuple[str, bool]:
        return decode(b"".join(self._chunks.copy())[-self._keep :]), self._seen > self._keep


def _end(process: "subprocess.Popen[bytes]", mark: str) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        # A child that left the group still carries this run's mark in its environment.
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if mark.encode() in environ.read_bytes():
                    os.kill(int(environ.parent.name), signal.SIGKILL)
    process.wait()
