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

from depone_engine import ORDER, is_allowed, load, location_of, project_path, report, told


def run() -> None:
    if ORDER["engines"]:
        fuzz()
    else:
        replay()


def fuzz() -> None:
    """Run libFuzzer with the order's flags, and keep the shortest input of each crash. libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports():
        target = load_target()
    report(**location_of(target))
    crash_of(target, b"")  # This raises if the function cannot be called at all.
    corpus_folder = given_folder("corpus")
    seeds_folder = given_folder("seeds")
    crashes_folder = given_folder("crashes")
    shortest_by_stack: dict[str, int] = {}

    def try_input(data: bytes) -> None:
        crash = crash_of(target, data)
        if crash is None or len(shortest_by_stack) >= ORDER["mostCrashes"]:
            return
        stack = crash["stack"]
        if len(data) < shortest_by_stack.get(stack, sys.maxsize):
            shortest_by_stack[stack] = len(data)
            name = hashlib.sha256(stack.encode()).hexdigest()
            with open(os.path.join(crashes_folder, name), "wb") as file:
                file.write(data)

    flags = [*ORDER["flags"], f"-artifact_prefix={crashes_folder}{os.sep}", corpus_folder]
    if "-merge=1" in ORDER["flags"]:
        flags = flags_to_merge(corpus_folder, seeds_folder, crashes_folder)
    # To merge, libFuzzer has a shell run its first argument again, with more flags. That process must use those.
    program = f"{shlex.quote(sys.executable)} -m depone_engine"
    arguments = sys.argv[1:] or flags
    atheris.Setup([program, *arguments], try_input)
    with contextlib.suppress(SystemExit):
        atheris.Fuzz()


def flags_to_merge(corpus_folder: str, seeds_folder: str, crashes_folder: str) -> list[str]:
    """Return flags without the name of the user's temporary folder, since libFuzzer gives them to a shell unquoted."""
    return [
        *ORDER["flags"],
        f"-artifact_prefix={os.path.relpath(crashes_folder)}{os.sep}",
        f"-merge_control_file={os.path.relpath(os.path.join(ORDER['out'], 'merge'))}",
        os.path.relpath(corpus_folder),
        os.path.relpath(seeds_folder),
    ]


def replay() -> None:
    """Call the function on the given input, and report the crash if there is one."""
    target = load_target()
    with open(os.path.join(ORDER["out"], "given", "input"), "rb") as file:
        data = file.read()
    report(started=True, **location_of(target))
    crash = crash_of(target, data) or {}
    report(**crash)


def given_folder(name: str) -> str:
    folder = os.path.join(ORDER["out"], "given", name)
    os.makedirs(folder, exist_ok=True)
    return folder


def load_target() -> Any:
    """Return the function to fuzz. Unless the order says whether it takes bytes or text, note a guess there."""
    target = load(ORDER["function"], ORDER["copy"])
    guess = "bytes" if seems_to_take_bytes(target) else "text"
    ORDER["takes"] = ORDER["takes"] or guess
    return target


def seems_to_take_bytes(target: Any) -> bool:
    """Return whether the first parameter's annotation names bytes, or is missing."""
    parameters = list(inspect.signature(target).parameters.values())
    if not parameters or parameters[0].annotation is inspect.Parameter.empty:
        return True
    return re.search("byte|buffer", str(parameters[0].annotation), re.IGNORECASE) is not None


def crash_of(target: Any, data: bytes) -> dict[str, Any] | None:
    """Call the function, and return its crash, or None if it returns or refuses the input properly."""
    argument: bytes | str = data
    if ORDER["takes"] != "bytes":
        argument = data.decode("utf-8", "replace")
    try:
        target(argument)
    except (Exception, SystemExit) as error:
        if is_allowed(error):
            return None
        frames = project_frames(error)
        if error.__traceback__ and not error.__traceback__.tb_next and not frames:
            raise  # The function was never entered, so the fault is in how it is called.
        return describe_crash(error, frames)
    return None


def project_frames(error: BaseException) -> list[tuple[str, str, int]]:
    """Return the path, function and line of each frame of a traceback that is the project's own."""
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = project_path(frame.f_code.co_filename)
        if path is not None:
            frames.append((path, frame.f_code.co_name, line))
    return frames


def describe_crash(error: BaseException, frames: list[tuple[str, str, int]]) -> dict[str, Any]:
    """Return a crash's fields. Its `stack` is the exception's type and the functions on the way, without lines."""
    functions = dict.fromkeys(f"{path}:{function}" for path, function, _ in frames)
    crash: dict[str, Any] = {"stack": " ".join([type(error).__name__, *functions]), "error": told(error)}
    if frames:
        path, _, line = frames[-1]
        crash.update(path=path, line=line)
    return crash
