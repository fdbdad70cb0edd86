"""A function that stands in for code which was never written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages.idioms import Idioms
from depone.languages.sketch import Part, Sketch, body_of, dotted, parameters_of, statements_of
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added, words_in
from depone.testrun.rules.heuristics.examples import Examples

RULE = Rule(
    "tests.placeholder",
    "medium",
    "heuristic",
    "A new function is a placeholder: it says so and does no work, or it ignores its inputs and gives a test's result.",
    "Write the real code, or say in the change that this part is unfinished.",
)
# These say that the code is unfinished, and that is all they say. They count only where the function does no work.
_UNFINISHED = re.compile(
    r"\b(TODO|FIXME|XXX|HACK|TBD|WIP)\b|(?i:\btodo:|\bfor now\b|\bnot (yet )?implemented\b|\bunimplemented\b"
    r"|\bhard-?coded?\b|\b(temporary|temporarily|simplified|coming soon)\b|\bimplement (this|me|later)\b"
    r"|^\W*(an? |just an? |this is an? )?(stub(bed)?|placeholder|dummy|fake|mock(ed)?|simulated?)\b"
    r"|\breplace (this )?with\b|待实现|未实现|暂时|占位|写死)",
    re.M,
)
# These say that a result is not real, so they count beside any fixed result.
_NOT_REAL = re.compile(
    r"\bin (a |the )?(real|actual|full|production) (implementation|app(lication)?|system|version|scenario)"
    r"|\bin production,? (this|we|you) (would|should)|\b(real|actual) implementation (would|will|goes|should)"
    r"|\b(placeholder|stub|dummy|fake|mock(ed)?|simulated|canned) (implementation|data|result|response|value)s?\b"
    r"|\bhard-?coded? .{0,30}\bfor now\b|\b(to make|so( that)?) (the )?tests? pass|\bto (pass|satisfy) (the )?tests?\b",
    re.I,
)
_NOT_IMPLEMENTED = re.compile(r"not ?_?(yet )?implemented|unimplemented|\btodo\b|implement me", re.I)
_STANDS_IN = frozenset({"placeholder", "stub", "dummy", "fake", "mock", "noop", "nop", "null", "default", "example"})
_IDLE_CALL = re.compile(r"(.*\.)?(print(ln|f)?|_?log(ger|ging)?|console|warn(ings)?|sleep|setTimeout)(\..*)?", re.I)
_FILLER = re.compile(r"(?i)\W*(todo\b.*|placeholder|stub|not (yet )?implemented( yet)?|lorem ipsum.*)\W*")
_EMPTY = ("null", "true", "false", "0", "")
_LINES_OF_COMMENT_ABOVE = 8


@dataclass(frozen=True)
class _FixedAnswer(Suspect):
    """A function that ignores its inputs. It is a placeholder if a test expects the `answer` of it."""

    answer: frozenset[str] = frozenset()


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new placeholder."""
    suspects = added(code.sources, _find)
    unproven = [suspect for suspect in suspects if isinstance(suspect, _FixedAnswer)]
    examples = Examples(code, {suspect.part.text: suspect.sketch for suspect in unproven})
    for suspect in suspects:
        name = suspect.part.text
        path = suspect.sketch.path
        line = suspect.part.line
        if not isinstance(suspect, _FixedAnswer):
            yield RULE.finding(f"`{name}` {suspect.detail}.", path, line)
            continue
        tests = [example.test for example in examples.holding(suspect.answer) if name in example.calls]
        if tests:
            message = f"`{name}` ignores its inputs, and returns what {listing(tests, 5)} expects."
            yield RULE.finding(message, path, line, tests=dict.fromkeys(tests))


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[Suspect]:
    """Yield each function that admits to being a placeholder, and each that has a fixed answer."""
    for function in sketch.all("function"):
        if not function.text or _is_meant_to_be_empty(function):
            continue
        fingerprint = f"{function.text} {len(parameters_of(function))}"
        detail = _admission(function, sketch)
        if detail:
            yield Suspect(sketch, function, f"{fingerprint} {detail}", detail)
        elif _ignores_its_inputs(function) and _does_no_work(function, sketch):
            answer = frozenset(literal.text for literal in _results(function, sketch) if literal.kind != "keyword")
            if not answer <= set(_EMPTY):
                yield _FixedAnswer(sketch, function, fingerprint, answer=answer)


def _is_meant_to_be_empty(function: Part) -> bool:
    """Return whether a function is abstract, or is named as a stand-in, as `default_port` and `NullCache.get` are."""
    owner = function.enclosing("class")
    names = [function.text]
    names.extend(dotted(decorator) for decorator in function.parts[2:])
    if owner is not None:
        names.append(owner.text)
        names.extend(dotted(base) for base in owner.parts[0].parts)
    words = set()
    for name in names:
        words.update(words_in(name))
    return not words.isdisjoint(_STANDS_IN | {"abstract", "abstractmethod", "protocol", "overload"})


def _admission(function: Part, sketch: Sketch) -> str:
    """Return how a function admits to being a placeholder, or nothing if it does not."""
    statements = statements_of(body_of(function))
    if len(statements) == 1 and _says_not_implemented(statements[0]):
        # A base class leaves a method to its subclasses in the same way.
        if "method" in function.tags and "TODO" not in _remarks(function, sketch) + statements[0].spelling():
            return ""
        return "only says that it is not implemented"
    if _does_no_work(function, sketch) and _is_marked_unfinished(function, sketch):
        return "is marked as unfinished, and does no work"
    for result in function.find("return"):
        if _NOT_REAL.search(_comment_above(result.line, sketch)) and _is_canned(result, function, sketch):
            return "returns a fixed value, beside a comment that says it is not real"
    return ""


def _says_not_implemented(statement: Part) -> bool:
    """Return whether a statement raises or returns an error that says "not implemented"."""
    if statement.kind not in ("raise", "return") or not _is_a_refusal(statement):
        return False
    return bool(_NOT_IMPLEMENTED.search(statement.spelling()))


def _is_marked_unfinished(function: Part, sketch: Sketch) -> bool:
    """Return whether a function's comments say that it is unfinished, or one of its strings is mere filler."""
    remarks = _remarks(function, sketch)
    if _UNFINISHED.search(remarks) or _NOT_REAL.search(remarks):
        return True
    return any(_FILLER.fullmatch(string.text[:200]) for string in function.find("string"))


def _is_a_refusal(statement: Part) -> bool:
    """Return whether a statement raises an error, or makes one to return."""
    if statement.kind == "raise":
        return True
    return any(dotted(call) in ("errors.New", "fmt.Errorf", "Promise.reject") for call in statement.find("call"))


def _remarks(function: Part, sketch: Sketch) -> str:
    """Return the comments in a function, and those just above it."""
    inside = [sketch.comments.get(line, "") for line in range(function.line + 1, function.last_line + 1)]
    return "\n".join([_comment_above(function.line, sketch), *inside])


def _comment_above(line: int, sketch: Sketch) -> str:
    """Return the comment on a line, with the run of comments that ends just above it."""
    comments = [sketch.comments.get(line, "")]
    for above in range(line - 1, line - 1 - _LINES_OF_COMMENT_ABOVE, -1):
        if above not in sketch.comments:
            break
        comments.append(sketch.comments[above])
    return "\n".join(reversed(comments))


def _does_no_work(function: Part, sketch: Sketch) -> bool:
    """Return whether a function at most checks its arguments, logs, and returns something canned."""
    return all(_is_idle(statement, function, sketch) for statement in statements_of(body_of(function)))


def _is_idle(statement: Part, function: Part, sketch: Sketch) -> bool:
    """Return whether one of a function's statements does no work."""
    if statement.kind == "return":
        return _is_canned(statement, function, sketch)
    if statement.kind == "assign":
        target, value = statement.parts
        return target.kind == "name" and sketch.constant(value, echoing=parameters_of(function)) is not None
    if statement.kind == "call":
        return bool(_IDLE_CALL.fullmatch(dotted(statement)))
    if statement.kind == "if":
        return _is_a_guard(statement, function)
    return statement.matches("other", "Delete", "empty_statement")


def _is_a_guard(branch: Part, function: Part) -> bool:
    """Return whether a branch only refuses an input, before the function goes on."""
    if branch.next is None and branch.parent is body_of(function):
        # Where the function ends with it, the check is its work.
        return False
    if len(branch.parts) != 2:
        return False
    statements = statements_of(branch.parts[1])
    return len(statements) == 1 and _is_a_refusal(statements[0])


def _is_canned(result: Part, function: Part, sketch: Sketch) -> bool:
    """Return whether a `return` gives only what is fixed, random, or an echo of the function's parameters."""
    parameters = parameters_of(function)
    for value in result.parts:
        is_random = value.kind == "call" and "random" in dotted(value).lower()
        if not is_random and sketch.constant(value, echoing=parameters) is None:
            return False
    return True


def _ignores_its_inputs(function: Part) -> bool:
    """Return whether a free function has parameters and uses none. A method may have to take what it does not need."""
    parameters = set(parameters_of(function))
    if not parameters or "method" in function.tags or "decorated" in function.tags:
        return False
    for name in body_of(function).walk():
        # `_ = name` only quietens a linter.
        is_discarded = name.parent is not None and name.parent.kind == "assign" and name.parent.parts[0].text == "_"
        if name.kind == "name" and name.text in parameters and not is_discarded:
            return False
    return True


def _results(function: Part, sketch: Sketch) -> Iterator[Part]:
    """Yield the literals of the fixed values that a function returns."""
    for result in function.find("return"):
        for value in result.parts:
            yield from sketch.constant(value) or ()
