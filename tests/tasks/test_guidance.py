import pytest

from depone.tasks.rules import guidance
from task_states import FOLDER, QUESTION, SLICES, STRAY, approval, check, facts, task

APPROVE = "Have a person run `depone task approve` in a terminal."
ADVANCE = "Run `depone task advance`."
ACCEPT = "Run `depone task accept`."
MEND = "Mend what the check reported. `depone check` shows it again."
MAKE = "Make the change inside the scope. On the way, `depone task verify` checks it."
CAUSE = 'Run `depone task accept --cause "FILE:LINE WHY"`, with the place in the old code and what was wrong there.'
PLANNING = {"mode": "standard", "stage": "plan"}
FAILED = {"verification": check(passed=False)}
UNCHANGED = {"changed": ()}


@pytest.mark.parametrize(
    ("fields", "tree", "steps"),
    [
        (PLANNING, {}, [ADVANCE]),
        (PLANNING, {"strays": (STRAY,)}, [STRAY.remedy, ADVANCE]),
        ({**PLANNING, "risk": "high"}, {"texts": {}}, [f"Fill in {FOLDER}/plan.md.", APPROVE, ADVANCE]),
        (
            {"mode": "standard", "checkpoints": {"CP1": "passed"}},
            {"texts": {}},
            [f"Put right {FOLDER}/plan.md.", ACCEPT],
        ),
        ({"mode": "controlled", "risk": "high"}, {}, [APPROVE]),
        ({"mode": "controlled", "slices": SLICES}, {}, [ADVANCE]),
        ({}, {}, [ACCEPT]),
        ({}, {"strays": (STRAY.model_copy(update={"remedy": None}),)}, [ACCEPT]),
        ({}, UNCHANGED, [MAKE, f'{ACCEPT} If the change mends a bug, add --cause "FILE:LINE WHY".']),
        ({"type_from": "flag"}, UNCHANGED, [MAKE, ACCEPT]),
        ({"work_type": "docs"}, UNCHANGED, [MAKE, ACCEPT]),
        (
            {"work_type": "bugfix"},
            UNCHANGED,
            [MAKE.replace("scope", "scope, with a test that fails without it"), CAUSE],
        ),
        ({"work_type": "bugfix", "verification": check()}, {}, ["Add a test that fails without the fix.", CAUSE]),
        ({"work_type": "bugfix", "verification": check(tree="older")}, {}, [CAUSE]),
        ({"verification": check()}, {}, [ACCEPT]),
        ({**FAILED, "failures": 1}, {}, [MEND, ACCEPT]),
        (FAILED, {"strays": (STRAY,)}, [STRAY.remedy, ACCEPT]),
        ({"verification": check(needs_approval=True)}, {}, [APPROVE, ACCEPT]),
        ({"verification": check(needs_approval=True), "approval": approval()}, {}, [ACCEPT]),
        ({"verification": check(needs_approval=True, tree="older")}, {}, ["Run `depone task verify`."]),
    ],
)
def test_an_open_task_is_told_its_steps_in_order(fields, tree, steps):
    assert guidance.while_open(task(**fields), facts(**tree)) == steps


def test_a_warning_comes_before_the_failure_that_raises_the_risk():
    assert "fails once more" in guidance.while_open(task(**FAILED, failures=2), facts())[1]


@pytest.mark.parametrize(
    ("allow", "step"),
    [
        ((), 'Put question 2 to a person, who runs `depone task answer "TEXT"`.'),
        (("docs/",), "Have a person run `depone task answer yes` to add docs/ to the scope, or say no."),
    ],
)
def test_an_open_question_is_the_only_step(allow, step):
    asking = task(questions=(QUESTION.model_copy(update={"allow": allow}),))
    assert guidance.while_open(asking, facts(strays=(STRAY,))) == [step]


@pytest.mark.parametrize(
    ("mode", "card", "commit"),
    [
        ("light", None, "Commit the change."),
        ("light", "card.md", "Commit the change with card.md."),
        ("standard", None, f"Commit the change with {FOLDER}."),
        ("standard", "card.md", f"Commit the change with {FOLDER}/, which now holds its knowledge-card.md."),
    ],
)
def test_an_accepted_task_is_committed_with_what_it_wrote(mode, card, commit):
    steps = guidance.after_the_end(task(mode=mode, stage="accepted"), card)
    assert steps == [commit, "Open a pull request, and run `depone pr NUMBER`."]


def test_a_closed_task_can_be_reopened():
    (step,) = guidance.after_the_end(task(stage="closed"), None)
    assert "`depone task resume t1`" in step


@pytest.mark.parametrize(
    ("branch", "words"),
    [("work", "waits on the branch work. Switch"), ("old", "its branch old is gone"), ("", "it has no branch")],
)
def test_a_task_that_is_elsewhere_says_where(branch, words):
    assert words in guidance.whereabouts(task(branch=branch), {"main", "work"})


@pytest.mark.parametrize(
    ("path", "pattern", "remedy"),
    [
        ("-f", None, "`depone task undo ./-f --yes`."),
        ("a b", "a *", "`depone task undo 'a b' --yes`, or have a person run `depone task approve --allow='a *'`."),
    ],
)
def test_the_remedy_for_a_stray_path_can_be_pasted_into_a_shell(path, pattern, remedy):
    assert guidance.remedy_for_stray(path, pattern) == f"Take it back with {remedy}"


def test_the_remedy_for_files_on_the_wrong_branch_keeps_them_on_disk():
    remedy = guidance.remedy_for_swept_up_files(task(mode="standard", root="my tasks"))
    assert "`git rm -r --cached 'my tasks/t1'`" in remedy
