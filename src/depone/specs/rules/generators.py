"""From a spec's description of some values to the Hypothesis strategy that makes them."""

import ast
from typing import Any

from depone.specs.rules.expressions import Invalid, literal

# The strategies' names, for types that take no other type, and for types that have a length.
_SIMPLE = {"int": "integers", "float": "floats", "str": "text", "bytes": "binary", "bool": "booleans", "None": "none"}
_SIZED = {"str": "text", "bytes": "binary", "list": "lists", "set": "sets", "dict": "dictionaries"}
_FINITE = "allow_nan=False, allow_infinity=False"
_KNOWN = "int, float, str, bytes, bool, 'list[T]', 'set[T]', 'dict[K, V]', 'tuple[A, B]' and 'A | None'"
_OPTION_KEYS = {"type", "min", "max", "alphabet", "of"}
# How many types each container takes. A tuple takes any number.
_TYPE_PARAMETERS = {"list": 1, "set": 1, "dict": 2}
_MOST_LENGTH = 10_000
# A range of integers with fewer values than this could be listed in tests.
_SMALL_RANGE = 1000


def strategy(described: Any) -> str:
    """Return the source of a description's strategy, in which `_st` is `hypothesis.strategies`. Raises Invalid."""
    if not isinstance(described, dict):
        return _of_type(_parse_type(described), [])
    choices = described.get("oneOf")
    if described.keys() == {"oneOf"} and isinstance(choices, list) and choices:
        return f"_st.sampled_from({literal(choices)})"
    if "type" not in described or described.keys() - _OPTION_KEYS:
        raise Invalid("write a type, {oneOf: [values]}, or {type: …} with any of min, max, alphabet and of")

    kind = described["type"]
    node = _parse_type(kind)
    type_name = _outer_name(node)
    options = _bound_options(described, type_name)
    if "alphabet" in described:
        options.append(_alphabet_option(described["alphabet"], type_name))
    if "of" not in described:
        return _of_type(node, options)
    if kind not in ("list", "set"):
        raise Invalid("`of` is only for list and set")
    return _call(_SIZED[kind], [strategy(described["of"]), *options])


def like(value: Any) -> Any:
    """Return the description of values that resemble an example."""
    if type(value) in (int, float):
        bound = max(1000, 10 * int(abs(value)))
        return {"type": type(value).__name__, "min": -bound, "max": bound}
    if isinstance(value, str | bool):
        return type(value).__name__
    if isinstance(value, list):
        item_types = {type(item) for item in value}
        if len(item_types) == 1:
            return {"type": "list", "of": like(value[0])}
    return {"oneOf": [value]}


def is_large(described: Any) -> bool:
    """Return whether a description has too many values to list them in tests."""
    if not isinstance(described, dict):
        return described not in ("bool", "None", None)
    if "oneOf" in described:
        return False
    if described.get("type") != "int":
        return True
    width: float = described.get("max", 1e9) - described.get("min", -1e9)
    return width >= _SMALL_RANGE


def _parse_type(kind: Any) -> ast.expr:
    try:
        return ast.parse(str(kind)[:200].strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise _not_a_type(str(kind)) from None


def _outer_name(node: ast.expr) -> str:
    """Return `list` for both `list` and `list[int]`, and an empty text for a type that has no such name."""
    if isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        return node.id
    return ""


def _bound_options(described: dict[str, Any], type_name: str) -> list[str]:
    """Return the arguments that stand for a description's `min` and `max`. Raises Invalid."""
    options = []
    for end in ("min", "max"):
        if end not in described:
            continue
        if type_name not in _SIZED and type_name not in ("int", "float"):
            raise Invalid(f"{described['type']} takes no {end}")
        if not _is_valid_bound(described[end], type_name):
            raise Invalid(f"{end} must be a number; for a length, a whole one from 0 to {_MOST_LENGTH:,}")
        bounded = "size" if type_name in _SIZED else "value"
        options.append(f"{end}_{bounded}={described[end]}")
    if len(options) == 2 and described["min"] > described["max"]:
        raise Invalid("min is more than max")
    return options


def _is_valid_bound(bound: Any, type_name: str) -> bool:
    # `isinstance` would take True for an integer.
    if type_name == "float":
        return type(bound) in (int, float)
    if type(bound) is not int:
        return False
    return type_name not in _SIZED or 0 <= bound <= _MOST_LENGTH


def _alphabet_option(alphabet: Any, type_name: str) -> str:
    if type_name != "str" or not isinstance(alphabet, str) or not alphabet:
        raise Invalid("alphabet is some text, and only for str")
    return f"alphabet={literal(alphabet)}"


def _of_type(node: ast.expr, options: list[str]) -> str:
    """Return the strategy for a type, with some more arguments. Raises Invalid for an unknown type."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _call("one_of", [_of_type(node.left, []), _of_type(node.right, [])])
    text = ast.unparse(node)
    if text == "float":
        return _call("floats", [*options, _FINITE])
    if text in _SIMPLE:
        return _call(_SIMPLE[text], options)
    if not isinstance(node, ast.Subscript):
        raise _not_a_type(text)

    container = ast.unparse(node.value)
    inner_types = [node.slice]
    if isinstance(node.slice, ast.Tuple):
        inner_types = node.slice.elts
    if container == "tuple":
        name = "tuples"
    elif _TYPE_PARAMETERS.get(container) == len(inner_types):
        name = _SIZED[container]
    else:
        raise _not_a_type(text)
    inner_strategies = [_of_type(inner, []) for inner in inner_types]
    return _call(name, inner_strategies + options)


def _call(strategy_name: str, arguments: list[str]) -> str:
    return f"_st.{strategy_name}({', '.join(arguments)})"


def _not_a_type(text: str) -> Invalid:
    return Invalid(f"'{text[:50]}' is not a type; there are {_KNOWN}")
