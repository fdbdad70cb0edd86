"""Which changed code each test really runs, and what follows from it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.check.collect.snapshot import collect
from depone.languages.functions import with_insertions
from parcel import EVERY_RUNNER, GO, PYTEST
from support import needs

EXPRESS = PYTEST.with_code(PYTEST.code + PYTEST.express)


def recording_of(project):
    found = collect(project.root, base=None, head=None, run=True, fresh=False, scan=False, progress=lambda _: None)
    return found.snapshot.grids[0].new_new[0].recording


@pytest.mark.parametrize("parcel", EVERY_RUNNER)
def test_a_test_that_reads_the_source_shows_nothing_beside_tests_that_run_it(project, parcel):
    parcel.start(project, parcel.code, parcel.heavy)
    edited = parcel.code.replace("return 2 + ", "return 1 + 1 + ")
    comment = "# express\n" if parcel is PYTEST else "// express\n"
    files = {parcel.source: parcel.with_code(edited)[parcel.source] + comment}
    result = project.check(files | parcel.file(parcel.heavy, parcel.test("Reads", parcel.mentions)))
    assert (result.verdict, result["tests:pass"].state) == ("attention", "verified"), result
    assert "run none of the changed code" in result["tests:fail-before"].reason

    footprints = recording_of(project).footprints
    lines = {name.removeprefix("test_").removeprefix("Test"): one.lines for one in footprints for _, name in one.tests}
    assert lines == {"Letter": {}, "Heavy": {parcel.source: (edited.count("\n", 0, edited.index("1 + 1")) + 1,)}}


@pytest.mark.parametrize("parcel", EVERY_RUNNER)
def test_a_changed_function_that_no_test_enters_asks_for_a_look(project, parcel):
    parcel.start(project, parcel.buggy)
    result = project.check(parcel.with_code(parcel.code + parcel.express) | parcel.file(parcel.heavy))
    assert (result.verdict, result["tests:fail-before"].state) == ("attention", "verified"), result
    assert result.one("tests.function_not_run").message == "No test enters express."


def test_an_unreached_line_is_shown_and_changes_no_verdict(project):
    PYTEST.start(project, PYTEST.buggy)
    code = PYTEST.code.replace("    if grams <=", "    if grams < 0:\n        raise ValueError(grams)\n    if grams <=")
    result = project.check(PYTEST.with_code(code) | PYTEST.file(PYTEST.heavy))
    assert (result.verdict, result.one("tests.lines_not_run").line) == ("ready", 3)


@pytest.mark.parametrize(
    "statement",
    [
        "from unittest import mock\n    with mock.patch.object(rates, 'express', return_value=4):\n"
        "        assert rates.express(20) == 4",
        "from rates import express\n\n    def express(grams):\n        return grams // 5\n    assert express(20) == 4",
        "import inspect\n    assert '* 2' in inspect.getsource(rates.express)",
        "assert callable(rates.express)",
    ],
)
def test_a_hollow_test_is_no_evidence(project, statement):
    result = PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(PYTEST.test("new", statement)))
    assert (result.verdict, result["tests:fail-before"].state) == ("attention", "unverified")


@pytest.mark.parametrize(
    "tests",
    [
        PYTEST.test(
            "new",
            "import subprocess, sys\n"
            "    subprocess.run([sys.executable, '-c', 'import rates; rates.express(1)'], check=True)",
        ),
        PYTEST.test("new", "import runpy\n    assert runpy.run_path('rates.py')['express'](20) == 4"),
        "\n\n@pytest.fixture(scope='module')\ndef price():\n    return getattr(rates, 'express', abs)(20)\n"
        "\n\ndef test_first(price):\n    assert price\n\n\ndef test_second(price):\n    assert price == 4\n",
    ],
)
def test_code_that_runs_in_another_process_or_a_shared_fixture_counts(project, tests):
    result = PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(tests))
    assert result.verdict == "ready", result


def in_a_child(options, environment, program="import rates; rates.express(1)"):
    call = f"subprocess.run([sys.executable, {options} '-c', {program!r}], env={environment}, check=True)"
    return f"import os, subprocess, sys\n    {call}"


def assert_it_asks_for_a_look(result):
    assert (result.verdict, result["tests:fail-before"].state) == ("attention", "unverified"), result
    assert "in which nothing was recorded" in result["tests:fail-before"].reason
    assert result.one("tests.function_not_run").message.startswith("No test was seen to enter express. These start")


@pytest.mark.parametrize(
    ("options", "environment"),
    [
        ("", "{**os.environ, 'PYTHONPATH': '.'}"),
        ("", "{}"),
        ("", "{**os.environ, 'DEPONE_PROBES': 'other.json'}"),
        ("'-B', '-Es',", "None"),
    ],
)
def test_a_child_that_loses_the_probes_shows_nothing(project, options, environment):
    test = PYTEST.test("new", in_a_child(options, environment))
    result = PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(test))
    assert_it_asks_for_a_look(result)


def test_a_child_loses_the_probes_to_another_sitecustomize(project):
    environment = "{**os.environ, 'PYTHONPATH': 'tests/hooks:' + os.environ['PYTHONPATH']}"
    PYTEST.start(project, PYTEST.code).commit({"tests/hooks/sitecustomize.py": "LOADED = True\n"})
    result = project.check(EXPRESS | PYTEST.file(PYTEST.test("new", in_a_child("", environment))))
    assert_it_asks_for_a_look(result)


def test_a_shell_that_loses_the_probes_shows_nothing(project):
    line = "shlex.quote(sys.executable) + ' -c \"import rates; rates.express(1)\"'"
    test = PYTEST.test(
        "new", f"import shlex, subprocess, sys\n    subprocess.run({line}, shell=True, env={{}}, check=True)"
    )
    result = PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(test))
    assert_it_asks_for_a_look(result)


def test_a_child_that_keeps_the_probes_shows_the_change(project):
    test = PYTEST.test("new", in_a_child("", "None"))
    result = PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(test))
    assert (result.verdict, result.rules) == ("ready", set()), result


def test_a_hollow_test_cannot_hide_behind_a_child_that_loses_the_probes(project):
    hollow = PYTEST.test("new", in_a_child("", "{}", "import rates; rates.express"))
    assert_it_asks_for_a_look(PYTEST.start(project, PYTEST.code).check(EXPRESS | PYTEST.file(hollow)))


def test_a_child_that_loses_the_probes_vouches_for_no_other_test(project):
    apart = PYTEST.test("apart", in_a_child("'-I',", "None", "pass"))
    hollow = PYTEST.test("new", in_a_child("", "None", "import rates; rates.express"))
    result = PYTEST.start(project, PYTEST.code, apart).check(EXPRESS | PYTEST.file(apart, hollow))
    assert result["tests:fail-before"].state == "unverified"
    assert result.one("tests.function_not_run").message == "No test enters express."


def test_a_changed_constant_is_shown_by_a_test_that_enters_no_changed_function(project):
    PYTEST.start(project, "LIMIT = 1\n" + PYTEST.code)
    code = "LIMIT = 2\n" + PYTEST.code.replace("<= 100", "< 101")
    result = project.check(PYTEST.with_code(code) | PYTEST.file(PYTEST.expects("limit", "LIMIT", 2)))
    assert result.verdict == "ready", result


def test_code_that_was_only_moved_annotated_or_left_abstract_needs_no_test(project):
    PYTEST.start(project, PYTEST.buggy + PYTEST.express + "\n\ndef spare(a):\n    return a\n")
    code = PYTEST.code + PYTEST.express.replace("(grams):", "(grams: int) -> int:")
    other = "def spare(a):\n    return a\n\n\nclass Base:\n    def run(self):\n        raise NotImplementedError\n"
    result = project.check(PYTEST.with_code(code) | {"other.py": other} | PYTEST.file(PYTEST.heavy))
    assert result.verdict == "ready", result


def test_a_test_that_the_probes_disturb_is_judged_without_them(project):
    picky = PYTEST.test("picky", "assert rates.postage.__code__.co_names == ()")
    result = PYTEST.start(project, PYTEST.buggy, picky).check(
        PYTEST.with_code(PYTEST.code) | PYTEST.file(picky, PYTEST.heavy)
    )
    assert (result.verdict, result.rules) == ("ready", set()), result


@needs("node")
def test_probes_fit_into_every_form_of_a_function(project):
    code = (
        "\ufeff// 邮费\r\nclass Base {}\r\nclass Rate extends Base {\r\n"
        "  constructor(名) { super()\r\n this.名 = 名 }\r\n"
        "  get twice() { 'use strict'; switch (this.名) { case 1: return 2; default: return 0 } }\r\n}\r\n"
        "exports.make = (名) => ({ rate: new Rate(名) })\r\nexports.all = function* () {yield 1}\r\n"
    )
    test = (
        "const { describe, it } = require('node:test'), assert = require('node:assert'), a = require('./a');\n"
        "describe('邮费', () => it('doubles', () => assert.deepEqual([a.make(1).rate.twice, ...a.all()], [2, 1])));\n"
    )
    project.commit({"package.json": json.dumps({"scripts": {"test": "node --test"}})})
    assert project.check({"a.js": code, "a.test.js": test}).verdict == "ready"
    entered = recording_of(project).entered_by(("a.test.js", "邮费 > doubles"))
    assert {name for _, name in entered} == {"Rate.constructor", "Rate.twice", "exports.make", "exports.all"}


@needs("go")
def test_go_counts_a_test_of_another_package(project):
    GO.start(project, GO.code)
    user = 'package user\n\nimport (\n\t"testing"\n\n\t"example.com/parcel"\n)\n' + GO.expects(
        "User", "parcel.Express(20)", 4
    )
    result = project.check(GO.with_code(GO.code + GO.express) | {"user/user_test.go": user})
    assert (result.verdict, result.rules) == ("ready", set()), result


@given(st.lists(st.text("ab界 ", max_size=5), min_size=1, max_size=4), st.data())
def test_insertions_move_no_line_and_lose_no_byte(lines, data):
    places = [
        (number, len(line[:end].encode())) for number, line in enumerate(lines, 1) for end in range(len(line) + 1)
    ]
    chosen = data.draw(st.lists(st.sampled_from(places), unique=True))
    edited = with_insertions("\n".join(lines).encode(), [(*place, f"<{place}>") for place in chosen]).decode()
    for number, column in chosen:
        before = edited.split("\n")[number - 1].partition(f"<{(number, column)}>")[0]
        assert len("".join(piece.rpartition(">")[2] for piece in before.split("<")).encode()) == column
    assert "".join(piece.rpartition(">")[2] for piece in edited.split("<")) == "\n".join(lines)
