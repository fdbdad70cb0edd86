"""One small project, written for each runner, with the pieces from which tests put changes together."""

import json
from dataclasses import dataclass

import pytest

from support import NODE_MODULES, PYPROJECT, needs


@dataclass(frozen=True)
class Parcel:
    """`code` is right and `buggy` is off by one at 200 grams. `test` writes one test around a statement."""

    runner: str
    source: str
    tests: str
    settings: dict[str, str]
    code: str
    express: str
    head: str
    template: str
    equal: str
    skip: tuple[str, str]
    # An expression that is true if the source's text mentions `express`.
    mentions: str

    @property
    def buggy(self):
        return self.code.replace("(grams - 1)", "grams")

    def test(self, name, statement):
        return self.template.replace("NAME", name).replace("BODY", statement)

    def expects(self, name, actual, expected):
        return self.test(name, self.equal.replace("ACTUAL", actual).replace("EXPECTED", str(expected)))

    def file(self, *tests):
        """The test file, with a test that always passes and then `tests`."""
        return {self.tests: self.head + self.expects("Letter", "postage(20)", 2) + "".join(tests)}

    @property
    def heavy(self):
        return self.expects("Heavy", "postage(200)", 3)

    def with_code(self, code):
        """The source, and for JavaScript an export of each function in it."""
        if self.runner in ("node", "jest", "mocha"):
            code += "\nmodule.exports = { postage" + ", express" * ("express" in code) + " };\n"
        return {self.source: code}

    def start(self, project, code, *tests):
        if self.runner == "pytest":
            project.environment()
        if self.runner in ("jest", "mocha", "vitest"):
            (project.root / "node_modules").symlink_to(NODE_MODULES)
        files = {".gitignore": "node_modules\n", **self.settings, **self.with_code(code), **self.file(*tests)}
        return project.commit(files)


def _script(runner, suffix, head, command):
    typed = ": number" * (suffix == "ts")
    export = "export " * (runner == "vitest")
    return Parcel(
        runner,
        source=f"rates.{suffix}",
        tests=f"rates.test.{suffix}",
        settings={"package.json": json.dumps({"name": "parcel", "scripts": {"test": command}})},
        code=f"{export}function postage(grams{typed}) {{\n  if (grams <= 100) {{\n    return 2;\n  }}\n"
        "  return 2 + Math.floor((grams - 1) / 100);\n}\n",
        express=f"\n{export}const express = (grams{typed}) => postage(grams) * 2;\n",
        head=head,
        template='\ntest("NAME", async () => {\n  await null;\n  BODY;\n});\n',
        equal="assert.equal(rates.ACTUAL, EXPECTED)",
        skip=('test("Heavy', 'test.skip("Heavy'),
        mentions=f'assert.ok(fs.readFileSync("rates.{suffix}", "utf8").includes("express"))',
    )


_REQUIRES = (
    'const assert = require("node:assert");\nconst fs = require("node:fs");\nconst rates = require("./rates");\n'
)
_IMPORTS = 'import fs from "node:fs";\nimport { assert, test } from "vitest";\nimport * as rates from "./rates";\n'
PYTEST = Parcel(
    "pytest",
    source="rates.py",
    tests="test_rates.py",
    settings={"pyproject.toml": PYPROJECT},
    code="def postage(grams):\n    if grams <= 100:\n        return 2\n    return 2 + (grams - 1) // 100\n",
    express="\n\ndef express(grams):\n    return postage(grams) * 2\n",
    head="import pytest\n\nimport rates\n",
    template="\n\ndef test_NAME():\n    BODY\n",
    equal="assert rates.ACTUAL == EXPECTED",
    skip=("def test_Heavy", "@pytest.mark.skip\ndef test_Heavy"),
    mentions="assert 'express' in open('rates.py').read()",
)
GO = Parcel(
    "go",
    source="rates.go",
    tests="rates_test.go",
    settings={"go.mod": "module example.com/parcel\n\ngo 1.21\n"},
    code="package parcel\n\nfunc postage(grams int) int {\n\tif grams <= 100 {\n\t\treturn 2\n\t}\n"
    "\treturn 2 + (grams - 1)/100\n}\n",
    express="\nfunc express(grams int) int { return postage(grams) * 2 }\n\nvar Express = express\n",
    head='package parcel\n\nimport (\n\t"os"\n\t"strings"\n\t"testing"\n)\n\nvar _, _ = os.Args, strings.Cut\n',
    template="\nfunc TestNAME(t *testing.T) {\n\tBODY\n}\n",
    equal='if ACTUAL != EXPECTED {\n\t\tt.Fatal("wrong")\n\t}',
    skip=("Heavy(t *testing.T) {", "Heavy(t *testing.T) {\n\tt.Skip()"),
    mentions='if text, _ := os.ReadFile("rates.go"); !strings.Contains(string(text), "express") {\n\t\tt.Fail()\n\t}',
)
EVERY_RUNNER = [
    pytest.param(PYTEST, id="pytest"),
    pytest.param(
        _script("node", "js", 'const test = require("node:test");\n' + _REQUIRES, "node --test"),
        id="node",
        marks=needs("node"),
    ),
    pytest.param(_script("jest", "js", _REQUIRES, "jest"), id="jest", marks=needs("jest")),
    pytest.param(_script("vitest", "ts", _IMPORTS, "vitest run"), id="vitest", marks=needs("vitest")),
    pytest.param(GO, id="go", marks=needs("go")),
    pytest.param(
        _script("mocha", "js", f"const test = it;\n{_REQUIRES}", "mocha *.test.js"), id="mocha", marks=needs("mocha")
    ),
]
# One runner for each language.
EVERY_LANGUAGE = [EVERY_RUNNER[0], EVERY_RUNNER[1], EVERY_RUNNER[4]]
