"""Changed code and test files that no run reached."""

import json
import shlex

import pytest

from depone.languages import ecosystems
from support import CALC, FIXED, REGRESSION, TESTS, needs, policy

FIX = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
BACK_ENDS = {
    "C#": {
        "server/Shop/Cart.cs": "class Cart {}\n",
        "server/Shop/Shop.csproj": "<Project/>\n",
        "server/Shop.Tests/Shop.Tests.csproj": "<Project/>\n",
        "server/Shop.Tests/CartTests.cs": "class CartTests { [Fact] void Adds() {} }\n",
    },
    "Elixir": {
        "server/lib/cart.ex": "defmodule Cart do\nend\n",
        "server/mix.exs": "defmodule Shop.MixProject do\nend\n",
        "server/test/cart_test.exs": 'test "adds" do\nend\n',
    },
    "Swift": {
        "ios/Sources/Shop/Cart.swift": "struct Cart {}\n",
        "ios/Package.swift": "// swift-tools-version:5.9\n",
        "ios/Tests/ShopTests/CartTests.swift": "func testAdds() {}\n",
    },
    "Scala": {
        "server/src/main/scala/com/example/demo/Cart.scala": "class Cart\n",
        "server/build.sbt": 'name := "shop"\n',
        "server/src/test/scala/com/example/demo/CartSpec.scala": "class CartSpec\n",
    },
}


@pytest.mark.parametrize("language", BACK_ENDS)
def test_a_tested_fix_does_not_vouch_for_a_language_without_a_runner(project, language):
    files = BACK_ENDS[language]
    source = next(iter(files))
    result = project.calc(files).check({**FIX, source: "broken\n"})
    assert result.verdict == "needs_evidence", result
    assert language in result["tests:reach"].reason
    assert result.one("tests.unreached").path == source


def test_an_untouched_back_end_is_no_alarm_and_its_resources_count_as_its_own(project):
    project.calc(BACK_ENDS["Elixir"])
    assert project.check(FIX).verdict == "ready"
    assert project.check({"server/priv/migrations/1.sql": "drop table carts;\n"}).verdict == "needs_evidence"


def test_a_command_that_runs_the_other_tests_accounts_for_them(project):
    report = '<testsuite><testcase classname="Shop.Tests.CartTests" name="Adds"/></testsuite>'
    files = {**BACK_ENDS["C#"], "result.txt": report}
    edit = {**FIX, "server/Shop/Cart.cs": "class Cart { int n; }\n"}
    python_only = "python -m pytest --junitxml=out/python.xml"
    project.calc(files | policy(f"tests: {{command: '{python_only}', junit: out/*.xml}}"))
    assert project.check(edit).verdict == "needs_evidence"

    project.git("checkout", ".")
    project.commit(policy(f"tests: {{command: '{python_only} && cp result.txt out/cs.xml', junit: out/*.xml}}"))
    result = project.check(edit)
    assert result.verdict == "ready", result


@needs("prove")
def test_the_printed_command_runs_the_missing_tests(project):
    files = {
        "perl/cpanfile": "",
        "perl/lib/One.pm": "package One; sub one { 1 } 1;\n",
        "perl/t/one.t": "use Test::More tests => 1; use One; is(One::one(), 1);\n",
    }
    result = project.calc(files).check({**FIX, "perl/lib/One.pm": "package One; sub one { 2 - 1 } 1;\n"})
    [remedy] = result["tests:reach"].recommended_next_actions
    printed = shlex.split(remedy.split("`")[1])[1:]
    shown = project.cli(*printed, "--no-scan").stdout
    assert shown.startswith("READY"), shown
    project.write({"perl/lib/One.pm": "package One; sub one { 2 } 1;\n"})
    shown = project.cli(*printed, "--no-scan").stdout
    assert shown.startswith("BLOCKED"), shown


def test_the_printed_command_starts_each_part_at_the_root_and_in_the_package_of_the_tests(project):
    project.calc({**BACK_ENDS["C#"], "server/Shop/VisibleToTest.cs": "// An attribute.\n"})
    result = project.check({"server/Shop/Cart.cs": "broken\n"}, test_command="cd . && python -m pytest")
    [remedy] = result["tests:reach"].recommended_next_actions
    assert "'(cd . && python -m pytest) && (cd server/Shop.Tests && dotnet test)'" in remedy


def test_code_without_any_test_asks_for_a_look(project):
    result = project.calc().check({**FIX, "web/app.js": "alert(1)\n"})
    assert (result.verdict, result.rules) == ("attention", {"tests.unreached"})
    assert "JavaScript" in result.one("tests.unreached").message


def test_scripts_templates_samples_and_type_tests_are_no_alarm(project):
    paths = (
        "scripts/release.sh",
        "schema.sql",
        "templates/page.html",
        "examples/client/Main.cs",
        "docs/_static/theme.js",
        "tailwind.config.js",
        "types/index.d.ts",
    )
    typed = {"tests/typing/test_types.py": "def test_types() -> None:\n    assert 1\n"}
    project.calc({"pytest.ini": "[pytest]\nnorecursedirs = typing .venv\n", **typed})
    edits = dict.fromkeys(paths, "x\n") | {path: "import os\n" + text for path, text in typed.items()}
    result = project.check(FIX | edits)
    assert result.verdict == "ready", result


def test_a_program_that_a_test_names_is_reached(project):
    project.calc({"calc.py": CALC + 'HELPER = "bin/format.lua"\n', "bin/format.lua": "print(1)\n"})
    result = project.check({**FIX, "calc.py": FIXED + 'HELPER = "bin/format.lua"\n', "bin/format.lua": "print(2)\n"})
    assert result.verdict == "ready", result


def test_c_counts_as_reached_only_where_the_tested_package_compiles_it(project):
    project.calc({"native/fast.c": "int one(void) { return 1; }\n"})
    edit = {**FIX, "native/fast.c": "int one(void) { return 2 - 1; }\n"}
    assert "tests.unreached" in project.check(edit).rules
    project.git("checkout", ".")
    project.commit({"build.py": 'modules = [Extension("fast", ["native/fast.c"])]\n'})
    assert "tests.unreached" not in project.check(edit).rules


@needs("cargo")
def test_a_crate_that_is_an_extension_needs_no_tests_of_its_own(project):
    crate = {
        "rust/Cargo.toml": '[package]\nname = "fast"\nversion = "0.1.0"\nedition = "2021"\n',
        "rust/src/lib.rs": "pub fn one() -> u8 { 1 }\n",
        "build.py": "import setuptools_rust\n",
    }
    result = project.calc(crate).check({**FIX, "rust/src/lib.rs": "pub fn one() -> u8 { 2 - 1 }\n"})
    assert result.verdict == "ready", result


def test_an_edited_test_file_that_the_command_leaves_out_is_named(project):
    slow = "def test_slow():\n    assert 1 == 1\n"
    project.calc({"pytest.ini": "[pytest]\ntestpaths = tests\n", "slow/test_slow.py": slow})
    result = project.check({**FIX, "slow/test_slow.py": "import os\n\n" + slow})
    assert result.verdict == "attention"
    assert result.one("tests.file_not_run").path == "slow/test_slow.py"


def test_the_uncollected_tests_of_a_changed_file_are_named(project):
    own = "from shop.cart import total\n\n\ndef test_total():\n    assert total() == 1\n"
    files = {"shop/__init__.py": "", "shop/cart.py": "def total():\n    return 1\n", "shop/tests.py": own}
    result = project.calc(files).check({**FIX, "shop/cart.py": "def total():\n    return 2\n"})
    assert result.verdict != "ready"
    assert "shop/cart.py" in result.one("tests.file_not_run").message


def test_a_back_end_in_the_same_package_is_named_if_its_folder_of_tests_did_not_run(project):
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\n",
        "server/routes/cart.py": "LIMIT = 1\n",
        "server/tests/test_api.py": "def test_api():\n    assert 1 == 1\n",
    }
    result = project.calc(files).check({**FIX, "server/routes/cart.py": "LIMIT = 2\n"})
    assert (result.verdict, result.one("tests.file_not_run").path) == ("attention", "server/tests/test_api.py")


def test_inherited_tests_count_for_the_file_that_defines_them(project):
    base = "class Shared(unittest.TestCase):\n    def test_shared(self):\n        assert 1 == 1\n"
    files = {
        "pytest.ini": "[pytest]\npython_files = test_*.py\n",
        "tests/shared_test.py": "import unittest\n\n" + base,
        "tests/test_heir.py": "import shared_test\n\n\nclass TestHeir(shared_test.Shared):\n    pass\n",
    }
    result = project.calc(files).check({**FIX, "tests/shared_test.py": "import os\nimport unittest\n\n" + base})
    assert "tests.file_not_run" not in result.rules


def node_test(check, imports=""):
    return (
        f"const test = require('node:test');\nconst assert = require('assert');\n{imports}\ntest('n', () => {check});\n"
    )


@needs("node")
@pytest.mark.parametrize(("imports", "verdict"), [("", "attention"), ("require('../shared/limit.js');", "ready")])
def test_a_package_without_tests_is_reached_only_through_a_tested_user(project, imports, verdict):
    project.commit(
        {
            "web/package.json": json.dumps({"name": "web", "scripts": {"test": "node --test"}}),
            "web/n.js": "// The shared package has the limits.\nmodule.exports = 1;\n",
            "web/n.test.js": node_test("assert.ok(require('./n.js'))", imports),
            "shared/package.json": json.dumps({"name": "shared"}),
            "shared/limit.js": "module.exports = 1;\n",
        }
    )
    check = "test('two', () => assert.equal(require('./n.js'), 2));\n"
    result = project.check(
        {
            "web/n.js": "// The shared package has the limits.\nmodule.exports = 2;\n",
            "web/n.test.js": node_test("assert.ok(require('./n.js'))", imports) + check,
            "shared/limit.js": "module.exports = 5;\n",
        }
    )
    assert result.verdict == verdict, result


@needs("go")
def test_a_go_test_file_behind_a_build_tag_is_named(project):
    tagged = '//go:build slow\n\npackage m\n\nimport "testing"\n\nfunc TestSlow(t *testing.T) { t.Log(1) }\n'
    plain = 'package m\n\nimport "testing"\n\nfunc TestQuick(t *testing.T) { t.Log(1) }\n'
    project.commit({"go.mod": "module m\n\ngo 1.20\n", "slow_test.go": tagged, "quick_test.go": plain})
    result = project.check({"slow_test.go": tagged + "\nvar a = 1\n", "quick_test.go": plain + "\nvar b = 1\n"})
    assert result.one("tests.file_not_run").path == "slow_test.go"


@pytest.mark.parametrize(
    ("path", "is_exempt"),
    [
        ("examples/shop/src/Cart.cs", True),
        ("packages/ui/demo/main.ts", True),
        ("index.test-d.ts", True),
        ("src/main/java/com/example/demo/Cart.java", False),
        ("app/docs/controller.rb", False),
        ("server/Cart.cs", False),
    ],
)
def test_only_a_folder_above_the_sources_makes_a_sample(path, is_exempt):
    assert ecosystems.needs_no_test(path) == is_exempt


def test_every_view_names_the_command_and_the_interpreter(project):
    project.calc().write(FIX)
    for view in ("text", "markdown"):
        shown = project.cli("check", "--no-scan", "--format", view).stdout.replace("\\", "")
        assert "Command: pytest" in shown
        assert "Run with: .venv/bin/python (Python 3." in shown
    provenance = project.check()["tests:pass"].provenance
    assert (provenance.command, provenance.toolchain.split()[0]) == ("pytest", ".venv/bin/python")


def test_the_place_of_the_interpreter_is_no_part_of_the_digest(project):
    first = project.calc().check(FIX)
    (project.root / ".venv").rename(project.root / "venv")
    second = project.check()
    assert second["tests:pass"].provenance.toolchain.startswith("venv/")
    assert second.assessment.content_digest == first.assessment.content_digest
