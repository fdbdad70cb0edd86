"""Parses code with the tree-sitter grammar that its language names. Python is parsed with `ast` instead."""

import importlib
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

import tree_sitter
from tree_sitter import Node, Tree

from depone.languages.registry import TRAITS

_GRAMMAR_BY_SUFFIX = {suffix: grammar for traits in TRAITS.values() for suffix, grammar in traits.grammars.items()}
_COMMENTS = frozenset({"comment", "line_comment", "block_comment", "html_comment"})


def parse(path: str, text: str) -> Tree | None:
    """Return the syntax tree of a file, or None if no grammar reads files with its suffix.

    A file with mistakes still gets a tree, and `tree.root_node.has_error` is then true.
    A node's offsets count bytes of UTF-8, so read its text with `text_of` and not by slicing `text`.
    """
    suffix = posixpath.splitext(path)[1]
    if suffix not in _GRAMMAR_BY_SUFFIX:
        return None
    grammar = _load_grammar(*_GRAMMAR_BY_SUFFIX[suffix])
    return tree_sitter.Parser(grammar).parse(text.encode(errors="replace"))


def parse_whole(path: str, text: str) -> Node | None:
    """Return the root of a file's syntax tree, or None unless the grammar follows all of it."""
    tree = parse(path, text)
    if tree is None or tree.root_node.has_error:
        return None
    return tree.root_node


@cache
def _load_grammar(package: str, function: str) -> tree_sitter.Language:
    module = importlib.import_module(package)
    return tree_sitter.Language(getattr(module, function)())


def walk(node: Node, *, skip: Collection[str] = ()) -> Iterator[Node]:
    """Yield a node and every named node below it, in the order of the text.

    A descendant whose type is in `skip` is yielded, but what lies inside it is not.
    """
    yield node
    # A list stands in for recursion, because generated code can nest deeper than Python's stack.
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        yield current
        if current.type not in skip:
            pending.extend(reversed(current.named_children))


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes that enclose a node, nearest first."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def is_comment(node: Node) -> bool:
    """Return whether a node is a comment, in any of the grammars."""
    return node.type in _COMMENTS


def parts_of(node: Node | None) -> list[Node]:
    """Return a node's named children without the comments, such as the arguments in an argument list."""
    if node is None:
        return []
    return [child for child in node.named_children if not is_comment(child)]


def text_of(node: Node | None) -> str:
    """Return a node's source text. A missing node, such as an absent field, has none."""
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def field_text(node: Node, field: str) -> str:
    """Return the source text of one of a node's fields, such as a function's `name`."""
    return text_of(node.child_by_field_name(field))


def line_of(node: Node) -> int:
    """Return the line on which a node starts, counted from 1."""
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    """Return the line on which a node ends, counted from 1."""
    return node.end_point[0] + 1


def significant_tokens(
    path: str, text: str, directive: re.Pattern[str], verbatim: Collection[str]
) -> list[tuple[str, bool]] | None:
    """Return a file's tokens without its layout and comments, or None if it does not parse.

    Each comes with whether it begins a line, since a line break can end a statement. A comment that matches
    `directive` stays, and a node of a `verbatim` type is one token.
    """
    root = parse_whole(path, text)
    if root is None:
        return None
    tokens = []
    last_line = 0
    pending = [root]
    while pending:
        node = pending.pop()
        if node.children and node.type not in verbatim and not is_comment(node):
            pending.extend(reversed(node.children))
            continue
        token = text_of(node)
        if token.strip() and (not is_comment(node) or directive.search(token)):
            tokens.append((token, line_of(node) > last_line))
            last_line = last_line_of(node)
    return tokens


class Source:
    """A file's text, to be cut at the offsets of its nodes."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode(errors="replace")

    def between(self, start: int, end: int) -> str:
        """Return the text between two offsets."""
        return self._bytes[start:end].decode(errors="replace")

    def without(self, node: Node, inner: Sequence[Node]) -> str:
        """Return a node's text without some nodes inside it, which are in the order of the text."""
        pieces = []
        start = node.start_byte
        for left_out in inner:
            pieces.append(self.between(start, left_out.start_byte))
            start = left_out.end_byte
        pieces.append(self.between(start, node.end_byte))
        return "".join(pieces)
