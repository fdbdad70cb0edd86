"""Reads the commands of a CMake script."""

import re
from typing import NamedTuple

_BRACKETS = r"\[(?P<{0}>=*)\[(?s:.*?)\](?P={0})\]"
_TOKEN = re.compile(
    rf"(?P<comment>#{_BRACKETS.format('a')}|#.*)|{_BRACKETS.format('b')}|[()]"
    r'|(?:"(?:[^"\\]|\\(?s:.))*+"|[^\s()#"\\]|\\.)++'
)


class Command(NamedTuple):
    """The name is in lower case. The arguments are as written, with their quotes."""

    name: str
    arguments: tuple[str, ...]

    @property
    def values(self) -> list[str]:
        """The arguments without their quotes or brackets."""
        return [re.sub(r'^"|"$|^\[=*\[|\]=*\]$', "", argument) for argument in self.arguments]

    def __str__(self) -> str:
        return f"{self.name}({' '.join(self.arguments)})"


def commands(text: str) -> list[Command]:
    """Return the commands of a script. Raises ValueError if its brackets do not match."""
    found = []
    name = ""
    arguments: list[str] = []
    depth = 0
    for match in _TOKEN.finditer(text.removeprefix("\ufeff")):
        token = match[0]
        if match["comment"]:
            continue
        if depth == 0 and not name:
            name = token.lower()
        elif depth == 0 and token == "(":
            depth = 1
        elif depth == 0:
            raise ValueError(f"{name} has no arguments.")
        elif depth == 1 and token == ")":
            found.append(Command(name, tuple(arguments)))
            name, arguments, depth = "", [], 0
        else:
            arguments.append(token)
            depth += {"(": 1, ")": -1}.get(token, 0)
    if name:
        raise ValueError(f"{name} is never closed.")
    return found


def commands_or_nothing(text: str) -> list[Command]:
    """Return the commands of a script, or none if it cannot be read."""
    try:
        return commands(text)
    except ValueError:
        return []
