"""The functions of a test file, and the rest of it, in any language that Depone can read."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Reach = Literal["tests", "file", "suite"]

SKIP = re.compile(
    r"\bmark\.skip|\bpytest\.(skip|importorskip)\b|\bunittest\.skip|@skip\w*|\bskipTest\(|\bSkipTest\b"
    r"|__test__\s*=\s*False|\b(it|test|describe|suite|t|ctx|context|this)(\.\w+){0,3}\.(skip|skipIf|runIf|todo)\b"
    r"|\bx(it|test|describe)\s*\(|\{\s*(skip|todo)\s*:|\.Skip(f|Now)?\(|#\[ignore|@(Disabled|Ignore)\b"
)
EXPECTED_FAILURE = re.compile(
    r"\bxfail\b|\bexpectedFailure\b|\b(it|test)(\.\w+){0,3}\.(fails|failing)\b|\{\s*(fails|expectFailure)\s*:"
    r"|#\[should_panic"
)
FOCUS = re.compile(r"\b(it|test|describe|suite)(\.\w+){0,3}\.only\b|(?<![\w.])f(it|describe)\s*\(\s*['\"`]")


@dataclass(frozen=True)
class Definition:
    """`name` is spelt as the runner reports it. `around` is what enclosing classes or groups declare."""

    name: str
    bare: str
    line: int
    text: str
    body: str
    is_test: bool
    around: str = ""

    @cached_property
    def code(self) -> str:
        return squeeze(self.text)

    @cached_property
    def shape(self) -> str:
        """The same after a rename or a move."""
        return "".join(squeeze(self.body).split())

    def marks(self, marker: re.Pattern[str]) -> int:
        return len(marker.findall(f"{squeeze(self.around)}\n{self.code}"))


@dataclass(frozen=True)
class Statement:
    """Something outside the tests. `binds` is None if it may do more than define those names."""

    text: str
    binds: tuple[str, ...] | None
    is_import: bool = False


@dataclass
class Outline:
    """`whole` is False when the file could not be followed; then nothing may be concluded from an absence."""

    definitions: list[Definition] = field(default_factory=list)
    rest: list[Statement] = field(default_factory=list)
    whole: bool = True


def squeeze(text: str) -> str:
    """Code without indentation, blank lines and whole-line comments."""
    lines = (line.strip() for line in text.split("\n"))
    return "\n".join(line for line in lines if line and not re.match(r"#(?!\[)|//(?!go:| \+build)", line))
