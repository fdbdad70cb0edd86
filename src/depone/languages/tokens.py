"""Cuts a piece of code into words, literals and signs.

No parser is used, because the pieces are fragments, and are often taken from a file that does not compile.
"""

import re
from typing import Literal, NamedTuple

from depone.languages.registry import suffixes_where

Kind = Literal["word", "string", "number", "sign"]

_REST = (
    r"|(?:\b[rRbBfFuU]{1,2})?(?P<long>\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)''')"
    r"|(?:\b[rRbBfFuU]{1,2})?(?P<string>\"(?:[^\"\\\n]|\\.)*+\"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"
    r"|(?P<number>\d[\w.]*+|(?:True|False|true|false)\b)"
    r"|(?P<word>[\w$]++)"
    r"|(?P<sign>[=!]==?|[<>]=|=>|->|&&|\|\||\?[.?]|\S)"
)
_HASH_COMMENT_SUFFIXES = suffixes_where("has_hash_comments")
_WITH_HASH_COMMENTS = re.compile(r"(?P<comment>#.*)" + _REST)
_WITH_SLASH_COMMENTS = re.compile(r"(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))" + _REST)
_IMPORT = re.compile(
    r"^[ \t]*+(?:from \S+ )?import\b(?:[^\n({]*+[({][^)}]*+[)}])?.*|^.*\b(?:require|import)\(['\"].*", re.MULTILINE
)


class Token(NamedTuple):
    """A string's text is without its quotes. True and false count as numbers."""

    kind: Kind
    text: str


def tokens_of(path: str, code: str) -> list[Token]:
    """Return the tokens of some code from a file, without its comments and docstrings."""
    pattern = _WITH_HASH_COMMENTS if path.endswith(_HASH_COMMENT_SUFFIXES) else _WITH_SLASH_COMMENTS
    found: list[Token] = []
    for match in pattern.finditer(code):
        if match["long"]:
            is_docstring = not found or found[-1] == Token("sign", ":")
            if not is_docstring:
                found.append(Token("string", match["long"][3:-3]))
        elif match["string"]:
            found.append(Token("string", match["string"][1:-1]))
        elif match["number"]:
            found.append(Token("number", match["number"]))
        elif match["word"]:
            found.append(Token("word", match["word"]))
        elif match["sign"]:
            found.append(Token("sign", match["sign"]))
    return found


def texts_of(tokens: list[Token], kind: Kind) -> set[str]:
    """Return the texts of the tokens of one kind."""
    return {token.text for token in tokens if token.kind == kind}


def without_imports(code: str) -> str:
    """Return code without the statements that import something."""
    return _IMPORT.sub("", code)


def imports_in(code: str) -> list[str]:
    """Return the statements of some code that import something."""
    return _IMPORT.findall(code)
