"""Reads which values a JavaScript or TypeScript function's parameters take, from their types and defaults."""

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.javascript.marking import essence, literal
from depone.languages.routines import Encoded, Parameter

_UNDEFINED = {"kind": "atom", "text": "undefined"}
_EXAMPLES: dict[str, list[Encoded]] = {
    "number": [3],
    "string": ["ab c"],
    "boolean": [False, True],
    "true": [True],
    "false": [False],
    "null": [None],
    "undefined": [_UNDEFINED],
}
_WRAPPERS = ("type_annotation", "union_type", "parenthesized_type", "literal_type", "readonly_type")


def signature(function: Node) -> list[str]:
    """Return a text for each parameter. A caller cannot see a parameter's name, but it can see its default."""
    texts = []
    for node in _each(function):
        pattern = _pattern_of(node)
        default = _default_of(node)
        # TypeScript makes a field of a constructor's parameter that has a modifier.
        is_field = any(child.type in ("accessibility_modifier", "readonly") for child in node.children)
        text = "" if pattern.type == "identifier" and not is_field else essence(pattern)
        texts.append(f"{text}={essence(default)}" if default else text)
    return texts


def listed(function: Node, *, has_receiver: bool) -> tuple[Parameter, ...]:
    """Return the parameters up to a rest parameter, after `this` for a method."""
    parameters = [Parameter("this")] if has_receiver else []
    for node in _each(function):
        pattern = _pattern_of(node)
        if pattern.type == "rest_pattern":
            break
        annotation = node.child_by_field_name("type")
        examples = _examples(annotation)
        is_closed = bool(examples) and _is_closed(annotation)
        default = _default_of(node)
        if default is not None and default.type in ("true", "false"):
            examples += _EXAMPLES["boolean"]
        elif default is not None and literal(default) is not None:
            examples.append(literal(default))
        is_optional = default is not None or node.type == "optional_parameter"
        parameters.append(Parameter(syntax.text_of(pattern), tuple(examples), is_optional, is_closed=is_closed))
    return tuple(parameters)


def _each(function: Node) -> list[Node]:
    only = function.child_by_field_name("parameter")
    if only is not None:
        return [only]
    nodes = syntax.parts_of(function.child_by_field_name("parameters"))
    return [node for node in nodes if _pattern_of(node).type != "this"]


def _pattern_of(parameter: Node) -> Node:
    return parameter.child_by_field_name("pattern") or parameter.child_by_field_name("left") or parameter


def _default_of(parameter: Node) -> Node | None:
    return parameter.child_by_field_name("value") or parameter.child_by_field_name("right")


def _examples(annotation: Node | None) -> list[Encoded]:
    if annotation is None:
        return []
    if annotation.type in _WRAPPERS:
        return [example for part in syntax.parts_of(annotation) for example in _examples(part)]
    if annotation.type == "array_type":
        inner = annotation.named_children[0]
        items = [] if _is_closed(inner) else _examples(inner)
        return [{"kind": "list", "items": [items[0], items[-1]]}] if items else []
    if literal(annotation) is not None:
        return [literal(annotation)]
    return list(_EXAMPLES.get(syntax.text_of(annotation), []))


def _is_closed(annotation: Node | None) -> bool:
    """Return whether a type lists its values, and names no whole type beside them."""
    if annotation is None:
        return False
    kinds = {node.type for node in syntax.walk(annotation)}
    return "literal_type" in kinds and bool(kinds & {"string", "number"}) and "predefined_type" not in kinds
