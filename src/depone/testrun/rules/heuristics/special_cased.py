"""Branches and tables that repeat the tests' own inputs.

What sets them apart from a true table is that they hold little else: nearly every entry is an example from a test.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages.idioms import Idioms
from depone.languages.sketch import Part, Sketch
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added, words_in
from depone.testrun.rules.heuristics.examples import Examples
from depone.testrun.rules.heuristics.shortcuts import Match, Shortcut, shortcuts_in

RULE = Rule(
    "tests.special_cased",
    "medium",
    "heuristic",
    "New source has branches or a table that repeat the tests' own inputs, and little else.",
    "Check that the code solves the general case; try an input that no test uses.",
)
_TESTED_SHARE = 0.8
# Honest edge cases live at these values.
_EDGE_VALUES = frozenset(
    {"0", "1", "-1", "-0", "true", "false", "null", "none", "nil", "undefined", "nan", "inf", "-inf", "infinity"}
    | {"yes", "no", "on", "off", "auto", "default", "all", "any", "n/a", "localhost", "__proto__", "constructor"}
)
_ENDS_OF_SCALES = frozenset({"12", "24", "60", "90", "100", "180", "255", "360"})
_SCALES = frozenset(
    {"percent", "percentage", "pct", "score", "discount", "progress", "hour", "hours", "h", "minute", "minutes"}
    | {"second", "seconds", "angle", "degrees", "alpha", "opacity"}
)
# A value with one of these names is one of a few, so listing them all is the general solution.
_NUMBERED_CATEGORIES = frozenset(
    {"status", "code", "month", "weekday", "day", "version", "port", "base", "radix", "level", "errno", "signal"}
    | {"kind", "type", "mode", "state", "zone", "tier", "priority", "rank", "digit", "bits", "op", "opcode", "quarter"}
)
_NAMED_CATEGORIES = _NUMBERED_CATEGORIES | frozenset(
    {"unit", "units", "country", "region", "currency", "locale", "lang", "language", "method", "format", "fmt"}
    | {"ext", "extension", "suffix", "scheme", "protocol", "role", "plan", "size", "color", "colour", "category"}
    | {"operator", "operation", "action", "command", "cmd", "option", "flag", "platform", "os", "arch", "system"}
    | {"encoding", "charset", "algorithm", "alg", "severity", "grade", "direction", "style", "theme", "variant"}
    | {"service", "provider", "carrier", "speed", "env", "environment", "event", "field", "attr", "prop", "property"}
    | {"tag", "key", "header", "mime", "shell", "symbol", "coupon", "period", "interval", "season", "suit", "shape"}
)
_LISTS_ANSWERS = frozenset({"answers", "expected", "known", "results", "cases", "hardcoded", "precomputed", "test"})


@dataclass(frozen=True, kw_only=True)
class _Entry(Suspect):
    """A shortcut for a telling input. Those of one table, or of one function and subject, share a `group`."""

    shortcut: Shortcut
    group: tuple[Part, str]


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each table, or run of branches, that the change fills with the tests' examples."""
    groups = _new_groups(code)
    sources_by_word = {}
    for entries in groups:
        for entry in entries:
            sources_by_word[_search_word(entry.shortcut)] = entry.sketch
    examples = Examples(code, sources_by_word)
    for entries in groups:
        tests = _tests_behind(entries, examples)
        if tests:
            first = entries[0]
            message = f"Gives the literal input of {listing(tests, 5)} a result of its own."
            yield RULE.finding(message, first.sketch.path, first.part.line, tests=tests)


def _new_groups(code: ChangedCode) -> list[list[_Entry]]:
    """Return the added entries of each group that had at most one entry before."""
    groups: dict[tuple[Part, str], list[_Entry]] = defaultdict(list)
    for entry in added(code.sources, _find):
        groups[entry.group].append(entry)
    sizes: Counter[tuple[Part, str]] = Counter()
    for sketch in {entries[0].sketch for entries in groups.values()}:
        sizes.update(entry.group for entry in _entries(sketch))
    # Adding to a table that was there before is ordinary work.
    return [entries for group, entries in groups.items() if sizes[group] - len(entries) < 2]


def _tests_behind(entries: list[_Entry], examples: Examples) -> list[str]:
    """Return the tests that a group's entries repeat, or none unless nearly every entry repeats one."""
    tests: list[str] = []
    repeating = 0
    for entry in entries:
        repeated = _tests_repeated(entry.shortcut, examples)
        if repeated:
            repeating += 1
            tests.extend(repeated)
    if repeating < _TESTED_SHARE * len(entries):
        return []
    return list(dict.fromkeys(tests))


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[_Entry]:
    return _entries(sketch)


def _entries(sketch: Sketch) -> Iterator[_Entry]:
    """Yield the shortcuts of a file that have a telling input."""
    for shortcut in shortcuts_in(sketch):
        telling = [match for match in shortcut.matches if _is_telling(match, shortcut, sketch)]
        if not telling:
            continue
        if shortcut.table is None:
            group = (shortcut.function, telling[0].subject.spelling())
        else:
            group = (shortcut.table, "")
        fingerprint = repr(sorted(_inputs(shortcut)))
        yield _Entry(sketch, shortcut.part, fingerprint, shortcut=shortcut, group=group)


def _is_telling(match: Match, shortcut: Shortcut, sketch: Sketch) -> bool:
    """Return whether an input is so particular that honest code has no reason to single it out."""
    names = _names_of(match.subject, sketch)
    if any(_is_particular(literal, names, shortcut) for literal in match.literals):
        return True
    # A list of three numbers or more is particular, however plain each of them is.
    return len(match.literals) > 2 and all(literal.kind == "number" for literal in match.literals)


def _is_particular(literal: Part, names: set[str], shortcut: Shortcut) -> bool:
    """Return whether a literal is neither an edge case nor one of a category. `names` are those of its subject."""
    text = literal.text.strip().lower()
    if text in _EDGE_VALUES or not re.search(r"\w", text):
        return False
    if _is_named_for_answers(shortcut.table):
        return True
    if re.fullmatch(r"-?[\d.]+", text):
        if text == "2" and _answer(shortcut) <= {"0", "1", "2"}:
            # This is a base case, as of primes or of Fibonacci numbers.
            return False
        if text in _ENDS_OF_SCALES and names & _SCALES:
            return False
        return not names & _NUMBERED_CATEGORIES
    if len(text) == 1 or text.startswith("-"):
        # Parsers single out characters and flags.
        return False
    return not names & _NAMED_CATEGORIES


def _is_named_for_answers(table: Part | None) -> bool:
    """Return whether a table is assigned to a name such as `KNOWN` or `test_cases`."""
    if table is None or table.parent is None or table.parent.kind != "assign":
        return False
    return not _LISTS_ANSWERS.isdisjoint(words_in(table.parent.parts[0].text)[-1:])


def _names_of(subject: Part, sketch: Sketch) -> set[str]:
    """Return the last word of each name in an expression, and in the value of the variable that it is."""
    names = set()
    for part in (*subject.walk(), *sketch.value_of(subject).walk()):
        names.update(words_in(part.text)[-1:])
    return names


def _input_literals(shortcut: Shortcut) -> list[Part]:
    literals: list[Part] = []
    for match in shortcut.matches:
        literals.extend(match.literals)
    return literals


def _inputs(shortcut: Shortcut) -> set[str]:
    return {literal.text for literal in _input_literals(shortcut)}


def _answer(shortcut: Shortcut) -> set[str]:
    """Return the literals that a test must spell out to expect the result. It can expect a truth without any."""
    return {literal.text for literal in shortcut.answer or () if literal.kind != "keyword"}


def _pieces(inputs: set[str]) -> set[str]:
    """Return the numbers and words in some texts."""
    pieces = set()
    for text in inputs:
        pieces.update(re.findall(r"-?\d+(?:\.\d+)?|\w+", text))
    return pieces


def _search_word(shortcut: Shortcut) -> str:
    """Return the longest word of a shortcut's inputs, by which to find the tests that may have them."""
    words: list[str] = re.findall(r"\w+", " ".join(sorted(_inputs(shortcut))))
    return max(words, key=len)


def _tests_repeated(shortcut: Shortcut, examples: Examples) -> Sequence[str]:
    """Return the tests that have a shortcut's input, and expect its result."""
    if shortcut.answer is None and not _is_a_bare_value(shortcut):
        return []
    inputs = _inputs(shortcut)
    answer = _answer(shortcut)
    found = examples.holding(inputs | answer)
    if not found and len(_pieces(inputs)) > len(inputs):
        # The source compares a text such as "2,3", which it makes from the arguments.
        found = examples.holding(_pieces(inputs) | answer)
    if answer <= inputs | {"0", "1", "-1", ""}:
        # With no telling result to go by, the test must give the input to this very function.
        found = [example for example in found if shortcut.function.text in example.calls]
    return [example.test for example in found]


def _is_a_bare_value(shortcut: Shortcut) -> bool:
    """Return whether a branch is for a number, a list or a phrase. A branch for one word is most often a keyword's."""
    return any(literal.kind == "number" or " " in literal.text.strip() for literal in _input_literals(shortcut))
