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
import signal
import sys
import types
import warnings
from typing import Any

import depone_restraint
from depone_calls import OutOfSteps, Steps
from depone_restraint import Refused, Seen
from depone_values import Decoder, Encoder, TooLarge, name_of

MOST_PARTS = 5000


class OutOfTime(BaseException):
    pass


def out_of_time(*_: Any) -> None:
    raise OutOfTime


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
        Steps.left = float("inf")
        random.seed(0)
        name = target["module"] or module_name(os.path.join(self.orders["copy"], target["path"]))
        try:
            module = self.owner = importlib.import_module(name)
            for part in target["address"].split(".")[:-1]:
                self.owner = getattr(self.owner, part)
        except BaseException as error:
            return {"problem": f"{type(error).__name__}: {error}"}
        if "__depone__" not in vars(module):
            return {"problem": f"{name} is imported from another place"}
        self.named = {id(value): f"{name}:{key}" for key, value in vars(module).items() if type(value) is object}
        return {"module": name}

    def answer(self, call: Any) -> dict[str, Any]:
        """Return what one call does."""
        Seen.effect = ""
        Seen.waits.clear()
        Steps.reached = set()
        Steps.left = self.orders["steps"]
        printed, complained = io.StringIO(), io.StringIO()
        random.seed(json.dumps(call))
        chance = random.getstate()
        catching = warnings.catch_warnings(record=True)
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(complained), catching as warned:
            warnings.simplefilter("always")
            answer = self.restrained(call)
        if Seen.effect:
            return {"refused": Seen.effect}
        if Steps.left < 0:
            return {"cut": "steps"}
        notices = [f"{one.category.__name__}: {one.message}\n" for one in warned if one.category is not ResourceWarning]
        answer["printed"] = printed.getvalue()[:20_000]
        answer["complained"] = (complained.getvalue() + "".join(dict.fromkeys(notices)))[:20_000]
        answer["random"] = random.getstate() != chance
        answer["marks"] = sorted(Steps.reached)
        answer["steps"] = self.orders["steps"] - Steps.left
        return answer

    def restrained(self, call: Any) -> dict[str, Any]:
        seconds = self.orders["seconds"]
        try:
            # The first timer raises. The second ends the process, if native code or a bare `except` ignores that.
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            signal.setitimer(signal.ITIMER_PROF, 3 * seconds)
            signal.setitimer(signal.ITIMER_REAL, 10 * seconds)
            Seen.is_calling = True
            return self.outcome(call)
        except (OutOfSteps, Refused):
            return {}
        except OutOfTime:
            return {"cut": "time"}
        except (MemoryError, RecursionError, TooLarge):
            return {"cut": "size"}
        except Exception as error:
            return {"unfit": f"{type(error).__name__}: {error}"}
        finally:
            Seen.is_calling = False
            for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_PROF, signal.ITIMER_REAL):
                signal.setitimer(timer, 0)

    def outcome(self, call: Any) -> dict[str, Any]:
        callbacks: list[Any] = []
        positional, keywords = Decoder(callbacks.append).arguments(call)
        given = [*positional, *keywords.values()]
        before = Encoder(MOST_PARTS, {}, self.named).each(given)
        # What a constructor ran while the arguments were made is no part of this call.
        Steps.reached = set()
        answer: dict[str, Any] = {}
        try:
            result = self.invoke(positional, keywords)
            if isinstance(result, types.CoroutineType):
                import asyncio

                answer["awaited"] = True
                result = asyncio.run(result)
            answer["returned"] = Encoder(MOST_PARTS, {}, self.named, drains=True).encode(result)
            if isinstance(answer["returned"], dict) and answer["returned"]["kind"] not in ("tuple", "new", "bytes"):
                answer["same"] = [index for index, argument in enumerate(given) if argument is result]
        except (MemoryError, RecursionError, TooLarge):
            raise
        except (Exception, SystemExit) as error:
            answer.update(raised=name_of(type(error)), message=str(error)[:2000], last=Steps.last)
            callbacks.append([getattr(error, "__dict__", {}), type(error.__cause__).__name__])
        after = Encoder(MOST_PARTS, {}, self.named).each(given)
        if json.dumps(after) != json.dumps(before):
            answer["left"] = after
        else:
            answer["given"] = before
        answer["hides"] = '"kind": "opaque"' in json.dumps(before)
        answer["aside"] = Encoder(MOST_PARTS, {}, self.named).encode([callbacks, Seen.waits])
        return answer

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
    signal.signal(signal.SIGVTALRM, out_of_time)
    signal.signal(signal.SIGALRM, out_of_time)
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
