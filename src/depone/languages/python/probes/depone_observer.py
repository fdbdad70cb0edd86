"""Makes pytest, unittest and Django write a report, in whichever Python process of a command they start.

It runs in the project's interpreter. The orders come from `python/observer.py`.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

with open(os.environ["DEPONE_ORDERS"], encoding="utf-8") as _file:
    ORDERS = json.load(_file)

# Set while tests run. What a test starts is the test's own business, though it be another runner.
INSIDE = "DEPONE_INSIDE"
_PIP_WRITES = ("install", "uninstall")


def is_inside_a_test() -> bool:
    return bool(os.environ.get(INSIDE) == ORDERS["calls"])


def begin_call() -> dict[str, Any]:
    """Make the folder of one call of a runner, and return the job that its reporter reads."""
    folder = os.path.join(ORDERS["calls"], f"{time.time_ns()}-{os.getpid()}")
    os.mkdir(folder)
    job = {**ORDERS, "report": os.path.join(folder, "events.jsonl"), "status": os.path.join(folder, "status")}
    os.environ["DEPONE_JOB"] = os.path.join(folder, "job.json")
    with open(os.environ["DEPONE_JOB"], "w", encoding="utf-8") as file:
        json.dump(job, file)
    os.environ[INSIDE] = ORDERS["calls"]
    return job


def observe_pytest(config: Any) -> None:
    prepare = config._prepareconfig

    def prepare_with_the_plugin(args: Any = None, *rest: Any, **named: Any) -> Any:
        if is_inside_a_test():
            return prepare(args, *rest, **named)
        begin_call()
        if args is None:
            args = sys.argv[1:]
        words = [os.fspath(args)] if isinstance(args, os.PathLike) else list(args)
        own = ["--continue-on-collection-errors", f"--maxfail={os.environ.get('DEPONE_MAXFAIL', 0)}", "--tb=short"]
        end = words.index("--") if "--" in words else len(words)
        return prepare(["-p", "depone_pytest", *words[:end], *own, *words[end:]], *rest, **named)

    config._prepareconfig = prepare_with_the_plugin


def observe_unittest(runner: Any) -> None:
    """Django's runner is built on this one."""
    run = runner.TextTestRunner.run

    def run_and_report(self: Any, suite: Any) -> Any:
        if is_inside_a_test():
            return run(self, suite)
        import depone_unittest

        try:
            return depone_unittest.run(begin_call(), self, run, suite)
        finally:
            os.environ.pop(INSIDE, None)

    runner.TextTestRunner.run = run_and_report


class AfterImport:
    """An import hook that hands a runner's module to a function, as soon as it is loaded."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self._patches = patches

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._patches:
            return None
        from importlib.util import find_spec

        # With the name taken out, the search passes this hook by.
        patch = self._patches.pop(name)
        spec = find_spec(name)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            if module.__name__ == name:
                patch(module)

        loader.exec_module = execute_and_patch
        return spec


def program_and_arguments() -> tuple[str, list[str]]:
    """Return the name of the script or module that this process runs, and its arguments."""
    words = getattr(sys, "orig_argv", [])
    argv = getattr(sys, "argv", [""])
    if argv[0] == "-m" and "-m" in words[:-1]:
        return words[words.index("-m") + 1], argv[1:]
    return os.path.basename(argv[0]), argv[1:]


def is_left_out() -> bool:
    """Return whether this process is a checker that the run skips, or would install what nobody allowed."""
    program, arguments = program_and_arguments()
    if program in ORDERS["skipped"]:
        return True
    if program.startswith("pip") and any(word in _PIP_WRITES for word in arguments):
        # An environment that the command made in the copy is its own. Any other is the user's.
        is_own = os.path.realpath(sys.prefix).startswith(os.path.realpath(ORDERS["copy"]) + os.sep)
        return not (ORDERS["may_install"] and is_own)
    return program in ("venv", "virtualenv") and not ORDERS["may_install"]


def start() -> None:
    if is_inside_a_test():
        return
    if is_left_out():
        os._exit(0)
    hook = AfterImport({"_pytest.config": observe_pytest, "unittest.runner": observe_unittest})
    sys.meta_path.insert(0, hook)
