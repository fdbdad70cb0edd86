import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages.roles import role_of
from depone.languages.sameness import same_program
from support import CALC, PYPROJECT

GO = "package a\n\nfunc A() string {\n\treturn `x\ny`\n}\n"
JS = "export const a = () => {\n  return `x\ny` + 'z';\n};\n"
PACKAGE = {"name": "a", "version": "1", "exports": {"import": "./a.mjs", "default": "./a.js"}}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", CALC, f'"""说明"""\n# Why.\n{CALC}'.replace("a + b", "(\n        a\n+ b)")),
        ("a.py", "class A:\n    'Old.'\n    x = 1\n", "class A:\n    x = 1\n"),
        ("a.py", "__version__ = '1'\n", "__version__ = '2'\n"),
        ("a.py", "def f(a, b=1): pass\n", "def f(a: list[int], b: int = 1) -> None: pass\n"),
        ("a.py", "x = 1\n", "if TYPE_CHECKING:\n    from b import B\nx = 1\n"),
        ("a.py", "from typing import Optional\ndef f(a: Optional[A]): pass\n", "def f(a: A | None): pass\n"),
        (
            "a.py",
            "from typing import Sized\ndef f(a: Sized): pass\n",
            "from collections.abc import Sized\ndef f(a: Sized): pass\n",
        ),
        ("a.go", GO, "// Package a.\n/* More\n\n*/\n" + GO.replace("\treturn", "\n  // Why.\n  return")),
        ("a.ts", JS, f"/**\n * @returns it's\n */\n{JS}"),
        ("a/package.json", json.dumps(PACKAGE), json.dumps(PACKAGE | {"version": "2"}, indent=2)),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace('"1"', '"2"') + "[tool.ruff]\nfix = true\n"),
    ],
)
def test_edits_that_change_nothing_that_runs(path, old, new):
    assert (same_program(path, old, new), same_program(path, new, old)) == (True, True)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", CALC, CALC),
        ("a.py", CALC, CALC.replace("2", "2.0")),
        ("a.py", CALC, f"# coding: utf-7\n{CALC}"),
        ("a.py", CALC, f"#!/bin/sh\n{CALC}"),
        ("a.py", CALC, f'""">>> add(1, 1)\n3"""\n{CALC}'),
        ("a.py", "__version__ = '1'\n", "__version__ = run()\n"),
        ("a.py", "@route\ndef f(a: str): pass\n", "@route\ndef f(a: int): pass\n"),
        ("a.py", "def f(a: A = Depends()): pass\n", "def f(a: B = Depends()): pass\n"),
        ("a.py", "class A:\n    n: int\n", "class A:\n    n: str\n"),
        ("a.py", "x = 1\n", "if TYPE_CHECKING:\n    import b\nelse:\n    run()\nx = 1\n"),
        ("a.py", "from typing import cast\ndef f(a): cast(A, a)\n", "def f(a): cast(A, a)\n"),
        ("a.py", "from typing import Any\nclass A:\n    n: 'Any'\n", "class A:\n    n: 'Any'\n"),
        ("a.py", "from typing import Any\n", "\n"),
        ("a.py", "from typing import *\n", "\n"),
        ("a.py", "from .typing import Any\n", "\n"),
        ("a.py", "limit = '1'\n", "limit = '2'\n"),
        ("a.py", "def (", "def ( # Why."),
        ("a.py", "a = '\ufffd'\n", "a = '\ufffd'  # Why.\n"),
        ("a.go", GO, f"//go:build never\n{GO}"),
        ("a.go", GO, GO.replace("x\n", "x\n\n")),
        ("a.go", GO, GO.replace("x\n", "x\n// y\n")),
        ("a.go", f'{GO}import "C"\n', f'{GO}// #include <a.h>\nimport "C"\n'),
        ("a.js", JS, JS.replace("return ", "return /*\n*/ ")),
        ("a.js", JS, f"/* a */ run(); /* b */\n{JS}"),
        ("a.js", JS, f"// a\u2028run()\n{JS}"),
        ("a.js", "(\n", "(\n// a\n"),
        ("a.jsx", "<p>\n</p>\n", "<p>\n// text\n</p>\n"),
        ("a.sh", "a\n", "# Why.\na\n"),
        ("package.json", json.dumps(PACKAGE), json.dumps(PACKAGE, sort_keys=True)),
        ("package.json", "[]", "[ ]"),
        ("pyproject.toml", PYPROJECT, PYPROJECT + 'dependencies = ["a"]\n'),
    ],
)
def test_edits_that_may(path, old, new):
    assert (same_program(path, old, new), same_program(path, new, old)) == (False, False)


@given(st.sampled_from(["a.go", "a.js"]), st.text(" \n/*'\"\\a", max_size=12))
def test_nothing_inside_a_string_is_a_comment_or_layout(path, inserted):
    text = {"a.go": GO, "a.js": JS}[path]
    assert not same_program(path, text, text.replace("x\n", f"x{inserted}\n"))


def test_only_such_an_edit_needs_no_test_of_its_own(project):
    project.calc({"docs/requirements.txt": "a==1\n", "more.py": "A = 1\n"})
    result = project.check({"calc.py": f"# Why.\n{CALC}", "docs/requirements.txt": "a==2\n"})
    assert (result.verdict, result["tests:fail-before"].state, result["tests:pass"].required) == (
        "ready",
        "not_applicable",
        True,
    )
    result = project.check({"requirements.txt": "pytest>=7\n"})
    assert (result.verdict, "Only build files" in result["tests:fail-before"].reason) == ("attention", True)
    project.write({"requirements.txt": None, "more.py": "# Why.\nA = 1\n"}).root.joinpath("more.py").chmod(0o755)
    assert project.check()["tests:fail-before"].state == "unverified"


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("meta", "docs/requirements.txt requirements-mypy.txt requirements/lint.in .bumpversion.cfg renovate.json5"),
        ("build", "requirements.txt requirements-dev.txt requirements/tests.in docs/app/requirements.txt"),
    ],
)
def test_the_pins_of_linters_and_docs_are_no_part_of_the_product(role, paths):
    assert {role_of(path) for path in paths.split()} == {role}


@pytest.mark.parametrize("inner", ["\n// text\n", "\n\n", "\n  "])
def test_nothing_in_a_template_inside_a_template_is_a_comment_or_layout(inner):
    text = "export const a = `${b({}) ? `x\ny` : ''}`;\n"
    assert not same_program("a.js", text, text.replace("x\n", f"x{inner}"))
