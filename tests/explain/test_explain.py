import json

import pytest

from depone import cli
from depone.explain import rules, views
from depone.governance.rules.catalogue import RULES
from depone.report import explanations
from depone.report.text import Style


def test_every_rule_has_an_explanation_and_none_is_left_over():
    """Add what is missing to src/depone/report/explanations.toml, and run `make translations`."""
    explained = {id for id in explanations.by_rule() if ":" not in id}
    ids = {rule.id for rule in RULES}
    assert (sorted(ids - explained), sorted(explained - ids)) == ([], [])


def test_a_rule_without_an_explanation_still_has_a_title_and_its_remedy(monkeypatch):
    monkeypatch.setattr(explanations, "by_rule", dict)
    shown = views.text(rules.explain("tests.stopped_running"), Style())
    assert shown.startswith("Tests: stopped running")
    assert ("Switch these tests back on" in shown, "Example" in shown) == (True, False)


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_it_gives_the_reason_an_example_and_the_ways(capsys, format):
    assert cli.run(["explain", "tests.silenced", "--format", format]) == 0
    shown = capsys.readouterr().out
    parts = ["Why it matters", "Example", "pytest.mark.skip", "Ways to clear it", "--intended", "waiver request"]
    assert sorted(parts, key=shown.index) == parts


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("[Tests.Not-Run]", ["tests.not_run"]),
        ("silenced", ["tests.silenced"]),
        ("tests:fail-before", ["tests:fail-before"]),
        ("commands:lint", ["commands:*"]),
        ("imports", ["imports.undeclared", "imports.ignored_file"]),
    ],
)
def test_it_takes_a_name_as_a_report_shows_it(capsys, name, ids):
    assert cli.run(["explain", name, "--format", "json"]) == 0
    assert [rule["id"] for rule in json.loads(capsys.readouterr().out)["rules"]] == ids


def test_it_offers_no_waiver_where_none_could_count():
    (rule,) = rules.explain("tests.must_pass").rules
    assert not any("waiver" in way for way in rule.ways)


def test_an_unknown_name_gets_the_nearest_and_no_name_gets_all(capsys):
    assert cli.run(["explain", "tests.silense"]) == 2
    assert "did you mean 'tests.silenced'" in capsys.readouterr().err
    assert cli.run(["explain"]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()[:-2]]
    assert listed == [rule.id for rule in RULES]
