"""What counts as the change, in repositories of every shape."""

import os

import pytest

from depone.core import limits
from depone.core.errors import DeponeError
from depone.system.git import trees
from depone.system.git.repository import Repository
from support import CALC, FIXED, Project, noise


def test_the_subject_is_the_tree_that_git_add_would_make(project):
    project.commit({"a.py": "1", "b.py": "2", "c.py": "3", ".gitignore": "*.tmp\n"})
    project.write({"a.py": "staged"}).git("add", "a.py")
    project.write({"b.py": "unstaged", "c.py": None, "d.py": "untracked", "e.tmp": "ignored"})

    def looks():
        return (
            (project.root / ".git/index").read_bytes(),
            project.git("for-each-ref"),
            sorted(os.listdir(project.root)),
        )

    before = looks()
    result = project.read().assessment
    assert looks() == before
    project.git("add", "-A")
    assert (result.subject.tree, result.subject.sha, result.changed_files) == (project.git("write-tree"), None, 4)


def test_the_base_is_the_merge_base_from_any_subfolder(project):
    project.commit({"sub/a.py": "1"})
    fork = project.git("rev-parse", "HEAD")
    project.commit({"later.py": "2"}).git("switch", "-qc", "work", fork)
    project.commit({"top.py": "3"})
    assert (
        f"1 file against main ({fork[:8]})"
        in project.cli("check", "--no-run", "--no-scan", cwd=project.root / "sub").stdout
    )


def test_head_ignores_the_work_tree(project):
    project.commit({"a.py": "1"}).commit({"README.md": "hi"})
    result = project.read({"a.py": "2"}, base="HEAD~1", head="HEAD")
    assert (result.verdict, result.assessment.subject.sha) == ("ready", project.git("rev-parse", "HEAD"))


@pytest.mark.parametrize(
    "name",
    ["文档/支付.py", "a b\tc.py", "new\nline.py", "-rf.py", ":(top)x.py", "*.py", 'q"uote.py', "\udcff.py"],
    ids=ascii,
)
def test_odd_names(project, name):
    result = project.commit({"a": "1"}).read({name: f'token = "ghp_{noise(36)}"\n'})
    assert result.one("security.secret").path == name.replace("\udcff", "\\xff")


def test_links_binaries_and_other_repositories(project, tmp_path):
    (tmp_path / "outside").write_text(f"ghp_{noise(36)}")
    project.commit({"a": "1"})
    (project.root / "link").symlink_to(tmp_path / "outside")
    (project.root / "dangling").symlink_to("nowhere")
    Project(project.root / "nested").write({"x": "1"})
    result = project.read({"logo.png": bytes(range(256)) * 20_000})
    assert (result.verdict, result.assessment.changed_files, result.rules) == ("attention", 3, set())


def test_diff_drivers_stay_off_and_hide_nothing(project, tmp_path):
    for key in ("diff.evil.textconv", "diff.evil.command", "diff.external"):
        project.git("config", key, f"touch {tmp_path}/ran; cat")
    project.commit({".gitattributes": "*.py diff=evil\n*.txt -diff\n", "a.py": "1"})
    result = project.read({"a.py": "if x == 'abc': return 7\n", "b.txt": f"ghp_{noise(36)}"})
    assert result.verdict == "blocked"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_hidden_from_the_index_counts(project, flag):
    project.commit({"calc.py": CALC}).git("update-index", flag, "calc.py")
    assert project.read({"calc.py": FIXED}).assessment.changed_files == 1


def test_an_empty_change_is_not_ready(project):
    result = project.commit({"a": "1"}).check()
    assert (result.verdict, result.rules) == ("attention", {"change.empty"})


def test_a_repository_without_commits(project):
    assert project.read({"a.py": "1"}).assessment.changed_files == 1


def test_a_shallow_clone_says_how_to_deepen(project, tmp_path):
    project.commit({"a": "1"}).git("switch", "-qc", "work")
    project.commit({"a": "2"}).git("switch", "-q", "main")
    project.commit({"a": "3"}).git(
        "clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), tmp_path / "clone"
    )
    with pytest.raises(DeponeError, match="--unshallow"):
        Project(tmp_path / "clone").read(head="origin/work")


def test_no_default_branch_asks_for_a_base(project):
    project.commit().git("branch", "-m", "one")
    project.git("branch", "two")
    with pytest.raises(DeponeError, match="--base"):
        project.read()


def test_a_remotes_credentials_stay_out(project):
    project.commit().git("remote", "add", "origin", f"https://me:{noise(20)}@git.example/acme/shop.git")
    assert project.read().assessment.subject.repo == "acme/shop"


def test_a_text_past_the_limit_is_partial(project):
    result = project.commit().read({"big.txt": "word\n" * limits.SCANNED_BYTES})
    assert (result.verdict, result["security:secrets"].completeness) == ("needs_evidence", "partial")


def test_too_many_files_are_refused(project):
    project.commit().write({f"{n // 1000}/{n}": "" for n in range(limits.CHANGED_FILES + 1)})
    with pytest.raises(DeponeError, match="50,000"):
        project.read()


def test_a_root_whose_name_has_a_line_break(tmp_path):
    project = Project(tmp_path / 'new\nline "quoted"').commit({"a.py": "1"})
    repo = Repository.find(project.root)
    assert (repo.root, repo.common_dir) == (project.root, project.root / ".git")
    trees.check_out(repo, repo.tree("HEAD"), tmp_path / "copy", repo.commit("HEAD"))
    assert Project(tmp_path / "copy").git("show", "HEAD:a.py") == "1"
    assert project.read({"a.py": "2"}).assessment.changed_files == 1
