"""All that a release offered is still there, and means the same. Additions are welcome."""

import copy
import json
from pathlib import Path

import pytest
from released import surface
from released.schemas import breaks

from depone import cli

HERE = Path(__file__).parent
DOCS = HERE.parent.parent / "docs"
INTERFACES = sorted(HERE.glob("*/interface"))

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture(params=INTERFACES, ids=lambda folder: folder.parent.name)
def interface(request):
    return request.param


def lines(file):
    return file.read_text(encoding="utf-8").splitlines()


def subjects(facts):
    """Return the commands or functions that some facts are about."""
    return {fact.partition(":")[0] for fact in facts}


def broken(released, today):
    """Return the released facts that no longer hold, and the demands that old callers would not meet."""
    found = []
    for fact in sorted(set(released) - set(today)):
        if not fact.endswith(" is required"):
            found.append(f"No longer true: {fact}")
    known = subjects(released)
    for fact in sorted(set(today) - set(released)):
        if fact.endswith(" is required") and fact.partition(":")[0] in known:
            found.append(f"A new demand: {fact}")
    return found


def test_every_command_keeps_its_flags_choices_and_defaults(interface):
    released = lines(interface / "commands.txt")
    today = []
    for command in subjects(released):
        today += surface.command_facts(command)
    assert broken(released, today) == []


def test_the_facts_of_a_command_are_the_same_after_an_error_on_a_narrow_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert cli.run(["assess-pr", "--unknown"]) == 2
    assert "assess-pr: --format accepts sarif" in surface.command_facts("assess-pr")


def test_every_rule_keeps_its_id(interface):
    today = surface.rule_facts((DOCS / "rules.md").read_text(encoding="utf-8"))
    assert broken(lines(interface / "rules.txt"), today) == []


def test_every_result_keeps_its_fields_and_their_types(interface):
    today = surface.result_facts((DOCS / "json.md").read_text(encoding="utf-8"))
    assert broken(lines(interface / "results.txt"), today) == []


def test_the_python_interface_keeps_its_names_and_signatures(interface):
    assert broken(lines(interface / "api.txt"), surface.api_facts()) == []


def test_the_programs_and_plug_ins_still_load(interface):
    assert broken(lines(interface / "entry-points.txt"), surface.entry_point_facts()) == []


def test_the_policy_schema_accepts_all_that_it_did(interface):
    released = json.loads((interface / "policy-schema.json").read_bytes())
    assert breaks(released, surface.policy_schema(), is_input=True) == []


def test_the_server_keeps_its_tools_and_resources(interface):
    released = json.loads((interface / "mcp.json").read_bytes())
    today = surface.served()
    assert released["resources"].items() <= today["resources"].items()
    assert released["tools"].keys() <= today["tools"].keys()
    for name, old in released["tools"].items():
        new = today["tools"][name]
        assert breaks(old["inputSchema"], new["inputSchema"], is_input=True) == [], name
        assert breaks(old["outputSchema"], new["outputSchema"], is_input=False) == [], name


def test_the_comparison_of_facts_tells_a_break_from_an_addition():
    released = ["check: --base exists", "check: --base is required"]
    assert broken(released, ["check: --base exists", "check: --new exists", "new: --flag is required"]) == []
    assert broken(released, ["check: --new is required"]) == [
        "No longer true: check: --base exists",
        "A new demand: check: --new is required",
    ]


def test_a_command_that_is_gone_has_no_facts():
    assert surface.command_facts("task gone") == []


SCHEMA = {
    "type": "object",
    "required": ["count"],
    "properties": {
        "count": {"type": "integer", "maximum": 9},
        "level": {"anyOf": [{"type": "string", "enum": ["low", "high"]}, {"type": "null"}], "default": None},
    },
}


@pytest.mark.parametrize(
    ("is_input", "field", "schema", "expected"),
    [
        (True, "count", {"type": "integer", "maximum": 10}, []),
        (True, "added", {"type": "string"}, []),
        (True, "count", {"type": "integer", "maximum": 8}, [".count has a lower maximum"]),
        (True, "count", {"type": "integer", "minimum": 1}, [".count has a higher minimum"]),
        (True, "count", {"type": "integer", "enum": [1]}, [".count accepts fewer values"]),
        (True, "level", SCHEMA["properties"]["level"] | {"default": "low"}, [".level has another default"]),
        (True, "level", {"type": "string", "default": None}, [".level has another type"]),
        (False, "level", {"type": "string"}, []),
        (False, "count", {"anyOf": [{"type": "integer"}, {"type": "null"}]}, [".count has another type"]),
    ],
)
def test_the_comparison_of_schemas_tells_a_break_from_an_addition(is_input, field, schema, expected):
    changed = copy.deepcopy(SCHEMA)
    changed["properties"][field] = schema
    assert breaks(SCHEMA, changed, is_input=is_input) == expected


def test_the_comparison_of_schemas_sees_fields_come_and_go():
    changed = {"type": "object", "required": ["added"], "properties": {"level": SCHEMA["properties"]["level"]}}
    assert breaks(SCHEMA, changed, is_input=True) == [".added is now required", ".count is gone"]
    assert breaks(SCHEMA, changed, is_input=False) == [".count may be missing", ".count is gone"]
