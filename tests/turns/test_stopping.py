"""The stop hook, from a client's payloads to its answer."""

import json

import pytest
from turn_taking import Agent

from depone.hook import clients
from depone.setup.collect.hooks import FILES
from depone.setup.commands.init import InitRequest, init
from depone.turns import rules
from depone.turns.commands import stopping
from guarded import hook, start, step
from support import BROKEN, CALC, FIXED, REGRESSION, TESTS

pytestmark = pytest.mark.usefixtures("home")
SAID = "Depone: a \nb"
SKIPPED = TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")


def stop(project, **fields):
    done = hook(project, "claude", {"session_id": "s", "hook_event_name": "Stop", **fields})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")


def test_an_agent_is_sent_back_once_for_each_tree_and_then_its_user_is_told(project):
    agent = Agent(project.calc().write({"calc.py": BROKEN}))
    to_agent, to_user = agent.stop()
    assert ("test_add" in to_agent, len(to_agent.splitlines()) <= 8, to_user) == (True, True, "")
    assert "To do: Fix the code until these tests pass.\n" in to_agent

    project.commit({"tests/test_calc.py": SKIPPED})
    to_agent, _ = agent.stop()
    assert ("then skipped" in to_agent, "`depone check --base " in to_agent) == (True, True)
    to_agent, to_user = agent.stop()
    assert (to_agent, to_user.startswith("blocked")) == ("", True)
    assert agent.stop() == ("", "")


def test_a_red_test_that_the_prompt_names_must_pass(project):
    agent = Agent(project.calc().write({"tests/test_calc.py": TESTS + REGRESSION}))
    agent.prompt("Make test_half_odd pass, and keep test_gone and test_add.").edit("notes.md")
    assert "Must pass, but on the new code the base's version still fails" in agent.stop()[0]


def test_a_test_that_was_failing_already_is_reported_once_in_a_session(project):
    agent = Agent(project.calc().commit({"tests/test_calc.py": TESTS + REGRESSION}))
    assert "already failing" in agent.prompt().edit("notes.md", "one").stop()[1]
    assert agent.prompt().edit("notes.md", "two").stop() == ("", "")


def test_it_holds_while_a_task_allows_no_edit_and_only_tells_the_user_while_it_waits_for_them(project):
    assert start(project.calc(), "Tidy the sums", mode="controlled").task.is_planning
    to_agent, _ = Agent(project.write({"calc.py": BROKEN})).stop()
    assert ("test_add" in to_agent, "The task allows no edit yet" in to_agent) == (True, True)
    step(project, "ask", text="Is it so?", looked_at=("calc.py",))
    to_agent, to_user = Agent(project, "another").stop()
    assert (to_agent, "test_add" in to_user) == ("", True)


def test_a_slow_suite_is_answered_in_time_and_reports_later(project, tmp_path):
    gate = tmp_path / "gate"
    waiting = f"import os, time\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.1)\n"
    init(InitRequest(client="claude", path=project.calc({"tests/conftest.py": waiting}).root, hooks=True))
    settings = project.root / FILES["claude"]
    settings.write_text(settings.read_text().replace("600", "1"))
    project.write({".git/info/exclude": ".claude\n", "calc.py": BROKEN})
    try:
        assert "still running" in stop(project)["reason"]
        assert "not verified" in stop(project, stop_hook_active=True)["systemMessage"]
    finally:
        gate.touch()
    # This waits for the lock of the check that is still running.
    stopping.work(project.root, "s")
    assert "test_add" in stop(project)["reason"]


def test_a_project_without_tests_or_commits_is_objected_to_once_in_a_session(project):
    agent = Agent(project).prompt("Write a calculator")
    assert "needs_evidence" in agent.edit("calc.py", CALC).stop()[0]
    assert "needs_evidence" in agent.edit("calc.py", FIXED).stop()[1]


def test_no_turn_has_more_objections_than_a_client_obeys():
    made = []
    for tree in "abacdefg":
        if rules.may_object(tree, made, "", ()):
            made.append(tree)
    assert made == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("client", "to_agent", "to_user"),
    [
        ("claude", {"decision": "block", "reason": SAID}, {"systemMessage": SAID}),
        ("gemini", {"decision": "deny", "reason": SAID}, {"systemMessage": SAID}),
        ("cursor", {"followup_message": SAID}, {"user_message": SAID}),
        ("copilot", {"decision": "block", "reason": SAID}, {"type": "progress", "message": SAID}),
        (
            "vscode",
            {"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": SAID}},
            {"systemMessage": SAID},
        ),
    ],
)
def test_each_client_is_answered_in_its_own_format(capsys, client, to_agent, to_user):
    event = clients.Event(client, clients.STOP)
    event.send_back(["a\x1b", "b"])
    event.tell_user(["a\x1b", "b"])
    assert [json.loads(line) for line in capsys.readouterr().out.splitlines()] == [to_agent, to_user]
