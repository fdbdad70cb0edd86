"""Keeps invented inputs from having effects, and pins the clock and chance.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import random
import resource
import selectors
import sys
import time
from typing import Any, Callable

WRITES = "writes a file"
STARTS = "starts or signals a process"
CONNECTS = "uses the network"
FILE_EVENTS = "remove rename mkdir rmdir chmod chown chflags link symlink truncate utime setxattr removexattr"
PROCESS_EVENTS = "system exec fork forkpty posix_spawn spawn kill killpg startfile"
SOCKET_EVENTS = "bind connect sendto sendmsg getaddrinfo gethostbyname gethostbyaddr getnameinfo sethostname"
EFFECTS = {
    **{f"os.{name}": WRITES for name in FILE_EVENTS.split()},
    **{f"os.{name}": STARTS for name in PROCESS_EVENTS.split()},
    **{f"socket.{name}": CONNECTS for name in SOCKET_EVENTS.split()},
    "subprocess.Popen": STARTS,
    "syslog.syslog": WRITES,
}
# Libraries do these as they load. A call may not.
EFFECTS_OF_A_CALL = {
    "ctypes.dlopen": "calls native code",
    "ctypes.dlsym": "calls native code",
    "ctypes.call_function": "calls native code",
    "os.chdir": "changes the working folder",
    "os.putenv": "changes the environment",
    "os.unsetenv": "changes the environment",
}
# These raise no audit event.
UNAUDITED = {
    "os.mkfifo": WRITES,
    "os.mknod": WRITES,
    "os.write": WRITES,
    "_posixsubprocess.fork_exec": STARTS,
    "_posixshmem.shm_open": WRITES,
}
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
PINNED_TIME = 1_700_000_000


class Refused(BaseException):
    """It is no `Exception`, so that the project's code does not take it for its own."""


class Seen:
    """What the current call has tried. It stays known even if the code swallows the refusal."""

    is_calling = False
    effect = ""
    waits: list[float] = []
    ticks = 0


def refuse(effect: str) -> None:
    Seen.effect = Seen.effect or effect
    if Seen.is_calling:
        raise Refused
    # A library that is being imported can often do without.
    raise PermissionError(f"Depone lets no code run that {effect}")


def opens_for_writing(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "open":
        return bool(arguments[2] & WRITING_FLAGS) and arguments[0] != os.devnull
    return event == "sqlite3.connect" and arguments[0] != ":memory:"


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in EFFECTS:
        refuse(EFFECTS[event])
    elif opens_for_writing(event, arguments):
        refuse(WRITES)
    elif event in EFFECTS_OF_A_CALL and Seen.is_calling:
        refuse(EFFECTS_OF_A_CALL[event])


def refusing(effect: str) -> Callable[..., None]:
    return lambda *_, **__: refuse(effect)


def engage(most_bytes: int) -> None:
    """Restrain this process for the rest of its life."""
    for name, effect in UNAUDITED.items():
        module, _, function = name.partition(".")
        with contextlib.suppress(ImportError):
            setattr(importlib.import_module(module), function, refusing(effect))
    # The kernel holds native code to these too. macOS refuses the limit on memory.
    for kind, bound in ((resource.RLIMIT_FSIZE, 0), (resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, most_bytes)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (bound, bound))
    pins = {"time": lambda: float(PINNED_TIME), "time_ns": lambda: PINNED_TIME * 10**9, "sleep": Seen.waits.append}
    pins.update(monotonic=ticking, perf_counter=ticking)
    for name, pinned in pins.items():
        setattr(time, name, pinned)
    setattr(os, "urandom", pinned_bytes)  # noqa: B010
    setattr(random, "_urandom", pinned_bytes)  # noqa: B010
    sys.addaudithook(audit)


def leave_room(most_bytes: int) -> None:
    """Let this process take that much more memory than it has, within its first limit. Only Linux tells how much."""
    with contextlib.suppress(ValueError, OSError):
        with open("/proc/self/statm") as sizes:
            taken = int(sizes.read().split()[5]) * resource.getpagesize()
        first_limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (min(taken + most_bytes, first_limit), first_limit))


def ticking() -> float:
    """Return the time of a clock that moves only when it is read, or waited for."""
    Seen.ticks += 1
    return Seen.ticks / 1024 + sum(Seen.waits)


class Hurried(selectors.DefaultSelector):
    """Lets an event loop's waits pass at once."""

    def select(self, timeout: float | None = None) -> Any:
        if timeout:
            Seen.waits.append(timeout)
            timeout = 0
        return super().select(timeout)


def awaited(coroutine: Any) -> Any:
    import asyncio

    loop = asyncio.SelectorEventLoop(Hurried())
    # Reading this clock must not move it, or the waits would depend on how often the loop turns.
    setattr(loop, "time", lambda: sum(Seen.waits))  # noqa: B010
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()


def pinned_bytes(size: int) -> bytes:
    return bytes(random.getrandbits(8) for _ in range(size))
