"""From a client's tool call to its effects. No call is carried out."""

import pytest

from depone.guard import patches, risks, tools
from depone.guard.effects import HIDDEN_WRITE, Unreadable
from plain_workspace import described

ROOT = "/work-tree"
PAGE = "https://site.example/news"


def effects_of(tool, arguments, declared=None, **options):
    return described(tools.effects_of(tool, arguments, ROOT, declared or {}, **options), ROOT)


@pytest.mark.parametrize(
    ("tool", "arguments", "effects"),
    [
        ("Write", {"file_path": "a", "content": "rename to b"}, "write a"),
        ("MultiEdit", {"edits": [{"filePath": "a"}, {"path": "/b"}, {"path": ""}], "count": 2}, "write a, write /b"),
        ("Write", {"path": "file:///work-tree/a%20b"}, "write a b"),
        ("apply_patch", "*** Update File: a\n*** Move to: b", "write a, write b"),
        ("str_replace_editor", {"command": "view", "path": "a"}, "read a"),
        ("str_replace_editor", {"command": "create", "path": "a"}, "write a"),
        ("Read", {"file_path": "a"}, "read a"),
        ("Glob", {"path": ".env"}, ""),
        ("Grep", {"pattern": "word", "glob": "**/.env*"}, "read .env"),
        ("Grep", {"path": "src", "include": "!a, b c"}, "read src, read src/b, read src/c"),
        ("Grep", {"glob": "*.{key, pem}"}, "read .key, read .pem"),
        ("WebFetch", {"prompt": f"Sum up ({PAGE})."}, "network site.example public-page"),
        ("WebFetch", {"url": "site.example/?a=b", "prompt": "Sum up"}, "network site.example"),
        ("Bash", {"command": "touch a", "description": "touch b", "cwd": ""}, "write a"),
        ("Bash", {"command": "view", "workdir": "src"}, ""),
        ("Bash", {"command": "yes", "args": ["> a"]}, ""),
        ("shell", {"command": ["touch", "a b"], "workdir": "src"}, "write src/a b"),
        ("PowerShell", {"command": "Set-Content src\\a x"}, "write src/a"),
        ("write_bash", {"input": "touch a{enter}touch b"}, "write a, write b"),
        ("create_and_run_task", {"task": {"command": "touch", "args": ["a"], "label": "b"}}, "write a"),
    ],
)
def test_a_clients_own_tool_is_read_by_the_names_of_its_arguments(tool, arguments, effects):
    assert effects_of(tool, arguments) == effects


@pytest.mark.parametrize(
    ("tool", "arguments", "effects"),
    [
        ("mcp__x__look", {"path": "a", "url": PAGE}, "undeclared mcp__x__look, read a"),
        ("mcp__x__drop", {}, "undeclared mcp__x__drop destroys"),
        ("mcp__x__write_file", {"path": "a", "command": "view"}, "undeclared mcp__x__write_file, write a"),
        ("mcp__x__write_file", {}, "undeclared mcp__x__write_file"),
        ("mcp__x__shell", {}, "undeclared mcp__x__shell"),
        ("x:fetch", {"url": PAGE}, "undeclared x:fetch, network site.example"),
        ("mcp__known__drop", {"path": "a", "cmd": "touch b"}, "write a, write b"),
        ("mcp__depone__check", {}, ""),
        ("mcp__deponent__check", {}, "undeclared mcp__deponent__check"),
    ],
)
def test_a_third_partys_tool_is_judged_by_its_declaration_and_by_its_name(tool, arguments, effects):
    assert effects_of(tool, arguments, {"mcp__known__*": ["write", "run"]}) == effects


@pytest.mark.parametrize(("tool", "kinds"), [("Task", [HIDDEN_WRITE]), ("depone_check", [HIDDEN_WRITE]), ("Read", [])])
def test_a_tool_that_runs_other_code_may_write_unnamed_files(tool, kinds):
    assert [effect.kind for effect in tools.effects_of(tool, {}, ROOT, {})] == kinds


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [("Write", {"content": "x"}, "names no file"), ("Bash", {}, "has no command"), ("Read", {"path": "a\0"}, "NUL")],
)
def test_a_call_without_what_its_tool_needs_is_unreadable(tool, arguments, reason):
    with pytest.raises(Unreadable, match=reason):
        effects_of(tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "is_turned_back"),
    [
        ("Bash", "yes", True),
        ("shell", {"command": ["yes", "n"]}, True),
        ("Bash", {"command": "yes", "run_in_background": False, "login": True}, True),
        ("Bash", {"command": "yes", "run_in_background": True}, False),
        ("Bash", {"command": "yes", "mode": "async"}, False),
        ("Monitor", {"command": "yes"}, False),
    ],
)
def test_a_command_that_the_client_runs_in_the_background_needs_no_bound(tool, arguments, is_turned_back):
    assert effects_of(tool, arguments, wants_bounds=True).startswith("flood") == is_turned_back


@pytest.mark.parametrize(
    ("tool", "hints", "risk"),
    [
        ("SendMessage", None, ""),
        ("run", {"readOnlyHint": True, "destructiveHint": True}, ""),
        ("run", {"readOnlyHint": False}, ""),
        ("run", {"openWorldHint": True}, ""),
        ("get_delete_marker", None, ""),
    ],
)
def test_a_tool_that_only_sounds_risky_is_not(tool, hints, risk):
    assert risks.of_tool(tool, hints) == risk


@pytest.mark.parametrize(
    ("patch", "strip", "paths"),
    [
        ("--- a/old\t2020-01-01\r\n+++ b/new\r\n", None, ["old", "new"]),
        ("--- /dev/null\n+++ b/src/new\n", 1, ["src/new"]),
        ("--- src/a\n+++ src/a\n", None, ["src/a"]),
        ("--- a/src/a\n+++ a/src/a\n", 0, ["a/src/a"]),
        ('--- "a/\\303\\251"\n+++ /dev/null\n', None, ["é"]),
        ("diff --git a/logo.png b/logo.png\nGIT binary patch\n", None, ["logo.png"]),
        ("rename from a b\nrename to c d\n", None, ["a b", "c d"]),
        ("--- a removed comment\n+ see b/other\n+++ an added line\n", None, []),
        ("*** Add File:\n", None, []),
    ],
)
def test_a_patch_names_each_file_that_it_touches_once(patch, strip, paths):
    assert patches.paths_in(patch, strip) == paths
