"""Calls the old and the new version of one function on the same inputs. The engines only propose the inputs."""

from __future__ import annotations

import contextlib
import dis
import inspect
import io
import os
import pickle
import shutil
import signal
import sys
import time
import types
import typing
from collections import Counter
from collections.abc import Iterator
from typing import Any

import crosshair.core_and_libs  # noqa: F401  It teaches CrossHair the standard library.
from crosshair.auditwall import SideEffectDetected, disable_auditwall, enabled_auditwall, engage_auditwall
from crosshair.diff_behavior import ExceptionEquivalenceType, diff_behavior
from crosshair.fnutil import FunctionInfo
from crosshair.options import DEFAULT_OPTIONS
from crosshair.path_cover import CoverageType, path_cover
from depone_errand import ORDER, load, say, settled, shape, told, where
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

KINDS: list[Any] = [int, float, str, bool, type(None), typing.List[int], typing.List[str], typing.Dict[str, int]]
# Values that are equal and yet distinct show which of two tied items a function picks.
TIES = st.sampled_from([0, 0.0, False, 1, 1.0, True, 2, 2.0, -1])
COLLECTIONS = [st.lists(TIES, max_size=8), st.lists(st.lists(TIES, max_size=3).map(tuple), max_size=5)]
ANYTHING = st.one_of(*map(st.from_type, KINDS), st.integers(0, 5), *COLLECTIONS)
COUNTS: Counter[str] = Counter()
REACHED: set[int] = set()


class Differs(Exception):
    pass


class Impure(BaseException):
    pass


class Slow(BaseException):
    pass


class Version:
    """The project's modules as one tree has them. Only one version is importable at a time."""

    def __init__(self, root: str, reference: str) -> None:
        self.root = root
        self.modules: dict[str, Any] = {}
        inside = ORDER["copy"] + os.sep
        self.path = [root + p[len(inside) - 1 :] if (p + os.sep).startswith(inside) else p for p in sys.path]
        with self.entered():
            self.function = load(reference, root)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        outer, sys.path = sys.path, self.path
        sys.modules.update(self.modules)
        known = set(sys.modules)
        try:
            yield
        finally:
            for name in sys.modules.keys() - known:
                module = sys.modules[name]
                place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
                if place.startswith(self.root + os.sep):
                    self.modules[name] = module
            sys.path = outer
            for name in self.modules:
                sys.modules.pop(name, None)

    def outcome(self, packed: bytes) -> tuple[Any, str, BaseException | None]:
        """The result or the exception's type, what became of the arguments, and what was printed."""
        file = os.path.join(ORDER["copy"], *ORDER["path"].split("/"))

        def trace(frame: types.FrameType, *_: Any) -> Any:
            if frame.f_code.co_filename != file:
                return None
            REACHED.add(frame.f_lineno)
            return trace

        with self.entered(), contextlib.redirect_stdout(io.StringIO()) as printed:
            args, kwargs = pickle.loads(packed)
            result, raised = None, None
            try:
                with enabled_auditwall(), patience():
                    sys.settrace(trace)
                    result = settled(self.function(*args, **kwargs))
            except SideEffectDetected as effect:
                raise Impure(f"it has side effects. {str(effect).partition('. ')[0]}.") from None
            except (Exception, SystemExit) as error:
                raised = error
            finally:
                sys.settrace(None)
            words = f"raises {told(raised)}" if raised else f"returns {result!r}"
            if shape((args, kwargs)) != shape(pickle.loads(packed)):
                words += f" and leaves its arguments as {call_of(args, kwargs)}"
            words += f" and prints {printed.getvalue()!r}" * bool(printed.getvalue())
            return shape((result, type(raised).__name__, args, kwargs, printed.getvalue())), words[:400], raised


@contextlib.contextmanager
def patience() -> Iterator[None]:
    def give_up(*_: Any) -> None:
        raise Slow

    if sys.platform != "win32":
        signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        yield
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def call_of(args: Any, kwargs: dict[str, Any]) -> str:
    return f"({', '.join([*map(repr, args), *(f'{name}={value!r}' for name, value in kwargs.items())])})"[:400]


def compare(old: Version, new: Version, packed: bytes, guessed: bool) -> None:
    try:
        before, said_before, raised = old.outcome(packed)
    except Slow:
        return
    if isinstance(raised, (MemoryError, RecursionError)) or (
        guessed and isinstance(raised, (TypeError, AttributeError))
    ):
        return  # The old function did not take this input either.
    try:
        after, said_after, _ = new.outcome(packed)
    except Slow:
        COUNTS["slower"] += 1
        return
    COUNTS["examples"] += 1
    COUNTS["telling"] += raised is None
    if before != after:
        if any((old.outcome(packed)[0], new.outcome(packed)[0]) != (before, after) for _ in range(5)):
            raise Impure("it answers the same input in different ways.")
        with old.entered():
            call = ORDER["name"] + call_of(*pickle.loads(packed))
        raise Differs(f"{call}: the old code {said_before}; the new code {said_after}")


def strategies(function: Any) -> tuple[Any, bool]:
    """Calls as the old function's callers would make them, and whether any type had to be guessed."""
    args, required, optional, guessed = [], {}, {}, False
    rest: Any = st.just([])
    for parameter in inspect.signature(function).parameters.values():
        holder = types.SimpleNamespace(__annotations__={"it": parameter.annotation})
        values = None
        with contextlib.suppress(Exception):  # Such as a name that only a type checker imports.
            hint = typing.get_type_hints(holder, inspect.unwrap(function).__globals__)["it"]
            if hint not in (parameter.empty, Any, object):
                st.from_type(hint).validate()
                values = st.from_type(hint)
        if values is None:
            values, guessed = ANYTHING, True
        if parameter.kind == parameter.VAR_POSITIONAL:
            rest = st.lists(values, max_size=4)
        elif parameter.default is not parameter.empty and parameter.kind != parameter.POSITIONAL_ONLY:
            optional[parameter.name] = values
        elif parameter.kind == parameter.KEYWORD_ONLY:
            required[parameter.name] = values
        elif parameter.kind != parameter.VAR_KEYWORD:
            args.append(values)
    positional = st.tuples(st.tuples(*args), rest).map(lambda pair: [*pair[0], *pair[1]])
    return st.tuples(positional, st.fixed_dictionaries(required, optional=optional)), guessed


def with_hypothesis(old: Version, new: Version, seconds: float) -> bool:
    with old.entered():
        calls, guessed = strategies(old.function)
    say(guessed=guessed)
    until, found = time.monotonic() + seconds, []

    @settings(
        max_examples=5000,
        derandomize=True,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(calls)
    def same(call: Any) -> None:
        if time.monotonic() > until:
            raise Slow
        packed = pack(old, call)
        try:
            if packed:
                compare(old, new, packed, guessed)
        except Differs as difference:
            found.append(difference)
            raise

    with contextlib.suppress(Slow, Differs):
        same()
    if found:
        raise found[-1]
    return guessed


def pack(version: Version, call: Any) -> bytes | None:
    """A pickle names classes, so each version unpacks the arguments with its own."""
    with version.entered(), contextlib.suppress(Exception):
        return pickle.dumps(call)
    return None


def with_crosshair(old: Version, new: Version, seconds: float, guessed: bool, wanted: set[int]) -> None:
    options = DEFAULT_OPTIONS.overlay(per_condition_timeout=seconds / 2, max_uninteresting_iterations=sys.maxsize)
    options.stats = Counter()
    pair = FunctionInfo.from_fn(old.function), FunctionInfo.from_fn(new.function)
    proposed: list[dict[str, Any]] = []
    with new.entered(), enabled_auditwall(), contextlib.redirect_stdout(io.StringIO()):
        diffs = diff_behavior(*pair, options, ExceptionEquivalenceType.SAME_TYPE, lambda: None)
        COUNTS.update(paths=options.stats["num_paths"], timeouts=int(not options.stats["exhaustion"]))
        for diff in diffs:
            with contextlib.suppress(Exception):
                names = {"nan": float("nan"), "inf": float("inf"), **inspect.unwrap(new.function).__globals__}
                proposed.append({name: eval(text, names) for name, text in diff.args.items()})
        if not proposed and wanted - REACHED:
            proposed += [path.args.arguments for path in path_cover(pair[1], options, CoverageType.OPCODE)]
    for arguments in proposed:
        bound = inspect.signature(old.function).bind_partial()
        bound.arguments.update(arguments)
        packed = pack(new, (bound.args, bound.kwargs))
        if packed:
            compare(old, new, packed, guessed)


def lines_of(code: types.CodeType) -> set[int]:
    inner = (lines_of(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return {line for _, line in dis.findlinestarts(code) if line and line != code.co_firstlineno}.union(*inner)


def old_tree() -> str:
    """The copy, with its ignored build output, and the changed files put back."""
    root = os.path.join(ORDER["out"], "old")
    shutil.copytree(ORDER["copy"], root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for path in ORDER["changed"]:
        with contextlib.suppress(OSError):
            os.unlink(os.path.join(root, path))
    shutil.copytree(os.path.join(ORDER["out"], "given"), root, dirs_exist_ok=True)
    return root


def run() -> None:
    old = Version(old_tree(), f"{ORDER['oldPath']}:{ORDER['name']}")
    new = Version(ORDER["copy"], f"{ORDER['path']}:{ORDER['name']}")
    code = getattr(inspect.unwrap(new.function), "__code__", None)
    say(**where(new.function))
    wanted = set(ORDER["lines"]) & lines_of(code) if code else set()
    engage_auditwall()
    disable_auditwall()
    try:
        guessed = True
        for engine in ("Hypothesis", "CrossHair"):
            try:
                if engine == "Hypothesis":
                    guessed = with_hypothesis(old, new, ORDER["seconds"] / 2)
                else:
                    with_crosshair(old, new, ORDER["seconds"] / 2, guessed, wanted)
            except Differs as difference:
                say(counterexample=f"{difference} (found by {engine})")
                break
            except Exception as error:
                say(note=f"{engine} could not work on it: {told(error)}")
            say(counts=COUNTS, unreached=sorted(wanted - REACHED))
    except Impure as impure:
        say(impure=str(impure))
    say(counts=COUNTS)
