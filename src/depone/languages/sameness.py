"""Edits that leave a program as it was, so that no test could show them. In doubt, an edit is a change."""

import json
import posixpath
import re
import tomllib
from typing import Any

from depone.languages.registry import language_of

_ABOUT = ("version", "description", "keywords", "classifiers", "authors", "author", "maintainers", "homepage", "urls")
_LINTERS = ("ruff", "mypy", "pyright", "black", "isort", "pylint", "codespell", "pyproject-fmt")


def same_program(path: str, old: str, new: str) -> bool:
    """Return whether only comments, layout, the version, or a manifest's description or linters differ."""
    # Where the texts are equal or were not all text, bytes that they do not show may differ.
    if old == new or re.search("[\0\ufffd]", old + new):
        return False
    try:
        before = _essence(path, old)
        return before is not None and before == _essence(path, new)
    except (ValueError, RecursionError, AttributeError):
        return False


def _essence(path: str, text: str) -> object | None:
    name = posixpath.basename(path)
    if name == "package.json":
        # This is compared as text, because the order of `exports` matters.
        return json.dumps(_without(json.loads(text), _ABOUT))
    if name == "pyproject.toml":
        tables = tomllib.loads(text)
        tables["project"] = _without(tables.get("project", {}), _ABOUT)
        tables["tool"] = _without(tables.get("tool", {}), _LINTERS)
        return tables
    language = language_of(path)
    if language is None:
        return None
    return language.essence(path, text)


def _without(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}
