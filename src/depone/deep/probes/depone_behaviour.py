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
from depone_engine import ORDER, load, location_of, report, settled, shape, told
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

COMMON_TYPES: list[Any] = [int, float, str, bool, type(None), typing.List[int], typing.List[str], typing.Dict[str, int]]
# Values that are equal and yet distinct show which of two tied items a function picks.
TIES = st.sampled_from([0, 0.0, False, 1, 1.0, True, 2, 2.0, -1])
COLLECTIONS = [st.lists(TIES, max_size=8), st.lists(st.lists(TIES, max_size=3).map(tuple), max_size=5)]
# The values for a parameter whose type is not known.
ANYTHING = st.one_of(*map(st.from_type, COMMON_TYPES), st.integers(0, 5), *COLLECTIONS)

# A difference counts only if both versions give the same answers this many more times.
REPEATS = 5
MOST_CHARACTERS = 400

COUNTS: Counter[str] = Counter()
# The lines of the new version's file that have run.
REACHED: set[int] = set()


class Differs(Exception):
    """The versions answer an input differently. The message shows how."""


# These two are no `Exception`, so that neither the code under test nor an engine takes them for its own.
class Impure(BaseException):
    """The function has side effects or changing answers, so it cannot be compared."""


class Slow(BaseException):
    """A call, or the whole search, has used up its time."""


class Outcome(typing.NamedTuple):
    """What a call did: as a value to compare, and in words."""

    shape: Any
    words: str
    raised: BaseException | None


class Version:
    """The project's modules as one tree has them. Only one version is importable at a time."""

    def __init__(self, root: str, reference: str) -> None:
        self.root = root
        self.modules: dict[str, Any] = {}
        self.search_path = [self._moved_here(folder) for folder in sys.path]
        with self.entered():
            self.function = load(reference, root)

    def _moved_here(self, folder: str) -> str:
        """Return this version's counterpart of a folder in the copy, and any other folder as it is."""
        copy = ORDER["copy"]
        if folder == copy or folder.startswith(copy + os.sep):
            return self.root + folder[len(copy) :]
        return folder

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Make this version the one that imports find, and take its modules out of sight afterwards."""
        outer_path = sys.path
        sys.path = self.search_path
        sys.modules.update(self.modules)
        known = set(sys.modules)
        try:
            yield
        finally:
            for name in sys.modules.keys() - known:
                module = sys.modules[name]
                if place_of(module).startswith(self.root + os.sep):
                    self.modules[name] = module
            sys.path = outer_path
            for name in self.modules:
                sys.modules.pop(name, None)

    def outcome(self, packed: bytes) -> Outcome:
        """Call the function on pickled arguments. Raises Impure or Slow.

        The outcome holds the result or the exception's type, what became of the arguments, and what was printed.
        """
        with self.entered(), contextlib.redirect_stdout(io.StringIO()) as stdout:
            args, kwargs = pickle.loads(packed)
            result, raised = self._call(args, kwargs)
            if raised:
                words = f"raises {told(raised)}"
            else:
                words = f"returns {result!r}"
            if shape((args, kwargs)) != shape(pickle.loads(packed)):
                words += f" and leaves its arguments as {arguments_in_words(args, kwargs)}"
            printed = stdout.getvalue()
            if printed:
                words += f" and prints {printed!r}"
            compared = shape((result, type(raised).__name__, args, kwargs, printed))
            return Outcome(compared, words[:MOST_CHARACTERS], raised)

    def _call(self, args: Any, kwargs: dict[str, Any]) -> tuple[Any, BaseException | None]:
        """Return the function's result and what it raised, and note the lines that it ran."""
        new_file = os.path.join(ORDER["copy"], *ORDER["path"].split("/"))

        def trace(frame: types.FrameType, *_: Any) -> Any:
            if frame.f_code.co_filename != new_file:
                return None
            REACHED.add(frame.f_lineno)
            return trace

        try:
            with enabled_auditwall(), one_second_of_cpu():
                sys.settrace(trace)
                return settled(self.function(*args, **kwargs)), None
        except SideEffectDetected as effect:
            first_sentence = str(effect).partition(". ")[0]
            raise Impure(f"it has side effects. {first_sentence}.") from None
        except (Exception, SystemExit) as error:
            return None, error
        finally:
            sys.settrace(None)


def place_of(module: Any) -> str:
    """Return a module's file, a namespace package's first folder, or else an empty text."""
    file: str | None = getattr(module, "__file__", None)
    if file:
        return file
    folders: Iterator[str] = iter(getattr(module, "__path__", ()))
    return next(folders, "")


@contextlib.contextmanager
def one_second_of_cpu() -> Iterator[None]:
    """Raise Slow in code that takes longer. Windows has no such timer."""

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


def arguments_in_words(args: Any, kwargs: dict[str, Any]) -> str:
    words = [repr(value) for value in args]
    words += [f"{name}={value!r}" for name, value in kwargs.items()]
    return f"({', '.join(words)})"[:MOST_CHARACTERS]


def compare(old: Version, new: Version, packed: bytes, guessed: bool) -> None:
    """Call both versions on one input, and count it. Raises Differs or Impure."""
    try:
        before = old.outcome(packed)
    except Slow:
        return
    if is_unfit_input(before.raised, guessed):
        return
    try:
        after = new.outcome(packed)
    except Slow:
        COUNTS["slower"] += 1
        return
    COUNTS["examples"] += 1
    # An input is telling if the old code returns on it.
    COUNTS["telling"] += int(before.raised is None)
    if before.shape == after.shape:
        return
    for _ in range(REPEATS):
        before_again = old.outcome(packed)
        after_again = new.outcome(packed)
        if before_again.shape != before.shape or after_again.shape != after.shape:
            raise Impure("it answers the same input in different ways.")
    with old.entered():
        args, kwargs = pickle.loads(packed)
        call = ORDER["name"] + arguments_in_words(args, kwargs)
    raise Differs(f"{call}: the old code {before.words}; the new code {after.words}")


def is_unfit_input(raised: BaseException | None, guessed: bool) -> bool:
    """Return whether what the old function raised shows that it did not take this input either."""
    if isinstance(raised, (MemoryError, RecursionError)):
        return True
    return guessed and isinstance(raised, (TypeError, AttributeError))


def strategy_of_calls(function: Any) -> tuple[Any, bool]:
    """Return a strategy for calls as the function's callers would make them, and whether any type was guessed."""
    positional = []
    extra_positional: Any = st.just([])
    required_keywords = {}
    optional_keywords = {}
    guessed = False
    for parameter in inspect.signature(function).parameters.values():
        values = strategy_of_parameter(function, parameter)
        if values is None:
            values = ANYTHING
            guessed = True
        if parameter.kind == parameter.VAR_POSITIONAL:
            extra_positional = st.lists(values, max_size=4)
        elif parameter.default is not parameter.empty and parameter.kind != parameter.POSITIONAL_ONLY:
            optional_keywords[parameter.name] = values
        elif parameter.kind == parameter.KEYWORD_ONLY:
            required_keywords[parameter.name] = values
        elif parameter.kind != parameter.VAR_KEYWORD:
            positional.append(values)
    args = st.tuples(st.tuples(*positional), extra_positional).map(lambda pair: [*pair[0], *pair[1]])
    kwargs = st.fixed_dictionaries(required_keywords, optional=optional_keywords)
    return st.tuples(args, kwargs), guessed


def strategy_of_parameter(function: Any, parameter: inspect.Parameter) -> Any:
    """Return a strategy for a parameter's annotated type, or None if it has no usable one."""
    # Each annotation is resolved alone, so that a bad one does not spoil the others.
    holder = types.SimpleNamespace(__annotations__={"it": parameter.annotation})
    try:
        hint = typing.get_type_hints(holder, inspect.unwrap(function).__globals__)["it"]
        if hint in (parameter.empty, Any, object):
            return None
        st.from_type(hint).validate()
        return st.from_type(hint)
    except Exception:  # Such as a name that only a type checker imports.
        return None


def with_hypothesis(old: Version, new: Version, seconds: float) -> bool:
    """Compare the versions on generated inputs, and return whether any type was guessed. Raises Differs or Impure."""
    with old.entered():
        calls, guessed = strategy_of_calls(old.function)
    report(guessed=guessed)
    until = time.monotonic() + seconds
    # Time may end while Hypothesis shrinks an input. The last difference is then the smallest so far.
    found: list[Differs] = []

    # Hypothesis takes its seed from this function's text, so an edit of it changes the inputs.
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
    """Return a call's arguments as a pickle, or None if they have none.

    A pickle names classes, so each version unpacks the arguments with its own.
    """
    with version.entered(), contextlib.suppress(Exception):
        return pickle.dumps(call)
    return None


def with_crosshair(old: Version, new: Version, seconds: float, guessed: bool, changed_lines: set[int]) -> None:
    """Compare the versions on the inputs that CrossHair proposes. Raises Differs or Impure."""
    for arguments in crosshair_proposals(old, new, seconds, changed_lines):
        bound = inspect.signature(old.function).bind_partial()
        bound.arguments.update(arguments)
        packed = pack(new, (bound.args, bound.kwargs))
        if packed:
            compare(old, new, packed, guessed)


def crosshair_proposals(old: Version, new: Version, seconds: float, changed_lines: set[int]) -> list[dict[str, Any]]:
    """Return arguments on which CrossHair expects a difference or, failing that, which may reach more lines."""
    options = DEFAULT_OPTIONS.overlay(per_condition_timeout=seconds / 2, max_uninteresting_iterations=sys.maxsize)
    options.stats = Counter()
    old_info = FunctionInfo.from_fn(old.function)
    new_info = FunctionInfo.from_fn(new.function)
    proposed: list[dict[str, Any]] = []
    with new.entered(), enabled_auditwall(), contextlib.redirect_stdout(io.StringIO()):
        differences = diff_behavior(old_info, new_info, options, ExceptionEquivalenceType.SAME_TYPE, lambda: None)
        timed_out = not options.stats["exhaustion"]
        COUNTS.update(paths=options.stats["num_paths"], timeouts=int(timed_out))
        for difference in differences:
            # CrossHair gives each argument as its `repr`, which cannot always be evaluated.
            with contextlib.suppress(Exception):
                names = {"nan": float("nan"), "inf": float("inf"), **inspect.unwrap(new.function).__globals__}
                proposed.append({name: eval(text, names) for name, text in difference.args.items()})
        if not proposed and changed_lines - REACHED:
            for path in path_cover(new_info, options, CoverageType.OPCODE):
                proposed.append(path.args.arguments)
    return proposed


def body_lines(code: types.CodeType) -> set[int]:
    """Return the lines on which a function's body, or that of a function inside it, has code."""
    lines = {line for _, line in dis.findlinestarts(code) if line and line != code.co_firstlineno}
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            lines |= body_lines(constant)
    return lines


def changed_lines_of(function: Any) -> set[int]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None:
        return set()
    return set(ORDER["lines"]) & body_lines(code)


def make_old_tree() -> str:
    """Return a folder with the old version: the copy, with its ignored build output, and the changed files put back."""
    root = os.path.join(ORDER["out"], "old")
    shutil.copytree(ORDER["copy"], root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for path in ORDER["changed"]:
        with contextlib.suppress(OSError):
            os.unlink(os.path.join(root, path))
    shutil.copytree(os.path.join(ORDER["out"], "given"), root, dirs_exist_ok=True)
    return root


def search(old: Version, new: Version, changed_lines: set[int]) -> None:
    """Give each engine half of the time, until one finds a difference. Raises Impure."""
    seconds = ORDER["seconds"] / 2
    guessed = True
    for engine in ("Hypothesis", "CrossHair"):
        try:
            if engine == "Hypothesis":
                guessed = with_hypothesis(old, new, seconds)
            else:
                with_crosshair(old, new, seconds, guessed, changed_lines)
        except Differs as difference:
            report(counterexample=f"{difference} (found by {engine})")
            return
        except Exception as error:
            report(note=f"{engine} could not work on it: {told(error)}")
        report(counts=COUNTS, unreached=sorted(changed_lines - REACHED))


def run() -> None:
    """Load both versions of the order's function, and report how they compare."""
    old = Version(make_old_tree(), f"{ORDER['oldPath']}:{ORDER['name']}")
    new = Version(ORDER["copy"], f"{ORDER['path']}:{ORDER['name']}")
    changed_lines = changed_lines_of(new.function)
    report(**location_of(new.function))
    # CrossHair's guard against side effects is installed once, and then switched on only around the project's code.
    engage_auditwall()
    disable_auditwall()
    try:
        search(old, new, changed_lines)
    except Impure as impure:
        report(impure=str(impure))
    report(counts=COUNTS)
