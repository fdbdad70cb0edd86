"""Lists the functions of a Python module for the recorder."""

import ast
import re
from collections.abc import Iterator

from depone.languages.functions import Function, Site
from depone.languages.python import source

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_NEVER_CALLED = re.compile(r"pragma: no ?cover|\b(overload|abstractmethod)\b")


def functions(text: str) -> list[Function] | None:
    """Return a module's functions and methods, or None if it does not parse."""
    module = source.parse(text)
    if module is None:
        return None
    lines = text.split("\n")
    return [_function(name, node, lines) for name, node in _definitions(module, "")]


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, _Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Definition):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix)


def _function(name: str, node: _Definition, lines: list[str]) -> Function:
    docstring = ast.get_docstring(node, clean=False)
    body = node.body if docstring is None else node.body[1:]
    first_line = min(part.lineno for part in (node, *node.decorator_list))
    opening = "\n".join(lines[first_line - 1 : node.body[0].lineno])
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    statements = tuple(_site(statement) for statement in _statements(node))
    _drop_annotations(node)
    return Function(
        name=name,
        first_line=first_line,
        last_line=node.end_lineno or node.lineno,
        entry=_site((body or node.body)[0]),
        statements=statements,
        essence=" ".join(ast.dump(part) for part in (node.args, *body)),
        head=" ".join([*decorators, docstring or ""]),
        is_idle=_is_stub(body) or node.name == "__repr__" or bool(_NEVER_CALLED.search(opening)),
    )


def _statements(function: _Definition) -> Iterator[ast.stmt]:
    """Yield the statements at any depth that do something. The `if` behind an `elif` is one too."""
    for node in ast.walk(function):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt) and node is not function and not is_text:
            yield node


def _site(statement: ast.stmt) -> Site:
    return Site(statement.lineno, statement.col_offset)


def _drop_annotations(function: _Definition) -> None:
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, _Definition):
            node.returns = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)


def _is_stub(body: list[ast.stmt]) -> bool:
    match body:
        case [] | [ast.Pass()] | [ast.Expr(ast.Constant())]:
            return True
        case [ast.Raise() as refusal]:
            return "NotImplementedError" in ast.unparse(refusal)
    return False
