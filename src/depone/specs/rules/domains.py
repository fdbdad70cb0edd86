"""The values that a spec's generator describes, as the comparison of behaviour takes them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from depone.behaviour.rules.values import encoded, key_of, kind_of
from depone.languages.routines import Constant, Encoded

_NUMBERS = ("int", "float")
_CONTAINERS = ("list", "set", "dict")
_USUAL: dict[str, list[Any]] = {"int": [3, 0, -7], "float": [2.5, 0, -7], "bool": [False, True], "None": [None]}
_USUAL_LENGTH = 4
_MOST_VARIED = 12
# A longer example would leave the search few steps for anything else.
_LONGEST_EXAMPLE = 300


@dataclass(frozen=True)
class Domain:
    """A type, `oneOf` its `choices`, or the `union` of its `parts`. A container's `parts` are what it holds.

    `least` and `most` bound a number, or else a length.
    """

    kind: str
    parts: tuple["Domain", ...] = ()
    choices: tuple[Any, ...] = ()
    least: float | None = None
    most: float | None = None
    alphabet: str = ""

    def admits(self, value: Encoded) -> bool:
        """Return whether the generator could have made a value."""
        kind = kind_of(value)
        if self.kind == "oneOf":
            return any(key_of(value) == key_of(encoded(choice)) for choice in self.choices)
        if self.kind == "union":
            return any(part.admits(value) for part in self.parts)
        if kind != {"dict": "map", "None": "NoneType"}.get(self.kind, self.kind):
            return False
        if kind in _NUMBERS:
            return self._is_in_bounds(value)
        if kind == "str":
            is_in_alphabet = not self.alphabet or set(value) <= set(self.alphabet)
            return is_in_alphabet and self._is_in_bounds(len(value))
        if kind == "bytes":
            return self._is_in_bounds(len(value["data"]))
        if kind == "tuple":
            return len(value["items"]) == len(self.parts) and all(map(Domain.admits, self.parts, value["items"]))
        if self.kind in _CONTAINERS:
            return self._admits_items(value["items"])
        return True

    def _admits_items(self, items: list[Encoded]) -> bool:
        if not self._is_in_bounds(len(items)) or not all(map(self._item.admits, items)):
            return False
        if self.kind == "list":
            return True
        keys = [item["items"][0] if self.kind == "dict" else item for item in items]
        return len(set(map(key_of, keys))) == len(keys)

    def _is_in_bounds(self, number: float) -> bool:
        return (self.least is None or self.least <= number) and (self.most is None or number <= self.most)

    @property
    def _item(self) -> "Domain":
        """What a container holds. A dictionary holds pairs."""
        if self.kind == "dict":
            return Domain("tuple", self.parts)
        return self.parts[0]

    def examples(self) -> list[Encoded]:
        """Return a few of the values, a usual one first. There are none if a set needs more than can be thought of."""
        distinct = {key_of(value): value for value in self._candidates() if self.admits(value)}
        return list(distinct.values())

    def _candidates(self) -> Iterator[Encoded]:
        if self.kind == "oneOf":
            yield from map(encoded, self.choices)
        elif self.kind == "union":
            for part in self.parts:
                yield from part.examples()
        elif self.kind in _NUMBERS:
            yield from map(int if self.kind == "int" else float, self._numbers())
        elif self.kind in _USUAL:
            yield from _USUAL[self.kind]
        elif self.kind == "tuple":
            columns = [part.examples() for part in self.parts]
            rows = max(map(len, columns), default=1) if all(columns) else 0
            for row in range(rows):
                yield {"kind": "tuple", "items": [column[row % len(column)] for column in columns]}
        else:
            yield from map(self._of_length, self._lengths())

    def _numbers(self) -> list[float]:
        bounds = [bound for bound in (self.least, self.most) if bound is not None]
        numbers: list[float] = [*_USUAL[self.kind], *bounds]
        if len(bounds) == 2:
            numbers += [bounds[0] + (bounds[1] - bounds[0]) * step // _MOST_VARIED for step in range(_MOST_VARIED)]
            numbers.append(sum(bounds) / 2)
        return numbers

    def _lengths(self) -> list[int]:
        lengths = [_USUAL_LENGTH, int(self.least or 0), 1]
        if self.most is not None and self.most <= _LONGEST_EXAMPLE:
            lengths.append(int(self.most))
        return lengths

    def _of_length(self, length: int) -> Encoded:
        if self.kind in _CONTAINERS:
            items = self._item.examples()
            if self.kind == "list":
                items *= length
            return {"kind": "map" if self.kind == "dict" else self.kind, "items": items[:length]}
        text = ((self.alphabet or "ab c") * length)[:length]
        return encoded(text.encode() if self.kind == "bytes" else text)

    def constants(self) -> list[Constant]:
        """Return the bounds and the letters, from which the search makes more inputs."""
        found: list[Constant] = [bound for bound in (self.least, self.most) if bound is not None]
        found += self.alphabet
        for part in self.parts:
            found += part.constants()
        return found


def domain_of(described: Any) -> Domain:
    """Return the domain of a description that `generators.strategy` accepts."""
    if not isinstance(described, dict):
        return _of_type(ast.parse(str(described).strip(), mode="eval").body)
    if "oneOf" in described:
        return Domain("oneOf", choices=tuple(described["oneOf"]))
    domain = domain_of(described["type"])
    if "of" in described:
        domain = replace(domain, parts=(domain_of(described["of"]),))
    return replace(
        domain, least=described.get("min"), most=described.get("max"), alphabet=described.get("alphabet", "")
    )


def _of_type(node: ast.expr) -> Domain:
    if isinstance(node, ast.BinOp):
        return Domain("union", (_of_type(node.left), _of_type(node.right)))
    if not isinstance(node, ast.Subscript):
        return Domain(ast.unparse(node))
    inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return Domain(ast.unparse(node.value), tuple(map(_of_type, inner)))
