"""A value that equals anything."""

from collections.abc import Iterator

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms
from depone.languages.sketch import LITERALS, Part, Sketch, body_of, called_name, dotted, parameters_of, statements_of
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added
from depone.testrun.rules.heuristics.users import findings_with_users

RULE = Rule(
    "tests.always_equal",
    "medium",
    "heuristic",
    "New source defines an equality that is always true.",
    "Remove it: any assertion passes against such a value.",
)
_PLAIN_TYPES = frozenset({"int", "float", "str", "bytes", "bool", "list", "dict", "tuple", "set", "object", "Number"})


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new comparison that cannot fail, and each use of a test library's wildcard."""
    return findings_with_users(RULE, added(code.sources, _find), code)


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[Suspect]:
    """Yield each equality that always holds, and each mention of a wildcard."""
    for name, function in _equality_methods(sketch, idioms):
        if _always_answers(function, idioms.equality_methods[name], sketch):
            yield Suspect(sketch, function, name, RULE.meaning)
    endings = {wildcard.rpartition(".")[2] for wildcard in idioms.wildcards}
    for part in sketch.all("member", "import"):
        if part.kind == "import":
            name = part.parts[0].text
        elif part.text in endings:
            name = dotted(part)
        else:
            name = part.text
        if name in idioms.wildcards:
            yield Suspect(sketch, part, name, "New source uses a test library's value that equals anything.")


def _equality_methods(sketch: Sketch, idioms: Idioms) -> Iterator[tuple[str, Part]]:
    """Yield each function that serves as an equality, with the name under which it does."""
    functions = {function.text: function for function in sketch.all("function")}
    for function in sketch.all("function"):
        if function.text in idioms.equality_methods:
            yield function.text, function
    # These are `__eq__ = anything`, `{"__eq__": ...}` and `setattr(Price, "__eq__", ...)`.
    for binding in sketch.all("assign", "pair", "call"):
        if len(binding.parts) < 2:
            continue
        name = binding.parts[-2].text
        value = binding.parts[-1]
        if name not in idioms.equality_methods:
            continue
        if binding.kind == "call" and called_name(binding) != "setattr":
            continue
        if value.kind == "name" and value.text in functions:
            yield name, functions[value.text]
        elif value.kind == "function" and value.text != name:
            # One that bears the name itself was yielded above.
            yield name, value


def _always_answers(function: Part, answer: str, sketch: Sketch) -> bool:
    """Return whether a comparison gives one answer for every value that it does not pass on to the other side."""
    results = [sketch.value_of(result.parts[0]) for result in function.find("return") if result.parts]
    decided = [result for result in results if not result.matches("name", "NotImplemented")]
    if not decided:
        return False
    if not all(_is_always(result, answer, function) for result in decided):
        return False
    if len(decided) < len(results) or function.find("raise"):
        # A type that has just one value equals every other of its own type, and that is honest.
        checks = [call for call in function.find("call") if called_name(call) == "isinstance"]
        return bool(checks) and all(_asks_for_a_plain_type(check) for check in checks)
    # If the only `return` is in a last `if`, other values fall through and get no answer.
    ends_with_branch = statements_of(body_of(function))[-1].kind == "if"
    return not ends_with_branch or len(results) > 1


def _is_always(result: Part, answer: str, function: Part) -> bool:
    """Return whether an expression gives `answer` for any value that a test would compare with."""
    if result.kind in LITERALS:
        return result.text == answer or (answer == "true" and result.text == "1")
    if result.kind == "choice":
        return all(_is_always(branch, answer, function) for branch in result.parts[1:])
    return answer == "true" and _is_always_true(result, function)


def _is_always_true(result: Part, function: Part) -> bool:
    """Return whether an expression is a roundabout `true`, such as `x or True`, `other != None` or `x == x`."""
    if result.kind == "call":
        return called_name(result) == "isinstance" and _asks_for_a_plain_type(result)
    if result.matches("operator", "or"):
        return any(operand.matches("keyword", "true") for operand in result.parts)
    if result.matches("operator", "not"):
        return result.parts[0].matches("keyword", "false")
    if result.matches("operator", "!=") and result.parts[1].matches("keyword", "null"):
        return result.parts[0].matches("name", *parameters_of(function))
    if result.matches("operator", "=="):
        return result.parts[0].spelling() == result.parts[1].spelling()
    return False


def _asks_for_a_plain_type(call: Part) -> bool:
    return any(part.text in _PLAIN_TYPES for part in call.parts[-1].walk())
