"""A source file as the comparison of behaviour sees it, and what a language must offer for that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from depone.languages.functions import Probe

# A value of the project's, as the probes write it in JSON. `behaviour/rules/values.py` describes the format.
Encoded = Any
Constant = str | int | float
# This stands for the routine's number in the note of its probe. No text of the project's there can hold a NUL.
NUMBER = "\0number"
Style = Literal["function", "method", "constructor", "getter", "setter"]


@dataclass(frozen=True)
class Parameter:
    """`examples` are values that its annotation and its default allow. If it `is_closed`, no others are."""

    name: str
    examples: tuple[Encoded, ...] = ()
    is_optional: bool = False
    is_keyword: bool = False
    is_closed: bool = False


@dataclass(frozen=True)
class Step:
    """A statement, or a branch of an expression. The marked code reports `mark` when it gets there.

    A step `acts_outside` if it may change something that is neither a result nor an argument, such as a global.
    """

    mark: int
    line: int
    essence: str
    constants: tuple[Constant, ...] = ()
    raises: bool = False
    acts_outside: bool = False


@dataclass(frozen=True)
class Routine:
    """A function or method that lies in no other. Its steps take in those of the functions inside it.

    `address` is how a probe finds it, and is empty if none can. `signature` has a text for each parameter. `head` is
    whatever else decides how it is called, such as its decorators. `mentions` are the names that it uses.
    `probe` records the arguments of its calls in a test run.
    """

    name: str
    address: str
    line: int
    style: Style
    is_private: bool
    parameters: tuple[Parameter, ...]
    signature: tuple[str, ...]
    head: str
    steps: tuple[Step, ...]
    mentions: frozenset[str]
    probe: Probe | None = None
    reads_the_clock: bool = False

    @property
    def short_name(self) -> str:
        return self.name.partition(" ")[0].rpartition(".")[2]


@dataclass(frozen=True)
class Outer:
    """A statement outside the functions. It `is_inert` if all that it does is to bind its `names`."""

    line: int
    essence: str
    names: frozenset[str] = frozenset()
    mentions: frozenset[str] = frozenset()
    constants: tuple[Constant, ...] = ()
    is_inert: bool = False
    is_import: bool = False
    is_private: bool = False


@dataclass(frozen=True)
class Listing:
    """One version of a file. `marked` is its text with a mark at each step.

    `probes` are those that the file needs beside the probes of its routines.
    """

    routines: tuple[Routine, ...] = ()
    outer: tuple[Outer, ...] = ()
    marked: str = ""
    probes: tuple[Probe, ...] = ()

    @property
    def mentions(self) -> frozenset[str]:
        parts: list[Routine | Outer] = [*self.routines, *self.outer]
        return frozenset(name for part in parts for name in part.mentions)


@dataclass(frozen=True)
class Expectation:
    """What a test should assert of one call: its result, or else the exception that it raises."""

    path: str
    module: str
    routine: Routine
    call: Encoded
    result: Encoded = None
    raised: str = ""
    is_awaited: bool = False


class Dialect(ABC):
    """Reads and writes one language for the comparison of behaviour. It touches nothing but text."""

    @abstractmethod
    def read(self, path: str, text: str, first_mark: int) -> Listing | None:
        """Return a file's listing, with marks that count up from `first_mark`, or None if it does not parse."""

    @abstractmethod
    def spell(self, value: Encoded) -> str:
        """Return a value as it would be written in the language, as far as it can be."""

    @abstractmethod
    def spell_call(self, routine: Routine, call: Encoded) -> str:
        """Return a call as it would be written in the language."""

    @abstractmethod
    def test_for(self, expected: Expectation, runner: str) -> str:
        """Return a test on one line. All of the expectation's values can be written as code."""


def numbered(names: Sequence[str]) -> list[str]:
    """Return names that are all distinct. The second `f` becomes `f (2)`."""
    seen: dict[str, int] = {}
    distinct = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
