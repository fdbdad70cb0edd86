"""The inputs and expected results that the tests spell out."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from depone.core import limits
from depone.core.change import Document
from depone.languages.roles import unit_of
from depone.languages.sketch import LITERALS, Part, Sketch, called_name
from depone.testrun.rules.heuristics.code import ChangedCode, module_name, test_around

# Among more literals than this, an input and a result meet by chance.
_MOST_LITERALS = 60
_MOST_EXAMPLES_TRIED = 500
_ROW_KINDS = ("list", "mapping", "pair", "call", *LITERALS)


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
        candidates = [self._by_literal.get(literal, []) for literal in literals]
        rarest = min(candidates, key=len)
        return [example for example in rarest[:_MOST_EXAMPLES_TRIED] if example.literals.issuperset(literals)]


def _related_tests(code: ChangedCode, sources_by_word: Mapping[str, Sketch]) -> Iterator[Sketch]:
    """Yield the tests of the sources, the most closely related first, up to a limit on their size."""
    characters_left = limits.RELATED_TEST_CHARACTERS
    for document in _ranked_tests(code, sources_by_word):
        characters_left -= len(document.text)
        if characters_left < 0:
            return
        sketch = code.sketch(document.path)
        if sketch is not None:
            yield sketch


def _ranked_tests(code: ChangedCode, sources_by_word: Mapping[str, Sketch]) -> list[Document]:
    """Return the test files that name a source or share its package. Those with more names and words come first."""
    names = set()
    units = set()
    for source in set(sources_by_word.values()):
        names.add(module_name(source.path))
        names.update(part.text for part in source.all("function", "class"))
        units.add(unit_of(source.path))
    ranked = []
    for document in code.mentioning(sources_by_word, tests=True):
        words = set(re.findall(r"\w+", document.text))
        names_held = len(words & names)
        if names_held or unit_of(document.path) in units:
            words_held = len(words.intersection(sources_by_word))
            rank = (-names_held, -words_held, document.path)
            ranked.append((rank, document))
    return [document for _, document in sorted(ranked)]


def _examples_in(test: Sketch) -> Iterator[Example]:
    """Yield the examples of a test file: first those of its statements, and then the rows of its tables."""
    for block in test.all("block"):
        for statement in block.parts:
            if statement.kind == "if":
                # This is how Go asserts.
                yield from _example(test, statement.parts[0])
            elif statement.kind in ("assert", "call", "return", "member") and not statement.tags:
                yield from _example(test, statement)
    calls_in: dict[Part, frozenset[str]] = {}
    for table in test.all("list", "mapping"):
        rows = [row for row in table.parts if row.kind in _ROW_KINDS]
        if not rows:
            continue
        scope = _scope_of(table, test)
        if scope not in calls_in:
            calls_in[scope] = _calls(scope.walk())
        for row in rows:
            yield from _example(test, row, calls_in[scope])


def _scope_of(table: Part, test: Sketch) -> Part:
    """Return the code whose calls a table's rows may reach: its test, or the whole file if it lies outside any."""
    for holder in table.ancestors():
        if "test" in holder.tags:
            return holder
    return test.root


def _example(test: Sketch, part: Part, calls: frozenset[str] | None = None) -> Iterator[Example]:
    """Yield the example that a part makes, unless it has no literals or too many. By default its calls are its own."""
    traced = list(test.trace(part))
    literals = frozenset(piece.text for piece in traced if piece.kind in LITERALS)
    if 0 < len(literals) <= _MOST_LITERALS:
        yield Example(test_around(test, part), literals, calls or _calls(traced))


def _calls(parts: Iterable[Part]) -> frozenset[str]:
    return frozenset(called_name(part) for part in parts if part.kind == "call")
