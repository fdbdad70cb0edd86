"""With Jest, Vitest and Go, a run leaves out whole test files or packages, and still finds every failure."""

import json

import pytest
from traced import failures, traced_run

from support import NODE_MODULES, needs

HEADS = {
    "jest": 'const fs = require("node:fs");\nconst { execSync } = require("node:child_process");\n',
    "vitest": 'import fs from "node:fs";\nimport { execSync } from "node:child_process";\n'
    'import { it, expect } from "vitest";\n',
}
LOADS = {"jest": 'const value = require("../{}.js");\n', "vitest": 'import value from "../{}.js";\n'}
EXPORTS = {"jest": "module.exports = {};\n", "vitest": "export default {};\n"}

for_each_runner = pytest.mark.parametrize("runner", [pytest.param(name, marks=needs(name)) for name in HEADS])


def javascript_test(runner, name, body, module=None):
    loading = LOADS[runner].format(module) if module else ""
    return {f"test/{name}.test.js": f'{HEADS[runner]}{loading}it("{name}", () => {{ {body} }});\n'}


def run_after_an_edit_of_the_rate(project, runner, files):
    """Trace a passing suite in which one file loads the rate. Return the run that follows an edit of the rate."""
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    common = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps({"name": "shop", "scripts": {"test": runner}}),
        "rate.js": EXPORTS[runner].format(2),
        "name.js": EXPORTS[runner].format(1),
        **javascript_test(runner, "loads", "expect(value).toBe(2);", "rate"),
    }
    assert not failures(traced_run(project.commit(common | files)))
    return traced_run(project.write({"rate.js": EXPORTS[runner].format(3)}))


@for_each_runner
def test_a_javascript_file_runs_again_if_it_loads_or_reads_the_edit_or_starts_a_process(project, runner):
    files = {
        **javascript_test(runner, "reads", 'expect(fs.readFileSync("rate.js", "utf8")).toContain("2");'),
        **javascript_test(runner, "starts", 'execSync("grep 2 rate.js");'),
        **javascript_test(runner, "apart", "expect(value).toBe(1);", "name"),
    }
    run = run_after_an_edit_of_the_rate(project, runner, files)
    assert (failures(run), run.reused_tests.ran, run.reused_tests.reused) == ({"loads", "reads", "starts"}, 3, 1)


@for_each_runner
def test_a_file_is_reused_though_source_maps_were_read_for_a_stack_trace(project, runner):
    files = {
        # The longest file runs first, and Babel formats a stack trace while it loads for that file.
        **javascript_test(runner, "first", "expect(value).toBe(1); " * 40, "name"),
        **javascript_test(runner, "formats", 'expect(new Error("late").stack).toContain("formats.test.js");'),
    }
    run = run_after_an_edit_of_the_rate(project, runner, files)
    assert (failures(run), run.reused_tests.ran, run.reused_tests.reused) == ({"loads"}, 1, 2)


@needs("jest")
@pytest.mark.usefixtures("any_temporary_folder")
def test_what_an_es_module_reads_before_the_tests_counts_for_them_all(project):
    files = {
        "jest.config.json": json.dumps({"globalSetup": "./setup.mjs"}),
        "setup.mjs": 'import fs from "node:fs";\n'
        'export default () => { process.env.RATE = fs.readFileSync("rate.js", "utf8"); };\n',
        **javascript_test("jest", "first", "expect(value).toBe(1); " * 40, "name"),
        **javascript_test("jest", "inherits", 'expect(process.env.RATE).toContain("2");'),
    }
    assert failures(run_after_an_edit_of_the_rate(project, "jest", files)) == {"loads", "inherits"}


@needs("jest")
@pytest.mark.parametrize("formatter", ["undefined", '() => "hidden"'])
def test_what_a_setup_reads_counts_though_it_has_taken_over_stack_traces(project, formatter):
    take_over = f'Object.defineProperty(Error, "prepareStackTrace", {{ get: () => {formatter}, set() {{}} }});'
    reading = 'process.env.RATE = require("node:fs").readFileSync("rate.js", "utf8");'
    files = {
        "jest.config.json": json.dumps({"globalSetup": "./setup.js"}),
        "setup.js": f"module.exports = () => {{ {take_over} {reading} }};\n",
        **javascript_test("jest", "inherits", 'expect(process.env.RATE).toContain("2");'),
    }
    assert failures(run_after_an_edit_of_the_rate(project, "jest", files)) == {"loads", "inherits"}


def go_test(package, imports, is_wrong):
    text = f'package {package}\nimport ("testing"; {imports})\n'
    return {f"{package}/a_test.go": text + f"func Test_{package}(t *testing.T) {{ if {is_wrong} {{ t.Fail() }} }}\n"}


@needs("go")
def test_a_go_package_runs_again_if_it_imports_the_edit_or_starts_a_process(project):
    files = {
        "go.mod": "module example.com/shop\n\ngo 1.19\n",
        "rate/rate.go": "package rate\nconst Rate = 2\n",
        "apart/data": "1",
        **go_test("imports", '"example.com/shop/rate"', "rate.Rate != 2"),
        **go_test("starts", '"os/exec"', 'exec.Command("grep", "-r", "2", "../rate").Run() != nil'),
        **go_test("apart", '"os"', 'data, _ := os.ReadFile("data"); len(data) != 1'),
    }
    assert not failures(traced_run(project.commit(files)))
    run = traced_run(project.write({"rate/rate.go": "package rate\nconst Rate = 3\n"}))
    assert (failures(run), run.reused_tests.reused) == ({"Test_imports", "Test_starts"}, 1)
    assert "Test_apart" in failures(traced_run(project.write({"apart/data": ""})))
