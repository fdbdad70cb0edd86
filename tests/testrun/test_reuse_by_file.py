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


@pytest.mark.parametrize("runner", [pytest.param(name, marks=needs(name)) for name in HEADS])
def test_a_javascript_file_runs_again_if_it_loads_or_reads_the_edit_or_starts_a_process(project, runner):
    def a_test(name, body, module=None):
        loading = LOADS[runner].format(module) if module else ""
        return {f"test/{name}.test.js": f'{HEADS[runner]}{loading}it("{name}", () => {{ {body} }});\n'}

    (project.root / "node_modules").symlink_to(NODE_MODULES)
    files = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps({"name": "shop", "scripts": {"test": runner}}),
        "rate.js": EXPORTS[runner].format(2),
        "name.js": EXPORTS[runner].format(1),
        **a_test("loads", "expect(value).toBe(2);", "rate"),
        **a_test("reads", 'expect(fs.readFileSync("rate.js", "utf8")).toContain("2");'),
        **a_test("starts", 'execSync("grep 2 rate.js");'),
        **a_test("apart", "expect(value).toBe(1);", "name"),
    }
    assert not failures(traced_run(project.commit(files)))
    run = traced_run(project.write({"rate.js": EXPORTS[runner].format(3)}))
    assert (failures(run), run.reused_tests.ran, run.reused_tests.reused) == ({"loads", "reads", "starts"}, 3, 1)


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
