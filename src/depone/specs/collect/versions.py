"""Calls a spec's expressions in several versions of the code, with the processes that compare behaviour."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from depone.behaviour.collect import caller
from depone.behaviour.collect.caller import Caller
from depone.behaviour.rules.answers import Answer
from depone.core.runs import Problem
from depone.languages.calling import dialect_of
from depone.languages.recipes import Call
from depone.languages.routines import Constant, Encoded
from depone.languages.suites import Suite
from depone.system.git import trees
from depone.system.git.repository import Entry
from depone.testrun.collect.executor import SuiteExecutor

# The bytes of some files, by path.
Files = Mapping[str, bytes]

_MODULE = "depone_spec_calls"
# No test is run. The suite only serves to find the project's Python.
_SUITE = Suite("", "python", (Call("unittest"),))
_MARKS_IN_A_FILE = 1_000_000
_LOADING_REMEDY = "Check the spec's imports, and that the project's environment can import them."


class CannotCompare(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@dataclass(frozen=True)
class Expression:
    """An expression of a spec, and the names of its values. If it `is_repeated`, a count comes before those."""

    text: str
    names: tuple[str, ...]
    is_repeated: bool = False

    def as_function(self, name: str) -> str:
        names = ", ".join(self.names)
        if not self.is_repeated:
            return f"def {name}({names}):\n    return ({self.text}\n)\n"
        return f"def {name}(_times, {names}):\n    for _ in _range(_times):\n        _use(({self.text}\n))\n"


# A spec cannot declare a name that begins with an underscore, so it hides none of these.
_HEAD = """import depone_steps as __depone__
from builtins import range as _range
from itertools import islice as _islice
def _use(result):
    return list(_islice(result, 1000)) if hasattr(result, "__next__") else result
"""


class Version:
    """A tree with some of its files replaced. Its copy and its process are made when it is first asked.

    If it `is_marked`, its answers tell which statements of those files ran.
    """

    def __init__(self, versions: "Versions", name: str, files: Files, *, is_marked: bool, is_timed: bool) -> None:
        self._versions = versions
        self._name = name
        self._files = dict(files)
        self._is_timed = is_timed
        self._caller: Caller | None = None
        self.constants: list[Constant] = []
        self.has_functions = False
        if is_marked:
            self._mark()

    def _mark(self) -> None:
        for number, (path, data) in enumerate(self._files.items()):
            listing = None
            if path.endswith(".py"):
                with suppress(UnicodeDecodeError):
                    listing = dialect_of("python").read(path, data.decode("utf-8-sig"), number * _MARKS_IN_A_FILE)
            if listing is None:
                continue
            self._files[path] = listing.marked.encode()
            steps = [step for routine in listing.routines for step in routine.steps]
            self.has_functions |= bool(steps)
            for constants in (*(step.constants for step in steps), *(outer.constants for outer in listing.outer)):
                self.constants += constants

    def ask(self, expression: Expression, calls: Sequence[Encoded]) -> list[Answer]:
        """Return the answers to some calls, up to one that ends the process. Raises CannotCompare."""
        if self._caller is None:
            self._caller = self._versions.start(self._files, is_timed=self._is_timed)
        address = self._versions.addresses[expression]
        self._caller.send({"path": f"{_MODULE}.py", "module": _MODULE, "address": address, "style": "function"}, calls)
        loaded, answers = self._caller.receive(len(calls))
        if "problem" in loaded:
            detail = f"It could not be run: {self._name} cannot be loaded: {loaded['problem']}."
            raise CannotCompare(Problem(kind="unavailable", detail=detail, remedy=_LOADING_REMEDY))
        return answers


class Versions:
    """Makes the versions of one tree. Each gets a module with a function for each of the expressions."""

    def __init__(
        self,
        executor: SuiteExecutor,
        tree: str,
        imports: Mapping[str, str],
        expressions: Sequence[Expression],
        running: ExitStack,
    ) -> None:
        self._executor = executor
        self._tree = tree
        self._running = running
        self.addresses = {expression: f"_call_{index}" for index, expression in enumerate(expressions)}
        self._module = _HEAD
        for name, source in imports.items():
            module, _, attribute = source.partition(":")
            self._module += f"from {module} import {attribute or name} as {name}\n"
        for expression, address in self.addresses.items():
            self._module += expression.as_function(address)

    def with_files(self, name: str, files: Files, *, is_marked: bool = False, is_timed: bool = False) -> Version:
        return Version(self, name, files, is_marked=is_marked, is_timed=is_timed)

    def start(self, files: Files, *, is_timed: bool) -> Caller:
        """Return a caller in a new copy of the tree with some other files. Raises CannotCompare."""
        repo = self._executor.repo
        tools = self._executor.toolchain(_SUITE, self._tree)
        if isinstance(tools, Problem):
            raise CannotCompare(tools)
        contents = {**files, f"{_MODULE}.py": self._module.encode()}
        entries = [Entry(path.encode(), "100644", trees.store(repo, data)) for path, data in contents.items()]
        tree = trees.mix(repo, self._tree, (), entries)
        executor = self._running.enter_context(self._executor.twin())
        return self._running.enter_context(caller.in_a_copy(executor, _SUITE, tools, tree, (), is_timed=is_timed))


@contextmanager
def of_tree(
    executor: SuiteExecutor, tree: str, imports: Mapping[str, str], expressions: Sequence[Expression]
) -> Iterator[Versions]:
    """Yield the maker of a tree's versions, and end their processes afterwards. Raises CannotCompare."""
    if caller.OBSTACLE:
        raise CannotCompare(Problem(kind="unavailable", detail=caller.OBSTACLE, remedy="Run this on Linux or macOS."))
    with ExitStack() as running:
        yield Versions(executor, tree, imports, expressions, running)
