"""The one process runner: a time limit, bounded output, and nothing left running."""

import contextlib
import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from depone.core import limits
from depone.core.text import decode
from depone.system import overlay, sandbox, stopping, survivors
from depone.system.overlay import Overlay
from depone.system.sandbox import Box

_NOT_FOUND = 127  # What a shell gives for a program that is not there.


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
    overlays: Sequence[Overlay] = (),
    supervised: bool = False,
) -> Finished:
    """Run a program, or a string through the shell, to its end.

    `feed` is a short input, and `keep` is the number of bytes of output to keep. `started` explains the rest.
    """
    errors = subprocess.STDOUT if stderr else subprocess.DEVNULL
    starting = started(
        command, cwd=cwd, env=env, box=box, fed=bool(feed), stderr=errors, overlays=overlays, supervised=supervised
    )
    with contextlib.ExitStack() as stack:
        try:
            process = stack.enter_context(starting)
        except OSError as error:
            return Finished(_NOT_FOUND, f"{error.filename}: {error.strerror}")
        assert process.stdout
        tail = Tail(process.stdout, keep)
        tail.start()
        if process.stdin:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(feed)
        code = _wait(process, seconds)
    tail.join(2)
    output, is_cut = tail.text()
    return Finished(code, output, is_cut)


def _wait(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """Return a process's exit status, or None if it is still running after `seconds`."""
    waiter = threading.Thread(target=process.wait, daemon=True)  # A timed wait() would poll, and answer late.
    waiter.start()
    deadline = time.monotonic() + seconds
    while waiter.is_alive():
        left = deadline - time.monotonic()
        if left <= 0:
            break
        stopping.checkpoint()
        waiter.join(min(left, 0.1))
    return process.returncode


@contextlib.contextmanager
def started(
    command: Sequence[str] | str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    box: Box | None = None,
    fed: bool = False,
    stderr: int = subprocess.STDOUT,
    overlays: Sequence[Overlay] = (),
    supervised: bool = False,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a process in a group of its own, with unbuffered pipes. It and all that it started end with the block.

    On Linux a `supervised` process runs behind the launcher, which also ends a daemon that has cleared its variables,
    and does so even if Depone is killed. Raises OSError if the program cannot be started.
    """
    mark = survivors.new_mark()
    with contextlib.ExitStack() as stack:
        if box:
            command, env = stack.enter_context(sandbox.around(box, command, cwd, env))
            cwd = Path("/")
        # A sandbox has its own process ids, and so already ends all that runs in it.
        has_launcher = bool(overlays) or (supervised and not box and overlay.has_launcher())
        if has_launcher:
            command = _behind_launcher(command, cwd, env, overlays)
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
            # A launcher that was not killed has ended all that its command left, so nothing has to be searched for.
            if not has_launcher or process.returncode is None or process.returncode < 0:
                _end(process, mark, has_launcher)


def _behind_launcher(
    command: Sequence[str] | str, cwd: Path, env: Mapping[str, str], overlays: Sequence[Overlay]
) -> list[str]:
    """Return the launcher's command line. Raises FileNotFoundError for a missing program, as a direct start would."""
    if isinstance(command, str):
        return overlay.launched(["/bin/sh", "-c", command], overlays)
    program = command[0]
    if os.sep in program:
        is_found = (cwd / program).exists()
    else:
        is_found = shutil.which(program, path=env.get("PATH", os.defpath)) is not None
    if not is_found and not overlays:  # An overlay may show a program that this process cannot see.
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), program)
    return overlay.launched(command, overlays)


def _end(process: "subprocess.Popen[bytes]", mark: str, has_launcher: bool) -> None:
    """Kill a process, its descendants, its group, and whatever else carries its mark, and wait for them to die."""
    descendants = []
    if process.returncode is None:
        descendants = survivors.kill_descendants(process.pid)
    if has_launcher and descendants:
        # The launcher collects the dead and then exits. Killed sooner, it would leave them behind as zombies.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(limits.DYING_SECONDS)
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    survivors.kill_marked(mark)
    survivors.wait_until_dead(descendants)
    process.wait()


class Tail(threading.Thread):
    """Drains a stream, and keeps its last `keep` bytes."""

    def __init__(self, stream: IO[bytes], keep: int) -> None:
        super().__init__(daemon=True)
        self._stream = stream
        self._keep = keep
        self._chunks: deque[bytes] = deque()
        self._bytes_held = 0
        self._bytes_seen = 0

    def run(self) -> None:
        with self._stream:
            while True:
                chunk = self._stream.read(64 * limits.KIB)
                if not chunk:
                    return
                self._add(chunk)

    def _add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._bytes_held += len(chunk)
        self._bytes_seen += len(chunk)
        while self._bytes_held - len(self._chunks[0]) >= self._keep:
            self._bytes_held -= len(self._chunks.popleft())

    def text(self) -> tuple[str, bool]:
        """Return the end of the stream so far, and whether its beginning was dropped."""
        held = b"".join(self._chunks.copy())  # The thread may still be adding to them.
        return decode(held[-self._keep :]), self._bytes_seen > self._keep
