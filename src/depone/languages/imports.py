"""What a language must tell about imports, so that Depone can see whether they would work in a fresh clone."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Import:
    """One imported module, spelt as in the code. `members` are the names taken from it.

    It `is_optional` if the code goes on without it, or needs it only for its types.
    """

    module: str
    line: int
    members: tuple[str, ...] = ()
    is_optional: bool = False


class Project(Protocol):
    """The tree that is checked, and the checkout around it."""

    @property
    def paths(self) -> Collection[str]:
        """The paths of the tree's files."""

    @property
    def stems(self) -> Collection[str]:
        """The names of the tree's folders, and those of its files up to the first dot."""

    def text(self, path: str) -> str:
        """Return the text of one of the tree's files, or nothing if there is none."""

    def files_in(self, folder: str) -> Sequence[str]:
        """Return the paths of the tree's files that lie directly in a folder."""

    def on_disk(self, pattern: str) -> Sequence[str]:
        """Return the paths in the checkout that match a glob, whether Git knows them or not."""

    def text_on_disk(self, path: str) -> str:
        """Return the text of a file in the checkout."""


class Tree(Project, Protocol):
    """A project in which a file can be found by the end of its path."""

    def ending_with(self, tail: str) -> list[str]:
        """Return the paths whose last folders and name are `tail`."""


class Importer(ABC):
    """One language's way of importing, and of declaring what it imports."""

    # Whether a file is compiled only if another declares it, so that none is public without a user.
    declares_every_file = False
    # Whether the files of a folder form one package, and use each other without an import.
    joins_folders = False
    # Whether a running program can load code by a name in a string.
    loads_by_name = False

    @abstractmethod
    def imports(self, path: str, text: str) -> list[Import]:
        """Return a file's imports."""

    @abstractmethod
    def package_of(self, imported: Import) -> str:
        """Return the outside package that an import would need, or nothing if it is built in or relative."""

    @abstractmethod
    def manifest_lacking(self, imported: Import, path: str, project: Project) -> str | None:
        """Return the manifest that should declare the package of an import in the file `path`, and does not."""

    @abstractmethod
    def files_wanted(self, imported: Import, path: str, project: Project) -> Iterator[list[str]]:
        """Yield, for each of the project's files that an import may load, the paths at which it could lie."""

    def is_built(self, path: str, project: Project) -> bool:
        """Return whether the language's usual build writes a file, although no build file names it."""
        return False

    def files_loaded(self, imported: Import, path: str, tree: Tree) -> list[str]:
        """Return the files of the tree that an import in the file `path` loads."""
        loaded = []
        for candidates in self.files_wanted(imported, path, tree):
            present = [candidate for candidate in candidates if candidate in tree.paths]
            loaded.extend(present[:1])
        return loaded

    def needs(self, user: str, path: str, project: Project) -> bool:
        """Return whether one file would miss another that it loads."""
        return True

    def only_importers(self, path: str, project: Project) -> list[str] | None:
        """Return the files that can import one, or None if any file can."""
        return None

    def is_published(self, path: str, project: Project) -> bool:
        """Return whether a manifest offers a file to the project's users, as a module, command or plug-in."""
        return False

    def is_entry_point(self, path: str, project: Project) -> bool:
        """Return whether a file is used from outside the project, or is where a program starts."""
        return self.is_published(path, project)

    def uses_a_test_library(self, text: str) -> bool:
        """Return whether some code imports a library that only tests have a use for."""
        return False


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a file, the nearest first. The root is the empty string."""
    folders = []
    while path:
        path = posixpath.dirname(path)
        folders.append(path)
    return folders
