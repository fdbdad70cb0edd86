"""Lists the functions of a Go file for the recorder."""

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.declarations import declared_name
from depone.languages.functions import Function, essence_of, inside_of, start_of

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_BLOCKS = ("block", "statement_list", "expression_case", "type_case", "default_case", "communication_case")


def functions(path: str, text: str) -> list[Function] | None:
    """Return a file's outermost functions and methods, or None if it does not parse."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return None
    found = []
    for node in syntax.walk(root, skip=_FUNCTIONS):
        body = node.child_by_field_name("body")
        if node.type in _FUNCTIONS and body is not None:
            found.append(_function(node, body))
    return found


def _function(node: Node, body: Node) -> Function:
    name = declared_name(node) or _variable_of(node) or f"the function at line {syntax.line_of(node)}"
    return Function(
        name=name,
        first_line=syntax.line_of(node),
        last_line=syntax.last_line_of(node),
        entry=inside_of(body),
        statements=tuple(start_of(statement) for statement in _statements(body)),
        essence=essence_of([body]),
        is_idle=name == "main" or not syntax.parts_of(body) or _only_describes(name, body),
    )


def _variable_of(literal: Node) -> str:
    """Return the name in `var name = func() {}`."""
    declaration = literal.parent.parent if literal.parent else None
    if declaration is None or declaration.type != "var_spec":
        return ""
    return syntax.field_text(declaration, "name")


def _only_describes(name: str, body: Node) -> bool:
    """Return whether a method is the one line of text that makes its type an error."""
    return name.endswith(".Error") and len(_statements(body)) == 1


def _statements(body: Node) -> list[Node]:
    found = []
    for block in syntax.walk(body):
        if block.type not in _BLOCKS:
            continue
        # In `case x := <-c:`, the statement belongs to the head of the case.
        head = block.child_by_field_name("communication")
        statements = [node for node in syntax.parts_of(block) if node.type.endswith(("statement", "declaration"))]
        found += [statement for statement in statements if statement != head]
    return found
