"""Derives new inputs from real ones. A part is only replaced by a kind of value that its slot is known to take."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from depone.behaviour.rules import values
from depone.behaviour.rules.values import Place, key_of, kind_of
from depone.languages.routines import Constant, Encoded, Parameter

_MOST_CONSTANTS = 30
_MOST_SEEN = 12
_MOST_PARTS = 40
_LONGEST_TEXT = 60
_LONGEST_RESIZED = 300
# Arithmetic on a larger number may overflow.
_LARGEST_EDITED = 1e100
_NUMBERS = (0, 1, -1, 2, 7, 10, 99, 100, 1000, 12345, -20, 1_000_000)
_FRACTIONS = (0.5, 1.5, 2.5, -0.5, 0.1, 0.005, 999.999)
_CHARACTERS = (" ", "\n", "-", "_", ".", "/", "0", "A", "é", "中", "\t", ",", '"', "\\", "%", ":", "ß")
# Code may take these for more than text: for a template, a pattern, a quote, or a key that every object has.
_LOADED_TEXTS = ("{", "{a}", "%s", "(", "*", "'", "constructor")


class Inputs:
    """Knows what one function has been given, and proposes calls near a given one.

    `changed` are the constants of the changed statements, and `others` those of the code around them. A call is
    proposed only if `admits` lets it through.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        recorded: Iterable[Encoded],
        changed: Iterable[Constant],
        others: Iterable[Constant],
        admits: Callable[[Encoded], bool] = lambda _: True,
    ) -> None:
        self._admits = admits
        self._parameters = parameters
        self._changed = _usable(changed)
        self._others = [constant for constant in _usable(others) if constant not in self._changed]
        self._seen: dict[str, dict[str, Encoded]] = defaultdict(dict)
        self._closed: set[str] = set()
        for call in recorded:
            self._learn(call, "")
        for index, parameter in enumerate(parameters):
            slot = f"/{parameter.name if parameter.is_keyword else index}"
            for example in parameter.examples:
                self._learn(example, slot, is_declared=True)
            if parameter.is_closed:
                self._closed.add(slot)

    def _learn(self, value: Encoded, root: str, is_declared: bool = False) -> None:
        for _, slot, part in values.open_parts(value, root):
            seen = self._seen[slot]
            is_new_kind = all(kind_of(known) != kind_of(part) for known in seen.values())
            if len(seen) < _MOST_SEEN or is_new_kind or is_declared:
                seen.setdefault(key_of(part), part)

    def from_annotations(self) -> list[Encoded]:
        """Return a call that is made of examples alone, if each required parameter has some."""
        required = [parameter for parameter in self._parameters if not parameter.is_optional]
        if not all(parameter.examples for parameter in required):
            return []
        names = [parameter.name if parameter.is_keyword else "" for parameter in required]
        return [{"kind": "call", "names": names, "items": [parameter.examples[0] for parameter in required]}]

    def edits_of(self, call: Encoded) -> Iterator[tuple[int, Place, Encoded]]:
        """Yield each way to change one part: a rank, the place and the new part. A low rank is likelier to tell."""
        for place, slot, part in islice(values.open_parts(call, ""), _MOST_PARTS):
            for rank, other in self._instead_of(part, slot):
                yield rank, place, other

    def edited(self, call: Encoded, place: Place, part: Encoded) -> Encoded:
        """Return a call with another part in one place, or the call itself if that would not be admitted."""
        neighbour = values.replaced(call, place, part)
        return neighbour if self._admits(neighbour) else call

    def far(self, call: Encoded, chance: random.Random) -> Encoded:
        """Return a call that differs in a few parts."""
        for _ in range(chance.randint(2, 4)):
            place, slot, part = chance.choice(list(islice(values.open_parts(call, ""), _MOST_PARTS)))
            if kind_of(part) in ("int", "float") and slot not in self._closed and chance.random() < 0.4:
                choices = [_any_number(part, chance)]
            else:
                choices = [other for _, other in self._instead_of(part, slot)]
            call = self.edited(call, place, chance.choice(choices or [part]))
        return call

    def smaller(self, call: Encoded) -> Iterator[Encoded]:
        """Yield the calls that are simpler in one part."""
        for place, slot, part in islice(values.open_parts(call, ""), _MOST_PARTS):
            if slot in self._closed:
                continue
            others = [*_simpler(part), *self._with_less(part, slot)]
            yield from filter(self._admits, (values.replaced(call, place, other) for other in others))

    def _instead_of(self, part: Encoded, slot: str) -> Iterator[tuple[int, Encoded]]:
        seen = list(self._seen[slot].values())
        if slot:
            yield from ((1, other) for other in seen)
        if slot in self._closed:
            return
        takes_fractions = any(isinstance(other, float) for other in [part, *seen])
        for rank, constants in ((0, self._changed), (2, self._others)):
            for constant in constants:
                yield from ((rank, other) for other in _using(constant, part, takes_fractions))
        yield from ((1, other) for other in _edits(part, takes_fractions))
        yield from ((0, other) for other in self._with_less(part, slot))
        yield from ((0, other) for other in self._with_more(part, slot))

    def _with_less(self, part: Encoded, slot: str) -> Iterator[Encoded]:
        """Yield a call or a record without an item that it is known to do without."""
        if kind_of(part) not in ("call", "new", "record"):
            return
        seen = [other for other in self._seen[slot].values() if kind_of(other) == part["kind"]]
        optional = {parameter.name for parameter in self._parameters if parameter.is_optional and not slot}
        for index, name in enumerate(part["names"]):
            if name:
                may_go = name in optional or any(name not in other["names"] for other in seen)
            else:
                is_optional = not slot and index < len(self._parameters) and self._parameters[index].is_optional
                was_left_out = any(other["names"].count("") <= index for other in seen)
                may_go = index == part["names"].count("") - 1 and (is_optional or was_left_out)
            if may_go:
                yield values.without_item(part, index)

    def _with_more(self, part: Encoded, slot: str) -> Iterator[Encoded]:
        """Yield a call, a record or a list with an item that it is known to take."""
        kind = kind_of(part)
        if kind in ("list", "set", "map"):
            for item in list(self._seen[f"{slot}/*"].values())[:4]:
                yield {**part, "items": [*part["items"], item]}
        if kind not in ("call", "new", "record"):
            return
        names = [name for other in self._seen[slot].values() if kind_of(other) == kind for name in other["names"]]
        if kind == "call":
            names += [parameter.name for parameter in self._parameters if parameter.is_keyword]
        prefix = part.get("type", slot)
        for name in dict.fromkeys(names):
            if name and name not in part["names"]:
                yield from (values.with_item(part, name, item) for item in self._seen[f"{prefix}/{name}"].values())
        if kind != "record":
            following = self._seen[f"{prefix}/{part['names'].count('')}"]
            yield from (values.with_item(part, "", item) for item in following.values())


def _any_number(part: float, chance: random.Random) -> float:
    """Return a number of a part's type, from some order of magnitude."""
    if isinstance(part, int):
        return chance.randint(0, 10 ** chance.randint(1, 4))
    return round(chance.uniform(0, 10 ** chance.randint(0, 3)), chance.randint(1, 4))


def _usable(constants: Iterable[Constant]) -> list[Constant]:
    short = [constant for constant in constants if len(str(constant)) <= _LONGEST_TEXT]
    return list(dict.fromkeys(short))[:_MOST_CONSTANTS]


def _using(constant: Constant, part: Encoded, takes_fractions: bool) -> list[Encoded]:
    """Return values of a part's kind that lie at a constant, or just beside it."""
    kind = kind_of(part)
    if kind == "bytes":
        return _as_bytes(_using(constant, part["data"], takes_fractions))
    if isinstance(constant, str):
        if kind != "str":
            return []
        middle = len(part) // 2
        return [constant, constant + part, part + constant, part[:middle] + constant + part[middle:], constant * 2]

    whole = int(constant)
    if kind in ("int", "float"):
        numbers: list[int | float] = [whole, whole - 1, whole + 1, -whole, 2 * whole, 2 * whole + 1]
        if takes_fractions:
            numbers += [constant, constant - 0.01, constant + 0.01, constant + 0.5]
        return [type(part)(number) if number == int(number) else number for number in numbers]
    lengths = [length for length in (whole - 1, whole, whole + 1) if 0 <= length <= _LONGEST_RESIZED]
    if kind == "str":
        return [str(constant), *(((part or "a") * (length + 1))[:length] for length in lengths)]
    if kind == "list" and part["items"]:
        return [{**part, "items": (part["items"] * (length + 1))[:length]} for length in lengths]
    return []


def _edits(part: Encoded, takes_fractions: bool) -> list[Encoded]:
    """Return the edge cases of a part's kind, and small edits of the part."""
    kind = kind_of(part)
    if kind == "bool":
        return [not part]
    if kind in ("int", "float") and abs(part) < _LARGEST_EDITED:
        numbers = [type(part)(number) for number in (part + 1, part - 1, -part, part * 10, *_NUMBERS)]
        return [*numbers, part + 0.5, *_FRACTIONS] if takes_fractions else numbers
    if kind == "str":
        return _edits_of_text(part)
    if kind == "bytes":
        return _as_bytes(_edits_of_text(part["data"]))
    if kind in ("list", "set", "map"):
        items = part["items"]
        edited = [items[:0], items[:1], items[1:], items[:-1], items[::-1], items + items, items + items[:1]]
        return [{**part, "items": other} for other in edited]
    return []


def _edits_of_text(text: str) -> list[str]:
    middle = len(text) // 2
    edits = ["", "a", text[1:], text[:-1], text[:middle], text[middle:], text.upper(), text.lower(), text + text]
    edits.append(text[:middle] + text[middle:][:1] + text[middle:])
    for character in _CHARACTERS:
        edits += [text + character, character + text, text[:middle] + character + text[middle:]]
    for loaded in _LOADED_TEXTS:
        edits += [loaded, text + loaded]
    # Doubling a separator, or taking it away, finds more than any letter does.
    for separator in list(dict.fromkeys(character for character in text if not character.isalnum()))[:6]:
        before, _, after = text.partition(separator)
        edits += [before + after, before + separator * 2 + after, before + separator, separator + after]
    return edits


def _as_bytes(texts: Iterable[str]) -> list[Encoded]:
    return [values.encoded(text.encode("latin-1", "replace")) for text in texts]


def _simpler(part: Encoded) -> list[Encoded]:
    kind = kind_of(part)
    if kind in ("int", "float") and abs(part) < _LARGEST_EDITED:
        return [type(part)(number) for number in (0, 1, abs(part), int(part), int(part / 10), int(part / 2), part - 1)]
    if kind == "str":
        return ["".join(characters) for characters in _shorter(list(part))]
    if kind in ("list", "set", "map"):
        return [{**part, "items": items} for items in _shorter(part["items"])]
    return []


def _shorter(items: list[Encoded]) -> Iterator[list[Encoded]]:
    """Yield a list without each half, each quarter and each eighth, or without each item if it is short."""
    sizes = {max(1, len(items) // parts) for parts in (1, 2, 4, 8, 16)}
    for size in sorted(sizes, reverse=True):
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
