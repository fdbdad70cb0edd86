"""Adds a member to a JSON settings file without touching the rest: its comments, order and layout stay."""

import json
import re
from collections.abc import Iterator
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


def _opening(tokens: list[re.Match[str]], key: str) -> Iterator[int]:
    """The index of the brace that opens each top-level member of that name."""
    depth = 0
    for index, token in enumerate(tokens):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 2 and token[0] == "{" and tokens[index - 1][0] == ":" and json.loads(tokens[index - 2][0]) == key:
            yield index


def add(text: str, key: str, name: str, value: Any) -> str:
    """Puts `name` first in the object at `key`, which is made if need be. `text` must hold an object."""
    tokens = _tokens(text)
    unit = indented[1] if (indented := re.search(r"^([ \t]+)\"", text, re.M)) else "  "
    inside = list(_opening(tokens, key))
    at, member = (inside[-1], {name: value}) if inside else (0, {key: {name: value}})
    margin = unit * bool(inside)
    lines = json.dumps(member, indent=unit, ensure_ascii=False).split("\n")[1:-1]
    ending = f"\n{margin}" if tokens[at + 1][0] == "}" else ","
    piece = "".join(f"\n{margin}{line}" for line in lines) + ending
    return text[: tokens[at].end()] + piece.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[tokens[at].end() :]
