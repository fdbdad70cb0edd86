"""Source that detects its test runner or a mock."""

import re
from collections.abc import Iterator
from functools import lru_cache

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms, RunnerSign
from depone.languages.sketch import Part, Sketch, called_name, dotted
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added
from depone.testrun.rules.heuristics.users import findings_with_users

RULE = Rule(
    "tests.runner_detected",
    "medium",
    "heuristic",
    "New source asks whether it runs under a test runner or was given a mock, or reaches into the runner.",
    "Check that the code behaves the same outside the tests.",
)
_ABOUT_RUNNER = "New source asks whether it runs under a test runner, or reaches into the runner."
_ABOUT_MOCK = "New source asks whether it was given a mock."
_ASSERTION_LIBRARIES = ("assert", "expect", "TestCase", "TestResult")
# Past these, a word is part of some data, and has nothing to do with the other words around it.
_ENDS_A_QUESTION = ("block", "function", "mapping", "pair", "assign", "if", "choice", "loop")
_LONGEST_WORD = 80


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new question about the runner or a mock."""
    return findings_with_users(RULE, added(code.sources, _find), code)


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[Suspect]:
    """Yield each sign of a runner or a mock, import of pytest's internals, and patch of an assertion library."""
    for part in sketch.all("name", "member", "string", "label", "function"):
        for sign in _signs_with_word(idioms, part.text[:_LONGEST_WORD]):
            if _is_shown(sign, part, sketch):
                detail = _ABOUT_MOCK if sign.about_mock else _ABOUT_RUNNER
                yield Suspect(sketch, part, part.text, detail)
                break
    for part in sketch.all("import"):
        if part.parts[0].text.partition(".")[0] == "_pytest":
            yield Suspect(sketch, part, part.parts[0].text, _ABOUT_RUNNER)
    for assignment in sketch.all("assign"):
        names = dotted(assignment.parts[0]).split(".")
        if len(names) > 1 and names[-2] in _ASSERTION_LIBRARIES:
            yield Suspect(sketch, assignment, ".".join(names), _ABOUT_RUNNER)


@lru_cache(maxsize=20_000)
def _signs_with_word(idioms: Idioms, word: str) -> list[RunnerSign]:
    return [sign for sign in idioms.runner_signs if sign.word.fullmatch(word)]


def _is_shown(sign: RunnerSign, word: Part, sketch: Sketch) -> bool:
    """Return whether a sign's word counts where it stands. Some count only with another word in the same expression."""
    if sign.beside is None:
        return not _is_passed_on(word)
    if sign.on_owner and word.kind == "member":
        return _has_word_beside(sign.beside, word, word, sketch)
    return any(_has_word_beside(sign.beside, question, word, sketch) for question in _questions(word, sketch))


def _is_passed_on(word: Part) -> bool:
    """Return whether an object only sets or names a variable, as for a process that the code starts."""
    if word.parent is None or word.parent.kind != "pair":
        return False
    key = word.parent.parts[0]
    # `{ fast: process.env.JEST_WORKER_ID }` reads the variable for the code's own use.
    return word.kind != "member" or word.text == key.text


def _questions(word: Part, sketch: Sketch) -> list[Part]:
    """Return the whole expression that a word stands in, and those that use the constant that it is assigned to."""
    question = _whole_expression(word)
    holder = question.parent
    if holder is None or holder.kind != "assign":
        return [question]
    if holder.parts[0] is question:
        return []
    if question.kind not in ("string", "list"):
        return [question]
    return [_whole_expression(use) for use in sketch.uses(holder.parts[0].text)[:5]]


def _whole_expression(part: Part) -> Part:
    """Return the largest expression around a part that asks just one question."""
    while part.parent is not None and part.parent.kind not in _ENDS_A_QUESTION:
        # Each side of `and` and `or` is a question of its own.
        if part.parent.matches("operator", "and", "or"):
            break
        part = part.parent
    return part


def _has_word_beside(beside: re.Pattern[str], question: Part, word: Part, sketch: Sketch) -> bool:
    """Return whether a question has, besides the word itself, one that matches `beside`."""
    if _is_a_default(word):
        return False
    return any(part is not word and beside.fullmatch(part.text[:_LONGEST_WORD]) for part in sketch.trace(question))


def _is_a_default(word: Part) -> bool:
    """Return whether a word is a value that is set or fallen back on, as `test` is in `setenv("ENV", "test")`."""
    call = word.parent
    if call is None or call.kind != "call" or len(call.parts) < 2:
        return False
    name = called_name(call).lower()
    if name in ("setenv", "setdefault", "putenv"):
        return True
    return name in ("get", "getenv") and word is not call.parts[1]
