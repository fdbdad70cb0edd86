"""What marked code calls. In a test run it writes down real arguments, and in a comparison it counts the steps.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from typing import Any

import depone_values
import depone_watch

MOST_PARTS = 600
MOST_CALLS_IN_A_TEST = 25
MOST_CALLS = 1500
MOST_OBJECTS = 5000


class OutOfSteps(BaseException):
    """It is no `Exception`, so that the project's code does not take it for its own."""


class Steps:
    """The marks that one call has passed."""

    reached: set[int] = set()
    last = -1
    left = float("inf")


def mark(number: int) -> None:
    Steps.reached.add(number)
    Steps.last = number
    Steps.left -= 1
    if Steps.left < 0:
        raise OutOfSteps


class CallRecorder:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.report = orders["report"]
        self.wanted = set(orders["routines"])
        self.counts: Counter[Any] = Counter()
        # Each object is kept beside the call that made it, so that no other object takes its id.
        self.made: dict[int, Any] = {}
        self.is_busy = False

    def note(self, number: int, constructs: bool, positional: list[Any], keywords: dict[str, Any]) -> None:
        test = depone_watch.RECORDERS[0].test if depone_watch.RECORDERS else '["", ""]'
        has_room = self.counts[number, test] < MOST_CALLS_IN_A_TEST and self.counts[number] < MOST_CALLS
        is_wanted = number in self.wanted and has_room
        # The first constructor to be entered is the one that the caller named.
        is_new = constructs and len(self.made) < MOST_OBJECTS and id(positional[0]) not in self.made
        if not is_wanted and not is_new:
            return
        if is_wanted:
            self.counts.update([number, (number, test)])

        scope = sys._getframe(2).f_globals
        named = {id(value): f"{scope['__name__']}:{name}" for name, value in scope.items() if is_sentinel(value)}
        call = depone_values.Encoder(MOST_PARTS, self.made, named).call(positional[constructs:], keywords)
        if is_new:
            self.made[id(positional[0])] = (positional[0], call)
        if is_wanted:
            event = {"routine": number, "test": json.loads(test), "call": call, "module": scope["__name__"]}
            if self.counts[number] == 1:
                event["path"] = sys.path
            report = os.open(self.report, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(report, json.dumps(event).encode() + b"\n")
            os.close(report)


def is_sentinel(value: Any) -> bool:
    """Return whether a global is an object that only its identity tells from others."""
    kind: Any = type(value)
    return kind is object or (kind.__eq__ is object.__eq__ and getattr(value, "__dict__", None) == {})


def note(number: int, constructs: bool, positional: list[Any], keywords: dict[str, Any]) -> None:
    if RECORDER is None or RECORDER.is_busy:
        return
    RECORDER.is_busy = True
    try:
        RECORDER.note(number, constructs, positional, keywords)
    except Exception:
        # The arguments cannot be copied. The test must go on as if nobody had looked.
        pass
    finally:
        RECORDER.is_busy = False


RECORDER = CallRecorder(json.loads(os.environ["DEPONE_CALLS"])) if "DEPONE_CALLS" in os.environ else None
