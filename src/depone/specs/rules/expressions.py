"""The subset of Python in which a spec speaks: it can call what the spec imports, and reach nothing else."""

import ast
import builtins
import json
import keyword
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

from depone.policy.strict import suggest

_FUNCTIONS = (
    "abs all any bool bytes callable chr dict divmod enumerate filter float frozenset int isinstance len list map max "
    "min ord pow range repr reversed round set sorted str sum tuple zip"
)
_ERRORS = (name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, Exception))
BUILT_IN = frozenset((*_FUNCTIONS.split(), *_ERRORS))
_PLAIN = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred, ast.Subscript, ast.Slice, ast.IfExp),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.keyword, ast.Attribute, ast.Name),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)
_LOOPS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WORDS = {ast.Lambda: "lambda", ast.NamedExpr: "':='", ast.JoinedStr: "an f-string"}
# These lead from a value to frames, code and classes.
_INTERNAL = ("_", "gi_", "cr_", "ag_", "f_", "tb_", "co_")
_DEPTH = 60


class Invalid(Exception):
    pass


def parse(text: str, names: Collection[str]) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(spelt(text), mode="eval", feature_version=(3, 8))
            _check(tree.body, frozenset(names), 0)
            compile(tree, "spec", "eval")
    except SyntaxError as error:
        raise Invalid(f"it is not an expression ({error.msg})") from None
    except (ValueError, RecursionError, MemoryError):
        raise Invalid("it is not an expression that can be read") from None
    return tree.body


def spelt(text: str) -> str:
    """As it stands in a test."""
    return f"({text})" if "\n" in text or "\r" in text else text


def claim(text: str, names: Collection[str]) -> None:
    """An expression that is asserted, and so must be able to come out false."""
    tree = parse(text, names)
    if isinstance(tree, ast.Tuple | ast.GeneratorExp) or not used(tree) & set(names):
        raise Invalid("it says nothing about the code, so it could never fail, or never pass")


def used(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def name(text: str) -> None:
    normal = text.isidentifier() and text == unicodedata.normalize("NFKC", text)
    if not normal or keyword.iskeyword(text) or text.startswith("_"):
        raise Invalid(f"'{text}' cannot be a name")


def literal(value: Any) -> str:
    """The same text in every version of Python, which `repr` does not promise."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(key)}: {literal(part)}' for key, part in value.items())}}}"
    return repr(value)


def _check(node: ast.AST, names: frozenset[str], depth: int) -> None:
    if depth > _DEPTH:
        raise Invalid(f"it is nested deeper than {_DEPTH} levels")
    if isinstance(node, _LOOPS):
        for loop in node.generators:
            _check(loop.iter, names, depth + 1)
            if loop.is_async or not all(isinstance(n, ast.Name | ast.Tuple | ast.Store) for n in ast.walk(loop.target)):
                raise Invalid("a loop can only name its items")
            for bound in used(loop.target):
                name(bound)
            names |= used(loop.target)
            for test in loop.ifs:
                _check(test, names, depth + 1)
    elif not isinstance(node, _PLAIN):
        raise Invalid(f"{_WORDS.get(type(node), type(node).__name__.lower())} is not allowed")
    elif isinstance(node, ast.Name) and node.id not in names and node.id not in BUILT_IN:
        hint = (
            suggest(node.id, [*names, "True", "False", "None"]) or "; declare it under `imports`, `given` or `forall`"
        )
        raise Invalid(f"the name '{node.id}' is not known{hint}")
    elif isinstance(node, ast.Attribute) and (node.attr.startswith(_INTERNAL) or node.attr in ("mro", "format_map")):
        raise Invalid(f"the attribute '{node.attr}' is not allowed")
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.comprehension):
            _check(child, names, depth + 1)
