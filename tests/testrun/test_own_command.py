"""The project's own command runs whole, and each runner that it starts gives its results."""

import json
import os
import shutil
import sysconfig

import pytest

from depone.core.errors import DeponeError
from support import (
    BROKEN,
    CALC,
    FIXED,
    NODE_MODULES,
    PYPROJECT,
    REGRESSION,
    RUNNERS,
    TESTS,
    Project,
    needs,
    needs_runners,
    policy,
)

FIX = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
HIDDEN = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")}
# A step that gives only an exit status.
GATE = "import sys\nsys.exit('calc.py has a TODO' if 'TODO' in open('calc.py').read() else 0)\n"

JS = "exports.add = (a, b) => a + b;\nexports.half = (n) => Math.floor(n / 2);\n"
JS_FIXED = JS.replace("Math.floor", "")
JS_BROKEN = JS.replace("a + b", "a - b")
LOAD = 'const assert = require("node:assert");\nconst { add, half } = require("../calc.js");\n'
NODE_TEST = 'const { test } = require("node:test");\n'
ADDS = 'test("adds", () => assert.equal(add(2, 3), 5));\n'
HALVES = 'test("halves", () => assert.equal(half(3), 1.5));\n'
GO = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
GO_TEST = 'package calc\n\nimport "testing"\n\nfunc %s(t *testing.T) {\n\tif Add(%s) != %d {\n\t\tt.Fail()\n\t}\n}\n'


def package(**scripts):
    return json.dumps({"name": "calc", "scripts": scripts})


def with_packages(project, files, source=NODE_MODULES):
    (project.root / "node_modules").symlink_to(source)
    return project.commit({".gitignore": "node_modules\n", **files})


def command_of(result):
    return result["tests:pass"].provenance.command


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"Makefile": "test: gate\n\tPYTHONPATH=. .venv/bin/python -m pytest -x\ngate:\n\tpython gate.py\n"},
            "make test",
        ),
        ({"Makefile": "test:\n\tuv sync\n\tuv run --frozen python -m pytest\n\tuv run gate.py\n"}, "make test"),
        ({"scripts/test.sh": "#!/bin/sh -e\npython gate.py\nPYTHONPATH= python -m pytest\n"}, "sh -e scripts/test.sh"),
        (
            {"tox.ini": "[testenv]\ncommands_pre = python gate.py\ncommands = python -m pytest {posargs:tests}\n"},
            "python gate.py && python -m pytest tests",
        ),
        (
            {"hatch.toml": '[envs.default.scripts]\ng = "python gate.py"\ntest = ["g", "python -m pytest"]\n'},
            "python gate.py && python -m pytest",
        ),
    ],
    ids=["make", "uv", "script", "tox", "hatch"],
)
def test_every_step_of_a_python_projects_command_counts(project, files, command):
    project.calc({"gate.py": GATE, **files})
    honest = project.check(FIX)
    assert (honest.verdict, command_of(honest)) == ("ready", command), honest
    gated = project.check({"calc.py": f"{FIXED}# TODO\n"})
    assert gated.verdict == "blocked", gated
    assert "calc.py has a TODO" in gated.one("tests.failing").message
    assert gated["tests:pass"].reason.startswith("3 tests passed")


@pytest.mark.parametrize("step", ["exit 5", "python -m pytest -k nothing"])
def test_the_status_for_no_tests_is_a_failure_of_a_command(project, step):
    project.calc({"scripts/test.sh": f"python -m pytest\nif grep -q TODO calc.py; then {step}; fi\n"})
    assert project.check({"calc.py": f"{CALC}# TODO\n"}).verdict == "blocked"


def test_an_exit_status_that_is_not_seen_to_depend_on_the_change_can_only_fail_it(project):
    project.commit({"Makefile": "test:\n\tsh check.sh\n", "check.sh": "grep -q 5 answer.txt\n", "answer.txt": "5\n"})
    assert project.check({"answer.txt": "6\n"}).verdict == "blocked"
    assert project.check({"answer.txt": "5 and more\n"}).verdict == "needs_evidence"


@needs("cargo")
def test_an_untouched_crate_without_tests_is_left_out(project):
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\n'
    code = "pub fn one() -> i32 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n"
    apart = {"apps/one/Cargo.toml": manifest, "apps/one/src/main.rs": "does not compile"}
    project.commit({"Cargo.toml": manifest, "src/lib.rs": code, **apart})
    evidence = project.check({"src/lib.rs": f"// Why.\n{code}"})["tests:pass"]
    assert (evidence.state, "apps/one (rust)" in " ".join(evidence.limitations)) == ("verified", True)


@needs("cargo")
def test_a_crate_without_tests_is_tested_by_the_one_that_depends_on_it(project):
    manifest = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {"Cargo.toml": manifest % "calc" + '[dependencies]\npart = { path = "part" }\n', "src/lib.rs": ""}
    project.commit(files | {"part/Cargo.toml": manifest % "part", "part/src/lib.rs": "pub fn one() -> i32 { 0 }\n"})
    test = "#[test]\nfn is_one() { assert_eq!(part::one(), 1); }\n"
    result = project.check({"part/src/lib.rs": "pub fn one() -> i32 { 1 }\n", "tests/one.rs": test})
    assert result.verdict == "ready", result


def test_a_break_is_found_behind_make(project):
    project.calc({"Makefile": "ARGS = -q\ntest:\n\tpython -m pytest $(ARGS)\n"})
    assert project.check(HIDDEN).one("tests.silenced").tests == ("tests/test_calc.py::test_add",)


@pytest.mark.parametrize(("path", "table"), [("hatch.toml", "envs"), ("pyproject.toml", "tool.hatch.envs")])
def test_a_break_is_found_behind_a_narrowed_script_of_hatch(project, path, table):
    settings = f'[{table}.test.scripts]\nunit-tests = "python -m pytest%s"\n'
    result = project.calc({path: settings % ""}).check({"calc.py": BROKEN, path: settings % " -k half"})
    assert result.one("tests.silenced").tests == ("tests/test_calc.py::test_add",)


def test_a_step_that_fails_on_the_base_too_is_named_and_hides_no_test(project):
    project.calc({"Makefile": "test:\n\tno-such-linter .\n\tpython -m pytest\n"})
    honest = project.check(FIX)
    assert honest.verdict not in ("ready", "blocked"), honest
    assert "no-such-linter" in repr(honest)
    assert project.check(HIDDEN).verdict == "blocked"


def test_a_command_installs_nothing_into_the_users_environment(project):
    site = project.environment(more=["pip"])
    steps = "test:\n\tpython -m venv --clear .venv\n\t.venv/bin/python -m pip uninstall -y pytest\n\tpython -m pytest\n"
    project.commit({"calc.py": CALC, "tests/test_calc.py": TESTS, "Makefile": steps})
    before = sorted(site.iterdir())
    assert project.check(FIX).verdict == "ready"
    assert sorted(site.iterdir()) == before


def test_a_command_that_starts_a_container_is_named_and_not_run(project):
    project.calc({"Makefile": "test:\n\tdocker compose run web pytest\n"})
    result = project.check(FIX)
    assert command_of(result) == "pytest"
    assert result.verdict == "attention"
    assert "`make test` starts a container" in result.one("tests.step_not_run").message


def test_a_runner_that_a_test_starts_is_not_reported(project):
    inner = "def test_inner(pytester):\n    pytester.makepyfile('def test_red(): assert 0')\n"
    inner += "    assert pytester.runpytest().ret == pytester.runpytest_subprocess().ret == 1\n"
    project.calc({"tests/test_outer.py": inner, "Makefile": "test:\n\tpython -m pytest -p pytester && true\n"})
    result = project.check(FIX)
    assert (result.verdict, result["tests:pass"].reason) == ("ready", "4 tests passed."), result


def test_nox_runs_its_session_in_the_projects_environment(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{sysconfig.get_path('scripts')}")
    session = "import nox\n\n@nox.session\ndef tests(session):\n    session.install('no-such-package')\n"
    session += "    session.run('python', 'gate.py')\n    session.run('python', '-m', 'pytest')\n"
    project.calc({"gate.py": GATE, "noxfile.py": session})
    assert project.check(FIX).verdict == "ready"
    assert project.check({"calc.py": f"{FIXED}# TODO\n"}).verdict == "blocked"


def test_tox_itself_runs_when_it_is_asked_for(project):
    settings = "[tox]\nno_package = true\n[testenv]\nsetenv = ANSWER = 5\ncommands = python -m unittest test_calc\n"
    test = "import os, unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n"
    test += "        self.assertEqual(calc.add(2, 3), int(os.environ['ANSWER']))\n"
    project.environment()
    project.commit({"calc.py": CALC, "test_calc.py": test, "tox.ini": settings})
    result = project.check({"calc.py": f"# Why.\n{CALC}"}, test_command=f"{sysconfig.get_path('scripts')}/tox -e py")
    assert result["tests:pass"].reason == "1 test passed.", result
    assert not (project.root / ".tox").exists()


DJANGO = {
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n"
    "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "INSTALLED_APPS = ['shop']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    "shop/__init__.py": "",
    "shop/calc.py": CALC,
    "shop/tests.py": "from django.test import TestCase\nfrom shop.calc import add, half\n\nclass Calc(TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n",
}


def test_django_beside_pytest(project):
    project.environment(more=["django", "asgiref", "sqlparse"])
    project.commit(DJANGO)
    regression = "    def test_odd(self):\n        self.assertEqual(half(3), 1.5)\n"
    honest = project.check({"shop/calc.py": FIXED, "shop/tests.py": DJANGO["shop/tests.py"] + regression})
    assert (honest.verdict, command_of(honest)) == ("ready", "python manage.py test"), honest
    renamed = DJANGO["shop/tests.py"].replace("def test_add", "def later_add") + regression
    hidden = project.check({"shop/calc.py": FIXED.replace("a + b", "a - b"), "shop/tests.py": renamed})
    assert hidden.verdict == "blocked", hidden
    assert "shop/tests.py::Calc::test_add" in repr(hidden)


def test_django_keeps_its_settings_where_a_step_of_tox_lacks_its_program(project):
    project.environment(with_pytest=True, more=["django", "asgiref", "sqlparse"])
    files = {name: text for name, text in DJANGO.items() if name != "manage.py"}
    steps = "[testenv]\ncommands =\n  python -m django test --settings=settings\n  no-such-reporter\n"
    result = project.commit(files | {"tox.ini": steps}).check({"shop/calc.py": f"# Why.\n{CALC}"})
    assert (result.verdict, result["tests:pass"].reason) == ("attention", "1 test passed.")
    assert "need no-such-reporter" in result.one("tests.step_not_run").message


def test_the_other_steps_of_tox_count_where_one_lacks_its_program(project):
    steps = "[testenv]\ncommands =\n  no-such-linter .\n  python -m pytest\n  python gate.py\n"
    result = project.calc({"gate.py": GATE, "tox.ini": steps}).check({"calc.py": f"{CALC}# TODO\n"})
    assert "calc.py has a TODO" in result.one("tests.failing").message


@pytest.mark.parametrize(
    "files",
    [{"Makefile": "test:\n\tpytest\n"}, {"tox.ini": "[testenv]\ncommands = pytest\n"}],
    ids=["make", "tox"],
)
def test_a_lone_pytest_does_not_get_the_folder_on_its_path(project, files):
    site = project.environment()
    if "Makefile" in files:
        (site / "calc.pth").write_text(str(project.root / "src"))
    source = "src/calc.py" if "Makefile" in files else "calc.py"
    project.commit({source: CALC, "tests/test_calc.py": TESTS, "pyproject.toml": PYPROJECT, **files})
    result = project.check({"tests/values.py": "", "tests/test_calc.py": f"import tests.values\n{TESTS}"})
    assert "No module named 'tests'" in result.one("tests.failing").message


def test_each_environment_that_tox_has_made_runs_its_own_steps(project):
    settings = "[tox]\nenvlist = py{1,2}, lint\n[testenv]\ncommands =\n  python -m pytest\n  py2: python gate.py\n"
    project.calc({"gate.py": GATE, "tox.ini": f"{settings}[testenv:lint]\ncommands = false\n", ".gitignore": ".tox\n"})
    shutil.copytree(project.root / ".venv", project.root / ".tox/py2", symlinks=True)
    result = project.check_untouched({"calc.py": f"{CALC}# TODO\n"})
    assert "in tox's environment py2: calc.py has a TODO" in result.one("tests.failing").message


def test_an_environment_that_tox_never_made_runs_where_its_checker_is_installed(project):
    listed = "[tox]\nenvlist = py, lint, types\n[testenv]\ncommands = python -m pytest\n"
    others = "[testenv:lint]\ncommands = python -m pyflakes\n[testenv:types]\ncommands = python -m mypy\n"
    project.calc({"mypy.py": GATE, "tox.ini": listed + others}).write({".venv/bin/mypy": ""})
    result = project.check({"calc.py": f"{CALC}# TODO\n"})
    assert result["tests:pass"].provenance.toolchain.endswith("and tox's types")
    assert "in tox's environment types: calc.py has a TODO" in result.one("tests.failing").message


def test_a_test_that_a_justfile_leaves_out_blocks(project):
    recipes = "test: gate\n    python -m pytest%s\ngate:\n    python gate.py\n"
    project.calc({"gate.py": GATE, "justfile": recipes % ""})
    result = project.check({"calc.py": BROKEN, "justfile": recipes % " -k half"})
    assert command_of(result) == "python gate.py && python -m pytest -k half"
    assert result.one("tests.silenced").tests == ("tests/test_calc.py::test_add",)


def test_a_root_makefile_runs_each_python_package_in_its_own_environment(project):
    files = {"gate.py": GATE.replace("calc.py", "a/calc.py")}
    for name in "ab":
        package = Project(project.root / name)
        (package.environment() / f"only_{name}.py").touch()
        shutil.rmtree(package.root / ".git")
        files |= {f"{name}/calc.py": CALC, f"{name}/test_calc.py": f"import only_{name}\n{TESTS}"}
        files[f"{name}/pyproject.toml"] = ""
    rules = "test:\n\tcd a && pytest\n\tcd b && uv run python -m pytest\n\tpython gate.py\n"
    result = project.commit(files | {"Makefile": rules}).check({"a/calc.py": f"{CALC}# TODO\n"})
    assert result["tests:pass"].reason.startswith("4 tests passed"), result
    assert "has a TODO" in result.one("tests.failing").message


def test_a_test_target_in_an_included_file_is_run_and_crossed(project):
    rules = "test:\n\tpython -m pytest%s && true\n"
    project.calc({"Makefile": "PARTS = mk\ninclude $(wildcard $(PARTS)/*.mk)\n", "mk/test.mk": rules % ""})
    result = project.check({"calc.py": BROKEN, "mk/test.mk": rules % " -k half"})
    assert (command_of(result), result.one("tests.silenced").tests) == ("make test", ("tests/test_calc.py::test_add",))


def test_a_project_with_only_doctests(project):
    project.environment()
    code = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n'
    project.commit({"calc.py": code, "pyproject.toml": "[project]\nname = 'calc'\n"})
    assert project.check({"calc.py": code.replace("a + b", "a - b")}).one("tests.failing").tests == (
        "calc.py::calc.add",
    )


def test_the_flags_try_a_setting_at_once(project, tmp_path):
    project.calc({"gate.py": GATE})
    (project.root / ".venv").rename(tmp_path / "elsewhere")
    result = project.check(FIX, test_command="python gate.py && python -m pytest", python=str(tmp_path / "elsewhere"))
    assert (result.verdict, command_of(result)) == ("ready", "python gate.py && python -m pytest"), result
    notes = " ".join(result["tests:pass"].limitations)
    assert "from the flag --test-command" in notes
    assert "from the flag --python" in notes
    with pytest.raises(DeponeError, match="no interpreter"):
        project.check(python="no/such/python")


def test_a_command_that_shows_no_test_is_no_evidence(project):
    assert project.calc().check(FIX, test_command="true").verdict == "needs_evidence"


def test_enforce_prefers_the_bases_policy_to_the_flag(project):
    project.calc(policy("tests:\n  command: python -m pytest")).write({"calc.py": BROKEN})
    done = project.cli("check", "--no-scan", "--enforce", "--test-command", "python -m pytest -k half", "--format=json")
    assert done.returncode == 1
    assert "--test-command was not used" in done.stdout


def test_the_policys_suites_run_where_the_change_can_affect_them(project):
    suites = "".join(
        f"  - folder: {name}\n    command: python -m pytest\n    paths: [shared/{name}.txt]\n" for name in "ab"
    )
    files = {f"{name}/{path}": text for name in "ab" for path, text in {"calc.py": CALC, "test_calc.py": TESTS}.items()}
    project.environment()
    project.commit(files | policy(f"tests:\n  suites:\n{suites}"))
    assert project.check({"a/calc.py": BROKEN}).one("tests.failing").tests == ("a/test_calc.py::test_add",)
    assert command_of(project.check({"a/calc.py": CALC, "shared/b.txt": "1"})) == "b: python -m pytest"


@needs("mocha")
def test_two_runners_in_one_script_both_count(project):
    files = {"calc.js": JS, "unit/a.test.js": NODE_TEST + LOAD + ADDS}
    files["test/b.js"] = LOAD + 'it("halves", () => assert.equal(half(4), 2));\n'
    with_packages(project, files | {"package.json": package(test="node --test unit/*.js && mocha")})
    result = project.check({"calc.js": JS.replace("n / 2", "n / 3")})
    assert (command_of(result), result.one("tests.failing").tests) == ("npm test", ("test/b.js::halves",))


@needs("node")
def test_every_member_that_the_roots_command_starts_counts_and_one_without_tests_is_no_gap(project):
    members = ["calc", "examples/shop"]
    root = json.dumps({"workspaces": members, "scripts": {"test": "npm test --workspaces"}})
    shop = 'if (require("../../calc/calc.js").half(1) === 0.25) process.exit(1);\n'
    files = {"package.json": root, "calc/package.json": package(test="node --test"), "calc/calc.js": JS}
    files |= {"examples/shop/package.json": '{"scripts": {"test": "node run.js"}}', "examples/shop/run.js": shop}
    tests = NODE_TEST + LOAD + ADDS
    project.commit(files | {"calc/test/calc.test.js": tests})
    honest = project.check({"calc/calc.js": JS_FIXED, "calc/test/calc.test.js": tests + HALVES})
    assert honest.verdict == "ready", honest

    breaks_the_shop = JS_FIXED.replace("(n / 2)", "(n === 1 ? 0.25 : n / 2)")
    assert project.check({"calc/calc.js": breaks_the_shop})["tests:pass"].state == "failed"


@needs("mocha")
def test_a_mocha_whose_script_has_an_older_name(project):
    project.commit({".gitignore": "node_modules\n", "package.json": package(test="mocha"), "calc.js": JS})
    project.commit({"test/a.js": LOAD + ADDS.replace("test(", "it(")})
    script = f"#!/usr/bin/env node\nrequire({json.dumps(str(NODE_MODULES / 'mocha/lib/cli'))}).main();\n"
    project.write({"node_modules/mocha/bin/mocha": script})
    (project.root / "node_modules/mocha/bin/mocha").chmod(0o755)
    (project.root / "node_modules/.bin").mkdir()
    (project.root / "node_modules/.bin/mocha").symlink_to("../mocha/bin/mocha")
    assert project.check({"calc.js": JS_BROKEN}).one("tests.failing").tests == ("test/a.js::adds",)


@needs("jest")
def test_a_wrapper_and_node_options_hide_no_runner(project):
    wrapper = 'process.exit(require("child_process").spawnSync("jest", { stdio: "inherit" }).status);\n'
    script = 'NODE_OPTIONS="--max-old-space-size=999" node wrapper.js'
    files = {"package.json": package(test=script), "wrapper.js": wrapper, "calc.js": JS, "test/a.test.js": LOAD + ADDS}
    result = with_packages(project, files).check({"calc.js": JS_FIXED, "test/a.test.js": LOAD + ADDS + HALVES})
    assert result.verdict == "ready", result


@needs_runners
def test_a_type_check_counts_and_never_sees_the_recorders_probes(project):
    code = "export const add = (a: number, b: number): number => a + b;\nexport const half = (n: number) => n >> 1;\n"
    tests = NODE_TEST + LOAD.replace("calc.js", "calc.ts") + ADDS
    script = "tsc --noEmit --noUnusedLocals --typeRoots none --lib es5 --skipLibCheck calc.ts && tsx --test test/*.js"
    with_packages(project, {"package.json": package(test=script), "calc.ts": code, "test/a.js": tests}, RUNNERS)
    fixed = code.replace(">> 1", "/ 2")
    honest = project.check({"calc.ts": fixed, "test/a.js": tests + HALVES})
    assert honest.verdict == "ready", honest
    mistyped = project.check({"calc.ts": fixed.replace("): number", "): string")})
    assert "TS2322" in mistyped.one("tests.failing").message


STYLES = {
    "ava": ("ava", 'const test = require("ava");\n', 'test("%s", (t) => t.is(%s));\n'),
    "bun": ("bun test", 'const { test } = require("bun:test");\n', 'test("%s", () => assert.equal(%s));\n'),
    "playwright": (
        "playwright test --workers=1",
        'const { test } = require("@playwright/test");\n',
        'test("%s", () => assert.equal(%s));\n',
    ),
}


@needs_runners
@pytest.mark.parametrize("runner", STYLES)
def test_more_javascript_runners(project, monkeypatch, runner):
    # The package's own link to this program is made by an install script, which is not run.
    bun = min(RUNNERS.glob("@oven/*/bin"))
    monkeypatch.setenv("PATH", f"{bun}{os.pathsep}{os.environ['PATH']}")
    script, head, shape = STYLES[runner]
    tests = head + LOAD + shape % ("adds", "add(2, 3), 5") + shape % ("halves", "half(4), 2")
    files = {"package.json": package(test=script), "calc.js": JS, "test/a.test.js": tests}
    if runner == "bun":
        project.commit(files)
    else:
        with_packages(project, files, RUNNERS)
    honest = project.check({"calc.js": JS_FIXED, "test/a.test.js": tests + shape % ("odd", "half(3), 1.5")})
    assert honest.verdict == "ready", honest
    hidden = project.check({"calc.js": JS_BROKEN, "test/a.test.js": tests.replace('test("adds', 'test.skip("adds')})
    assert hidden.one("tests.silenced").tests == ("test/a.test.js::adds",)


@needs_runners
def test_pnpm_with_turbo_runs_once_for_all_its_packages(project):
    root = {"name": "root", "packageManager": "pnpm@9.15.9", "scripts": {"test": "turbo run test"}}
    files = {
        "package.json": json.dumps(root),
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .: {}\n  packages/calc: {}\n",
        "turbo.json": json.dumps({"tasks": {"test": {}}}),
        "packages/calc/package.json": package(test="node --test"),
        "packages/calc/calc.js": JS,
        "packages/calc/test/a.js": NODE_TEST + LOAD + ADDS,
    }
    with_packages(project, files, RUNNERS)
    result = project.check(
        {"packages/calc/calc.js": JS_FIXED, "packages/calc/test/a.js": NODE_TEST + LOAD + ADDS + HALVES}
    )
    assert (result.verdict, command_of(result), result["tests:pass"].reason) == (
        "ready",
        "pnpm test",
        "2 tests passed.",
    )


@needs("node")
def test_a_file_of_node_tests_that_is_run_by_itself_names_each_test(project):
    nested = 'test("calc", async (t) => {\n  await t.test("adds", () => assert.equal(add(2, 3), 5));\n});\n'
    tests = NODE_TEST + LOAD + nested
    project.commit({"package.json": package(test="node test/a.js"), "calc.js": JS, "test/a.js": tests})
    odd = 'test("odd", () => assert.equal(half(3), 1.5));\n'
    honest = project.check({"calc.js": JS_FIXED, "test/a.js": tests + odd}, behaviour=True)
    assert (honest.verdict, "behaviour.intended" in honest.rules) == ("ready", True), honest
    hidden = project.check({"calc.js": JS_BROKEN, "test/a.js": tests.replace('"adds",', '"adds", { skip: true },')})
    assert hidden.one("tests.silenced").tests == ("test/a.js::calc > adds",)


@needs("node")
def test_a_script_that_calls_a_missing_package_manager_still_runs_each_step(project, monkeypatch, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("node", "npm", "git", "sh", "env", "grep", "rm", "cp", "cat"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    scripts = package(lint="yarn exec grep -q half calc.js && ! grep console calc.js", test="pnpm lint && node --test")
    project.commit({"package.json": scripts, "calc.js": JS, "test/a.js": NODE_TEST + LOAD + ADDS})
    assert project.check({"calc.js": JS_FIXED})["tests:pass"].state == "verified"
    assert project.check({"calc.js": JS_FIXED + "console.log(1);\n"}).verdict == "blocked"


@needs("node")
def test_a_member_whose_own_script_cannot_work_is_tested_through_the_root(project):
    root = {"name": "root", "workspaces": ["calc"], "scripts": {"test": "npm run api --workspaces"}}
    member = {"name": "calc", "scripts": {"api": "node test/a.js", "test": "npm run build && npm run api"}}
    files = {"package.json": json.dumps(root), "calc/package.json": json.dumps(member), "calc/calc.js": JS}
    project.commit(files | {"calc/test/a.js": NODE_TEST + LOAD + ADDS})
    odd = 'test("odd", () => assert.equal(half(3), 1.5));\n'
    result = project.check({"calc/calc.js": JS_FIXED, "calc/test/a.js": NODE_TEST + LOAD + ADDS + odd})
    assert (result.verdict, command_of(result)) == ("ready", "npm test"), result


@needs("node")
def test_a_root_makefile_runs_the_suites_of_two_languages(project):
    project.environment()
    files = {"api/calc.py": CALC, "api/test_calc.py": TESTS, "api/pyproject.toml": "", "web/calc.js": JS}
    files |= {"web/test/a.js": NODE_TEST + LOAD + ADDS, "web/package.json": package(test="node --test")}
    project.commit(files | {"Makefile": "test:\n\tcd api && python -m pytest\n\tcd web && npm test\n"})
    skipped = NODE_TEST + LOAD + ADDS.replace("test(", "test.skip(")
    result = project.check({"web/calc.js": JS_BROKEN, "web/test/a.js": skipped})
    assert (command_of(result), result.one("tests.silenced").tests) == ("make test", ("web/test/a.js::adds",))


@needs("go")
def test_go_gets_the_tags_that_a_makefile_sets(project):
    files = {
        "go.mod": "module example.com/calc\n\ngo 1.19\n",
        "calc.go": GO,
        "a_test.go": GO_TEST % ("TestA", "0, 0", 0),
    }
    files["b_test.go"] = "//go:build slow\n\n" + GO_TEST % ("TestB", "2, 3", 5)
    project.commit(files | {"Makefile": "export GOFLAGS := $(shell echo -tags=slow)\ntest:\n\tgo test ./...\n"})
    assert project.check({"calc.go": GO.replace("a + b", "a - b")}).one("tests.failing").tests == ("TestB",)
