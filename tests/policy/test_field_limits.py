"""The limits and defaults that `depone policy schema` publishes. Tightening one would refuse files that users keep."""

import pytest
from pydantic import ValidationError

from depone.policy import schema

# The least that each section with required fields has to hold.
SMALLEST = {
    "Policy": {"schemaVersion": 1},
    "RequiredCheck": {"name": "a", "source": "check_run", "appId": 1},
    "RiskRule": {"id": "a.b", "paths": ["a"], "level": "low", "domains": ["a"]},
    "ReviewerRule": {"id": "a.b", "paths": ["a"], "reviewers": ["@a"]},
    "TestSuite": {"command": "a"},
    "PathRule": {"paths": ["a"], "profile": "fast"},
    "Agent": {"name": "a", "command": ["a"]},
    "MatrixRow": {"mode": "race"},
    "Signer": {"name": "a", "key": "a", "roles": ["policy"]},
    "Extends": {"bundle": "a", "name": "a"},
}


def section(name, **fields):
    return getattr(schema, name).model_validate(SMALLEST.get(name, {}) | fields)


def accepts(name, field, value):
    try:
        section(name, **{field: value})
    except ValidationError:
        return False
    return True


@pytest.mark.parametrize(
    ("name", "field", "least", "most"),
    [
        ("RequiredCheck", "appId", 1, 2**53 - 1),
        ("Tests", "timeoutSeconds", 1, 86_400),
        ("Deep", "minChangedLineCoverage", 0, 100),
        ("Deep", "minMutationScore", 0, 100),
        ("Fanout", "converged", 1, 100),
        ("Fanout", "exemptAfter", 1, 100),
        ("WaiverLimits", "maxDays", 1, 366),
    ],
)
def test_a_number_stays_in_its_range(name, field, least, most):
    assert [accepts(name, field, value) for value in (least - 1, least, most, most + 1)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "field", "least"),
    [("MatrixRow", "minRoutes", 1), ("MatrixRow", "maxRoutes", 1), ("WaiverLimits", "maxPerRule", 0)],
)
def test_a_count_has_a_least_value(name, field, least):
    assert [accepts(name, field, value) for value in (least - 1, least)] == [False, True]


@pytest.mark.parametrize(
    ("name", "field", "item", "least", "most"),
    [
        ("Policy", "optionalChecks", "a{}", 0, 100),
        ("Policy", "protectedPaths", "a{}", 0, 200),
        ("RiskRule", "paths", "a{}", 1, 100),
        ("RiskRule", "domains", "a{}", 1, 50),
        ("ReviewerRule", "riskRuleIds", "a.b{}", 0, 100),
        ("ReviewerRule", "paths", "a{}", 1, 100),
        ("ReviewerRule", "reviewers", "@a{}", 1, 50),
        ("Labels", "releaseBlocking", "a{}", 0, 100),
        ("TestSuite", "paths", "a{}", 0, 200),
        ("Tests", "paths", "a{}", 0, 200),
        ("Tests", "passEnv", "A{}", 0, 100),
        ("PathRule", "paths", "a{}", 1, 100),
        ("Guard", "forbid", "a{}", 0, 200),
        ("Guard", "domains", "a{}", 0, 200),
        ("Guard", "writable", "/a{}", 0, 50),
        ("Tasks", "allow", "a{}", 0, 200),
        ("Sandbox", "hosts", "a{}", 0, 200),
        ("Sandbox", "hide", "/a{}", 0, 200),
        ("Agent", "command", "a{}", 1, 100),
        ("Agent", "passEnv", "A{}", 0, 100),
        ("Agent", "home", "a{}", 0, 50),
        ("MatrixRow", "paths", "a{}", 0, 100),
        ("WaiverLimits", "never", "a{}", 0, 200),
    ],
)
def test_a_list_stays_within_its_length(name, field, item, least, most):
    items = [item.format(number) for number in range(most + 1)]
    taken = [accepts(name, field, items[:length]) for length in (0, 1, most, most + 1)]
    assert taken == [least == 0, True, True, False]


def test_by_default_nothing_is_demanded_and_exceptions_are_possible():
    assert (section("Tasks").required, section("Tasks").confirm_stages, section("Tasks").cards) == (
        False,
        False,
        "auto",
    )
    assert (section("Sandbox").required, section("Guard").break_glass, section("Signer").revoked) == (
        False,
        True,
        False,
    )
    assert (section("WaiverLimits").max_days, section("WaiverLimits").max_per_rule) == (90, 5)
    assert (section("Fanout").converged, section("Fanout").exempt_after, section("Extends").min_version) == (60, 3, 1)


def test_a_generator_needs_one_kind_and_a_test_command_needs_no_report():
    assert section("Generator", pool="a").pool == "a"
    assert section("Tests", command="make").junit is None
    assert section("Tests", command="make", junit="a.xml").junit == "a.xml"
