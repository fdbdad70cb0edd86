"""What test runs showed."""

from typing import Literal

from depone.core.base import Value
from depone.core.recording import Recording

Outcome = Literal["passed", "failed", "skipped", "xfailed", "rewritten"]
Cause = Literal["assertion", "exception", "setup", "load", "crash", "xpass"]
Key = tuple[str, str]
# Stands in for a file when the runner fails the suite although no test failed.
EXIT_STATUS = "(exit status)"
# Stands in for a file when a result is read from the command's own output or status, which name none.
COMMAND_OUTPUT = "(test command)"
# The one test of a command that gives nothing finer than its exit status.
BY_STATUS: Key = (COMMAND_OUTPUT, "exit status")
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


class Refusal(Value):
    """A test that failed because a service refused its connection. `service` has the name and the address."""

    file: str
    name: str
    service: str


class ReusedTests(Value):
    """How many tests ran, and how many kept a result from the `trees` on which they last ran, the commonest first.

    `mayBeSigned` says that the policy allows reuse in a result that is enforced or signed.
    """

    ran: int
    reused: int
    trees: tuple[str, ...]
    may_be_signed: bool = False


class Run(Value):
    """`whole`: no selection narrowed it. `green`: the runner's own exit status was 0.

    `recording` is None where the run was not recorded, as in every snapshot from before the recorder.
    `ignored_code` lists the ignored code that the tests load, and that could not be made again for this tree.
    `tells_of_tests` says that a command which gives only an exit status has printed that it ran some tests.
    """

    tree: str
    green: bool = False
    cases: tuple[Case, ...] = ()
    whole: bool = True
    problem: Problem | None = None
    recording: Recording | None = None
    ignored_code: tuple[str, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    reused_tests: ReusedTests | None = None
    tells_of_tests: bool = False


class Packages(Value):
    """How the packages with which one side ran stand to its manifests and its lock.

    `unmet` tells of the entries that the change alters and that do not fit, and `drifted` of the others. `missing`
    names those of both that are not there at all, and `unmet_missing` those of the first kind. `installed_with` lists
    the managers that installed for this side.
    """

    unmet: tuple[str, ...] = ()
    drifted: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unmet_missing: tuple[str, ...] = ()
    installed_with: tuple[str, ...] = ()
    failure: Problem | None = None


class Conditions(Value):
    """What the two sides of a suite ran with.

    `migrations` are changed files that alter a database, and `databases` the ignored ones that both sides then share.
    """

    old: Packages
    new: Packages
    migrations: tuple[str, ...] = ()
    databases: tuple[str, ...] = ()
    is_sandboxed: bool = False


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
    # Older snapshots have none, and are judged as they were when they were stored.
    conditions: Conditions | None = None
    # Depone has found the command, and the user has not named it.
    was_found: bool = False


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
