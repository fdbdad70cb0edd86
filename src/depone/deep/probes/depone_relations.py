"""Tries one metamorphic relation with Hypothesis."""

from __future__ import annotations

import copy
import inspect
import operator
import typing
from collections import Counter
from collections.abc import Callable
from typing import Any

from depone_errand import ORDER, is_allowed, load, say, settled, shape, told, where
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

Function = Callable[..., Any]
# What should be equal, what was done, and whether the relation asked anything of the function on this input.
Sides = typing.Tuple[Any, Any, str, bool]


class Broken(Exception):
    pass


def reordering(function: Function, value: Any, draw: Function) -> Sides:
    items = draw(st.permutations(list(value.items() if isinstance(value, dict) else value)))
    other = "".join(items) if isinstance(value, str) else type(value)(items)
    return function(value), function(other), f"reordered as {other!r}", repr(other) != repr(value)


def retrying(function: Function, value: Any, _: Function) -> Sides:
    once = function(value)
    return once, function(once), "applied again", True


def splitting(function: Function, value: Any, draw: Function) -> Sides:
    at = draw(st.integers(0, len(value)))
    combine = load(ORDER["combine"], ORDER["copy"]) if ORDER["combine"] else operator.add
    parts = settled(combine(function(value[:at]), function(value[at:])))
    return function(value), parts, f"split at {at}", 0 < at < len(value)


def round_trip(function: Function, value: Any, _: Function) -> Sides:
    return value, settled(load(ORDER["inverse"], ORDER["copy"])(function(value))), "there and back", True


def inputs(function: Function) -> Any:
    if ORDER["inputs"]:
        named = load(ORDER["inputs"], ORDER["copy"])
        return named if isinstance(named, st.SearchStrategy) else named()
    hint = typing.get_type_hints(function).get(next(iter(inspect.signature(function).parameters), ""))
    if hint is None:
        raise TypeError("its first parameter has no annotation, so name a Hypothesis strategy under `inputs`")
    return st.from_type(hint)


def run() -> None:
    target = load(ORDER["function"], ORDER["copy"])
    for helper in filter(None, (ORDER["inverse"], ORDER["combine"])):
        load(helper, ORDER["copy"])
    relation = {"reordering": reordering, "retrying": retrying, "splitting": splitting, "round-trip": round_trip}
    counts: Counter[str] = Counter()
    say(**where(target))

    @settings(
        max_examples=ORDER["examples"],
        derandomize=True,
        database=None,
        deadline=None,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(inputs(target), st.data())
    def holds(value: Any, data: Any) -> None:
        results: list[Any] = []

        def function(argument: Any) -> Any:
            results.append(settled(target(copy.deepcopy(argument))))
            return results[-1]

        counts["examples"] += 1
        try:
            one, other, how, telling = relation[ORDER["kind"]](function, value, data.draw)
        except Exception as error:
            if is_allowed(error) and not results:  # An input that was accepted once may not be refused later.
                return
            raise Broken(f"{value!r} raises {told(error)}") from None
        if one != other and shape(one) != shape(other):
            raise Broken(f"{value!r} gives {one!r}; {how}, it gives {other!r}")
        counts["telling"] += telling

    try:
        holds()
    except Broken as broken:
        say(counterexample=str(broken)[:1000])
    say(counts=counts)
