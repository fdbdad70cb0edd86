"""Reads a skeleton: a generator's draft of how it understands a spec, with signatures, examples and assumptions.

Types, calls and values are each given one spelling, so that skeletons can be compared.
"""

import ast
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from depone.fanout.models import Assumption
from depone.specs.rules.expressions import Invalid, literal

FILE = "skeleton.json"
SHAPE = """{
  "route": "how you would build it, in one sentence",
  "signatures": ["name(first: str, second: int = 0) -> str"],
  "examples": [
    {"call": "name('a', 1)", "returns": "any JSON value"},
    {"call": "name('')", "raises": "ValueError"},
    {"call": "name('b')", "has": {"an_attribute": "any JSON value", "a_method(2)": "what that returns"}}
  ],
  "assumptions": [{"text": "what the spec leaves open, and what you took it to mean", "paths": ["files it concerns"]}]
}"""


class _Loose(BaseModel):
    """Part of a skeleton's file. A generator may add fields of its own."""

    model_config = ConfigDict(extra="ignore", defer_build=True, str_max_length=2000)


class WrittenExample(_Loose):
    call: str
    returns: Any = None
    raises: str | None = Field(default=None, pattern=r"^[\w.]+$")


class _ObjectExample(_Loose):
    """A call that returns an object. `has` gives the value of some of its attributes, or of calls of its methods."""

    call: str
    has: dict[str, Any] = Field(min_length=1, max_length=50)


class _Assumption(_Loose):
    text: str
    paths: list[str] = Field(default=[], max_length=50)


def _kind_of_example(example: Any) -> str:
    return "object" if isinstance(example, dict) and "has" in example else "value"


_AnyExample = Annotated[
    Annotated[WrittenExample, Tag("value")] | Annotated[_ObjectExample, Tag("object")], Discriminator(_kind_of_example)
]


class _SkeletonFile(_Loose):
    route: str = Field(min_length=1)
    signatures: list[str] = Field(min_length=1, max_length=100)
    examples: list[_AnyExample] = Field(min_length=1, max_length=200)
    assumptions: list[_Assumption | str] = Field(max_length=100)


class Parameter(NamedTuple):
    """A parameter's type, which is empty if any will do, and its default as source."""

    type: str
    default: str | None


@dataclass(frozen=True)
class Signature:
    """A function's signature. `names` are those of the `positional` parameters, and are mere wording."""

    text: str
    names: tuple[str, ...]
    positional: tuple[Parameter, ...]
    keywords: Mapping[str, Parameter]
    returns: str


@dataclass(frozen=True)
class Skeleton:
    """`signatures` are by function name. `examples` maps each call to "returns VALUE" or "raises NAME"."""

    route: str
    signatures: Mapping[str, Signature]
    examples: Mapping[str, str]
    assumptions: Sequence[Assumption]


def read(data: bytes, imported: Collection[str]) -> Skeleton:
    """Return the skeleton in a generator's file, for a spec with some imports. Raises Invalid if it is malformed."""
    try:
        file = _SkeletonFile.model_validate_json(data.decode("utf-8-sig", "replace"))
        signatures = dict(map(_read_signature, file.signatures))
        examples = _read_examples(list(_of_plain_values(file.examples)), signatures, imported)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        location = ".".join(str(part) for part in error["loc"] if part not in ("value", "object")) or FILE
        raise Invalid(f"{location}: {error['msg']}") from None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise Invalid("a signature is not Python, or an example is not a call with plain values") from None
    assumptions = [_read_assumption(assumption) for assumption in file.assumptions]
    return Skeleton(_on_one_line(file.route), signatures, examples, assumptions)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _read_assumption(assumption: _Assumption | str) -> Assumption:
    if isinstance(assumption, str):
        return Assumption(text=_on_one_line(assumption), paths=())
    return Assumption(text=_on_one_line(assumption.text), paths=tuple(assumption.paths))


def _read_signature(text: str) -> tuple[str, Signature]:
    """Return a function's name and signature. Raises SyntaxError or ValueError if the text is no signature."""
    source = text.strip().removeprefix("def ").removesuffix(":")
    statements = ast.parse(f"def {source}: pass").body
    function = statements[0]
    if len(statements) > 1 or not isinstance(function, ast.FunctionDef):
        raise ValueError
    args = function.args

    ordered = args.posonlyargs + args.args
    # The defaults belong to the last parameters.
    defaults: list[ast.expr | None] = [None] * (len(ordered) - len(args.defaults))
    defaults += args.defaults
    names = tuple(arg.arg for arg in ordered)
    positional = tuple(_parameter(arg, default) for arg, default in zip(ordered, defaults, strict=True))
    keywords = {}
    for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        keywords[arg.arg] = _parameter(arg, default)
    return function.name, Signature(source, names, positional, keywords, _standard_type(function.returns))


def _parameter(arg: ast.arg, default: ast.expr | None) -> Parameter:
    type = _standard_type(arg.annotation)
    if default is None:
        return Parameter(type, None)
    return Parameter(type, ast.unparse(default))


def _standard_type(annotation: ast.expr | None) -> str:
    """Return one spelling for a type, so that `Optional[List[int]]` equals `list[int] | None`. `Any` says nothing."""
    if annotation is None:
        return ""
    alternatives = set(_alternatives(annotation))
    if "Any" in alternatives:
        return ""
    return "|".join(sorted(alternatives))


def _alternatives(node: ast.expr) -> list[str]:
    """Return the types that a union allows, however it is written. Any other type is its own only alternative."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        # A type may be in quotes. Other texts, such as those of a `Literal`, need not be Python.
        with suppress(SyntaxError, ValueError):
            node = ast.parse(node.value.strip(), mode="eval").body
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _alternatives(node.left) + _alternatives(node.right)
    if not isinstance(node, ast.Subscript):
        return [_type_name(node)]

    name = _type_name(node.value)
    arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name == "Optional":
        return [*_alternatives(node.slice), "None"]
    if name == "Union":
        return [alternative for argument in arguments for alternative in _alternatives(argument)]
    types = [_standard_type(argument) for argument in arguments]
    if not any(types):
        return [name]
    return [f"{name}[{','.join(types)}]"]


def _type_name(node: ast.expr) -> str:
    text = re.sub(r"typing\.|['\" ]", "", ast.unparse(node))
    return re.sub(r"\b(List|Dict|Set|Tuple)\b", lambda match: match[0].lower(), text)


def _of_plain_values(examples: Sequence[WrittenExample | _ObjectExample]) -> Iterator[WrittenExample]:
    """Yield the examples, with one for each thing that is said of an object, so that each is compared by itself."""
    for example in examples:
        if isinstance(example, WrittenExample):
            yield example
            continue
        for part, value in example.has.items():
            yield WrittenExample(call=f"{example.call.strip()}.{part.strip()}", returns=value)


def _read_examples(
    examples: Sequence[WrittenExample], signatures: Mapping[str, Signature], imported: Collection[str]
) -> dict[str, str]:
    """Return the expected result of each call. Raises Invalid if a call has two."""
    expected_by_call: dict[str, str] = {}
    for example in examples:
        call = _standard_input(ast.parse(example.call.strip(), mode="eval").body, signatures, imported)
        expected = expected_of(example)
        if call in expected_by_call and expected_by_call[call] != expected:
            raise Invalid(f"it gives two results for {call}")
        expected_by_call[call] = expected
    return expected_by_call


def _standard_input(node: ast.expr, signatures: Mapping[str, Signature], imported: Collection[str]) -> str:
    """Return one spelling for a call, and for any attributes, methods and items that are taken from its result."""
    if isinstance(node, ast.Attribute) and not node.attr.startswith("_"):
        return f"{_standard_input(node.value, signatures, imported)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return f"{_standard_input(node.value, signatures, imported)}[{_standard_value(ast.literal_eval(node.slice))}]"
    if not isinstance(node, ast.Call) or any(keyword.arg is None for keyword in node.keywords):  # As in `**options`.
        raise ValueError
    values = [_standard_value(ast.literal_eval(arg)) for arg in node.args]
    keywords = {str(keyword.arg): _standard_value(ast.literal_eval(keyword.value)) for keyword in node.keywords}
    if isinstance(node.func, ast.Name):
        return _standard_call(node.func.id, values, keywords, signatures, imported)
    return _spelt_call(_standard_input(node.func, signatures, imported), values, keywords)


def _spelt_call(function: str, values: Sequence[str], keywords: Mapping[str, str]) -> str:
    arguments = [*values, *(f"{name}={value}" for name, value in sorted(keywords.items()))]
    return f"{function}({', '.join(arguments)})"


def _standard_call(
    function: str,
    values: list[str],
    keywords: dict[str, str],
    signatures: Mapping[str, Signature],
    imported: Collection[str],
) -> str:
    """Return one spelling for one input: keywords take their places, and a value equal to its default is left out."""
    if function not in signatures or (imported and function not in imported):
        raise Invalid(f"{function} has no signature, or is not one of the spec's imports")
    signature = signatures[function]
    for name in signature.names[len(values) :]:
        if name not in keywords:
            break
        values.append(keywords.pop(name))
    if not keywords:
        while _ends_with_default(values, signature):
            values.pop()
    return _spelt_call(function, values, keywords)


def _ends_with_default(values: Sequence[str], signature: Signature) -> bool:
    if not values or len(values) > len(signature.positional):
        return False
    parameter = signature.positional[len(values) - 1]
    # A default was written out by `ast.unparse`, so the value must be too.
    return parameter.default == ast.unparse(ast.parse(values[-1], mode="eval"))


def _standard_value(value: Any) -> str:
    """Return a value as printable source, with the entries of each mapping in order."""
    if isinstance(value, dict):
        entries = sorted(f"{_standard_value(key)}: {_standard_value(item)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_standard_value, value)) + "]"
    return literal(value).encode("utf-8", "backslashreplace").decode()


def expected_of(example: WrittenExample) -> str:
    """Return "returns VALUE" or "raises NAME". Raises Invalid unless an example says exactly one of them."""
    # `returns` may be null, so its value does not show whether it was given.
    has_result = "returns" in example.model_fields_set
    if has_result == bool(example.raises):
        raise Invalid(f"the example {example.call} needs exactly one of returns and raises")
    if example.raises:
        return f"raises {example.raises.rpartition('.')[2]}"
    # A trip through JSON makes 2.0 the same as 2, however deep it lies.
    text = json.dumps(example.returns, allow_nan=False)
    value = json.loads(text, parse_float=_integer_if_whole)
    return f"returns {_standard_value(value)}"


def meaning(words: str) -> object:
    """Return what to compare of "returns VALUE" or "raises NAME: MESSAGE", whatever its spelling."""
    verb, _, rest = words.partition(" ")
    if verb == "raises":
        qualified_name = rest.partition(":")[0]
        return verb, qualified_name.rpartition(".")[2]
    try:
        return verb, ast.literal_eval(rest)
    except (SyntaxError, ValueError):
        return words


def _integer_if_whole(text: str) -> int | float:
    number = float(text)
    if number.is_integer():
        return int(number)
    return number
