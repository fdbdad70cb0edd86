"""The calls on which two implementations of a spec can be compared."""

import ast
from typing import Any

from depone.policy.spec import Criterion, Spec
from depone.specs.models import Call, Sample
from depone.specs.rules import expressions, generators


def calls_of(spec: Spec) -> tuple[Call, ...]:
    """Return the calls in a spec's criteria, each with a generator for each of its values.

    A property gives its innermost calls, with its own generators. An example gives values like its own.
    """
    by_text: dict[str, Call] = {}
    # Where a property and an example make the same call, the property's generators are the better ones.
    properties_first = sorted(spec.criteria, key=lambda criterion: not criterion.forall)
    for criterion in properties_first:
        for text in _calls_in(spec, criterion):
            forall = _generators_of(criterion)
            if forall and text not in by_text:
                by_text[text] = Call(when=text, forall=forall, assume=criterion.assume)
    return tuple(by_text.values())


def samples_of(spec: Spec) -> tuple[Sample, ...]:
    """Return the calls of a spec's examples, with their own values."""
    return tuple(Sample(when=criterion.when, given=criterion.given) for criterion in spec.criteria if criterion.when)


def validate(call: Call) -> None:
    """Raise Invalid if one of a call's generators is not valid."""
    for described in call.forall.values():
        generators.strategy(described)


def _generators_of(criterion: Criterion) -> dict[str, Any]:
    if criterion.forall:
        fixed = {name: {"oneOf": [value]} for name, value in criterion.given.items()}
        return fixed | criterion.forall
    return {name: generators.like(value) for name, value in criterion.given.items()}


def _calls_in(spec: Spec, criterion: Criterion) -> list[str]:
    """Return an example's whole expression, or a property's innermost calls, each in one standard spelling."""
    text = criterion.property or criterion.when
    if not text:
        return []
    own_names = {*criterion.given, *criterion.forall}
    tree = expressions.parse(text, {*own_names, *spec.imports})
    if criterion.when:
        return [ast.unparse(tree)]
    return [ast.unparse(node) for node in ast.walk(tree) if _is_innermost_call(node, spec, own_names)]


def _is_innermost_call(node: ast.AST, spec: Spec, own_names: set[str]) -> bool:
    """Return whether a node calls an import on some of the criterion's values, and on nothing else but built-ins."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
        return False
    if node.func.id not in spec.imports:
        return False
    names: set[str] = set()
    for argument in (*node.args, *node.keywords):
        names |= expressions.used(argument)
    return not names.isdisjoint(own_names) and names <= own_names | expressions.BUILT_IN
