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
    """Why there is no sandbox here. Empty if there is one."""
    if sys.platform != "linux":
        return NEEDS_LINUX
    program = shutil.which("bwrap")
    return _tried(program) if program else "bubblewrap is not installed"


@cache
def _tried(program: str) -> str:
    done = subprocess.run([program, *_WALLS.split(), "/bin/sh", "-c", ":"], capture_output=True)
    return f"bubblewrap does not work here ({decode(done.stderr).strip()[:200]})" if done.returncode else ""


def named_in(command: Sequence[str], env: Mapping[str, str]) -> list[Path]:
    """What a command that the user chose needs of the temporary folder."""
    program = shutil.which(command[0], path=env.get("PATH")) or command[0]
    values = (value for name, value in env.items() if not _LOGIN.fullmatch(name))
    return [*map(Path, (program, *_SHARED.findall("\n".join([*command, *values]))))]


@contextmanager
def around(
    box: Box, command: Sequence[str] | str, cwd: Path, env: Mapping[str, str]
) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The command line and the environment that run `command` in the box.

    bubblewrap itself starts outside, so it gets only variables that Depone has too. The others are set inside.
    """
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else [*command]
    env = {name: value for name, value in env.items() if not _LOGIN.fullmatch(name)}
    inherited = {name: value for name, value in env.items() if os.environ.get(name) == value}
    settings = [word for name, value in env.items() if name not in inherited for word in ("--setenv", name, value)]
    own = map(Path, (sys.prefix, sys.base_prefix, depone.__file__))
    needed = [form for path in (*own, *box.needed, *box.writable) for form in (str(path), os.path.realpath(path))]
    with ExitStack() as stack:
        doors: list[str] = []
        if box.hosts:
            from depone.system import gateway

            folder, relay = stack.enter_context(gateway.opened(box.hosts, box.turned_away))
            words, doors = [*relay, *words], ["--ro-bind", str(folder), str(folder)]
        # A sandbox inside this one, such as an agent's own, cannot be made by root.
        user = ["--uid", "1000", "--gid", "1000"] * (os.getuid() == 0)
        walls = [shutil.which("bwrap") or "bwrap", *_WALLS.split(), *user, "--die-with-parent", "--new-session"]
        yield [*walls, *_mounts(box, needed), *doors, *settings, "--chdir", str(cwd), "--", *words], inherited


def _mounts(box: Box, needed: Iterable[str]) -> Iterator[str]:
    """A later mount covers an earlier one."""
    emptied = [Path(place).resolve() for place in _EMPTIED if os.path.isdir(place)]
    for folder in emptied:
        yield from ("--tmpfs", str(folder))
    lent = {
        folder / path.relative_to(folder).parts[0]
        for path in map(Path, needed)
        for folder in emptied
        if path.is_relative_to(folder) and path != folder
    }
    for path in sorted(lent):
        yield from ("--ro-bind-try", str(path), str(path))
    for how, paths in (("--bind", box.writable), ("--ro-bind-try", box.locked)):
        for path in paths:
            if path.resolve() == path or how == "--bind":  # A link would lend what it points at.
                yield from (how, str(path), str(path))
    credentials = (Path.home() / place for place in boundary.CREDENTIALS_AT_HOME)
    covered: list[Path] = []
    for path in sorted(
        {
            Path(os.path.realpath(one))
            for one in (*box.hidden, *credentials, Path("/etc/shadow"), *map(Path, _sockets()))
        }
    ):
        in_sight = not any(map(path.is_relative_to, emptied)) or any(map(path.is_relative_to, lent))
        if in_sight and os.path.exists(path) and not any(map(path.is_relative_to, covered)):
            covered.append(path)
            yield from ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))
    for path in box.uncovered:
        how = "--bind" if path in box.writable else "--ro-bind"
        yield from (how, str(path), str(path))


def _sockets() -> Iterator[str]:
    """A socket under a read-only mount can still be connected to. Other sandboxes' own come and go, and are left."""
    with suppress(OSError):
        rows = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        for path in {row[row.index(" /") + 1 :] for row in rows if " /" in row and "/depone-door-" not in row}:
            with suppress(OSError):
                if stat.S_ISSOCK(os.stat(path).st_mode):
                    yield path
