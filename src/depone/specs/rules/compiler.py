"""Compiles a spec to pytest and Hypothesis tests.

Users commit the result, and it is compared byte for byte. So what this gives for a valid spec must never change; a new
layout needs a new number in the first line, and the old one has to stay.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from depone.policy.models import PolicyProblem
from depone.policy.spec import Criterion, Written, function_name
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


def compiled(written: Written) -> str | list[PolicyProblem]:
    spec, compiler = written.spec, _Compiler(written)
    compiler.declare(("imports",), spec.imports, ())
    tests = [compiler.test(("criteria", index), criterion) for index, criterion in enumerate(spec.criteria)]
    if spec.benchmark:
        names = compiler.declare(("benchmark", "given"), spec.benchmark.given, spec.imports)
        compiler.expression(("benchmark", "when"), spec.benchmark.when, names)
    if compiler.problems:
        return compiler.problems
    drawn = any(criterion.forall or criterion.operations for criterion in spec.criteria)
    wanted = {"pathlib": True, "subprocess": any(one.command for one in spec.criteria), "sys": True}
    wanted |= {"hypothesis": drawn, "pytest": any(one.raises for one in spec.criteria)}
    imports = [f"import {module} as _{module}" for module, needed in wanted.items() if needed]
    imports += ["from hypothesis import strategies as _st"] * drawn
    head = _HEAD.format(mark=MARK, hash=written.hash, path=literal(written.path), imports="\n".join(imports))
    return "\n\n".join([head + _SETTINGS * drawn, *tests])


class _Compiler:
    def __init__(self, written: Written) -> None:
        self.problems: list[PolicyProblem] = []
        self._written, self._imports = written, written.spec.imports
        self._used: set[str] = set()

    def test(self, at: Location, criterion: Criterion) -> str:
        self._used = set()
        names = self.declare((*at, "given"), criterion.given, self._imports)
        form = self._property if criterion.property else self._invariant if criterion.invariant else self._example
        drawn, body = (self._command if criterion.command else form)(at, criterion, names)
        imports = [_import(name, source) for name, source in self._imports.items() if name in self._used]
        given = [f"{name} = {literal(value)}" for name, value in criterion.given.items()]
        above = ["@_SETTINGS", f"@_hypothesis.given({', '.join(f'{k}={v}' for k, v in drawn.items())})"] * bool(drawn)
        text = [literal(criterion.text)] * bool(criterion.text)
        head = f"def {function_name(criterion.id)}({', '.join(drawn)}):"
        return "\n".join([*above, head, *(f"    {line}" for line in (*text, *imports, *given, *body))]) + "\n"

    def declare(self, at: Location, new: Collection[str], known: Collection[str]) -> set[str]:
        for name in new:
            self._attempt((*at, name), expressions.name, name)
            if name in known or name in _RESERVED:
                self.problems.append(self._written.problem((*at, name), f"the name '{name}' is taken"))
        return {*known, *new}

    def expression(self, at: Location, text: str | None, names: Collection[str]) -> str:
        if tree := self._attempt(at, expressions.parse, text or "", names):
            self._used |= expressions.used(tree)
        return spelt(text or "")

    def _claim(self, at: Location, text: str | None, names: Collection[str]) -> str:
        before, line = len(self.problems), f"assert {self.expression(at, text, names)}"
        if len(self.problems) == before:
            self._attempt(at, expressions.claim, text or "", names)
        return line

    def _drawn(self, at: Location, forall: Mapping[str, Any]) -> dict[str, str]:
        return {name: self._attempt((*at, name), generators.strategy, kind) for name, kind in forall.items()}

    def _example(self, at: Location, criterion: Criterion, names: set[str]) -> tuple[dict[str, str], list[str]]:
        call = self.expression((*at, "when"), criterion.when, names)
        if criterion.raises is None:
            return {}, [f"result = {call}", self._claim((*at, "then"), criterion.then, {*names, "result"})]
        self.expression((*at, "raises"), criterion.raises, self._imports)
        if not all(part.isidentifier() for part in criterion.raises.split(".")):
            self.problems.append(self._written.problem((*at, "raises"), "it must be the name of an exception"))
        return {}, [f"with _pytest.raises({criterion.raises}):", f"    {call}"]

    def _property(self, at: Location, criterion: Criterion, names: set[str]) -> tuple[dict[str, str], list[str]]:
        names = self.declare((*at, "forall"), criterion.forall, names)
        body = [f"_hypothesis.assume({self._condition(at, criterion.assume, names)})"]
        claim = self._claim((*at, "property"), criterion.property, names)
        return self._drawn((*at, "forall"), criterion.forall), [*body * bool(criterion.assume), claim]

    def _invariant(self, at: Location, criterion: Criterion, names: set[str]) -> tuple[dict[str, str], list[str]]:
        start = f"state = {self.expression((*at, 'start'), criterion.start, names)}"
        names = {*names, "state"}
        holds = self._claim((*at, "invariant"), criterion.invariant, names)
        body, choices = [start, holds, "for _operation, _values in _steps:"], []
        for index, operation in enumerate(criterion.operations):
            here = (*at, "operations", index)
            own = self.declare((*here, "forall"), operation.forall, names)
            drawn = ", ".join(f"{literal(k)}: {v}" for k, v in self._drawn((*here, "forall"), operation.forall).items())
            label = literal(f"{index + 1}: {operation.do}")
            choices.append(f"_st.tuples(_st.just({label}), _st.fixed_dictionaries({{{drawn}}}))")
            body += [f"    if _operation == {label}:"]
            body += [f"        {name} = _values[{literal(name)}]" for name in operation.forall]
            body += [f"        if {self._condition(here, operation.assume, own)}:"] * bool(operation.assume)
            body += [" " * (12 if operation.assume else 8) + self.expression((*here, "do"), operation.do, own)]
        return {"_steps": f"_st.lists(_st.one_of({', '.join(choices)}), max_size=30)"}, [*body, f"    {holds}"]

    def _command(self, at: Location, criterion: Criterion, names: set[str]) -> tuple[dict[str, str], list[str]]:
        options = f'cwd=_ROOT, input={literal(criterion.stdin)}, capture_output=True, encoding="utf-8", timeout=300'
        body = [
            f"_done = _subprocess.run({literal(criterion.command)}, shell=True, {options})",
            "stdout, stderr = _done.stdout, _done.stderr",
            f"assert _done.returncode == {criterion.exit}, stderr",
        ]
        names = {*names, "stdout", "stderr"}
        return {}, [*body, *([self._claim((*at, "then"), criterion.then, names)] if criterion.then else [])]

    def _condition(self, at: Location, text: str | None, names: Collection[str]) -> str:
        """More follows on its line, so it is checked inside the brackets that it gets."""
        return self.expression((*at, "assume"), f"({text})", names) if text else ""

    def _attempt(self, at: Location, step: Callable[..., Any], *args: Any) -> Any:
        try:
            return step(*args)
        except Invalid as invalid:
            self.problems.append(self._written.problem(at, str(invalid)))
            return None


def _import(name: str, source: str) -> str:
    module, _, own = source.partition(":")
    return f"from {module} import {f'{own} as ' if own else ''}{name}"
