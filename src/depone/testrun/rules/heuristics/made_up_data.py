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
        values = returns[0].parts
        yield returns[0], values
        return
    assignments = [statement for statement in statements if statement.kind == "assign"]
    if any(_names_a_failure(assignment) for assignment in assignments):
        return
    for assignment in assignments:
        if _stands_for_the_result(assignment.parts[0], block):
            yield assignment, assignment.parts[1:]
    attempt = block.parent.parent if block.parent else None
    if attempt is not None and attempt.kind == "try" and not block.find("return", "assign", "if"):
        # The handler swallows the error, and what follows the `try` runs only then.
        tried, after = statements_of(attempt.parts[0]), following(attempt)
        if tried and tried[-1].kind == "return" and after is not None and after.kind == "return":
            yield after, after.parts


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
    functions = [holder for holder in block.ancestors() if holder.kind == "function"]
    if len(functions) > 1 and any(name.text == target.text for name in functions[1].parts[-1].walk()):
        return True
    previous = handler.previous
    return previous is not None and previous.kind == "assign" and target.text in previous.parts[0].spelling().split()


def _is_made_up(values: Sequence[Part], error: str, block: Part, sketch: Sketch) -> bool:
    function = block.enclosing("function")
    parameters = [name for name in parameters_of(function) if name != error] if function else []
    literals = []
    for value in _separately(values):
        if _is_named_as_invented(value, sketch):
            return True
        if "default" in words_in(value.text):
            return False
        found = sketch.constant(value, echoing=parameters)
        if found is None or _shows_failure(value, sketch):
            return False
        literals += [literal for literal in found if not _is_a_key(literal)]
    data = {literal.text for literal in literals} - set(_NOTHING)
    if data <= {"1", "2", "true"} and all(sketch.value_of(value).kind in LITERALS for value in _separately(values)):
        # One and two are also exit codes, and `true` answers questions such as `is_stale`.
        return data == {"true"} and function is not None and _reports_success(function)
    return bool(data)


def _separately(values: Sequence[Part]) -> Sequence[Part]:
    """Return the items of a tuple of results, or else the values themselves."""
    if len(values) == 1 and values[0].kind == "list" and not values[0].text:
        return values[0].parts
    return values


def _is_named_as_invented(value: Part, sketch: Sketch) -> bool:
    name = called_name(value) if value.kind == "call" else value.text
    if value.kind in ("call", "name", "member") and not _INVENTED.isdisjoint(words_in(name)):
        return True
    calls = [part for part in sketch.value_of(value).walk() if part.kind == "call"]
    return any(re.match(r"(Math\.random|random\.|rand\.)", dotted(call)) for call in calls)


def _shows_failure(value: Part, sketch: Sketch) -> bool:
    """Return whether a value says that something went wrong, in its words or with a field such as `ok: false`."""
    for part in sketch.trace(value):
        if part.kind == "pair":
            key, content = part.parts
            if content.matches("keyword", "false") and re.search(r"(?i)ok|success|valid|found|avail", key.text):
                return True
        elif (
            part.kind in ("string", "number", "label", "name") and part.text and _SHOWS_FAILURE.search(part.text[:200])
        ):
            # The field `error: null` says the opposite.
            if not (_is_a_key(part) and part.parent is not None and part.parent.parts[1].text in _NOTHING[:2]):
                return True
    return value.matches("keyword", "false")


def _is_a_key(part: Part) -> bool:
    return part.parent is not None and part.parent.kind == "pair" and part.parent.parts[0] is part


def _reports_success(function: Part) -> bool:
    verbs = {"save", "send", "verify", "validate", "valid", "check", "connect", "write", "upload", "charge", "pay"}
    return not verbs.isdisjoint(words_in(function.text))
