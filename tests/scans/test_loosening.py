import json

import pytest

from support import PYPROJECT

TOML = "pyproject.toml"
CI = ".github/workflows/ci.yml"


def toml(text):
    return {TOML: f"{PYPROJECT}{text}\n"}


def package(**scripts):
    return {"package.json": json.dumps({"name": "a", "scripts": scripts})}


def workflow(*steps):
    head = "on: push\npermissions: {}\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n"
    return {CI: head + "".join(f"      - {step}\n" for step in steps)}


def eslint(rules):
    return {"eslint.config.mjs": f"export default [js.configs.recommended, {{ rules: {{ {rules} }} }}];\n"}


STRICT = toml("[tool.mypy]\nstrict = true")
SELECTED = toml('[tool.ruff.lint]\nselect = ["E", "F"]')
CODE = {"a.py": "A = 1\n"}


@pytest.mark.parametrize(
    ("base", "change", "says"),
    [
        (STRICT, toml("[tool.mypy]\nignore_errors = true"), "ignore_errors"),
        (STRICT, toml(""), "strict"),
        (STRICT, toml("[tool]\nmypy.strict = false"), "strict"),
        (
            STRICT,
            toml('[tool.mypy]\nstrict = true\n[[tool.mypy.overrides]]\nmodule = "a.*"\nignore_errors = true'),
            "a.*",
        ),
        ({"mypy.ini": "[mypy]\n"}, {"mypy.ini": "\ufeff[mypy]\r\n[mypy-a.*]\r\nignore_errors = True\r\n"}, "a.*"),
        ({"Makefile": "lint:\n\tmypy src\n"}, {"mypy.ini": "[mypy]\nignore_errors = True\n"}, "ignore_errors"),
        (SELECTED, toml('[tool.ruff.lint]\nselect = ["E", "F"]\nignore = ["F401"]'), "F401"),
        (SELECTED, toml('[tool.ruff.lint]\nselect = ["E"]'), "F"),
        (toml("[tool.coverage.report]\nfail_under = 90"), toml("[tool.coverage.report]\nfail_under = 70"), "70"),
        ({"pytest.ini": "[pytest]\naddopts = --cov-fail-under=90\n"}, {"pytest.ini": "[pytest]\n"}, "90"),
        ({"Makefile": "lint:\n\truff check .\n"}, {"Makefile": "lint:\n\t-ruff check .\n"}, "runs it"),
        (
            workflow("run: uv run mypy src"),
            workflow("run: uv run mypy src\n        continue-on-error: true"),
            "runs it",
        ),
        (CODE, {"a.py": "# type: ignore\nA = 1\n"}, "type: ignore"),
        (CODE, {"b.py": "# ruff: noqa\nA = 1\n"}, "noqa"),
        (CODE, {"a.ts": "// @ts-nocheck\nexport const a = 1;\n"}, "ts-nocheck"),
        (CODE, {"a.js": "/* eslint-disable */\nexport const a = 1;\n"}, "eslint-disable"),
        (CODE, {"a.go": "//nolint:errcheck\npackage a\n"}, "errcheck"),
        (
            {"tsconfig.json": '{ // Why.\n"compilerOptions": {"strict": true,}}'},
            {"tsconfig.json": '{"compilerOptions": {"strict": false}}'},
            "strict",
        ),
        (eslint("eqeqeq: 'error'"), eslint("eqeqeq: 'error', 'no-undef': 'off'"), "no-undef"),
        (package(lint="eslint . --max-warnings 0"), package(lint="eslint ."), "max-warnings"),
        (package(lint="tsc --noEmit"), package(lint="tsc --noEmit || true"), "runs it"),
        (
            {"jest.config.js": "module.exports = { coverageThreshold: { global: { lines: 90 } } };\n"},
            {"jest.config.js": "module.exports = { coverageThreshold: { global: { lines: 50 } } };\n"},
            "50",
        ),
        (
            {".golangci.yml": "linters:\n  enable: [errcheck, govet]\n"},
            {".golangci.yml": "linters:\n  enable: [govet]\n"},
            "errcheck",
        ),
    ],
)
def test_a_loosened_checker_asks_for_a_look(project, base, change, says):
    result = project.commit(base).read(change)
    assert result.verdict == "attention"
    assert says in result.one("checks.loosened").message


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (toml("[tool.mypy]\ndisallow_untyped_defs = true"), STRICT),
        (toml(""), toml("[tool.mypy]\nignore_missing_imports = true")),
        ({"mypy.ini": "[mypy]\nstrict = True\n"} | toml(""), {"mypy.ini": None} | STRICT),
        (SELECTED, toml('[tool.ruff.lint]\nselect = ["E", "F", "D"]\nignore = ["D100"]')),
        (SELECTED, toml('[tool.ruff]\nexclude = ["build"]\n[tool.ruff.lint]\nselect = ["ALL"]')),
        ({".flake8": "[flake8]\nselect = E,F\n"} | toml(""), {".flake8": None} | SELECTED),
        (toml("[tool.coverage.report]\nfail_under = 70"), toml("[tool.coverage.report]\nfail_under = 90")),
        ({"Makefile": "lint:\n\tmypy src\n"}, {"Makefile": "lint:\n\tpython -m mypy .\n"}),
        (CODE, {"a.py": "import os  # noqa: F401\nA = 1  # type: ignore\nB = '# ruff: noqa'\n"}),
        ({"a.py": "# ruff: noqa\nA = 1\n"}, {"a.py": None, "b.py": "# ruff: noqa\nA = 1\n"}),
        (CODE, {"a.js": "// eslint-disable-next-line eqeqeq\nexport const a = 1 == 2;\n"}),
        (eslint("eqeqeq: 'warn'"), eslint("eqeqeq: 'error'")),
    ],
)
def test_a_checker_that_asks_for_as_much_or_more_is_left_alone(project, base, change):
    assert project.commit(base).read(change).all("checks.loosened") == []
