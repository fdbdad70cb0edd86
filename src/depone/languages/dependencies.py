"""The interface of a package's dependencies: what a tree asks for, whether that is installed, and how to install it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol


class Manifests(Protocol):
    """The files of one tree."""

    @property
    def paths(self) -> Collection[str]:
        """The path of every file."""

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if there is none."""

    def digest(self, paths: Sequence[str]) -> str:
        """Return a value that changes when one of some files does, or a file in one of some folders."""

    def files_in(self, folder: str) -> Sequence[str]:
        """Return the files that lie directly in a folder."""

    def matching(self, pattern: str, paths: Sequence[str]) -> list[str]:
        """Return the files among some globs that have a line which matches an extended regular expression."""


@dataclass(frozen=True)
class Site:
    """Where packages are installed: in the node_modules of a checkout, and in an interpreter, if there is one."""

    checkout: Path
    python: str = ""

    @property
    def has_an_environment(self) -> bool:
        """Whether the interpreter is that of an environment, and not the system's."""
        prefix = Path(self.python).parent.parent
        return bool(self.python) and any((prefix / name).exists() for name in ("pyvenv.cfg", "conda-meta"))


@dataclass(frozen=True)
class Mismatch:
    """One way in which what is installed differs from what a tree asks for.

    `entry` is the name in the manifest or lock that asks for it. `missing` is the package, if it is not there at all.
    """

    entry: str
    words: str
    missing: str = ""


@dataclass(frozen=True)
class Recipe:
    """The commands that install a tree's dependencies in a fresh clone. They run in the package's home.

    `platform` changes when an install cannot be used again, as with another interpreter.
    """

    manager: str
    steps: tuple[tuple[str, ...], ...]
    env: Mapping[str, str] = field(default_factory=dict)
    platform: str = ""


class Dependencies(ABC):
    """What one tree asks for, for one package. `home` is the folder in which its manager is run.

    Where a method takes `other`, that is the same package on the other side of the change.
    """

    language: str

    def __init__(self, files: Manifests) -> None:
        self.files = files
        self.home = ""
        # The manifests, locks and settings that an install reads.
        self.manifests: list[str] = []
        # The files and folders whose content an install copies, such as a wheel in the repository.
        self.copied: list[str] = []
        # The files of which an installed package does not show whether it has followed them, such as patches.
        self.opaque: list[str] = []

    @property
    @abstractmethod
    def entries(self) -> Mapping[str, Collection[str]]:
        """All that the manifests and the lock say about each package, for comparing only."""

    @abstractmethod
    def mismatches(self, site: Site, other: "Dependencies") -> list[Mismatch]:
        """Return what the tests may load, and is missing or has another version."""

    @abstractmethod
    def leftovers(self, site: Site, other: "Dependencies") -> list[Mismatch]:
        """Return the packages that only `other` asks for, that are installed, and that this tree still uses."""

    @abstractmethod
    def recipe(self, site: Site, other: "Dependencies", env: dict[str, str]) -> Recipe:
        """Return how to install for this tree. `site` is the user's, and shows which optional parts they work with."""

    def altered(self, other: "Dependencies") -> set[str]:
        """Return the packages about which the two sides say different things."""
        names = {*self.entries, *other.entries}
        return {name for name in names if self.entries.get(name) != other.entries.get(name)}

    def unknowable(self, other: "Dependencies") -> list[Mismatch]:
        """Return a mismatch for each opaque file in which the two sides differ."""
        found = []
        for path in sorted({*self.opaque, *other.opaque}):
            if self.files.digest([path]) != other.files.digest([path]):
                found.append(Mismatch(path, f"the installed packages do not show which {path} they follow"))
        return found


def wrong_version(name: str, wanted: str, file: str, installed: str) -> Mismatch:
    return Mismatch(name, f"{file} asks for {name} {wanted}, and {installed} is installed")


def not_installed(name: str, file: str) -> Mismatch:
    return Mismatch(name, f"{file} asks for {name}, which is not installed", missing=name)


def left_over(name: str, user: str) -> Mismatch:
    return Mismatch(name, f"{name} is installed but no longer asked for, and {user} still uses it")
