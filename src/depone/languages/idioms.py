"""What the heuristics need to know about a language, beyond the shapes of its sketch."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from depone.languages.sketch import Part, Sketch


@dataclass(frozen=True)
class RunnerSign:
    """A word that gives away a question about the test runner or about a mock.

    `word` must match a whole name, member or string. With `beside`, the statement that holds the word, or a value
    that it uses, must also hold a name or string that `beside` matches whole. With `on_owner`, a member counts only
    if what it is a member of has that name: `pytest.exit(…)` does, and `sys.exit(pytest.main())` does not.
    """

    word: re.Pattern[str]
    beside: re.Pattern[str] | None = None
    about_mock: bool = False
    on_owner: bool = False


def sign(word: str, beside: str = "", *, about_mock: bool = False, on_owner: bool = False) -> RunnerSign:
    """Return a sign made from the texts of its patterns."""
    return RunnerSign(re.compile(word), re.compile(beside) if beside else None, about_mock, on_owner)


@dataclass(frozen=True)
class MockedName:
    """A name that a mock supplies in place of a module's, spelt as the test spells both."""

    part: Part
    module: str
    name: str


class Modules(Protocol):
    """Where the real modules can be looked up, without running any of the project's code."""

    def paths_named(self, name: str) -> Sequence[str]:
        """Return the paths of the repository's files that have a file name."""

    def sketch(self, path: str) -> Sketch | None:
        """Return the sketch of one of the repository's files."""

    def installed(self, near: str, patterns: Sequence[str]) -> Mapping[str, bytes] | None:
        """Return the files of an installed package by their paths in it, or None if it is missing or too large.

        The package is the first match of a glob pattern, in the folder of the file `near` or in one above it.
        """

    def ask(self, command: Sequence[str]) -> str:
        """Return what a command prints when it runs outside the project, or nothing if it fails."""


class Idioms(ABC):
    """One language's ways of comparing, asserting, catching and mocking."""

    runner_signs: Sequence[RunnerSign]
    # The methods that assertions call to compare two values, each with the result that lets an assertion pass.
    equality_methods: Mapping[str, str]
    # The values of test libraries that equal anything, as dotted names.
    wildcards: Sequence[str] = ()
    # Whether other folders can use a private name. They cannot where the compiler enforces privacy.
    private_names_can_leak = True

    @abstractmethod
    def sketch(self, path: str, text: str) -> Sketch | None:
        """Return the sketch of a file, or None if it cannot be parsed."""

    @abstractmethod
    def claim(self, part: Part) -> Part | None:
        """Return the condition that a part asserts, or None if it is no assertion."""

    @abstractmethod
    def fails_the_test(self, part: Part) -> bool:
        """Return whether a part fails or skips the test whenever it is reached."""

    def broad_handlers(self, sketch: Sketch) -> Iterable[tuple[Part, str]]:
        """Return the blocks that run after any error at all, each with the name that it has for the error."""
        return [(handler.parts[0], handler.text) for handler in sketch.all("handler") if "broad" in handler.tags]

    def mocked_names(self, test: Sketch) -> Iterable[MockedName]:
        """Return the names that a test's mocks supply. There are none to report where a compiler checks them."""
        return ()

    def lacks(self, mocked: MockedName, test: Sketch, modules: Modules) -> bool:
        """Return whether the real module is sure to lack a mocked name."""
        return False


def built(symbol: str, at: Part, *operands: Part) -> Part:
    """Return an operator that states what the assertion `at` says in other words."""
    return Part("operator", (at.line, at.last_line), operands, symbol)
