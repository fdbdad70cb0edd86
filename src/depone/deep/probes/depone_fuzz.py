"""Fuzzes one function with Atheris, admits seeds to its corpus, or replays one input without any fuzzer."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import os
import re
import shlex
import sys
import traceback
from typing import Any

from depone_errand import ORDER, is_allowed, load, say, told, where


def crash(target: Any, data: bytes) -> dict[str, Any] | None:
    """Its stack is the exception's type, and the project's files and functions on the way, without line numbers."""
    try:
        target(data if ORDER["takes"] == "bytes" else data.decode("utf-8", "replace"))
    except (Exception, SystemExit) as error:
        if is_allowed(error):
            return None
        frames = [
            (os.path.relpath(frame.f_code.co_filename, ORDER["copy"]).replace(os.sep, "/"), frame.f_code.co_name, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename.startswith(ORDER["copy"] + os.sep)
        ]
        if error.__traceback__ and not error.__traceback__.tb_next and not frames:
            raise  # The function was never entered, so the fault is in how it is called.
        stack = " ".join([type(error).__name__, *dict.fromkeys(f"{file}:{name}" for file, name, _ in frames)])
        place = {"path": frames[-1][0], "line": frames[-1][2]} if frames else {}
        return {"stack": stack, "error": told(error), **place}
    return None


def loaded() -> Any:
    """Unless it is told, it takes bytes if its first parameter's annotation names them or is missing, and else text."""
    target = load(ORDER["function"], ORDER["copy"])
    first = next(iter(inspect.signature(target).parameters.values()), None)
    binary = not first or first.annotation is first.empty or re.search("byte|buffer", str(first.annotation), re.I)
    ORDER["takes"] = ORDER["takes"] or ("bytes" if binary else "text")
    return target


def replay() -> None:
    target = loaded()
    with open(os.path.join(ORDER["out"], "given", "input"), "rb") as file:
        data = file.read()
    say(started=True, **where(target))
    say(**crash(target, data) or {})


def fuzz() -> None:
    import atheris

    with atheris.instrument_imports():
        target = loaded()
    say(**where(target))
    crash(target, b"")
    corpus, seeds, crashes = (os.path.join(ORDER["out"], "given", name) for name in ("corpus", "seeds", "crashes"))
    for folder in (corpus, seeds, crashes):
        os.makedirs(folder, exist_ok=True)
    shortest: dict[str, int] = {}

    def one(data: bytes) -> None:
        found = crash(target, data)
        if found and len(data) < shortest.get(found["stack"], sys.maxsize) and len(shortest) < ORDER["mostCrashes"]:
            shortest[found["stack"]] = len(data)
            with open(os.path.join(crashes, hashlib.sha256(found["stack"].encode()).hexdigest()), "wb") as file:
                file.write(data)

    flags = [*ORDER["flags"], f"-artifact_prefix={crashes}{os.sep}", corpus, *[seeds] * ("-merge=1" in ORDER["flags"])]
    # To merge, libFuzzer has a shell run its first argument again, with more flags.
    atheris.Setup([f"{shlex.quote(sys.executable)} -m depone_errand", *(sys.argv[1:] or flags)], one)
    with contextlib.suppress(SystemExit):
        atheris.Fuzz()


def run() -> None:
    (fuzz if ORDER["engines"] else replay)()
