"""A second check gives the verdict of `--fresh`, and says when it rests on the cache."""

import json

import pytest

from support import CALC, FIXED, REGRESSION, TESTS, policy

FIX = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
IMPORTS = "import terms\n    assert terms.DAYS == 1"


def reading(path):
    return f"assert open('{path}').read() == 'DAYS = 1'"


@pytest.mark.parametrize(
    "where", ["site-packages", "sibling", "editable", "linked .env", "tracked link", "large folder"]
)
def test_an_edit_outside_the_tree_is_noticed(project, tmp_path, where):
    site = project.environment()
    sibling = tmp_path / "sibling"
    file, statement = sibling / "terms.py", IMPORTS
    if where == "site-packages":
        file = site / "terms/__init__.py"
    elif where == "sibling":
        project.write({site / "sibling.pth": str(sibling)})
    elif where == "editable":
        origin = json.dumps({"url": sibling.as_uri(), "dir_info": {"editable": True}})
        project.write({site / "terms-1.dist-info/direct_url.json": origin})
        statement = reading(file)
    elif where == "large folder":
        project.write({"data/big": b"0" * 9_000_000})
        file, statement = project.root / "data/deep/terms", reading("data/deep/terms")
    else:
        name = ".env" if where == "linked .env" else "terms"
        (project.root / name).symlink_to(file)
        statement = reading(name)

    files = {".gitignore": ".env\ndata/\n", "pyproject.toml": "", "test_a.py": f"def test_a():\n    {statement}\n"}
    project.write({file: "DAYS = 1"}).commit(files)
    assert project.check({"test_b.py": "def test_b():\n    assert 1 < 2\n"}).verdict == "ready"
    assert project.check()["tests:pass"].provenance.cached_at
    assert project.check({file: "DAYS = 2"}).verdict == "attention"


def test_a_variable_that_begins_like_a_terminals_is_noticed(project, monkeypatch):
    project.calc({"test_a.py": "import os\n\n\ndef test_a():\n    assert 'TERMS_VERSION' not in os.environ\n"})
    assert project.check(FIX).verdict == "ready"
    monkeypatch.setenv("TERMS_VERSION", "2")
    assert project.check().verdict == "attention"


def test_a_failure_is_run_again(project, tmp_path):
    service = tmp_path / "service"
    project.calc(policy(f"commands: {{lint: 'test ! -e test_a.py || test -e \"{service}\"'}}"))
    result = project.check({"test_a.py": f"import os\n\n\ndef test_a():\n    assert os.path.exists('{service}')\n"})
    assert [item.state for item in result.assessment.evidence].count("failed") == 2
    service.touch()
    assert project.check().verdict == "ready"


def test_every_view_says_that_runs_came_from_the_cache_and_the_digest_stays(project):
    first = project.calc().check(FIX)
    assert "cachedAt" not in first.json
    assert project.check().assessment.content_digest == first.assessment.content_digest
    for format in ("text", "markdown", "sarif", "html", "github"):
        assert "from the cache" in project.cli("check", "--no-scan", "--format", format).stdout, format
    assert "cachedAt" not in project.check(fresh=True).json


def test_a_cached_failure_that_is_run_again_is_not_said_to_come_from_the_cache(project):
    project.calc({"tests/test_calc.py": TESTS + REGRESSION}).check({"calc.py": FIXED})
    result = project.check({"calc.py": CALC, "tests/test_calc.py": TESTS})
    assert (result.verdict, "cachedAt" in result.json) == ("blocked", False)


CASE = '<testcase classname="a" name="b"/>'


@pytest.mark.parametrize(
    ("report", "state"),
    [
        (f'<testsuite tests="1" failures="0">{CASE}</testsuite>', "verified"),
        (f'<testsuites skipped="1"><testsuite tests="2">{CASE}</testsuite></testsuites>', "verified"),
        (f'<testsuite>{CASE}<error message="setup"/></testsuite>', "failed"),
        (f"<testsuites><failure/><testsuite>{CASE}</testsuite></testsuites>", "failed"),
        (f'<testsuite>{CASE}<testcase classname="a" name="c" status="FAILED"/></testsuite>', "failed"),
        (f'<testsuite status="failed">{CASE}</testsuite>', "failed"),
        (f'<testsuite tests="1" failures="1">{CASE}</testsuite>', "failed"),
        (f'<testsuites errors="2"><testsuite>{CASE}</testsuite></testsuites>', "failed"),
        (f'<testsuite tests="5">{CASE}</testsuite>', "unverified"),
    ],
)
def test_a_junit_report_is_believed_only_as_a_whole(project, report, state):
    project.commit(
        policy("tests: {command: cp a.xml out.xml, junit: out.xml}") | {"a.xml": f"<testsuite>{CASE}</testsuite>"}
    )
    assert project.check({"a.xml": f" {report}"})["tests:pass"].state == state
