"""The calls on which two implementations of a spec can be compared."""

import ast
from collections.abc import Iterator
from typing import Any

from depone.policy.spec import Criterion, Spec
from depone.specs.models import Call, Sample
from depone.specs.rules import expressions, generators


def calls_of(spec: Spec) -> tuple[Call, ...]:
    """A property gives its innermost calls, with its own generators. An example gives values like its own."""
    found: dict[str, Call] = {}
    for criterion in sorted(spec.criteria, key=lambda one: not one.forall):
        for text in _expressions(spec, criterion):
            fixed = {name: {"oneOf": [value]} for name, value in criterion.given.items()}
            alike = {name: generators.like(value) for name, value in criterion.given.items()}
            values = fixed | criterion.forall if criterion.forall else alike
            if values:
                found.setdefault(text, Call(when=text, forall=values, assume=criterion.assume))
    return tuple(found.values())


def samples_of(spec: Spec) -> tuple[Sample, ...]:
    return tuple(Sample(when=one.when, given=one.given) for one in spec.criteria if one.when)


def order_for(call: Call) -> dict[str, Any]:
    drawn = {name: generators.strategy(described) for name, described in call.forall.items()}
    return {"when": call.when, "assume": call.assume, "forall": drawn}


def _expressions(spec: Spec, criterion: Criterion) -> Iterator[str]:
    if not (text := criterion.property or criterion.when):
        return
    own = {*criterion.given, *criterion.forall}
    tree = expressions.parse(text, {*own, *spec.imports})
    if criterion.when:
        yield ast.unparse(tree)
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in spec.imports:
            inside = {name for part in (*node.args, *node.keywords) for name in expressions.used(part)}
            if inside & own and inside <= own | expressions.BUILT_IN:
                yield ast.unparse(node)
