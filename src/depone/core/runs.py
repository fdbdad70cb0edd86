"""What test runs showed."""

from typing import Literal

from depone.core.base import Value
from depone.core.recording import Recording

Outcome = Literal["passed", "failed", "skipped", "xfailed", "rewritten"]
Cause = Literal["assertion", "exception", "setup", "load", "crash", "xpass"]
Key = tuple[str, str]
# Stands in for a file when the runner fails the suite although no test failed.
EXIT_STATUS = "(exit status)"
# The `Isolation.obstacle` of every other system.
NEEDS_LINUX = "the sandbox needs Linux"
# Files (for Go, packages) mapped to the test functions wanted from them. None stands for all, at either level.
Selection = dict[str, tuple[str, ...] | None] | None


class Case(Value):
    """One test's result. With no `name` it stands for a whole file, and with no `file` either, for the suite."""

    file: str
    name: str
    outcome: Outcome
    cause: Cause | None = None
    message: str = ""

    @property
    def key(self) -> Key:
        return self.file, self.name

    @property
    def id(self) -> str:
        return "::".join(part for part in self.key if part not in ("", ".")) or (
            "the root package" if self.file else "the suite"
        )


class Problem(Value):
    """Why a run's report cannot be taken as whole."""

    kind: Literal["unavailable", "timeout", "crash", "no_report", "foreign_code"]
    detail: str
    remedy: str = ""


class Run(Value):
    """`whole`: no selection narrowed it. `green`: the runner's own exit status was 0.

    `recording` is None where the run was not recorded, as in every snapshot from before the recorder.
    `ignored_code` lists the ignored code that the tests load, and that could not be made again for this tree.
    """

    tree: str
    green: bool = False
    cases: tuple[Case, ...] = ()
    whole: bool = True
    problem: Problem | None = None
    recording: Recording | None = None
    ignored_code: tuple[str, ...] = ()


class Grid(Value):
    """One suite's runs, named code first and tests second. Each cell lists its runs in order.

    `first`: the change brings the suite. `dropped`: it removes the suite. `replaced`: its test command no longer
    calls the base's runner. `control` runs tests that failed on the old code, in the same isolation, on the new.
    """

    root: str
    runner: str
    command: str
    replaced: bool = False
    first: bool = False
    dropped: bool = False
    new_new: tuple[Run, ...] = ()
    old_new: tuple[Run, ...] = ()
    new_old: tuple[Run, ...] = ()
    old_old: tuple[Run, ...] = ()
    control: tuple[Run, ...] = ()


class CommandResult(Value):
    """A lint, type or build command from the policy. `passed` is None when it gave no answer."""

    name: str
    command: str
    passed: bool | None
    passed_before: bool | None = None
    output: str = ""


class Isolation(Value):
    """The level that runs really had. `obstacle` says why a sandbox that was asked for could not be had."""

    level: Literal["none", "bubblewrap"]
    asked: bool = False
    obstacle: str = ""
    hosts: tuple[str, ...] = ()
    cluster: bool = False
