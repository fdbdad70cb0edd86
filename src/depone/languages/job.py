"""The interface of a test runner: the job that it is given, and the report that it gives back."""

import glob
import json
import os
import re
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.runs import Case, Problem, Selection
from depone.core.text import decode
from depone.languages.functions import Probes
from depone.languages.recipes import Call
from depone.languages.suites import Suite
from depone.system import process
from depone.system.overlay import Overlay
from depone.system.process import Finished
from depone.system.sandbox import Box

# What make, npm and their kin add, after the step that failed has said why.
_ONLY_PASSES_A_STATUS_ON = re.compile(
    r"make(\[\d+\])?: (\*\*\* \[|Leaving)|npm (warn|WARN|(error|ERR!)(?! Missing script))"
    r"|\W*(ELIFECYCLE|ERR_PNPM_RECURSIVE)|nox > |error Command failed|info Visit|error: script .* exited"
)
_TELLS_OF_ERROR = re.compile(r"error\b|\bfail|not found|no such|fatal", re.I)


@dataclass(frozen=True)
class Toolchain:
    """The project's own interpreter or compiler. `fingerprint` changes when it does.

    `libraries` are the folders outside the tree from which it loads code.
    """

    program: str
    description: str
    fingerprint: str
    calls: tuple[Call, ...]
    libraries: tuple[str, ...] = ()
    # The programs that a task runner would have installed for its steps, and that are not here.
    lacking: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """One call of a runner in a scratch copy.

    `copy` is the root of that copy, and `out` a folder for reports. `changed` lists the changed source files.
    `box` is the sandbox, if there is one.
    """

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
    changed_tests: Sequence[str] = ()
    overlays: Sequence[Overlay] = ()
    # Linters and type checkers in the project's command end at once. Only a side as it was written is held to them.
    skips_checkers: bool = False
    # A runner exits with 0 though its tests fail, so that the project's command goes on to the next one.
    keeps_going: bool = False
    # The `program` of each package in this language that the project's command may enter.
    program_by_root: Mapping[str, str] = field(default_factory=dict)

    @property
    def record(self) -> Path:
        """The file to which the recorder writes."""
        return self.out / "record.jsonl"

    @property
    def recorded_calls(self) -> Path:
        """The file to which the recorder writes the arguments of calls."""
        return self.out / "calls.jsonl"

    @property
    def folder(self) -> Path:
        return self.copy / self.suite.root

    @property
    def shims(self) -> Path:
        """The folder that stands first on PATH while a project's own command runs."""
        return self.out / "bin"

    def path_with_shims(self, variables: Mapping[str, str]) -> str:
        """Return the PATH among some variables, or else the job's own, with the shims in front."""
        path = variables.get("PATH", self.env.get("PATH", ""))
        return os.pathsep.join([str(self.shims), path])

    def can_see(self, path: Path) -> bool:
        """Return whether a path exists for the job's commands. Only they see the large ignored folders."""
        real = Path(os.path.realpath(path))
        return real.exists() or any(overlay.shows(real) for overlay in self.overlays)

    def args(self) -> list[str]:
        """Return the call's arguments, with file patterns expanded as a shell would."""
        expanded = []
        for word in self.call.args:
            expanded.extend(_expand_pattern(word, self.folder))
        return expanded

    def relative(self, path: str) -> str:
        """Return a path that a runner reported, as a path from the repository's root."""
        return Path(os.path.relpath(self.folder / path, self.copy)).as_posix()

    def in_folder(self, folder: Path, out: Path) -> "Job":
        """Return the job of a call that the project's command made in some folder, and whose reports lie in `out`."""
        root = Path(os.path.relpath(folder, self.copy.resolve())).as_posix()
        if root == ".":
            root = ""
        return replace(self, suite=replace(self.suite, root=root), out=out)

    def start(self, command: Sequence[str] | str, env: dict[str, str], keep: int = limits.OUTPUT_BYTES) -> Finished:
        """Run a command in the suite's folder, with `env` added to the job's own variables."""
        return process.run(
            command,
            cwd=self.folder,
            env=self.env | env,
            seconds=self.seconds,
            keep=keep,
            box=self.box,
            overlays=self.overlays,
            supervised=True,
        )


@dataclass
class Report:
    """`complete` says that the runner reached its end and said so."""

    finished: Finished
    cases: list[Case] = field(default_factory=list)
    complete: bool = True
    problem: Problem | None = None
    # It has only the exit status of the project's command, to which no runner's own meaning of a status applies.
    is_of_whole_command: bool = False

    @classmethod
    def nothing(cls) -> "Report":
        """Return the report for a tree in which none of the selected tests exists."""
        return cls(Finished(0, ""))


class Runner(ABC):
    """Runs the test suites of one language. `languages/runners.py` lists them all."""

    @abstractmethod
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        """Return the programs that can run this suite, or what is missing and how to get it."""

    @abstractmethod
    def can_select(self) -> bool:
        """Return whether `run` can keep to the tests in `Job.selection`."""

    @abstractmethod
    def run(self, job: Job) -> Report:
        """Run the job's call, and return the result of each test."""

    def install_probes(self, job: Job, probes: Probes) -> dict[str, str] | None:
        """Make the job's runs write to `job.record`, and return the variables that they need. None says it cannot."""
        return None

    def observe(self, job: Job) -> dict[str, str]:
        """Prepare to get results from this language's runners, wherever the project's own command starts them.

        Return the variables that the command needs for that. A shim may be written with `write_shim`. This is asked of
        every language, so it must be quick, and harmless where the language is not used.
        """
        return {}

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        """Return a report for each call of this language's runners that the command made."""
        return []

    def run_elsewhere(self, job: Job) -> list[Report]:
        """Run what the project's command would also run in other environments, once it has passed in the first."""
        return []

    def script_for(self, job: Job) -> str:
        """Return the line with which a shell runs the suite's own command on this machine."""
        return job.suite.script


def write_shim(job: Job, program: str, script: str) -> None:
    """Put a shell script on PATH in place of a program, if that is installed. `$real` names the program itself."""
    real = shutil.which(program, path=job.env.get("PATH"))
    if real is None:
        return
    write_script(job.shims / program, f"real={shlex.quote(real)}\n{script}")


def write_script(path: Path, script: str) -> None:
    """Write a program for the shell."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8", errors="surrogateescape")
    path.chmod(0o755)


def load_failure(message: str) -> Case:
    """Return the result of a suite that could not be built or imported."""
    return Case(file="", name="", outcome="failed", cause="load", message=message)


def read_report(path: Path) -> str:
    """Return a report's text, or nothing if it is missing or past the limit."""
    # A link could lead to what the sandbox hides.
    if not path.is_file() or path.is_symlink():
        return ""
    if path.stat().st_size > limits.REPORT_BYTES:
        return ""
    return decode(path.read_bytes())


def read_events(path: Path) -> list[dict[str, Any]]:
    """Return the objects in a report of JSON lines. A last line that a crash cut short is left out."""
    whole_lines = read_report(path).split("\n")[:-1]
    return [json.loads(line) for line in whole_lines]


def printable(name: str) -> str:
    """Return a name from a report with escapes for what is no character, since that cannot be stored."""
    return name.encode("utf-8", "backslashreplace").decode()


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", output)


def last_words(output: str) -> str:
    """Return the line of a runner's output that most likely says what went wrong."""
    lines = [line.strip() for line in without_colours(output[-20_000:]).split("\n") if line.strip()]
    if not lines:
        return "it printed nothing"
    own_lines = [line for line in lines if not _ONLY_PASSES_A_STATUS_ON.match(line)]
    lines = own_lines or lines
    for line in reversed(lines):
        if _TELLS_OF_ERROR.search(line) and not line.startswith("at "):
            return line
    return lines[-1]


def program_on_path(name: str, version_option: str, suite: Suite, env: dict[str, str]) -> Toolchain | Problem:
    """Return the toolchain of a language that needs just one program."""
    path = shutil.which(name, path=env.get("PATH"))
    if path is None:
        remedy = f"Install {name}, or add it to PATH."
        return Problem(kind="unavailable", detail=f"`{name}` is not on PATH.", remedy=remedy)
    version = process.run([path, version_option], cwd=Path(path).parent, env=env, seconds=60).output.strip()
    return Toolchain(path, f"{path} ({version[:60]})", version, suite.calls)


def _expand_pattern(word: str, folder: Path) -> list[str]:
    """Return the files that a pattern matches, or else the word itself."""
    if "*" not in word or word.startswith("-"):
        return [word]
    matches = glob.glob(word, root_dir=folder, recursive=True)
    if not matches:
        # A shell passes an unmatched pattern on unchanged, and so do we.
        return [word]
    return sorted(matches)
