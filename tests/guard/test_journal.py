"""What the guard leaves behind for the ledger and for the open task."""

import json

import pytest

from depone.guard import journal
from depone.guard.decide import Guard, Ruling
from depone.guard.effects import RUN, UNSEEN, WRITE, Effect
from depone.guard.standing import GuardRules
from depone.guard.workspace import Workspace


def guard_of(root, task=""):
    (root / ".git/depone").mkdir(parents=True)
    return Guard(Workspace(str(root), str(root / ".git")), GuardRules({"task": task}), lambda _: "")


def entries(root):
    return [json.loads(file.read_text()) for file in (root / ".git/depone/inbox").glob("*.json")]


def test_a_refused_command_is_recorded_without_its_later_words(tmp_path):
    ruling = Ruling(Effect(RUN, f"npm publish {UNSEEN} --otp 123456"), "boundary.publish", "No.")
    journal.record(guard_of(tmp_path), [ruling], "codex")
    (entry,) = entries(tmp_path)
    assert entry.pop("at").endswith("Z")
    assert entry == {
        "outcome": "refused",
        "rule": "boundary.publish",
        "effect": "run",
        "target": "npm publish …",
        "grant": None,
        "task": None,
        "client": "codex",
    }


@pytest.mark.parametrize(("grant", "outcome"), [("", "asked"), ("g1", "allowed")])
def test_a_question_and_the_use_of_a_grant_are_each_recorded(tmp_path, grant, outcome):
    ruling = Ruling(Effect(WRITE, "/opt/a name of five words"), "boundary.outside", "No.")
    ruling.grant = grant
    journal.record(guard_of(tmp_path, "greet"), [ruling, ruling], "claude", asked=True)
    found = [(entry["outcome"], entry["grant"], entry["task"], entry["target"]) for entry in entries(tmp_path)]
    assert found == [(outcome, grant or None, "greet", "/opt/a name of five words")] * 2


@pytest.mark.parametrize(("task", "seen"), [("greet", [b"a\0b\0a\0b\0"]), ("", [])])
def test_allowed_writes_add_up_only_during_a_task(tmp_path, task, seen):
    guard = guard_of(tmp_path, task)
    guard.written = ["a", "b"]
    journal.record(guard, [], "claude")
    journal.record(guard, [], "claude")
    assert [file.read_bytes() for file in tmp_path.glob(".git/depone/seen")] == seen


def test_nothing_is_left_in_a_folder_that_is_no_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guard = Guard(Workspace(str(tmp_path)), GuardRules(), lambda _: "")
    journal.record(guard, [Ruling(Effect(WRITE, "/opt/a"), "boundary.outside", "No.")], "claude")
    assert list(tmp_path.iterdir()) == []
