"""An assertion that accepts both success and failure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms
from depone.languages.sketch import Part, Sketch, called_name, dotted, statements_of
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added, following, test_around, words_in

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
    for part in sketch.all("assert", "call", "member", "if"):
        claim = idioms.claim(part)
        if claim is not None and _accepts_both(_ways(claim, True, sketch), sketch):
            yield Suspect(sketch, part, claim.spelling(), "has an assertion that accepts both success and failure")
        elif part.kind == "if" and claim is None and _passes_on_either_branch(part, sketch, idioms):
            yield Suspect(sketch, part, part.parts[0].spelling(), "passes whether the code succeeds or fails")
    for attempt in sketch.all("try"):
        if _passes_with_or_without_error(attempt, idioms):
            yield Suspect(
                sketch,
                attempt,
                test_around(sketch, attempt).rpartition("::")[2],
                "passes whether or not an error is raised",
            )


def _ways(condition: Part, holds: bool, sketch: Sketch) -> list[_Accepted]:
    """Return the alternatives, any one of which makes a condition true, or with `holds` unset makes it false."""
    if condition.matches("operator", "not"):
        return _ways(condition.parts[0], not holds, sketch)
    if condition.matches("operator", "or" if holds else "and"):
        return [way for operand in condition.parts for way in _ways(operand, holds, sketch)]
    relation, operands = condition.text, condition.parts
    if condition.kind == "call" and called_name(condition) in ("includes", "has", "Contains") and len(operands) > 1:
        relation, operands = "in", (*operands[0].parts, *operands[1:])[:-3:-1]
    elif condition.kind != "operator":
        return [_Accepted(condition, "true" if holds else "false")]
    if len(operands) != 2 or (not holds and relation not in _OPPOSITES):
        return [_Accepted(condition, "true" if holds else "false")]
    if not holds:
        relation = _OPPOSITES[relation]
    subject, value = operands[0], sketch.value_of(operands[1])
    if relation == "in" and value.kind == "list":
        return [_Accepted(subject, "==", item) for item in value.parts]
    if relation == "matches" and value.matches("other", "regex"):
        choices = re.fullmatch(r"\^?\(?(?:\?:)?(\w+(?:\|\w+)+)\)?\$?", value.parts[0].text)
        words = choices[1].split("|") if choices else []
        return [_Accepted(subject, "==", Part("string", (value.line, value.line), text=word)) for word in words]
    if relation == "==" and subject.kind in ("string", "number", "keyword"):
        subject, value = operands[1], subject
    return [_Accepted(subject, relation, value)]


def _accepts_both(ways: list[_Accepted], sketch: Sketch) -> bool:
    if len(ways) == 1:
        return _spans_all_codes(ways[0], sketch)
    outcomes: dict[str, set[bool | None]] = defaultdict(set)
    stated = set()
    for way in ways:
        subject, outcome = _outcome(way, sketch)
        outcomes[subject].add(outcome)
        stated.add((way.subject.spelling(), way.relation, way.value.spelling() if way.value else ""))
    for subject, relation, value in stated:
        opposite = "false" if relation == "true" else _OPPOSITES.get(relation)
        if (subject, opposite, value) in stated:
            return True
    return any({True, False} <= found for found in outcomes.values())


def _spans_all_codes(way: _Accepted, sketch: Sketch) -> bool:
    """Return whether a bound on a status, such as `< 600`, admits both a success and a server's error."""
    code = _http_code(way.value) if way.value else None
    if code is None or not _words_of(way.subject, sketch) & _CODE_WORDS:
        return False
    return (way.relation == "<" and code > 500) or (way.relation == "<=" and code >= 500)


def _outcome(way: _Accepted, sketch: Sketch) -> tuple[str, bool | None]:
    """Return what an alternative is about, and whether it is a success, a failure, or neither."""
    subject, value = way.subject, way.value
    if way.relation == "in" and subject.kind == "string" and value is not None:
        # This is `"result" in reply or "error" in reply`.
        return value.spelling(), _named_outcome(subject.text, _RESULT_WORDS)
    if way.relation == "true" or (way.relation == "!=" and value is not None and value.matches("keyword", "null")):
        # This is `reply.ok or reply.error`, or in Go `result != nil || err != nil`.
        name = subject.parts[-1].text if subject.kind in ("index", "call") else subject.text
        return "", _named_outcome(name, _RESULT_WORDS)
    if way.relation != "==" or value is None:
        return "", None
    words, code = _words_of(subject, sketch), _http_code(value)
    if code is not None and code >= 200 and (words & _CODE_WORDS or value.kind == "member"):
        return subject.spelling(), code < 400
    if value.kind == "number" and words & _EXIT_WORDS:
        return subject.spelling(), value.text == "0"
    return subject.spelling(), _named_outcome(value.text, _GOOD_WORDS)


def _named_outcome(name: str, good_words: frozenset[str]) -> bool | None:
    words = words_in(name)
    if not words or len(words) > 2:
        return None
    if words[-1] in _BAD_WORDS:
        return False
    return True if words[-1] in good_words else None


def _http_code(value: Part) -> int | None:
    """Return the code that a number, or a name such as `http.StatusOK` or `HTTP_404_NOT_FOUND`, stands for."""
    digits = re.fullmatch(r"(?:HTTP_)?([1-6]\d\d)(?:_\w+)?", value.text)
    if digits:
        return int(digits[1])
    if value.kind == "member" and re.search(r"(?i)http|status|codes", dotted(value)):
        return _HTTP_CODES.get(value.text.replace("_", "").lower().removeprefix("status"))
    return None


def _words_of(subject: Part, sketch: Sketch) -> set[str]:
    return {word for part in (*subject.walk(), *sketch.value_of(subject).walk()) for word in words_in(part.text[:80])}


def _passes_on_either_branch(branch: Part, sketch: Sketch, idioms: Idioms) -> bool:
    """Return whether a test asks how the code fared, and is content with both answers."""
    if not _is_straight_in_a_test(branch) or any(map(idioms.fails_the_test, _unconditional(branch))):
        return False
    ways = _ways(branch.parts[0], True, sketch)
    if len(ways) != 1 or not _comes_from_a_call(ways[0].subject, sketch):
        return False
    if len(branch.parts) > 2:
        # The two branches assert the two outcomes, as in `if status == 200: ... else: assert status == 500`.
        claims = [idioms.claim(statement) for statement in statements_of(branch.parts[2])]
        return any(_accepts_both(ways + _ways(claim, True, sketch), sketch) for claim in claims if claim is not None)
    # The test gives up quietly on a failure, as in `if err != nil { return }`.
    statements = statements_of(branch.parts[1])
    gives_up = bool(statements) and statements[-1].kind == "return" and not statements[-1].parts
    is_checked = any(idioms.claim(part) is not None for part in branch.parts[1].walk())
    return (
        gives_up and not is_checked and _outcome(ways[0], sketch)[1] is False and not _follows_a_check(branch, idioms)
    )


def _unconditional(branch: Part) -> list[Part]:
    return [statement for block in branch.parts[1:] for statement in statements_of(block)]


def _follows_a_check(branch: Part, idioms: Idioms) -> bool:
    return branch.previous is not None and idioms.claim(branch.previous) is not None


def _comes_from_a_call(subject: Part, sketch: Sketch) -> bool:
    return any(part.kind == "call" for part in sketch.trace(subject))


def _is_straight_in_a_test(part: Part) -> bool:
    """Return whether a statement lies in a test's own body, and in no loop, branch or callback."""
    for holder in part.ancestors():
        if holder.kind == "function":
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
    tried = list(attempt.parts[0].walk())
    handled = [part for handler in handlers for part in handler.walk()]
    if any(part.kind == "assign" for handler in handlers for part in statements_of(handler.parts[0])[-1:]):
        # The handler keeps the error for a later assertion.
        return False
    if any(idioms.claim(part) is not None for part in tried):
        return True
    after = following(attempt)
    return after is None and any(idioms.claim(part) is not None for part in handled)
