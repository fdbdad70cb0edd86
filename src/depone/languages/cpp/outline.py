"""Outlines a C or C++ test file, for GoogleTest, Catch2, doctest, Unity, and a plain `main`.

Such files are made of macros, which no grammar follows. So the text is only cut at its outermost braces.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depone.languages.outline import SKIP, Definition, Outline, Statement

_SKIP = re.compile(r"\bDISABLED_|\b(?:GTEST_SKIP|SKIP|TEST_IGNORE\w*)\s*\(|doctest::skip")
MARKERS = {SKIP: _SKIP}

_TOKEN = re.compile(
    r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|(?P<directive>^[ \t]*+#(?:\\\r?\n|.)*+)"
    r'|\bR"(?P<fence>[^(\s]{0,16})\((?s:.*?)\)(?P=fence)"'
    r"""|"(?:[^"\\\n]|\\(?s:.))*+"|'(?:[^'\\\n]|\\.){1,10}'|\w++|\S""",
    re.M,
)
_ENCLOSES_ITEMS = re.compile(r'(inline\s+)?namespace\b[^;=]*\{|extern\s*"C"\s*\{')
_GOOGLE_TEST = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(?:DISABLED_)?(\w+)\s*,\s*(?:DISABLED_)?(\w+)\s*\)")
_TITLED_TEST = re.compile(r'(?:TEST_CASE\w*|SCENARIO)\s*\([^"]*"((?:[^"\\]|\\.)*)"')
_FUNCTION = re.compile(r"(\w+)\s*\(")
_HOOKS = ("setUp", "tearDown", "main")


class _Item(NamedTuple):
    """A directive, a declaration or a definition. `body` is its part in braces, if it has one."""

    line: int
    head: str
    body: str


def outline(text: str) -> Outline:
    """Return the tests and other statements of a file. Where it has no other test, its `main` is one."""
    try:
        items = list(_items(text))
    except ValueError:
        return Outline(whole=False)
    run_by_unity = set(re.findall(r"\bRUN_TEST\s*\(\s*(\w+)", text))
    names = [_test_name(item, run_by_unity) for item in items]
    if not any(names):
        names = ["main" if _function_name(item) == "main" else "" for item in items]

    found = Outline()
    for item, name in zip(items, names, strict=True):
        if name:
            found.definitions.append(_definition(item, name))
        else:
            found.rest.append(_statement(item))
    return found


def _items(text: str) -> Iterator[_Item]:
    """Yield what stands at the top of a file or of its namespaces. Raises ValueError if the braces do not match."""
    start = None
    body_start = 0
    depth = 0
    line = 1
    counted_to = 0
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            continue
        if start is None:
            start = token.start()
            line += text.count("\n", counted_to, start)
            counted_to = start

        if token[0] == "{" and depth == 0 and _ENCLOSES_ITEMS.fullmatch(text, start, token.end()):
            start = None
        elif token[0] == "{":
            if depth == 0:
                body_start = token.start()
            depth += 1
        elif token[0] == "}" and depth == 0:
            # This closes a namespace.
            start = None
        elif token[0] == "}":
            depth -= 1
            if depth == 0:
                yield _Item(line, text[start:body_start], text[body_start : token.end()])
                start = None
        elif depth == 0 and (token[0] == ";" or (token["directive"] and start == token.start())):
            yield _Item(line, text[start : token.end()].strip(), "")
            start = None
    if depth:
        raise ValueError("A brace is never closed.")


def _test_name(item: _Item, run_by_unity: set[str]) -> str:
    """Return the name under which a test is reported, or nothing if the item is no test."""
    if not item.body:
        return ""
    google = _GOOGLE_TEST.match(item.head)
    if google:
        return f"{google[1]}::{google[2]}"
    titled = _TITLED_TEST.match(item.head)
    if titled:
        return titled[1]
    function = _function_name(item)
    return function if function in run_by_unity else ""


def _function_name(item: _Item) -> str:
    function = _FUNCTION.search(item.head)
    if function is None or not item.body:
        return ""
    return function[1]


def _definition(item: _Item, name: str) -> Definition:
    text = item.head + item.body
    markers = (SKIP,) * len(_SKIP.findall(text))
    return Definition(name, name.rpartition("::")[2], item.line, text, item.body, is_test=True, markers=markers)


def _statement(item: _Item) -> Statement:
    text = item.head + item.body
    if re.match(r"#\s*include\b", text):
        return Statement(text, (), is_import=True)
    function = _function_name(item)
    if function and function not in _HOOKS:
        return Statement(text, (function,), is_helper=True)
    return Statement(text, ("",))
