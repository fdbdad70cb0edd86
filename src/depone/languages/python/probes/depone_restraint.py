"""Keeps invented inputs from having effects, and pins the clock and chance.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import random
import resource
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
    for name, pinned in pins.items():
        setattr(time, name, pinned)
    setattr(os, "urandom", pinned_bytes)  # noqa: B010
    setattr(random, "_urandom", pinned_bytes)  # noqa: B010
    sys.addaudithook(audit)


def pinned_bytes(size: int) -> bytes:
    return bytes(random.getrandbits(8) for _ in range(size))
