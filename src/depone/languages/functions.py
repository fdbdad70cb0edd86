"""The functions of a source file, with the places at which the recorder can put a probe."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from depone.languages import syntax

_PUNCTUATION = frozenset({";", ",", "(", ")"})


@dataclass(frozen=True)
class Site:
    """A place at which a statement can be put in. The column counts bytes.

    With `until`, an expression stands there, which ends at that line and column.
    """

    line: int
    column: int
    until: tuple[int, int] | None = None


@dataclass(frozen=True)
class Function:
    """A function that lies in no other. `statements` take in those of the functions inside it.

    `essence` is the same for two functions that run alike, whatever their names, types and layout. `head` is what
    acts when the function is defined, such as its decorators. A function `is_idle` if no test need ever call it.
    """

    name: str
    first_line: int
    last_line: int
    entry: Site
    statements: tuple[Site, ...]
    essence: str
    head: str = ""
    is_idle: bool = False


@dataclass(frozen=True)
class Probe:
    """One numbered place that reports when it is reached.

    With a `note`, that code runs there instead. It hands a call's arguments to the comparison of behaviour.
    """

    number: int
    site: Site
    note: str = ""


# The probes of each watched file, by its path from the repository's root.
Probes = Mapping[str, Sequence[Probe]]


def start_of(node: Node) -> Site:
    """Return the place just before a node."""
    return Site(syntax.line_of(node), node.start_point[1])


def inside_of(block: Node) -> Site:
    """Return the place just after the brace that opens a block."""
    return Site(syntax.line_of(block), block.start_point[1] + 1)


def essence_of(nodes: Sequence[Node | None], left_out: Collection[str] = ()) -> str:
    """Return the tokens of some nodes, without comments, quotes, optional punctuation and nodes of some types."""
    tokens = (token for node in nodes if node is not None for token in _tokens(node, left_out))
    return " ".join(token for token in tokens if token and token not in _PUNCTUATION)


def _tokens(root: Node, left_out: Collection[str]) -> Iterator[str]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in left_out or syntax.is_comment(node):
            continue
        if node.children:
            pending.extend(reversed(node.children))
        else:
            yield syntax.text_of(node).strip("'\" \t\n")


def with_insertions(data: bytes, insertions: Sequence[tuple[int, int, str]]) -> bytes:
    """Return a file's bytes with texts put in at some lines and columns. No text has a line break, so no line moves."""
    mark = b"\xef\xbb\xbf" if data.startswith(b"\xef\xbb\xbf") else b""
    lines = data.removeprefix(mark).split(b"\n")
    # From the right, so that each column still counts from an unchanged start.
    for line, column, text in sorted(insertions, key=lambda insertion: insertion[:2])[::-1]:
        old = lines[line - 1]
        lines[line - 1] = old[:column] + text.encode() + old[column:]
    return mark + b"\n".join(lines)
