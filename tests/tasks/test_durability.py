import itertools
import os
import random
import signal
import subprocess
import sys

import pytest

from depone.core.errors import DeponeError
from depone.tasks.commands import task
from guarded import fill, shell, start, step, write
from support import Project, policy

pytestmark = pytest.mark.usefixtures("home")
PLAN = "## Approach\nProse.\n## Steps\nWrite.\n## Validation\nRead.\n"
NAMES = ["a", "b.txt", "d/a", "d/e/界 1.txt", "a/b", "d", "x.log", "-n", 'q"\n']


def undo(project, *files, apply=True, redo=None, script=False):
    return task.take_back(project.root, files, apply=apply, redo=redo, script=script)


def disk(project):
    found = {}
    for folder, folders, names in os.walk(project.root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (project.root / folder / name for name in (*names, *folders)):
            if path.is_symlink() or path.is_file():
                held = os.readlink(path) if path.is_symlink() else (path.read_bytes(), os.access(path, os.X_OK))
                found[path.relative_to(project.root).as_posix()] = held
    return found


def scramble(project, dice):
    for _ in range(dice.randint(2, 7)):
        path, action = (
            project.root / dice.choice(NAMES),
            dice.choice(["write"] * 4 + ["delete", "link", "mode", "stage"]),
        )
        if action == "stage":
            project.git("add", "-A")
            continue
        in_way = [place for place in (path, *path.parents) if place.is_symlink() or (place != path and place.is_file())]
        subprocess.run(
            ["rm", "-rf", *in_way[-1:], *[path] * (not in_way and (action != "write" or path.is_dir()))], check=True
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        if action == "link":
            path.symlink_to(dice.choice(["b.txt", "gone"]))
        elif action != "delete":
            path.write_bytes(b"".join(dice.choices([b"one\n", b"two\r\n", b"\xff\0"], [5, 5, 1], k=dice.randint(0, 4))))
            path.chmod(0o755 if action == "mode" else 0o644)


@pytest.mark.parametrize("seed", range(12))
def test_undo_restores_a_dirty_tree_byte_for_byte_and_can_itself_be_undone(project, seed):
    dice = random.Random(seed)
    scramble(project.write({".gitignore": "*.log\n", ".gitattributes": "* text=auto\n"}), dice)
    scramble(project.commit(), dice)
    before = disk(project)
    start(project)
    scramble(project.commit() if seed % 3 == 0 else project, dice)
    after, git = disk(project.write({"new": "x"})), (project.git("rev-parse", "HEAD"), project.git("ls-files", "-s"))
    assert (undo(project, apply=False).ok, disk(project)) == (True, after)
    project.git("gc", "-q", "--prune=now")
    assert undo(project).ok
    ignored = {name: held for name, held in after.items() if name == "x.log"}
    assert disk(project) == {name: held for name, held in before.items() if name != "x.log"} | ignored
    assert (undo(project, redo=0).ok, disk(project)) == (True, after)
    assert (project.git("rev-parse", "HEAD"), project.git("ls-files", "-s")) == git


def test_the_preview_marks_what_the_guard_did_not_see_and_single_files_can_be_taken_back(project):
    start(project.commit({"a.py": "1\n", "b.py": "1\n"}).write({"a.py": "1\nthe user's\n"}))
    assert (shell(project, "echo x >> a.py"), shell(project, "git checkout .")) == (None, "boundary.discard")
    project.write({"a.py": "1\nthe user's\nx\n", "b.py": "2\n"})
    assert [(item.path, item.seen) for item in undo(project, apply=False).undo.items] == [
        ("a.py", True),
        ("b.py", False),
    ]
    assert "may be yours" in project.cli("task", "undo").stdout
    undo(project, "a.py")
    assert [(project.root / name).read_text() for name in ("a.py", "b.py")] == ["1\nthe user's\n", "2\n"]


def test_an_edit_to_gitignore_costs_no_file(project):
    start(project.commit({".gitignore": "private\nd/*.log\n", "d": "file"}).write({"private": "mine", "notes": "mine"}))
    project.write({".gitignore": "notes\nd/*.log\n", "notes": "edited", "d": None}).write({"d/x.log": "ignored"})
    assert [item.path for item in undo(project).undo.items if item.action == "keep"] == ["d", "d/x.log"]
    assert [(project.root / name).read_text() for name in ("private", "notes", "d/x.log")] == [
        "mine",
        "mine",
        "ignored",
    ]
    undo(project, redo=0)
    assert (project.root / "notes").read_text() == "edited"


def test_the_rollback_script_is_that_of_the_start_and_is_previewed(project):
    start(project.commit(policy("tasks: {rollback: {command: rm made, dryRun: ls made}}")))
    project.write({"made": "x"} | policy("tasks: {rollback: {command: touch other}}"))
    assert undo(project, apply=False, script=True).undo.output == "made\n"
    assert (undo(project, script=True).ok, (project.root / "made").exists()) == (True, False)
    assert (undo(project, redo=0).ok, (project.root / "made").exists()) == (True, True)


def killed_at(number, work):
    """Runs `work` in a process that is killed at that write. Says whether it got so far."""
    if not (child := os.fork()):
        writes = itertools.count(1)

        def watch(event, args):
            opened = event == "open" and args[2] & os.O_WRONLY and "depone-" not in str(args[0])
            if (opened or event in ("os.rename", "sqlite3.connect")) and next(writes) == number:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        try:
            work()
        finally:
            os._exit(int(sys.exc_info()[0] is not None))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("transition", ["start", "advance", "accept"])
def test_a_task_survives_a_kill_at_every_write(project, tmp_path, transition):
    def begin(project):
        return start(project, "Describe it", "README.md", mode="standard")

    project.commit({"README.md": "1"})
    if transition != "start":
        fill(project, begin(project), plan=PLAN)
    if transition == "accept":
        step(project, "advance")
        assert step(project.write({"README.md": "2"}), "verify").ok
    old, stages = task.status(project.root).stage, set()
    for number in itertools.count(1):
        subprocess.run(["cp", "-a", project.root, tmp_path / str(number)], check=True)
        copy = Project(tmp_path / str(number))
        was_killed = killed_at(
            number, lambda copy=copy: begin(copy) if transition == "start" else step(copy, transition)
        )
        refused, report = write(copy, "other.py"), step(copy, "recover")
        stages.add(report.stage)
        assert bool(refused) == (report.stage not in (None, "accepted"))
        assert set(report.changed) <= {"README.md"}
        assert "recover" not in " ".join(report.blockers)
        assert any(copy.root.rglob("knowledge-card.md")) == (report.stage == "accepted")
        if not was_killed:
            break
    assert stages == {old, {"start": "plan", "advance": "execution", "accept": "accepted"}[transition]}


def test_of_two_racing_transitions_one_wins(project):
    fill(project, start(project.commit(), mode="standard"), plan=PLAN)
    slow = task._steps(project.root)
    command = [sys.executable, "-m", "depone", "task", "advance"]
    racers = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(racer.wait() == 0 for racer in racers) == [False, True]
    with pytest.raises(DeponeError, match="meanwhile"):
        slow.close()
    assert (task.status(project.root).stage, task.status(project.root).stage_epoch) == ("execution", 2)
