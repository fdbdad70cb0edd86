import pytest

from depone.policy.load import load
from depone.tasks.rules import bugs
from task_states import check, task

CORRECTS = check(corrects_old_code=True)


@pytest.mark.parametrize(
    ("goal", "guess", "expected"),
    [
        ("Fix lint warnings", "bugfix", "refactor"),
        ("Fix half for odd numbers", "bugfix", "bugfix"),
        ("Fix the crash in the linter", "bugfix", "bugfix"),
        ("Add a linter", "feature", "feature"),
    ],
)
def test_tidying_is_no_bug_fix(goal, guess, expected):
    assert bugs.expected_type(goal, guess) == expected


@pytest.mark.parametrize(
    "goal", ["Half of three should be 1.5", "Simplify half", "Change half, which is wrong", "Let half raise less"]
)
def test_a_wrong_answer_from_the_old_code_makes_a_task_a_bug_fix(goal):
    after = bugs.after_check(task(goal=goal, verification=CORRECTS), load(None).policy)
    assert (after.work_type, after.type_from) == ("bugfix", "diff")


@pytest.mark.parametrize(
    "fields",
    [
        {"verification": None},
        {"verification": check()},
        {"work_type": "bugfix"},
        {"type_from": "flag"},
        {"reflog_mark": None},
        {"goal": "Change the greeting"},
        {"goal": "Add a greeting"},
        {"goal": "Close the XSS hole", "work_type": "security"},
    ],
)
def test_a_task_keeps_its_kind_if_no_fault_was_seen_or_new_behaviour_was_asked_for(fields):
    before = task(**{"verification": CORRECTS} | fields)
    assert bugs.after_check(before, load(None).policy) == before


@pytest.mark.parametrize(
    ("work_type", "last", "owes", "lacks"),
    [
        ("feature", check(), False, False),
        ("bugfix", None, True, False),
        ("bugfix", check(), True, True),
        ("bugfix", check(passed=False), True, False),
        ("bugfix", check(reproduction="make half"), True, False),
        ("bugfix", check(changes_code=False), False, False),
        ("bugfix", check(changes_code=False, failing_before=("t.py::test_half",)), True, False),
    ],
)
def test_a_fix_of_running_code_has_to_show_its_bug(work_type, last, owes, lacks):
    checked = task(work_type=work_type, verification=last)
    assert bugs.owes_evidence(checked) is owes
    assert bugs.lacks_reproduction(checked) is lacks


@pytest.mark.parametrize(
    ("cause", "problem"),
    [
        ("it floors", "needs a `file:line`."),
        ("calc.py:0 it floors", "names calc.py:0, which did not exist when the task began."),
        ("calc.py:7 it floors at 10:30", "names calc.py:7, which did not exist when the task began."),
        ("new.py:1 it floors", "names new.py:1, which did not exist when the task began."),
        ("calc.py:6", "names a place, and does not say what was wrong there."),
        ("calc.py:6 TODO", "names a place, and does not say what was wrong there."),
        ("calc.py:6 WHY", "names a place, and does not say what was wrong there."),
    ],
)
def test_a_root_cause_needs_an_old_line_and_a_reason(cause, problem):
    assert bugs.problems_of_cause(cause, {"calc.py": 6}) == [f"The root cause {problem}"]


@pytest.mark.parametrize("cause", ["calc.py:1 it floors", "localhost:8080 gets a floored value from calc.py:6"])
def test_one_real_place_is_enough(cause):
    assert bugs.problems_of_cause(cause, {"calc.py": 6}) == []
