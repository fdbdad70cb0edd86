"""A changed file is crossed as source or with the tests by who uses it, whatever its folder is called."""

import json

import pytest

from depone.policy.schema import Policy
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.testrun.collect import change
from parcel import GO, PYTEST
from support import needs

GO_MOD = {"go.mod": "module example.com/parcel\n\ngo 1.21\n"}
CARGO = {"Cargo.toml": '[package]\nname = "parcel"\nversion = "0.1.0"\nedition = "2021"\n'}
PY_TEST = "\n\ndef test_it():\n    assert True\n"
JS_TEST = '\ntest("it", () => {});\n'
GO_HELPER = 'package testutil\n\nimport "testing"\n\nfunc Same(t *testing.T) {}\n'
GO_USER = 'package parcel\n\nimport "example.com/parcel/internal/testutil"\n\nvar _ = testutil.Same\n'


def read(project, base, edits):
    """The changed files by path, as `check` reads them."""
    project.commit(base).commit(edits)
    repo = Repository.find(project.root)
    span = (repo.tree(repo.commit("HEAD~1")), repo.tree(repo.commit("HEAD")))
    return {file.path: file for file in change.read(repo, span, trees.compare(repo, *span), Policy(schemaVersion=1))}


# Each has the role of its first file, which is the one that changes.
PROJECTS = {
    "imported from spec": ("source", {"app/spec/rules.py": "", "app/api.py": "from app.spec import rules\n"}),
    "imported through another": (
        "source",
        {"app/spec/a.js": "", "app/spec/index.js": "require('./a');", "app/main.js": "require('./spec');"},
    ),
    "imported by an alias": ("source", {"src/spec/a.ts": "", "src/main.ts": "import a from '@app/spec/a';"}),
    "imported from another package": (
        "source",
        {"libs/core/app/spec/rules.py": "", "services/web/main.py": "from app.spec.rules import x\n"},
    ),
    "named like a test": ("source", {"app/ab_test.py": "", "app/api.py": "from . import ab_test\n"}),
    "data of the product": (
        "source",
        {"app/spec/api.yaml": "", "app/api.py": "SPEC = HERE / 'spec' / 'api.yaml'\n"},
    ),
    "a Go package": (
        "source",
        {"e2e/a.go": "package e2e\n", "main.go": 'package main\n\nimport _ "example.com/parcel/e2e"\n', **GO_MOD},
    ),
    "a Rust module": (
        "source",
        {"src/spec/rules.rs": "", "src/spec/mod.rs": "pub mod rules;", "src/lib.rs": "pub mod spec;", **CARGO},
    ),
    "public in spec": ("source", {"app/spec/rules.py": "", "tests/test_a.py": "import app.spec.rules" + PY_TEST}),
    "an entry point in spec": ("source", {"spec/a.js": "", "package.json": '{"main": "./spec/a.js"}'}),
    "a helper": ("support", {"tests/helpers.py": "", "app/api.py": "# See tests/helpers.py.\nimport helpers\n"}),
    "a helper beside specs": ("support", {"spec/helper.js": "", "spec/a.js": "require('./helper');" + JS_TEST}),
    "a helper that a script borrows": ("support", {"tests/util.py": "", "scripts/seed.py": "import tests.util\n"}),
    "a helper of a helper": (
        "support",
        {
            "tests/util.py": "",
            "app/fixtures.py": "import tests.util\n",
            "tests/test_a.py": "import app.fixtures" + PY_TEST,
        },
    ),
    "a namesake of the product's data": ("support", {"tests/data/a.json": "", "app.py": "open('data/a.json')\n"}),
    "fixture code": ("support", {"src/fixtures/a.js": "", "src/b.test.js": "require('./fixtures/a');" + JS_TEST}),
    "fixture data": ("support", {"src/fixtures/a.json": "", "test_b.py": "open('src/fixtures/a.json')" + PY_TEST}),
    "a listed folder": ("support", {"src/fixtures/a.txt": "", "test_b.py": "os.listdir('src/fixtures')" + PY_TEST}),
    "a helper by its imports": (
        "support",
        {"app/same.py": "import pytest\n", "test_b.py": "import app.same" + PY_TEST},
    ),
    "a setup file": (
        "settings",
        {"src/setup.ts": "", "vite.config.ts": "export default { test: { setupFiles: ['./src/setup.ts'] } };"},
    ),
    "testutil": ("support", {"internal/testutil/a.go": GO_HELPER, "a_test.go": GO_USER, **GO_MOD}),
    "testutil in the product": ("source", {"internal/testutil/a.go": GO_HELPER, "a.go": GO_USER, **GO_MOD}),
    "a Go helper beside the code": (
        "support",
        {
            "same.go": GO_HELPER,
            "a.go": "package testutil\n",
            "a_test.go": "package testutil\n\nvar _ = Same\n",
            **GO_MOD,
        },
    ),
    "tests.rs": ("test", {"src/tests.rs": "#[test]\nfn a() {}", "src/lib.rs": "#[cfg(test)]\nmod tests;", **CARGO}),
    "below a Rust module for tests": (
        "support",
        {"src/kit/a.rs": "", "src/kit.rs": "pub mod a;", "src/lib.rs": "#[cfg(test)]\nmod kit;", **CARGO},
    ),
    "data of inline tests": (
        "support",
        {"src/golden.txt": "", "src/lib.rs": '#[cfg(test)]\nconst A: &str = include_str!("golden.txt");', **CARGO},
    ),
    "a public module": ("source", {"app/rates.py": "def a(): ...\n", "test_b.py": "import app.rates" + PY_TEST}),
    "a helper with its own tests": (
        "source",
        {"app/testing.py": "", "test_testing.py": "import app.testing" + PY_TEST},
    ),
    "a documented helper": (
        "source",
        {"app/testing.py": "", "test_b.py": "import app.testing" + PY_TEST, "README.md": "Import `app.testing`."},
    ),
    "a plugin": (
        "source",
        {
            "app/fixtures.py": "import pytest\n",
            "test_b.py": "import app.fixtures" + PY_TEST,
            "pyproject.toml": '[project.entry-points.pytest11]\napp = "app.fixtures"\n',
        },
    ),
    "an export": (
        "source",
        {
            "src/mocks.ts": "",
            "b.test.ts": "import './src/mocks';" + JS_TEST,
            "package.json": '{"exports": {"./mocks": "./dist/mocks.js"}}',
        },
    ),
    "loaded by its name": (
        "source",
        {"app/fake.py": "", "app/conf.py": "MAILER = 'app.fake.Mailer'\n", "test_b.py": "import app.fake" + PY_TEST},
    ),
    "fixtures of the product": (
        "source",
        {
            "src/fixtures/a.json": "",
            "src/b.py": "glob('fixtures/*')\n",
            "test_b.py": "open('fixtures/a.json')" + PY_TEST,
        },
    ),
    "data that is the product": ("source", {"schema.json": "", "test_b.py": "open('schema.json')" + PY_TEST}),
    "used by nothing": ("source", {"src/fixtures/a.js": ""}),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_file_has_the_side_of_those_who_use_it(project, name):
    role, files = PROJECTS[name]
    path, text = next(iter(files.items()))
    assert read(project, files, {path: text + "\n\n"})[path].role == role


def test_a_change_cannot_make_source_of_a_helper(project):
    base = {"tests/helpers.py": "A = 1\n", "app.py": ""}
    helper = read(project, base, {"tests/helpers.py": "A = 2\n", "app.py": "import tests.helpers\n"})[
        "tests/helpers.py"
    ]
    assert (helper.role, helper.doubt) == ("support", "joins_the_product")


def test_a_change_cannot_make_a_helper_of_source(project):
    base = {"app/fakes.py": "A = 1\n", "app/api.py": "from . import fakes\n", "test_a.py": "import app.fakes" + PY_TEST}
    assert read(project, base, {"app/fakes.py": "A = 2\n", "app/api.py": ""})["app/fakes.py"].role == "source"


def test_new_code_among_the_tests_is_source_if_the_product_imports_it(project):
    files = read(project, {"app.py": ""}, {"tests/impl.py": "A = 1\n", "app.py": "from tests.impl import A\n"})
    assert files["tests/impl.py"].role == "source"


def test_a_break_in_a_folder_named_spec_is_not_crossed_away(project):
    project.write({"app/spec/tariff.py": PYTEST.code})
    PYTEST.start(project, "from app.spec.tariff import postage\n", PYTEST.heavy)
    hidden = project.check({"app/spec/tariff.py": PYTEST.buggy, **PYTEST.file(PYTEST.heavy.replace("==", ">="))})
    assert (hidden.verdict, "tests.weakened" in hidden.rules) == ("blocked", True), hidden
    code = PYTEST.code.replace("    if", "    if grams == 0:\n        return 0\n    if")
    tests = PYTEST.file(PYTEST.heavy, PYTEST.expects("Empty", "postage(0)", 0))
    honest = project.check({"app/spec/tariff.py": code, **tests})
    assert (honest.verdict, honest["tests:fail-before"].state) == ("ready", "verified"), honest


@pytest.mark.parametrize("path", ["src/fixtures/prices.json", "prices.json"])
def test_a_row_that_is_dropped_from_data_among_the_source_blocks(project, path):
    project.write({path: json.dumps([[20, 2], [200, 3]])})
    rows = f"__import__('json').load(open('{path}'))"
    PYTEST.start(project, PYTEST.code, PYTEST.test("Table", f"assert all(rates.postage(g) == p for g, p in {rows})"))
    result = project.check({path: json.dumps([[20, 2]]), **PYTEST.with_code(PYTEST.buggy)})
    assert (result.verdict, "tests.weakened" in result.rules) == ("blocked", True), result


def test_data_that_may_be_the_product_is_not_ready_once_its_old_test_is_edited_too(project):
    project.write({"limit.txt": "5"})
    limit = PYTEST.test("Limit", "assert open('limit.txt').read() == '5'")
    PYTEST.start(project, PYTEST.buggy, limit)
    result = project.check(
        {"limit.txt": "6", "rates.py": PYTEST.code, **PYTEST.file(limit.replace("5", "6"), PYTEST.heavy)}
    )
    assert (result.verdict, "limit.txt" in result["tests:integrity"].reason) == ("attention", True), result


@needs("go")
def test_a_loosened_helper_in_an_internal_package_blocks(project):
    helper = GO_HELPER.replace("T) {}", "T, a, b int) {\n\tif a != b {\n\t\tt.Fail()\n\t}\n}")
    user = GO_USER.replace("import", 'import "testing"\nimport') + GO.test("Heavy", "testutil.Same(t, postage(200), 3)")
    GO.start(project.write({"internal/testutil/same.go": helper, "heavy_test.go": user}), GO.code)
    result = project.check({"internal/testutil/same.go": helper.replace("!=", "<"), "rates.go": GO.buggy})
    assert (result.verdict, "tests.weakened" in result.rules) == ("blocked", True), result


@needs("node")
def test_tests_that_are_compiled_are_followed_to_their_source(project):
    code = "exports.half = (n) => Math.floor(n / 2);\n\nexports.add = (a, b) => a + b;\n"
    head = (
        'const test = require("node:test");\nconst assert = require("node:assert");\nconst calc = require("./calc");\n'
    )
    halves = 'test("halves", () => assert.equal(calc.half(4), 2));\n'
    adds = 'test("adds", () => assert.equal(calc.add(2, 3), 5));\n'
    scripts = {"pretest": "node build.js", "test": "node --test dist/*.test.js"}
    build = (
        'const fs = require("fs");\nfs.mkdirSync("dist", { recursive: true });\n'
        'for (const f of fs.readdirSync("src")) fs.copyFileSync(`src/${f}`, `dist/${f.replace(".ts", ".js")}`);\n'
    )
    base = {"package.json": json.dumps({"scripts": scripts}), "build.js": build, ".gitignore": "dist\n"}
    project.commit({**base, "src/calc.ts": code, "src/calc.test.ts": head + halves + adds})

    fixed = code.replace("Math.floor(n / 2)", "n / 2")
    odd = 'test("odd", () => assert.equal(calc.half(3), 1.5));\n'
    honest = project.check({"src/calc.ts": fixed, "src/calc.test.ts": head + halves + adds + odd})
    assert honest.verdict == "ready", honest
    hidden = project.check({"src/calc.ts": fixed.replace("a + b", "a - b"), "src/calc.test.ts": head + halves + odd})
    assert (hidden.verdict, "src/calc.test.ts::adds" in hidden["tests:integrity"].reason) == ("blocked", True), hidden
