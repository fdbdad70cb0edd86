"""Reads the Python code that proposals are about, and writes a contract into it."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from depone.languages.python import source
from depone.proposals.rules.answers import Refused

Function = ast.FunctionDef | ast.AsyncFunctionDef
_MOST_BRANCHES = 40
_CONTRACT_LINE = re.compile(r"^\s*(pre|post)\b[^:\n]*:", re.MULTILINE)
_CONTRACT_DECORATOR = re.compile(r"\b(icontract|deal|ensure|require)\b")


def risky_branches(sources: Mapping[str, str], changed: Mapping[str, Collection[int]]) -> list[dict[str, Any]]:
    """Return the conditions most worth a mutant: changed ones first, and then those with the most ways to be wrong."""
    ranked = []
    for path, text in sources.items():
        lines = text.split("\n")
        changed_lines = set(changed.get(path, ()))
        for branch, condition in _branches(source.parse(text)):
            is_changed = not changed_lines.isdisjoint(range(branch.lineno, (branch.end_lineno or 0) + 1))
            parts = sum(isinstance(node, ast.cmpop | ast.boolop | ast.operator) for node in ast.walk(condition))
            boundaries = sum(isinstance(node, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for node in ast.walk(condition))
            line = condition.lineno
            entry = {"path": path, "line": line, "code": lines[line - 1].strip()[:200], "changed": is_changed}
            ranked.append(((not is_changed, -parts - boundaries, path, line), entry))
    ranked.sort(key=lambda pair: pair[0])
    by_line: dict[tuple[object, object], dict[str, Any]] = {}
    for _, entry in ranked:
        by_line.setdefault((entry["path"], entry["line"]), entry)
    return list(by_line.values())[:_MOST_BRANCHES]


def _branches(module: ast.Module | None) -> Iterator[tuple[ast.stmt | ast.expr, ast.expr]]:
    """Yield each branch with its condition. A comparison that is returned decides a branch of the caller's."""
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.If | ast.While | ast.IfExp):
            yield node, node.test
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.Compare | ast.BoolOp):
            yield node, node.value


def file_of(reference: str, paths: Collection[str]) -> str:
    """Return which of some files `folder/file.py:name` or `package.module:name` lies in. Raises Refused if none."""
    place = reference.rpartition(":")[0]
    if place.endswith(".py"):
        fitting = [path for path in paths if path == place]
    else:
        stem = "/" + place.replace(".", "/")
        fitting = [path for path in paths if f"/{path}".endswith((f"{stem}.py", f"{stem}/__init__.py"))]
    if len(fitting) != 1:
        raise Refused(f"{reference} does not name one Python source file of the project")
    return fitting[0]


def function_in(text: str, reference: str) -> Function:
    """Return the function or method that a reference names in its file's text. Raises Refused if there is none."""
    found: ast.AST | None = source.parse(text.removeprefix("\ufeff"))
    for name in reference.rpartition(":")[2].split("."):
        definitions = {getattr(statement, "name", None): statement for statement in getattr(found, "body", ())}
        found = definitions.get(name)
    if not isinstance(found, Function):
        raise Refused(f"{reference} is not defined in its file")
    return found


def with_contract(text: str, reference: str, pre: Sequence[str], post: Sequence[str]) -> str:
    """Return a file's text with `pre:` and `post:` lines in a function's docstring. Raises Refused."""
    function = function_in(text, reference)
    if not pre and not post:
        return text
    docstring = ast.get_docstring(function)
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    # One more precondition would weaken what is promised already.
    if _CONTRACT_LINE.search(docstring or "") or _CONTRACT_DECORATOR.search(decorators):
        raise Refused(f"{reference} has a contract already")
    conditions = [f"pre: {_checked(one)}" for one in pre] + [f"post: {_checked(one)}" for one in post]

    lines = text.split("\n")
    first = function.body[0]
    first_line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    indent = lines[first_line - 1][: first.col_offset]
    if indent.strip():
        raise Refused(f"the body of {reference} is on the line of its `def`")
    line_end = "\r\n" if "\r\n" in text else "\n"
    block = "".join(f"{line_end}{indent}{condition}" for condition in conditions) + f"{line_end}{indent}"
    if docstring is None:
        lines[first_line - 1] = f'{indent}"""{block}"""{line_end}{lines[first_line - 1]}'
        return "\n".join(lines)

    last = (first.end_lineno or first_line) - 1
    # A column counts bytes.
    encoded = lines[last].encode("utf-8", "surrogateescape")
    head = encoded[: first.end_col_offset].decode("utf-8", "surrogateescape")
    if not head.endswith(('"""', "'''")):
        raise Refused(f"the docstring of {reference} is not in triple quotes")
    words = head[:-3].rstrip()
    gap = line_end if words else ""
    lines[last] = words + gap + block + lines[last][len(head) - 3 :]
    return "\n".join(lines)


def _checked(condition: str) -> str:
    """Return a condition that is one expression, and that cannot end the docstring in which it is to stand."""
    condition = condition.strip()
    if not condition.isprintable() or re.search(r"\\|\"\"\"|'''", condition):
        raise Refused("a condition has to be one line, without backslashes or triple quotes")
    try:
        ast.parse(condition, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Refused(f"`{condition}` is not a Python expression") from None
    return condition
