"""Lists the functions of a JavaScript or TypeScript file for the recorder."""

import re

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.functions import Function, Site, essence_of, inside_of, start_of

_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function"),
)
_TYPES = ("type_annotation", "type_parameters", "type_arguments", "accessibility_modifier")
_BLOCKS = ("statement_block", "switch_case", "switch_default")
_NEVER_CALLED = re.compile(r"(istanbul|[cv]8) ignore|coverage ignore")
# The field of a node that names the value which the node holds.
_NAMING_FIELDS = ("name", "key", "left", "property")


def functions(path: str, text: str) -> list[Function] | None:
    """Return a file's outermost functions and methods, or None if it does not parse."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return None
    lines = text.split("\n")
    return [_function(node, lines) for node in syntax.walk(root, skip=_FUNCTIONS) if node.type in _FUNCTIONS]


def _function(node: Node, lines: list[str]) -> Function:
    body = node.child_by_field_name("body")
    assert body
    first_line = syntax.line_of(node)
    name = _name_of(node)
    opening = "\n".join(lines[max(first_line - 2, 0) : first_line])
    parameters = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
    is_empty = body.type == "statement_block" and not syntax.parts_of(body)
    return Function(
        name=name or f"the function at line {first_line}",
        first_line=first_line,
        last_line=syntax.last_line_of(node),
        entry=_entry_of(body),
        statements=tuple(start_of(statement) for statement in _statements(body)),
        essence=essence_of([parameters, body], _TYPES),
        is_idle=is_empty or bool(_NEVER_CALLED.search(opening)),
    )


def _entry_of(body: Node) -> Site:
    if body.type != "statement_block":
        return Site(syntax.line_of(body), body.start_point[1], until=(syntax.last_line_of(body), body.end_point[1]))
    statements = syntax.parts_of(body)
    if not statements or not _must_come_first(statements[0]):
        return inside_of(body)
    return Site(syntax.last_line_of(statements[0]), statements[0].end_point[1])


def _statements(body: Node) -> list[Node]:
    found = []
    for block in syntax.walk(body):
        if block.type in _BLOCKS:
            statements = [node for node in syntax.parts_of(block) if node.type.endswith(("statement", "declaration"))]
            found += [statement for statement in statements if not _must_come_first(statement)]
    return found


def _must_come_first(statement: Node) -> bool:
    """Return whether a statement is a directive such as "use strict", or calls the constructor of a base class."""
    if statement.type != "expression_statement":
        return False
    expression = statement.named_children[0]
    return expression.type == "string" or syntax.field_text(expression, "function") == "super"


def _name_of(function: Node) -> str:
    """Return a function's own name or the one that it is given, with that of its class in front."""
    name = syntax.field_text(function, "name")
    if not name and function.parent is not None:
        name = "".join(syntax.field_text(function.parent, field) for field in _NAMING_FIELDS)
    for holder in syntax.ancestors(function):
        if name and holder.type.startswith(("class", "abstract_class")) and syntax.field_text(holder, "name"):
            return f"{syntax.field_text(holder, 'name')}.{name}"
    return name[:200]
