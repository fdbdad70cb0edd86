"""Adds to, or takes from, a JSON settings file without touching the rest: its comments, order and layout stay."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A string, a line comment, a block comment, a punctuation mark, a bare word, or any other character.
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//[^\n]*|/\*.*?\*/|[{}\[\],:]|[^\s"{}\[\],:/]+|\S', re.S)
_OPENING = ("{", "[")
_CLOSING = ("}", "]")


class _Token(NamedTuple):
    text: str
    start: int
    end: int


class _Member(NamedTuple):
    """A member of an object or a list, as the indexes of its first token, its value's first, and its last."""

    first: int
    value: int
    last: int


def parse(text: str) -> Any:
    """Return the data. Comments and trailing commas are allowed, as editors allow them. Raises ValueError."""
    words: list[str] = []
    for token in _tokens(text):
        if token.text in _CLOSING and words and words[-1] == ",":
            words.pop()
        words.append(token.text)
    return json.loads(" ".join(words))


def add(text: str, path: Sequence[str | int], value: Any) -> str:
    """Return the text with a value put first in its object or, if the path ends in 0, in its list.

    What is missing on the way is made.
    """
    tokens = _tokens(text)
    opening, depth = _deepest_container(tokens, path[:-1])
    container = _wrapped(value, path[depth:])

    indent = _indent_of(text)
    margin = indent * depth
    # The container's own brackets, on its first and last line, are in the file already.
    lines = json.dumps(container, indent=indent, ensure_ascii=False).split("\n")[1:-1]
    addition = "".join(f"\n{margin}{line}" for line in lines)
    was_empty = tokens[opening + 1].text in _CLOSING
    if was_empty:
        addition += f"\n{margin}"
    else:
        addition += ","
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")

    position = tokens[opening].end
    return text[:position] + addition + text[position:]


def remove(text: str, path: Sequence[str | int]) -> str:
    """Return the text without the member at `path`, and without one comma beside it. Raises KeyError if it has none."""
    tokens = _tokens(text)
    opening = 0
    for step in path[:-1]:
        opening = _members(tokens, opening)[step].value
    member = _members(tokens, opening)[path[-1]]
    start = tokens[member.first].start
    end = tokens[member.last].end
    previous = tokens[member.first - 1]
    following = tokens[member.last + 1]

    before = text[:start]
    # A line comment before it has to keep its line end.
    if "//" not in text[previous.end : start]:
        before = before.rstrip()
    if following.text == ",":
        return before + text[end : following.start] + text[following.end :]
    if previous.text == ",":
        return before[: previous.start] + before[previous.end :] + text[end:]
    return before + text[end:].lstrip()


def _tokens(text: str) -> list[_Token]:
    """Return the tokens of a text, without its comments."""
    tokens = []
    for match in _TOKEN.finditer(text):
        if not match[0].startswith(("//", "/*")):
            tokens.append(_Token(match[0], match.start(), match.end()))
    return tokens


def _members(tokens: list[_Token], opening: int) -> dict[str | int, _Member]:
    """Return the members of the object or list that opens at a token, by their keys or positions."""
    is_object = tokens[opening].text == "{"
    members: dict[str | int, _Member] = {}
    first = opening + 1
    while tokens[first].text not in _CLOSING:
        if is_object:
            key = json.loads(tokens[first].text)
            value = first + 2  # After the key and its colon.
        else:
            key = len(members)
            value = first
        last = _last_token_of(tokens, value)
        members[key] = _Member(first, value, last)
        first = last + 1
        if tokens[first].text == ",":
            first += 1
    return members


def _last_token_of(tokens: list[_Token], value: int) -> int:
    """Return the index of the token that ends the value which begins at the index `value`."""
    depth = 0
    index = value
    while True:
        if tokens[index].text in _OPENING:
            depth += 1
        elif tokens[index].text in _CLOSING:
            depth -= 1
        if depth == 0:
            return index
        index += 1


def _deepest_container(tokens: list[_Token], path: Sequence[str | int]) -> tuple[int, int]:
    """Follow a path as far as it exists. Return the token that opens the value there, and the number of steps."""
    opening = 0
    for depth, step in enumerate(path):
        member = _members(tokens, opening).get(step)
        if member is None:
            return opening, depth
        opening = member.value
    return opening, len(path)


def _wrapped(value: Any, path: Sequence[str | int]) -> Any:
    """Return new objects and lists that hold nothing but a value at `path`."""
    for step in reversed(path):
        if step == 0:
            value = [value]
        else:
            value = {step: value}
    return value


def _indent_of(text: str) -> str:
    """Return one level of the file's indentation, which is that of its first indented key."""
    indented = re.search(r"^([ \t]+)\"", text, re.M)
    if indented:
        return indented[1]
    return "  "
