"""What the sketches of JavaScript and Go share: reading tree-sitter's nodes into parts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.sketch import Kind, Part, Sketch, number_text

_SYMBOLS = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "!": "not"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class NodeReader(ABC):
    """Reads one file. A language says in `read` what each type of node becomes."""

    @abstractmethod
    def read(self, node: Node) -> Part:
        """Return the part that a node becomes."""

    def sketch(self, path: str, text: str) -> Sketch | None:
        """Return the sketch of a file. Whatever the grammar cannot follow in it becomes `other`."""
        tree = syntax.parse(path, text)
        if tree is None:
            return None
        comments: dict[int, str] = {}
        for node in syntax.walk(tree.root_node):
            if syntax.is_comment(node):
                comments.update(enumerate(syntax.text_of(node).split("\n"), syntax.line_of(node)))
        return Sketch(path, self.holding("block", tree.root_node), comments)

    def holding(self, kind: Kind, node: Node, text: str = "") -> Part:
        """Return a part that holds all of a node's children."""
        return Part(kind, lines_of(node), map(self.read, syntax.parts_of(node)), text)

    def fields(self, kind: Kind, node: Node, *names: str, text: str = "") -> Part:
        """Return a part that holds some of a node's fields."""
        return Part(kind, lines_of(node), [self.field(node, name) for name in names], text)

    def field(self, node: Node, name: str) -> Part:
        """Return the part of a node's field, or an empty `other` if the field is absent."""
        child = node.child_by_field_name(name)
        if child is None:
            return Part("other", lines_of(node))
        return self.read(child)

    def block(self, around: Node, statements: Iterable[Node | None]) -> Part:
        """Return a block of statements."""
        return Part("block", lines_of(around), [self.read(node) for node in statements if node is not None])

    def first_child(self, node: Node) -> Part:
        """Return the part of what a wrapper holds, such as a pair of parentheses."""
        children = syntax.parts_of(node)
        if not children:
            return Part("other", lines_of(node))
        return self.read(children[0])

    def operation(self, node: Node, *operands: str) -> Part:
        """Return a unary or binary operator. A minus sign before a number is part of the number."""
        symbol = syntax.field_text(node, "operator")
        part = self.fields("operator", node, *operands, text=_SYMBOLS.get(symbol, symbol))
        if symbol == "-" and len(part.parts) == 1 and part.parts[0].kind == "number":
            return Part("number", lines_of(node), text="-" + part.parts[0].text)
        return part


def lines_of(node: Node) -> tuple[int, int]:
    """Return the first and last line of a node."""
    return syntax.line_of(node), syntax.last_line_of(node)


def leaf(kind: Kind, node: Node) -> Part:
    """Return a part whose text is the node's own."""
    return Part(kind, lines_of(node), text=syntax.text_of(node))


def string(node: Node, *, raw: bool = False) -> Part:
    """Return a quoted string, with its common escapes undone."""
    text = syntax.text_of(node)[1:-1]
    if not raw:
        text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
    return Part("string", lines_of(node), text=text)


def number(node: Node) -> Part:
    """Return a number in its one spelling, or as it is written if Python cannot read it."""
    text = syntax.text_of(node)
    try:
        if re.fullmatch(r"0[xob]\w+|[\d_]+", text, re.I):
            text = number_text(int(text, 0))
        else:
            text = number_text(float(text))
    except ValueError:
        pass
    return Part("number", lines_of(node), text=text)
