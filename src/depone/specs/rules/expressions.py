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
_ERRORS = [name for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, Exception)]
# The names that every expression may use.
BUILT_IN = frozenset(_FUNCTIONS.split() + _ERRORS)

_VALUES = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Starred, ast.Name)
_OPERATIONS = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.Attribute, ast.Subscript)
_PARTS = (ast.Slice, ast.keyword, ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ALLOWED_NODES = _VALUES + _OPERATIONS + _PARTS + _COMPREHENSIONS
# What a refusal calls a node, where its class's name would not be understood.
_NODE_NAMES = {ast.Lambda: "lambda", ast.NamedExpr: "':='", ast.JoinedStr: "an f-string"}

# These attributes lead from a value to frames, code and classes.
_INTERNAL_PREFIXES = ("_", "gi_", "cr_", "ag_", "f_", "tb_", "co_")
_INTERNAL_NAMES = ("mro", "format_map")
_MOST_DEPTH = 60


class Invalid(Exception):
    """Part of a spec or a skeleton is not valid. The message says why, in words that can follow a colon."""


def parse(text: str, names: Collection[str]) -> ast.expr:
    """Return the tree of an expression that may use `names`. Raises Invalid if it leaves the subset."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # The compiled test must run in the project's Python, which may be old.
            tree = ast.parse(spelt(text), mode="eval", feature_version=(3, 8))
            _check(tree.body, frozenset(names), 0)
            compile(tree, "spec", "eval")
    except SyntaxError as error:
        raise Invalid(f"it is not an expression ({error.msg})") from None
    except (ValueError, RecursionError, MemoryError):
        raise Invalid("it is not an expression that can be read") from None
    return tree.body


def spelt(text: str) -> str:
    """Return an expression as it stands in a test: in brackets, if it has several lines."""
    if "\n" in text or "\r" in text:
        return f"({text})"
    return text


def claim(text: str, names: Collection[str]) -> None:
    """Check an expression that is asserted. Raises Invalid unless it is valid, and could come out either way."""
    tree = parse(text, names)
    has_fixed_truth = isinstance(tree, ast.Tuple | ast.List | ast.Set | ast.Dict | ast.GeneratorExp)
    if has_fixed_truth or used(tree).isdisjoint(names):
        raise Invalid("it says nothing about the code, so it could never fail, or never pass")


def used(tree: ast.AST) -> set[str]:
    """Return the names that occur in a tree."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def check_name(text: str) -> None:
    """Raise Invalid unless a spec may declare this name."""
    # Python normalises names, so two spellings could otherwise stand for one variable.
    is_identifier = text.isidentifier() and text == unicodedata.normalize("NFKC", text)
    if not is_identifier or keyword.iskeyword(text) or text.startswith("_"):
        raise Invalid(f"'{text}' cannot be a name")


def literal(value: Any) -> str:
    """Return a value as Python source. It is the same text in every version, which `repr` does not promise."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        items = ", ".join(map(literal, value))
        return f"[{items}]"
    if isinstance(value, dict):
        entries = ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return "{" + entries + "}"
    return repr(value)


def _check(node: ast.AST, names: frozenset[str], depth: int) -> None:
    """Raise Invalid if a node, or anything in it, is outside the subset."""
    if depth > _MOST_DEPTH:
        raise Invalid(f"it is nested deeper than {_MOST_DEPTH} levels")
    if not isinstance(node, _ALLOWED_NODES):
        node_name = _NODE_NAMES.get(type(node), type(node).__name__.lower())
        raise Invalid(f"{node_name} is not allowed")
    if isinstance(node, _COMPREHENSIONS):
        for loop in node.generators:
            names = _check_loop(loop, names, depth + 1)
    elif isinstance(node, ast.Name):
        _check_known(node.id, names)
    elif isinstance(node, ast.Attribute):
        if node.attr.startswith(_INTERNAL_PREFIXES) or node.attr in _INTERNAL_NAMES:
            raise Invalid(f"the attribute '{node.attr}' is not allowed")
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.comprehension):  # The loops were checked above.
            _check(child, names, depth + 1)


def _check_loop(loop: ast.comprehension, names: frozenset[str], depth: int) -> frozenset[str]:
    """Check one `for` of a comprehension, and return the names that are in scope after it."""
    _check(loop.iter, names, depth)
    # A target such as `x.y` or `x[0]` would assign to something.
    only_names = all(isinstance(node, ast.Name | ast.Tuple | ast.Store) for node in ast.walk(loop.target))
    if loop.is_async or not only_names:
        raise Invalid("a loop can only name its items")
    for name in used(loop.target):
        check_name(name)
    names |= used(loop.target)
    for condition in loop.ifs:
        _check(condition, names, depth)
    return names


def _check_known(name: str, names: frozenset[str]) -> None:
    if name in names or name in BUILT_IN:
        return
    hint = suggest(name, [*names, "True", "False", "None"]) or "; declare it under `imports`, `given` or `forall`"
    raise Invalid(f"the name '{name}' is not known{hint}")
