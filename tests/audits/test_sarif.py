"""Reading a scanner's results from SARIF."""

import pytest

from depone.audits.rules import sarif
from support import noise

LINES = {1: "eval(a)", 2: "    eval( a )", 3: "exec(b)", 4: ""}


def result(uri="a.py", line=1, text="It runs code", region=None, **more):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, **(region or {})}}
    return {"ruleId": "eval", "message": {"text": text}, "locations": [{"physicalLocation": place}], **more}


def read(*results, rule=None, tool="Scan", root="/repo", **run):
    driver = {"name": tool, "rules": [{"id": "eval", **(rule or {})}]}
    log = {"runs": [{"tool": {"driver": driver, "extensions": [{"rules": [{"id": "exec"}]}, {}]}, **run}]}
    log["runs"][0]["results"] = list(results)
    return sarif.sightings(log, root, lambda path, line: LINES[line])


def fingerprint(*results, **options):
    return read(*results, **options)[0].fingerprint


@pytest.mark.parametrize(
    ("run", "has_failed"),
    [
        ({"results": []}, False),
        ({"results": [], "invocations": [{"executionSuccessful": True}, {}]}, False),
        ({"results": [], "invocations": [{}, {"executionSuccessful": False}]}, True),
        ({"results": None}, True),
        ({}, True),
    ],
)
def test_a_tool_that_found_nothing_is_told_from_one_that_did_not_finish(run, has_failed):
    log = {"runs": [{"tool": {"driver": {"name": "Scan"}}, **run}]}
    assert sarif.failed_tools(log) == (["Scan"] if has_failed else [])
    assert sarif.sightings(log, "/repo", None) == []


def test_a_result_that_passed_does_not_apply_or_has_gone_is_no_alert():
    others = [result(kind="pass"), result(kind="notApplicable"), result(baselineState="absent")]
    assert [alert.line for alert in read(*others, result(line=3, kind="fail", baselineState="new"))] == [3]


@pytest.mark.parametrize(
    ("named", "rule"),
    [
        ({"ruleId": "a"}, "a"),
        ({"rule": {"id": "b"}}, "b"),
        ({"ruleIndex": 1}, "exec"),
        ({"ruleIndex": -1}, ""),
        ({}, ""),
    ],
)
def test_a_rule_is_named_in_any_of_three_ways_and_an_alert_need_have_no_place(named, rule):
    (alert,) = read({"message": {"text": "m"}, **named})
    assert (alert.tool, alert.rule, alert.path, alert.line) == ("Scan", rule, None, None)


@pytest.mark.parametrize(
    ("uri", "root", "path"),
    [
        ("./src/../a%20b.py", "/repo", "a b.py"),
        ("file:///repo/src/a.py", "/repo", "src/a.py"),
        ("file:///repository/a.py", "/repo", "/repository/a.py"),
        ("file:///C:/repo/src\\a.py", "C:/repo", "src/a.py"),
    ],
)
def test_a_path_is_relative_to_the_repository(uri, root, path):
    assert read(result(uri), root=root)[0].path == path


def test_a_file_can_be_given_by_its_index():
    indexed = result(locations=[{"physicalLocation": {"artifactLocation": {"index": 0}}}])
    assert read(indexed, artifacts=[{"location": {"uri": "b.py"}}])[0].path == "b.py"


@pytest.mark.parametrize(
    ("score", "severity"),
    [("9.0", "critical"), (8.9, "high"), ("7", "high"), ("6.9", "medium"), ("4.0", "medium"), ("3.9", "low")],
)
def test_a_security_score_decides_by_the_bands_of_cvss(score, severity):
    assert read(result(level="none"), rule={"properties": {"security-severity": score}})[0].severity == severity


@pytest.mark.parametrize(
    ("level", "default", "severity"),
    [("error", "note", "high"), (None, "note", "low"), ("none", None, "info"), (None, None, "medium")],
)
def test_without_a_score_the_results_level_decides_and_then_the_rules(level, default, severity):
    rule = {"defaultConfiguration": {"level": default}, "properties": {"security-severity": "unknown"}}
    assert read(result(level=level), rule=rule)[0].severity == severity


@pytest.mark.parametrize(
    ("text", "rule", "message"),
    [
        ("Two\n  lines", {"shortDescription": {"text": "No eval"}}, "Two lines"),
        (None, {"shortDescription": {"text": "No eval"}}, "No eval"),
        (None, {}, "eval"),
    ],
)
def test_the_message_is_one_line_from_the_result_or_else_its_rule(text, rule, message):
    assert read(result(text=text), rule=rule)[0].message == message


def test_a_message_is_short_and_holds_no_credential():
    (alert,) = read(result(text=f"Found ghp_{noise(36)} " + "and more " * 1000))
    assert (noise(36) in alert.message, alert.message[-1]) == (False, "…")


@pytest.mark.parametrize(
    ("other", "tool", "is_same"),
    [
        (result(line=2, text="Other words"), "SCAN", True),
        (result(line=3, region={"snippet": {"text": "eval(a)\n"}}), "Scan", True),
        (result(line=3), "Scan", False),
        (result("b.py"), "Scan", False),
        (result(ruleId="exec"), "Scan", False),
        (result(), "Other", False),
    ],
)
def test_a_fingerprint_is_of_the_tool_the_rule_the_file_and_the_lines_text(other, tool, is_same):
    assert (fingerprint(other, tool=tool) == fingerprint(result())) is is_same


@pytest.mark.parametrize("line", [4, None])
def test_without_a_lines_text_the_message_stands_in_without_its_numbers(line):
    first = fingerprint(result(line=line, text="Unused since line 4"))
    assert first == fingerprint(result(line=line, text="Unused since line 27"))
    assert first != fingerprint(result(line=line, text="Undefined since line 4"))


def test_identical_lines_are_told_apart_by_their_order_in_the_file():
    found = read(result("b.py"), result(line=2), result(line=1))
    assert [(alert.path, alert.line) for alert in found] == [("a.py", 1), ("a.py", 2), ("b.py", 1)]
    assert found[0].fingerprint == fingerprint(result()) != found[1].fingerprint


def test_a_fingerprint_that_users_have_committed_stays_the_same():
    assert fingerprint(result()) == "dbbc1637c7e6c10b"
