"""What every heuristic works with: the parsed files of a change, and a way to search the rest of the repository."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from depone.core.change import Document
from depone.languages.idioms import Idioms, Modules
from depone.languages.roles import unit_of
from depone.languages.sketch import Part, Sketch


@dataclass(frozen=True)
class Suspect:
    """A place that a heuristic noticed. `fingerprint` stays the same when the code is moved or laid out anew."""

    sketch: Sketch
    part: Part
    fingerprint: str
    detail: str = ""


class Version(Protocol):
    """One changed file, before and after."""

    @property
    def idioms(self) -> Idioms:
        """The file's language."""

    @property
    def old(self) -> Sketch | None:
        """The file as it was. It is parsed only when a rule asks."""

    @property
    def new(self) -> Sketch | None:
        """The file as it is, or None if it was deleted."""


class ChangedCode(Modules, Protocol):
    """The changed files that could be parsed, and the repository as the change leaves it."""

    @property
    def sources(self) -> Sequence[Version]:
        """The product's files."""

    @property
    def tests(self) -> Sequence[Version]:
        """The tests, and the code that supports them."""

    def mentioning(self, words: Collection[str], *, tests: bool) -> Sequence[Document]:
        """Return the files that hold any of the words: those of the tests, or else those of the product."""


S = TypeVar("S", bound=Suspect)


def added(versions: Sequence[Version], find: Callable[[Sketch, Idioms], Iterable[S]]) -> list[S]:
    """Return what `find` notices in the new files, without what it also notices in any of the old ones."""
    suspects: list[S] = []
    # What the old files had, and their own new versions lack.
    removed: Counter[str] = Counter()
    unread = []
    for version in versions:
        found = []
        if version.new:
            found = list(find(version.new, version.idioms))
        if not found:
            unread.append(version)
            continue
        before = _fingerprints(version, find)
        suspects += _without(found, before)
        removed += before
    if not suspects:
        return []
    # What is left may have moved here from another file. Parsing those is put off until it matters.
    for version in unread:
        removed.update(_fingerprints(version, find))
    return _without(suspects, removed)


def _fingerprints(version: Version, find: Callable[[Sketch, Idioms], Iterable[Suspect]]) -> Counter[str]:
    if version.old is None:
        return Counter()
    return Counter(suspect.fingerprint for suspect in find(version.old, version.idioms))


def _without(suspects: Iterable[S], known: Counter[str]) -> list[S]:
    """Return the suspects that `known` does not account for, and use up its counts for the others."""
    left = []
    for suspect in suspects:
        if known[suspect.fingerprint] > 0:
            known[suspect.fingerprint] -= 1
        else:
            left.append(suspect)
    return left


def test_around(sketch: Sketch, part: Part) -> str:
    """Return the id of the test that holds a part, or the path of the file if no test does."""
    holders = [holder for holder in (part, *part.ancestors()) if "test" in holder.tags or "group" in holder.tags]
    if not holders:
        return sketch.path
    # JavaScript declares tests by calls, and its runners join their titles with ">".
    separator = " > " if holders[0].kind == "call" else "::"
    name = separator.join(holder.text for holder in reversed(holders))
    return f"{unit_of(sketch.path)}::{name}".removeprefix(".::")


def module_name(path: str) -> str:
    """Return the word by which a test most likely refers to a source file."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    if unit_of(path) != path:
        # The tests of a Go package name the package. At the root, they all import `testing`.
        return posixpath.basename(folder) or "testing"
    if stem in ("__init__", "index", "lib", "mod") and folder:
        return posixpath.basename(folder)
    return stem or name


def words_in(name: str) -> list[str]:
    """Return the words of a name in any style, in lower case: `statusCode` and `STATUS_CODE` have the same."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def operands_of(call: Part) -> tuple[Part, ...]:
    """Return a call's receiver, if any, and its arguments, so that `a.equals(b)` and `equals(a, b)` are alike."""
    callee, *arguments = call.parts
    return (*callee.parts, *arguments)


def following(statement: Part) -> Part | None:
    """Return the statement after one, in the same block."""
    while statement.parent is not None and statement.parent.kind == "block":
        if statement.next is not None:
            return statement.next
        statement = statement.parent
    return None
