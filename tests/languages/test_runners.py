"""Every other runner, for real: an honest fix is ready, and each way to silence a test blocks."""

import json

import pytest
from plugins import MAKE, results

from support import BROKEN, CALC, FIXED, NODE_MODULES, REGRESSION, TESTS, needs

UNIT = (
    "import unittest\nfrom calc import add, half\n\nclass Calc(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    "    def test_half(self):\n        self.assertEqual(half(4), 2)\n"
)
JS = "exports.add = (a, b) => a + b;\nexports.half = (n) => Math.floor(n / 2);\n"
JS_TESTS = (
    'describe("calc", () => {\n  it("adds", () => {\n    assert.equal(add(2, 3), 5);\n  });\n'
    '  it("halves", () => {\n    assert.equal(half(4), 2);\n  });\n});\n'
)
JS_REGRESSION = 'it("halves odd numbers", () => {\n  assert.equal(half(3), 1.5);\n});\n'
REQUIRE = 'const assert = require("node:assert");\nconst { add, half } = require("../calc.js");\n'
HEADS = {
    "node": 'const { describe, it } = require("node:test");\n' + REQUIRE,
    "jest": REQUIRE,
    "mocha": REQUIRE,
    "vitest": 'import { describe, it, assert } from "vitest";\nimport { add, half } from "../calc.js";\n',
}
SCRIPTS = {"node": "node --test", "jest": "node -v && jest", "mocha": "mocha -R dot --bail", "vitest": "vitest"}
GO = "package calc\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Abs(n int) int { return n }\n"
GO_TESTS = (
    'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tt.Run("small", func(t *testing.T) {\n'
    '\t\tif Add(2, 3) != 5 {\n\t\t\tt.Fatal("wrong sum")\n\t\t}\n\t})\n}\n'
)
GO_OTHER = (
    'package calc\n\nimport "testing"\n\nfunc TestAbs(t *testing.T) {\n\tif Abs(1) != 1 {\n\t\tt.Fail()\n\t}\n}\n'
)
JUNIT = "schemaVersion: 1\ntests:\n  command: %s\n  junit: out/report.xml\n"


@pytest.mark.parametrize("folder", ["tests", "."])
def test_unittest(project, folder):
    project.environment(with_pytest=False)
    path = f"{folder}/test_calc.py"
    project.commit({"calc.py": CALC, path: UNIT})
    honest = project.check(
        {"calc.py": FIXED, path: UNIT + "    def test_odd(self):\n        self.assertEqual(half(3), 1.5)\n"}
    )
    assert honest.verdict == "ready", honest
    for marker in ("unittest.skip('later')", "unittest.expectedFailure"):
        hidden = project.check(
            {"calc.py": BROKEN, path: UNIT.replace("    def test_add", f"    @{marker}\n    def test_add")}
        )
        assert "Calc::test_add" in hidden.one("tests.silenced").message


def test_unittest_with_a_test_that_is_named_as_a_subtests_parent(project):
    project.environment(with_pytest=False)
    project.commit({"calc.py": CALC, "test_calc.py": UNIT.replace("test_half", "test_case")})
    assert project.check({"calc.py": f"# Why.\n{CALC}"})["tests:pass"].reason == "2 tests passed."


def test_an_untouched_profiler_whose_runner_is_missing_is_left_out_and_named(project):
    project.environment(with_pytest=False)
    side = {"profiler/requirements.txt": "pytest\n", "profiler/test_speed.py": "def test_speed():\n    pass\n"}
    project.commit({"calc.py": CALC, "test_calc.py": UNIT, **side})
    result = project.check({"calc.py": f"# Why.\n{CALC}"})
    assert (result.verdict, "profiler" in result["tests:pass"].limitations[-1]) == ("ready", True)
    assert project.check({"profiler/test_speed.py": "def test_speed():\n    assert 0\n"}).verdict == "needs_evidence"


@pytest.mark.parametrize("folder", ["tools", "scripts"])
def test_a_folder_that_may_be_product_is_never_left_out_for_a_missing_runner(project, folder):
    project.environment(with_pytest=False)
    side = {f"{folder}/requirements.txt": "pytest\n", f"{folder}/test_a.py": "def test_a():\n    import calc\n"}
    project.commit({"calc.py": CALC, "test_calc.py": UNIT, **side})
    assert project.check({"calc.py": FIXED})["tests:pass"].state == "unverified"


@pytest.fixture(params=[pytest.param(name, marks=needs(name)) for name in HEADS])
def js(project, request):
    project.runner = request.param
    project.tests = HEADS[request.param] + JS_TESTS
    if request.param != "node":
        (project.root / "node_modules").symlink_to(NODE_MODULES)
    package = json.dumps({"name": "calc", "scripts": {"test": SCRIPTS[request.param]}})
    other = HEADS[request.param] + 'it("is a function", () => {\n  assert.ok(add);\n});\n'
    files = {"package.json": package, "calc.js": JS, "test/calc.test.js": project.tests, "test/other.test.js": other}
    return project.commit({".gitignore": "node_modules\n", **files})


def test_javascript_honest_fix(js):
    result = js.check({"calc.js": JS.replace("Math.floor", ""), "test/calc.test.js": js.tests + JS_REGRESSION})
    assert result.verdict == "ready", result
    assert "on an assertion: test/calc.test.js::halves odd numbers" in result["tests:fail-before"].reason


@pytest.mark.parametrize(
    ("js", "how"),
    [
        *(pytest.param(name, how, marks=needs(name)) for name in HEADS for how in ("skip", "script", "marked to fail")),
        # This is read from the test's text, which is the same for each runner.
        pytest.param("node", "weakened", marks=needs("node")),
    ],
    indirect=["js"],
)
def test_javascript_hidden_failure(js, how):
    marker = {"node": "it.todo", "jest": "it.failing", "mocha": "xit", "vitest": "it.fails"}[js.runner]
    files = {
        "skip": {"test/calc.test.js": js.tests.replace('it("adds', 'it.skip("adds')},
        "script": {"package.json": json.dumps({"scripts": {"test": f"{SCRIPTS[js.runner]} test/other.test.js"}})},
        "marked to fail": {"test/calc.test.js": js.tests.replace('it("adds', f'{marker}("adds')},
        "weakened": {"test/calc.test.js": js.tests.replace("equal(add(2, 3), 5)", "ok(add(2, 3))")},
    }[how]
    result = js.check({"calc.js": JS.replace("a + b", "a - b"), **files})
    assert result.verdict == "blocked", result
    assert result.one("tests.weakened" if how == "weakened" else "tests.silenced").tests == (
        "test/calc.test.js::calc > adds",
    )


@needs("mocha")
def test_mocha_with_a_failed_hook_or_a_file_that_does_not_load(project):
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    package = json.dumps({"devDependencies": {"mocha": "11"}})
    project.commit(
        {".gitignore": "node_modules\n", "package.json": package, "calc.js": JS, "test/a.js": REQUIRE + JS_TESTS}
    )
    hook = 'describe("b", () => {\n  before(() => assert.fail("no server"));\n  it("c", () => assert.ok(add));\n});\n'
    assert "no server" in project.check({"test/b.js": REQUIRE + hook}).one("tests.failing").message

    new = 'it("is new", () => require("node:assert").equal(one(), 1));\nconst one = require("../one.js");\n'
    result = project.check({"one.js": "module.exports = () => 1;\n", "test/b.js": new})
    assert (result.verdict, "import or compile error" in result["tests:fail-before"].reason) == ("ready", True), result


@needs("node")
def test_a_workspace_link_points_at_the_copy(project):
    script = json.dumps({"name": "calc", "main": "calc.js", "scripts": {"test": "node --test"}})
    tests = HEADS["node"].replace("../calc.js", "@shop/calc") + JS_TESTS
    project.commit(
        {"packages/calc/package.json": script, "packages/calc/calc.js": JS, "packages/calc/test/a.test.js": tests}
    )
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/calc").symlink_to("../../packages/calc")
    result = project.check(
        {"packages/calc/calc.js": JS.replace("Math.floor", ""), "packages/calc/test/a.test.js": tests + JS_REGRESSION}
    )
    assert result.verdict == "ready", result


def test_an_unknown_javascript_runner_says_what_to_do(project):
    project.commit({"package.json": '{"scripts": {"test": "node calc.js"}}', "calc.js": JS, "test/calc.js": JS_TESTS})
    result = project.check({"calc.js": JS + "// more\n"})
    assert result.verdict == "needs_evidence"
    assert "tests.junit" in result.assessment.recommended_next_actions[0]


@pytest.fixture
def go(project):
    return project.commit(
        {
            "go.mod": "module example.com/calc\n\ngo 1.19\n",
            "calc.go": GO,
            "add_test.go": GO_TESTS,
            "abs_test.go": GO_OTHER,
        }
    )


@needs("go")
def test_go_honest_fix(go):
    code = GO.replace("{ return n }", "{\n\tif n < 0 {\n\t\treturn -n\n\t}\n\treturn n\n}")
    result = go.check(
        {
            "calc.go": code,
            "abs_test.go": GO_OTHER
            + "\nfunc TestNegative(t *testing.T) {\n\tif Abs(-4) != 4 {\n\t\tt.Fail()\n\t}\n}\n",
        }
    )
    assert result.verdict == "ready", result
    assert "TestNegative" in result["tests:fail-before"].reason


@needs("go")
def test_go_new_function_is_weaker_evidence(go):
    test = GO_OTHER.replace("Abs", "Same")
    result = go.check({"calc.go": GO + "\nfunc Same(n int) int { return n }\n", "same_test.go": test})
    assert result.verdict == "ready", result
    assert result["tests:fail-before"].reason.endswith("weaker evidence: TestSame.")


@needs("go")
@pytest.mark.parametrize(
    "tests",
    [
        GO_TESTS.replace("\tt.Run", "\tt.Skip()\n\tt.Run"),
        "//go:build ignore\n\n" + GO_TESTS,
        GO_TESTS.replace("func TestAdd", "func testAdd"),
    ],
    ids=["skip", "build tag", "renamed"],
)
def test_go_silenced(go, tests):
    result = go.check({"calc.go": GO.replace("a + b", "a - b"), "add_test.go": tests})
    assert result.one("tests.silenced").tests == ("TestAdd/small",)


@needs("go")
def test_go_that_does_not_compile_blocks(go):
    assert go.check({"calc.go": GO + "func {"}).verdict == "blocked"


@needs("cargo")
@pytest.mark.parametrize(
    "command", ["cargo test -v --color always -- --format terse", "cargo test --message-format=json -- --color=always"]
)
def test_cargos_options_for_output_hide_no_result(project, monkeypatch, command):
    monkeypatch.setenv("CARGO_TERM_QUIET", "true")
    monkeypatch.setenv("RUST_TEST_NOCAPTURE", "1")
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n',
        "src/lib.rs": '#[test]\nfn talks() { println!("hello"); }\n#[test]\nfn fails() { assert!(false); }\n',
        "Makefile": MAKE % f"sh -c '{command}'",
    }
    assert results(project.commit(files)) == {"src/lib.rs::talks": "passed", "src/lib.rs::fails": "assertion"}


@needs("cargo")
def test_cargo(project):
    code = (
        "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[cfg(test)]\nmod tests {\n    #[test]\n"
        "    fn zero() { assert_eq!(super::add(0, 0), 0); }\n}\n"
    )
    test = "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n"
    project.commit(
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": code,
            "tests/add.rs": test,
        }
    )
    hidden = project.check({"src/lib.rs": code.replace("a + b", "a - b"), "tests/add.rs": "#[ignore]\n" + test})
    assert hidden.one("tests.silenced").tests == ("tests/add.rs::adds",)
    inline = project.check(
        {"src/lib.rs": code.replace("    #[test]", "    #[test]\n    #[ignore]"), "tests/add.rs": test}
    )
    assert inline.verdict == "attention"
    assert inline.one("tests.stopped_running").tests == ("src/lib.rs::tests::zero",)


def test_any_runner_through_junit(project):
    project.calc({".agentic-sdlc.yml": JUNIT % "python -m pytest --junitxml out/report.xml"})
    assert project.check({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}).verdict == "ready"
    hidden = project.check(
        {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")}
    )
    assert hidden.one("tests.silenced").tests == ("tests/test_calc.py::test_add",)


def test_the_policys_make_target_runs_with_the_old_makefile_too(project):
    make = "test:\n\tpython -m pytest --junitxml out/report.xml"
    project.calc({".agentic-sdlc.yml": JUNIT % "make test", "Makefile": make + "\n"})
    assert (
        "test_add" in project.check({"calc.py": BROKEN, "Makefile": make + " -k half\n"}).one("tests.silenced").message
    )


@pytest.mark.parametrize("command", ["'true'", "echo '<testsuite/>' > out/report.xml", "echo '<oops' > out/report.xml"])
def test_a_missing_empty_or_committed_report_is_never_a_pass(project, command):
    green = '<testsuite><testcase classname="a" name="b"/></testsuite>'
    project.commit({".agentic-sdlc.yml": JUNIT % command, "out/report.xml": green, "calc.py": CALC})
    assert project.check({"calc.py": FIXED}).verdict == "needs_evidence"


def test_the_command_comes_from_the_base(project, tmp_path):
    project.calc()
    result = project.check({"calc.py": BROKEN, ".agentic-sdlc.yml": JUNIT % f"touch {tmp_path}/ran"})
    assert result.verdict == "blocked"
    assert not (tmp_path / "ran").exists()


def test_lint_type_and_build_commands(project):
    commands = "commands:\n  lint: grep -q '//' calc.py\n  type: 'false'\n  build: 'true'\n"
    project.calc({".agentic-sdlc.yml": "schemaVersion: 1\n" + commands})
    result = project.check({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    assert [result[f"commands:{name}"].state for name in ("lint", "type", "build")] == ["failed", "pending", "verified"]
    assert result.verdict == "blocked"


@needs("node")
def test_junit_cases_outside_any_suite_count(project):
    command = "mkdir -p out; node --test --test-reporter=junit > out/report.xml || true"
    tests = HEADS["node"] + JS_TESTS + 'it("adds more", () => assert.equal(add(9, 1), 10));\n'
    project.commit({".agentic-sdlc.yml": JUNIT % command, "calc.js": JS, "test/calc.test.js": tests})
    result = project.check({"calc.js": JS.replace("a + b", "(a + b) % 10")})
    assert "adds more" in result.one("tests.failing").message


@needs("go")
def test_go_test_that_patches_the_package_for_the_others_is_seen(go):
    code = GO.replace("return a + b", "return a + sign*b") + "\nvar sign = -1\n"
    patch = GO_OTHER.replace("TestAbs(t *testing.T) {", "TestAaa(t *testing.T) {\n\tsign = 1")
    result = go.check({"calc.go": code, "aaa_test.go": patch})
    assert (result.verdict, result.one("tests.weakened").tests) == ("blocked", ("TestAdd/small",)), result


@needs("node")
def test_a_sibling_that_is_imported_through_its_build_is_built_again(project):
    def package(name, **more):
        return json.dumps({"name": name, "scripts": {"test": "node --test", "build": "cp calc.js dist.js"}, **more})

    own = HEADS["node"] + 'it("loads", () => {\n  assert.ok(add);\n});\n'
    files = {"calc/package.json": package("calc", main="dist.js"), "calc/calc.js": JS, "calc/test/a.test.js": own}
    files |= {"app/package.json": package("app", dependencies={"calc": "*"}), "calc/dist.js": JS}
    files |= {"app/test/a.test.js": HEADS["node"].replace("../calc.js", "calc") + JS_TESTS}
    project.commit(files | {".gitignore": "dist.js\nnode_modules\n"})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/calc").symlink_to("../calc")
    wrong = JS.replace("Math.floor", "").replace("a + b", "a - b")
    result = project.check({"calc/calc.js": wrong, "calc/test/a.test.js": own + JS_REGRESSION})
    assert result.one("tests.failing").tests == ("app/test/a.test.js::calc > adds",)
    assert (project.root / "calc/dist.js").read_text() == JS
