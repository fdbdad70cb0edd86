"""Unfinished merges, and the markers that they leave."""

import subprocess

import pytest

from support import pr

# Joined from pieces, so that this file holds no marker of its own.
CONFLICT = "\n".join(["<<<<<<< HEAD", "rate = 1", "=======", "rate = 2", ">>>>>>> other", ""])
RULE = "merge.conflict_markers"


def severities(result, rule=RULE):
    return [finding.severity for finding in result.all(rule)]


@pytest.fixture
def diverged(project):
    """`work` and `other` each edit the same line of a file that no test reads."""
    project.commit({"notes.txt": "one\n"}).git("switch", "-qc", "other")
    project.commit({"notes.txt": "two\n"}).git("switch", "-qc", "work", "main")
    return project.commit({"notes.txt": "three\n"})


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("git merge other", "`git merge`"),
        ("git rebase other", "`git rebase`"),
        ("git rebase --apply other", "`git rebase`"),
        ("git cherry-pick other", "`git cherry-pick`"),
        ("git revert other", "`git revert`"),
        ("git format-patch -1 other --stdout | git am -3", "`git am`"),
        ("echo a > notes.txt; git stash; echo b > notes.txt; git commit -am b; git stash pop", "stash pop"),
    ],
)
def test_an_operation_that_stopped_at_a_conflict_blocks(diverged, script, says):
    diverged.git("config", "user.name", "Test")
    diverged.git("config", "user.email", "test@localhost")
    assert subprocess.run(script, shell=True, cwd=diverged.root, capture_output=True).returncode != 0
    result = diverged.read({"notes.txt": "no markers are left\n"})
    assert result.verdict == "blocked"
    assert says in result.one("change.unfinished").message


def test_a_merge_asks_for_a_look_until_it_is_committed(diverged):
    diverged.git("merge", "--no-commit", "-s", "ours", "other")
    assert severities(diverged.read(), "change.unfinished") == ["medium"]
    assert diverged.read(head="other").verdict == "ready"
    assert diverged.commit().read().verdict == "ready"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("rates.py", "rate = 1\n", CONFLICT, ["high"]),
        ("rates.ts", "rate = 1\n", CONFLICT.replace("\n", "\r\n"), ["high"]),
        ("rates.yml", "", CONFLICT.replace("<<<", "<<<<<<").replace(">>>", ">>>>>>"), ["high"]),
        ("rates.ini", "", "rate = 2\n>>>>>>> 1a2b3c4 (Raise the rate)\n", ["medium"]),
        ("CHANGELOG.md", "rate = 1\n", CONFLICT, ["medium"]),
        ("README.md", "```\nrate = 1\n```\n", f"```\n{CONFLICT}```\n", ["medium"]),
        ("rates.py", '"""\nrate = 1\n"""\n', f'"""\n{CONFLICT}"""\n', ["medium"]),
        ("README.md", "```\nls\n```\n", f"Git writes:\n```\n{CONFLICT}```\n\n```\nls\n```\n", []),
        ("README.rst", "", "Install\n=======\n\nUsage\n<<<<<<<\n\nLimits\n>>>>>>>\n", []),
        ("merge.py", "", f'SAMPLE = """\n{CONFLICT}"""\n', []),
        ("merge.go", "package merge\n", f"package merge\n\nconst sample = `\n{CONFLICT}`\n", []),
    ],
)
def test_committed_markers(project, path, old, new, expected):
    project.commit({path: old}).git("switch", "-qc", "work")
    assert severities(project.commit({path: new}).read()) == expected


def test_markers_on_the_base_ask_for_a_look_unless_they_may_be_samples(project):
    project.commit({"rates.py": CONFLICT, "tests/data/conflict.txt": CONFLICT, "docs/git.md": CONFLICT})
    finding = project.read({"README.md": "Rates\n"}).one(RULE)
    assert (finding.path, finding.severity) == ("rates.py", "medium")
    assert project.read({"rates.py": "rate = 2\n"}).all(RULE) == []


def test_a_pull_request_with_markers_is_blocked(hub):
    sample = f'\n\nSAMPLE = """\n{CONFLICT}"""\n'
    hub.propose(
        {"rates.py": f"a = 0\n{CONFLICT}", "merge.py": f"b = 0{sample}"}, {"rates.py": "a = 0\n", "merge.py": "b = 0\n"}
    )
    result = pr()
    assert (result.verdict, result.one(RULE).path, result.one(RULE).line) == ("blocked", "rates.py", 2)
