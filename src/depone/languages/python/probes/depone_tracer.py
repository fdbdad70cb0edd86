"""Notes all that each test depends on, so that a later run can leave out the tests that a change cannot affect.

The orders come from `python/tracing.py`. It runs in the project's interpreter, and uses only the standard library of
Python 3.8.
"""

from __future__ import annotations

import ast
import builtins
import json
import linecache
import os
import re
import sys
from _thread import _count as count_threads
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from time import perf_counter
from types import CodeType, ModuleType
from typing import Any

import depone_marks
import depone_recorder
import depone_watch
from depone_files import Files, Usage
from depone_state import EVERYTHING, State, process_facts

_TEST_FILE = re.compile(r"(.*/)?(test[^/]*|[^/]*_test)\.py")
_TEST_MODULE = re.compile(r"\b(?:test\w*|\w*_test)\b")
_IMPORT = re.compile(rb"(?m)^[ \t]*(?:from|import)\s(?:[\w. \t]*\([^)]*\)|(?:.*\\\r?\n)*.*)")
# These talk to a service from native code, where no event shows it.
_NATIVE_CLIENTS = (
    *("psycopg2", "psycopg", "MySQLdb", "mariadb", "pyodbc", "pymssql", "oracledb", "cx_Oracle"),
    *("grpc", "zmq", "pycurl", "confluent_kafka", "pylibmc", "ldap", "uvloop"),
)
# How many references may be compared for each test, and for each second of tests. Where the project holds more, one
# look at its state is made after several tests, and counts for them all.
_COMPARED_FOR_EACH_TEST = 25_000
_COMPARED_FOR_EACH_SECOND = 3_000_000


class Tracer:
    """The usage on top of `_stack` gets all that happens. At the bottom lies `shared`, which counts for every test."""

    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._files = Files(orders)
        self._code_store = depone_marks.CodeStore(orders["code"])
        self._state = State()
        self.shared = Usage()
        self._usages: dict[tuple[str, str], Usage] = {}
        self._stack = [self.shared]
        self.entered: dict[int, None] = {}
        self._words: dict[int, list[int]] = {}
        self._marked: dict[int, CodeType] = {}
        self._loaded: set[str] = set()
        self._imported: set[str] = set()
        self._imports_under_way = 0
        self._new_modules: list[dict[str, Any]] = []
        self._quiet_threads: set[int] = set()
        self._since_the_last_look: list[Usage] = []
        self._last_look = perf_counter()
        self._has_unowned_changes = True

    # Who is at work

    def usage_of(self, file: str, name: str = "") -> Usage:
        """Return a test's usage. With no name, return the one that counts for every test of a file."""
        if (file, name) not in self._usages:
            self._usages[file, name] = Usage(is_test=bool(name))
        return self._usages[file, name]

    def _hand_over_marks(self) -> None:
        functions = self._stack[-1].functions
        # Another thread may add a mark at any moment.
        while self.entered:
            functions.add(self.entered.popitem()[0])

    @contextmanager
    def working_for(self, usage: Usage) -> Iterator[None]:
        """Count all that happens in a block for one usage."""
        self._hand_over_marks()
        self._stack.append(usage)
        try:
            yield
        finally:
            self._hand_over_marks()
            usage.words.update(map(depone_marks.number_of, self._state.caches_hit()))
            self._stack.pop()

    @contextmanager
    def between_tests(self, usage: Usage) -> Iterator[None]:
        """Count a block for one usage, with what it does to the process. Its other changes count for the next test."""
        if self._has_unowned_changes:
            self._has_unowned_changes = False
            self._look_at_the_state()
            self._files.has_left_changes()
        facts, threads, dice = process_facts(), count_threads(), _state_of_random()
        if self._files.has_open_connections():
            usage.untraceable = "uses the network"
        try:
            with self.working_for(usage):
                yield
        finally:
            if self._files.has_left_changes() or facts != process_facts():
                usage.writes.add(EVERYTHING)
            if count_threads() > threads:
                usage.untraceable = "leaves a thread running"
            if dice is not None and dice != _state_of_random():
                usage.untraceable = "draws random numbers"

    @contextmanager
    def answering_for(self, usage: Usage) -> Iterator[None]:
        """Count a block for a test or a test file, with all that it leaves behind for the others."""
        try:
            with self.between_tests(usage):
                yield
        finally:
            self._since_the_last_look.append(usage)
            allowance = len(self._since_the_last_look) * _COMPARED_FOR_EACH_TEST
            allowance += int((perf_counter() - self._last_look) * _COMPARED_FOR_EACH_SECOND)
            if allowance >= self._state.size:
                self._look_at_the_state()

    def _look_at_the_state(self) -> None:
        self._watch_new_modules()
        names = self._state.changes()
        for usage in self._since_the_last_look:
            usage.writes |= names
        self._since_the_last_look = []
        self._last_look = perf_counter()

    def _watch_new_modules(self) -> None:
        modules, self._new_modules = self._new_modules, []
        self._state.add_modules(modules)

    def watch_value(self, name: str, value: Any) -> None:
        self._state.add_value(name, value)

    def note_doctest(self, usage: Usage, doctest: Any) -> None:
        """A doctest's own code has no marks, so its words are noted here."""
        for example in doctest.examples:
            usage.words.update(depone_marks.words_in(example.source))

    # Events

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Keep this thread's events out of the trace for a block, since they are the tracer's own."""
        thread = get_ident()
        is_nested = thread in self._quiet_threads
        self._quiet_threads.add(thread)
        try:
            yield
        finally:
            if not is_nested:
                self._quiet_threads.discard(thread)

    def listen(self) -> None:
        handlers = {**self._files.handlers, "exec": self._executed}

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                self._handle(handlers[event], event, arguments)

        sys.addaudithook(audit)
        getlines = linecache.getlines

        def getlines_and_note(filename: Any, module_globals: Any = None) -> list[str]:
            if sys._getframe(1).f_globals.get("__name__") == "doctest":
                # It only looks for the lines of docstrings, and an edited docstring makes every test run.
                with self._quietly():
                    return getlines(filename, module_globals)
            # Only the first reader of a source opens its file.
            self._handle(self._asked_for_source, "", (filename,))
            return getlines(filename, module_globals)

        linecache.getlines = getlines_and_note

    def _handle(self, handler: Callable[..., None], event: str, arguments: tuple[Any, ...]) -> None:
        if get_ident() in self._quiet_threads:
            return
        usage = self._stack[-1]
        with self._quietly():
            try:
                handler(usage, event, arguments)
            except Exception:
                # A test may pass anything for a path, or remove its own folder. It must not fail here for that.
                usage.untraceable = "could not be followed"

    def _asked_for_source(self, usage: Usage, _event: str, arguments: tuple[Any, ...]) -> None:
        if isinstance(arguments[0], str) and arguments[0].startswith(self._files.copy):
            self._files.note_read(usage, arguments[0])

    def _executed(self, _usage: Usage, _event: str, arguments: tuple[Any, ...]) -> None:
        """Any test may call the functions of a file that runs without marks, as a script does."""
        code = arguments[0]
        name = getattr(code, "co_filename", "<")
        if name.startswith("<") or not name.endswith(".py") or id(code) in self._marked:
            return
        self._files.note_read(self.shared, self._files.absolute(name))

    # Imports

    def _path_to_mark(self, file: Any) -> str | None:
        """Return a module's path in the tree, or None for any other, as one that a build or a test has written."""
        path = self._files.absolute(file)
        relative: str | None = self._files.in_tree(path)
        if relative is None or self._files.was_made_for_this_run(path) or os.path.realpath(path) != path:
            return None
        return relative

    def marked_code(self, kind: str, file: Any, rewrite: Callable[[ast.Module, bytes], None]) -> CodeType | None:
        """Return a module's code with its marks, or None if it gets none. `rewrite` makes other edits before that."""
        path = self._path_to_mark(file)
        if path is None:
            return None
        with self._quietly():
            source = SourceFileLoader("", str(file)).get_data(str(file))

            def compile_it() -> tuple[CodeType, Any]:
                module = ast.parse(source, str(file))
                rewrite(module, source)
                words = depone_marks.insert_marks(module, path, source)
                return compile(module, str(file), "exec", dont_inherit=True), words

            code: CodeType
            code, words = self._code_store.get(kind, str(file), source, compile_it)
        self._words.update(words)
        return self._noted(code, path, source)

    def code_with_probes(self, loader: SourceFileLoader, recorder: depone_recorder.Recorder) -> CodeType | None:
        """Return the code of a file that the recorder watches, with the marks beside its probes."""
        path = self._path_to_mark(loader.path)
        if path is None:
            unmarked: CodeType | None = recorder.code_of(loader)
            return unmarked

        with self._quietly():
            source = loader.get_data(loader.path)

            def mark(module: ast.Module) -> None:
                self._words.update(depone_marks.insert_marks(module, path, source))

            code = recorder.code_of(loader, mark)
        assert code
        return self._noted(code, path, source)

    def _noted(self, code: CodeType, path: str, source: bytes) -> CodeType:
        self._marked[id(code)] = code
        self._loaded.add(path)
        for statement in _IMPORT.findall(source):
            self._imported.update(_TEST_MODULE.findall(statement.decode("utf-8", "replace")))
        return code

    @contextmanager
    def importing(self, module: ModuleType) -> Iterator[None]:
        """What an import runs lasts, so it counts for every test. A test file's own counts for its tests alone."""
        file = getattr(vars(module).get("__spec__"), "origin", None)
        path = self._files.in_tree(file) if isinstance(file, str) else None
        if path is None:
            yield
            return
        is_test_file = len(self._stack) == 1 and bool(_TEST_FILE.fullmatch(path))
        depth_outside = self._imports_under_way
        try:
            with self.answering_for(self.usage_of(path)) if is_test_file else self.working_for(self.shared):
                self._imports_under_way += not is_test_file
                yield
        finally:
            self._imports_under_way = depth_outside
            self._new_modules.append(vars(module))
            self._has_unowned_changes |= len(self._stack) == 1 and not is_test_file
            if not depth_outside:
                self._watch_new_modules()

    # The runner's side

    def tests_to_leave_out(self) -> set[tuple[str, str]]:
        """Return the tests whose results are known, unless a file that Git does not know of has changed."""
        with self._quietly():
            if any(self._files.stamp(path) != stamp for path, stamp in self._orders["stamps"].items()):
                return set()
        return {(file, name) for file, name in self._orders["reused"]}

    def report(self, left_out: list[Any]) -> None:
        """Write the trace of a runner's call, with the tests that it left out."""
        self._hand_over_marks()
        self._look_at_the_state()
        if self._state.is_too_large:
            self.shared.untraceable = "holds too many objects to watch"
        if any(name in sys.modules for name in _NATIVE_CLIENTS):
            self.shared.untraceable = "loads a native client of a service"
        usages = {("", ""): self.shared, **self._usages}
        entered = set().union(*(usage.functions for usage in usages.values()))
        with self._quietly():
            trace = {
                "loaded": sorted(self._loaded),
                "imported": sorted(self._imported),
                "words": {number: self._words.get(number, ()) for number in entered},
                "usages": [self._described(key, usage) for key, usage in usages.items()],
                "leftOut": left_out,
            }
            name = f"{os.getpid()}-{perf_counter()}.json"
            with open(os.path.join(self._orders["out"], name), "w", encoding="utf-8") as file:
                file.write(json.dumps(trace))

    def _described(self, key: tuple[str, str], usage: Usage) -> dict[str, Any]:
        return {
            "file": key[0],
            "name": key[1],
            "functions": list(usage.functions),
            "read": self._with_link_targets(usage.read),
            "listed": self._with_link_targets(usage.listed),
            "words": list(usage.words),
            "writes": sorted(usage.writes),
            "stamps": usage.stamps,
            "untraceable": usage.untraceable,
        }

    def _with_link_targets(self, paths: set[str]) -> list[str]:
        targets = {self._files.in_tree(os.path.realpath(self._files.copy + path)) for path in paths if "\0" not in path}
        return sorted(paths | {target for target in targets if target is not None})


def _state_of_random() -> Any:
    generator = getattr(sys.modules.get("random"), "_inst", None)
    return None if generator is None else generator.getstate()


def _hidden(function: Any) -> Any:
    """Return a function as a part of the importer, whose frames Python keeps out of warnings and tracebacks."""
    function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    return function


def follow_imports(tracer: Tracer, loader_class: Any) -> None:
    execute = loader_class.exec_module

    def exec_module(loader: Any, module: ModuleType) -> None:
        with tracer.importing(module):
            execute(loader, module)

    loader_class.exec_module = _hidden(exec_module)


def start(orders_file: str, recorder: depone_recorder.Recorder | None) -> None:
    with open(orders_file, encoding="utf-8") as file:
        orders = json.load(file)
    if os.environ.get("DEPONE_INSIDE", "").startswith(os.path.dirname(orders_file)):
        # The test that started this process always runs. It may still send it functions that have marks.
        setattr(builtins, depone_marks.ENTERED, {})
        return
    tracer = Tracer(orders)
    setattr(builtins, depone_marks.ENTERED, tracer.entered)
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if type(loader) is not SourceFileLoader:
            # Another loader may compile in its own way.
            return usual_code(loader, fullname)
        if recorder is not None and os.path.abspath(loader.path) in recorder.probes_by_file:
            return tracer.code_with_probes(loader, recorder)
        return tracer.marked_code("plain", loader.path, lambda _module, _source: None) or usual_code(loader, fullname)

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    follow_imports(tracer, SourceFileLoader)
    tracer.listen()
    depone_watch.TRACERS.append(tracer)
