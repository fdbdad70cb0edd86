"""A task belongs to its branch, and what came from other branches is not its work."""

import random
import re
from datetime import date, timedelta

import pytest

from depone.core.errors import DeponeError
from depone.tasks.commands import task
from depone.tasks.rules import reflog, widening
from guarded import fill, start, step, write
from support import Project, policy

pytestmark = pytest.mark.usefixtures("home")
LINES = "".join(f"Line {number}.\n" for number in range(12))
PLAN = "## Approach\nReword.\n## Steps\n1. Edit.\n## Validation\nRead it.\n"


@pytest.fixture
def on_branch(project):
    """A project on the branch `work`. It has only prose, so its checks run no tests."""
    project.commit({"docs/guide.md": LINES, "docs/other.md": LINES, "CHANGELOG.md": "# Changes\n"})
    project.git("switch", "-qc", "work")
    return project


def commit_on_main(project, files):
    project.git("switch", "-q", "main")
    project.commit(files, "A colleague's work")
    project.git("switch", "-q", "work")


def undo(project, *files, last=False):
    return task.take_back(project.root, files, apply=True, redo=None, script=False, last=last)


def text_of(project, path):
    return (project.root / path).read_text()


@pytest.mark.parametrize(
    "taking_in", ["rebase main", "merge --no-edit main", "cherry-pick main", "merge --squash main"]
)
def test_what_came_from_upstream_is_not_the_tasks_and_undo_leaves_it(on_branch, taking_in):
    start(on_branch, "Reword the guide", "docs/guide.md")
    on_branch.commit({"docs/guide.md": LINES.replace("Line 0", "Mine")})
    commit_on_main(on_branch, {"theirs.py": "x = 1\n"})
    on_branch.git(*taking_in.split())
    status = task.status(on_branch.root)
    assert status.changed == ("docs/guide.md",)
    assert "task.out_of_scope" not in on_branch.read().rules
    assert [item.path for item in undo(on_branch).undo.items] == ["docs/guide.md"]
    assert (text_of(on_branch, "theirs.py"), text_of(on_branch, "docs/guide.md")) == ("x = 1\n", LINES)


def test_undo_keeps_a_colleagues_lines_in_a_file_that_both_changed_and_own_strays_still_count(on_branch):
    start(on_branch, "Reword the guide", "docs/guide.md")
    on_branch.commit({"docs/guide.md": LINES.replace("Line 0", "Mine"), "stray.md": "Mine too.\n"})
    theirs = LINES.replace("Line 11", "Theirs")
    commit_on_main(on_branch, {"docs/guide.md": theirs})
    on_branch.git("rebase", "main")
    assert on_branch.read().one("task.out_of_scope").path == "stray.md"
    undo(on_branch)
    assert text_of(on_branch, "docs/guide.md") == theirs


def test_a_conflict_can_be_resolved_wherever_it_lies_and_no_step_is_taken_meanwhile(on_branch):
    on_branch.commit({"docs/other.md": "The user's, from before the task.\n"})
    start(on_branch, "Reword the guide", "docs/guide.md")
    on_branch.commit({"docs/guide.md": "Mine.\n"})
    commit_on_main(on_branch, {"docs/other.md": "Theirs.\n"})
    with pytest.raises(AssertionError):
        on_branch.git("rebase", "main")
    assert write(on_branch, "docs/other.md") is None
    assert "git rebase --continue" in step(on_branch, "accept").blockers[0]
    with pytest.raises(DeponeError, match="half way"):
        undo(on_branch)
    on_branch.write({"docs/other.md": "Both.\n"}).git("add", "-A")
    on_branch.git("-c", "core.editor=true", "rebase", "--continue")
    assert step(on_branch, "accept").task.changed == ("docs/guide.md",)


def test_a_task_waits_on_its_branch_while_a_hotfix_has_its_own(on_branch):
    first = start(on_branch, "Reword the guide", "docs/guide.md")
    on_branch.commit({"docs/guide.md": "Mine.\n"})
    assert write(on_branch, "docs/other.md") == "task.out_of_scope"
    on_branch.git("switch", "-qc", "urgent", "main")
    assert write(on_branch, "docs/other.md") is None
    assert "waits on the branch work" in task.status(on_branch.root).elsewhere[0]
    start(on_branch, "Correct the other page", "docs/other.md")
    assert step(on_branch.write({"docs/other.md": "Right.\n"}), "accept").ok
    on_branch.commit().git("switch", "-q", "work")
    back = task.status(on_branch.root)
    assert (back.id, back.changed) == (first.id, ("docs/guide.md",))
    assert write(on_branch, "docs/other.md") == "task.out_of_scope"


def test_the_files_of_a_waiting_task_are_no_part_of_a_hotfix_even_after_a_careless_commit(on_branch):
    folder = start(on_branch, "Reword the guide", "docs/guide.md", mode="standard").task.folder
    on_branch.git("switch", "-qc", "urgent", "main")
    start(on_branch, "Correct the other page", "docs/other.md")
    accepted = step(on_branch.write({"docs/other.md": "Right.\n"}), "accept")
    assert (accepted.next_steps[0], folder in accepted.warnings[0]) == ("Commit the change.", True)
    remedy = on_branch.commit().read().one("task.out_of_scope").remedy
    on_branch.git(*re.findall(r"`git ([^`]+)`", remedy)[0].split())
    on_branch.git("commit", "-qm", "Take the other task out")
    assert on_branch.read().verdict == "ready"


def test_a_task_begun_on_main_goes_along_to_its_new_branch_through_a_rename_and_into_another_work_tree(project):
    first = start(project.commit({"a.md": "A.\n"}), "Reword", "a.md")
    project.write({"a.md": "B.\n"}).git("switch", "-qc", "draft")
    project.commit().git("branch", "-m", "final")
    assert task.status(project.root).id == first.id
    project.git("switch", "-q", "main")
    assert task.status(project.root).id is None
    project.git("worktree", "add", "-q", "../second", "final")
    second = Project(project.root.parent / "second")
    assert (task.status(second.root).changed, write(second, "b.md")) == (("a.md",), "task.out_of_scope")


def test_tasks_on_parallel_branches_merge_without_a_conflict(on_branch):
    for branch, page in (("one", "docs/guide.md"), ("two", "docs/other.md")):
        on_branch.git("switch", "-qc", branch, "main")
        fill(on_branch, start(on_branch, "Reword a page", page, mode="standard"), plan=PLAN)
        step(on_branch, "advance")
        assert step(on_branch.write({page: "Reworded.\n"}), "accept").ok
        on_branch.commit()
    on_branch.git("merge", "--no-edit", "one")
    assert len(list(on_branch.root.glob(".depone/tasks/*/knowledge-card.md"))) == 2
    assert on_branch.read()["task:scope"].state == "verified"


def test_after_acceptance_prose_is_a_plain_change_and_the_task_can_be_reopened(on_branch):
    first = start(on_branch, "Reword the guide", "docs/guide.md", mode="standard")
    fill(on_branch, first, plan=PLAN)
    step(on_branch, "advance")
    step(on_branch.write({"docs/guide.md": "Mine.\n"}), "accept")
    assert on_branch.commit().read({"CHANGELOG.md": "# Changes\n\n- Reworded.\n"})["task:scope"].state == "verified"
    assert on_branch.read({"stray.py": ""}).one("task.out_of_scope").path == "stray.py"
    reopened = task.resume(on_branch.write({"stray.py": None}).root, None)
    assert (reopened.id, reopened.stage) == (first.id, "execution")


def test_a_light_task_may_follow_one_with_documents_on_the_same_branch(on_branch):
    fill(on_branch, start(on_branch, "Reword the guide", "docs/guide.md", mode="standard"), plan=PLAN)
    step(on_branch, "advance")
    step(on_branch.write({"docs/guide.md": "Mine.\n"}), "accept")
    start(on_branch.commit(), "Ignore the logs", ".gitignore")
    assert step(on_branch.write({".gitignore": "*.log\n"}), "accept").ok
    assert on_branch.commit().read({"stray.py": ""}).one("task.out_of_scope").path == "stray.py"


def test_undo_last_returns_to_the_last_tree_that_passed(on_branch):
    start(on_branch, "Reword the guide", "docs/**")
    with pytest.raises(DeponeError, match="No tree has passed"):
        undo(on_branch, last=True)
    assert step(on_branch.write({"docs/guide.md": "Good.\r\n"}), "verify").ok
    on_branch.commit()
    commit_on_main(on_branch, {"theirs.md": "Theirs.\n"})
    on_branch.git("rebase", "main")
    undo(on_branch.write({"docs/guide.md": "Good.\r\nBad.\r\n", "docs/new.md": "Bad.\n"}), last=True)
    assert on_branch.git("status", "--porcelain") == ""
    assert (on_branch.root / "docs/guide.md").read_bytes() == b"Good.\r\n"


@pytest.mark.parametrize(("answer", "refusal"), [("Yes, go ahead.", None), ("Yes, but not yet", "task.out_of_scope")])
def test_one_yes_widens_the_scope_by_what_was_asked(on_branch, answer, refusal):
    start(on_branch, "Reword the guide", "docs/guide.md")
    assert write(on_branch, "CHANGELOG.md") == "task.out_of_scope"
    asked = step(on_branch, "ask", text="May I widen the scope?", looked_at=("docs/guide.md",))
    assert "CHANGELOG.md" in asked.next_steps[0]
    task.answer(on_branch.root, answer, None, False)
    assert (write(on_branch, "CHANGELOG.md"), write(on_branch, "docs/other.md")) == (refusal, "task.out_of_scope")


@pytest.mark.parametrize(
    ("question", "paths"),
    [
        ("May I also document it in README.rst?", ["README.rst"]),
        ("Is it OK to bump the version in setup.cfg?", ["conf/setup.cfg"]),
        ("Do you want me to mention it in the changelog?", ["CHANGELOG.md"]),
        ("可以修改README.rst吗？", ["README.rst"]),
        ("Should I also follow README.rst?", []),
        ("Is README.rst still right?", []),
        ("Should I add a flag for this?", []),
    ],
)
def test_a_question_asks_for_the_paths_that_it_wants_to_change(question, paths):
    files = ["README.rst", "CHANGELOG.md", "conf/setup.cfg", "a.py"]
    assert widening.paths_asked_for(question, files, ["CHANGELOG.md"], ["a.py"]) == paths


def test_only_a_plain_yes_is_one():
    assert all(map(widening.is_yes, ["y", "YES", "ok.", "Go ahead", "可以", "好的"]))
    assert not any(
        map(widening.is_yes, ["no", "yesterday", "yes?", "ok, only the first", "不可以", "可以，但别改配置"])
    )


def test_a_waiver_counts_as_soon_as_it_is_on_the_default_branch(on_branch, depone):
    commit_on_main(on_branch, policy("riskRules: [{id: risk.docs, paths: ['docs/**'], level: high, domains: [law]}]"))
    on_branch.git("merge", "-q", "main")
    assert on_branch.commit({"docs/guide.md": "Mine.\n"}).read().verdict == "blocked"
    on_branch.git("switch", "-q", "main")
    terms = f"--reason Agreed --control Read --expires {date.today() + timedelta(9)} --by a"
    requested = depone(f"waiver request --rule scope.risk_rule --scope docs/guide.md {terms}")
    (waiver,) = set(re.findall(r"W-\w+", requested))
    depone(f"waiver approve {waiver} --by b")
    on_branch.commit().git("switch", "-q", "work")
    assert on_branch.read().verdict == "attention"


def test_whatever_the_moves_a_task_owns_just_the_commits_made_on_its_branch():
    branches = reflog.Branches({"main", "work", "other"}, "main")
    for seed in range(200):
        chance = random.Random(seed)
        tips = {name: name for name in branches.names}
        here = "work"
        moves = []
        expected = set()
        for time in range(12):
            previous = tips[here]
            if chance.random() < 0.5:
                target = chance.choice(sorted(tips))
                message = f"checkout: moving from {here} to {target}"
                here = target
            else:
                tips[here] = f"commit {time}"
                message = chance.choice(["commit: A", "commit (amend): A", "revert: A", "pull: Fast-forward"])
                if here == "work" and not message.startswith("pull"):
                    expected.add(tips[here])
            moves.append(reflog.Move(tips[here], previous, time, message))
        trail = reflog.follow(moves, "work", branches)
        assert (trail.branch, trail.made, trail.place == "home") == ("work", expected, here == "work"), seed
