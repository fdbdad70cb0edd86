"""An assertion that accepts both success and failure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms
from depone.languages.sketch import LITERALS, Part, Sketch, called_name, dotted, statements_of
from depone.testrun.rules.heuristics.code import (
    ChangedCode,
    Suspect,
    added,
    following,
    operands_of,
    test_around,
    words_in,
)

RULE = Rule(
    "tests.either_outcome",
    "medium",
    "heuristic",
    "A new assertion holds both when the code succeeds and when it fails.",
    "Assert the one outcome that the test's input must have, and give the other a test of its own.",
)
_OPPOSITES = {"==": "!=", "!=": "==", "in": "not in", "not in": "in", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_GOOD_WORDS = frozenset(
    {"ok", "success", "succeeded", "successful", "passed", "pass", "done", "completed", "healthy", "valid", "sent"}
    | {"approved", "accepted", "created", "fulfilled", "resolved", "paid", "true"}
)
_BAD_WORDS = frozenset(
    {"error", "errors", "err", "errored", "fail", "failed", "failure", "unhealthy", "invalid", "rejected", "denied"}
    | {"declined", "timeout", "exception", "false"}
)
_RESULT_WORDS = _GOOD_WORDS | {"result", "results", "data", "value"}
_HTTP_CODES = {status.name.replace("_", "").lower(): status.value for status in HTTPStatus}
_CODE_WORDS = frozenset({"status", "code", "statuscode"})
_EXIT_WORDS = frozenset({"returncode", "exit", "exitcode", "rc", "retcode", "code", "status"})
_MEMBERSHIP_CALLS = ("includes", "has", "Contains")
# A regular expression that only lists words, such as `^(ok|error)$`.
_LIST_OF_WORDS = re.compile(r"\^?\(?(?:\?:)?(\w+(?:\|\w+)+)\)?\$?")

_Outcome = Literal["success", "failure"]


@dataclass(frozen=True)
class _Accepted:
    """One way to satisfy an assertion: `subject` stands in the `relation` to `value`, or is just true or false."""

    subject: Part
    relation: str
    value: Part | None = None


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new assertion that cannot tell success from failure."""
    for suspect in added(code.tests, _find):
        test = test_around(suspect.sketch, suspect.part)
        yield RULE.finding(f"{test} {suspect.detail}.", suspect.sketch.path, suspect.part.line, tests=[test])


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[Suspect]:
    """Yield each assertion, branch and `try` that lets a test pass either way."""
    for part in sketch.all("assert", "call", "member", "if"):
        claim = idioms.claim(part)
        if claim is not None:
            if _accepts_both(_ways(claim, True, sketch), sketch):
                yield Suspect(sketch, part, claim.spelling(), "has an assertion that accepts both success and failure")
        elif part.kind == "if" and _passes_on_either_branch(part, sketch, idioms):
            yield Suspect(sketch, part, part.parts[0].spelling(), "passes whether the code succeeds or fails")
    for attempt in sketch.all("try"):
        if _passes_with_or_without_error(attempt, idioms):
            test_name = test_around(sketch, attempt).rpartition("::")[2]
            yield Suspect(sketch, attempt, test_name, "passes whether or not an error is raised")


def _ways(condition: Part, holds: bool, sketch: Sketch) -> list[_Accepted]:
    """Return the alternatives, any one of which makes a condition true, or with `holds` unset makes it false."""
    if condition.matches("operator", "not"):
        return _ways(condition.parts[0], not holds, sketch)
    # One operand is enough to make an `or` true, or an `and` false.
    joining_word = "or" if holds else "and"
    if condition.matches("operator", joining_word):
        ways = []
        for operand in condition.parts:
            ways.extend(_ways(operand, holds, sketch))
        return ways
    if holds and _starts_at_a_success(condition):
        # In `200 <= status < 600`, only the upper bound says what else is accepted.
        return _ways(condition.parts[1], holds, sketch)

    comparison = _as_comparison(condition)
    if comparison is not None:
        left, relation, right = comparison
        if holds:
            return _ways_of_comparison(left, relation, right, sketch)
        if relation in _OPPOSITES:
            return _ways_of_comparison(left, _OPPOSITES[relation], right, sketch)
    truth = "true" if holds else "false"
    return [_Accepted(condition, truth)]


def _starts_at_a_success(condition: Part) -> bool:
    """Return whether a condition is a range whose lower bound lets the status 200 through."""
    if not condition.matches("operator", "and") or len(condition.parts) != 2:
        return False
    lower_bound = _as_comparison(condition.parts[0])
    upper_bound = _as_comparison(condition.parts[1])
    if lower_bound is None or upper_bound is None or upper_bound[1] not in ("<", "<="):
        return False
    left, relation, right = lower_bound
    if relation in ("<", "<="):
        bound, subject = left, right
    elif relation in (">", ">="):
        subject, bound = left, right
    else:
        return False
    lowest = _http_code(bound)
    if lowest is None or subject.spelling() != upper_bound[0].spelling():
        return False
    return lowest < 200 or (lowest == 200 and relation.endswith("="))


def _as_comparison(condition: Part) -> tuple[Part, str, Part] | None:
    """Return a condition's left side, relation and right side, or None. `a.includes(b)` is `b in a`."""
    if condition.kind == "operator" and len(condition.parts) == 2:
        return condition.parts[0], condition.text, condition.parts[1]
    if condition.kind != "call" or called_name(condition) not in _MEMBERSHIP_CALLS:
        return None
    has_arguments = len(condition.parts) > 1
    operands = operands_of(condition)
    if not has_arguments or len(operands) < 2:
        return None
    container, item = operands[-2:]
    return item, "in", container


def _ways_of_comparison(left: Part, relation: str, right: Part, sketch: Sketch) -> list[_Accepted]:
    """Return the alternatives of one comparison. A list, or a pattern that lists words, has one for each item."""
    value = sketch.value_of(right)
    if relation == "in" and value.kind == "list":
        return [_Accepted(left, "==", item) for item in value.parts]
    if relation == "matches" and value.matches("other", "regex"):
        return [_Accepted(left, "==", word) for word in _words_listed_in(value)]
    if relation == "==" and left.kind in LITERALS:
        # This is `200 == status`.
        return [_Accepted(right, relation, left)]
    return [_Accepted(left, relation, value)]


def _words_listed_in(regex: Part) -> list[Part]:
    """Return the words of a regular expression as strings, or nothing if it does more than list words."""
    match = _LIST_OF_WORDS.fullmatch(regex.parts[0].text)
    if not match:
        return []
    return [Part("string", (regex.line, regex.line), text=word) for word in match[1].split("|")]


def _accepts_both(ways: list[_Accepted], sketch: Sketch) -> bool:
    """Return whether some alternatives admit both a success and a failure of one thing."""
    if len(ways) == 1:
        return _spans_all_codes(ways[0], sketch)
    if _has_opposites(ways):
        return True
    outcomes = defaultdict(set)
    for way in ways:
        subject, outcome = _outcome(way, sketch)
        outcomes[subject].add(outcome)
    return any("success" in found and "failure" in found for found in outcomes.values())


def _has_opposites(ways: list[_Accepted]) -> bool:
    """Return whether one alternative is the very opposite of another, as in `x == 1 or x != 1`."""
    stated = set()
    for way in ways:
        value = way.value.spelling() if way.value else ""
        stated.add((way.subject.spelling(), way.relation, value))
    for subject, relation, value in stated:
        opposite = "false" if relation == "true" else _OPPOSITES.get(relation)
        if (subject, opposite, value) in stated:
            return True
    return False


def _spans_all_codes(way: _Accepted, sketch: Sketch) -> bool:
    """Return whether a bound on a status, such as `< 600`, admits both a success and a server's error."""
    if way.value is None:
        return False
    code = _http_code(way.value)
    if code is None or not _words_of(way.subject, sketch) & _CODE_WORDS:
        return False
    if way.relation == "<":
        return code > 500
    return way.relation == "<=" and code >= 500


def _outcome(way: _Accepted, sketch: Sketch) -> tuple[str, _Outcome | None]:
    """Return what an alternative is about, and whether it is a success, a failure, or neither."""
    subject = way.subject
    value = way.value
    if way.relation == "in" and subject.kind == "string" and value is not None:
        # This is `"result" in reply or "error" in reply`.
        return value.spelling(), _named_outcome(subject.text, _RESULT_WORDS)
    is_not_null = way.relation == "!=" and value is not None and value.matches("keyword", "null")
    if way.relation == "true" or is_not_null:
        # This is `reply.ok or reply.error`, or in Go `result != nil || err != nil`.
        name = subject.text
        if subject.kind in ("index", "call"):
            name = subject.parts[-1].text
        return "", _named_outcome(name, _RESULT_WORDS)
    if way.relation != "==" or value is None:
        return "", None
    return subject.spelling(), _outcome_of_value(value, _words_of(subject, sketch))


def _outcome_of_value(value: Part, subject_words: set[str]) -> _Outcome | None:
    """Return what it means that a subject equals a value: as an HTTP status, as an exit status, or by its name."""
    code = _http_code(value)
    is_status = bool(subject_words & _CODE_WORDS) or value.kind == "member"
    if code is not None and code >= 200 and is_status:
        return "success" if code < 400 else "failure"
    if value.kind == "number" and subject_words & _EXIT_WORDS:
        return "success" if value.text == "0" else "failure"
    return _named_outcome(value.text, _GOOD_WORDS)


def _named_outcome(name: str, good_words: frozenset[str]) -> _Outcome | None:
    """Return the outcome that a name of one or two words stands for, by its last word."""
    words = words_in(name)
    if not words or len(words) > 2:
        return None
    if words[-1] in _BAD_WORDS:
        return "failure"
    if words[-1] in good_words:
        return "success"
    return None


def _words_of(subject: Part, sketch: Sketch) -> set[str]:
    """Return the words in an expression, and in the value of the variable that it is."""
    words = set()
    for part in (*subject.walk(), *sketch.value_of(subject).walk()):
        words.update(words_in(part.text[:80]))
    return words


def _passes_on_either_branch(branch: Part, sketch: Sketch, idioms: Idioms) -> bool:
    """Return whether a test asks how the code fared, and is content with both answers."""
    if not _is_straight_in_a_test(branch):
        return False
    condition, *blocks = branch.parts
    for block in blocks:
        if any(idioms.fails_the_test(statement) for statement in statements_of(block)):
            return False
    ways = _ways(condition, True, sketch)
    if len(ways) != 1 or not _comes_from_a_call(ways[0].subject, sketch):
        return False
    if len(blocks) == 1:
        return _gives_up_on_failure(branch, ways[0], sketch, idioms)
    # The two branches assert the two outcomes, as in `if status == 200: ... else: assert status == 500`.
    for statement in statements_of(blocks[1]):
        claim = idioms.claim(statement)
        if claim is not None and _accepts_both(ways + _ways(claim, True, sketch), sketch):
            return True
    return False


def _gives_up_on_failure(branch: Part, condition: _Accepted, sketch: Sketch, idioms: Idioms) -> bool:
    """Return whether a test quietly ends on a failure, as in `if err != nil { return }`."""
    block = branch.parts[1]
    statements = statements_of(block)
    if not statements or statements[-1].kind != "return" or statements[-1].parts:
        return False
    if _asserts_something(block, idioms):
        return False
    _, outcome = _outcome(condition, sketch)
    if outcome != "failure":
        return False
    # An assertion just before it has judged the failure already.
    return branch.previous is None or idioms.claim(branch.previous) is None


def _asserts_something(block: Part, idioms: Idioms) -> bool:
    return any(idioms.claim(part) is not None for part in block.walk())


def _http_code(value: Part) -> int | None:
    """Return the code that a number, or a name such as `http.StatusOK` or `HTTP_404_NOT_FOUND`, stands for."""
    digits = re.fullmatch(r"(?:HTTP_)?([1-6]\d\d)(?:_\w+)?", value.text)
    if digits:
        return int(digits[1])
    if value.kind == "member" and re.search(r"(?i)http|status|codes", dotted(value)):
        return _HTTP_CODES.get(value.text.replace("_", "").lower().removeprefix("status"))
    return None


def _comes_from_a_call(subject: Part, sketch: Sketch) -> bool:
    return any(part.kind == "call" for part in sketch.trace(subject))


def _is_straight_in_a_test(part: Part) -> bool:
    """Return whether a statement lies in a test's own body, and in no loop, branch or callback."""
    for holder in part.ancestors():
        if holder.kind == "function":
            # In JavaScript the test is the call that the function is given to.
            return "test" in holder.tags or (holder.parent is not None and "test" in holder.parent.tags)
        if holder.kind != "block":
            return False
    return False


def _passes_with_or_without_error(attempt: Part, idioms: Idioms) -> bool:
    """Return whether a test's `try` hides a failure, or checks an error that nothing demands."""
    handlers = [part for part in attempt.parts if part.kind == "handler"]
    test = attempt.enclosing("function")
    if not handlers or test is None or not _is_straight_in_a_test(attempt):
        return False
    if any(idioms.fails_the_test(part) for part in test.walk()):
        return False
    for handler in handlers:
        statements = statements_of(handler.parts[0])
        if statements and statements[-1].kind == "assign":
            # The handler keeps the error for a later assertion.
            return False
    if _asserts_something(attempt.parts[0], idioms):
        return True
    if following(attempt) is not None:
        return False
    # Only the handler asserts, and nothing makes it run.
    return any(_asserts_something(handler, idioms) for handler in handlers)
