"""Mutants of Go source: one operator, number or truth value is replaced, at a place that tree-sitter finds."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from depone.core.runs import Key, Selection
from depone.deep.collect.edits import Edit, best_of_each_line, edit_of
from depone.languages import syntax

# Boundaries come first, since they are what tests most often miss.
_REPLACEMENTS = {
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "%": "/",
    "<<": ">>",
    ">>": "<<",
    "|": "&",
    "&": "|",
    "^": "&",
    "+=": "-=",
    "-=": "+=",
    "++": "--",
    "--": "++",
    "!": "",
    "&&": "||",
    "||": "&&",
    "true": "false",
    "false": "true",
    "break": "continue",
    "continue": "break",
}
_PRIORITIES = {token: place for place, token in enumerate(_REPLACEMENTS)}
_LONGEST_NUMBER = 18


@dataclass(frozen=True)
class Reach:
    """Go's profile says whether a line runs, and not in which test. The tests of the file's own package go first."""

    path: str
    uncovered: Collection[int]

    def runs(self, line: int) -> bool:
        return line not in self.uncovered

    def only_in(self, line: int) -> frozenset[Key]:
        return frozenset()

    def selection(self, line: int) -> Selection:
        return {posixpath.dirname(self.path) or ".": None}


def of_lines(path: str, source: str, lines: Collection[int]) -> list[Edit] | None:
    """Return up to three mutants for each of the lines, or None if the file cannot be parsed.

    Types are not known here, so whether a mutant compiles is for its run to find out.
    """
    root = syntax.parse_whole(path, source)
    if root is None:
        return None
    # A node's columns count bytes.
    encoded_lines = source.encode().split(b"\n")
    line_starts = [0]
    for text in source.split("\n"):
        line_starts.append(line_starts[-1] + len(text) + 1)

    tokens = [token for node in syntax.walk(root) for token in _mutable_tokens(node)]
    tokens.sort(key=lambda token: _PRIORITIES.get(token.type, len(_PRIORITIES)))
    edits_by_line = defaultdict(list)
    for token in tokens:
        row, column = token.start_point
        if row + 1 not in lines:
            continue
        old = syntax.text_of(token)
        new = str(int(old) + 1) if token.type == "int_literal" else _REPLACEMENTS[old]
        start = line_starts[row] + len(encoded_lines[row][:column].decode())
        edit = edit_of(path, source, start, start + len(old), new, f"Replace {old}")
        if edit:
            edits_by_line[row + 1].append(edit)
    return best_of_each_line(edits_by_line)


def _mutable_tokens(node: Node) -> Iterator[Node]:
    """Yield the token of a node that has a replacement, if it has one."""
    operator = node.child_by_field_name("operator")
    if operator:
        # Before one operand, `*` and `&` are about pointers.
        replaceable = ("!", "-") if node.type == "unary_expression" else _REPLACEMENTS
        if operator.type in replaceable:
            yield operator
    elif node.type in ("true", "false"):
        yield node
    elif node.type in ("break_statement", "continue_statement"):
        yield node.children[0]
    elif node.type in ("inc_statement", "dec_statement"):
        # A loop that counts the wrong way only runs out of time, which shows nothing.
        if node.parent and node.parent.type != "for_clause":
            yield node.children[-1]
    elif node.type == "int_literal" and _is_plain_number(syntax.text_of(node)):
        yield node


def _is_plain_number(text: str) -> bool:
    """Return whether a number is decimal. A leading zero makes it octal."""
    return text.isdecimal() and len(text) <= _LONGEST_NUMBER and (text == "0" or not text.startswith("0"))
