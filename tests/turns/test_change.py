"""What counts as a turn's own change. No test of a project runs here."""

import json
import subprocess
import sys

import pytest
from turn_taking import Agent

from depone.hook import outside
from depone.hook.sessions import Mark

pytestmark = pytest.mark.usefixtures("home")
FILES = {"a.py": "a", "b.py": "b", "c.py": "c"}


@pytest.fixture
def agent(project):
    return Agent(project.commit(FILES))


@pytest.mark.parametrize("is_told_of_prompts", [True, False])
def test_the_users_uncommitted_work_is_the_base_and_the_agents_commits_are_its_change(agent, is_told_of_prompts):
    agent.project.write({"a.py": "the user's", "new.py": "the user's"})
    if is_told_of_prompts:
        agent.prompt()
    assert agent.edit("b.py").git("commit", "-am", "Mine").edit("c.py").checked() == ["b.py", "c.py"]


def test_an_edit_by_the_user_or_by_another_session_is_not_this_ones(agent):
    reader, writer = Agent(agent.project, "reader").prompt(), Agent(agent.project, "writer").prompt()
    silent = Agent(agent.project, "silent").prompt()
    reader.call("Read", file_path="a.py").call("Bash", command="git log -3 | head; grep -rn x . 2>/dev/null")
    agent.prompt().edit("a.py")
    writer.edit("b.py").call("Bash", command="python make.py").project.write({"c.py": "made"})
    assert (reader.checked(), silent.checked(), writer.checked()) == ([], [], ["b.py", "c.py"])
    assert "b.py" not in agent.checked()


def test_what_git_brings_in_is_not_the_agents(agent):
    project = agent.project
    project.git("switch", "-qc", "upstream")
    project.commit({"a.py": None, "b.py": "theirs", "theirs.py": ""}).git("switch", "-q", "main")
    assert agent.prompt().git("switch", "upstream").checked() == []
    assert agent.git("switch", "main").edit("c.py").git("commit", "-am", "Mine").checked() == ["c.py"]
    assert agent.git("merge", "--no-commit", "upstream").checked() == ["c.py"]
    assert agent.git("merge", "--abort").git("rebase", "upstream").checked() == ["c.py"]
    assert agent.edit("b.py").checked() == ["b.py", "c.py"]


def test_an_interrupted_turn_goes_on_and_an_interrupted_question_does_not(agent):
    agent.prompt().call("Read", file_path="a.py").project.write({"a.py": "the user's"})
    agent.prompt("Mend test_b").edit("b.py").prompt("And test_c too").prompt("").prompt("Depone: mend test_d")
    assert (agent.checked(), agent.job().names) == (["b.py"], ("test_b", "test_c"))


def test_work_that_did_not_pass_is_checked_with_later_edits_until_it_is_committed(agent):
    job = agent.prompt().edit("a.py").job()
    agent.session.end_turn(Mark(vars(Mark.now(agent.workspace)) | {"tree": job.tree, "unsettled_base": job.base}))
    agent.project.write({"b.py": "the user's"})
    assert agent.prompt().call("Bash", command="pytest").checked() == []
    assert agent.edit("c.py").checked() == ["a.py", "c.py"]
    agent.session.end_turn()
    agent.project.commit()
    assert agent.prompt().edit("c.py", "again").checked() == ["c.py"]


def test_a_claim_counts_whether_it_is_made_to_a_check_or_in_a_commit(agent):
    agent.project.commit({"test_a.py": "def test_a():\n    assert 1\n"})
    agent.prompt().edit("test_a.py", "def test_a():\n    assert 2\n").project.read(intended="test_a: It was wrong")
    agent.project.commit(message="Mend\n\nTest-Change: test_b: So was this")
    assert agent.job().claims == ("test_b: So was this", "test_a: It was wrong")


def test_an_edit_that_git_was_told_to_overlook_shows_in_the_stamp(agent):
    agent.project.git("update-index", "--assume-unchanged", "a.py")
    before = Mark.now(agent.workspace).stamp
    agent.project.write({"a.py": "edited"})
    assert Mark.now(agent.workspace).stamp != before
    assert outside.git(agent.workspace, ["status", "--short"]) == ""


@pytest.mark.usefixtures("unmeasured")
def test_a_question_starts_nothing_but_git(agent):
    code = "import sys; from depone.hook import main; sys.argv[1:] = ['claude']; main(); print(*sys.modules)"
    command = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    for event in ({"hook_event_name": "UserPromptSubmit", "prompt": "Why?"}, command, {"hook_event_name": "Stop"}):
        run = {"cwd": agent.project.root, "input": json.dumps(event), "text": True}
        loaded = subprocess.check_output([sys.executable, "-Ic", code], **run).split()
        assert ("depone.hook" in loaded, {"subprocess", "pydantic"} & set(loaded)) == (True, set())
