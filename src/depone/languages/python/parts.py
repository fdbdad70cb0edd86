"""Tells which parts of a Python module differ between two versions, as finely as the tracer follows them."""

import ast
import warnings
from collections import defaultdict
from dataclasses import dataclass

from depone.languages.python import source

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class ChangedParts:
    """`functions` has the names of those whose text differs. `on_import` says that the import itself may differ."""

    functions: frozenset[str]
    on_import: bool


def changed_parts(old: str, new: str, *, is_test_file: bool) -> ChangedParts | None:
    """Return what differs, or None if a version does not compile. A test may come or go without touching the import."""
    before, after = _Parts.of(old, is_test_file), _Parts.of(new, is_test_file)
    if before is None or after is None:
        return None
    names = {*before.texts, *after.texts}
    functions = frozenset(name for name in names if before.texts.get(name) != after.texts.get(name))
    order_before = [name for name in before.texts if name in after.texts]
    order_after = [name for name in after.texts if name in before.texts]
    return ChangedParts(functions, before.outline != after.outline or order_before != order_after)


@dataclass(frozen=True)
class _Parts:
    """`outline` is the module without the bodies of its functions."""

    outline: str
    texts: dict[str, list[str]]

    @classmethod
    def of(cls, text: str, is_test_file: bool) -> "_Parts | None":
        module = source.parse(text)
        if module is None or not _compiles(module):
            return None
        emptier = _Emptier(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), is_test_file)
        try:
            outline = ast.dump(emptier.visit(module))
        except RecursionError:
            return None
        return cls(outline, dict(emptier.texts))


def _compiles(module: ast.Module) -> bool:
    """Some faults, such as a `break` outside a loop, stop the import of a module whose function is never called."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(module, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


class _Emptier(ast.NodeTransformer):
    """Takes the body out of each function, and keeps that function's text."""

    def __init__(self, lines: list[str], is_test_file: bool) -> None:
        self._lines = lines
        self._is_test_file = is_test_file
        self._classes: list[str] = []
        self.texts: dict[str, list[str]] = defaultdict(list)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._classes.append(node.name)
        self.generic_visit(node)
        self._classes.pop()
        return node

    def visit_FunctionDef(self, node: _Definition) -> ast.AST | None:
        first_line = min(part.lineno for part in (node, *node.decorator_list))
        self.texts[".".join([*self._classes, node.name])] += self._lines[first_line - 1 : node.end_lineno]
        is_fixture = any("fixture" in ast.unparse(decorator).split("(")[0] for decorator in node.decorator_list)
        if self._is_test_file and node.name.startswith("test") and not is_fixture:
            return None
        # Both of these can be seen without entering the function.
        docstring = ast.get_docstring(node, clean=False)
        is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node))
        node.body = [ast.Expr(ast.Constant(docstring)), ast.Expr(ast.Constant(is_generator))]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef
