"""What the outside scanners reported, and what Depone's own inspection found."""

from dataclasses import dataclass
from typing import Literal

from depone.core.base import Value
from depone.core.change import ChangedFile

Scanner = Literal["checkwash", "kingfisher", "zizmor"]


# Snapshots store the models of this file. FileVersions, which is no model, is not stored.
class Alert(Value):
    """One result of an outside scanner, in that scanner's own terms."""

    rule: str
    path: str
    line: int | None = None
    severity: str = ""
    confidence: str = ""
    message: str = ""
    code: str = ""
    at_base: bool = False
    ignore_comments: tuple[str, ...] = ()


class Scan(Value):
    scanner: Scanner
    state: Literal["done", "absent", "failed"]
    detail: str = ""
    alerts: tuple[Alert, ...] = ()


class UnfinishedOperation(Value):
    """What Git is in the middle of.

    `operation` is the Git command, such as `rebase`. It is None after a conflict for which Git keeps no state but the
    `unmerged` paths, as after `git stash pop` or `git merge --squash`.
    """

    operation: str | None = None
    unmerged: tuple[str, ...] = ()


class ConflictMarker(Value):
    """A line that Git wrote to mark a conflict. It is not `certain` where it could also be a sample."""

    path: str
    line: int
    certain: bool
    on_base: bool = False


class Loosening(Value):
    """How one file of a change makes one checker ask for less."""

    path: str
    line: int | None = None
    checker: str
    how: tuple[str, ...]


class MissingImport(Value):
    """A new import that would fail in a fresh clone. `missing` is the undeclared package or the ignored file."""

    path: str
    line: int
    missing: str
    # The manifest that should declare the package, or the place of the pattern that ignores the file.
    decided_by: str


class Inspection(Value):
    """What was found in whole files and in the repository around a change. Snapshots store it in place of those texts.

    A snapshot from a release that made no inspection has the empty one, and so is judged as it was.
    """

    unfinished: UnfinishedOperation | None = None
    conflict_markers: tuple[ConflictMarker, ...] = ()
    loosenings: tuple[Loosening, ...] = ()
    undeclared_packages: tuple[MissingImport, ...] = ()
    ignored_files: tuple[MissingImport, ...] = ()


@dataclass(frozen=True)
class FileVersions:
    """A changed file with its whole texts. The side on which it does not exist is None."""

    file: ChangedFile
    old: str | None
    new: str | None

    @property
    def old_path(self) -> str:
        return self.file.old_path or self.file.path
