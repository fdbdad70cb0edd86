"""Outlines a Python test file."""

import ast
import re
from dataclasses import dataclass

from depone.languages.outline import (
    EXPECTED_FAILURE,
    SKIP,
    Definition,
    Marker,
    Outline,
    Statement,
    squeeze,
    words_in,
)
from depone.languages.python.source import parse

MARKERS = {
    SKIP: re.compile(
        r"\bmark\.skip|\bpytest\.(skip|importorskip)\b|\bunittest\.skip|@skip\w*|\bskipTest\(|\bSkipTest\b"
        r"|__test__\s*=\s*False"
    ),
    EXPECTED_FAILURE: re.compile(r"\bxfail\b|\bexpectedFailure\b"),
}

# pytest and unittest find these by name, so defining one changes tests that never mention it.
_MAGIC = re.compile(r"pytest.*|__\w+__|(set_?up|tear_?down|async(setup|teardown)|assert).*|run|load_tests|fail", re.I)
_LASTING_CALL = re.compile(r"(?<![\w.])setattr\(|\bpatch.*\.start\(\)|\bsys\.modules\b|\bos\.(chdir|_exit)\(")
# An assignment to an attribute or item. The group is the name that it starts from.
_STORE = re.compile(r"^[ \t]*(\w+)[.\[][\w.\[\]'\"]*[ \t]*[-+|]?=(?!=)", re.M)
_IMPORTED = re.compile(r"\bimport\s+(\([^()]*\)|.*)")

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def outline(text: str) -> Outline:
    """Return the functions and other statements of a test file."""
    module = parse(text)
    if module is None:
        return Outline(whole=False)
    module_marks = "\n".join(ast.unparse(node) for node in module.body if _sets_marks(node))
    reader = _Reader(text)
    reader.read(module.body, _Scope(classes=(), around=module_marks))
    return reader.found


@dataclass(frozen=True)
class _Scope:
    """The classes around a statement, and what they and the module declare."""

    classes: tuple[str, ...]
    around: str

    @property
    def prefix(self) -> str:
        return "".join(f"{name}::" for name in self.classes)

    def binds(self, names: list[str], *, implicit: bool) -> tuple[str, ...]:
        """Return what a statement binds. A name that works without being mentioned counts as its class or file."""
        if not implicit and not any(_MAGIC.fullmatch(name) for name in names):
            return tuple(names)
        if self.classes:
            return (self.classes[-1],)
        return ("",)


class _Reader:
    def __init__(self, text: str) -> None:
        self.found = Outline()
        self._lines = text.split("\n")
        self._imported = words_in(" ".join(_IMPORTED.findall(text)))

    def read(self, body: list[ast.stmt], scope: _Scope) -> None:
        for node in body:
            if isinstance(node, ast.ClassDef):
                self._read_class(node, scope)
            elif isinstance(node, _Function):
                self._read_function(node, scope)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._read_import(node, scope)
            elif not _is_inert(node):
                self._add_statement(scope.prefix + self._text_of(node), _assigned(node, scope))

    def _read_class(self, node: ast.ClassDef, scope: _Scope) -> None:
        head = " ".join(ast.unparse(part) for part in (*node.decorator_list, *node.bases))
        head += " ".join(ast.unparse(member) for member in node.body if _sets_marks(member))
        self._add_statement(f"class {scope.prefix}{node.name} {head}", (node.name,), is_helper=True)
        self.read(node.body, _Scope((*scope.classes, node.name), f"{scope.around}\n@{head}"))

    def _read_function(self, node: _Function, scope: _Scope) -> None:
        text = self._text_of(node)
        is_fixture = any("fixture" in ast.unparse(decorator) for decorator in node.decorator_list)
        definition = Definition(
            name=scope.prefix + node.name,
            bare=node.name,
            line=node.lineno,
            text=text,
            body="\n".join(self._lines[node.body[0].lineno - 1 : node.end_lineno]),
            is_test=node.name.startswith("test") and not is_fixture,
            around=scope.around,
            markers=_markers_in(squeeze(f"{scope.around}\n{text}")),
            is_lasting=self._is_lasting(text),
            # Another library's decorator may replace the function by several with other names.
            is_plainly_named=not node.decorator_list or text.lstrip().startswith("@pytest"),
        )
        self.found.definitions.append(definition)
        if not definition.is_test:
            binds = scope.binds([node.name], implicit="autouse" in text)
            self._add_statement(scope.prefix + text, binds, is_helper=True)

    def _read_import(self, node: ast.Import | ast.ImportFrom, scope: _Scope) -> None:
        origin = f"{getattr(node, 'level', 0)} {getattr(node, 'module', '')}"
        for alias in node.names:
            name = bound_by(alias)
            binds = scope.binds([name], implicit=name == "*")
            self.found.rest.append(Statement(f"{origin} {alias.name} {name}", binds, is_import=True))

    def _add_statement(self, text: str, binds: tuple[str, ...] | None, *, is_helper: bool = False) -> None:
        self.found.rest.append(Statement(text, binds, is_helper=is_helper, is_lasting=self._is_lasting(text)))

    def _text_of(self, node: ast.stmt) -> str:
        decorators = getattr(node, "decorator_list", [])
        first_line = min(part.lineno for part in (node, *decorators))
        return "\n".join(self._lines[first_line - 1 : node.end_lineno])

    def _is_lasting(self, code: str) -> bool:
        """Return whether code changes an imported module, or the process, for the tests that follow."""
        return bool(_LASTING_CALL.search(code)) or not self._imported.isdisjoint(_STORE.findall(code))


def bound_by(alias: ast.alias) -> str:
    """Return the name that one part of an import statement defines."""
    if alias.asname:
        return alias.asname
    return alias.name.partition(".")[0]


def _assigned(node: ast.stmt, scope: _Scope) -> tuple[str, ...] | None:
    """Return what a plain assignment binds, or None for any other statement."""
    if isinstance(node, ast.Assign):
        targets = node.targets
    elif isinstance(node, ast.AnnAssign):
        targets = [node.target]
    else:
        return None
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    if not names:
        return None
    # A class's attribute can be read by a base class that lies in another file.
    return scope.binds(names, implicit=bool(scope.classes))


def _markers_in(code: str) -> tuple[Marker, ...]:
    found: list[Marker] = []
    for marker, pattern in MARKERS.items():
        found.extend(marker for _ in pattern.finditer(code))
    return tuple(found)


def _sets_marks(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("pytestmark", "__test__")


def _is_inert(node: ast.stmt) -> bool:
    """Return whether a statement does nothing when a runner imports the file."""
    if isinstance(node, ast.If):
        return ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING") and not node.orelse
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)
