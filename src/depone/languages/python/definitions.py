"""Which of a Python module's functions a change can have altered, and what else it altered."""

import ast
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

_FUNCTION = ast.FunctionDef
_DOCUMENTED = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOSE = "the module's own statements"


@dataclass
class Altered:
    """`functions` existed before and still do. `others` cannot be called, and so cannot be compared."""

    functions: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def altered(old: str, new: str) -> Altered | None:
    """None if either side is no Python that Depone can read."""
    before, after = _definitions(old), _definitions(new)
    if before is None or after is None:
        return None
    callable_ = {name for name, nodes in before.items() if isinstance(nodes[-1], _FUNCTION) and name in after}
    changed = {name for name in before.keys() | after.keys() if _dump(before.get(name)) != _dump(after.get(name))}
    users = defaultdict(set)
    for name, nodes in after.items():
        for used in (n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)):
            users[used].add(name)
    pending = list(changed - callable_)  # A function that is compared answers for itself.
    while pending:
        reached = users[pending.pop()] - changed
        changed |= reached
        pending += reached - callable_
    found = Altered(sorted(changed & callable_))
    for name in sorted(changed - callable_):
        nodes = before.get(name, [])
        is_import = all(isinstance(node, ast.Import | ast.ImportFrom) for node in nodes)
        is_class = name in after and any(isinstance(node, ast.ClassDef) for node in nodes)
        if name == _LOOSE or is_class or not (is_import or name.startswith("_")):
            found.others.append(name)
    return found


def _definitions(source: str) -> dict[str, list[ast.stmt]] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    for node in ast.walk(module):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = {key: value for key, value in ast.iter_fields(statement) if key != "names"}
            for alias in statement.names:
                name = _LOOSE if alias.name == "*" else alias.asname or alias.name.partition(".")[0]
                found[name].append(type(statement)(**origin, names=[alias]))
        elif not (isinstance(statement, ast.If) and ast.unparse(statement.test).endswith("TYPE_CHECKING")):
            for name in _bound(statement) or [_LOOSE]:
                found[name].append(statement)
    return dict(found)


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, _DOCUMENTED):
        return [statement.name]
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return [target.id for target in targets if isinstance(target, ast.Name) and not isinstance(statement, ast.For)]


def _dump(nodes: list[ast.stmt] | None) -> list[str]:
    return [ast.dump(node) for node in nodes or ()]
