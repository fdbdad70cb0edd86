"""Reads the values in a settings file that is a program, such as `eslint.config.js`, without running it."""

from typing import Any

from tree_sitter import Node

from depone.languages import syntax

_DEEPEST_VALUE = 40
_VALUES = ("object", "array", "call_expression")
_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression", "spread_element")


def values_in(path: str, text: str) -> list[Any]:
    """Return the outermost objects, arrays and calls of a program as plain data.

    A call becomes a table from the function's name to its arguments. Any other expression becomes its source text.
    """
    tree = syntax.parse(path, text)
    if tree is None:
        return []
    return [_value_of(node, 0) for node in syntax.walk(tree.root_node, skip=_VALUES) if node.type in _VALUES]


def _value_of(node: Node | None, depth: int) -> Any:
    if node is None or depth > _DEEPEST_VALUE:
        return None
    parts = syntax.parts_of(node)
    if node.type == "object":
        return _table_of(parts, depth)
    if node.type == "array":
        return _list_of(parts, depth)
    if node.type == "call_expression":
        arguments = syntax.parts_of(node.child_by_field_name("arguments"))
        return {syntax.field_text(node, "function").rpartition(".")[2]: _list_of(arguments, depth)}
    if node.type in _WRAPPERS and parts:
        return _value_of(parts[0], depth + 1)
    if node.type in ("arrow_function", "statement_block", "return_statement") and parts:
        # Vite takes a function that returns the settings.
        return _value_of(parts[-1], depth + 1)
    if node.type in ("true", "false"):
        return node.type == "true"
    return syntax.text_of(node).strip("\"'`")


def _list_of(items: list[Node], depth: int) -> list[Any]:
    values = []
    for item in items:
        value = _value_of(item, depth + 1)
        if isinstance(value, list):
            values += value
        elif item.type != "string" and isinstance(value, str) and ".configs" in value:
            # In ESLint's list of blocks, a plugin's preset stands where older settings had `extends`.
            values.append({"extends": value})
        else:
            values.append(value)
    return values


def _table_of(members: list[Node], depth: int) -> dict[str, Any]:
    table = {}
    for member in members:
        if member.type == "pair":
            key = syntax.field_text(member, "key").strip("\"'")
            table[key] = _value_of(member.child_by_field_name("value"), depth + 1)
    return table
