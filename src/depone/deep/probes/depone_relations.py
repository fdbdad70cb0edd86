"""Tries one metamorphic relation with Hypothesis."""

from __future__ import annotations

import copy
import inspect
import operator
import typing
from collections import Counter
from collections.abc import Callable
from typing import Any

from depone_engine import ORDER, is_allowed, load, location_of, report, settled, shape, told
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

Function = Callable[..., Any]


class Sides(typing.NamedTuple):
    """Two values that should be equal, and what was done to get the second.

    `telling` says whether the relation asked anything of the function on this input.
    """

    one: Any
    other: Any
    how: str
    telling: bool


class Broken(Exception):
    """The relation is false on an input. The message shows how."""


def reordering(function: Function, value: Any, draw: Function) -> Sides:
    """The order of the input's items should not matter."""
    items = list(value.items()) if isinstance(value, dict) else list(value)
    shuffled = draw(st.permutations(items))
    reordered: Any
    if isinstance(value, str):
        reordered = "".join(shuffled)
    else:
        reordered = type(value)(shuffled)
    return Sides(function(value), function(reordered), f"reordered as {reordered!r}", repr(reordered) != repr(value))


def retrying(function: Function, value: Any, _: Function) -> Sides:
    """Applying the function to its own result should change nothing."""
    once = function(value)
    return Sides(once, function(once), "applied again", True)


def splitting(function: Function, value: Any, draw: Function) -> Sides:
    """The results for two parts of the input should combine to the result for the whole."""
    cut = draw(st.integers(0, len(value)))
    combine = operator.add
    if ORDER["combine"]:
        combine = load(ORDER["combine"], ORDER["copy"])
    combined = settled(combine(function(value[:cut]), function(value[cut:])))
    return Sides(function(value), combined, f"split at {cut}", 0 < cut < len(value))


def round_trip(function: Function, value: Any, _: Function) -> Sides:
    """The inverse should turn the result back into the input."""
    inverse = load(ORDER["inverse"], ORDER["copy"])
    return Sides(value, settled(inverse(function(value))), "there and back", True)


def inputs(function: Function) -> Any:
    """Return the strategy that the order names, or else that of the first parameter's type. Raises TypeError."""
    if ORDER["inputs"]:
        named = load(ORDER["inputs"], ORDER["copy"])
        if isinstance(named, st.SearchStrategy):
            return named
        return named()
    hints = typing.get_type_hints(function)
    parameters = list(inspect.signature(function).parameters)
    if not parameters or parameters[0] not in hints:
        raise TypeError("its first parameter has no annotation, so name a Hypothesis strategy under `inputs`")
    return st.from_type(hints[parameters[0]])


def run() -> None:
    """Report how many inputs were tried, and a counterexample if there is one."""
    target = load(ORDER["function"], ORDER["copy"])
    # Loading these first keeps a wrong name from passing for a broken relation.
    for helper in (ORDER["inverse"], ORDER["combine"]):
        if helper:
            load(helper, ORDER["copy"])
    relation = {"reordering": reordering, "retrying": retrying, "splitting": splitting, "round-trip": round_trip}
    counts: Counter[str] = Counter()
    report(**location_of(target))

    # Hypothesis takes its seed from this function's text, so an edit of it changes the inputs.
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
        report(counterexample=str(broken)[:1000])
    report(counts=counts)
