"""Adds to, or takes from, a JSON settings file without touching the rest: its comments, order and layout stay."""

import json
import re
from collections.abc import Sequence
from typing import Any

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//[^\n]*|/\*.*?\*/|[{}\[\],:]|[^\s"{}\[\],:/]+|\S', re.S)


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]


def parse(text: str) -> Any:
    """Comments and trailing commas are allowed, as editors allow them. Raises ValueError."""
    words = [token[0] for token in _tokens(text)]
    kept = (
        word for word, after in zip(words, [*words[1:], ""], strict=False) if word != "," or after not in ("}", "]")
    )
    return json.loads(" ".join(kept))


def _members(tokens: list[re.Match[str]], at: int) -> dict[str | int, tuple[int, int, int]]:
    """For each member of the object or list that opens at `at`: its first token, its value's first, and its last."""
    found: dict[str | int, tuple[int, int, int]] = {}
    index, is_object = at + 1, tokens[at][0] == "{"
    while tokens[index][0] not in "}]":
        first, depth = index, 0
        value = index = index + 2 * is_object
        while depth := depth + (tokens[index][0] in "{[") - (tokens[index][0] in "}]"):
            index += 1
        found[json.loads(tokens[first][0]) if is_object else len(found)] = first, value, index
        index += 1 + (tokens[index + 1][0] == ",")
    return found


def add(text: str, path: Sequence[str | int], value: Any) -> str:
    """Puts the value first in its object or, if the path ends in 0, in its list. What is missing on the way is made."""
    tokens, at, depth = _tokens(text), 0, 0
    unit = indented[1] if (indented := re.search(r"^([ \t]+)\"", text, re.M)) else "  "
    while depth < len(path) - 1 and (member := _members(tokens, at).get(path[depth])):
        at, depth = member[1], depth + 1
    for step in reversed(path[depth:]):
        value = [value] if step == 0 else {step: value}
    margin = unit * depth
    lines = json.dumps(value, indent=unit, ensure_ascii=False).split("\n")[1:-1]
    ending = f"\n{margin}" if tokens[at + 1][0] in "}]" else ","
    piece = "".join(f"\n{margin}{line}" for line in lines) + ending
    return text[: tokens[at].end()] + piece.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[tokens[at].end() :]


def remove(text: str, path: Sequence[str | int]) -> str:
    tokens, at = _tokens(text), 0
    for step in path[:-1]:
        at = _members(tokens, at)[step][1]
    first, _, last = _members(tokens, at)[path[-1]]
    before, after = text[: tokens[first].start()], text[tokens[last].end() :]
    # A line comment before it has to keep its line end.
    before = before if "//" in text[tokens[first - 1].end() : tokens[first].start()] else before.rstrip()
    if tokens[last + 1][0] == ",":
        return before + text[tokens[last].end() : tokens[last + 1].start()] + text[tokens[last + 1].end() :]
    if tokens[first - 1][0] == ",":
        return before[: tokens[first - 1].start()] + before[tokens[first - 1].end() :] + after
    return before + after.lstrip()
