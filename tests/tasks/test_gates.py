import pytest

from depone.tasks.rules import gates
from task_states import FOLDER, QUESTION, ROOT_CAUSE, SLICES, STRAY, TEXTS, approval, check, facts, task

WAITS = "Question 2 waits for a person's answer: Round up?"
PASSED = {"verification": check()}
BUG = {"work_type": "bugfix", "verification": check(failing_before=("t.py::test_half",))}
SLICED = {"mode": "controlled", "slices": SLICES}


def says(blockers, *words):
    """Return whether there is one blocker for each of the words, in their order."""
    return len(blockers) == len(words) and all(word in blocker for word, blocker in zip(words, blockers, strict=True))


@pytest.mark.parametrize(
    ("mode", "stage", "following", "checkpoints"),
    [
        ("light", "execution", "accepted", []),
        ("standard", "plan", "execution", ["CP1", "CP4"]),
        ("controlled", "analysis", "plan", ["CP0", "CP2"]),
        ("controlled", "plan", "slices", ["CP1"]),
        ("controlled", "slices", "execution", ["CP3", "CP4"]),
        ("controlled", "execution", "verification", []),
        ("controlled", "acceptance", "accepted", []),
    ],
)
def test_each_stage_leads_to_the_next_through_its_checkpoints(mode, stage, following, checkpoints):
    at_stage = task(mode=mode, stage=stage)
    assert gates.next_stage(at_stage) == following
    assert gates.checkpoints_after_stage(at_stage) == checkpoints


def test_a_higher_mode_has_more_checkpoints():
    assert gates.checkpoints_at_acceptance(task()) == ["CP4", "CP5"]
    assert list(gates.checkpoints_of(task(mode="standard"))) == ["CP1", "CP4", "CP5"]
    assert list(gates.checkpoints_of(task(mode="controlled"))) == ["CP0", "CP1", "CP2", "CP3", "CP4", "CP5"]


@pytest.mark.parametrize(
    ("stage", "checkpoint", "document"),
    [
        ("analysis", "CP0", "analysis.md"),
        ("analysis", "CP2", "root-cause.md"),
        ("plan", "CP1", "plan.md"),
        ("slices", "CP3", "slices.md"),
    ],
)
def test_an_empty_document_stops_its_stage_and_every_later_one(stage, checkpoint, document):
    planning = task(mode="controlled", work_type="bugfix", stage=stage)
    working = planning.but(stage="execution", checkpoints={checkpoint: "passed"})
    emptied = facts(texts=TEXTS | {document: ""})
    for one in (planning, working):
        assert gates.to_advance(one, facts()) == gates.unfinished_documents(one, facts()) == []
        assert says(gates.to_advance(one, emptied), f"{checkpoint}: {FOLDER}/{document} ")
        assert gates.unfinished_documents(one, emptied) == [f"{FOLDER}/{document}"]


def test_a_feature_needs_no_root_cause():
    assert gates.to_advance(task(mode="controlled", stage="analysis"), facts(texts=TEXTS | {"root-cause.md": ""})) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ROOT_CAUSE.replace(":6", ":1"), []),
        (ROOT_CAUSE.replace(":6", ":0"), ["calc.py:0, which did not exist"]),
        (ROOT_CAUSE.replace(":6", ":6 and calc.py:7"), ["calc.py:7, which did not exist"]),
        (ROOT_CAUSE.replace("calc.py:6", "new.py:1"), ["new.py:1, which did not exist"]),
        (ROOT_CAUSE.replace(":6", ""), ["Location needs a `file:line`"]),
        (ROOT_CAUSE + "## Reproduction\nJust try it.", ["Reproduction needs a command"]),
        (ROOT_CAUSE + "## Reproduction\n`python calc.py`", []),
    ],
)
def test_a_root_cause_names_lines_that_existed_and_reproduces_by_a_command(text, words):
    bug = task(mode="controlled", work_type="bugfix", stage="analysis")
    assert says(gates.to_advance(bug, facts(texts=TEXTS | {"root-cause.md": text})), *words)


def test_slices_cannot_be_rewritten_once_work_has_begun():
    working = task(**SLICED, checkpoints={"CP3": "passed"})
    assert gates.to_advance(working, facts()) == []
    assert gates.to_advance(working, facts(texts=TEXTS | {"slices.md": "## All\nPaths: `src`"})) == [
        "CP3: slices.md has changed since work began. Restore it to: 'Code' with src/a.py; 'Docs' with docs."
    ]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"risk": "medium"}, []),
        ({"risk": "high"}, [f"CP4: A person has to read the documents in {FOLDER}/"]),
        ({"profile": "guarded"}, ["CP4: A person"]),
        ({"risk": "high", "approval": approval(tree="older")}, []),
        ({"risk": "high", "approval": approval(documents="older")}, ["CP4: A person"]),
        ({"risk": "high", "approval": approval(verified=False)}, ["CP4: A person"]),
        ({"confirm_stages": True}, ["CP4: A person"]),
        ({"confirm_stages": True, "approval": approval(step="plan 0")}, []),
        ({"confirm_stages": True, "approval": approval(step="analysis 0")}, ["what this stage has made"]),
        ({"confirm_stages": True, "approval": approval(step="plan 0", tree="older")}, ["what this stage has made"]),
        ({"risk": "high", "mode": "controlled"}, []),
        ({"confirm_stages": True, "mode": "controlled"}, ["what this stage has made"]),
    ],
)
def test_a_person_is_asked_once_to_approve_these_very_documents(fields, words):
    planning = task(**{"mode": "standard", "stage": "plan"} | fields)
    assert says(gates.to_advance(planning, facts()), *words)
    assert gates.awaits_approval_to_advance(planning, facts()) is bool(words)
    assert gates.unfinished_documents(planning, facts()) == []


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({}, "missing"),
        (PASSED, "passed"),
        ({"verification": check(passed=False)}, "failed"),
        ({"verification": check(verified=False)}, "unverified"),
        ({"verification": check(tree="older")}, "stale"),
        ({**PASSED, "reproduction": "python calc.py"}, "stale"),
        ({"verification": check(reproduction="python calc.py"), "reproduction": "python calc.py"}, "passed"),
    ],
)
def test_a_check_counts_only_for_its_tree_and_its_reproduction(fields, state):
    assert gates.evidence(task(**fields), facts()) == state


@pytest.mark.parametrize(
    ("fields", "tree", "words"),
    [
        (PASSED, {}, []),
        ({}, {}, ["No check has run on this change. Run `depone task verify`."]),
        ({"verification": check(passed=False)}, {}, ["The last check did not pass"]),
        (PASSED, {"tree": "later"}, ["Files have changed since the last check"]),
        (PASSED, {"changed": ()}, ["Nothing has changed"]),
        (PASSED, {"unfinished": "Finish the merge."}, ["Finish the merge."]),
        (PASSED, {"strays": (STRAY,)}, [STRAY.reason]),
        ({"questions": (QUESTION,)}, {}, [WAITS]),
        ({**PASSED, "questions": (QUESTION.model_copy(update={"answer": "No"}),)}, {}, []),
        ({"mode": "standard", "stage": "plan"}, {}, ["still at its plan stage"]),
        ({**PASSED, **SLICED}, {}, ["Some slices are not done"]),
        ({**PASSED, **SLICED, "slice": 1}, {}, []),
        ({**PASSED, **SLICED, "stage": "acceptance"}, {}, []),
        ({**PASSED, "profile": "regulated"}, {}, ["read the finished change"]),
        ({**PASSED, "profile": "regulated"}, {"changed": ()}, ["Nothing has changed"]),
        (BUG, {}, ["A bug fix has to name its root cause."]),
        (BUG, {"changed": ()}, ["Nothing has changed"]),
        ({**BUG, "type_from": "diff"}, {}, ["`depone task accept --type feature`"]),
        ({**BUG, "cause": "calc.py:6 it floors"}, {}, []),
        ({**BUG, "cause": "calc.py:7 it floors"}, {}, ["calc.py:7, which did not exist"]),
        ({**BUG, "mode": "controlled"}, {}, []),
        ({**BUG, **PASSED, "cause": "calc.py:6 it floors"}, {}, ["Nothing shows the bug"]),
        ({**BUG, **PASSED, "cause": "calc.py:6 it floors"}, {"tree": "later"}, ["Files have changed"]),
    ],
)
def test_what_keeps_a_task_from_being_accepted(fields, tree, words):
    assert says(gates.to_accept(task(**fields), facts(**tree)), *words)


@pytest.mark.parametrize("fields", [{"mode": "standard", "stage": "plan"}, {"questions": (QUESTION,)}])
def test_no_check_is_proposed_while_none_can_run(fields):
    assert gates.unproven(task(**fields), facts()) == ["No check has run on this change."]


@pytest.mark.parametrize(
    ("fields", "awaits"),
    [
        ({}, False),
        (PASSED, False),
        ({"verification": check(needs_approval=True)}, True),
        ({"profile": "regulated", "approval": approval()}, False),
        ({"profile": "regulated", "approval": approval(tree="older")}, True),
        ({"profile": "regulated", "approval": approval(verified=False)}, True),
        ({"profile": "regulated", **SLICED}, False),
        ({"confirm_stages": True, **SLICED, "approval": approval()}, False),
        ({"confirm_stages": True, **SLICED, "approval": approval(), "slice": 1}, True),
    ],
)
def test_a_result_is_approved_for_its_tree_and_a_confirmed_stage_for_its_slice(fields, awaits):
    assert gates.awaits_approval_to_leave(task(**fields), facts()) is awaits


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"questions": (QUESTION,)}, "Question 2 waits"),
        ({"mode": "standard", "stage": "plan"}, "It is at its plan stage"),
        ({"mode": "controlled", "risk": "high"}, "A person has to read the plan "),
        (
            {"mode": "controlled", "risk": "high", "approval": approval(verified=False)},
            "A person has to read the plan ",
        ),
        ({"confirm_stages": True}, "A person has to read the goal and the scope "),
    ],
)
def test_edits_are_held_for_an_answer_a_plan_or_an_approval(fields, reason):
    assert gates.hold(task(**fields)).startswith(reason)


@pytest.mark.parametrize("fields", [{}, {"mode": "controlled", "risk": "high", "approval": approval()}])
def test_edits_are_free_once_nothing_is_awaited(fields):
    assert gates.hold(task(**fields)) == ""
