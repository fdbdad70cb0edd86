"""What every adapter is given, and what it gives back."""

import glob
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from depone.core import limits
from depone.core.runs import Case, Problem, Selection
from depone.core.text import decode
from depone.languages.javascript.workspace import Built
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.system import process
from depone.system.process import Finished
from depone.system.sandbox import Box


@dataclass(frozen=True)
class Toolchain:
    """The project's own interpreter or compiler. `fingerprint` changes when it or its packages do."""

    program: str
    description: str
    fingerprint: str
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Job:
    suite: Suite
    call: Call
    program: str
    selection: Selection
    copy: Path
    out: Path
    build_cache: Path
    checkouts: Sequence[Path]
    changed: Sequence[str]
    env: dict[str, str]
    seconds: float
    box: Box | None = None
    outdated: Sequence[Built] = ()

    @property
    def folder(self) -> Path:
        return self.copy / self.suite.root

    def args(self) -> list[str]:
        """The call's arguments, with file patterns expanded as a shell would."""
        expanded = []
        for word in self.call.args:
            is_pattern = "*" in word and not word.startswith("-")
            expanded += (is_pattern and sorted(glob.glob(word, root_dir=self.folder, recursive=True))) or [word]
        return expanded

    def relative(self, path: str) -> str:
        return Path(os.path.relpath(self.folder / path, self.copy)).as_posix()

    def start(self, command: Sequence[str] | str, env: dict[str, str], keep: int = limits.OUTPUT_BYTES) -> Finished:
        return process.run(command, cwd=self.folder, env=self.env | env, seconds=self.seconds, keep=keep, box=self.box)


@dataclass
class Report:
    """`complete` says that the runner reached its end and said so."""

    finished: Finished
    cases: list[Case] = field(default_factory=list)
    complete: bool = True
    problem: Problem | None = None

    @classmethod
    def nothing(cls) -> "Report":
        """None of the selected tests exists in this tree."""
        return cls(Finished(0, ""))


@dataclass(frozen=True)
class Adapter:
    toolchain: Callable[[Suite, Sequence[Path], dict[str, str]], Toolchain | Problem]
    run: Callable[[Job], Report]


def read_report(path: Path) -> str:
    """A report's text, or nothing if it is missing or past the limit. A link could lead to what the sandbox hides."""
    readable = path.is_file() and not path.is_symlink() and path.stat().st_size <= limits.REPORT_BYTES
    return decode(path.read_bytes()) if readable else ""


def last_words(output: str) -> str:
    """The line of a runner's output that most likely says what went wrong."""
    lines = [line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", output[-20_000:]).split("\n") if line.strip()]
    telling = [
        line
        for line in lines
        if re.search(r"(?i)error\b|\bfail|not found|no such|fatal", line) and not line.startswith(("at ", "make"))
    ]
    return (telling or lines or ["it printed nothing"])[-1]


def program_on_path(name: str, version: str, suite: Suite, env: dict[str, str]) -> Toolchain | Problem:
    path = shutil.which(name, path=env.get("PATH"))
    if path is None:
        return Problem(
            kind="unavailable", detail=f"`{name}` is not on PATH.", remedy=f"Install {name}, or add it to PATH."
        )
    said = process.run([path, version], cwd=Path(path).parent, env=env, seconds=60).output.strip()
    return Toolchain(path, f"{path} ({said[:60]})", said, suite.calls)
