"""What the languages share in reading a package's commands. Each does that in `project.py` of its folder."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, cast

from depone.languages import makefile
from depone.languages.models import Command, Purpose
from depone.languages.registry import from_all

# The files whose text matters. For the others it is enough that they are there.
READ = (*from_all("command_sources"), *makefile.NAMES)
_CUSTOM = "the language's custom"
_PURPOSES: dict[Purpose, str] = {
    "install": r"install|setup|bootstrap|deps",
    "build": r"build|compile",
    "test": r"(unit[:_-]?)?tests?([:_-](unit|all|integration|ci))?|check",
    "lint": r"lint|style|vet|(format|fmt)[:_-]check",
    "typecheck": r"type[:_-]?check|(check|test)[:_-]types?|types|typing|mypy|tsc",
}


class FileTexts(Protocol):
    """The files of a repository, wherever they were read from."""

    def text(self, path: str) -> str:
        """Return a file's text, or an empty string if it was not read."""


@dataclass(frozen=True)
class Folder:
    """One folder of a repository. `paths` are those of all the repository's files."""

    files: FileTexts
    paths: frozenset[str]
    path: str

    def at(self, name: str) -> str:
        return posixpath.join(self.path, name)

    def has(self, name: str) -> bool:
        return self.at(name) in self.paths

    def text(self, name: str) -> str:
        return self.files.text(self.at(name))

    def first(self, *names: str) -> str | None:
        """Return the first of some names that a file in this folder has."""
        for name in names:
            if self.has(name):
                return name
        return None

    def upwards(self) -> Iterator["Folder"]:
        """Yield this folder, and then each one above it."""
        yield self
        if self.path:
            yield from Folder(self.files, self.paths, posixpath.dirname(self.path)).upwards()

    def nearest(self, *names: str) -> str | None:
        """Return the path of the nearest file with one of some names, here or above."""
        for folder in self.upwards():
            name = folder.first(*names)
            if name:
                return folder.at(name)
        return None


def declared(purpose: Purpose, command: str, source: str) -> Command:
    """Return a command that the file `source` declares."""
    return Command(purpose=purpose, command=command, source=source, verified=True)


def customary(**commands: str) -> Iterator[Command]:
    """Yield commands that are only a language's custom. Each is given under its purpose."""
    for purpose, command in commands.items():
        yield Command(purpose=cast(Purpose, purpose), command=command, source=_CUSTOM, verified=False)


def named(names: object, caller: str, source: str) -> Iterator[Command]:
    """Yield a command for each script, target or session whose name says what it is for."""
    if not isinstance(names, dict | list):
        return
    for name in names:
        for purpose, pattern in _PURPOSES.items():
            if re.fullmatch(pattern, name):
                yield declared(purpose, f"{caller} {name}", source)


def make(folder: Folder) -> Iterator[Command]:
    """Yield the commands of a folder's Makefile."""
    name = folder.first(*makefile.NAMES)
    if name is None:
        return
    targets: list[str] = []
    for block in makefile.Makefile(folder.text(name)).blocks:
        if block.recipe:
            targets.extend(block.names)
    yield from named(targets, "make", folder.at(name))
