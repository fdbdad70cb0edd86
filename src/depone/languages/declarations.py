"""Finds where a source file declares its functions, classes, methods, types and constants."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.python import source

_NAMED_NODES = frozenset(
    {"function_declaration", "generator_function_declaration", "class_declaration", "abstract_class_declaration"}
    | {"method_definition", "interface_declaration", "type_alias_declaration", "enum_declaration"}
    | {"method_declaration", "function_item", "struct_item"}
)
# These hold one or more declarators, each with a name of its own.
_GROUPING_NODES = frozenset(
    {"lexical_declaration", "variable_declaration", "type_declaration", "var_declaration", "const_declaration"}
)


@dataclass(frozen=True)
class Declaration:
    """`name` has its class or receiver in front, with a dot. The lines count from 1, and both belong to it."""

    name: str
    first_line: int
    last_line: int

    @property
    def bare(self) -> str:
        return self.name.rpartition(".")[2]


def declarations(path: str, text: str) -> list[Declaration]:
    """Return a file's declarations in the order of the text, each class before its members.

    A file that does not parse, or that is in no language that Depone reads, has none.
    """
    if path.endswith(".py"):
        return _in_python_text(text)
    root = syntax.parse_whole(path, text)
    if root is None:
        return []
    return list(_in_syntax_tree(root, ""))


def _in_python_text(text: str) -> list[Declaration]:
    module = source.parse(text)
    if module is None:
        return []
    return list(_in_python_body(module.body, ""))


def _in_python_body(body: list[ast.stmt], prefix: str) -> Iterator[Declaration]:
    for node in body:
        last_line = node.end_lineno or node.lineno
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first_line = min(part.lineno for part in (node, *node.decorator_list))
            yield Declaration(prefix + node.name, first_line, last_line)
        if isinstance(node, ast.ClassDef):
            yield from _in_python_body(node.body, f"{prefix}{node.name}.")
        # An attribute of a class works without being named, so only a module's variables count.
        if isinstance(node, ast.Assign | ast.AnnAssign) and not prefix:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield Declaration(target.id, node.lineno, last_line)


def _in_syntax_tree(parent: Node, prefix: str) -> Iterator[Declaration]:
    for statement in parent.named_children:
        # `export function f() {}` wraps the declaration, and its lines are those of the whole statement.
        node = statement.child_by_field_name("declaration") or statement
        name = declared_name(node)
        if not name:
            continue
        yield Declaration(prefix + name, syntax.line_of(statement), syntax.last_line_of(statement))
        body = node.child_by_field_name("body")
        if body is not None and body.type == "class_body":
            yield from _in_syntax_tree(body, f"{prefix}{name}.")


def declared_name(node: Node) -> str:
    """Return the one name that a node declares, if it declares one."""
    if node.type in _NAMED_NODES:
        return _receiver_prefix(node) + syntax.field_text(node, "name")
    declarators = syntax.parts_of(node) if node.type in _GROUPING_NODES else []
    if len(declarators) != 1:
        return ""
    name = syntax.field_text(declarators[0], "name")
    return name if name.replace("$", "_").isidentifier() else ""


def _receiver_prefix(node: Node) -> str:
    """Return the type to which a Go method belongs, with a dot."""
    receiver = node.child_by_field_name("receiver")
    for part in syntax.walk(receiver) if receiver else ():
        if part.type == "type_identifier":
            return syntax.text_of(part) + "."
    return ""
