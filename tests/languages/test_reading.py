import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages import settings
from depone.languages.edits import outline
from depone.languages.makefile import Makefile
from depone.languages.recipes import call_in, steps
from depone.languages.registry import parse_call
from depone.languages.roles import role_of


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/a.spec.ts", "test"),
        ("pkg/a_test.go", "test"),
        ("pkg/testdata/a_test.go", "support"),
        ("tests/data/expected.md", "support"),
        ("src/click/testing.py", "source"),
        ("contest.py", "source"),
        ("a/conftest.py", "settings"),
        ("vitest.config.ts", "settings"),
        ("CHANGES.rst", "docs"),
        ("license.py", "source"),
        ("requirements-dev.txt", "build"),
    ],
)
def test_roles(path, role):
    assert role_of(path) == role


@pytest.mark.parametrize(
    ("path", "blinding"),
    [
        ("a.test.jsx", "it('renders', () => render(<p>Don't go</p>));"),
        ("a.test.tsx", "it('renders', () => render(<a>http://localhost/</a>));"),
        ("a.test.ts", "test.each<[number]>([[1]])('renders', (n) => {});"),
    ],
)
def test_jsx_and_type_arguments_hide_no_test(path, blinding):
    found = outline(path, f"{blinding}\nit.skip('adds', () => {{}});\n")
    assert (found.whole, [(test.name, len(test.markers)) for test in found.definitions]) == (
        True,
        [("renders", 0), ("adds", 1)],
    )


TRAPS = st.sampled_from(
    [
        'x = "})";',
        "// it('no', () => {",
        "x = `(${y}`;",
        "x = s.match(/[)']/);",
        "/* } */",
        "x = a / b;",
        "/a/.test(x);",
    ]
)


@given(st.lists(st.tuples(st.text("ab )文", min_size=1, max_size=4), TRAPS), max_size=4))
def test_a_script_outline_finds_exactly_the_tests(tests):
    body = "".join(f'  it("{title}", () => {{\n    {trap}\n  }});\n' for title, trap in tests)
    found = outline("a.test.js", f"describe('g', () => {{\n{body}}});\n")
    assert [(d.name, d.line) for d in found.definitions] == [
        (f"g > {title}", 2 + 3 * n) for n, (title, _) in enumerate(tests)
    ]


@given(
    st.sampled_from(["a.py", "a.js", "a.go", "a.rs"]),
    st.lists(
        st.sampled_from(["it(", "func TestA(", "fn a(", "def test():", "#[test]", *"(){}'\"`/\\\n "]), max_size=12
    ),
)
def test_any_text_can_be_outlined(path, pieces):
    text = "".join(pieces)
    assert all(definition.text in text for definition in outline(path, text).definitions)


@given(
    st.permutations(["[project]\nv = %d\n", "[tool.pytest.ini_options]\nv = %d\n", "[tool.ruff]\nv = [\n  %d,\n]\n"])
)
def test_a_blend_takes_only_the_test_settings(sections):
    code, tests = ("".join(sections) % (n, n, n) for n in (1, 2))
    expected = {"project": {"v": 1}, "tool": {"ruff": {"v": [1]}, "pytest": {"ini_options": {"v": 2}}}}
    assert tomllib.loads(settings.blend("pyproject.toml", code, tests)) == expected


def test_a_package_json_blend():
    code, tests = (json.dumps({"main": v, "jest": v, "scripts": {"build": v, "test": v}}) for v in "ab")
    assert json.loads(settings.blend("package.json", code, tests)) == {
        "main": "a",
        "jest": "b",
        "scripts": {"build": "a", "test": "b"},
    }


@pytest.mark.parametrize(
    ("recipe", "calls"),
    [
        ("$(PY) -m pytest $(ARGS) 2>&1 | tee log", ["pytest tests -q"]),
        ("uv run --with pytest pytest -x || true", ["pytest -x"]),
        ("pip install pytest && echo pytest", []),
        ("coverage run -m unittest discover", ["python -m unittest discover"]),
        ("go test -race \\\n\t./...", ["go test -race ./..."]),
        ("go test $$(go list ./...)", []),
    ],
)
def test_recipes(recipe, calls):
    lines = Makefile(f"PY ?= python3\nARGS = tests\nARGS += -q\ntest: unit\nunit:\n\t@{recipe}\n").commands("test")
    assert [str(call) for line in lines for step in steps(line) if (call := call_in(step, parse_call))] == calls


@given(
    st.lists(
        st.sampled_from(["test: test", "A = $(A) $(A)", "\tpytest $(A)", "\t'", "export A", ":", "\tmake test"]),
        max_size=8,
    )
)
def test_any_makefile_can_be_read(lines):
    assert all(len(line) < 100_000 for line in Makefile("\n".join(lines)).commands("test"))
