"""Undo gives back every byte, and never touches what is the user's."""

import hashlib
import os
import random
import shutil
import stat

import pytest

from depone.core import limits
from depone.core.errors import DeponeError
from depone.system.git import ignoring, worktree
from depone.system.git.repository import Repository
from depone.tasks.commands import task
from guarded import start, step
from support import Project

pytestmark = pytest.mark.usefixtures("home")
NAMES = ["a.nb", "b.rot", "c.txt", "d/e.nb", "d/f/界.txt", "g/h.log", "g/i.txt", "j/k"]
FILTERS = "*.nb filter=strip\n*.rot filter=rot\n*.txt text eol=crlf\n"


def undo(project, *files, apply=True, redo=None, named=None):
    return task.take_back(project.root, files, apply=apply, redo=redo, script=False, named=named)


def kept(report):
    return {item.path: item.reason for item in report.undo.items if item.action == "keep"}


def disk(project):
    """Every file and folder, with its permissions and its bytes."""
    found = {}
    for folder, folders, names in os.walk(project.root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (project.root / folder / name for name in (*names, *folders)):
            content = path.read_bytes() if path.is_file() else None
            found[path.relative_to(project.root).as_posix()] = stat.S_IMODE(path.lstat().st_mode), content
    return found


def stored_paths(project):
    refs = project.git("for-each-ref", "--format=%(objecttype) %(objectname)", "refs/depone").split("\n")
    trees = [ref.split()[1] for ref in refs if ref.startswith("tree")]
    return {path for tree in trees for path in project.git("ls-tree", "-r", "--name-only", tree).split("\n")}


def with_filters(project):
    project.git("config", "filter.strip.clean", "head -c 6")
    project.git("config", "filter.rot.clean", "tr a-m n-z")
    return project.write({".gitattributes": FILTERS})


def test_a_file_that_a_filter_shrinks_gets_its_exact_bytes_back(project):
    big = b"cells\n" + b"output\n" * 300_000
    with_filters(project).commit({"a.nb": big, "b.rot": "abc"})
    start(project)
    project.write({"a.nb": big + b"more\n", "b.rot": "nop"})
    edited = disk(project)
    undo(project)
    assert ((project.root / "a.nb").read_bytes(), (project.root / "b.rot").read_text()) == (big, "abc")
    undo(project, redo=0)
    assert disk(project) == edited


def test_a_file_in_lfs_is_not_stored_twice_and_comes_back_from_there(project):
    content = b"model" * 1000
    oid = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    project.write({".git/pointer": pointer, f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": content})
    project.git("config", "filter.lfs.clean", "cat >/dev/null; cat .git/pointer")
    project.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": content})
    assert project.git("cat-file", "blob", f"{start(project).task.exact}:a.bin") == pointer.strip()
    project.write({"a.bin": "other"})
    undo(project)
    assert (project.root / "a.bin").read_bytes() == content
    undo(project, redo=0)
    assert (project.root / "a.bin").read_text() == "other"


@pytest.mark.parametrize("move", [shutil.move, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_ignored_data_that_was_moved_is_kept_with_the_reason(project, move):
    project.commit({".gitignore": "data/\n", "data/a.csv": "1", "data/deep/b.csv": "22"})
    start(project)
    move(project.root / "data", project.root / "datasets")
    report = undo(project.write({"new.py": ""}))
    assert (report.ok, "what was at data," in kept(report)["datasets"]) == (False, True)
    assert ((project.root / "datasets/deep/b.csv").read_text(), (project.root / "new.py").exists()) == ("22", False)


@pytest.mark.parametrize("staged", [False, True])
def test_what_the_start_ignored_is_not_deleted_stored_or_counted(project, monkeypatch, staged):
    project.commit({".gitignore": ".env\ndata/\n", "sub/.gitignore": "*.log\n", "data/0": ""})
    start(project)
    users = {".env": "A=1", "sub/deep/a.log": "x", **{f"data/{number}": "x" for number in range(30)}}
    project.write({".gitignore": "", "sub/.gitignore": None, **users})
    if staged:
        project.git("add", "-A")
    monkeypatch.setattr(limits, "CHANGED_FILES", 10)
    assert undo(project, apply=False).ok
    assert undo(project, ".gitignore").ok
    assert undo(project).ok
    assert all((project.root / path).exists() for path in users)
    assert stored_paths(project) == {".gitignore", "sub/.gitignore"}


def test_a_new_file_goes_although_it_is_ignored_now_or_lies_among_ignored_ones(project):
    project.commit({".gitignore": "*.log\n", "logs/old.log": ""})
    start(project)
    before = disk(project)
    project.write({".gitignore": "*.log\nhidden.py\n", "hidden.py": "", "logs/new.py": "", "logs/new.log": ""})
    report = undo(project)
    assert (report.ok, list(kept(report))) == (True, ["logs/new.log"])
    assert disk(project.write({"logs/new.log": None})) == before


def test_permissions_and_empty_folders_come_back(project):
    project.git("config", "core.fileMode", "false")
    project.commit({"key": "1", "run": "", "shared": ""})
    (project.root / "key").chmod(0o600)
    (project.root / "mine/empty").mkdir(0o700, parents=True)
    (project.root / "inbox").mkdir()
    start(project)
    before = disk(project)
    project.write({"key": None, "inbox/a": "", "new/deep/a": ""})
    (project.root / "run").chmod(0o755)
    (project.root / "shared").chmod(0o666)
    (project.root / "mine/empty").rmdir()
    edited = disk(project)
    assert {item.path for item in undo(project).undo.items} == {
        "key",
        "run",
        "shared",
        "inbox/a",
        "new/deep/a",
        "mine/empty/",
    }
    assert disk(project) == before
    undo(project, redo=0)
    assert disk(project) == edited


def test_an_accepted_task_is_taken_back_only_by_name(project):
    project.commit({"README.md": "old\n"})
    name = start(project).id
    project.write({"README.md": "new\n"})
    assert (step(project, "verify").ok, step(project, "accept").ok) == (True, True)
    with pytest.raises(DeponeError, match="No task is open") as refusal:
        undo(project, apply=False)
    assert project.cli(*refusal.value.remedy.split("`")[1].split()[1:]).returncode == 0

    start(project, goal="Another")
    task.close(project.root)
    redo = undo(project, named=name).next_steps[0].split("`")[1].split()[1:]
    assert (project.root / "README.md").read_text() == "old\n"
    assert (project.cli(*redo).returncode, (project.root / "README.md").read_text()) == (0, "new\n")


def test_a_task_with_a_chinese_name_works_in_an_ascii_locale(project):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.commit({"说明.md": "old\n"})
    assert project.cli("task", "start", "修改说明", "--mode", "standard", env=ascii_only).returncode == 0
    assert task.status(project.root).id.startswith("修改说明-")
    project.write({"说明.md": "new\n"})
    assert "说明.md" in project.cli("task", "undo", "说明.md", "--yes", env=ascii_only).stdout
    assert (project.root / "说明.md").read_text() == "old\n"


def test_a_file_that_was_stored_through_a_filter_which_no_longer_applies(project):
    with_filters(project).write({"b.rot": "b.rot and more\n"})
    # Git trusts its index only for a file that is older than the index.
    os.utime(project.root / "b.rot", (1e9, 1e9))
    project.commit().commit({".gitattributes": ""})
    start(project)
    project.write({"b.rot": "edited\n"})
    assert undo(project).ok
    assert (project.root / "b.rot").read_text() == "b.rot and more\n"


def act(project, dice):
    """Do one thing that an agent might."""
    path = project.root / dice.choice(NAMES)
    other = project.root / dice.choice(NAMES)
    action = dice.choice(["write", "write", "append", "delete", "move", "mode", "folder", "filters", "ignore", "stage"])
    if action == "write":
        project.write({path: bytes(dice.choices(b"abn\r\n\0", k=dice.randint(0, 12)))})
    elif action == "folder":
        (path.parent / "empty").mkdir(dice.choice([0o700, 0o755]), parents=True, exist_ok=True)
    elif action == "filters":
        project.write({".gitattributes": "".join(dice.sample(FILTERS.splitlines(True), dice.randint(0, 3)))})
    elif action == "ignore":
        project.write(
            {dice.choice([".gitignore", "d/.gitignore"]): dice.choice(["", "*.txt\n", "f/\n", "g/\n!*.nb\n"])}
        )
    elif action == "stage":
        project.git("add", "-A")
    elif not path.exists():
        return
    elif action == "append":
        project.write({path: path.read_bytes() + b"m"})
    elif action == "delete":
        path.unlink()
    elif action == "mode":
        path.chmod(dice.choice([0o600, 0o755, 0o640]))
    else:
        os.renames(path, other)


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_then_undo_and_redo_give_back_every_byte(tmp_path, seed):
    dice = random.Random(seed)
    project = with_filters(Project(tmp_path / "p")).commit({name: f"{name} and more\n" for name in NAMES})
    for _ in range(4):
        act(project, dice)
    # The rules of the start make files the user's, which other tests cover. Here nothing is ignored at the start.
    project.write({".gitignore": "", "d/.gitignore": ""})
    start(project)
    before = disk(project)
    for _ in range(dice.randint(3, 14)):
        act(project, dice)
    edited = disk(project)

    report = undo(project)
    assert (report.ok, disk(project)) == (True, before)
    if edited != before:
        assert (undo(project, redo=0).ok, disk(project)) == (True, edited)


@pytest.mark.parametrize("seed", range(6))
def test_frozen_rules_ignore_what_git_ignores(project, seed):
    dice = random.Random(seed)
    patterns = ["*.txt", "!界.txt", "/e.nb", "f/", "f/*", "**/h.log", "k ", "!d", "\\#x", "# *", "[ab].*", "!*.nb"]
    folders = ["", "d/", "d/f/", "g [1]/"]
    project.write(
        {folder + name: "" for folder in folders for name in ("a.nb", "e.nb", "界.txt", "k", "#x", "x/h.log")}
    )
    project.write({f"{folder}.gitignore": "\r\n".join(dice.sample(patterns, 3)) for folder in folders})
    project.git("add", "-f", *(f":(literal){folder}.gitignore" for folder in folders))
    repo = Repository.find(project.root)
    with ignoring.as_option(ignoring.rules_now(repo, project.git("write-tree"))) as option:
        assert worktree.untracked(repo, {}, option) == worktree.untracked(repo, {})
