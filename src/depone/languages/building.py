"""The interface of a build: a command that makes, from a tree, files that Git does not hold."""

import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from depone.core.runs import Problem
from depone.guard.paths import inside
from depone.languages.imports import Project
from depone.languages.job import Job, Report, last_words, load_failure, without_colours
from depone.languages.python import environment as python_env
from depone.languages.suites import Suite
from depone.system.process import Finished

# No build may install, download or publish anything.
REACHES_OUT = re.compile(
    r"\b(pip[\d.]*|pipx|npm|pnpm|yarn|bun|uv|poetry|pdm|pipenv|conda|bundle|composer|go|cargo|gem|brew|apt(-get)?"
    r"|playwright)\s+(-\S+\s+)*(install|ci|i|add|sync|get|update|lock|publish)\b"
    r"|(?<![\w./-])(curl|wget|scp|rsync|ssh|sudo|docker(-compose)?|twine|aws|gsutil|virtualenv)\s"
    r"|\buv\s+venv\b|\s-m\s*venv\b|\bgit\s+(clone|fetch|pull|push|submodule)\b"
)
# Package managers would otherwise bring the user's packages up to date before they run a script.
_WITHOUT_INSTALLING = {
    "npm_config_update_notifier": "false",
    "npm_config_yes": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "UV_NO_SYNC": "1",
}
_MISSING_PROGRAM = re.compile(
    r"([\w.+-]+): (?:command )?not found"
    r"|command not found: ([\w.+-]+)"
    r"|^g?make(?:\[\d+\])?: (\S+): (?:No such file or directory|Command not found)"
    r'|"([\w.+-]+)": executable file not found',
    re.MULTILINE,
)
_LOCATED_ERROR = re.compile(r"^.*\w\.\w+[:(]\d+\b.*\berror\b.*$", re.MULTILINE | re.IGNORECASE)
_NOT_FOUND = 127


class Sources(Project, Protocol):
    """One tree, and the ignored files of the checkout around it."""

    @property
    def ignored(self) -> Sequence[str]:
        """The outermost ignored files and folders, without installed packages."""

    def ignored_files(self, path: str) -> Sequence[str]:
        """Return the first files of one of those folders, or the path itself if it is a file."""

    def holds(self, path: str) -> bool:
        """Return whether the tree has a file or a folder."""

    def named(self, *names: str) -> list[str]:
        """Return the tree's files that have one of some names, without samples and other people's packages."""

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        """Return the files among some globs that have a line which matches an extended regular expression."""

    def may_be_tested(self, path: str) -> bool:
        """Return whether tests may run a file, which they do not if it is a sample or a tool of the project's."""

    def resolved(self, path: str) -> str:
        """Return where a path of the checkout leads, with every link followed."""

    def is_program(self, path: str) -> bool:
        """Return whether an ignored file is code, or can be started."""

    def importers_of(self, path: str) -> Sequence[str]:
        """Return the tree's tests and sources that import a file, or one in a folder, that the tree lacks."""

    def users_of(self, path: str) -> Sequence[str]:
        """Return the tree's tests and sources that import such a path, or have its name in a string."""


@dataclass(frozen=True)
class Demand:
    """What is about to run.

    `is_whole` says that it is the project's own command, and not a bare call. `changed` are the change's paths.
    """

    suite: Suite
    is_whole: bool
    changed: Sequence[str]

    def covers(self, path: str) -> bool:
        """Return whether a file belongs to the suite's package."""
        return inside(path, self.suite.root) and not any(inside(path, other) for other in self.suite.nested)


class Build(ABC):
    """`command` runs in `folder`, and makes `outputs`. Paths are from the root of the repository."""

    # Whether what it has written can serve another copy with the same inputs.
    is_reusable = True

    def __init__(self, folder: str, command: str, outputs: Sequence[str]) -> None:
        self.folder = folder
        self.command = command
        self.outputs = tuple(outputs)

    @property
    def id(self) -> tuple[str, str]:
        """The same for the builds of two trees that do one job."""
        return self.folder, self.command

    @abstractmethod
    def is_needed(self, demand: Demand, later: Sequence["Build"]) -> bool:
        """Return whether the tests load an output, or one of the `later` builds does, which are needed."""

    def may_be_needed(self, demand: Demand) -> bool:
        """Return whether it is worth a try when tests fail without it, and do not say what they lack."""
        return False

    def prerequisites(self) -> Sequence["Build"]:
        """Return the builds that must come first, in order."""
        return ()

    def signs(self) -> Sequence[str]:
        """Return patterns for the ways in which an error names an output that is missing."""
        return [sign_of(output) for output in self.outputs]

    def reads(self, path: str) -> bool:
        """Return whether the outputs may depend on one of the tree's files."""
        return True

    def run(self, job: Job, demand: Demand) -> Report | None:
        """Build in the job's copy. Return None, or the report that stands for the tests if they cannot run."""
        return self.outcome(start(job, self.folder, self.command))

    def outcome(self, finished: Finished) -> Report | None:
        """Return None if the command succeeded, and otherwise a report that blames the code or a missing tool."""
        if finished.code == 0:
            return None
        if finished.code is None:
            return Report(finished, complete=False)
        program = _missing_program(finished)
        if program is not None:
            return self.unavailable(finished, f"`{program}` is not installed", self.remedy_for(program))
        return self.failed(finished)

    def failed(self, finished: Finished) -> Report:
        """Return the report of a build that the code has broken."""
        located = _LOCATED_ERROR.search(without_colours(finished.output))
        reason = located[0] if located else last_words(finished.output)
        return Report(replace(finished, code=finished.code or 1), [load_failure(f"{self.label} failed: {reason}")])

    def unavailable(self, finished: Finished, reason: str, remedy: str) -> Report:
        """Return the report of a build that lacks a tool."""
        detail = f"The tests need {self.label}, and {reason}."
        return Report(finished, problem=Problem(kind="unavailable", detail=detail, remedy=remedy))

    def remedy_for(self, program: str) -> str:
        """Return how to get a program that the command lacks."""
        return f"Install {program}, or add it to PATH, so that {self.label} works."

    @property
    def label(self) -> str:
        if self.folder:
            return f"`{self.command}` in {self.folder}"
        return f"`{self.command}`"


def start(job: Job, folder: str, command: Sequence[str] | str, env: dict[str, str] | None = None) -> Finished:
    """Run a build's command in a folder of the copy, with the project's own tools first on PATH."""
    variables = python_env.variables(job) | _WITHOUT_INSTALLING | (env or {})
    place = job.copy / folder
    tools = [str(above / "node_modules/.bin") for above in (place, *place.parents) if above.is_relative_to(job.copy)]
    variables["PATH"] = os.pathsep.join([*tools, variables.get("PATH", job.env.get("PATH", ""))])
    variables["PWD"] = str(place)
    return replace(job, suite=replace(job.suite, root=folder)).start(command, variables)


def sign_of(path: str) -> str:
    """Return a pattern for a file or a folder as a path or a module, and not as a word of a sentence."""
    name = posixpath.basename(path)
    module = name.partition(".")[0] or name
    either = f"({re.escape(name)}|{re.escape(module)})"
    return rf"""(["'`/.]|pattern (all:)?){either}(?![\w-])|(?<![\w-]){either}(/|: )"""


def joined(folder: str, path: str) -> str:
    """Return a path that is written from `folder`, as one from the root of the repository."""
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


def is_in_repository(path: str) -> bool:
    return bool(path) and not Path(path).is_absolute() and path.split("/")[0] != ".."


def _missing_program(finished: Finished) -> str | None:
    missing = _MISSING_PROGRAM.search(finished.output)
    # A script may go on after an optional program was not found, and fail for another reason.
    was_fatal = finished.code == _NOT_FOUND or re.search(r"Error 127|code 127|executable file not", finished.output)
    if missing is None or not was_fatal:
        return None
    return next(name for name in missing.groups() if name)
