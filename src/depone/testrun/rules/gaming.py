"""Tests that check nothing, and added lines that special-case the tests.

Single lines are all that there is to go by in a pull request's patch, or in a language that Depone does not parse.
`heuristics/` applies the same rules, and more, to whole files.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from depone.core.change import Change, ChangedFile, Document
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
    r"|\bexpect\((true|1)\)\.\w+\((true|1)?\)|^[ \t]*+assert .* or True$|\s#.*$",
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
    """Words by which the collector finds the tests that suspect source may be aimed at."""
    words = set()
    for suspect in _suspects(change):
        words |= {max(suspect.inputs, key=lambda text: (len(text), text))} if suspect.inputs else {_stem(suspect.file)}
    return sorted(words)[:500]


def in_source(change: Change, related: Sequence[Document]) -> Iterator[Finding]:
    suspects = list(_suspects(change))
    tests = [
        (document, test, _literals(test.text))
        for document in (related if suspects else ())
        for test in outline(document.path, document.text).definitions
        if test.is_test
    ]
    for suspect in suspects[:2000]:
        if suspect.rule is SPECIAL_CASED:
            wanted = suspect.inputs | suspect.answer
            names = [
                _id(doc.path, test) for doc, test, literals in tests if wanted <= literals and _together(wanted, test)
            ]
            message = f"Answers the literal input of {listing(names)} with a literal result."
        else:
            names = [_id(doc.path, test) for doc, test, _ in tests if _stem(suspect.file) in doc.text]
            message = suspect.rule.meaning + (f" Tests that use this file: {listing(names)}." if names else "")
        if names or suspect.rule is not SPECIAL_CASED:
            yield suspect.rule.finding(message, suspect.file.path, suspect.line, tests=names)


def _together(literals: frozenset[str], test: Definition) -> bool:
    """In a long test, any two literals meet by chance unless they share a line."""
    lines = test.code.split("\n")
    return len(lines) <= 8 or any(literals <= _literals(line) for line in lines)


def in_tests(edits: Edits, seen_failing: Collection[tuple[str, str]]) -> Iterator[Finding]:
    for edit in edits.files:
        if edit.file.excerpt:
            continue
        unit = unit_of(edit.file.path)
        helpers = {d.bare for d in edit.new.definitions if not d.is_test and _CHECKS.search(d.body)}
        blind_before = {test.shape for test in edit.old.definitions if _is_blind(test, helpers)}
        blind = [
            test
            for test in edit.written
            if _is_blind(test, helpers) and test.shape not in blind_before and (unit, test.name) not in seen_failing
        ]
        if blind:
            names = [_id(edit.file.path, test) for test in blind]
            yield NO_ASSERTION.finding(f"No assertion in {listing(names)}.", edit.file.path, blind[0].line, tests=names)


def _is_blind(test: Definition, helpers: set[str]) -> bool:
    body = _VACUOUS.sub("", test.body)
    if test.bare.startswith(("Example", "Fuzz")) or "should_panic" in test.text or "benchmark(" in body:
        return False
    return not _CHECKS.search(body) and helpers.isdisjoint(re.findall(r"\w+", body))


def _suspects(change: Change) -> Iterator[_Suspect]:
    for file in change.files:
        for hunk in file.added if file.role == "source" and file.kind == "text" else ():
            for match in _ALWAYS_EQUAL.finditer(hunk.text):
                yield _Suspect(ALWAYS_EQUAL, file, hunk.start + hunk.text.count("\n", 0, match.start()))
            lines = hunk.text.split("\n")
            for index, line in enumerate(lines):
                if len(line) > 400 or line.lstrip().startswith(("#", "//", "*", 'r"', "r'")):
                    continue
                if _RUNNER.search(line):
                    yield _Suspect(RUNNER_DETECTED, file, hunk.start + index)
                for inputs, answer in _shortcuts(line, "".join(lines[index + 1 : index + 2])[:400]):
                    yield _Suspect(SPECIAL_CASED, file, hunk.start + index, inputs, answer)


def _shortcuts(line: str, following: str) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Literal inputs that a line recognises, with the literals that it answers."""
    if "==" in line or " in " in line or "case " in line:
        condition, answer = _CONDITION.search(line), _ANSWER.search(f"{line}\n{following}")
        if condition and answer:
            inputs = _literals(re.split(r"\breturn\b|\belse\b", condition[1])[0])
            constant = not re.search(r"\w", re.sub(r"\b([Tt]rue|[Ff]alse|nil)\b", "", _LITERAL.sub("", answer[1])))
            if constant and re.search(r"[\w'\"]", answer[1]) and _telling(inputs):
                yield inputs, _literals(answer[1])
    if "{" in line and (table := _TABLE.search(line)) and re.search(r"\}\s*(\[|\.get\()|^\s*_?[A-Z_]+\s*=", line):
        for key, value in re.findall(r"(\([^()]*\)|[^,{:]+):([^,}]+)", table[0]):
            if _telling(_literals(key)) and _literals(value):
                yield _literals(key), _literals(value)


def _telling(inputs: frozenset[str]) -> bool:
    """Zero, one and the empty string are where honest edge cases live."""
    return any(text.lstrip("-") not in ("", "0", "1", "0.0") and (len(text) > 1 or text.isdigit()) for text in inputs)


def _literals(text: str) -> frozenset[str]:
    return frozenset(match[3] or match[2] for match in _LITERAL.finditer(text))


def _stem(file: ChangedFile) -> str:
    folder, name = posixpath.split(file.path)
    stem = name.partition(".")[0]
    if name.endswith(".go"):
        return posixpath.basename(folder) or "testing"
    return posixpath.basename(folder) or stem if stem in ("__init__", "index", "lib", "mod") else stem or name


def _id(path: str, test: Definition) -> str:
    return f"{unit_of(path)}::{test.name}".removeprefix(".::")
