"""The functions of a test file, and the rest of it, in any language that Depone can read."""

import re
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Literal

Reach = Literal["tests", "file", "suite"]

# Rust's attributes and Go's build constraints look like comments, and are not.
_COMMENT_LINE = re.compile(r"#(?!\[)|//(?!go:| \+build)")


class Marker(Enum):
    """A way of telling a runner to treat a test differently."""

    SKIP = "skip"
    EXPECTED_FAILURE = "expected failure"
    FOCUS = "focus"


SKIP = Marker.SKIP
EXPECTED_FAILURE = Marker.EXPECTED_FAILURE
FOCUS = Marker.FOCUS


@dataclass(frozen=True)
class Definition:
    """A test, or another function of a test file."""

    # The name as the runner reports it, with enclosing classes or groups, and the name without them.
    name: str
    bare: str
    line: int
    text: str
    body: str
    is_test: bool
    # What the enclosing classes or groups declare.
    around: str = ""
    # One entry for each marker that applies, whether the test carries it or inherits it.
    markers: tuple[Marker, ...] = ()
    # The names of the subtests and table rows that are written out inside it.
    cases: tuple[str, ...] = ()
    # Comments that the runner compares with what the test prints, as Go does for an example.
    expected_output: str = ""
    # Whether other tests in the same process can feel it, as they feel a patch that is never undone.
    is_lasting: bool = False
    # Whether a runner is sure to report it under `name`.
    is_plainly_named: bool = False

    @cached_property
    def code(self) -> str:
        """The text without layout and without the comment lines that mean nothing to the runner."""
        return squeeze(self.text) + self.expected_output

    @cached_property
    def shape(self) -> str:
        """A form of the body that stays the same when the test is renamed or moved."""
        return "".join(squeeze(self.body).split())

    def marks(self, marker: Marker) -> int:
        """Return how many markers of one kind apply."""
        return self.markers.count(marker)


@dataclass(frozen=True)
class Statement:
    """Something in a test file that lies outside its tests."""

    text: str
    # The names that it defines. An empty name stands for what works without being mentioned, such as a hook.
    # None says that it may do anything.
    binds: tuple[str, ...] | None
    is_import: bool = False
    # Whether it defines a function or class that another test file could import.
    is_helper: bool = False
    # Whether tests of other files in the same process can feel it.
    is_lasting: bool = False


@dataclass
class Outline:
    """A test file's parts. `whole` is False after a parse error; then nothing may be concluded from an absence."""

    definitions: list[Definition] = field(default_factory=list)
    rest: list[Statement] = field(default_factory=list)
    whole: bool = True


def squeeze(text: str) -> str:
    """Return code without indentation, blank lines and whole-line comments."""
    lines = (line.strip() for line in text.split("\n"))
    return "\n".join(line for line in lines if line and not _COMMENT_LINE.match(line))


def words_in(text: str) -> set[str]:
    """Return the names and numbers in a piece of code."""
    return set(re.findall(r"\w+", text))
