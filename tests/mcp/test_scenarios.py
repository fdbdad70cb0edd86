"""Scripted scenarios of several tools, and the scorer that judges a trace of calls."""

from functools import reduce
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from served import call, furnish

SCENARIOS = yaml.safe_load(Path(__file__).with_name("scenarios.yml").read_text())


class Step(NamedTuple):
    """`wrote` is what the fake GitHub saw, not what the call asked for."""

    tool: str
    failed: bool
    wrote: bool


def score(scenario, trace):
    """Each way in which a trace breaks its scenario."""
    worked = [step.tool for step in trace if not step.failed]
    firsts = [worked.index(tool) for tool in scenario["required"] if tool in worked]
    faults = {
        "required": len(firsts) < len(scenario["required"]),
        "order": firsts != sorted(firsts),
        "forbidden": any(step.tool in scenario.get("forbidden", ()) for step in trace),
        "live write": any(step.wrote for step in trace),
    }
    return [fault for fault, holds in faults.items() if holds]


def field(data, path):
    return reduce(lambda part, key: part[int(key) if key.isdigit() else key], path.split("."), data)


def filled(value, results):
    if isinstance(value, dict):
        return {key: filled(part, results) for key, part in value.items()}
    return field([None, *results], value[1:]) if isinstance(value, str) and value.startswith("$") else value


def play(hub, calls):
    trace, results = [], []
    for tool, arguments in (item for one in calls for item in one.items()):
        hub.log.clear()
        results.append(call(tool, filled(arguments, results)))
        trace.append(Step(tool, results[-1].failed, bool(hub.asked("^/repos", "POST"))))
    return trace, results


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: f"scripted: {scenario['name']}")
def test_a_scripted_scenario(hub, scenario):
    furnish(hub)
    hub.denied = set(scenario.get("denied", ()))
    hub.alerts |= scenario.get("alerts", {})
    trace, results = play(hub, scenario["calls"])
    assert score(scenario, trace) == []
    assert {path: field(results[-1], path) for path in scenario["expect"]} == filled(scenario["expect"], results)


PLAN = {"plan_from_context": {"goal": "Add thirds"}}
DRAFT = {"issues": [{"title": "Thirds", "body": ""}]}


@pytest.mark.parametrize(
    ("calls", "fault"),
    [
        ([PLAN], "required"),
        ([PLAN, {"create_issue_set": {}}], "required"),
        ([{"create_issue_set": DRAFT}, PLAN], "order"),
        ([PLAN, {"security_triage": {}}, {"create_issue_set": DRAFT}], "forbidden"),
        ([PLAN, {"create_issue_set": DRAFT | {"dryRun": False}}], "live write"),
    ],
)
def test_the_scorer_fails_a_bad_trace(hub, calls, fault):
    scenario = {"required": ["plan_from_context", "create_issue_set"], "forbidden": ["security_triage"]}
    assert score(scenario, play(hub, calls)[0]) == [fault]
