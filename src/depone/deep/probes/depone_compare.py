"""Compares implementations of one spec on generated inputs, or times them. Each runs in a process of its own.

It runs in the project's interpreter. The copy holds the code; every other version is the copy with some files replaced.
A call is an expression, `when`, and the values of its names as Python literals, `given`. A difference is hard if it is
on one of the spec's examples, or where the implementations of some frozen generation all agree.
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
from typing import Any, NamedTuple

from depone_engine import ORDER, report, settled, shape, told

# The name of the version that is the copy itself.
CODE = ""

LOAD_SECONDS = 60
CALL_SECONDS = 3
BENCHMARK_CALL_SECONDS = 20
BENCHMARK_ROUNDS = 7
SHORTEST_ROUND_SECONDS = 0.03


class Differs(Exception):
    """The search has found a difference, and noted it."""


class Late(BaseException):
    """The search has used up its time. It is no `Exception`, so that Hypothesis lets it through."""


class Reply(NamedTuple):
    """A version's answer: a key to compare, and the answer in words."""

    key: str
    words: str


def serve() -> None:
    """Be one version's process: import the names on the first line of input, then answer each line with a line."""
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    # The code under test must neither read the requests nor print among the replies.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    names: dict[str, Any] = {}
    trouble = ""
    try:
        for name, source in json.loads(requests.readline()).items():
            names[name] = import_name(name, source)
    except BaseException as error:
        trouble = told(error)
    print(json.dumps(Reply("", trouble)), file=replies)
    for line in requests:
        when, given, times = json.loads(line)
        print(json.dumps(evaluate(when, given, times, names)), file=replies)


def import_name(name: str, source: str) -> Any:
    """Return what a spec imports as `name` from `module` or `module:attribute`. It may be a submodule."""
    module, _, attribute = source.partition(":")
    attribute = attribute or name
    found = getattr(importlib.import_module(module), attribute, None)
    if found is None:
        return importlib.import_module(f"{module}.{attribute}")
    return found


def evaluate(when: str, given: dict[str, str], times: int, names: dict[str, Any]) -> Reply:
    """Make a call some times. The key covers the last result and what became of the values, or the exception's type."""
    try:
        code = compile(f"({when}\n)", "spec", "eval")
        values = {name: ast.literal_eval(text) for name, text in given.items()}
        for _ in range(times):
            result = settled(eval(code, {**names, **values}))
        compared = repr(canonical(shape((result, values))))
        words = f"returns {result!r}"
    except (Exception, SystemExit) as error:
        compared = type(error).__name__
        words = f"raises {told(error)}"
    return Reply(hashlib.sha256(ascii(compared).encode()).hexdigest(), words[:300])


def canonical(value: Any) -> Any:
    """Return a shape with its sets in order, so that its `repr` is the same in every process."""
    if isinstance(value, frozenset):
        return sorted(repr(canonical(part)) for part in value)
    if isinstance(value, tuple):
        return [canonical(part) for part in value]
    return value


class Version:
    """One implementation. Its process starts when it is first asked, and again after a crash or a hang."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.process: Any = None
        self.root = ORDER["copy"]
        if name != CODE:
            self.root = os.path.join(ORDER["out"], "versions", name)
            shutil.copytree(ORDER["copy"], self.root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            own_files = os.path.join(ORDER["out"], "given", name)
            if os.path.isdir(own_files):
                shutil.copytree(own_files, self.root, dirs_exist_ok=True)

    def ask(self, when: str, given: dict[str, str], times: int = 1, seconds: float = CALL_SECONDS) -> Reply:
        """Return this version's answer to a call. Raises ImportError if it cannot be loaded."""
        if self.process is None:
            self._start()
        return self._send([when, given, times], seconds)

    def _start(self) -> None:
        env = dict(os.environ, DEPONE_COPY=self.root)
        if self.name != CODE:
            env["DEPONE_FOREIGN"] = ""  # Only the code itself is watched for imports from another checkout.
        env["PYTHONPATH"] = env["PYTHONPATH"].replace(ORDER["copy"], self.root)
        folder = os.path.join(self.root, os.path.relpath(os.getcwd(), ORDER["copy"]))
        command = [sys.executable, "-m", "depone_compare"]
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        # A thread reads the replies, since a queue can be waited for with a time limit on every system.
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=read_lines, args=(self.process.stdout, self.lines), daemon=True).start()
        trouble = self._send(ORDER["imports"], LOAD_SECONDS).words
        if trouble:
            self.process = None
            raise ImportError(f"{self.name or 'the code'} cannot be loaded: {trouble}")

    def _send(self, request: Any, seconds: float) -> Reply:
        """Return the reply to a request. A hang or a crash is a reply too, and ends the process."""
        try:
            print(json.dumps(request), file=self.process.stdin)
            key, words = json.loads(self.lines.get(timeout=seconds))
            return Reply(key, words)
        except queue.Empty:
            failure = Reply("slow", f"takes over {seconds} s")
        except (OSError, ValueError):
            failure = Reply("crash", "crashes")
        self.process.kill()
        self.process = None
        return failure


def read_lines(stream: Any, lines: queue.Queue[str]) -> None:
    """Put each line of a stream in a queue, and an empty text at its end."""
    for line in stream:
        lines.put(line)
    lines.put("")


class Strategies:
    """Hypothesis's strategies, with text and numbers also made from the constants in the code and the spec."""

    def __init__(self) -> None:
        from hypothesis import strategies

        self.st = strategies
        self.pieces = [" ", "  ", "-", "_", "a", "B", "0", "é"]
        self.numbers = [0]
        for constant in ORDER["seeds"]:
            if isinstance(constant, str):
                self.pieces.append(constant)
            elif isinstance(constant, int):
                self.numbers += [constant + step for step in (-1, 0, 1)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.st, name)

    def text(self, min_size: int = 0, max_size: int = 10_000, **options: Any) -> Any:
        """Return a strategy for any text, ASCII text, and text of known pieces and lengths."""
        st = self.st
        any_text = st.text(min_size=min_size, max_size=max_size, **options)
        if options:
            return any_text  # The spec has chosen the alphabet.
        ascii_text = st.text(st.characters(max_codepoint=126), min_size=min_size, max_size=max_size)
        pieces = st.sampled_from(self.pieces)
        sizes = st.sampled_from([size for size in self.numbers if 0 <= size <= 1000])
        joined = st.lists(pieces, max_size=6).map("".join)
        repeated = st.builds(lambda one, size: (one * size)[:size], pieces, sizes)
        from_constants = (joined | repeated).filter(lambda text: min_size <= len(text) <= max_size)
        return any_text | ascii_text | from_constants

    def integers(self, min_value: int | None = None, max_value: int | None = None) -> Any:
        """Return a strategy for any integer in the bounds, and for those next to the constants."""
        low = -1e99 if min_value is None else min_value
        high = 1e99 if max_value is None else max_value
        near = [number for number in self.numbers if low <= number <= high]
        near_constants: Any = self.st.nothing()
        if near:
            near_constants = self.st.sampled_from(near)
        return self.st.integers(min_value, max_value) | near_constants


class Search:
    """The search for an input on which the code and the reference differ."""

    def __init__(self) -> None:
        names = {CODE, ORDER["reference"], *ORDER["before"]}
        for generation in ORDER["generations"]:
            names.update(generation)
        self.versions = {name: Version(name) for name in names}
        self.code = self.versions[CODE]
        self.reference = self.versions[ORDER["reference"]]
        self.inputs = 0
        self.has_found_difference = False

    def run(self) -> None:
        """Report the first difference. Hard ones are looked for first, if there are generations to define them."""
        if ORDER["generations"]:
            self.try_all(hard=True)
        if not self.has_found_difference:
            self.try_all(hard=False)
        report(inputs=self.inputs)

    def try_all(self, hard: bool) -> None:
        """Try the spec's examples, and then generated inputs for each of its calls."""
        with contextlib.suppress(Differs):
            for when, given in ORDER["samples"]:
                self.look(when, given, hard, pinned=True)
        for call in ORDER["calls"]:
            if not self.has_found_difference:
                self.try_generated(call, hard, ORDER["seconds"] / 2 / len(ORDER["calls"]))

    def look(self, when: str, given: dict[str, str], hard: bool, pinned: bool = False) -> None:
        """Try one input. Raises Differs for a hard difference or, without `hard`, for any that is new.

        `pinned` marks one of the spec's examples. Raises ValueError if the reference's answer changes.
        """
        code = self.code.ask(when, given)
        reference = self.reference.ask(when, given)
        if reference.key == "slow":
            return
        # A second pass meets the same inputs again, so only the first counts them.
        if hard or not ORDER["generations"]:
            self.inputs += 1
        if code.key == reference.key:
            return
        if self.reference.ask(when, given).key != reference.key:
            raise ValueError(f"{when} answers the same input in different ways")
        if hard and not pinned and not self.some_generation_agrees(when, given):
            return
        if not hard and self.answered_so_before(when, given):
            return
        self.has_found_difference = True
        difference = {"when": when, "given": given, "code": code.words, "reference": reference.words, "hard": hard}
        report(difference=difference, inputs=self.inputs)
        raise Differs

    def some_generation_agrees(self, when: str, given: dict[str, str]) -> bool:
        return any(self.agree(generation, when, given) for generation in ORDER["generations"])

    def answered_so_before(self, when: str, given: dict[str, str]) -> bool:
        return any(self.agree([CODE, earlier], when, given) for earlier in ORDER["before"])

    def agree(self, names: list[str], when: str, given: dict[str, str]) -> bool:
        """Return whether the named versions can all be loaded, and give the same answer."""
        try:
            keys = {self.versions[name].ask(when, given).key for name in names}
        except ImportError:
            return False
        return len(keys) == 1

    def try_generated(self, call: dict[str, Any], hard: bool, seconds: float) -> None:
        """Try generated inputs for one call of the spec, until one shows a difference or time ends."""
        import hypothesis as h

        strategies = Strategies()
        until = time.monotonic() + seconds
        by_name = {name: eval(text, {"_st": strategies}) for name, text in call["forall"].items()}
        drawn = strategies.fixed_dictionaries(by_name)
        quiet: dict[str, Any] = {"database": None, "deadline": None, "suppress_health_check": list(h.HealthCheck)}

        # Hypothesis takes its seed from this function's text, so an edit of it changes the inputs.
        @h.settings(max_examples=ORDER["examples"], derandomize=True, report_multiple_bugs=False, **quiet)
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

    def time_both(self, when: str, given: dict[str, str]) -> None:
        """Report the seconds that a call takes in each round, for the code and for the reference, if they agree on it.

        The versions take turns and are timed from outside, so that neither one's word is taken.
        """
        code = self.code.ask(when, given, 1, BENCHMARK_CALL_SECONDS)
        reference = self.reference.ask(when, given, 1, BENCHMARK_CALL_SECONDS)
        if code.key != reference.key or not code.words.startswith("returns"):
            return

        def seconds_for(version: Version, times: int) -> float:
            began = time.perf_counter()
            version.ask(when, given, times, BENCHMARK_CALL_SECONDS)
            return time.perf_counter() - began

        # A quick call is repeated, until a round is long enough to measure.
        times = 1
        while max(seconds_for(self.code, times), seconds_for(self.reference, times)) < SHORTEST_ROUND_SECONDS:
            times *= 4
        code_seconds = []
        reference_seconds = []
        for _ in range(BENCHMARK_ROUNDS):
            code_seconds.append(seconds_for(self.code, times) / times)
            reference_seconds.append(seconds_for(self.reference, times) / times)
        report(seconds=[code_seconds, reference_seconds])


def run() -> None:
    """Compare the code with the reference or, if the order names none, report the code's answers to the samples."""
    if "reference" not in ORDER:
        code = Version(CODE)
        report(answers=[code.ask(when, given) for when, given in ORDER["samples"]])
        return
    search = Search()
    search.run()
    if ORDER["benchmark"] and not search.has_found_difference:
        when, given = ORDER["benchmark"]
        search.time_both(when, given)


if __name__ == "__main__":
    serve()
