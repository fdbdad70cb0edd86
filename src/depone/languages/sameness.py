"""Edits that leave a program as it was, so that no test could show them. In doubt, an edit is a change."""

import ast
import json
import posixpath
import re
import tomllib
import warnings
from typing import Any

from depone.languages import braces

_DIRECTIVE = re.compile(r"^//(go:|export |line |/? *\+build|/ *<)|@(jsx|vite)|__[A-Z_]+__|webpack|[\r\u2028\u2029]")
_PLAIN_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")  # In JSX, what looks like a comment can be text.
_ABOUT = ("version", "description", "keywords", "classifiers", "authors", "author", "maintainers", "homepage", "urls")
_LINTERS = ("ruff", "mypy", "pyright", "black", "isort", "pylint", "codespell", "pyproject-fmt")


def same_program(path: str, old: str, new: str) -> bool:
    """Whether only comments, docstrings, layout or the version differ or, in a manifest, description and linters."""
    if old == new or re.search("[\0\ufffd]", old + new):  # Bytes that the text does not show may differ.
        return False
    try:
        before = _essence(path, old)
        return before is not None and before == _essence(path, new)
    except (SyntaxError, ValueError, RecursionError, MemoryError, AttributeError):
        return False


def _essence(path: str, text: str) -> object:
    name = posixpath.basename(path)
    if name == "package.json":
        return json.dumps(_without(json.loads(text), _ABOUT))  # The order of `exports` matters.
    if name == "pyproject.toml":
        found = tomllib.loads(text)
        project, tool = _without(found.get("project", {}), _ABOUT), _without(found.get("tool", {}), _LINTERS)
        return found | {"project": project, "tool": tool}
    if name.endswith(".py"):
        return _python(text)
    if name.endswith(_PLAIN_SCRIPTS) or (name.endswith(".go") and '"C"' not in text):
        return braces.without_comment_lines(text, _DIRECTIVE, is_go=name.endswith(".go"))
    return None


def _without(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _python(text: str) -> tuple[list[str], str]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name("__version__")], ast.Constant(str()) as number):
                number.value = ""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            written = ast.get_docstring(node, clean=False)
            if written is not None and ">>> " not in written:
                del node.body[0]
    return [line for line in text.split("\n", 2)[:2] if re.match(r"#!|\s*#.*coding[:=]", line)], ast.dump(tree)
