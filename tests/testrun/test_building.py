"""Each side gets its own build, and the user's build output is neither used nor changed."""

import json
import os
import subprocess

import pytest

from depone.languages.building import REACHES_OUT
from depone.system import overlay
from support import BROKEN, CALC, FIXED, PYPROJECT, REGRESSION, TESTS, Project, needs

JS = "exports.add = (a, b) => a + b;\nexports.half = (n) => Math.floor(n / 2);\n"
JS_FIXED = JS.replace("Math.floor", "")
JS_BROKEN = JS.replace("a + b", "a - b")
JS_REGRESSION = 'test("halves odd numbers", () => assert.equal(half(3), 1.5));\n'
BUILD = "node --check src/calc.js && mkdir -p dist && cp src/calc.js dist/calc.js"
JS_T = "test/calc.test.js"
T = "tests/test_calc.py"


def js_tests(loaded):
    return (
        'const { test } = require("node:test");\nconst assert = require("node:assert");\n'
        f"const {{ add, half }} = require({loaded});\n"
        'test("adds", () => assert.equal(add(2, 3), 5));\n'
    )


def package(name="calc", scripts=None, **fields):
    return json.dumps({"name": name, "scripts": {"test": "node --test", **(scripts or {})}, **fields})


def shell(project, command):
    subprocess.run(command, shell=True, cwd=project.root, check=True, capture_output=True)


@needs("node")
@pytest.mark.parametrize(
    ("loaded", "scripts"),
    [
        ('"../dist/calc.js"', {"build": BUILD}),
        ('"../dist/calc.js"', {"pretest": "npm run build", "build": BUILD}),
        ('"../dist/calc.js"', {"test": f"{BUILD} && node --test"}),
        ('".."', {"prepare": BUILD}),
        ('"calc"', {"build": BUILD}),
        ('["..", "di" + "st", "calc.js"].join("/")', {"build": BUILD}),
    ],
    ids=["by path", "pretest", "in the test script", "through main", "by its own name", "by a computed path"],
)
def test_tests_that_load_their_packages_build_get_each_sides_own(project, loaded, scripts):
    manifest = package(scripts=scripts, main="dist/calc.js", exports="./dist/calc.js")
    tests = js_tests(loaded)
    project.commit({".gitignore": "dist\n", "package.json": manifest, "src/calc.js": JS, JS_T: tests})
    shell(project, BUILD)

    assert project.check_untouched({"src/calc.js": JS_BROKEN}).one("tests.failing").tests == (f"{JS_T}::adds",)
    honest = project.check_untouched({"src/calc.js": JS_FIXED, JS_T: tests + JS_REGRESSION})
    assert honest.verdict == "ready", honest
    assert "dist" not in " ".join(honest["tests:pass"].limitations)


@pytest.fixture
def built(project):
    """Commits a package whose tests load dist/, with a given build script."""

    def commit(build, loaded='"../dist/calc.js"', **fields):
        manifest = package(scripts={"build": build} if build else {}, **fields)
        project.commit({".gitignore": "dist\n", "package.json": manifest, "src/calc.js": JS, JS_T: js_tests(loaded)})
        return project.write({"dist/calc.js": JS})

    return commit


@needs("node")
def test_source_that_does_not_build_fails_its_side(built):
    result = built(BUILD).check_untouched({"src/calc.js": JS + "}"})
    assert result.verdict == "blocked"
    assert "`npm run build` failed" in result.one("tests.failing").message


@needs("node")
def test_a_missing_compiler_is_named_with_the_command_that_installs_it(built):
    project = built("no-such-compiler src", devDependencies={"no-such-compiler": "^1"})
    result = project.commit({"package-lock.json": "{}"}).check_untouched({"src/calc.js": JS_FIXED})
    assert result.verdict == "needs_evidence"
    assert "`no-such-compiler` is not installed" in result["tests:pass"].reason
    assert "`npm ci`" in result["tests:pass"].recommended_next_actions[0]


@needs("node")
def test_output_that_nothing_makes_is_named_and_never_lent(built):
    result = built(None).check_untouched({"src/calc.js": JS_BROKEN})
    assert result.verdict == "needs_evidence"
    assert "The tests load dist" in result["tests:pass"].reason


@needs("node")
def test_nothing_is_built_for_tests_that_load_the_source(built, tmp_path):
    project = built(f"touch {tmp_path}/ran", '"../src/calc.js"', main="dist/calc.js", bin="bin/start.js")
    project.commit({"bin/start.js": 'require("../dist/calc.js");\n'})
    tests = js_tests('"../src/calc.js"') + JS_REGRESSION
    assert project.check_untouched({"src/calc.js": JS_FIXED, JS_T: tests}).verdict == "ready"
    assert not (tmp_path / "ran").exists()


@needs("node")
@pytest.mark.parametrize("was_built", [True, False])
def test_workspace_packages_are_built_in_order_and_once_for_the_same_inputs(project, tmp_path, was_built):
    log = tmp_path / "log"
    bundle = f"mkdir -p dist && cp ../core/dist/calc.js dist/calc.js && cat dist/calc.js | cksum >> '{log}'"
    tests = js_tests('"@shop/api"')
    files = {
        ".gitignore": "dist\nnode_modules\n",
        "core/package.json": json.dumps({"name": "@shop/core", "main": "dist/calc.js", "scripts": {"build": BUILD}}),
        "core/src/calc.js": JS,
        "api/package.json": json.dumps(
            {
                "name": "@shop/api",
                "main": "dist/calc.js",
                "scripts": {"build": bundle},
                "dependencies": {"@shop/core": "*"},
            }
        ),
        "app/package.json": package("app", dependencies={"@shop/api": "*"}),
        f"app/{JS_T}": tests,
    }
    project.commit(files)
    shell(project, "mkdir -p node_modules/@shop && ln -s ../../api node_modules/@shop/api")
    if was_built:
        project.write({"core/dist/calc.js": JS, "api/dist/calc.js": JS})

    result = project.check_untouched({"core/src/calc.js": JS_BROKEN})
    assert result.one("tests.failing").tests == (f"app/{JS_T}::adds",)
    builds = log.read_text().splitlines()
    assert len(builds) == len(set(builds)) >= 2


@needs("node")
@pytest.mark.parametrize("size", [0, 9 << 20], ids=["copied", "large"])
def test_a_script_of_pnpms_leads_into_the_copy(project, size):
    script = f'#!/bin/sh\nexec cp "{project.root}/src/calc.js" "$1"\n'
    manifest = package(scripts={"build": "mkdir dist && emit dist/calc.js"}, main="dist/calc.js")
    tests = js_tests('"../dist/calc.js"')
    project.commit({".gitignore": "dist\nnode_modules\n", "package.json": manifest, "src/calc.js": JS, JS_T: tests})
    project.write({"node_modules/.bin/emit": script, "node_modules/large": b"0" * size})
    (project.root / "node_modules/.bin/emit").chmod(0o755)
    result = project.check_untouched({"src/calc.js": JS_FIXED, JS_T: tests + JS_REGRESSION})
    assert result["tests:fail-before"].state == "verified", result


@needs("node")
def test_a_file_that_a_package_script_generates_is_made_again(project):
    generate = 'const fs = require("fs");\nfs.writeFileSync("src/made.js", fs.readFileSync("calc.in"));\n'
    files = {"package.json": package(scripts={"generate": "node scripts/make.js"}), "scripts/make.js": generate}
    files |= {"src/calc.js": 'module.exports = require("./made");\n', "calc.in": JS, JS_T: js_tests('"../src/calc"')}
    project.commit({".gitignore": "made.js\n", **files}).write({"src/made.js": JS})
    assert project.check_untouched({"calc.in": JS_BROKEN}).one("tests.failing").tests == (f"{JS_T}::adds",)


MAKEFILES = {
    "a rule": "calc.py: calc.in\n\tcp calc.in calc.py\n",
    "a variable": "MADE = calc.py\n$(MADE): calc.in\n\tcp $< $@\n",
    "a pattern": "%.py: %.in\n\tcp $< $@\n",
    "an action": ".PHONY: generate\ngenerate:\n\tcat calc.in > calc.py\n",
    "after an install": "calc.py: calc.in deps\n\tcp $< $@\ndeps:\n\tfalse && pip install something\n",
}


@needs("make")
@pytest.mark.parametrize("kind", MAKEFILES)
def test_a_file_that_a_makefile_generates_is_made_from_each_sides_input(project, kind):
    project.calc({".gitignore": "/calc.py\n", "calc.in": CALC, "Makefile": MAKEFILES[kind]})
    assert project.check_untouched({"calc.in": BROKEN}).one("tests.failing").tests == (f"{T}::test_add",)
    honest = project.check_untouched({"calc.in": FIXED, T: TESTS + REGRESSION})
    assert honest.verdict == "ready", honest


@needs("make")
@pytest.mark.parametrize("size", [1, 9 << 20], ids=["copied", "large"])
def test_generated_data_is_made_again_and_the_data_beside_it_is_lent(project, size):
    rules = "data/rate.txt: rate.in\n\tcp $< $@\ndata/big.bin:\n\tcurl -o $@ localhost\n.env: env.in\n\tcp $< $@\n"
    test = (
        "import os\n\n\ndef test_rate():\n    assert os.path.exists('data/big.bin') and open('.env').read() == 'mine'\n"
        "    assert open('data/rate.txt').read() == '1'\n"
    )
    project.calc({".gitignore": "data\n.env\n", "Makefile": rules, "rate.in": "1", "env.in": "", T: test})
    project.write({"data/rate.txt": "1", "data/big.bin": b"0" * size, ".env": "mine"})
    assert project.check_untouched({"rate.in": "2"}).one("tests.failing").tests == (f"{T}::test_rate",)


@needs("make")
@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "include rules/data.mk\n", "rules/data.mk": "rate.txt: rate.in\n\tcp $< $@\n"},
        {"Makefile": "$(shell echo rate).txt: rate.in\n\tcp $< $@\n"},
    ],
    ids=["included", "computed"],
)
def test_data_from_a_rule_that_is_out_of_plain_sight_is_made_again(project, files):
    test = "def test_rate():\n    assert open('rate.txt').read() == open('kept.txt').read()\n"
    project.calc({".gitignore": "*.txt\n", "rate.in": "1", T: test, **files}).write({"rate.txt": "1", "kept.txt": "1"})
    assert project.check_untouched({"rate.in": "2"}).one("tests.failing").tests == (f"{T}::test_rate",)


@needs("node")
@pytest.mark.parametrize("generator", ["prisma", "a script"])
def test_what_a_generator_writes_into_node_modules_is_made_again(project, generator):
    write = 'require("fs").copyFileSync("schema.prisma", "node_modules/client/index.js");\n'
    scripts = {"postinstall": "node make.js"} if generator == "a script" else {}
    files = {"package.json": package(scripts=scripts), "make.js": write, JS_T: js_tests('"client"')}
    project.commit({".gitignore": "node_modules\n", "schema.prisma": JS, **files})
    project.write({"node_modules/client/index.js": JS})
    if generator == "prisma":
        project.write({"node_modules/.bin/prisma": '#!/bin/sh\n[ "$1" = generate ] && node make.js\n'})
        (project.root / "node_modules/.bin/prisma").chmod(0o755)
    else:
        project.commit({"schema.prisma": None, "calc.in": JS, "make.js": write.replace("schema.prisma", "calc.in")})
    source = "schema.prisma" if generator == "prisma" else "calc.in"
    assert project.check_untouched({source: JS_BROKEN}).one("tests.failing").tests == (f"{JS_T}::adds",)


@needs("make")
def test_a_generator_that_is_not_installed_is_named(project):
    project.calc({".gitignore": "/calc.py\n", "calc.in": CALC, "Makefile": "calc.py: calc.in\n\tno-such-tool $<\n"})
    result = project.check_untouched({"calc.in": FIXED})
    assert result.verdict == "needs_evidence"
    assert "Install no-such-tool" in result["tests:pass"].recommended_next_actions[0]


@needs("go")
def test_a_file_that_go_generate_writes_is_made_again(project):
    made = "package calc\n\nconst Rate = 1\n"
    test = 'package calc\n\nimport "testing"\n\nfunc TestRate(t *testing.T) {\n\tif Rate != 1 {\n\t\tt.Fail()\n\t}\n}\n'
    files = {"go.mod": "module calc\n\ngo 1.20\n", "calc.go": "package calc\n\n//go:generate cp rate.in rate.go\n"}
    project.commit({".gitignore": "rate.go\n", "rate.in": made, "rate.go": made, "calc_test.go": test, **files})
    assert project.check_untouched({"rate.in": made.replace("1", "2")}).one("tests.failing").tests == ("TestRate",)


def test_ignored_code_that_nothing_makes_is_named(project):
    project.calc(
        {".gitignore": "rates.py\nnotes.py\n", "calc.py": "import rates\n" + CALC, "pyproject.toml": PYPROJECT}
    )
    project.write({"rates.py": "RATE = 1\n", "notes.py": "print(1)\n"})
    result = project.check_untouched({"calc.py": "import rates\n" + FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "attention"
    assert result.one("tests.ignored_code").message.endswith(": rates.py")


def test_settings_and_code_that_no_test_loads_cost_nothing(project):
    start = "import local_settings\n"
    project.calc({".gitignore": "local_settings.py\nbuild\nscratch.py\n", "calc.py": start + CALC})
    project.write({"local_settings.py": "", "scratch.py": "import calc\n", "build/lib/calc.py": CALC})
    result = project.check_untouched({"calc.py": start + FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result


def test_ignored_data_that_the_change_starts_to_use_is_missed_as_in_a_fresh_clone(project):
    reads_it = "\n\ndef test_rate():\n    assert half(3) == float(open('tests/data/rate.csv').read())\n"
    project.calc({".gitignore": "data\n"}).write({"tests/data/rate.csv": "1.5"})
    result = project.check_untouched({"calc.py": FIXED, T: TESTS + reads_it})
    assert result.verdict == "blocked", result
    assert "`git add --force tests/data/rate.csv`" in result["tests:pass"].recommended_next_actions[0]

    project.git("add", "--force", "tests/data/rate.csv")
    assert project.check({}).verdict == "ready"


def test_a_test_that_only_speaks_of_a_build_folder_or_reads_ignored_data_is_not_suspected(project):
    more = (
        "\n\ndef test_files(tmp_path):\n    (tmp_path / 'build').mkdir()\n"
        "    assert open('data/rate.txt').read() == str(half(2))[0]\n"
    )
    project.calc({".gitignore": "build\ndata\n", T: TESTS + more})
    project.write({"build/lib/calc.py": CALC, "data/rate.txt": "1", "data/fetch.py": ""})
    result = project.check_untouched({"calc.py": FIXED, T: TESTS + more + REGRESSION})
    assert result.verdict == "ready", result


@needs("node")
@pytest.mark.parametrize("size", [0, 9 << 20], ids=["copied", "large"])
def test_a_package_that_is_installed_as_a_copy_is_each_sides_own(project, size):
    tests = js_tests('"calc"')
    files = {"calc/package.json": '{"name": "calc"}', "calc/index.js": JS}
    manifest = package("app", dependencies={"calc": "file:./calc"})
    project.commit({".gitignore": "node_modules\n", "package.json": manifest, JS_T: tests, **files})
    project.write({f"node_modules/{name}": text for name, text in {**files, "large": b"0" * size}.items()})
    result = project.check_untouched({"calc/index.js": JS_BROKEN})
    assert result.one("tests.failing").tests == (f"{JS_T}::adds",)


def test_a_folder_of_the_checkout_on_path_stands_for_the_copys(project, monkeypatch):
    test = "import subprocess\n\n\ndef test_rate():\n    assert subprocess.getoutput('rate') == '1'\n"
    project.write({"bin/rate": "#!/bin/sh\necho 1\n"})
    (project.root / "bin/rate").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=os.pathsep)
    result = project.calc({T: test}).check_untouched({"bin/rate": "#!/bin/sh\necho 2\n"})
    assert result.one("tests.failing").tests == (f"{T}::test_rate",)


def test_an_environment_outside_the_checkout_is_protected(project, tmp_path, monkeypatch):
    site = Project(tmp_path / "other").environment()
    if not overlay.works(site, tmp_path):
        pytest.skip("this system has no overlays")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other/.venv"))
    project.commit({"calc.py": CALC, T: f"open({str(site / 'installed.pth')!r}, 'w').close()\n{TESTS}"})
    assert project.check({"calc.py": FIXED})["tests:pass"].state == "verified"
    assert not (site / "installed.pth").exists()


@pytest.mark.parametrize(
    ("command", "reaches_out"),
    [
        ("python -m pip install -e .", True),
        ("npm ci && tsc", True),
        ("curl -o data.bin localhost", True),
        ("python3 -m venv .venv", True),
        ("protoc --python_out=. api.proto", False),
        ("npm run install-hooks", False),
        ("node scripts/curl.js", False),
    ],
)
def test_a_command_that_installs_or_downloads_is_no_build(command, reaches_out):
    assert bool(REACHES_OUT.search(command)) == reaches_out
