"""The part of the recorder that writes down the real arguments of the functions whose behaviour will be compared.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import re
import sys
import types
import weakref
from collections import Counter

# A test may replace this in the module `json`.
from json import dumps
from typing import Any

from depone_values import Encoder, sentinels_in

MOST_PARTS = 1500
MOST_OBJECTS = 5000
# The more values a function's calls have had in all, the fewer calls of each further test are kept.
CALLS_IN_A_TEST = ((5_000, 40), (25_000, 8), (100_000, 1))
# The calls of all entry points share one allowance, under this number.
ENTRIES = -1
TEST_MODULE = re.compile(r"(^|\.)(tests?|conftest|test_\w+|\w+_test)(\.|$)")
TAKES_MORE_POSITIONAL = 0x04
TAKES_MORE_KEYWORDS = 0x08


class CallRecorder:
    def __init__(self, recorder: Any, report: str) -> None:
        self.recorder = recorder
        self.report = report
        self.calls: Counter[tuple[int, str]] = Counter()
        self.parts: Counter[int] = Counter()
        self.sentinels: dict[tuple[str, int], dict[int, str]] = {}
        # By id, the call that made an object, beside a weak reference that takes the entry away when the object dies.
        self.made: dict[int, Any] = {}
        self.parts_made = 0
        self.is_busy = False
        self.last_entry = ""

    def note(
        self, number: int, constructs: bool, positional: list[Any], keywords: dict[str, Any], defaults: dict[str, Any]
    ) -> None:
        """Write down one call. A routine with a negative number is only watched for the objects that it makes."""
        if self.is_busy:
            return
        wants_entry = number >= 0 and self.has_room(ENTRIES)
        is_wanted = number >= 0 and self.has_room(number)
        wants_objects = constructs and self.parts_made < CALLS_IN_A_TEST[-1][0]
        if not (wants_entry or is_wanted or wants_objects):
            self.recorder.noted.add(number)
            return
        if wants_entry:
            self.note_entry(number, sys._getframe(1))
        # The first constructor to be entered is the one that the caller named.
        is_new = wants_objects and id(positional[0]) not in self.made
        if not is_wanted and not is_new:
            return
        self.is_busy = True
        scope = sys._getframe(1).f_globals
        encoder = Encoder(MOST_PARTS, self.made, {}, is_recording=True)
        try:
            encoder.named = self.sentinels_of(scope)
            call = encoder.call(positional[constructs:], without_defaults(keywords, defaults))
            if is_wanted:
                self.write(number, call, scope["__name__"])
            if is_new:
                self.remember(positional[0], call)
        except Exception:
            # The arguments cannot be copied. The test must go on as if nobody had looked.
            pass
        finally:
            self.is_busy = False
        self.parts_made += encoder.spent * is_new
        if is_wanted:
            self.calls[number, self.recorder.test] += 1
            self.parts[number] += encoder.spent

    def note_entry(self, number: int, frame: types.FrameType) -> None:
        """Write down the call of the entry point through which the test got to a routine's frame."""
        self.is_busy = True
        encoder = Encoder(MOST_PARTS, self.made, {}, is_recording=True)
        try:
            entry = entry_point_of(frame)
            if entry is not frame:
                code = entry.f_code
                event = {"routine": number, "entry": [code.co_filename, code.co_name], "path": sys.path}
                event.update(module=entry.f_globals["__name__"], call=encoder.call(*arguments_of(entry)))
                line = f'{{"test": {self.recorder.test}, {dumps(event)[1:]}'
                if line != self.last_entry:
                    self.last_entry = line
                    self.recorder.write(line, self.report)
        except Exception:
            pass
        finally:
            self.is_busy = False
        self.calls[ENTRIES, self.recorder.test] += 1
        self.parts[ENTRIES] += encoder.spent + 1

    def has_room(self, number: int) -> bool:
        for most_parts, most_calls in CALLS_IN_A_TEST:
            if self.parts[number] < most_parts:
                return self.calls[number, self.recorder.test] < most_calls
        return False

    def sentinels_of(self, scope: dict[str, Any]) -> dict[int, str]:
        # A module that is still being imported has more globals each time.
        state = (scope["__name__"], len(scope))
        if state not in self.sentinels:
            self.sentinels[state] = sentinels_in(scope)
        return self.sentinels[state]

    def write(self, number: int, call: Any, module: str) -> None:
        event = {"routine": number, "call": call, "module": module}
        if not self.parts[number]:
            event["path"] = sys.path
        self.recorder.write(f'{{"test": {self.recorder.test}, {dumps(event)[1:]}', self.report)

    def remember(self, thing: Any, call: Any) -> None:
        key = id(thing)
        # `__new__` is given a class, and has made nothing yet.
        if isinstance(thing, type):
            return
        if type(thing).__weakrefoffset__:
            self.made[key] = (weakref.ref(thing, lambda _: self.made.pop(key, None)), call)
        elif len(self.made) < MOST_OBJECTS:
            # It is kept alive, so that no other object takes its id.
            self.made[key] = (thing, call)


def without_defaults(keywords: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords that a caller must have given. The old code may have other defaults, or lack a parameter."""
    given = {}
    for name, value in keywords.items():
        # The types are compared first, since `==` may do anything for an object of the project's.
        has_default = name in defaults and type(value) is type(defaults[name]) and value == defaults[name]
        if not has_default:
            given[name] = value
    return given


def entry_point_of(frame: types.FrameType) -> types.FrameType:
    """Return the outermost call below the test of a public function of a frame's package, or else that frame."""
    package = frame.f_globals["__name__"].partition(".")[0]
    found = frame
    outer = frame.f_back
    while outer and not TEST_MODULE.search(outer.f_globals.get("__name__", "")):
        name = outer.f_code.co_name
        is_function = getattr(outer.f_globals.get(name), "__code__", None) is outer.f_code
        if is_function and not name.startswith("_") and outer.f_globals["__name__"].partition(".")[0] == package:
            found = outer
        outer = outer.f_back
    return found


def arguments_of(frame: types.FrameType) -> tuple[list[Any], dict[str, Any]]:
    """Return what the parameters of a running function hold now. Those that have their default are left out."""
    code = frame.f_code
    function = frame.f_globals[code.co_name]
    held = frame.f_locals
    names = code.co_varnames[: code.co_argcount]
    only_named = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    starred = iter(code.co_varnames[len(names) + len(only_named) :])
    defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1]), **(function.__kwdefaults__ or {}))

    more = list(held[next(starred)]) if code.co_flags & TAKES_MORE_POSITIONAL else []
    by_position = [name for name in names if more or name not in defaults]
    keywords = {}
    for name in (*names[len(by_position) :], *only_named):
        if name not in defaults or held[name] is not defaults[name]:
            keywords[name] = held[name]
    if code.co_flags & TAKES_MORE_KEYWORDS:
        keywords.update(held[next(starred)])
    return [held[name] for name in by_position] + more, keywords
