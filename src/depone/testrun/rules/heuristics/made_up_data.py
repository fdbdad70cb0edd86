"""A handler that catches every error, and answers with data that it makes up."""

import re
from collections.abc import Iterator, Sequence

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms
from depone.languages.sketch import LITERALS, Part, Sketch, called_name, dotted, parameters_of, statements_of
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added, following, words_in

RULE = Rule(
    "tests.made_up_data",
    "medium",
    "heuristic",
    "New source catches every error, and answers with fixed data that looks like a real result.",
    "Let the error through, or catch the one that you expect and return something that shows the failure.",
)
_INVENTED = frozenset(
    {"mock", "mocked", "fake", "dummy", "sample", "demo", "stub", "placeholder", "simulated", "canned"}
)
_NOTHING = ("null", "false", "0", "-1", "")
_SHOWS_FAILURE = re.compile(
    r"err(or)?\b|error|fail|invalid|unknown|unavailable|unable|cannot|can't|could ?n.t|\bnot?\b|none|n/a|missing|wrong"
    r"|denied|unauthori|forbidden|offline|\bdown\b|unhealthy|timeout|timed out|unreadable|unsupported|exception|skip"
    r"|^<.*>$|^[\[(].*[\])]$|^\W*$|^0\.0\.0|^[45]\d\d$|^dev|错误|失败|未知",
    re.I,
)


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new handler that makes up its result."""
    for suspect in added(code.sources, _find):
        message = "After any error at all, this gives fixed data in place of the real result."
        yield RULE.finding(message, suspect.sketch.path, suspect.part.line)


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[Suspect]:
    """Yield the first made-up result of each handler that catches every error and raises none."""
    for block, error in idioms.broad_handlers(sketch):
        if block.enclosing("function") is None or block.find("raise"):
            continue
        for statement, values in _results(block):
            if _is_made_up(values, error, block, sketch):
                yield Suspect(sketch, statement, " ".join(value.spelling() for value in values))
                break


def _results(block: Part) -> Iterator[tuple[Part, Sequence[Part]]]:
    """Yield the statements that give a handler's result, each with its values."""
    statements = statements_of(block)
    returns = [statement for statement in statements if statement.kind == "return" and statement.parts]
    if returns:
        yield returns[0], returns[0].parts
        return
    assignments = [statement for statement in statements if statement.kind == "assign"]
    if any(_names_a_failure(assignment) for assignment in assignments):
        return
    for assignment in assignments:
        if _stands_for_the_result(assignment.parts[0], block):
            yield assignment, assignment.parts[1:]
    fallback = _return_after_swallowing(block)
    if fallback is not None:
        yield fallback, fallback.parts


def _return_after_swallowing(block: Part) -> Part | None:
    """Return the `return` behind a `try`, if it runs only when the handler's block has swallowed an error."""
    handler = block.parent
    if handler is None or handler.parent is None or handler.parent.kind != "try":
        return None
    if block.find("return", "assign", "if"):
        return None
    attempt = handler.parent
    tried = statements_of(attempt.parts[0])
    if not tried or tried[-1].kind != "return":
        return None
    after = following(attempt)
    if after is None or after.kind != "return":
        return None
    return after


def _names_a_failure(assignment: Part) -> bool:
    target, value = assignment.parts
    return bool(re.search(r"(?i)err|fail", target.text)) and not value.matches("keyword", "null")


def _stands_for_the_result(target: Part, block: Part) -> bool:
    """Return whether a handler assigns what the failed code would have: the same variable, or a named result."""
    handler = block.parent
    if handler is None or target.kind not in ("name", "member"):
        return False
    if handler.kind == "handler" and handler.parent is not None:
        attempted = handler.parent.parts[0].find("assign")
        return any(dotted(assignment.parts[0]) == dotted(target) for assignment in attempted)
    # In Go, a deferred function that recovers sets a named result of the function around it.
    functions = [holder for holder in block.ancestors() if holder.kind == "function"]
    if len(functions) > 1 and any(name.text == target.text for name in functions[1].parts[-1].walk()):
        return True
    # An `if err != nil` follows the assignment that failed.
    previous = handler.previous
    if previous is None or previous.kind != "assign":
        return False
    return target.text in previous.parts[0].spelling().split()


def _is_made_up(values: Sequence[Part], error: str, block: Part, sketch: Sketch) -> bool:
    """Return whether a handler's result is fixed data that looks real. `error` is the name that it gives the error."""
    function = block.enclosing("function")
    parameters = []
    if function is not None:
        parameters = [name for name in parameters_of(function) if name != error]
    results = _separately(values)
    data: set[str] = set()
    for value in results:
        if _is_named_as_invented(value, sketch):
            return True
        if "default" in words_in(value.text):
            return False
        literals = sketch.constant(value, echoing=parameters)
        if literals is None or _shows_failure(value, sketch):
            return False
        data.update(literal.text for literal in literals if not _is_a_key(literal))
    data.difference_update(_NOTHING)
    if data <= {"1", "2", "true"} and all(sketch.value_of(value).kind in LITERALS for value in results):
        # One and two are also exit codes, and `true` answers questions such as `is_stale`.
        return data == {"true"} and function is not None and _reports_success(function)
    return bool(data)


def _separately(values: Sequence[Part]) -> Sequence[Part]:
    """Return the items of a tuple of results, or else the values themselves."""
    if len(values) == 1 and values[0].kind == "list" and not values[0].text:
        return values[0].parts
    return values


def _is_named_as_invented(value: Part, sketch: Sketch) -> bool:
    """Return whether a value is called something like `mock_data`, or is random."""
    name = called_name(value) if value.kind == "call" else value.text
    if value.kind in ("call", "name", "member") and not _INVENTED.isdisjoint(words_in(name)):
        return True
    calls = [part for part in sketch.value_of(value).walk() if part.kind == "call"]
    return any(re.match(r"(Math\.random|random\.|rand\.)", dotted(call)) for call in calls)


def _shows_failure(value: Part, sketch: Sketch) -> bool:
    """Return whether a value says that something went wrong, in its words or with a field such as `ok: false`."""
    if value.matches("keyword", "false"):
        return True
    return any(_denies_success(part) or _has_word_for_failure(part) for part in sketch.trace(value))


def _denies_success(part: Part) -> bool:
    """Return whether a part is a field such as `ok: false`."""
    if part.kind != "pair":
        return False
    key, content = part.parts
    return content.matches("keyword", "false") and bool(re.search(r"(?i)ok|success|valid|found|avail", key.text))


def _has_word_for_failure(part: Part) -> bool:
    """Return whether a literal or a name speaks of a failure."""
    if part.kind not in ("string", "number", "label", "name") or not part.text:
        return False
    if not _SHOWS_FAILURE.search(part.text[:200]):
        return False
    if part.parent is not None and _is_a_key(part):
        # The field `error: null` says the opposite.
        return part.parent.parts[1].text not in ("null", "false")
    return True


def _is_a_key(part: Part) -> bool:
    return part.parent is not None and part.parent.kind == "pair" and part.parent.parts[0] is part


def _reports_success(function: Part) -> bool:
    """Return whether a function's name says that `true` means it has succeeded."""
    verbs = {"save", "send", "verify", "validate", "valid", "check", "connect", "write", "upload", "charge", "pay"}
    return not verbs.isdisjoint(words_in(function.text))
