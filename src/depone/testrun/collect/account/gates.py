"""Reads, in the text of any language, whether a variable decides that a test is skipped.

A gate is a statement that skips, together with the few lines before it, where its condition stands.
"""

import re
from collections.abc import Collection

_SKIPS = re.compile(
    r"(?i:skip(?!=)|xfail)|\b(runIf|describeIf|itIf|testIf|[Aa]ssum(e[A-Z]\w*|ptions)|pending|omit|xit|xdescribe)\b"
    r"|(En|Dis)abled|\[ignore|@Ignore|\.if\(|collect_ignore"
)
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_LINES_OF_A_CONDITION = 4
_MOST_LINES_OF_A_STATEMENT = 8
_FUNCTION = re.compile(
    r"\b(?:def|function|func|fn|fun)\s+(?:\([^)]*\)\s*|self\.)?(\w+)"
    r"|\b(?:const|let|var)\s+(\w+)\s*=.*(?:=>|\bfunction\b)"
    r"|\b(?:void|boolean|String)\s+(\w+)\("
)
_ASSIGNMENT = re.compile(r"(\w+)\s*(?::[^=]*)?=(?![=>])|^\s*(\w+):\s")
_SETS_VARIABLE = r"""(?i:setenv|stubenv|putenv|set_var|patch\.dict|setdefault)[^\n]*\b{0}\b|\b{0}\b["']?\]?\s*=[^=]"""
_READS_VARIABLES = re.compile(r"env", re.I)
_LEAVES_EARLY = re.compile(r"\breturn\s*(Ok\(\(\)\))?\s*([;}]|$|(if|unless)\b)|\b[Ee]xit\(0\)", re.MULTILINE)
_DEFINES_TESTS_IF = re.compile(r"\s*if\b.*\n\s*((test|it|describe)\b|def test|class Test)|.*, (if|unless): ")
_ROUNDS = 3


def uses(text: str, names: Collection[str]) -> bool:
    """Return whether a text holds any of some names, as a whole word."""
    return any(name in text and re.search(rf"\b{re.escape(name)}\b", text) for name in names)


def sets(text: str, variable: str) -> bool:
    """Return whether a text gives the variable a value of its own, and so needs none of the user's."""
    return bool(re.search(_SETS_VARIABLE.format(re.escape(variable)), text))


def gates_in(text: str) -> list[str]:
    """Return the text of each gate."""
    lines = text.split("\n")
    gates = []
    for number, line in enumerate(lines):
        # A test's title may speak of skipping.
        if _SKIPS.search(_QUOTED.sub("", line)):
            start = _start_of_condition(lines, number)
            gates.append("\n".join(lines[start : _end_of_statement(lines, number)]))
    return gates


def has_gate_on(text: str, names: Collection[str]) -> bool:
    """Return whether one of a text's gates uses any of some names."""
    return any(uses(gate, names) for gate in gates_in(text))


def stops_quietly(text: str, variable: str) -> bool:
    """Return whether tests return at once, or are never defined, without a variable. No runner reports that."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if not uses(line, [variable]) or not _READS_VARIABLES.search(line):
            continue
        following = "\n".join(lines[number : number + _LINES_OF_A_CONDITION])
        if _SKIPS.search(following):
            continue
        if _LEAVES_EARLY.search(following) or _DEFINES_TESTS_IF.match(following):
            return True
    return False


def names_depending_on(text: str, names: Collection[str]) -> set[str]:
    """Return the functions and constants of a file that use any of some names, directly or through each other."""
    lines = text.split("\n")
    found: set[str] = set()
    wanted = set(names)
    for _ in range(_ROUNDS):
        owners = {_owner(lines, number) for number, line in enumerate(lines) if uses(line, wanted)}
        wanted = owners - found - {""}
        found |= wanted
    return found


def _owner(lines: list[str], number: int) -> str:
    """Return the name of the function in which a line stands, or else of what its statement assigns to."""
    heads = _enclosing(lines, number)
    for head in heads:
        function = _FUNCTION.search(head)
        if function:
            return function[1] or function[2] or function[3]
    if heads[-1].rstrip().endswith(("=> {", " do")) or lines[number].lstrip().startswith("@"):
        # The line belongs to one test, and defines nothing for others.
        return ""
    for head in reversed(heads):
        assignment = _ASSIGNMENT.search(head)
        if assignment:
            return assignment[1] or assignment[2]
    return ""


def _enclosing(lines: list[str], number: int) -> list[str]:
    """Return a line, and each line before it that opens a block around it, from the inside out."""
    heads = [lines[number]]
    for earlier in range(number - 1, -1, -1):
        depth = _indent(heads[-1])
        if depth == 0:
            break
        if lines[earlier].strip() and _indent(lines[earlier]) < depth:
            heads.append(lines[earlier])
    return heads


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _start_of_condition(lines: list[str], number: int) -> int:
    """Return the first line of a gate, which reaches back over no blank line."""
    start = number
    while start > 0 and number - start < _LINES_OF_A_CONDITION and lines[start - 1].strip():
        start -= 1
    return start


def _end_of_statement(lines: list[str], number: int) -> int:
    """Return the line after a statement, which goes on while a bracket is open, but not into a block."""
    last = min(len(lines), number + _MOST_LINES_OF_A_STATEMENT)
    open_brackets = 0
    for end in range(number, last):
        open_brackets += lines[end].count("(") - lines[end].count(")")
        if open_brackets <= 0 or lines[end].rstrip().endswith("{"):
            return end + 1
    return last
