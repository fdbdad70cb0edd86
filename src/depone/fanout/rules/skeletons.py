"""Compares skeletons by their structure and values. No wording is ever compared with another."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from depone.fanout.models import Answer, Assumption, Example, Question
from depone.specs.rules.expressions import BUILT_IN, Invalid, literal

FILE = "skeleton.json"
SHAPE = """{
  "route": "how you would build it, in one sentence",
  "signatures": ["name(first: str, second: int = 0) -> str"],
  "examples": [{"call": "name('a', 1)", "returns": "any JSON value"}, {"call": "name('')", "raises": "ValueError"}],
  "assumptions": [{"text": "what the spec leaves open, and what you took it to mean", "paths": ["files it concerns"]}]
}"""


class _Loose(BaseModel):
    model_config = ConfigDict(extra="ignore", defer_build=True, str_max_length=2000)


class _Example(_Loose):
    call: str
    returns: Any = None
    raises: str | None = Field(default=None, pattern=r"^[\w.]+$")


class _Assumption(_Loose):
    text: str
    paths: list[str] = Field(default=[], max_length=50)


class _Written(_Loose):
    route: str = Field(min_length=1)
    signatures: list[str] = Field(min_length=1, max_length=100)
    examples: list[_Example] = Field(min_length=1, max_length=200)
    assumptions: list[_Assumption | str] = Field(max_length=100)


@dataclass(frozen=True)
class Signature:
    """`slots` are the positional parameters' types and defaults. Their names are wording."""

    text: str
    names: tuple[str, ...]
    slots: tuple[tuple[str, str | None], ...]
    keywords: Mapping[str, tuple[str, str | None]]
    returns: str


@dataclass(frozen=True)
class Skeleton:
    route: str
    signatures: Mapping[str, Signature]
    examples: Mapping[str, str]
    assumptions: Sequence[Assumption]


def read(data: bytes, imported: Collection[str]) -> Skeleton:
    """Raises Invalid for malformed output."""
    try:
        written = _Written.model_validate_json(data.decode("utf-8-sig", "replace"))
        signatures = dict(map(_signature, written.signatures))
        examples: dict[str, str] = {}
        for example in written.examples:
            call, expected = _call(example.call, signatures, imported), _expected(example)
            if examples.setdefault(call, expected) != expected:
                raise Invalid(f"it gives two results for {call}")
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise Invalid(f"{'.'.join(map(str, first['loc'])) or FILE}: {first['msg']}") from None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise Invalid("a signature is not Python, or an example is not a call with plain values") from None
    plain = (_Assumption(text=one) if isinstance(one, str) else one for one in written.assumptions)
    assumptions = [Assumption(text=" ".join(one.text.split()), paths=tuple(one.paths)) for one in plain]
    return Skeleton(" ".join(written.route.split()), signatures, examples, assumptions)


def _signature(text: str) -> tuple[str, Signature]:
    source = text.strip().removeprefix("def ").removesuffix(":")
    (function,) = ast.parse(f"def {source}: pass").body
    if not isinstance(function, ast.FunctionDef):
        raise ValueError
    args = function.args
    ordered = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(ordered) - len(args.defaults)), *args.defaults]

    def slot(arg: ast.arg, default: ast.expr | None) -> tuple[str, str | None]:
        return _type(arg.annotation), None if default is None else ast.unparse(default)

    keywords = {arg.arg: slot(arg, default) for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)}
    slots = tuple(map(slot, ordered, defaults))
    return function.name, Signature(source, tuple(arg.arg for arg in ordered), slots, keywords, _type(function.returns))


def _type(node: ast.expr | None) -> str:
    text = re.sub(r"typing\.|['\" ]", "", ast.unparse(node) if node else "")
    text = re.sub(r"\b(List|Dict|Set|Tuple)\b", lambda match: match[0].lower(), text)
    return "|".join(sorted(re.sub(r"^Optional\[(.*)\]$", r"\1|None", text).split("|"))).replace("Any", "")


def _call(text: str, signatures: Mapping[str, Signature], imported: Collection[str]) -> str:
    """One spelling for one input: keywords take their places, and a value equal to its default is left out."""
    call = ast.parse(text.strip(), mode="eval").body
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and all(k.arg for k in call.keywords)):
        raise ValueError
    if (signature := signatures.get(call.func.id)) is None or (imported and call.func.id not in imported):
        raise Invalid(f"{call.func.id} has no signature, or is not one of the spec's imports")
    values = [_spelt(ast.literal_eval(arg)) for arg in call.args]
    named = {str(keyword.arg): _spelt(ast.literal_eval(keyword.value)) for keyword in call.keywords}
    while len(values) < len(signature.names) and signature.names[len(values)] in named:
        values.append(named.pop(signature.names[len(values)]))
    while values and not named and len(values) <= len(signature.slots):
        if signature.slots[len(values) - 1][1] != ast.unparse(ast.parse(values[-1], mode="eval")):
            break
        values.pop()
    return f"{call.func.id}({', '.join([*values, *(f'{name}={value}' for name, value in sorted(named.items()))])})"


def _spelt(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{_spelt(key)}: {_spelt(part)}' for key, part in value.items()))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelt, value))}]"
    return literal(value).encode("utf-8", "backslashreplace").decode()


def _expected(example: _Example) -> str:
    if ("returns" in example.model_fields_set) == bool(example.raises):
        raise Invalid(f"the example {example.call} needs exactly one of returns and raises")
    if example.raises:
        return f"raises {example.raises.rpartition('.')[2]}"
    text = json.dumps(example.returns, allow_nan=False)
    whole = json.loads(text, parse_float=lambda number: int(v) if (v := float(number)).is_integer() else v)
    return f"returns {_spelt(whole)}"


def _clash(one: Signature, other: Signature) -> bool:
    """A missing type fits any, and a further parameter fits if it has a default."""

    def differ(left: tuple[str, str | None] | None, right: tuple[str, str | None] | None) -> bool:
        if left is None or right is None:
            return (left or right or ("", None))[1] is None
        return bool(left[0] and right[0] and left[0] != right[0]) or left[1] != right[1]

    sides = [{**dict(enumerate(side.slots)), **side.keywords} for side in (one, other)]
    pairs = ((sides[0].get(key), sides[1].get(key)) for key in sides[0].keys() | sides[1].keys())
    return any(differ(*pair) for pair in pairs) or differ((one.returns, ""), (other.returns, ""))


def _grouped(said: Mapping[int, str]) -> tuple[Answer, ...]:
    groups = defaultdict(list)
    for index, words in said.items():
        groups[words].append(index)
    return tuple(Answer(says=words, by=tuple(by)) for words, by in groups.items())


def _inputs(skeletons: Mapping[int, Skeleton]) -> dict[str, tuple[Answer, ...]]:
    calls = dict.fromkeys(call for one in skeletons.values() for call in one.examples)
    return {call: _grouped({i: s.examples[call] for i, s in skeletons.items() if call in s.examples}) for call in calls}


def questions(skeletons: Mapping[int, Skeleton]) -> Iterator[Question]:
    for name in dict.fromkeys(name for one in skeletons.values() for name in one.signatures):
        offered = {index: one.signatures[name] for index, one in skeletons.items() if name in one.signatures}
        if any(_clash(*pair) for pair in combinations(offered.values(), 2)):
            answers = _grouped({index: signature.text for index, signature in offered.items()})
            yield Question(kind="signature", about=name, answers=answers, question=f"Which signature has {name}?")
    for call, answers in _inputs(skeletons).items():
        if len(answers) > 1:
            yield Question(kind="example", about=call, answers=answers, question=f"What does {call} do?")


def examples(skeletons: Mapping[int, Skeleton]) -> tuple[list[Example], list[Example]]:
    """Those that all share, and the rest."""
    every = [
        Example(call=call, expected=a.says, by=a.by) for call, answers in _inputs(skeletons).items() for a in answers
    ]
    shared = [example for example in every if len(example.by) == len(skeletons) > 1]
    return shared, [example for example in every if example not in shared]


def criterion(id: str, example: Example, imported: Collection[str]) -> dict[str, str]:
    verb, _, value = example.expected.partition(" ")
    if verb == "raises":
        return {"id": id, "when": example.call, "raises": value if value in {*BUILT_IN, *imported} else "Exception"}
    return {"id": id, "when": example.call, "then": f"result == {value}"}


def gaps(skeletons: Mapping[int, Skeleton]) -> tuple[Assumption, ...]:
    """Only the very same sentence counts once."""
    merged: dict[str, Assumption] = {}
    for index, skeleton in skeletons.items():
        for one in skeleton.assumptions:
            known = merged.get(key := one.text.casefold().rstrip(".。"), one)
            paths = tuple(dict.fromkeys([*known.paths, *one.paths]))
            merged[key] = Assumption(text=known.text, paths=paths, by=tuple(dict.fromkeys([*known.by, index])))
    return tuple(merged.values())
