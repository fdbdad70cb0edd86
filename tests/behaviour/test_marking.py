"""Marked code is still code, on real files, and derived inputs keep to the kinds of value that were seen."""

import random
from pathlib import Path

import pytest

import depone
from depone.behaviour.rules import values
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.plan import FileVersions
from depone.languages import syntax
from depone.languages.calling import dialect_of

SOURCE = Path(depone.__file__).parent


def test_marked_python_compiles_and_a_file_does_not_differ_from_itself():
    for path in random.Random(0).sample(sorted(SOURCE.rglob("*.py")), 15):
        old, new = (dialect_of("python").read(path.name, path.read_text(), 0) for _ in range(2))
        compile(new.marked, path.name, "exec")
        versions = FileVersions(path.name, old, new)
        assert (versions.changed, versions.changed_outer) == ([], ([], [])), path


def test_marked_javascript_parses_and_has_each_mark_once():
    for path in sorted(SOURCE.rglob("*.[cm]js")):
        listing = dialect_of("javascript").read(path.name, path.read_text(), 0)
        assert syntax.parse_whole(path.name, listing.marked) is not None, path
        for step in (step for routine in listing.routines for step in routine.steps):
            assert listing.marked.count(f"?.mark({step.mark})") == 1, path


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.js", "const f = (a, b) => (a + b) * 2;", "const f = (a, b) => a + b * 2;"),
        ("a.js", "function f(a) { return a + ' '; }", "function f(a) { return a + ''; }"),
        ("a.js", "function f(a) { const [, b] = a; return b; }", "function f(a) { const [b] = a; return b; }"),
        ("a.js", "function f(a) { if (a) { a.x(); a.y(); } }", "function f(a) { if (a) { a.x(); } a.y(); }"),
        ("a.js", "function f() { return 1; }", "async function f() { return 1; }"),
        ("a.ts", "class A { constructor(private a) {} }", "class A { constructor(a) {} }"),
        (
            "a.py",
            "def f(a):\n    if a:\n        a.x()\n        a.y()\n",
            "def f(a):\n    if a:\n        a.x()\n    a.y()\n",
        ),
        (
            "a.py",
            "def f():\n    try:\n        g()\n    except A:\n        pass\n",
            "def f():\n    try:\n        g()\n    except B:\n        pass\n",
        ),
    ],
)
def test_a_small_edit_is_a_changed_function(path, old, new):
    dialect = dialect_of("python" if path.endswith(".py") else "javascript")
    assert len(FileVersions(path, dialect.read(path, old, 0), dialect.read(path, new, 0)).changed) == 1


def test_derived_inputs_keep_their_kinds():
    listed = {"kind": "list", "items": [1, 10**400]}
    call = {"kind": "call", "names": ["", "", "", "flag"], "items": [3, "a-b", listed, True]}
    inputs = Inputs((), [call], [2.5, "x", 7], [0])
    chance = random.Random(0)
    derived = [inputs.edited(call, place, part) for _, place, part in inputs.edits_of(call)]
    derived += [inputs.far(call, chance) for _ in range(200)]
    derived += inputs.smaller(call)
    assert len({values.key_of(other) for other in derived}) > 200
    for other in derived:
        assert [values.kind_of(item) for item in other["items"]] == ["int", "str", "list", "bool"]
        assert all(values.kind_of(item) == "int" for item in other["items"][2]["items"])
