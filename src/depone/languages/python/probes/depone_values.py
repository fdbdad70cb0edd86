"""Writes the project's values as JSON, and makes them again. `behaviour/rules/values.py` describes the format.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import base64
import builtins
import contextlib
import enum
import importlib
import json
import marshal
import math
import re
import sys
import types
from typing import Any, Callable

import depone_doubles

MOST_DEPTH = 30
MOST_CHARACTERS = 50_000
IMMUTABLE_TYPE = 1 << 8
HEAP_TYPE = 1 << 9
# The arguments from which some types of the standard library are made.
MAKERS: dict[str, Callable[[Any], list[Any]]] = {
    "datetime:date": lambda day: [day.year, day.month, day.day],
    "datetime:datetime": lambda at: [*at.timetuple()[:6], at.microsecond, at.tzinfo],
    "datetime:time": lambda at: [at.hour, at.minute, at.second, at.microsecond, at.tzinfo],
    "datetime:timedelta": lambda span: [span.days, span.seconds, span.microseconds],
    "decimal:Decimal": lambda number: [str(number)],
    "fractions:Fraction": lambda number: [number.numerator, number.denominator],
    "builtins:frozenset": lambda items: [set(items)],
    "builtins:range": lambda span: [span.start, span.stop, span.step],
    "builtins:bytearray": lambda data: [bytes(data)],
    "logging:Logger": lambda logger: [logger.name],
    "logging:RootLogger": lambda _: [],
    "_thread:lock": lambda _: [],
    "_thread:RLock": lambda _: [],
    "_io:StringIO": lambda stream: [stream.getvalue()],
    "_io:BytesIO": lambda stream: [stream.getvalue()],
}
MADE_BY = {
    "logging:Logger": "logging:getLogger",
    "logging:RootLogger": "logging:getLogger",
    "_thread:lock": "threading:Lock",
    "_thread:RLock": "threading:RLock",
}
MOST_LEFT_OUT = 3
# A subclass of one of these keeps its contents outside its attributes.
BASES = (dict, list, set, tuple, frozenset, str, bytes, int, float)


class TooLarge(Exception):
    pass


def name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def find(name: str) -> Any:
    module, _, path = name.partition(":")
    found = sys.modules.get(module) or importlib.import_module(module)
    for part in filter(None, path.split(".")):
        found = getattr(found, part)
    return found


def is_found_by_name(thing: Any) -> bool:
    """Look only in dictionaries. `getattr` would run the project's descriptors, and a test may notice that."""
    try:
        found: Any = sys.modules[thing.__module__]
        for part in thing.__qualname__.split("."):
            found = vars(found)[part]
    except Exception:
        return False
    if type(found) is staticmethod:
        return found.__func__ is thing
    return found is thing


def native_base_of(kind: type) -> Any:
    """Return the first of a class's bases that is written in C. Its members are no fields: some hold addresses."""
    return next(base for base in kind.__mro__ if base.__flags__ & IMMUTABLE_TYPE or not base.__flags__ & HEAP_TYPE)


def attributes_of(value: Any) -> dict[str, Any] | None:
    """Return an object's `__dict__`, if it has one, without asking its own `__getattr__`."""
    try:
        attributes: dict[str, Any] = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return None
    return attributes


def sentinels_in(scope: dict[str, Any]) -> dict[int, str]:
    """Return the names of those of a module's globals that only their identity tells from others, by id."""
    named = {}
    for name, value in list(scope.items()):
        kind: Any = type(value)
        if kind is object or (kind.__eq__ is object.__eq__ and attributes_of(value) == {}):
            named[id(value)] = f"{scope['__name__']}:{name}"
    return named


class Encoder:
    """Encodes values, with at most `room` parts in all.

    `made` has, by id, the call that made an object. `named` has the name of a module's global. With `drains`, an
    iterator is used up to see its items. If it `is_recording`, a field that is too large is left out.
    """

    def __init__(
        self, room: int, made: dict[int, Any], named: dict[int, str], drains: bool = False, is_recording: bool = False
    ) -> None:
        self.room = room
        self.spent = 0
        self.may_leave_out = MOST_LEFT_OUT if is_recording else 0
        self.made = made
        self.named = named
        self.drains = drains
        self.holders: list[int] = []

    def encode(self, value: Any) -> Any:
        self.room -= 1
        self.spent += 1
        kind = type(value)
        is_long = kind in (str, bytes) and len(value) > max(MOST_CHARACTERS, self.room)
        if self.room < 0 or len(self.holders) > MOST_DEPTH or is_long:
            raise TooLarge
        if kind is int and value.bit_length() > 4000:
            raise TooLarge
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is float:
            return {"kind": "atom", "text": f"float('{value}')", "data": str(value)}
        if kind is bytes:
            return {"kind": "bytes", "text": repr(value), "data": value.decode("latin-1")}
        if kind is depone_doubles.StandIn:
            return {"kind": "unused", "text": depone_doubles.text_of(value)}
        if id(value) in self.holders:
            return {"kind": "cycle", "data": self.holders[::-1].index(id(value))}
        self.holders.append(id(value))
        try:
            return self.container(value) or self.known(value) or self.other(value)
        finally:
            self.holders.pop()

    def each(self, values: Any) -> list[Any]:
        return [self.encode(value) for value in values]

    def call(self, positional: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        names = [""] * len(positional) + list(keywords)
        return {"kind": "call", "names": names, "items": self.each([*positional, *keywords.values()])}

    def container(self, value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return {"kind": kind.__name__, "items": self.each(value)}
        if kind is set:
            return {"kind": "set", "items": sorted(self.each(value), key=json.dumps)}
        if kind is dict and all(type(key) is str for key in value):
            return {"kind": "record", "names": list(value), "items": self.each(value.values())}
        if kind is dict:
            return {"kind": "map", "items": [{"kind": "tuple", "items": self.each(pair)} for pair in value.items()]}
        return None

    def known(self, value: Any) -> Any:
        """Return a value that has a name, or that a plain call makes."""
        kind = type(value)
        name = name_of(kind)
        if name in MAKERS:
            return self.new(MADE_BY.get(name, name), MAKERS[name](value), {})
        if name.startswith("pathlib"):
            return self.new(f"pathlib:{kind.__name__}", [str(value)], {})
        if kind is re.Pattern:
            return self.new("re:compile", [value.pattern, value.flags], {})
        if issubclass(kind, enum.Enum) and value.name in kind.__members__:
            return {"kind": "name", "type": f"{name}.{value.name}"}
        if kind is types.ModuleType:
            return {"kind": "name", "type": f"{value.__name__}:", "text": value.__name__}
        if issubclass(kind, (type, types.FunctionType, types.BuiltinFunctionType)) and is_found_by_name(value):
            return {"kind": "name", "type": name_of(value)}
        if value is NotImplemented or value is Ellipsis:
            return {"kind": "name", "type": f"builtins:{value}"}
        if id(value) in self.named:
            return {"kind": "name", "type": self.named[id(value)]}
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return self.new(name, [], dict(zip(kind._fields, value)))
        return None

    def new(self, name: str, positional: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        return {**self.call(positional, keywords), "kind": "new", "type": name}

    def other(self, value: Any) -> Any:
        kind = type(value)
        opaque = {"kind": "opaque", "text": f"<{kind.__name__}>"}
        if kind is types.FunctionType:
            return opaque if self.drains else self.function(value)
        if issubclass(kind, type) or kind is object:
            return opaque
        if depone_doubles.is_mock(value):
            settings = depone_doubles.settings_of(value)
            described = {"kind": "mock", "text": f"<{value._extract_mock_name()}>", "data": kind.__name__}
            return {**described, "names": list(settings), "items": self.each(settings.values())}
        is_view = kind.__name__ in ("dict_keys", "dict_values", "dict_items")
        if self.drains and (is_view or (hasattr(kind, "__next__") and not hasattr(kind, "fileno"))):
            return self.drained(value)
        native = native_base_of(kind)
        has_attributes = attributes_of(value) is not None or hasattr(kind, "__slots__")
        if has_attributes and (native is object or native in BASES):
            return self.instance(value, native)
        try:
            recipe = list(value.__reduce_ex__(2))
        except Exception:
            return opaque
        recipe[3:5] = [None if part is None else list(part) for part in recipe[3:5]]
        return {"kind": "reduced", "text": repr(value)[:200], "items": self.each(recipe)}

    def drained(self, iterator: Any) -> Any:
        items = []
        for item in iterator:
            items.append(self.encode(item))
            if len(items) == 200:
                break
        return {"kind": "yielded", "items": items}

    def function(self, value: Any) -> Any:
        try:
            held = [cell.cell_contents for cell in value.__closure__ or ()]
        except ValueError:
            return {"kind": "opaque", "text": "<function>"}
        # An edit above a function moves it, and does not change it.
        code = value.__code__.replace(co_filename="<test>", co_firstlineno=1)
        data = [value.__module__, base64.b64encode(marshal.dumps(code, 2)).decode()]
        items = self.each([value.__defaults__, value.__kwdefaults__, *held])
        return {"kind": "function", "text": f"<function {value.__name__}>", "data": data, "items": items}

    def instance(self, value: Any, native: Any) -> Any:
        kind = type(value)
        fields = dict(attributes_of(value) or {})
        for base in kind.__mro__:
            for name, member in vars(base).items():
                if type(member) is types.MemberDescriptorType and base is not native:
                    with contextlib.suppress(AttributeError):
                        fields[name] = member.__get__(value)
        declared = getattr(kind, "__dataclass_fields__", {})
        is_plain = declared.keys() == fields.keys() and all(field.init for field in declared.values())
        if declared and is_plain and not hasattr(kind, "__post_init__"):
            return self.new(name_of(kind), [], fields)

        if native is dict:
            fields[""] = dict(dict.items(value))
        elif native in (list, set, tuple, frozenset):
            fields[""] = list(native.__iter__(value))
        elif native is not object:
            fields[""] = native.__getnewargs__(value)[0]
        names = sorted(fields)
        items = [self.field(fields[name]) for name in names]
        encoded: dict[str, Any] = {"kind": "object", "type": name_of(kind), "names": names, "items": items}
        if id(value) in self.made:
            encoded["made"] = {**self.made[id(value)][1], "kind": "new", "type": name_of(kind)}
        return encoded

    def field(self, value: Any) -> Any:
        """Encode a field. One that holds half the program, as a parent does, must not cost the call its place."""
        room = self.room
        try:
            return self.encode(value)
        except TooLarge:
            if len(self.holders) > 1 or not self.may_leave_out:
                raise
        self.may_leave_out -= 1
        self.room = room
        return {"kind": "opaque", "text": f"<{type(value).__name__}>"}


class Decoder:
    """Makes values again. `on_callback` is told of each call of a function that a test had defined."""

    def __init__(self, on_callback: Callable[[Any], None]) -> None:
        self.on_callback = on_callback
        self.mocks: list[Any] = []
        self.holders: list[Any] = []

    def decode(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        # A container puts itself here before its items are made, so that they can refer to it.
        self.holders.append(UNFINISHED)
        try:
            return getattr(self, "make_" + value["kind"])(value)
        finally:
            self.holders.pop()

    def each(self, value: Any) -> list[Any]:
        return [self.decode(item) for item in value["items"]]

    def arguments(self, call: Any) -> tuple[list[Any], dict[str, Any]]:
        pairs = list(zip(call["names"], self.each(call)))
        return [item for name, item in pairs if not name], {name: item for name, item in pairs if name}

    def make_cycle(self, value: Any) -> Any:
        holder = self.holders[-2 - value["data"]]
        if holder is UNFINISHED:
            raise ValueError("this value holds itself")
        return holder

    def make_opaque(self, value: Any) -> Any:
        return depone_doubles.StandIn(value["text"])

    def make_mock(self, value: Any) -> Any:
        mock = self.holders[-1] = depone_doubles.new_mock(value["data"])
        self.mocks.append(mock)
        for name, setting in zip(value["names"], self.each(value)):
            setattr(mock, name, setting)
        return mock

    def make_atom(self, value: Any) -> Any:
        return float(value["data"])

    def make_bytes(self, value: Any) -> Any:
        return value["data"].encode("latin-1")

    def make_name(self, value: Any) -> Any:
        return find(value["type"])

    def make_list(self, value: Any) -> Any:
        made: list[Any] = []
        self.holders[-1] = made
        made.extend(self.each(value))
        return made

    def make_tuple(self, value: Any) -> Any:
        return tuple(self.each(value))

    def make_set(self, value: Any) -> Any:
        return set(self.each(value))

    def make_record(self, value: Any) -> Any:
        made: dict[str, Any] = {}
        self.holders[-1] = made
        made.update(zip(value["names"], self.each(value)))
        return made

    def make_map(self, value: Any) -> Any:
        made: dict[Any, Any] = {}
        self.holders[-1] = made
        made.update(self.each(value))
        return made

    def make_new(self, value: Any) -> Any:
        positional, keywords = self.arguments(value)
        return find(value["type"])(*positional, **keywords)

    def make_reduced(self, value: Any) -> Any:
        import copy

        return copy._reconstruct(None, None, *self.each(value))  # type: ignore[attr-defined]

    def make_object(self, value: Any) -> Any:
        kind = find(value["type"])
        native: Any = native_base_of(kind)
        fields = dict(zip(value["names"], value["items"]))
        if native in (object, dict, list, set):
            made = self.holders[-1] = native.__new__(kind)
            if native is not object:
                native.__init__(made, self.decode(fields.pop("")))
        else:
            made = self.holders[-1] = native.__new__(kind, self.decode(fields.pop("")))
        for name, item in fields.items():
            object.__setattr__(made, name, self.decode(item))
        return made

    def make_function(self, value: Any) -> Any:
        module, data = value["data"]
        code = marshal.loads(base64.b64decode(data))
        # Importing a test module is slow, and most such functions use nothing of it.
        needs_module = any(not hasattr(builtins, name) for name in global_names(code))
        scope = vars(importlib.import_module(module)) if needs_module else {"__builtins__": builtins}
        defaults, keyword_defaults, *held = self.each(value)
        function = types.FunctionType(code, scope, None, defaults, tuple(types.CellType(item) for item in held))
        function.__kwdefaults__ = keyword_defaults

        def watched(*positional: Any, **keywords: Any) -> Any:
            self.on_callback([code.co_name, positional, keywords])
            return function(*positional, **keywords)

        import functools

        return functools.wraps(function)(watched)


UNFINISHED = object()


def global_names(code: types.CodeType) -> set[str]:
    import dis

    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names |= global_names(constant)
    return names
