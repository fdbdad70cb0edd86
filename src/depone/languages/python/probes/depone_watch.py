"""Notes which test runs which line, with coverage.py, in every Python process of a run.

It runs in the project's interpreter. coverage.py is the project's own if it has one, and else Depone's.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
import warnings
from typing import Any

WATCHERS: list[Any] = []
RECORDERS: list[Any] = []
TRACERS: list[Any] = []
TEST = "DEPONE_WATCHED_TEST"


def start(orders: str) -> None:
    with open(orders, encoding="utf-8") as file:
        order = json.load(file)
    sys.path.append(order["engine"])
    try:
        import coverage
    except (ImportError, SyntaxError):  # This Python is too old for it. No report is written, and Depone says so.
        return
    finally:
        sys.path.remove(order["engine"])
    os.environ["COVERAGE_CORE"] = "ctrace"  # The newer core sees each line only once.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        watcher = coverage.Coverage(data_file=None, config_file=False, include=order["patterns"])
        watcher.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer"])
        watcher.start()
    WATCHERS.append(watcher)
    now(os.environ.get(TEST, ""))
    atexit.register(finish, watcher, order)


def now(test: str) -> None:
    """Tell the recorder and coverage.py which test runs. For coverage.py, a process that it starts inherits that."""
    for recorder in RECORDERS:
        recorder.switch_to(test)
    for watcher in WATCHERS:
        os.environ[TEST] = test
        watcher.switch_context(test)


def finish(watcher: Any, order: dict[str, Any]) -> None:
    watcher.stop()
    data = watcher.get_data()
    lines = {path: data.contexts_by_lineno(path) for path in data.measured_files()}
    with open(os.path.join(order["out"], f"lines-{os.getpid()}.json"), "w", encoding="utf-8") as report:
        json.dump(lines, report)
