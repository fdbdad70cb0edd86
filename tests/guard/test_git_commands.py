"""What each Git command is taken to do. The commands are only judged, and never run."""

import pytest

from depone.guard.effects import HIDDEN_WRITE
from depone.guard.shell import script
from plain_workspace import effects_of_line, work_tree, write_files

HAZARDS = {
    "discard": (
        "reset --hard",
        "checkout .",
        "checkout :/",
        "checkout '*.py'",
        "checkout src",
        "checkout -f main",
        "checkout -- missing",
        "checkout -- a src",
        "checkout -- $FILE",
        "checkout main a",
        "restore",
        "restore --staged --worktree a",
        "restore --source HEAD~1 a",
        "switch -f main",
        "switch --discard-changes main",
        "clean -fd",
        "clean -fXx",
        "clean -fX -e a",
        "rm -f",
        "stash drop",
        "stash clear",
        "worktree remove --force other",
        "checkout-index -f a",
        "read-tree --reset -u HEAD",
        "-c alias.undo='reset --hard' undo",
        "-c alias.undo='!git reset --hard' undo",
    ),
    "destroy": (
        "branch -D old",
        "branch --delete --force old",
        "reflog expire --all",
        "gc --prune=now",
        "prune",
        "update-ref -d refs/heads/old",
        "filter-branch",
        "filter-repo",
    ),
    "force-push": (
        "push -f",
        "push --delete origin old",
        "push origin +topic",
        "push origin :old",
        "push --force-with-lease --all",
        "push --force-with-lease origin 'refs/heads/*'",
    ),
    "own": (
        "push --no-verify",
        "-c core.hooksPath=none push",
        "config core.hooksPath none",
        "config --unset core.hooksPath",
        "update-ref refs/depone/task HEAD",
    ),
    "credential": ("credential fill",),
    "clean-ignored": ("clean -fdX",),
}
HARMLESS = (
    "--version",
    "reset --soft HEAD~1",
    "reset --hard --help",
    "checkout",
    "checkout main",
    "checkout docs",
    "checkout -b new main",
    "checkout --theirs a",
    "restore --staged a",
    "switch main",
    "clean -n",
    "rm -f --cached a",
    "stash pop",
    "worktree remove other",
    "worktree add --force other",
    "checkout-index a",
    "read-tree --reset HEAD",
    "read-tree -m -u HEAD",
    "branch -d old",
    "branch -f old",
    "reflog show",
    "gc --prune=2.weeks.ago",
    "prune --dry-run",
    "update-ref refs/heads/new HEAD",
    "log refs/depone/task",
    "push -u origin topic",
    "push --force --dry-run",
    "config core.hooksPath",
    "config get core.hooksPath",
    "config user.name Me",
    "grep core.hooksPath docs",
    "-c core.hooksPath=none commit -m -f",
    "-c color.ui=never push",
    "-c alias.undo='reset --hard' status",
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = work_tree(tmp_path_factory.mktemp("git"))
    write_files(root.parent, {"scratch/.git/HEAD": "ref: refs/heads/topic\n", "loose/a": ""})
    return root


@pytest.mark.parametrize(("words", "hazard"), [(words, hazard) for hazard in HAZARDS for words in HAZARDS[hazard]])
def test_a_command_that_loses_work_or_switches_checks_off_is_a_hazard(root, words, hazard):
    assert effects_of_line(f"git {words}", root) == hazard


@pytest.mark.parametrize("words", HARMLESS)
def test_its_harmless_lookalike_is_none(root, words):
    assert effects_of_line(f"git {words}", root) == ""


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("git checkout a", "restore a"),
        ("git checkout -q HEAD -- a b", "restore a…b"),
        ("git -C src restore one.py", "restore src/one.py"),
    ],
)
def test_restoring_named_files_says_which(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("git -C ../scratch reset --hard", ""),
        ("cd ../scratch && git branch -D old", ""),
        ("git -C ../scratch push -f", "force-push"),
        ("git -C ../scratch status; git reset --hard", "discard"),
        ("git -C src reset --hard", "discard"),
        ("git -C /opt/other reset --hard", "discard"),
        ("git -C ../$OTHER reset --hard", "discard"),
        ("cd ../missing; git reset --hard", "discard"),
    ],
)
def test_work_may_be_discarded_only_in_what_is_surely_a_scratch_repository(root, line, effects):
    assert effects_of_line(line, root) == effects


def test_outside_a_repository_no_place_counts_as_scratch_and_no_branch_is_known(root):
    loose = root.parent / "loose"
    assert effects_of_line("git -C ../scratch reset --hard", loose) == "discard"
    assert effects_of_line("git checkout a", loose) == "restore a"
    assert effects_of_line("git push --force-with-lease", loose) == "lease origin … …"


@pytest.mark.parametrize(
    ("line", "remote_branch_and_current"),
    [
        ("git push --force-with-lease", "origin topic topic"),
        ("git push --force-w fork @", "fork topic topic"),
        ("git push --force-with-lease fork HEAD:refs/heads/main", "fork main topic"),
        ("git push --force-with-lease fork $(git branch --show-current)", "fork topic topic"),
        ("git push --force-with-lease fork $(git rev-parse --abbrev-ref HEAD)", "fork topic topic"),
        ("git push --force-with-lease fork $(git branch)", "fork … topic"),
        ("git switch new; git checkout main; git push --force-with-lease", "origin main main"),
        ("git switch -c new main; git push --force-with-lease", "origin new new"),
        ("git checkout --ours a; git push --force-with-lease", "origin topic topic"),
        ("git checkout -; git push --force-with-lease", "origin … …"),
        ("git switch --track origin/main; git push --force-with-lease", "origin … …"),
        ("git checkout -t -b new origin/main; git push --force-with-lease", "origin new new"),
        ("git -C ../scratch push --force-with-lease", "origin … …"),
        ("git -C $OTHER push --force-with-lease", "origin … …"),
    ],
)
def test_a_push_with_a_lease_names_the_branch_that_it_rewrites(root, line, remote_branch_and_current):
    assert effects_of_line(line, root) == f"lease {remote_branch_and_current}"


def test_a_restored_file_is_not_taken_for_the_branch_of_a_later_push(root):
    assert effects_of_line("git checkout a; git push --force-with-lease", root) == "restore a, lease origin topic topic"


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("git mv a new", "write-all a, write new"),
        ("git -C src rm -r deep", "write-all src/deep"),
        ("git apply fix.diff", "write src/one.py"),
        ("git apply --check fix.diff", ""),
        ("git show HEAD:.env", "read .env"),
        ("git diff main a --output=new", "read a, write new"),
        ("git log a", ""),
        ("git clone", ""),
        ("git clone -b main https://forge.example/team/tool.git/", "network forge.example, write tool/…"),
        ("git clone ../scratch new; cp a new", "write new/…, read a, write new/a"),
        ("git remote add fork me@forge.example:tool", "network forge.example"),
        ("git submodule add https://forge.example/tool", "network forge.example"),
        ("git fetch origin main:main", ""),
        ("git tag https://forge.example/tool", ""),
        ("cd src; touch $(git rev-parse --show-toplevel)/new", "write new"),
        ("cd ../loose; touch $(git rev-parse --show-toplevel)/new", "write …/new"),
        ("cd $OTHER; touch $(git rev-parse --show-toplevel)/new", "write …/new"),
        ("touch $(git rev-parse HEAD)", "write …"),
    ],
)
def test_the_files_and_hosts_of_a_command_are_found(root, line, effects):
    assert effects_of_line(line, root) == effects


@pytest.mark.parametrize(("line", "kinds"), [("git status", []), ("git merge main", [HIDDEN_WRITE])])
def test_only_a_command_that_changes_the_work_tree_may_write_unnamed_files(root, line, kinds):
    assert [effect.kind for effect in script.of_line(line, str(root))] == kinds
