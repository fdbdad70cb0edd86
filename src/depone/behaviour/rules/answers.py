"""Compares what the two versions did with one input."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from depone.behaviour.models import Kind
from depone.behaviour.rules import values
from depone.behaviour.rules.values import key_of, kind_of
from depone.core import limits
from depone.languages.routines import Dialect, Encoded

# What a probe says of one call. `behaviour/collect/caller.py` lists the fields.
Answer = dict[str, Any]

_COMPARED_FIELDS = (
    "returned",
    "raised",
    "message",
    "printed",
    "complained",
    "left",
    "called",
    "same",
    "aside",
    "awaited",
    "cut",
)
# Code raises these when it is handed what it was not written for.
_ACCIDENTS = ("TypeError", "AttributeError", "NameError", "ReferenceError")
# The new code hangs only if the old code needed less than this share of the steps that are allowed.
_QUICK = 0.01
_COLLECTIONS = ("list", "tuple", "set", "record", "map", "yielded")
# These varieties of another value need a test of their own. A check that now accepts more need not refuse more.
NARROW_VARIETIES = ("now true", "now false", "now empty", "loses keys")


@dataclass(frozen=True)
class Attempt:
    """One call and both answers. It `is_real` if a test made it, and `is_purpose` if a new or edited test did."""

    call: Encoded
    old: Answer
    new: Answer
    is_real: bool = False
    is_purpose: bool = False

    @cached_property
    def is_answered(self) -> bool:
        return has_outcome(self.old) and has_outcome(self.new)

    @cached_property
    def _essences(self) -> tuple[str, str]:
        return essence_of(self.old), essence_of(self.new)

    @property
    def is_same(self) -> bool:
        return self._essences[0] == self._essences[1]

    @property
    def is_quick_before(self) -> bool:
        """Whether the old code returned so soon that a new version which is cut off has changed for the worse."""
        return "returned" in self.old and self.old["steps"] < _QUICK * limits.BEHAVIOUR_STEPS

    @property
    def work(self) -> int:
        """What the call cost. A character of its values takes about as long to handle as a step does to run."""
        if "cut" in self.old or "cut" in self.new:
            return limits.BEHAVIOUR_STEPS
        steps: int = max(self.old.get("steps", 0), self.new.get("steps", 0))
        return steps + len(key_of(self.call)) + len(self._essences[1])

    @cached_property
    def kind(self) -> Kind | None:
        """How the versions differ in what a caller sees, or None if they do not, or it cannot be told."""
        old, new = self.old, self.new
        if new.get("cut") == "steps" and self.is_quick_before:
            return "hangs"
        if not self.is_answered or self.is_same:
            return None
        if "raised" in old:
            if "returned" in new:
                return "accepts"
            return "exception" if (old["raised"], old["message"]) != (new["raised"], new["message"]) else None
        if "raised" in new:
            return "raises"
        if old.get("awaited") != new.get("awaited"):
            return "type"
        if not _look_alike(old["returned"], new["returned"]):
            return _kind_of_change(old["returned"], new["returned"])
        if (old["printed"], old["complained"]) != (new["printed"], new["complained"]):
            return "prints"
        if old.get("called", []) != new.get("called", []):
            return "calls"
        if "left" in old or "left" in new:
            before, after = ({"kind": "list", "items": side.get("left") or side["given"]} for side in (old, new))
            if not _look_alike(before, after):
                return "arguments"
        return None

    @cached_property
    def variety(self) -> str:
        """The kind of the difference, told more finely. A test that shows one variety says nothing for another."""
        if self.kind == "raises":
            return f"raises {self.new['raised']}"
        if self.kind not in ("value", "type"):
            return self.kind or ""
        old, new = self.old["returned"], self.new["returned"]
        if self.kind == "type":
            return "type, to nothing" if _is_nothing(new) else "type"
        if isinstance(new, bool):
            return "now true" if new else "now false"
        if new == "" or (kind_of(new) in _COLLECTIONS and not new["items"]):
            return "now empty"
        if kind_of(old) == "record" == kind_of(new) and set(old["names"]) > set(new["names"]):
            return "loses keys"
        return "value"

    @property
    def counts(self) -> bool:
        """Whether a real caller could meet this difference: the old code accepts the input, or a test made it."""
        if self.kind is None or self.old.get("random") or self.new.get("random"):
            return False
        return self.is_real or "returned" in self.old

    @property
    def is_accident(self) -> bool:
        """Whether both versions fail as code does on an input that nobody would give it."""
        errors = [answer.get("raised", "").rpartition(":")[2] for answer in (self.old, self.new)]
        return not self.is_real and all(error in _ACCIDENTS for error in errors)

    @property
    def is_transparent(self) -> bool:
        """Whether all that the call left behind could be looked into."""
        parts = [self.new.get("returned"), self.new.get("aside"), *self.new.get("left", ())]
        return not any(values.is_opaque(part) for part in parts) and not self.new.get("hides")


def has_outcome(answer: Answer) -> bool:
    return "returned" in answer or "raised" in answer


def essence_of(answer: Answer) -> str:
    """Return a text that is equal for two answers only if the calls did the same."""
    return key_of([answer.get(field, "none") for field in _COMPARED_FIELDS])


def _look_alike(old: Encoded, new: Encoded) -> bool:
    """Return whether two values are equal, apart from fields that an object gains, and private ones that it loses."""
    if kind_of(old) == "object" == kind_of(new) and old["type"] == new["type"]:
        fields = [dict(zip(side["names"], side["items"], strict=True)) for side in (old, new)]
        if any(not name.startswith("_") for name in fields[0].keys() - fields[1].keys()):
            return False
        shared = fields[0].keys() & fields[1].keys()
        return all(_is_alike_as_a_field(name, fields[0][name], fields[1][name]) for name in shared)
    if kind_of(old) == "function" == kind_of(new):
        # Other code may well do the same. It is a doubt, and no difference that a caller has seen.
        return bool(old["text"] == new["text"])
    if not (isinstance(old, dict) and isinstance(new, dict) and "items" in old and "items" in new):
        return key_of(old) == key_of(new)
    if {**old, "items": len(old["items"])} != {**new, "items": len(new["items"])}:
        return False
    return all(_look_alike(*pair) for pair in zip(old["items"], new["items"], strict=True))


def _is_alike_as_a_field(name: str, old: Encoded, new: Encoded) -> bool:
    # A private field that now holds another class of object tells of how the work is done, and not of its result.
    if name.startswith("_") and kind_of(old) == "object" == kind_of(new) and old["type"] != new["type"]:
        return True
    return _look_alike(old, new)


def _kind_of_change(old: Encoded, new: Encoded) -> Kind:
    if _type_of(old) != _type_of(new):
        return "type"
    if isinstance(old, str) and _letters(old) == _letters(new):
        return "format"
    if kind_of(old) in _COLLECTIONS and _unordered(old) == _unordered(new):
        return "order"
    return "value"


def _unordered(collection: Encoded) -> list[str]:
    names = collection.get("names") or [""] * len(collection["items"])
    return sorted(key_of(pair) for pair in zip(names, collection["items"], strict=True))


def _is_nothing(value: Encoded) -> bool:
    return value is None or value == {"kind": "atom", "text": "undefined"}


def _type_of(value: Encoded) -> str:
    kind = kind_of(value)
    if kind in ("int", "float"):
        # JSON does not tell them apart for JavaScript, and a Python caller seldom does.
        return "number"
    if kind in ("new", "object"):
        return str(value["type"])
    return "record" if kind == "map" else kind


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def in_words(answer: Answer, kind: Kind, dialect: Dialect) -> str:
    """Return an answer as a reader is shown it, with the part in which the versions differ."""
    if "cut" in answer:
        return "does not finish"
    if "raised" in answer:
        return f"raises {answer['raised'].rpartition(':')[2]}: {answer['message']}".removesuffix(": ")
    if kind == "prints":
        printed = answer["printed"] + answer["complained"]
        return f"prints {dialect.spell(printed)}" if printed else "prints nothing"
    if kind == "calls":
        calls = [dialect.spell(call).removeprefix("new ") for call in answer.get("called", ())]
        return f"calls {', '.join(calls) or 'no mock'}"
    if kind == "arguments":
        if "left" not in answer:
            return "leaves its arguments as they were"
        return "leaves its arguments as " + ", ".join(dialect.spell(item) for item in answer["left"])
    result = dialect.spell(answer["returned"])
    return f"{result}, once awaited" if kind == "type" and answer.get("awaited") else result
