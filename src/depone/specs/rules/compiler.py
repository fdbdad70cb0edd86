"""Compiles a spec to pytest and Hypothesis tests.

Users commit the result, and it is compared byte for byte. So what this gives for a valid spec must never change; a new
layout needs a new number in the first line, and the old one has to stay.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from depone.policy.models import PolicyProblem
from depone.policy.spec import Criterion, Operation, Spec, Written, function_name
from depone.policy.yamltree import Location
from depone.specs.rules import expressions, generators
from depone.specs.rules.expressions import Invalid, literal, spelt

MARK = "# Compiled by Depone (layout 1)."
_RESERVED = ("result", "state")
_HEAD = """{mark} Spec hash: sha256:{hash}
# Do not edit. Change {path} and run `depone spec compile`.
# fmt: off
# ruff: noqa
{imports}

_ROOT = _pathlib.Path(__file__).resolve().parents[2]
_sys.path += [str(_place) for _place in (_ROOT, _ROOT / "src") if _place.is_dir() and str(_place) not in _sys.path]
"""
_SETTINGS = (
    "_SETTINGS = _hypothesis.settings(max_examples=200, derandomize=True, database=None, deadline=None, "
    "suppress_health_check=[_hypothesis.HealthCheck.too_slow])\n"
)
# Not strict, so that the change which builds the code passes without editing the spec that judges it.
_WAITING = 'pytestmark = _pytest.mark.xfail(reason="The spec is waiting for its code.", strict=False)\n'


class _Test(NamedTuple):
    """The lines of a test's body, and the strategy of each of its parameters, as source."""

    body: list[str]
    strategies: dict[str, str]


def compiled(written: Written) -> str | list[PolicyProblem]:
    """Return the text of a spec's test file, or else all that is wrong with the spec."""
    spec = written.spec
    compiler = _Compiler(written)
    compiler.declare(("imports",), spec.imports, ())
    tests = [compiler.test(("criteria", index), criterion) for index, criterion in enumerate(spec.criteria)]
    if spec.benchmark:
        # The benchmark is only checked. It gives no test.
        names = compiler.declare(("benchmark", "given"), spec.benchmark.given, spec.imports)
        compiler.expression(("benchmark", "when"), spec.benchmark.when, names)
    if compiler.problems:
        return compiler.problems

    head = _HEAD.format(mark=MARK, hash=written.hash, path=literal(written.path), imports=_file_imports(spec))
    if _needs_hypothesis(spec):
        head += _SETTINGS
    if spec.waiting:
        head += _WAITING
    return "\n\n".join([head, *tests])


def _needs_hypothesis(spec: Spec) -> bool:
    return any(criterion.forall or criterion.operations for criterion in spec.criteria)


def _file_imports(spec: Spec) -> str:
    """Return the imports at the top of the file. Their names begin with `_`, which no name in a spec can."""
    lines = ["import pathlib as _pathlib"]
    if any(criterion.command for criterion in spec.criteria):
        lines.append("import subprocess as _subprocess")
    lines.append("import sys as _sys")
    if _needs_hypothesis(spec):
        lines.append("import hypothesis as _hypothesis")
    if spec.waiting or any(criterion.raises for criterion in spec.criteria):
        lines.append("import pytest as _pytest")
    if _needs_hypothesis(spec):
        lines.append("from hypothesis import strategies as _st")
    return "\n".join(lines)


class _Compiler:
    """Writes the tests of one spec. It goes on after a mistake, so that `problems` has them all.

    `at` is always the place in the spec at which a problem is reported, and `names` are those in scope there.
    """

    def __init__(self, written: Written) -> None:
        self.problems: list[PolicyProblem] = []
        self._written = written
        self._imports = written.spec.imports
        self._names_used_in_test: set[str] = set()

    def test(self, at: Location, criterion: Criterion) -> str:
        """Return the test function of a criterion."""
        self._names_used_in_test = set()
        names = self.declare((*at, "given"), criterion.given, self._imports)
        test = self._test_of_form(at, criterion, names)

        lines = []
        if test.strategies:
            arguments = ", ".join(f"{name}={strategy}" for name, strategy in test.strategies.items())
            lines += ["@_SETTINGS", f"@_hypothesis.given({arguments})"]
        lines.append(f"def {function_name(criterion.id)}({', '.join(test.strategies)}):")
        lines += _indented(self._opening_lines(criterion) + test.body)
        return "\n".join(lines) + "\n"

    def declare(self, at: Location, new: Collection[str], known: Collection[str]) -> set[str]:
        """Check some new names, and return them together with the known ones."""
        for name in new:
            with self._noting_problem((*at, name)):
                expressions.check_name(name)
            if name in known or name in _RESERVED:
                self._note((*at, name), f"the name '{name}' is taken")
        return {*known, *new}

    def expression(self, at: Location, text: str | None, names: Collection[str]) -> str:
        """Check an expression, and return it as it stands in a test."""
        text = text or ""
        with self._noting_problem(at):
            tree = expressions.parse(text, names)
            self._names_used_in_test |= expressions.used(tree)
        return spelt(text)

    def _opening_lines(self, criterion: Criterion) -> list[str]:
        """Return a test's docstring, the imports that its body has used, and its given values."""
        lines = []
        if criterion.text:
            lines.append(literal(criterion.text))
        # Each test imports for itself, so that code which is still missing fails only the criteria that need it.
        for name, source in self._imports.items():
            if name in self._names_used_in_test:
                lines.append(_import_line(name, source))
        for name, value in criterion.given.items():
            lines.append(f"{name} = {literal(value)}")
        return lines

    def _test_of_form(self, at: Location, criterion: Criterion, names: set[str]) -> _Test:
        if criterion.command:
            return self._command(at, criterion, names)
        if criterion.property:
            return self._property(at, criterion, names)
        if criterion.invariant:
            return self._invariant(at, criterion, names)
        return self._example(at, criterion, names)

    def _example(self, at: Location, criterion: Criterion, names: set[str]) -> _Test:
        """Compile a call with `then` or `raises`."""
        call = self.expression((*at, "when"), criterion.when, names)
        if criterion.raises is None:
            assertion = self._assertion((*at, "then"), criterion.then, names | {"result"})
            return _Test([f"result = {call}", assertion], {})
        self.expression((*at, "raises"), criterion.raises, self._imports)
        if not all(part.isidentifier() for part in criterion.raises.split(".")):
            self._note((*at, "raises"), "it must be the name of an exception")
        return _Test([f"with _pytest.raises({criterion.raises}):", f"    {call}"], {})

    def _property(self, at: Location, criterion: Criterion, names: set[str]) -> _Test:
        """Compile a claim about all generated values."""
        names = self.declare((*at, "forall"), criterion.forall, names)
        body = []
        if criterion.assume:
            body.append(f"_hypothesis.assume({self._assumption(at, criterion.assume, names)})")
        body.append(self._assertion((*at, "property"), criterion.property, names))
        return _Test(body, self._strategies((*at, "forall"), criterion.forall))

    def _invariant(self, at: Location, criterion: Criterion, names: set[str]) -> _Test:
        """Compile a claim about a state, which must hold at the start and after each of some generated operations."""
        start = self.expression((*at, "start"), criterion.start, names)
        names = names | {"state"}
        assertion = self._assertion((*at, "invariant"), criterion.invariant, names)
        loop = []
        choices = []
        for index, operation in enumerate(criterion.operations):
            label = literal(f"{index + 1}: {operation.do}")
            choice, lines = self._operation((*at, "operations", index), label, operation, names)
            choices.append(choice)
            loop += lines
        loop.append(assertion)
        body = [f"state = {start}", assertion, "for _operation, _values in _steps:"]
        body += _indented(loop)
        return _Test(body, {"_steps": f"_st.lists(_st.one_of({', '.join(choices)}), max_size=30)"})

    def _operation(self, at: Location, label: str, operation: Operation, names: set[str]) -> tuple[str, list[str]]:
        """Return the strategy that chooses an operation and its values, and the lines that carry it out."""
        names = self.declare((*at, "forall"), operation.forall, names)
        strategies = self._strategies((*at, "forall"), operation.forall)
        entries = ", ".join(f"{literal(name)}: {strategy}" for name, strategy in strategies.items())
        choice = f"_st.tuples(_st.just({label}), _st.fixed_dictionaries({{{entries}}}))"

        lines = [f"{name} = _values[{literal(name)}]" for name in operation.forall]
        indent = ""
        if operation.assume:
            lines.append(f"if {self._assumption(at, operation.assume, names)}:")
            indent = "    "
        lines.append(indent + self.expression((*at, "do"), operation.do, names))
        return choice, [f"if _operation == {label}:", *_indented(lines)]

    def _command(self, at: Location, criterion: Criterion, names: set[str]) -> _Test:
        """Compile a shell command, with its exit status and a claim about its output."""
        options = f'cwd=_ROOT, input={literal(criterion.stdin)}, capture_output=True, encoding="utf-8", timeout=300'
        body = [
            f"_done = _subprocess.run({literal(criterion.command)}, shell=True, {options})",
            "stdout, stderr = _done.stdout, _done.stderr",
            f"assert _done.returncode == {criterion.exit}, stderr",
        ]
        if criterion.then:
            body.append(self._assertion((*at, "then"), criterion.then, names | {"stdout", "stderr"}))
        return _Test(body, {})

    def _assertion(self, at: Location, text: str | None, names: Collection[str]) -> str:
        """Return the statement that asserts an expression, and check that it could fail."""
        problems_before = len(self.problems)
        expression = self.expression(at, text, names)
        # An expression that is not valid has been reported already.
        if len(self.problems) == problems_before:
            with self._noting_problem(at):
                expressions.claim(text or "", names)
        return f"assert {expression}"

    def _assumption(self, at: Location, text: str, names: Collection[str]) -> str:
        """Return an `assume` in brackets. More follows on its line, so it is checked inside those brackets."""
        return self.expression((*at, "assume"), f"({text})", names)

    def _strategies(self, at: Location, forall: Mapping[str, Any]) -> dict[str, str]:
        strategies = {}
        for name, described in forall.items():
            with self._noting_problem((*at, name)):
                strategies[name] = generators.strategy(described)
        return strategies

    @contextmanager
    def _noting_problem(self, at: Location) -> Iterator[None]:
        """Turn an Invalid into a problem, and go on after the block."""
        try:
            yield
        except Invalid as invalid:
            self._note(at, str(invalid))

    def _note(self, at: Location, message: str) -> None:
        self.problems.append(self._written.problem(at, message))


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _import_line(name: str, source: str) -> str:
    """Return the statement that imports `name` from `module` or `module:attribute`."""
    module, _, attribute = source.partition(":")
    if attribute:
        return f"from {module} import {attribute} as {name}"
    return f"from {module} import {name}"
