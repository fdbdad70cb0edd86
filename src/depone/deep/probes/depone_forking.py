"""Tries many mutants in one process of a test runner: the tests are loaded once, and each run is a fork.

A fork gets the mutant's code put into the functions that are loaded, and the mutated file on disk. Only mutants of
lines that no import runs are sent here, so that is the state which a fresh process would have reached. A mutant that
is not settled beyond doubt gets no answer, and Depone runs it in a fresh process.

It runs in the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import gc
import inspect
import itertools
import json
import os
import select
import signal
import sys
import time
import unittest
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # A test's file and name.
    Key = tuple[str, str]
    # Takes a test and its outcome: passed, skipped, failed or hit_limit.
    Tell = Callable[[Key, str], None]
    # Runs tests in the given order, and tells the outcome of each. The flag says to go on after a failure.
    RunTests = Callable[[Sequence[Key], Tell, bool], None]

# The place in the order of a test that has not run yet.
_UNTIMED_SECONDS = 0.05
_KILLERS_TRIED_FIRST = 5


class Mutation:
    """One file's new text, and the new code of each loaded function that it changes."""

    def __init__(self, file: SourceFile, text: str, swaps: list[tuple[FunctionType, CodeType]]) -> None:
        self.file = file
        self.text = text
        self.swaps = swaps


class SourceFile:
    """A file to mutate, with the functions that have been made from it."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.code = self.compiled(text)
        self.functions: list[FunctionType] = []
        self._stamps = itertools.count(int(time.time()) + 1)

    def compiled(self, text: str) -> CodeType:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(text, self.path, "exec", dont_inherit=True)

    def write(self, text: str) -> None:
        with open(self.path, "wb") as file:
            file.write(text.encode())
        # Python takes cached bytecode for current if the file has the same size and the same second.
        stamp = next(self._stamps)
        os.utime(self.path, (stamp, stamp))

    def mutation(self, text: str) -> Mutation | None:
        """Return what makes a fork run this text, or None if changing the code of functions is not enough."""
        try:
            changed = dict(changed_code(self.code, self.compiled(text)))
        except (SyntaxError, ValueError, RecursionError):
            return None
        swaps = [(function, changed[function.__code__]) for function in self.functions if function.__code__ in changed]
        if self.functions and not swaps:
            # Something has rewritten the function, as a type checker's import hook does.
            return None
        return Mutation(self, text, swaps)


def changed_code(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    """Yield the old and the new code of each function that differs. Raises ValueError if anything else does."""
    if old == new:
        return
    old_parts = _inner_code(old)
    new_parts = _inner_code(new)
    is_function = bool(old.co_flags & inspect.CO_NEWLOCALS)
    if len(old_parts) != len(new_parts) or (old.co_flags, old.co_freevars) != (new.co_flags, new.co_freevars):
        raise ValueError("The mutant has other functions.")
    if is_function:
        yield old, new
    elif _own_instructions(old) != _own_instructions(new):
        raise ValueError("The mutant changes what an import does.")
    for old_part, new_part in zip(old_parts, new_parts):
        yield from changed_code(old_part, new_part)


def _inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _own_instructions(code: CodeType) -> tuple[Any, ...]:
    constants = [repr(constant) for constant in code.co_consts if not isinstance(constant, CodeType)]
    return code.co_code, code.co_names, constants


class Server:
    """Settles the mutants of an order. `loaded` are the tests that the runner has collected, in its own order."""

    def __init__(self, loaded: Iterable[Key], run_tests: RunTests) -> None:
        with open(os.environ.pop("DEPONE_MUTANTS"), encoding="utf-8") as file:
            self._order = json.load(file)
        self._places = {key: place for place, key in enumerate(loaded)}
        self._run_tests = run_tests
        self._seconds: dict[Key, float] = {}
        self._killers: list[Key] = []
        self._repeatable: set[Key] = set()
        self._files = {}
        for path, text in self._order["sources"].items():
            self._files[path] = SourceFile(os.path.join(self._order["copy"], *path.split("/")), text)

    def serve(self) -> None:
        """Write a line of JSON for each mutant that is settled, until all are tried or the time is up."""
        self._find_functions()
        for mutant in self._order["mutants"]:
            file = self._files[mutant["path"]]
            mutation = file.mutation(file.text[: mutant["start"]] + mutant["text"] + file.text[mutant["end"] :])
            tests = self._best_first((path, name) for path, name in self._order["tests"][mutant["tests"]])
            if mutation is None or not tests:
                continue
            try:
                fate, killers = self._settle(mutation, tests)
            except TimeoutError:
                return
            with open(self._order["answers"], "a", encoding="utf-8") as answers:
                answers.write(json.dumps({"number": mutant["number"], "fate": fate, "killers": killers}) + "\n")

    def _find_functions(self) -> None:
        by_path = {os.path.realpath(file.path): file for file in self._files.values()}
        real_paths: dict[str, str] = {}
        gc.unfreeze()  # Frozen objects are not listed.
        for thing in gc.get_objects():
            if type(thing) is not FunctionType:
                continue
            name = thing.__code__.co_filename
            if name not in real_paths:
                real_paths[name] = os.path.realpath(name)
            if real_paths[name] in by_path:
                by_path[real_paths[name]].functions.append(thing)
        # A fork that searched these for garbage would have to copy their memory.
        gc.freeze()

    def _best_first(self, tests: Iterable[Key]) -> list[Key]:
        """Return those of some tests that are loaded: the latest killers, and then the quickest."""
        wanted = self._places.keys() & tests
        first = [key for key in self._killers[:_KILLERS_TRIED_FIRST] if key in wanted]

        def cost(key: Key) -> tuple[float, bool, int]:
            is_old = key[0] not in self._order["changedTests"]
            return self._seconds.get(key, _UNTIMED_SECONDS), is_old, self._places[key]

        # The tests of a class stay together, or what they share would be set up again for each.
        groups: dict[Key, list[Key]] = {}
        for key in sorted(wanted.difference(first), key=cost):
            classes = key[1].partition("[")[0].rpartition("::")[0]
            groups.setdefault((key[0], classes), []).append(key)
        return first + [key for group in groups.values() for key in group]

    def _settle(self, mutation: Mutation, tests: list[Key]) -> tuple[str, list[Key]]:
        """Return a mutant's fate, and the tests that kill it. The fate is `doubtful` if the runs disagree."""
        outcomes = self._fork(tests, mutation)
        suspects = _with_outcome(outcomes, "failed") or _with_outcome(outcomes, "hit_limit")
        if not suspects:
            is_green = len(outcomes) == len(tests) and "passed" in outcomes.values()
            return ("survived" if is_green else "doubtful"), []

        # The failure could come from the order, from chance, or from what an earlier run left on the disk. So the
        # same tests have to pass by themselves without the mutant, and then fail again with it.
        if not self._passes_unmutated(suspects):
            return "doubtful", []
        has_failed = "failed" in outcomes.values()
        if not has_failed and max(self._seconds[key] for key in suspects) < self._order["grace"] / 10:
            return "timed_out", []
        again = self._fork(suspects, mutation)
        killers = _with_outcome(again, "failed")
        if killers:
            self._killers = killers + [key for key in self._killers if key not in killers]
            return "killed", killers
        if _with_outcome(again, "hit_limit"):
            return "timed_out", []
        if has_failed:
            return "doubtful", []
        # The test is only slow, which nobody knew before its control.
        remaining = [key for key in tests if key not in outcomes]
        if not remaining:
            return "survived", []
        return self._settle(mutation, remaining)

    def _passes_unmutated(self, tests: list[Key]) -> bool:
        """Run a control. A test has to pass twice at first, since one that trips over its own traces proves nothing."""
        rounds = 1 if self._repeatable.issuperset(tests) else 2
        for _ in range(rounds):
            if _with_outcome(self._fork(tests, None), "passed") != tests:
                return False
        self._repeatable.update(tests)
        return True

    def _fork(self, tests: list[Key], mutation: Mutation | None) -> dict[Key, str]:
        """Run tests in a fork, and return the outcome of those that ran. Raises TimeoutError at the deadline."""
        if mutation:
            mutation.file.write(mutation.text)
        reader, writer = os.pipe()
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            self._be_the_fork(tests, mutation, writer)
        os.close(writer)
        try:
            return self._listen(tests, reader, is_control=mutation is None)
        finally:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(OSError):
                    kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            os.close(reader)
            if mutation:
                mutation.file.write(mutation.file.text)

    def _be_the_fork(self, tests: list[Key], mutation: Mutation | None, writer: int) -> None:
        """Run the tests, write a line for each and an empty one at the end, and exit."""
        numbers = {key: number for number, key in enumerate(tests)}
        # A test may replace these in the module `os`.
        write, leave = os.write, os._exit

        def tell(key: Key, outcome: str) -> None:
            write(writer, f"{numbers[key]} {outcome}\n".encode())

        try:
            # What the tests leave running is then killed with the fork.
            os.setpgid(0, 0)
            for function, code in mutation.swaps if mutation else ():
                function.__code__ = code
            self._run_tests(tests, tell, self._order["everyTest"])
            write(writer, b"\n")
        finally:
            leave(0)

    def _listen(self, tests: list[Key], reader: int, is_control: bool) -> dict[Key, str]:
        """Return the outcomes that a fork tells. The test in which it dies has failed."""
        outcomes: dict[Key, str] = {}
        running = 0
        started = time.monotonic()
        unread = b""
        while True:
            test = tests[min(running, len(tests) - 1)]
            seconds = self._order["deadline"] - time.time()
            limit = 3 * self._seconds.get(test, 0) + self._order["grace"]
            if not is_control and limit < seconds:
                if not select.select([reader], [], [], limit)[0]:
                    return {test: "hit_limit", **outcomes}
            elif seconds <= 0 or not select.select([reader], [], [], seconds)[0]:
                raise TimeoutError
            chunk = os.read(reader, 65536)
            if not chunk:
                return {test: "failed", **outcomes}
            *lines, unread = (unread + chunk).split(b"\n")
            for line in lines:
                if not line:
                    return outcomes
                number, outcome = line.decode().split()
                key = tests[int(number)]
                outcomes[key] = outcome
                running = int(number) + 1
                if outcome == "passed":
                    self._seconds[key] = max(self._seconds.get(key, 0), time.monotonic() - started)
                started = time.monotonic()


def _with_outcome(outcomes: dict[Key, str], wanted: str) -> list[Key]:
    return [key for key, outcome in outcomes.items() if outcome == wanted]


def outcome_of_failure(message: str) -> str:
    """Return the outcome of a test that raised. Reaching Depone's own limit on memory is no kill."""
    return "hit_limit" if "MemoryError" in message else "failed"


class _Result(unittest.TestResult):
    """Tells the outcome of each test of unittest as it ends."""

    def __init__(self, keys: dict[int, Key], tell: Tell) -> None:
        super().__init__()
        self._keys = keys
        self._tell = tell

    def startTest(self, test: Any) -> None:
        super().startTest(test)
        for earlier in (self.failures, self.errors, self.unexpectedSuccesses, self.skipped):
            earlier.clear()

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        if not self.wasSuccessful():
            outcome = outcome_of_failure(" ".join(traceback for _, traceback in self.errors))
        elif self.skipped:
            outcome = "skipped"
        else:
            outcome = "passed"
        self._tell(self._keys[id(test)], outcome)


def serve_unittest(cases: dict[Key, Any]) -> None:
    """Settle the order's mutants with the tests that unittest has loaded."""
    keys = {id(case): key for key, case in cases.items()}

    def run_tests(tests: Sequence[Key], tell: Tell, goes_on: bool) -> None:
        result = _Result(keys, tell)
        result.failfast = not goes_on
        unittest.TestSuite([cases[key] for key in tests]).run(result)

    Server(cases, run_tests).serve()
