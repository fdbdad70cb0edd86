"""When a waiver counts, and what it takes away."""

import json

import pytest

from depone.core.change import Document
from depone.core.evidence import verdict_of
from depone.core.rule import Rule
from depone.policy.waivers import WAIVERS_PATH, Waiver
from depone.scans.rules import waiving
from described_changes import AT, FACTORY, changed, in_force

TODAY = AT[:10]
SECRET = "security.secret"
GUARDING = "protectedPaths: ['core/**']\nriskRules: [{id: risk.till, paths: ['till/**'], level: high, domains: [tax]}]"


def waiver(**fields):
    usual = {"id": "W-1", "rule": SECRET, "paths": ["shop.py"], "reason": "Revoked", "control": "Watched"}
    people = {"requester": "ann", "approver": "bob"}
    return usual | people | {"requested": TODAY, "expires": "2026-03-10"} | fields


def standings(*waivers, policy=None):
    return waiving.standings([Waiver.model_validate(one) for one in waivers], in_force(policy).policy, TODAY)


def finding(rule=SECRET, path="shop.py", severity="high", tests=()):
    return Rule(rule, severity, "default", "", "").finding("It is wrong.", path, tests=tests)


def applied(waivers, findings, evidence=(), paths=("shop.py",), policy=None, organisation=None):
    document = Document(path=WAIVERS_PATH, text=json.dumps({"waivers": waivers}))
    effective = in_force(policy, organisation, document)
    return waiving.apply(effective, [changed(path) for path in paths], list(evidence), findings, AT)


def severities(*args, **options):
    return [one.severity for one in applied(*args, **options)[1]]


@pytest.mark.parametrize(
    ("fields", "state", "why"),
    [
        ({}, "active", ""),
        ({"expires": TODAY}, "active", ""),
        ({"requested": "2026-02-01", "expires": "2026-02-28"}, "expired", "it ended on 2026-02-28"),
        ({"approver": None}, "requested", "nobody has approved it"),
        ({"revokedBy": "cy"}, "revoked", "cy revoked it"),
        ({"approver": "ANN"}, "void", "its approver is its requester"),
        ({"expires": "2026-05-30"}, "active", ""),
        ({"expires": "2026-05-31"}, "void", "it lasts more than 90 days"),
        ({"requested": "2026-05-01", "expires": "2026-05-31"}, "void", "it lasts more than 90 days"),
        ({"requested": "2025-11-01"}, "void", "it lasts more than 90 days"),
        ({"paths": ["src/*.py"]}, "active", ""),
        ({"paths": ["a.py", "s*/a.py"]}, "void", "a path has to begin with a name, and not with a wildcard"),
        ({"rule": "tests.not_run"}, "void", "tests.not_run can never be waived"),
        ({"rule": "policy.changed"}, "void", "policy.changed can never be waived"),
    ],
)
def test_a_waiver_has_a_state_and_a_reason_for_it(fields, state, why):
    [standing] = standings(waiver(**fields))
    assert (standing.state, standing.why) == (state, why)


def test_the_policy_can_forbid_more_waivers():
    assert waiving.can_be_waived(SECRET)
    assert not waiving.can_be_waived("ci.failed")
    assert standings(waiver(), policy="waivers: {never: ['security.*']}")[0].state == "void"


def test_the_active_waivers_of_one_rule_may_name_five_paths_together():
    five = [waiver(paths=["a", "b", "c"]), waiver(paths=["d", "e"])]
    others = [waiver(approver=None), waiver(rule="tests.flaky")]
    assert [one.state for one in standings(*five, *others)] == ["active", "active", "requested", "active"]
    states = [one.state for one in standings(*five, waiver(), *others)]
    assert states == ["void", "void", "void", "requested", "active"]


def test_a_waived_finding_stays_as_info_and_its_evidence_asks_for_a_look():
    failed = FACTORY.evidence("security:secrets", "failed", "One line.")
    [item], [waived] = applied([waiver()], [finding()], [failed])
    assert (waived.severity, waived.message) == ("info", "Waived by W-1 until 2026-03-10 (it was high): It is wrong.")
    assert (item.state, item.reason) == ("pending", "Waived. One line.")
    assert verdict_of([item], [waived]) == "attention"


@pytest.mark.parametrize("lack", [{"completeness": "partial"}, {"freshness": "stale"}])
def test_a_waiver_does_not_supply_what_was_not_seen(lack):
    failed = FACTORY.evidence("security:secrets", "failed", "One line.").model_copy(update=lack)
    evidence, findings = applied([waiver()], [finding()], [failed])
    assert verdict_of(evidence, findings) == "needs_evidence"


def test_a_waiver_leaves_missing_evidence_and_that_of_other_rules_as_they_are():
    evidence = [FACTORY.evidence("security:secrets", "unverified", ""), FACTORY.evidence("tests:pass", "failed", "")]
    assert applied([waiver()], [finding()], evidence)[0] == evidence


@pytest.mark.parametrize(("severity", "state"), [("high", "failed"), ("medium", "failed"), ("low", "pending")])
def test_evidence_stays_failed_while_another_finding_of_it_stands(severity, state):
    failed = FACTORY.evidence("security:secrets", "failed", "Two lines.")
    [item], _ = applied([waiver()], [finding(), finding(path="other.py", severity=severity)], [failed])
    assert item.state == state


def test_a_waiver_covers_only_its_own_rule_and_paths():
    findings = [
        finding(path="src/a.py"),
        finding(path="src2/a.py"),
        finding(path=None),
        finding("tests.flaky", "src/a"),
    ]
    assert severities([waiver(paths=["src"])], findings) == ["info", "high", "high", "high"]


def test_a_waiver_that_is_not_active_or_stands_under_a_broken_policy_takes_nothing_away():
    assert severities([waiver(approver=None)], [finding()]) == ["high"]
    assert severities([waiver()], [finding()], policy="unknown: 1") == ["high"]


@pytest.mark.parametrize(
    ("rule", "tests", "severity"),
    [
        ("tests.silenced", ["tests/test_a.py::test_a"], "info"),
        ("tests.silenced", ["tests/test_a.py::test_a", "tests/test_b.py::test_b"], "high"),
        ("tests.silenced", [], "high"),
        ("tests.failing", ["tests/test_a.py::test_a"], "high"),
    ],
)
def test_a_waiver_for_the_file_of_silenced_tests_counts_wherever_the_finding_points(rule, tests, severity):
    waivers = [waiver(rule=rule, paths=["tests/test_a.py"])]
    assert severities(waivers, [finding(rule, "pytest.ini", tests=tests)]) == [severity]


@pytest.mark.parametrize(
    ("paths", "organisation", "severity"),
    [
        (["core/a.py", "shop.py"], None, "info"),
        (["core/a.py", "core/b.py"], None, "high"),
        (["core/a.py", "till/a.py"], None, "high"),
        (["core/a.py"], "protectedPaths: ['vault/**']", "info"),
        (["core/a.py"], "protectedPaths: ['core/a.py']", "high"),
    ],
)
def test_a_finding_about_paths_needs_a_waiver_for_every_guarded_one_and_none_lifts_the_organisations(
    paths, organisation, severity
):
    rule = "scope.protected_path"
    waivers = [waiver(rule=rule, paths=["core/a.py"])]
    found = severities(waivers, [finding(rule, "core/a.py")], paths=paths, policy=GUARDING, organisation=organisation)
    assert found == [severity]


@pytest.mark.parametrize("waivers", [[], [waiver()]])
def test_an_edit_of_the_waivers_asks_for_a_look(waivers):
    _, [note] = applied(waivers, [], paths=[WAIVERS_PATH])
    assert (note.rule, note.severity, note.path) == ("waiver.changed", "medium", WAIVERS_PATH)


def test_one_broken_waiver_voids_the_file_and_is_pointed_out():
    _, [kept, note] = applied([waiver(), waiver(id="W-2", expires="soon")], [finding()])
    assert (kept.severity, note.rule) == ("high", "waiver.changed")
    assert note.message.startswith(f"No waiver applies: {WAIVERS_PATH}:1: ")
