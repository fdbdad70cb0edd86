"""Takes the examples in a module's docstrings apart from its code."""

import ast
import posixpath
from collections import Counter
from dataclasses import dataclass

from depone.languages import doctests
from depone.languages.outline import Outline
from depone.languages.python import source
from depone.languages.splicing import Splice, spliced

_Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
# A dotted name, and how many definitions before it have that name, as a property's getter has its setter's.
_Address = tuple[str, int]


@dataclass(frozen=True)
class _Docstring:
    """A docstring as it is written, with its quotes. One that is missing is empty, and lies where it would stand."""

    start: int
    end: int
    line: int
    literal: str = ""
    value: str = ""
    # What must follow a docstring that is added here, so that the next statement stays in its block.
    separator: str = ""

    @property
    def examples(self) -> list[str]:
        return doctests.examples_in_order(self.value)


def blend(code: str, tests: str) -> str | None:
    """Return a module with the code of one version and the examples of another, or None if either does not parse.

    The examples of a function or class that is not in `code` are left out.
    """
    of_code = _docstrings(code)
    of_tests = _docstrings(tests)
    if of_code is None or of_tests is None:
        return None
    splices = []
    for address, own in of_code.items():
        other = of_tests.get(address)
        wanted = other.examples if other else []
        if own.examples == wanted:
            continue
        if other and wanted:
            splices.append(Splice(own.start, own.end, other.literal + own.separator))
        else:
            # The prose stays, since a program may print it.
            splices.append(Splice(own.start, own.end, own.literal.replace(">>>", "   ")))
    return spliced(code, splices)


def tests_in(path: str, text: str) -> Outline:
    """Return one test for each docstring with examples. It is named as doctest names it, without its packages."""
    docstrings = _docstrings(text)
    if docstrings is None:
        return Outline(whole=False)
    found = Outline()
    for (name, _), docstring in docstrings.items():
        if docstring.examples:
            found.definitions.append(doctests.as_test(module_name(path) + name, docstring.line, docstring.value))
    return found


def module_name(path: str) -> str:
    """Return the last part of the name under which a file is imported."""
    folder, name = posixpath.split(path.removesuffix(".py"))
    if name == "__init__":
        return posixpath.basename(folder)
    return name


def _docstrings(text: str) -> dict[_Address, _Docstring] | None:
    module = source.parse(text)
    if module is None:
        return None
    lines = _Lines(text)
    found = {}
    seen: Counter[str] = Counter()
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        node, name = pending.pop()
        if isinstance(node, _Documented) and node.body:
            if not isinstance(node, ast.Module):
                name = f"{name}.{node.name}"
            found[name, seen[name]] = lines.docstring_of(node)
            seen[name] += 1
        # doctest does not look inside a function.
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            children = list(ast.iter_child_nodes(node))
            pending.extend((child, name) for child in reversed(children))
    return found


class _Lines:
    """A module's bytes, to be cut at the lines and columns that `ast` gives."""

    def __init__(self, text: str) -> None:
        self._data = text.encode(errors="replace")
        self._starts = [0]
        for line in self._data.splitlines(keepends=True):
            self._starts.append(self._starts[-1] + len(line))

    def docstring_of(self, node: _Documented) -> _Docstring:
        first = node.body[0]
        value = ast.get_docstring(node, clean=False)
        if value is None:
            return self._place_before(first)
        assert first.end_lineno is not None
        assert first.end_col_offset is not None
        start = self._starts[first.lineno - 1] + first.col_offset
        end = self._starts[first.end_lineno - 1] + first.end_col_offset
        return _Docstring(start, end, first.lineno, self._data[start:end].decode(errors="replace"), value)

    def _place_before(self, statement: ast.stmt) -> _Docstring:
        decorators = getattr(statement, "decorator_list", [])
        line = min(part.lineno for part in (statement, *decorators))
        line_start = self._starts[line - 1]
        place = line_start + statement.col_offset
        before = self._data[line_start:place].decode(errors="replace")
        if before.strip():
            # The body shares a line with its head.
            return _Docstring(place, place, line, separator="; ")
        return _Docstring(place, place, line, separator=f"\n{before}")
