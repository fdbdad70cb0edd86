"""The inputs and expected results that the tests spell out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from depone.core import limits
from depone.languages.roles import unit_of
from depone.languages.sketch import LITERALS, Part, Sketch, called_name
from depone.testrun.rules.heuristics.code import ChangedCode, module_name, test_around

# Among more literals than this, an input and a result meet by chance.
_MOST_LITERALS = 60
_MOST_EXAMPLES_TRIED = 500


@dataclass(frozen=True)
class Example:
    """The literals of one statement of a test, or of one row of its table, and the functions that they may reach."""

    test: str
    literals: frozenset[str]
    calls: frozenset[str]


class Examples:
    """The examples in the tests of some source files."""

    def __init__(self, code: ChangedCode, sources_by_word: Mapping[str, Sketch]) -> None:
        """Read the tests that hold one of the words, and that name the source file where the word stands."""
        self._by_literal: dict[str, list[Example]] = defaultdict(list)
        for test in _related_tests(code, sources_by_word):
            for example in _examples_in(test):
                for literal in example.literals:
                    self._by_literal[literal].append(example)

    def holding(self, literals: Collection[str]) -> list[Example]:
        """Return the examples that have all of some literals."""
        if not literals:
            return []
        rarest = min((self._by_literal.get(literal, []) for literal in literals), key=len)
        return [example for example in rarest[:_MOST_EXAMPLES_TRIED] if example.literals.issuperset(literals)]


def _related_tests(code: ChangedCode, sources_by_word: Mapping[str, Sketch]) -> Iterator[Sketch]:
    """Yield the tests that hold the most of the words first, up to a limit on their size."""
    sources = set(sources_by_word.values())
    names = {module_name(source.path) for source in sources}
    names |= {part.text for source in sources for part in source.all("function", "class")}
    units = {unit_of(source.path) for source in sources}
    ranked = []
    for document in code.mentioning(sources_by_word, tests=True):
        words = set(re.findall(r"\w+", document.text))
        if unit_of(document.path) in units or not words.isdisjoint(names):
            ranked.append((-len(words & names), -len(words.intersection(sources_by_word)), document.path, document))
    left = limits.RELATED_TEST_CHARACTERS
    for *_, document in sorted(ranked):
        left -= len(document.text)
        if left < 0:
            return
        sketch = code.sketch(document.path)
        if sketch is not None:
            yield sketch


def _examples_in(test: Sketch) -> Iterator[Example]:
    calls_in: dict[Part, frozenset[str]] = {}
    for block in test.all("block"):
        for statement in block.parts:
            if statement.kind == "if":
                # This is how Go asserts.
                yield from _example(test, statement.parts[0])
            elif statement.kind in ("assert", "call", "return", "member") and not statement.tags:
                yield from _example(test, statement)
    for table in test.all("list", "mapping"):
        rows = [row for row in table.parts if row.kind in ("list", "mapping", "pair", "call", *LITERALS)]
        if not rows:
            continue
        # A row reaches whatever its test calls. A table outside any test may serve them all.
        scope = next((holder for holder in table.ancestors() if "test" in holder.tags), test.root)
        if scope not in calls_in:
            calls_in[scope] = _calls(scope.walk())
        for row in rows:
            yield from _example(test, row, calls_in[scope])


def _example(test: Sketch, part: Part, calls: frozenset[str] | None = None) -> Iterator[Example]:
    traced = list(test.trace(part))
    literals = frozenset(piece.text for piece in traced if piece.kind in LITERALS)
    if 0 < len(literals) <= _MOST_LITERALS:
        yield Example(test_around(test, part), literals, calls or _calls(traced))


def _calls(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset(called_name(part) for part in parts if part.kind == "call")
