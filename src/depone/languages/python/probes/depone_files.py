"""Sorts out what a test does to files, processes and sockets, from Python's audit events.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import io
import os
import re
import sys
import weakref
from dataclasses import dataclass, field
from importlib.util import source_hash
from os import fsdecode, getcwd, lstat, stat
from os.path import basename, dirname, isabs, join, normpath
from typing import Any

from depone_state import EVERYTHING

_WRITES = os.O_WRONLY | os.O_RDWR
_STARTS_A_PROCESS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty"),
    *("os.startfile", "_posixsubprocess.fork_exec"),
)
# Python's own library asks these about the machine.
_HARMLESS_PROGRAMS = ("uname", "ldconfig", "file")
_USES_A_SOCKET = ("socket.connect", "socket.sendto", "socket.sendmsg")
_ASKS_THE_NETWORK = ("socket.getaddrinfo", "socket.gethostbyname")
# Each of these events, with the positions of the paths that it changes.
_CHANGES_A_PATH = {
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rmdir": (0,),
    "os.rename": (0, 1),
    "os.link": (1,),
    "os.symlink": (1,),
    "os.chmod": (0,),
    "os.truncate": (0,),
    "shutil.rmtree": (0,),
}
_CACHE = re.compile(r"[/\\](__pycache__|\.pytest_cache|\.hypothesis|\.coverage[^/\\]*)([/\\]|$)")
_ROOT_OF_PYTESTS_FOLDERS = re.compile(r"pytest-(of-.*|\d+)")
_ONLY_HANDS_ON = re.compile(r"(os|glob|pathlib|contextlib|depone_\w+)(\.|$)")
# These list folders to find modules and tests, which every run does again.
_LOOKS_FOR_MODULES = re.compile(r"_pytest|_frozen_importlib|importlib[._](_bootstrap|metadata)|unittest\.loader")
_open = io.open


@dataclass(eq=False)
class Usage:
    """What one test, fixture or import has used. `core/traces.py` explains the fields."""

    is_test: bool = False
    functions: set[int] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    words: set[int] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    stamps: dict[str, str] = field(default_factory=dict)
    untraceable: str = ""

    def absorb(self, other: Usage) -> None:
        self.functions |= other.functions
        self.read |= other.read
        self.listed |= other.listed
        self.words |= other.words
        self.stamps.update(other.stamps)
        self.untraceable = self.untraceable or other.untraceable


def _folder(path: str) -> str:
    return join(normpath(path), "")


class Files:
    """`handlers` has a function for each audit event of interest. It takes the current usage and the arguments."""

    def __init__(self, orders: dict[str, Any]) -> None:
        self.copy = _folder(orders["copy"])
        # A build may lay files beside the copy.
        self._around_the_copy = _folder(dirname(orders["copy"]))
        self._tmp = _folder(orders["tmp"])
        self._copied_at = orders["copied_at"]
        # Depone's own folders, the kernel's, and those whose every file is part of the trace's key.
        libraries = [entry for entry in sys.path if isabs(entry) and not (entry + os.sep).startswith(self.copy)]
        others = (*orders["own"], "/dev", "/proc", "/sys", sys.prefix, sys.base_prefix, *libraries)
        self._left_alone = tuple(map(_folder, others))
        self._writers: dict[str, Usage] = {}
        self._existed: dict[str, bool] = {}
        self._sockets: weakref.WeakSet[Any] = weakref.WeakSet()
        self.handlers: dict[str, Any] = {
            "open": self._opened,
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "sqlite3.connect": self._connected_to_sqlite,
            "ctypes.dlopen": lambda usage, _, arguments: self._loaded_native(usage, arguments[0]),
            "import": lambda usage, _, arguments: self._loaded_native(usage, arguments[1]),
            **dict.fromkeys(_CHANGES_A_PATH, self._changed),
            **dict.fromkeys(_STARTS_A_PROCESS, self._started),
            **dict.fromkeys((*_USES_A_SOCKET, *_ASKS_THE_NETWORK), self._used_the_network),
        }

    def absolute(self, path: Any) -> str:
        """Return a path in full. An open file's number gives nothing."""
        if isinstance(path, int):
            return ""
        text = fsdecode("." if path is None else path)
        return normpath(text if isabs(text) else join(getcwd(), text))

    def in_tree(self, path: str) -> str | None:
        """Return a path from the root of the copy, or None for one that lies elsewhere."""
        if not (path + os.sep).startswith(self.copy):
            return None
        return path[len(self.copy) :].replace(os.sep, "/")

    def stamp(self, path: str) -> str:
        """Return a text that changes when a file or a folder that Git does not know of changes."""
        try:
            if path.startswith(self._around_the_copy):
                # It is made anew for each run, so its times tell nothing.
                with _open(path, "rb") as file:
                    return source_hash(file.read()).hex()
            status = stat(path)
        except (OSError, ValueError):
            return "unreadable"
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def was_made_for_this_run(self, path: str) -> bool:
        try:
            return bool(stat(path).st_ctime_ns >= self._copied_at)
        except (OSError, ValueError):
            return False

    def note_read(self, usage: Usage, path: str) -> None:
        if not path or _CACHE.search(path):
            return
        writer = self._writers.get(path)
        if writer is not None and writer is not usage and writer.is_test:
            writer.writes.add(EVERYTHING)
        relative = self.in_tree(path)
        if relative is not None:
            usage.read.add(relative)
            if relative.startswith(".git/"):
                usage.untraceable = "reads Git's own files"
        if writer is not None or path in usage.stamps:
            return
        if path.startswith(self._around_the_copy):
            if self.was_made_for_this_run(path):
                usage.stamps[path] = self.stamp(path)
        elif self._is_outside(path):
            usage.stamps[path] = self.stamp(path)

    def _is_outside(self, path: str) -> bool:
        return not (path + os.sep).startswith((self._around_the_copy, self._tmp, *self._left_alone))

    def _note_write(self, usage: Usage, path: str) -> None:
        if not path or _CACHE.search(path):
            return
        folder = dirname(path)
        if path.startswith(self._around_the_copy):
            self._existed.setdefault(path, _exists(path))
        elif path.startswith(self._tmp):
            is_shared = self._writers.get(folder, usage) is not usage
            if is_shared and not _ROOT_OF_PYTESTS_FOLDERS.fullmatch(basename(folder)):
                self._existed.setdefault(path, _exists(path))
        elif not self._is_outside(path):
            return
        elif usage.is_test:
            usage.untraceable = "writes outside the copy"
        self._writers[path] = usage

    def has_left_changes(self) -> bool:
        """Return whether files that other tests can see differ from the last call. Those that came and went do not."""
        existed, self._existed = self._existed, {}
        return any(was_there or _exists(path) for path, was_there in existed.items())

    def has_open_connections(self) -> bool:
        return any(socket.fileno() >= 0 for socket in self._sockets)

    def _opened(self, usage: Usage, _event: str, arguments: tuple[Any, ...]) -> None:
        name, _, flags = arguments
        path = self.absolute(name)
        if not usage.is_test and _module_that_asked().startswith("coverage."):
            return  # Its report reads every source, after the tests.
        if not flags & (os.O_WRONLY | os.O_EXCL):
            self.note_read(usage, path)
        if flags & _WRITES:
            self._note_write(usage, path)

    def _changed(self, usage: Usage, event: str, arguments: tuple[Any, ...]) -> None:
        for position in _CHANGES_A_PATH[event]:
            path = self.absolute(arguments[position])
            # `makedirs` tries to make the folders that are there already.
            if event != "os.mkdir" or not _exists(path):
                self._note_write(usage, path)

    def _listed(self, usage: Usage, _event: str, arguments: tuple[Any, ...]) -> None:
        path = self.absolute(arguments[0])
        if not path or _LOOKS_FOR_MODULES.match(_module_that_asked()):
            return
        relative = self.in_tree(path)
        if relative is not None:
            usage.listed.add(relative)
        elif self._is_outside(path):
            usage.stamps[path] = self.stamp(path)

    def _connected_to_sqlite(self, usage: Usage, _event: str, arguments: tuple[Any, ...]) -> None:
        name = fsdecode(arguments[0])
        if not name or ":memory:" in name or "mode=memory" in name or _CACHE.search(name):
            return
        # SQLite reads and writes by itself, for as long as the connection lasts.
        usage.untraceable = "opens a database file"
        if not self.absolute(name).startswith(self._tmp):
            usage.writes.add(EVERYTHING)

    def _loaded_native(self, usage: Usage, path: Any) -> None:
        # The event of an import has a path only for a compiled module.
        if not isinstance(path, (str, bytes, os.PathLike)) or os.sep not in fsdecode(path):
            return
        library = self.absolute(path)
        if library.startswith(self._around_the_copy):
            usage.untraceable = "loads the project's native code"
        else:
            self.note_read(usage, library)

    def _started(self, usage: Usage, event: str, arguments: tuple[Any, ...]) -> None:
        program = arguments[0] if event in ("subprocess.Popen", "os.posix_spawn") else ""
        if basename(fsdecode(program or "")) not in _HARMLESS_PROGRAMS:
            usage.untraceable = "starts a process"

    def _used_the_network(self, usage: Usage, event: str, arguments: tuple[Any, ...]) -> None:
        usage.untraceable = "uses the network"
        if event in _USES_A_SOCKET and hasattr(arguments[0], "__weakref__"):
            self._sockets.add(arguments[0])


def _exists(path: str) -> bool:
    try:
        lstat(path)
    except (OSError, ValueError):
        return False
    return True


def _module_that_asked() -> str:
    frame: Any = sys._getframe()
    while frame is not None:
        name = str(frame.f_globals.get("__name__"))
        if not _ONLY_HANDS_ON.match(name):
            return name
        frame = frame.f_back
    return ""
