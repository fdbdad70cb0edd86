"""Outlines a Python test file."""

import ast
import re
import warnings

from depone.languages.outline import Definition, Outline, Statement

# pytest and unittest find these by name, so defining one changes tests that never mention it.
_MAGIC = re.compile(r"pytest.*|__\w+__|(set_?up|tear_?down|async(setup|teardown)|assert).*|run|load_tests|fail", re.I)


def outline(text: str) -> Outline:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Outline(whole=False)
    found = Outline()
    marks = "\n".join(ast.unparse(node) for node in module.body if _sets_marks(node))
    _read(module.body, text.split("\n"), "", marks, found)
    return found


def _read(body: list[ast.stmt], lines: list[str], prefix: str, around: str, found: Outline) -> None:
    for node in body:
        first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
        text = "\n".join(lines[first - 1 : node.end_lineno])
        if isinstance(node, ast.ClassDef):
            head = " ".join(ast.unparse(part) for part in (*node.decorator_list, *node.bases))
            head += " ".join(ast.unparse(member) for member in node.body if _sets_marks(member))
            found.rest.append(Statement(f"class {prefix}{node.name} {head}", (node.name,)))
            _read(node.body, lines, f"{prefix}{node.name}::", f"{around}\n@{head}", found)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            is_test = node.name.startswith("test") and not any("fixture" in ast.unparse(d) for d in node.decorator_list)
            inner = "\n".join(lines[node.body[0].lineno - 1 : node.end_lineno])
            found.definitions.append(
                Definition(prefix + node.name, node.name, node.lineno, text, inner, is_test, around)
            )
            if not is_test:
                found.rest.append(Statement(prefix + text, _binds([node.name], prefix, "autouse" in text)))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                spelt = f"{getattr(node, 'level', 0)} {getattr(node, 'module', '')} {alias.name} {name}"
                found.rest.append(Statement(spelt, _binds([name], prefix, name == "*"), is_import=True))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [target.id for target in targets if isinstance(target, ast.Name)]
            found.rest.append(Statement(prefix + text, _binds(names, prefix, bool(prefix)) if names else None))
        elif not _is_inert(node):
            found.rest.append(Statement(prefix + text, None))


def _binds(names: list[str], prefix: str, implicit: bool) -> tuple[str, ...]:
    """A name that works without being mentioned counts as its whole class, or as the whole file ('')."""
    if implicit or any(_MAGIC.fullmatch(name) for name in names):
        return (prefix.split("::")[-2] if prefix else "",)
    return tuple(names)


def _sets_marks(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("pytestmark", "__test__")


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING") and not node.orelse
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
