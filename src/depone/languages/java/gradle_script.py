"""Cuts a Gradle build script, in Groovy or Kotlin, into statements and blocks, and tells those about the tests."""

import re
from collections.abc import Sequence

from depone.languages.nested import Piece

_STRING = r'"""(?s:.*?)"""|' r"'''(?s:.*?)'''|" r'"(?:\$\{[^}\n]*+\}|[^"\\\n]|\\.)*+"|' r"'(?:[^'\\\n]|\\.)*+'"
_TOKEN = re.compile(rf"(?P<comment>//.*|/\*(?s:.*?)\*/)|{_STRING}|\w+|(?s:.)")
_CONTINUED = (",", "=", "+", "&", "|", ".", "?", ":", "\\")
_CONTINUES = re.compile(r"\s*+(\.|\?[.:]|else\b|catch\b|finally\b|\{)")
_ABOUT_TESTS = re.compile(
    r"(project\.|tasks\.)?(test|compileTest|\w+Test\b)(?![a-z])|testing\b"
    r"|sourceSets\.test\b|.*\bexcludedTaskNames\b"
    r"""|(project\.)?(task|tasks|val|named|getByName)\b[^{]*?(\bTest\b|["']test["']|\btest by\b)"""
)


def read(text: str) -> Sequence[Piece]:
    """Return the pieces of a script. Raises ValueError if its brackets do not match."""
    tokens = [match[0] for match in _TOKEN.finditer(text) if not match["comment"]]
    return [_piece(statement) for statement in _statements(tokens)]


def _statements(tokens: list[str]) -> list[list[str]]:
    """Return the tokens of each statement. A line break ends one, unless a bracket is open or the next line goes on."""
    statements: list[list[str]] = [[]]
    depth = 0
    for index, token in enumerate(tokens):
        current = statements[-1]
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if depth < 0:
            raise ValueError("A bracket closes that was never opened.")
        if not current and token.isspace():
            continue
        if depth == 0 and (token == ";" or (token == "\n" and _ends_at(current, tokens[index : index + 80]))):
            statements.append([])
        else:
            current.append(token)
    if depth:
        raise ValueError("A bracket is never closed.")
    return [statement for statement in statements if statement]


def _ends_at(statement: list[str], following: list[str]) -> bool:
    is_open = "".join(statement[-20:]).rstrip().endswith(_CONTINUED)
    return not is_open and not _CONTINUES.match("".join(following))


def _piece(tokens: list[str]) -> Piece:
    text = "".join(tokens).strip()
    is_test = bool(_ABOUT_TESTS.match(text))
    block = _only_block(tokens)
    if block is None:
        return Piece(text, is_test)
    opening, closing = block
    children = tuple(_piece(statement) for statement in _statements(tokens[opening + 1 : closing]))
    return Piece("".join(tokens[: opening + 1]), is_test, children, "}")


def _only_block(tokens: list[str]) -> tuple[int, int] | None:
    """Return the places of the braces of a statement that ends with a block, and has no other."""
    if "{" not in tokens:
        return None
    opening = tokens.index("{")
    depth = 0
    for index in range(opening, len(tokens)):
        if tokens[index] == "{":
            depth += 1
        elif tokens[index] == "}":
            depth -= 1
        if depth == 0:
            is_last = not "".join(tokens[index + 1 :]).strip()
            return (opening, index) if is_last else None
    return None
