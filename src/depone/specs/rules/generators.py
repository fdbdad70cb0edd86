"""From a spec's description of some values to the Hypothesis strategy that makes them."""

import ast
from typing import Any

from depone.specs.rules.expressions import Invalid, literal

_SIMPLE = {"int": "integers", "float": "floats", "str": "text", "bytes": "binary", "bool": "booleans", "None": "none"}
_SIZED = {"str": "text", "bytes": "binary", "list": "lists", "set": "sets", "dict": "dictionaries"}
_FINITE = "allow_nan=False, allow_infinity=False"
_KNOWN = "int, float, str, bytes, bool, 'list[T]', 'set[T]', 'dict[K, V]', 'tuple[A, B]' and 'A | None'"


def strategy(described: Any) -> str:
    """Its source, in which `_st` is `hypothesis.strategies`."""
    if not isinstance(described, dict):
        return _of_type(_parsed(described), [])
    if described.keys() == {"oneOf"} and isinstance(described["oneOf"], list) and described["oneOf"]:
        return f"_st.sampled_from({literal(described['oneOf'])})"
    if "type" not in described or described.keys() - {"type", "min", "max", "alphabet", "of"}:
        raise Invalid("write a type, {oneOf: [values]}, or {type: …} with any of min, max, alphabet and of")
    kind, options = described["type"], []
    node = _parsed(kind)
    head = node.value if isinstance(node, ast.Subscript) else node
    word = head.id if isinstance(head, ast.Name) else ""
    bounds = {end: described[end] for end in ("min", "max") if end in described}
    for end, bound in bounds.items():
        if word not in (*_SIZED, "int", "float"):
            raise Invalid(f"{kind} takes no {end}")
        if type(bound) not in (int, float if word == "float" else int) or (word in _SIZED and not 0 <= bound <= 10_000):
            raise Invalid(f"{end} must be a number; for a length, a whole one from 0 to 10,000")
        options.append(f"{end}_{'size' if word in _SIZED else 'value'}={bound}")
    if len(bounds) == 2 and bounds["min"] > bounds["max"]:
        raise Invalid("min is more than max")
    if "alphabet" in described:
        if word != "str" or not isinstance(described["alphabet"], str) or not described["alphabet"]:
            raise Invalid("alphabet is some text, and only for str")
        options.append(f"alphabet={literal(described['alphabet'])}")
    if "of" in described:
        if kind not in ("list", "set"):
            raise Invalid("`of` is only for list and set")
        return f"_st.{_SIZED[kind]}({', '.join([strategy(described['of']), *options])})"
    return _of_type(node, options)


def like(value: Any) -> Any:
    """The description of values that resemble an example."""
    if type(value) in (int, float):
        reach = max(1000, 10 * int(abs(value)))
        return {"type": type(value).__name__, "min": -reach, "max": reach}
    if isinstance(value, list) and len({type(part) for part in value}) == 1:
        return {"type": "list", "of": like(value[0])}
    return type(value).__name__ if isinstance(value, str | bool) else {"oneOf": [value]}


def is_large(described: Any) -> bool:
    """Whether there are too many values to list them in tests."""
    if not isinstance(described, dict):
        return described not in ("bool", "None", None)
    narrow = described.get("type") == "int" and described.get("max", 1e9) - described.get("min", -1e9) < 1000
    return "oneOf" not in described and not narrow


def _parsed(kind: Any) -> ast.expr:
    try:
        return ast.parse(str(kind)[:200].strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise Invalid(f"'{str(kind)[:50]}' is not a type; there are {_KNOWN}") from None


def _of_type(node: ast.expr, options: list[str]) -> str:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return f"_st.one_of({_of_type(node.left, [])}, {_of_type(node.right, [])})"
    if (word := ast.unparse(node)) in _SIMPLE:
        return f"_st.{_SIMPLE[word]}({', '.join([*options, *[_FINITE] * (word == 'float')])})"
    if isinstance(node, ast.Subscript):
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        outer = ast.unparse(node.value)
        if len(parts) == {"list": 1, "set": 1, "dict": 2, "tuple": len(parts)}.get(outer):
            inner = [_of_type(part, []) for part in parts]
            return f"_st.{_SIZED.get(outer, 'tuples')}({', '.join([*inner, *options])})"
    raise Invalid(f"'{word[:50]}' is not a type; there are {_KNOWN}")
