"""Which interpreter runs the tests, which code it loads, and what it can see."""

import pytest

from support import BROKEN, CALC, FIXED, PYPROJECT, REGRESSION, TESTS, Project, noise

T = "tests/test_calc.py"
FINDER = """import sys
from importlib.util import spec_from_file_location
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, %r) if name == "calc" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["path entry", "import hook"])
def test_an_editable_install_is_defeated(project, kind):
    site = project.environment()
    project.commit({"code/calc/__init__.py": CALC, T: TESTS, "pyproject.toml": PYPROJECT})
    (site / "finder.py").write_text(FINDER % str(project.root / "code/calc/__init__.py"))
    (site / "calc.pth").write_text(f"{project.root / 'code'}\n" if kind == "path entry" else "import finder\n")
    result = project.check({"code/calc/__init__.py": FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result


def test_an_installed_copy_that_shadows_the_code_is_no_evidence(project):
    site = project.environment()
    project.commit({"code/calc/__init__.py": CALC, T: TESTS})
    (site / "calc").mkdir()
    (site / "calc/__init__.py").write_text(CALC)
    result = project.check({"code/calc/__init__.py": BROKEN})
    assert result.verdict == "needs_evidence"
    assert "not the code under test" in result["tests:pass"].reason


def test_ignored_files_are_there_and_key_the_cache(project):
    project.calc(
        {".gitignore": "_version.py\n", "tests/test_v.py": "from _version import V\ndef test_v():\n    assert V == 1\n"}
    )
    assert project.check({"_version.py": "V = 1\n", "calc.py": FIXED, T: TESTS + REGRESSION}).verdict == "ready"
    assert project.check({"_version.py": "V = 22\n"}).verdict == "attention"


def test_an_ignored_conftest_cannot_decide_the_result(project):
    project.calc({".gitignore": "conftest.py\n"})
    result = project.check({"calc.py": BROKEN, "conftest.py": "def pytest_pyfunc_call():\n    return True\n"})
    assert result.verdict == "blocked"


def test_tokens_do_not_reach_the_tests_unless_the_policy_says_so(project, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", noise(20))
    monkeypatch.setenv("SHOP_API_KEY", "wanted")
    test = "import os\ndef test_env():\n    assert 'GITHUB_TOKEN' not in os.environ and os.environ['SHOP_API_KEY']\n"
    project.calc({".agentic-sdlc.yml": "schemaVersion: 1\ntests:\n  passEnv: [SHOP_API_KEY]\n"})
    assert project.check({"tests/test_env.py": test}).verdict == "ready"


def test_a_missing_pytest_is_named(project):
    project.environment(with_pytest=False)
    result = project.commit({"calc.py": CALC, T: TESTS}).check({"calc.py": FIXED})
    assert result.verdict == "needs_evidence"
    assert "pytest is not installed" in result["tests:pass"].reason


def test_the_active_environment_serves_without_a_venv(project, tmp_path, monkeypatch):
    other = Project(tmp_path / "other")
    (other.environment() / "only_here.py").write_text("")
    monkeypatch.setenv("VIRTUAL_ENV", str(other.root / ".venv"))
    project.commit({"calc.py": CALC, T: "import only_here\n" + TESTS})
    assert project.check({"calc.py": FIXED})["tests:pass"].state == "verified"


def test_a_linked_worktree_uses_the_main_environment_and_its_own_code(project, tmp_path):
    (project.environment() / "calc.pth").write_text(f"{project.root / 'code'}\n")
    project.commit({"code/calc.py": CALC, T: TESTS}).git("worktree", "add", "-q", "-b", "work", tmp_path / "linked")
    result = Project(tmp_path / "linked").check({"code/calc.py": FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result


def test_a_monorepo_runs_what_the_change_can_affect(project):
    site = project.environment()
    (site / "calc.pth").write_text(f"{project.root / 'libs/calc'}\n")
    project.commit(
        {
            "libs/calc/pyproject.toml": PYPROJECT,
            "libs/calc/calc.py": CALC,
            f"libs/calc/{T}": TESTS,
            "app/pyproject.toml": "",
            "app/tests/test_app.py": "from calc import half\ndef test_pages():\n    assert half(5) == 2\n",
            "other/pyproject.toml": "",
            "other/tests/test_other.py": "def test_red():\n    assert 0\n",
        }
    )
    result = project.check({"libs/calc/calc.py": FIXED, f"libs/calc/{T}": TESTS + REGRESSION})
    assert result.rules == {"tests.failing"}
    assert result.one("tests.failing").tests == ("app/tests/test_app.py::test_pages",)
    assert "other" in result["tests:pass"].limitations[-1]


def test_a_submodule_is_there_for_the_tests(project, tmp_path):
    library = Project(tmp_path / "library").commit({"value.txt": "7"})
    project.git("submodule", "add", "-q", library.root, "library")
    project.calc({"tests/test_lib.py": "def test_lib():\n    assert open('library/value.txt').read() == '7'\n"})
    assert project.check({"calc.py": FIXED, T: TESTS + REGRESSION}).verdict == "ready"
    assert project.read({"library/value.txt": "8"}).one("change.left_out").path == "library"


def test_a_moved_package_does_not_block(project):
    project.environment()
    project.commit({"a/pyproject.toml": PYPROJECT, "a/calc.py": CALC, f"a/{T}": TESTS}).git("mv", "a", "b")
    result = project.check()
    assert result.verdict in ("ready", "attention"), result


def test_bystanders_do_not_cost_the_verdict(project):
    web = {"web/package.json": '{"scripts": {"test": "jest"}}', "web/a.test.js": ""}
    project.calc({**web, "examples/a/setup.py": "", "examples/a/test_a.py": "import not_installed"})
    result = project.check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result
    assert "examples/a (python), web (javascript)" in result["tests:pass"].limitations[-1]
    assert project.check({"web/a.js": "1"}).verdict == "needs_evidence"


def test_an_ignored_file_in_a_new_folder_is_there(project):
    project.calc({".gitignore": "_made.py\n"})
    files = {"new/__init__.py": "from ._made import V\n", "new/_made.py": "# Generated by the build.\nV = 1\n"}
    result = project.check({**files, "tests/test_new.py": "import new\ndef test_v():\n    assert new.V\n"})
    assert result["tests:pass"].state == "verified"
    assert result.one("tests.ignored_code").path == "new/_made.py"
