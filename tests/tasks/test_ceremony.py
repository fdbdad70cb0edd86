"""A task asks for as much as its diff, its risk and the policy call for."""

import pytest

from depone.policy.schema import Policy
from depone.tasks.commands import cards, guarding, task
from depone.tasks.rules import bugs
from guarded import fill, start, step, write
from support import CALC, FIXED, REGRESSION, TESTS, policy

pytestmark = pytest.mark.usefixtures("home")
# The comparison of old and new code takes most of a check's time, and has tests of its own.
QUICK = policy("tests: {compareBehaviour: false}")
HONEST = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
PLAN = "## Approach\nReword.\n## Steps\n1. Edit.\n## Validation\nRead it.\n"


def test_a_small_fix_takes_two_commands_and_leaves_one_short_page(project, depone):
    project.calc()
    begun = depone("task start 'Fix half for odd numbers'", "--cause")
    assert not any(word in begun for word in ("CP", "poch", "assist", "light"))
    assert project.write(HONEST).read().assessment.classification.risk == "low"
    depone("task accept --cause 'calc.py:6 floor division drops the half'", "accepted")
    (page,) = project.root.glob(".depone/**/*.md")
    text = page.read_text()
    assert len(text.splitlines()) <= 22
    assert all(words in text for words in ("calc.py:6", "::test_half_odd", "scope: calc.py", "Regression run: ready"))


def test_the_diff_reveals_a_bug_that_the_goal_does_not_name(project):
    start(project.calc(QUICK), "Keep halves exact")
    refused = step(project.write(HONEST), "accept")
    assert (refused.ok, refused.task.work_type, "--cause" in refused.next_steps[-1]) == (False, "bugfix", True)
    wish = refused.task.but(work_type="feature", goal="Change halves to floats")
    assert bugs.after_check(wish, Policy(schemaVersion=1)).work_type == "feature"
    assert "calc.py:99" in step(project, "accept", cause="calc.py:99 floor division").blockers[0]
    assert "what was wrong" in step(project, "accept", cause="calc.py:6").blockers[0]
    assert step(project, "accept", cause="calc.py:6 整除丢掉了小数").ok


def test_a_fix_without_a_test_owes_a_command_that_reproduces_the_bug(project):
    start(project.calc(QUICK), "Fix half for odd numbers")
    refused = step(project.write({"calc.py": FIXED}), "accept", cause="calc.py:6 floor division")
    assert "Nothing shows the bug" in refused.blockers[0]
    assert not step(project, "verify", reproduce="true").ok
    assert step(project, "accept", reproduce="python -c 'import calc; assert calc.half(3) == 1.5'").ok


def test_a_test_that_was_failing_already_reproduces_the_bug(project):
    start(project.calc(QUICK | {"tests/test_calc.py": TESTS + REGRESSION}), "Fix the failing test")
    accepted = step(project.write({"calc.py": FIXED}), "accept", cause="calc.py:6 floor division")
    assert (accepted.ok, accepted.task.verification.failing_before) == (True, ("tests/test_calc.py::test_half_odd",))


def test_tidying_owes_no_root_cause(project):
    start(project.calc(QUICK | {"calc.py": "import os\n" + CALC}), "Fix lint warnings")
    accepted = step(project.write({"calc.py": CALC}), "accept")
    assert (accepted.ok, accepted.mode, (project.root / ".depone").exists()) == (True, "light", False)
    assert bugs.expected_type("Fix the crash in the lint command", "bugfix") == "bugfix"


def test_the_policy_can_require_a_task_and_a_word_before_each_stage(project):
    project.commit(policy("tasks: {required: true, confirmStages: true}"))
    assert write(project, "a.md") == "task.required"
    start(project)
    assert write(project, "a.md") == "task.held"
    task.approve(project.root, ())
    assert write(project, "a.md") is None
    assert "approve" in step(project.write({"a.md": "Hello.\n"}), "accept").blockers[0]
    task.approve(project.root, ())
    assert step(project, "accept").ok


def test_validators_hold_a_checkpoint_and_commands_follow_a_transition(project, tmp_path):
    log = tmp_path / "log"
    settings = f"""tasks:
  validators:
  - {{checkpoint: CP1, name: rollback, command: 'touch litter; grep Rollback $DEPONE_TASK_FOLDER/plan.md'}}
  - {{checkpoint: CP5, command: 'test -f CHANGELOG.md'}}
  transitions:
  - {{to: execution, command: 'echo $DEPONE_TASK_FROM $DEPONE_TASK_STAGE >> "{log}"'}}
  - {{to: accepted, command: 'echo no such channel; false'}}"""
    begun = start(project.commit(policy(settings)), mode="standard")
    fill(project, begun, plan=PLAN)
    assert "'rollback' does not pass" in step(project, "advance").blockers[0]
    fill(project, begun, plan=PLAN + "Rollback: revert it.\n")
    assert step(project, "advance").ok
    assert "CHANGELOG.md" in step(project.write({"a.md": "Hello.\n"}), "accept").blockers[0]
    accepted = step(project.write({"CHANGELOG.md": "Greets.\n"}), "accept")
    assert (accepted.ok, "no such channel" in accepted.warnings[0]) == (True, True)
    assert (log.read_text(), (project.root / "litter").exists()) == ("plan execution\n", False)


def test_cards_can_be_turned_off(project):
    fill(project, start(project.commit(policy("tasks: {cards: off}")), mode="standard"), plan=PLAN)
    step(project, "advance")
    assert step(project.write({"a.md": "Hello.\n"}), "accept").ok
    assert cards.rebuilt(project.root).cards == ()


def test_a_required_card_can_be_made_for_work_that_is_done_already(project):
    project.calc(policy("tasks: {cards: required}")).git("switch", "-qc", "work")
    missing = project.commit(HONEST).read()["task:card"]
    assert (missing.state, "--adopt" in missing.recommended_next_actions[0]) == ("unverified", True)
    start(project, "Add exact halves", adopt=True)
    assert step(project, "accept").task.changed == tuple(HONEST)
    assert "task:card" not in [item.id for item in project.read().assessment.evidence]


def test_the_projects_own_rules_are_a_layer_and_reach_the_brief_without_deciding(project):
    files = {
        "AGENTS.md": "Use tabs.\n",
        "pay/AGENTS.md": "\ufeffUse spaces.\r\nNever edit these files.\r\n",
        "web/AGENTS.md": "Use React.\n",
        "pay/a.py": "",
        ".github/CODEOWNERS": "* @all\r\n/pay/ @org/money\r\n",
        ".github/instructions/py.instructions.md": "---\napplyTo: '**/*.{py,pyi}'\n---\nAnnotate types.\n",
        ".coderabbit.yaml": "reviews:\n  path_instructions:\n  - path: 'pay/**'\n    instructions: Count in cents.\n",
    }
    explained = guarding.explain(project.commit(files).root, "pay/a.py")
    sources = {rule.source for rule in explained.project_rules}
    assert sources == {
        "pay/AGENTS.md:1",
        "AGENTS.md:1",
        ".github/CODEOWNERS:2",
        ".github/instructions/py.instructions.md:1",
        ".coderabbit.yaml:3",
    }
    between_files, with_policy = explained.conflicts
    assert between_files == 'pay/AGENTS.md:1 says "Use spaces", and AGENTS.md:1 says "Use tabs".'
    assert "a write is allowed" in with_policy
    begun = start(project, "Add a greeting", "pay/**")
    assert ({rule.source for rule in begun.project_rules}, write(project, "pay/a.py")) == (sources, None)
    assert "Planted" not in task.status(project.write({"pay/AGENTS.md": "Planted.\n"}).root).model_dump_json()
