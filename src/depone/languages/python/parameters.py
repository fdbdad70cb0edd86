"""Reads which values a Python function's parameters take, from their annotations and defaults."""

import ast
from collections.abc import Iterator

from depone.languages.routines import Encoded, Parameter

_EXAMPLES: dict[str, list[Encoded]] = {"int": [3], "float": [2.5], "str": ["ab c"], "bool": [False, True]}
_SEQUENCES = {"list", "List", "Sequence", "Iterable", "Collection", "MutableSequence"}
_MAPPINGS = {"dict", "Dict", "Mapping", "MutableMapping"}


def signature(arguments: ast.arguments) -> list[str]:
    """Return a text for each parameter, with its kind and default but without its annotation."""
    texts = []
    for argument, default, kind in _each(arguments):
        texts.append(f"{kind} {argument.arg}" + (f"={ast.dump(default)}" if default else ""))
    if arguments.vararg:
        texts.append("*")
    if arguments.kwarg:
        texts.append("**")
    return texts


def listed(arguments: ast.arguments, *, skips_first: bool) -> tuple[Parameter, ...]:
    """Return the parameters. One that has a default is passed by its name, where Python allows that."""
    parameters = []
    for argument, default, kind in _each(arguments):
        examples = _examples(argument.annotation)
        is_closed = bool(examples) and _is_closed(argument.annotation)
        if isinstance(default, ast.Constant) and isinstance(default.value, str | int | float | None):
            examples.append(default.value)
        may_be_named = kind == "either" and default is not None and not arguments.vararg
        is_keyword = kind == "keyword" or may_be_named
        parameters.append(Parameter(argument.arg, tuple(examples), default is not None, is_keyword, is_closed))
    return tuple(parameters[1:] if skips_first else parameters)


def plain_defaults(arguments: ast.arguments) -> dict[str, str]:
    """Return the text of each default that is a literal which cannot change, by its parameter's name."""
    texts = {}
    for argument, default, _ in _each(arguments):
        value = default.operand if isinstance(default, ast.UnaryOp) else default
        is_empty_tuple = isinstance(value, ast.Tuple) and not value.elts
        if default and (isinstance(value, ast.Constant) or is_empty_tuple):
            texts[argument.arg] = ast.unparse(default).encode("ascii", "backslashreplace").decode()
    return texts


def _each(arguments: ast.arguments) -> Iterator[tuple[ast.arg, ast.expr | None, str]]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for argument, default in zip(positional, defaults, strict=True):
        yield argument, default, "positional" if argument in arguments.posonlyargs else "either"
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield argument, default, "keyword"


def _examples(annotation: ast.expr | None) -> list[Encoded]:
    match annotation:
        case ast.Constant(value=None):
            return [None]
        case ast.Name(name):
            return list(_EXAMPLES.get(name, []))
        case ast.BinOp(left, ast.BitOr(), right):
            return _examples(left) + _examples(right)
        case ast.Subscript(generic, inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return _examples_of_generic(ast.unparse(generic).rpartition(".")[2], parts)
    return []


def _examples_of_generic(name: str, parts: list[ast.expr]) -> list[Encoded]:
    if name == "Literal":
        values = [part.value for part in parts if isinstance(part, ast.Constant)]
        return [value for value in values if isinstance(value, str | int | None)]
    inner = [_examples(part) for part in parts]
    if name == "Optional":
        return [*inner[0], None]
    if name == "Union":
        return [example for examples in inner for example in examples]
    if not inner or not all(inner) or any(_is_closed(part) for part in parts):
        return []
    if name in _SEQUENCES:
        sequence = {"kind": "list", "items": [inner[0][0], inner[0][-1]]}
        if name != "Iterable":
            return [sequence]
        # Tests tend to pass lists, and so miss code that goes through its argument twice.
        return [sequence, {"kind": "new", "type": "builtins:iter", "names": [""], "items": [sequence]}]
    if name in ("set", "Set"):
        return [{"kind": "set", "items": inner[0][:1]}]
    if name in ("tuple", "Tuple"):
        return [{"kind": "tuple", "items": [examples[0] for examples in inner]}]
    if name in _MAPPINGS and len(inner) == 2:
        return [{"kind": "map", "items": [{"kind": "tuple", "items": [inner[0][0], inner[1][0]]}]}]
    return []


def _is_closed(annotation: ast.expr | None) -> bool:
    """Return whether an annotation lists its values, and names no whole type beside them."""
    if annotation is None or "Literal[" not in ast.unparse(annotation):
        return False
    return not any(isinstance(node, ast.Name) and node.id in _EXAMPLES for node in ast.walk(annotation))
