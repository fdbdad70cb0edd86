"""Compares implementations of one spec on generated inputs, or times them. Each runs in a process of its own.

It runs in the project's interpreter. The copy holds the code; every other version is the copy with some files replaced.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
import importlib
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from typing import Any

from depone_errand import ORDER, say, settled, shape, told

PATIENCE, ROUNDS = 3, 7


class Differs(Exception):
    pass


class Late(BaseException):
    pass


def canonical(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(repr(canonical(part)) for part in value)
    return [canonical(part) for part in value] if isinstance(value, tuple) else value


def serve() -> None:
    """The side of one version: a line of JSON in, a line of JSON out."""
    orders, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    names: dict[str, Any] = {}
    try:
        for name, source in json.loads(orders.readline()).items():
            module, _, own = source.partition(":")
            found = getattr(importlib.import_module(module), own or name, None)
            names[name] = importlib.import_module(f"{module}.{own or name}") if found is None else found
        print(json.dumps(["", ""]), file=answers)
    except BaseException as error:
        print(json.dumps(["", told(error)]), file=answers)
    for line in orders:
        when, given, times = json.loads(line)
        try:
            code, values = compile(f"({when}\n)", "spec", "eval"), {k: ast.literal_eval(v) for k, v in given.items()}
            for _ in range(times):
                result = settled(eval(code, {**names, **values}))
            key, words = repr(canonical(shape((result, values)))), f"returns {result!r}"
        except (Exception, SystemExit) as error:
            key, words = type(error).__name__, f"raises {told(error)}"
        print(json.dumps([hashlib.sha256(ascii(key).encode()).hexdigest(), words[:300]]), file=answers)


class Version:
    """It starts when it is first asked, and again after a crash or a hang."""

    def __init__(self, name: str) -> None:
        self.name, self.process, self.root = name, None, ORDER["copy"]
        if name:
            self.root = os.path.join(ORDER["out"], "versions", name)
            shutil.copytree(ORDER["copy"], self.root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            files = os.path.join(ORDER["out"], "given", name)
            if os.path.isdir(files):
                shutil.copytree(files, self.root, dirs_exist_ok=True)

    process: Any

    def start(self) -> str:
        """Why it cannot be loaded, if it cannot."""
        env = dict(os.environ, DEPONE_COPY=self.root, DEPONE_FOREIGN=os.environ["DEPONE_FOREIGN"] * (not self.name))
        env["PYTHONPATH"] = env["PYTHONPATH"].replace(ORDER["copy"], self.root)
        folder = os.path.join(self.root, os.path.relpath(os.getcwd(), ORDER["copy"]))
        command = [sys.executable, "-m", "depone_compare"]
        self.process = subprocess.Popen(command, cwd=folder, env=env, stdin=-1, stdout=-1, text=True, bufsize=1)
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=listen, args=(self.process.stdout, self.lines), daemon=True).start()
        return self.send(ORDER["imports"], 60)[1]

    def ask(self, when: str, given: dict[str, str], times: int = 1, seconds: float = PATIENCE) -> list[str]:
        """What to compare of its answer, and the answer in words."""
        trouble = self.start() if self.process is None else ""
        if trouble:
            self.process = None
            raise ImportError(f"{self.name or 'the code'} cannot be loaded: {trouble}")
        return self.send([when, given, times], seconds)

    def send(self, order: Any, seconds: float) -> list[str]:
        try:
            print(json.dumps(order), file=self.process.stdin)
            return list(json.loads(self.lines.get(timeout=seconds)))
        except (queue.Empty, OSError, ValueError) as error:
            self.process.kill()
            self.process = None
            return ["slow", f"takes over {seconds} s"] if isinstance(error, queue.Empty) else ["crash", "crashes"]


def listen(stream: Any, lines: queue.Queue[str]) -> None:
    for line in stream:
        lines.put(line)
    lines.put("")


class Strategies:
    """Hypothesis's own, with text and numbers also made from the constants in the code and the spec."""

    def __init__(self) -> None:
        from hypothesis import strategies

        self.st, found = strategies, [" ", "  ", "-", "_", "a", "B", "0", "é", *ORDER["seeds"]]
        self.pieces = [one for one in found if isinstance(one, str)]
        self.numbers = [0, *(one + step for one in found if isinstance(one, int) for step in (-1, 0, 1))]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.st, name)

    def text(self, min_size: int = 0, max_size: int = 10_000, **options: Any) -> Any:
        st, plain = self.st, self.st.text(min_size=min_size, max_size=max_size, **options)
        piece = st.sampled_from(self.pieces)
        sizes = st.sampled_from([size for size in self.numbers if 0 <= size <= 1000])
        made = st.lists(piece, max_size=6).map("".join) | st.builds(lambda one, size: (one * size)[:size], piece, sizes)
        fitting = made.filter(lambda text: min_size <= len(text) <= max_size)
        return (
            plain
            if options
            else plain | st.text(st.characters(max_codepoint=126), min_size=min_size, max_size=max_size) | fitting
        )

    def integers(self, min_value: int | None = None, max_value: int | None = None) -> Any:
        low, high = -1e99 if min_value is None else min_value, 1e99 if max_value is None else max_value
        near = [number for number in self.numbers if low <= number <= high]
        return self.st.integers(min_value, max_value) | (self.st.sampled_from(near) if near else self.st.nothing())


class Search:
    def __init__(self) -> None:
        names = {"", ORDER["reference"], *ORDER["before"], *(name for one in ORDER["generations"] for name in one)}
        self.versions = {name: Version(name) for name in names}
        self.inputs, self.found = 0, {}

    found: dict[bool, dict[str, Any]]

    def look(self, when: str, given: dict[str, str], hard: bool, pinned: bool = False) -> None:
        """Raises for a difference in the hard zone or, without `hard`, for any that is new."""
        code, reference = (self.versions[name].ask(when, given) for name in ("", ORDER["reference"]))
        if reference[0] == "slow":
            return
        self.inputs += hard or not ORDER["generations"]
        if code[0] == reference[0]:
            return
        if self.versions[ORDER["reference"]].ask(when, given)[0] != reference[0]:
            raise ValueError(f"{when} answers the same input in different ways")
        if hard and not (pinned or any(self.agree(names, when, given) for names in ORDER["generations"])):
            return
        if not hard and any(self.agree(["", name], when, given) for name in ORDER["before"]):
            return
        self.found[hard] = {"when": when, "given": given, "code": code[1], "reference": reference[1], "hard": hard}
        say(difference=self.found[hard], inputs=self.inputs)
        raise Differs

    def agree(self, names: list[str], when: str, given: dict[str, str]) -> bool:
        try:
            return len({self.versions[name].ask(when, given)[0] for name in names}) == 1
        except ImportError:
            return False

    def through(self, call: dict[str, Any], hard: bool, seconds: float) -> None:
        import hypothesis as h

        made, until = Strategies(), time.monotonic() + seconds
        drawn = made.fixed_dictionaries({name: eval(text, {"_st": made}) for name, text in call["forall"].items()})
        quiet = {"database": None, "deadline": None, "suppress_health_check": list(h.HealthCheck)}

        @h.settings(max_examples=ORDER["examples"], derandomize=True, report_multiple_bugs=False, **quiet)  # type: ignore[arg-type]
        @h.given(drawn)
        def same(values: dict[str, Any]) -> None:
            if time.monotonic() > until:
                raise Late
            given = {name: repr(value) for name, value in values.items()}
            if call["assume"]:
                h.assume(self.versions[ORDER["reference"]].ask(f"bool(({call['assume']}))", given)[1] == "returns True")
            self.look(call["when"], given, hard)

        with contextlib.suppress(Late, Differs, h.errors.Unsatisfiable, h.errors.Flaky):
            same()

    def run(self) -> None:
        for hard in (True, False) if ORDER["generations"] else (False,):
            with contextlib.suppress(Differs):
                for when, given in ORDER["samples"]:
                    self.look(when, given, hard, pinned=True)
            for call in ORDER["calls"]:
                if not self.found:
                    self.through(call, hard, ORDER["seconds"] / 2 / len(ORDER["calls"]))
            if self.found:
                break
        say(inputs=self.inputs)

    def race(self, when: str, given: dict[str, str]) -> None:
        """Rounds in turn, timed from outside, so that neither version's word is taken."""
        pair = [self.versions[name] for name in ("", ORDER["reference"])]

        def timed(version: Version, times: int) -> float:
            began = time.perf_counter()
            version.ask(when, given, times, 20)
            return time.perf_counter() - began

        first, second = (version.ask(when, given, 1, 20) for version in pair)
        if first[0] == second[0] and first[1].startswith("returns"):
            times = 1
            while max(timed(version, times) for version in pair) < 0.03:
                times *= 4
            rounds = [[timed(version, times) / times for version in pair] for _ in range(ROUNDS)]
            say(seconds=[[one[side] for one in rounds] for side in (0, 1)])


def run() -> None:
    if "reference" not in ORDER:
        code = Version("")
        say(answers=[code.ask(when, given) for when, given in ORDER["samples"]])
        return
    search = Search()
    search.run()
    if ORDER["benchmark"] and not search.found:
        search.race(*ORDER["benchmark"])


if __name__ == "__main__":
    serve()
