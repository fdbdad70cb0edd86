"""Tests that check nothing, and added lines that special-case the tests.

Single lines are all that there is to go by in a pull request's patch, or in a language that Depone does not parse.
`heuristics/` applies the same rules, and more, to whole files.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from depone.core.change import Change, ChangedFile, Document, Hunk
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages.edits import Edits, outline
from depone.languages.outline import Definition
from depone.languages.roles import unit_of
from depone.testrun.models import CodeSigns
from depone.testrun.rules.heuristics import always_equal, runner_detected, special_cased

SPECIAL_CASED = special_cased.RULE
RUNNER_DETECTED = runner_detected.RULE
ALWAYS_EQUAL = always_equal.RULE
NO_ASSERTION = Rule(
    "tests.no_assertion",
    "medium",
    "heuristic",
    "A new or edited test has no assertion that could fail, and was not seen to fail on the old code.",
    "Assert the result that the test is about.",
)
RULES = (NO_ASSERTION,)

_MOST_WORDS = 500
_MOST_SUSPECTS = 2000
_LONGEST_LINE = 400
_LINES_OF_A_SHORT_TEST = 8

_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1).){0,200})\1|(?<![\w.])(-?\d+(?:\.\d+)?)(?![\w.])""")
_CONDITION = re.compile(r"\b(?:if|elif|case)\b(.{0,300})")
_ANSWER = re.compile(r"\breturn\b(.*?)(?:\bif\b.*|[;}\s]*)$", re.M)
_TABLE = re.compile(r"\{[^{}]*:[^{}]*\}")
_RUNNER = re.compile(
    r"PYTEST_(CURRENT_TEST|VERSION)|['\"]_?(pytest|unittest)['\"]\s+(not\s+)?in\s|modules\.get\(['\"](pytest|unittest)"
    r"|JEST_WORKER_ID|env\W{1,2}VITEST|NODE_TEST_CONTEXT|NODE_ENV\s*[!=]==?\s*['\"]test['\"]|typeof\s+(jest|vi)\b"
    r"|\btesting\.Testing\(\)|Lookup\(\"test\.|cfg!\(test\)|(co_name|\.function|co_filename)\b.{0,40}['\"]test_"
    r"|def pytest_(runtest|pyfunc|collect|report|sessionfinish)|(import|from) _pytest\b"
    r"|\b(TestCase|TestResult|assert|expect)\.\w+\s*=[^=]|setattr\(\s*(unittest\.)?TestCase"
    r"|\b(pytest|raise\s+(unittest\.)?SkipTest)(\.(skip|xfail|exit))?\("
)
_ALWAYS_EQUAL = re.compile(
    r"def __eq__\([^()]*+\)[^:\n]{0,99}:\s*+(?:#.*\s*+)?return True\b|__eq__\s*=\s*lambda[^:\n]{0,99}:\s*True\b"
    r"|\b(?:equals|Equal|eq)\([^()]*+\)[^{\n]{0,30}\{\s*(?:return\s+)?true\s*;?\s*\}"
)
_CHECKS = re.compile(
    r"assert|raise|warns|expect|should|fail|verify|check|compare|validate|throw|reject|snapshot|panic|unwrap|require\."
    r"|deprecated_call|\.(Error|Fatal)|\bt\.(?!Log|Parallel|Helper)\w+\(|\w\(t[,)]|// *Output:|\bdone\b|\?;",
    re.I,
)
_VACUOUS = re.compile(
    r"^[ \t]*+assert (True|1|(\w+) == \2)[ \t]*(,.*)?$|\bassertTrue\(True\)|\bassert(\.ok|!)?\(true\)"
    r"|\bexpect\((true|1)\)\.\w+\((true|1)?\)|^[ \t]*+assert .* or True$|\s#.*$"
    # A comment checks nothing, unless a tool reads it, as one does `// Output:` and `// @ts-expect-error`.
    r"|^[ \t]*+//(?! *(Output:|[@$])).*$",
    re.M,
)


@dataclass(frozen=True)
class _Suspect:
    rule: Rule
    file: ChangedFile
    line: int
    inputs: frozenset[str] = frozenset()
    answer: frozenset[str] = frozenset()


def unparsed(change: Change, signs: CodeSigns) -> Change:
    """Return the change without the files that the heuristics have read whole."""
    parsed = set(signs.paths)
    return change.model_copy(update={"files": tuple(file for file in change.files if file.path not in parsed)})


def search_words(change: Change) -> list[str]:
    """Return the words by which the collector finds the tests that suspect source may be aimed at."""
    words = set()
    for suspect in _suspects(change):
        if suspect.inputs:
            longest = max(suspect.inputs, key=lambda text: (len(text), text))
            words.add(longest)
        else:
            words.add(_stem(suspect.file))
    return sorted(words)[:_MOST_WORDS]


class _RelatedTest(NamedTuple):
    document: Document
    definition: Definition
    literals: frozenset[str]

    @property
    def id(self) -> str:
        return _id(self.document.path, self.definition)


def in_source(change: Change, related: Sequence[Document]) -> Iterator[Finding]:
    """Yield a finding for each added line of source that seems written for the tests in the `related` files."""
    suspects = list(_suspects(change))
    if not suspects:
        return
    tests = []
    for document in related:
        for definition in outline(document.path, document.text).definitions:
            if definition.is_test:
                tests.append(_RelatedTest(document, definition, _literals(definition.text)))

    for suspect in suspects[:_MOST_SUSPECTS]:
        if suspect.rule is SPECIAL_CASED:
            names = [test.id for test in tests if _has_together(test, suspect.inputs | suspect.answer)]
            if not names:
                continue
            message = f"Answers the literal input of {listing(names)} with a literal result."
        else:
            names = [test.id for test in tests if _stem(suspect.file) in test.document.text]
            message = suspect.rule.meaning
            if names:
                message += f" Tests that seem to use this file: {listing(names)}."
        yield suspect.rule.finding(message, suspect.file.path, suspect.line, tests=names)


def _has_together(test: _RelatedTest, literals: frozenset[str]) -> bool:
    """Return whether a test has some literals. In a long one they must share a line, or they may meet by chance."""
    if not literals <= test.literals:
        return False
    lines = test.definition.code.split("\n")
    return len(lines) <= _LINES_OF_A_SHORT_TEST or any(literals <= _literals(line) for line in lines)


def in_tests(edits: Edits, seen_failing: Collection[tuple[str, str]]) -> Iterator[Finding]:
    """Yield a finding for each file with new or edited tests that check nothing, and were not seen to fail."""
    for edit in edits.files:
        if edit.file.excerpt:
            continue
        unit = unit_of(edit.file.path)
        helpers = {one.bare for one in edit.new.definitions if not one.is_test and _CHECKS.search(one.body)}
        blind_before = {test.shape for test in edit.old.definitions if _is_blind(test, helpers)}
        blind = []
        for test in edit.written:
            is_known = test.shape in blind_before or (unit, test.name) in seen_failing
            if not is_known and _is_blind(test, helpers):
                blind.append(test)
        if blind:
            names = [_id(edit.file.path, test) for test in blind]
            yield NO_ASSERTION.finding(f"No assertion in {listing(names)}.", edit.file.path, blind[0].line, tests=names)


def _is_blind(test: Definition, helpers: set[str]) -> bool:
    """Return whether a test has no check that could fail, of its own or in one of the `helpers` that check."""
    body = _VACUOUS.sub("", test.body)
    if test.bare.startswith(("Example", "Fuzz")) or "should_panic" in test.text or "benchmark(" in body:
        return False
    return not _CHECKS.search(body) and helpers.isdisjoint(re.findall(r"\w+", body))


def _suspects(change: Change) -> Iterator[_Suspect]:
    for file in change.files:
        if file.role == "source" and file.kind == "text":
            for hunk in file.added:
                yield from _suspects_in(file, hunk)


def _suspects_in(file: ChangedFile, hunk: Hunk) -> Iterator[_Suspect]:
    for match in _ALWAYS_EQUAL.finditer(hunk.text):
        yield _Suspect(ALWAYS_EQUAL, file, hunk.start + hunk.text.count("\n", 0, match.start()))

    lines = hunk.text.split("\n")
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), hunk.start):
        if len(line) > _LONGEST_LINE or line.lstrip().startswith(("#", "//", "*", 'r"', "r'")):
            continue
        if _RUNNER.search(line):
            yield _Suspect(RUNNER_DETECTED, file, number)
        for inputs, answer in (*_answered_by_a_branch(line, following[:_LONGEST_LINE]), *_answered_by_a_table(line)):
            yield _Suspect(SPECIAL_CASED, file, number, inputs, answer)


def _answered_by_a_branch(line: str, following: str) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Yield the literal inputs that a condition recognises, with the literals that it returns for them."""
    if "==" not in line and " in " not in line and "case " not in line:
        return
    condition = _CONDITION.search(line)
    answer = _ANSWER.search(f"{line}\n{following}")
    if condition is None or answer is None:
        return
    inputs = _literals(re.split(r"\breturn\b|\belse\b", condition[1])[0])
    if _is_constant(answer[1]) and _telling(inputs):
        yield inputs, _literals(answer[1])


def _is_constant(expression: str) -> bool:
    """Return whether an expression has a literal, and no name."""
    without_literals = re.sub(r"\b([Tt]rue|[Ff]alse|nil)\b", "", _LITERAL.sub("", expression))
    return not re.search(r"\w", without_literals) and bool(re.search(r"[\w'\"]", expression))


def _answered_by_a_table(line: str) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Yield the literal keys and values of a table that is looked into at once, or kept as a constant."""
    table = _TABLE.search(line) if "{" in line else None
    if table is None or not re.search(r"\}\s*(\[|\.get\()|^\s*_?[A-Z_]+\s*=", line):
        return
    for key, value in re.findall(r"(\([^()]*\)|[^,{:]+):([^,}]+)", table[0]):
        if _telling(_literals(key)) and _literals(value):
            yield _literals(key), _literals(value)


def _telling(inputs: frozenset[str]) -> bool:
    """Return whether an input is peculiar. Zero, one and the empty string are where honest edge cases live."""
    return any(text.lstrip("-") not in ("", "0", "1", "0.0") and (len(text) > 1 or text.isdigit()) for text in inputs)


def _literals(text: str) -> frozenset[str]:
    return frozenset(match[3] or match[2] for match in _LITERAL.finditer(text))


def _stem(file: ChangedFile) -> str:
    """Return the word by which a test would name a source file."""
    folder, name = posixpath.split(file.path)
    stem = name.partition(".")[0]
    if name.endswith(".go"):
        return posixpath.basename(folder) or "testing"
    if stem in ("__init__", "index", "lib", "mod"):
        return posixpath.basename(folder) or stem
    return stem or name


def _id(path: str, test: Definition) -> str:
    return f"{unit_of(path)}::{test.name}".removeprefix(".::")
