"""Which places are credentials, Depone's own state or spare, and which work tree a folder belongs to."""

import os

import pytest

from depone.guard import boundary, paths, workspace
from depone.guard.standing import GuardRules, epoch_in
from depone.guard.workspace import Workspace
from plain_workspace import write_files

CREDENTIALS = (
    ".env",
    "app/.ENV.production",
    "tests/id_rsa",
    "server.key",
    "/users/me/.aws",
    "/users/me/.docker/config.json",
    "/users/me/.npmrc",
    "/users/me/Library/Keychains",
    "/opt/tests/.env",
    "/proc/1/environ",
)
LOOKALIKES = (".env.example", ".envrc", "tests/.env", ".npmrc", "proc/1/environ", "/opt/environ", "/me/.ssh/id_rsa.pub")


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    files = {
        "main/.git/HEAD": "ref: refs/heads/fix/a\n",
        "main/.git/modules/part/HEAD": "c0ffee\n",
        "main/.git/worktrees/linked/HEAD": "c0ffee\n",
        "main/.git/worktrees/linked/commondir": "../..\n",
        "main/part/.git": "gitdir: ../.git/modules/part\n",
        "linked/.git": "gitdir: ../main/.git/worktrees/linked\r\n",
        "reftable/.git/HEAD": "ref: refs/heads/.invalid\n",
    }
    return write_files(tmp_path_factory.mktemp("trees").resolve(), files)


@pytest.mark.parametrize("path", CREDENTIALS + LOOKALIKES)
def test_a_credential_is_told_from_a_sample_a_fixture_and_a_setting(path):
    assert boundary.is_credential(path) is (path in CREDENTIALS)


@pytest.mark.parametrize(
    ("path", "is_own"),
    [
        (".GIT/config", True),
        (".git/index.lock", False),
        (".gitignore", False),
        (".agentic-sdlc.yml", True),
        (".github/hooks/guard.json", True),
        (".depone/other", True),
        (".depone/verify.yml", False),
        ("work/tasks", False),
        ("work/tasks/a/task.md", True),
        ("work/tasks/a/plan.md", False),
        ("work/tasks/a/module.md", True),
        ("work/tasks/_modules/a/module.md", False),
        ("work/tasks/_modules/a/other.md", True),
    ],
)
def test_state_and_settings_are_depones_own_but_an_agents_documents_are_not(path, is_own):
    assert boundary.is_own(path, "Work/tasks") is is_own


@pytest.mark.parametrize(
    ("folder", "is_cache", "is_made"),
    [("a/node_modules", True, True), ("a.egg-info", True, True), ("a/dist", False, True), ("dist/a", False, False)],
)
def test_caches_and_build_output_are_known_by_their_own_name(folder, is_cache, is_made):
    assert (boundary.is_cache(folder), boundary.is_made_by_tools(folder)) == (is_cache, is_made)


@pytest.mark.parametrize(
    ("home", "temporary", "path", "is_spare"),
    [
        ("/users/me", "/scratch", "/scratch/a", True),
        ("/users/me", "/scratch", "/scratchpad/a", False),
        ("/users/me", "/", "/opt/a", False),
        ("/users/me", "/scratch", "/users/me/.claude/plans/a", True),
        ("/users/me", "/users/me/tmp", "/users/me/tmp/a", True),
        ("/scratch/me", "/scratch", "/scratch/me/a", False),
    ],
)
def test_the_temporary_folder_is_spare_but_a_home_inside_it_is_not(monkeypatch, home, temporary, path, is_spare):
    monkeypatch.setenv("HOME", home)
    monkeypatch.setenv("TMPDIR", temporary)
    assert boundary.is_spare(path, []) is is_spare


@pytest.mark.parametrize(
    ("folder", "root", "git_dir", "common_dir", "branch"),
    [
        ("main/src/deep", "main", "main/.git", "main/.git", "fix/a"),
        ("main/part", "main", "main/.git", "main/.git", "fix/a"),
        ("linked", "linked", "main/.git/worktrees/linked", "main/.git", ""),
        ("reftable", "reftable", "reftable/.git", "reftable/.git", ""),
    ],
)
def test_the_work_tree_around_a_folder_is_read_from_gits_files(trees, folder, root, git_dir, common_dir, branch):
    found = Workspace.around(str(trees / folder))
    assert [found.root, found.git_dir, found.common_dir] == [str(trees / path) for path in (root, git_dir, common_dir)]
    assert found.branch() == branch
    assert found.standing_file == str(trees / git_dir / "depone/guard.json")
    assert found.state_dir == str(trees / common_dir / "depone")


def test_a_path_is_named_from_the_root_and_a_neighbour_with_a_longer_name_is_outside():
    found = [Workspace("/work-tree").relative(path) for path in ("/work-tree/a/b", "/work-tree", "/work-tree-2/a")]
    assert found == ["a/b", "", None]


def test_the_stamps_cover_each_file_that_the_rules_are_made_from(tmp_path, monkeypatch):
    root = write_files(tmp_path.resolve(), {".agentic-sdlc.yml": "abc", ".git/HEAD": "", ".git/depone/grants": ""})
    monkeypatch.setenv("DEPONE_ORG_POLICY", str(root / "missing.yml"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root / "settings"))

    def stamped():
        stamps = Workspace.around(str(root)).stamps()
        return {os.path.relpath(file, root): stamp[2:] for file, stamp in stamps.items()}

    sizes = {"missing.yml": [], ".agentic-sdlc.yml": [3], ".git/depone/grants": [0]}
    assert stamped() == sizes
    write_files(root, {".git/depone/branch-tasks": "", "settings/depone/policy.yml": ""})
    assert stamped() == sizes | {".git/HEAD": [0], ".git/depone/branch-tasks": [0], "settings/depone/policy.yml": [0]}


def test_the_policies_have_default_places(monkeypatch):
    monkeypatch.setenv("HOME", "/users/me")
    monkeypatch.delenv("XDG_CONFIG_HOME")
    assert workspace.user_file() == "/users/me/.config/depone/policy.yml"
    assert workspace.organisation_file() == "/etc/depone/policy.yml"


def test_a_state_file_without_a_readable_epoch_has_none(tmp_path):
    write_files(tmp_path, {"good": "---\nstage_epoch: 12\nid: 7\n", "word": "stage_epoch: x", "bare": "id: 7"})
    assert [epoch_in(str(tmp_path / name)) for name in ("good", "word", "bare", "missing")] == [12, None, None, None]
    assert GuardRules().out_of_step(str(tmp_path)) is False


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("a?b", "a/b", False),
        ("a?", "a", False),
        ("a?", "ab", True),
        ("*", "a", True),
        ("a/**", "a/b/c", True),
        ("a/**/c", "a/b/b/c", True),
        ("a/**/c", "a/bc", False),
        ("**/*.py", "a/b.py", True),
        ("a*a", "a", False),
        ("**/*b", "a/ab", True),
        ("*a*b", "aaab", True),
    ],
)
def test_only_two_stars_cross_a_folder(pattern, path, matches):
    assert paths.Globs(["other", pattern]).first(path) == (pattern if matches else None)


def test_a_path_is_inside_itself_its_folders_and_the_root():
    assert [paths.inside("src/a", folder) for folder in ("src/a", "src", "", "sr")] == [True, True, True, False]
