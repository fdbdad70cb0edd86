"""Copy on write with Linux's overlay file system: a command sees a folder, and what it writes lands elsewhere."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.system import temporary

_LAUNCHER = Path(__file__).with_name("launcher.py")


@dataclass(frozen=True)
class Overlay:
    """Shows the `shown` parts of `source` at `target`, beneath whatever `changes` holds.

    Only a command that is started with the overlay sees it. `private` holds what the kernel needs besides.
    """

    source: Path
    shown: tuple[Path, ...]
    changes: Path
    target: Path
    private: Path

    @property
    def mask(self) -> Path:
        """The folder of marks that hide parts of the source."""
        return self.private / "mask"

    @property
    def work(self) -> Path:
        return self.private / "work"

    def prepare(self, hidden: Iterable[Path] = ()) -> None:
        """Make the overlay's folders. `hidden` are paths below the shown ones that the command must not see."""
        for folder in (self.mask, self.work, self.changes):
            folder.mkdir(parents=True, exist_ok=True)
        for path in (*self._neighbours(), *hidden):
            mark = self.mask / path.relative_to(self.source)
            mark.parent.mkdir(parents=True, exist_ok=True)
            if not mark.exists():
                _make_whiteout(mark)

    def shows(self, path: Path) -> bool:
        """Return whether a path below the target exists in the shown parts of the source."""
        if not path.is_relative_to(self.target):
            return False
        original = self.source / path.relative_to(self.target)
        return any(original.is_relative_to(part) for part in self.shown) and original.exists()

    def _neighbours(self) -> list[Path]:
        """Return everything that lies beside the shown parts, or beside the folders that lead to them."""
        leading: set[Path] = set()
        for part in self.shown:
            leading.update(parent for parent in part.parents if parent.is_relative_to(self.source))
        wanted = leading.union(self.shown)
        neighbours: list[Path] = []
        for folder in leading:
            neighbours.extend(path for path in folder.iterdir() if path not in wanted)
        return neighbours


def launched(command: Sequence[str], overlays: Sequence[Overlay]) -> list[str]:
    """Return the command line that runs `command` behind the launcher, with the overlays mounted."""
    words = [sys.executable, "-I", "-S", str(_LAUNCHER), str(os.getpid())]
    for overlay in overlays:
        words.extend(map(str, (overlay.source, overlay.mask, overlay.changes, overlay.work, overlay.target)))
    return [*words, "--", *command]


def has_launcher() -> bool:
    """Return whether the launcher can run on this system."""
    return sys.platform == "linux" and os.path.exists("/proc/self/environ") and _has_ctypes()


def works(source: Path, scratch: Path) -> bool:
    """Return whether `source` can be shown with its changes kept in `scratch`.

    That depends on the kernel, the user's rights and both file systems, so it is tried.
    """
    if os.environ.get("DEPONE_NO_OVERLAY") or not has_launcher():
        return False
    folder = Path(tempfile.mkdtemp(dir=scratch))
    trial = Overlay(source, (source,), folder / "view", folder / "view", folder)
    try:
        trial.prepare()
        _make_whiteout(folder / "whiteout")
        command = launched(["/bin/sh", "-c", ":"], [trial])
        return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        return False
    finally:
        temporary.remove(folder)


def _has_ctypes() -> bool:
    from importlib.util import find_spec

    return find_spec("_ctypes") is not None  # A Python that was built without libffi lacks it.


def _make_whiteout(path: Path) -> None:
    """Make the device file by which an overlay knows that a name is absent."""
    os.mknod(path, stat.S_IFCHR, 0)
