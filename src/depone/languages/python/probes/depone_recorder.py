"""Notes which test reaches which changed function and statement, in every Python process of a run.

A watched file gets its probes as it is compiled, so no file is edited and no other code is slowed down. This runs in
the project's interpreter, and uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from types import CodeType
from typing import Any

MARK = "__depone_mark__"
NOTE = "__depone_note__"
# A probe first looks for its number in one of these sets. In a hot loop, that costs far less than a call.
MARKED = "__depone_marked__"
NOTED = "__depone_noted__"
OUTSIDE_ANY_TEST = '["", ""]'
OWN_ORDERS = os.environ.get("DEPONE_PROBES")
SHELLS = ("sh", "bash")


class Recorder:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.report = orders["report"]
        self.probes_by_file = orders["files"]
        self.test = OUTSIDE_ANY_TEST
        # The probes that the present test has reached, and the routines of which it has made enough calls.
        self.reached: set[int] = set()
        self.noted: set[int] = set()
        self.unwritten: list[int] = []
        self.process = os.getpid()
        self.compiled: list[CodeType] = []
        # A test may replace these in the module `os`.
        self.system = (os.open, os.write, os.close, os.getpid)

    def mark(self, number: int) -> None:
        self.reached.add(number)
        self.unwritten.append(number)
        # Only the runner's own process is sure to reach the end of the test, where it writes all at once.
        if self.test == OUTSIDE_ANY_TEST or self.system[3]() != self.process:
            self.flush()

    def switch_to(self, test: str) -> None:
        self.flush()
        self.test = test or OUTSIDE_ANY_TEST
        self.reached.clear()
        self.noted.clear()

    def flush(self) -> None:
        numbers, self.unwritten = self.unwritten, []
        if numbers:
            self.write(f'{{"test": {self.test}, "probes": {numbers}}}')

    def write(self, line: str, path: str = "") -> None:
        open_file, write, close, _ = self.system
        try:
            report = open_file(path or self.report, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            write(report, line.encode() + b"\n")
            close(report)
        except OSError:
            # A test may give up its rights, or use up its files. It must not fail here for that.
            pass

    def code_of(self, loader: SourceFileLoader, edit: Callable[[ast.Module], None] | None = None) -> CodeType | None:
        """Return a watched file's code with its probes and a further `edit`, or None for any other file."""
        probes = self.probes_by_file.get(os.path.abspath(loader.path))
        if probes is None:
            return None
        module = ast.parse(loader.get_data(loader.path), loader.path)
        insert_probes(module, probes)
        if edit:
            edit(module)
        code: CodeType = compile(module, loader.path, "exec", dont_inherit=True)
        self.compiled.append(code)
        return code

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Note a watched file that runs without its probes, as a script does, and a child that would record nothing."""
        if event == "subprocess.Popen" and starts_python_without_probes(arguments[1], arguments[3]):
            self.write(f'{{"unwatched": {self.test}}}')
        if event != "exec":
            return
        code = arguments[0]
        path = os.path.abspath(getattr(code, "co_filename", "/"))
        if path in self.probes_by_file and not any(code is own for own in self.compiled):
            self.write(json.dumps({"unseen": path}))


def starts_python_without_probes(command: list[Any], given: Mapping[Any, Any] | None) -> bool:
    """Return whether a command may start Python in a way that does not load this module.

    `given` is the child's environment, or None if it inherits this one.
    """
    program, *words = [os.fsdecode(word) for word in command if isinstance(word, (str, bytes, os.PathLike))] or [""]
    name = os.path.basename(program)
    is_interpreter = name.startswith(("python", "pypy"))
    options = takewhile(lambda word: word.startswith("-") and word not in ("-c", "-m"), words)
    if is_interpreter and any(option[1:].isalpha() and set(option) & set("EIS") for option in options):
        return True

    environment = os.environ if given is None else given
    has_same_orders = environment.get("DEPONE_PROBES") == OWN_ORDERS
    if has_same_orders and finds_the_probes_first(str(environment.get("PYTHONPATH"))):
        return False
    if is_interpreter or name.endswith(".py") or name in SHELLS:
        return True
    # The project's console scripts lie beside the interpreter.
    return os.path.isfile(os.path.join(os.path.dirname(sys.executable), name))


def finds_the_probes_first(python_path: str) -> bool:
    """Return whether Python would load Depone's `sitecustomize`. It loads only the first that it finds."""
    for folder in python_path.split(os.pathsep):
        if folder == os.path.dirname(__file__):
            return True
        if os.path.isfile(os.path.join(folder, "sitecustomize.py")):
            return False
    return False


def insert_probes(module: ast.Module, probes: list[list[Any]]) -> None:
    code_by_place: dict[tuple[int, int], list[str]] = {}
    for number, line, column, note in probes:
        mark = f"{number} in {MARKED} or {MARK}({number})"
        code_by_place.setdefault((line, column), []).append(note or mark)
    for node in list(ast.walk(module)):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list):
                block[:] = [part for statement in block for part in with_probes(statement, code_by_place)]


def with_probes(statement: ast.stmt, code_by_place: dict[tuple[int, int], list[str]]) -> list[ast.stmt]:
    probes: list[ast.stmt] = []
    for code in code_by_place.get((statement.lineno, statement.col_offset), ()):
        probe = ast.parse(code).body[0]
        for part in ast.walk(probe):
            ast.copy_location(part, statement)
        probes.append(probe)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        # A docstring has to stay first.
        return [statement, *probes]
    return [*probes, statement]


def start(orders_file: str) -> Recorder:
    with open(orders_file, encoding="utf-8") as file:
        orders = json.load(file)
    recorder = Recorder(orders)
    setattr(builtins, MARK, recorder.mark)
    setattr(builtins, MARKED, recorder.reached)
    setattr(builtins, NOTED, recorder.noted)
    if any(probe[-1] for probes in orders["files"].values() for probe in probes):
        from depone_calls import CallRecorder

        setattr(builtins, NOTE, CallRecorder(recorder, orders["calls"]).note)
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        return recorder.code_of(loader) or usual_code(loader, fullname)

    # Python hides the frames of its own importer from warnings and tracebacks. This one has returned by then.
    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    sys.addaudithook(recorder.audit)
    recorder.write("{}")
    return recorder
