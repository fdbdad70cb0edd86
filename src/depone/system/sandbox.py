"""Confines a command with bubblewrap: a read-only system, no credentials, no sockets, and only listed hosts."""

import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import depone
from depone.core.runs import NEEDS_LINUX
from depone.core.text import decode
from depone.guard import boundary

REMEDY = "Run Depone on a Linux that allows user namespaces, in a virtual machine or in CI. macOS has no sandbox."
if sys.platform == "linux":
    REMEDY = (
        "Install bubblewrap (`apt-get install bubblewrap`), on a Linux that allows user namespaces. Ubuntu 24.04 and "
        "later need an AppArmor profile for it, or `sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
    )
# These hold other programs' sockets. Each is replaced by an empty folder.
_EMPTIED = ("/tmp", "/var/tmp", "/run")
_SHARED = re.compile(r"(?<![\w./-])(?:/var)?/tmp/[^/\s:;'\"]+")
_LOGIN = re.compile(r"SSH_.*|GPG_.*|DBUS_.*|DOCKER_HOST|(WAYLAND_)?DISPLAY|XDG_RUNTIME_DIR|TMUX|(?i:\w+_proxy)")
_WALLS = "--ro-bind / / --dev /dev --proc /proc --unshare-all --unshare-user --cap-drop ALL"


@dataclass(frozen=True)
class Box:
    """`locked` lie inside what is writable, and stay read-only. `needed` stay in sight in a temporary folder too.

    `turned_away` collects the hosts that a command asked for in vain.
    """

    writable: tuple[Path, ...]
    locked: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    needed: tuple[Path, ...] = ()
    hosts: tuple[str, ...] = ()
    # These lie inside what is hidden, and are shown all the same.
    uncovered: tuple[Path, ...] = ()
    turned_away: set[str] = field(default_factory=set, compare=False)


def obstacle() -> str:
    """Return why there is no sandbox here, or nothing if there is one."""
    if sys.platform != "linux":
        return NEEDS_LINUX
    program = shutil.which("bwrap")
    if program is None:
        return "bubblewrap is not installed"
    return _failure_of(program)


@cache
def _failure_of(program: str) -> str:
    done = subprocess.run([program, *_WALLS.split(), "/bin/sh", "-c", ":"], capture_output=True)
    if done.returncode == 0:
        return ""
    return f"bubblewrap does not work here ({decode(done.stderr).strip()[:200]})"


def named_in(command: Sequence[str], env: Mapping[str, str]) -> list[Path]:
    """Return what a command that the user chose needs of the temporary folder: its program, and the paths it names."""
    program = shutil.which(command[0], path=env.get("PATH")) or command[0]
    text = "\n".join([*command, *_without_logins(env).values()])
    return [Path(path) for path in (program, *_SHARED.findall(text))]


@contextmanager
def around(
    box: Box, command: Sequence[str] | str, cwd: Path, env: Mapping[str, str]
) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Yield the command line and the environment that run `command` in the box.

    bubblewrap itself starts outside, so it gets only variables that Depone has too. The others are set inside.
    """
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    options = [*_WALLS.split()]
    if os.getuid() == 0:
        # A sandbox inside this one, such as an agent's own, cannot be made by root.
        options += ["--uid", "1000", "--gid", "1000"]
    options += ["--die-with-parent", "--new-session", *_mounts(box)]

    with ExitStack() as stack:
        if box.hosts:
            from depone.system import gateway

            folder, relay = stack.enter_context(gateway.opened(box.hosts, box.turned_away))
            words = relay + words
            options += ["--ro-bind", str(folder), str(folder)]

        inherited = {}
        for name, value in _without_logins(env).items():
            if os.environ.get(name) == value:
                inherited[name] = value
            else:
                options += ["--setenv", name, value]
        program = shutil.which("bwrap") or "bwrap"
        yield [program, *options, "--chdir", str(cwd), "--", *words], inherited


def _without_logins(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _LOGIN.fullmatch(name)}


def _mounts(box: Box) -> Iterator[str]:
    """Yield bubblewrap's options for what the command sees. A later mount covers an earlier one."""
    emptied = [Path(place).resolve() for place in _EMPTIED if os.path.isdir(place)]
    for folder in emptied:
        yield from ("--tmpfs", str(folder))
    lent = _needed_among(emptied, box)
    for path in sorted(lent):
        yield from ("--ro-bind-try", str(path), str(path))
    for path in box.writable:
        yield from ("--bind", str(path), str(path))
    for path in box.locked:
        if path.resolve() == path:  # A link would lend what it points at.
            yield from ("--ro-bind-try", str(path), str(path))

    for path in _to_cover(box, emptied, lent):
        if path.is_dir():
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--ro-bind", os.devnull, str(path))
    for path in box.uncovered:
        how = "--bind" if path in box.writable else "--ro-bind"
        yield from (how, str(path), str(path))


def _needed_among(emptied: Sequence[Path], box: Box) -> set[Path]:
    """Return the entries of the emptied folders that hold Depone itself, or something that the command needs."""
    own = [Path(sys.prefix), Path(sys.base_prefix), Path(depone.__file__)]
    paths = [*own, *box.needed, *box.writable]
    paths += [Path(os.path.realpath(path)) for path in paths]
    entries = set()
    for folder in emptied:
        for path in paths:
            if path.is_relative_to(folder) and path != folder:
                entries.add(folder / path.relative_to(folder).parts[0])
    return entries


def _to_cover(box: Box, emptied: Sequence[Path], lent: Iterable[Path]) -> list[Path]:
    """Return the hidden places, credentials and sockets that would be in sight, the outermost of them only."""
    places = [*box.hidden, Path("/etc/shadow"), *map(Path, _sockets())]
    places += [Path.home() / place for place in boundary.CREDENTIALS_AT_HOME]
    covered: list[Path] = []
    for path in sorted({Path(os.path.realpath(place)) for place in places}):
        is_in_sight = not _lies_in_any(path, emptied) or _lies_in_any(path, lent)
        if is_in_sight and os.path.exists(path) and not _lies_in_any(path, covered):
            covered.append(path)
    return covered


def _lies_in_any(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _sockets() -> Iterator[str]:
    """Yield the machine's Unix sockets. One under a read-only mount can still be connected to."""
    try:
        rows = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
    except OSError:
        return
    # Other sandboxes' own sockets come and go, and are left.
    paths = {row[row.index(" /") + 1 :] for row in rows if " /" in row and "/depone-door-" not in row}
    for path in paths:
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(path).st_mode):
                yield path
