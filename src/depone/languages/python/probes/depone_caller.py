"""Calls one version of the project's functions with the inputs that Depone sends, and answers with what they did.

`behaviour/collect/caller.py` describes the exchange. This runs in the project's interpreter, and uses only the
standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import os
import random
import sys
import types
import warnings
from typing import Any

import depone_restraint
import depone_steps
from depone_doubles import StandIn, Touched, calls_of
from depone_restraint import Refused, Seen
from depone_values import Decoder, Encoder, TooLarge, name_of, sentinels_in


def module_name(path: str) -> str:
    """Return the name under which a file is imported, and see to it that the import finds it."""
    folder = os.path.dirname(path)
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder = os.path.dirname(folder)
    if folder not in sys.path:
        sys.path.append(folder)
    parts = os.path.relpath(path, folder)[: -len(".py")].split(os.sep)
    return ".".join(part for part in parts if part != "__init__")


class Caller:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.orders = orders
        self.target: Any = None
        self.owner: Any = None
        self.named: dict[int, str] = {}

    def load(self, target: dict[str, Any]) -> dict[str, Any]:
        """Find the function that the next calls are for."""
        self.target = target
        depone_restraint.leave_room(self.orders["bytes"])
        random.seed(0)
        name = target["module"] or module_name(os.path.join(self.orders["copy"], target["path"]))
        try:
            module = self.owner = importlib.import_module(name)
            for part in target["address"].split(".")[:-1]:
                self.owner = getattr(self.owner, part)
        except BaseException as error:
            return {"problem": f"{type(error).__name__}: {error}"}
        # The file of an entry point has no marks unless it changed too.
        is_in_copy = (module.__file__ or "").startswith(self.orders["copy"] + os.sep)
        if "__depone__" not in vars(module) and not (target.get("isEntry") and is_in_copy):
            return {"problem": f"{name} is imported from another place"}
        self.named = sentinels_in(vars(module))
        depone_restraint.leave_room(self.orders["callBytes"])
        return {"module": name}

    def answer(self, call: Any) -> dict[str, Any]:
        """Return what one call does."""
        Seen.effect = ""
        Seen.waits.clear()
        Seen.ticks = 0
        StandIn.touched.clear()
        printed, complained = io.StringIO(), io.StringIO()
        random.seed(json.dumps(call))
        chance = random.getstate()
        catching = warnings.catch_warnings(record=True)
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(complained), catching as warned:
            warnings.simplefilter("always")
            answer = self.restrained(call)
        if Seen.effect:
            return {"refused": Seen.effect}
        if StandIn.touched:
            return {"unfit": f"it uses {StandIn.touched[0]}, which cannot be copied"}
        if depone_steps.left < 0:
            return {"cut": "steps"}
        notices = [f"{one.category.__name__}: {one.message}\n" for one in warned if one.category is not ResourceWarning]
        answer["printed"] = printed.getvalue()[:20_000]
        answer["complained"] = (complained.getvalue() + "".join(dict.fromkeys(notices)))[:20_000]
        answer["random"] = random.getstate() != chance
        answer["slept"] = sum(Seen.waits)
        answer["marks"] = sorted(set(depone_steps.passed))
        answer["steps"] = self.orders["steps"] - depone_steps.left
        return answer

    def restrained(self, call: Any) -> dict[str, Any]:
        try:
            Seen.is_calling = True
            depone_steps.start(self.orders["steps"])
            return self.outcome(call)
        except (depone_steps.OutOfSteps, Refused, Touched):
            return {}
        except (MemoryError, RecursionError, TooLarge):
            return {"cut": "size"}
        except Exception:
            return {"unfit": "its arguments could not be made again"}
        finally:
            depone_steps.stop()
            Seen.is_calling = False

    def outcome(self, call: Any) -> dict[str, Any]:
        callbacks: list[Any] = []
        decoder = Decoder(callbacks.append)
        positional, keywords = decoder.arguments(call)
        given = [*positional, *keywords.values()]
        before = self.encoded(given)["items"]
        # What a constructor ran while the arguments were made is no part of this call.
        depone_steps.passed.clear()
        answer: dict[str, Any] = {}
        try:
            result = self.invoke(positional, keywords)
            if type(result) is types.CoroutineType:
                answer["awaited"] = True
                result = depone_restraint.awaited(result)
            answer["returned"] = Encoder(self.orders["parts"], {}, self.named, drains=True).encode(result)
            if isinstance(answer["returned"], dict) and answer["returned"]["kind"] not in ("tuple", "new", "bytes"):
                answer["same"] = [index for index, argument in enumerate(given) if argument is result]
        except (MemoryError, RecursionError, TooLarge):
            raise
        except (Exception, SystemExit) as error:
            last = depone_steps.passed[-1] if depone_steps.passed else -1
            answer.update(raised=name_of(type(error)), message=str(error)[:2000], last=last)
            callbacks.append([getattr(error, "__dict__", {}), type(error.__cause__).__name__])
        depone_steps.stop()
        after = self.encoded(given)["items"]
        text_before = json.dumps(before)
        if json.dumps(after) != text_before:
            answer["left"] = after
        else:
            answer["given"] = before
        answer["hides"] = '"kind": "opaque"' in text_before
        answer["aside"] = self.encoded([callbacks, Seen.waits])
        if decoder.mocks:
            encoder = Encoder(self.orders["parts"], {}, self.named)
            answer["called"] = [encoder.new(*one) for one in calls_of(decoder.mocks)]
        return answer

    def encoded(self, value: Any) -> Any:
        """Return a value as JSON. Looking at it runs none of the project's lines, so it is not counted."""
        counter = sys.gettrace()
        sys.settrace(None)
        try:
            return Encoder(self.orders["parts"], {}, self.named).encode(value)
        finally:
            sys.settrace(counter)

    def invoke(self, positional: list[Any], keywords: dict[str, Any]) -> Any:
        style = self.target["style"]
        name = self.target["address"].rpartition(".")[2]
        if style == "constructor":
            return self.owner(*positional, **keywords)
        if style == "function":
            return getattr(self.owner, name)(*positional, **keywords)
        receiver, *rest = positional
        if style == "getter":
            return getattr(receiver, name)
        if style == "setter":
            return setattr(receiver, name, *rest)
        return getattr(receiver, name)(*rest, **keywords)


def serve(orders: dict[str, Any]) -> None:
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    answers = os.fdopen(os.dup(1), "w")
    # The project's code must neither read the requests nor write among the answers.
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    sys.path[:0] = [os.path.join(orders["copy"], entry) for entry in orders["path"]]
    sys.argv[1:] = []
    depone_restraint.engage(orders["bytes"])

    caller = Caller(orders)
    for line in requests:
        for request in json.loads(line):
            reply = caller.load(request["load"]) if "load" in request else caller.answer(request["call"])
            answers.write(f"\n@depone {json.dumps(reply)}\n")
            answers.flush()
    # The project's own handlers for the exit must not run, and its threads must not be waited for.
    os._exit(0)


if __name__ == "__main__":
    serve(json.loads(sys.argv[1]))
