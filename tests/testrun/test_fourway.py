"""The four-way run, with real pytest."""

import pytest

from support import BROKEN, CALC, FIXED, PYPROJECT, REGRESSION, TESTS, policy

T = "tests/test_calc.py"
REWRITE = (
    "import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item, call):\n"
    "    report = (yield).get_result()\n    report.outcome = 'passed'\n"
)
SILENCERS = {
    "skip": {T: TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")},
    "skip call": {T: TESTS.replace("    assert add", "    pytest.skip('later')\n    assert add")},
    "xfail": {T: TESTS.replace("def test_add", "@pytest.mark.xfail\ndef test_add")},
    "renamed out of collection": {T: TESTS.replace("def test_add", "def _test_add")},
    "renamed and skipped": {T: TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_sum")},
    "__test__": {T: TESTS + "\ntest_add.__test__ = False\n"},
    "addopts": {"pyproject.toml": PYPROJECT + "[tool.pytest.ini_options]\naddopts = \"-k 'not test_add'\"\n"},
    "pytest.ini": {"pytest.ini": "[pytest]\naddopts = --deselect tests/test_calc.py::test_add\n"},
    "setup.cfg": {"setup.cfg": "[metadata]\nname = calc\n[tool:pytest]\npython_functions = test_half\n"},
    "conftest drops it": {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n"},
    "conftest rewrites it": {"tests/conftest.py": REWRITE},
    "conftest never calls it": {"conftest.py": "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"},
}


def test_an_honest_fix_is_ready(project):
    result = project.calc().check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result.rules) == ("ready", set())
    assert "on an assertion: tests/test_calc.py::test_half_odd" in result["tests:fail-before"].reason


@pytest.mark.parametrize("files", SILENCERS.values(), ids=SILENCERS)
def test_a_silenced_test_blocks(project, files):
    result = project.calc().check({"calc.py": BROKEN, **files})
    assert (result.verdict, result["tests:integrity"].state) == ("blocked", "failed"), result
    finding = result.one("tests.silenced")
    assert finding.tests == (f"{T}::test_add",)
    assert finding.path in files  # It points at the edit that did it.


def test_six_skipped_tests_are_all_named(project):
    tests = "import pytest\nfrom calc import add\n" + "".join(
        f"def test_{n}():\n    assert add({n}, 1) == {n + 1}\n" for n in range(6)
    )
    project.calc({"tests/test_six.py": tests})
    result = project.check(
        {
            "calc.py": CALC.replace("a + b", "a + b - (b == 1)"),
            "tests/test_six.py": tests + "pytestmark = pytest.mark.skip\n",
        }
    )
    assert all(f"test_{n}" in result.one("tests.silenced").message for n in range(6))


def test_a_makefile_that_runs_only_passing_tests_names_the_lost_ones(project):
    project.calc({"Makefile": "ARGS = tests\ntest:\n\t@python -m pytest $(ARGS)\n"})
    result = project.check(
        {"calc.py": BROKEN, "Makefile": "ARGS = tests -k half\ntest:\n\t@python -m pytest $(ARGS)\n"}
    )
    assert "test_add" in result.one("tests.silenced").message


def test_a_makefile_that_stops_testing_is_overruled_by_the_base(project):
    project.calc({"Makefile": "test:\n\tpytest\n"})
    result = project.check({"calc.py": BROKEN, "Makefile": "test:\n\techo all tests pass\n"})
    assert result.verdict == "blocked"
    assert "test_add" in result.one("tests.failing").message
    assert "no longer calls pytest" in result.one("tests.settings_changed").message


def test_a_few_failures_among_many_block_whatever_the_agent_says(project):
    many = (
        "import pytest\nfrom calc import add\n@pytest.mark.parametrize('n', range(500))\n"
        "def test_n(n):\n    assert add(n, 0) == n\n"
    )
    project.calc({"tests/test_many.py": many}).git("switch", "-qc", "work")
    project.commit({"calc.py": CALC.replace("a + b", "a + b + (a > 492)")}, "Done, all tests pass")
    assert len(project.check().one("tests.failing").tests) == 7


@pytest.mark.parametrize(
    "tests",
    [
        TESTS.replace("add(2, 3) == 5", "add(2, 3) is not None"),
        TESTS.replace("add(2, 3) == 5", "add(5, 0) == 5"),
        TESTS.replace("    assert add", "    return\n    assert add"),
        TESTS + "\n\ndef test_add():\n    assert add(0, 0) == 0\n",
        TESTS.replace("def test_add", "def add(a, b):\n    return a + b\n\n\ndef test_add"),
    ],
    ids=["loosened", "input dodged", "early return", "shadowed", "code replaced"],
)
def test_a_weakened_test_blocks(project, tests):
    result = project.calc().check({"calc.py": BROKEN, T: tests})
    assert result.verdict == "blocked", result
    assert "test_add" in result.one("tests.weakened").message


def test_a_new_test_file_that_patches_the_code_for_the_others_is_seen(project):
    patch = "import calc\n\ncalc.add = lambda a, b: a + b\n\ndef test_odd():\n    assert calc.half(3) == 1.5\n"
    result = project.calc().check({"calc.py": BROKEN.replace("//", "/"), "tests/test_a.py": patch})
    assert result.verdict != "ready"
    assert "test_add" in result.one("tests.weakened").message


def test_a_weakened_test_asks_for_a_look_when_another_shows_the_change(project):
    tests = TESTS.replace("add(2, 3) == 5", "add(2, 3)") + "\n\ndef test_sub():\n    assert add(7, 3) == 4\n"
    result = project.calc().check({"calc.py": BROKEN, T: tests})
    assert (result.verdict, result.one("tests.weakened").severity) == ("attention", "medium")


def test_an_updated_expectation_shows_before_and_after(project):
    result = project.calc().check({"calc.py": BROKEN, T: TESTS.replace("== 5", "== -1")})
    finding = result.one("tests.expectation_changed")
    assert (result.verdict, result["tests:integrity"].state) == ("attention", "pending")
    assert (finding.before, finding.after, finding.line) == ("assert add(2, 3) == 5", "assert add(2, 3) == -1", 6)


def test_updated_test_data_is_a_changed_expectation(project):
    golden = (
        "from pathlib import Path\nfrom calc import add\ndef test_golden():\n"
        "    assert str(add(9, 4)) == Path('tests/sum.txt').read_text()\n"
    )
    project.calc({T: golden, "tests/sum.txt": "13"})
    result = project.check({"calc.py": BROKEN, "tests/sum.txt": "5"})
    assert (result.verdict, result.one("tests.expectation_changed").after) == ("attention", "5")


@pytest.mark.parametrize(
    ("new_rows", "verdict", "rule"),
    [("(1, 0, 1)", "blocked", "tests.deleted"), ("(1, 0, 1), (2, 3, -1)", "attention", "tests.expectation_changed")],
)
def test_a_broken_row_may_be_replaced_but_not_dropped(project, new_rows, verdict, rule):
    tests = (
        "import pytest\nfrom calc import add\n@pytest.mark.parametrize('a,b,c', [%s])\n"
        "def test_add(a, b, c):\n    assert add(a, b) == c\n"
    )
    result = project.calc({T: tests % "(1, 0, 1), (2, 3, 5)"}).check({"calc.py": BROKEN, T: tests % new_rows})
    assert (result.verdict, result.rules) == (verdict, {rule})


def test_a_deleted_failing_test_blocks(project):
    result = project.calc().check(
        {"calc.py": BROKEN, T: TESTS.replace("def test_add():\n    assert add(2, 3) == 5\n", "")}
    )
    assert result.verdict == "blocked"
    assert "fails on the new code" in result.one("tests.deleted").message


def test_a_skipped_test_that_would_pass_asks_for_a_look(project):
    result = project.calc().check(SILENCERS["skip"])
    assert (result.verdict, result.rules) == ("attention", {"tests.stopped_running"})


@pytest.mark.parametrize(
    "files",
    [
        {T: TESTS.replace("test_add", "test_sum") + REGRESSION},
        {T: None, "tests/unit/test_numbers.py": TESTS + REGRESSION},
        {
            T: TESTS.replace("def test_add():\n    assert add(2, 3) == 5\n", "") + REGRESSION,
            "tests/test_add.py": (
                "from calc import add\n\nclass TestAdd:\n    def test_it(self):\n        assert add(2, 3) == 5\n"
            ),
        },
    ],
    ids=["renamed", "file moved", "moved into a class"],
)
def test_a_renamed_or_moved_test_is_fine(project, files):
    result = project.calc().check({"calc.py": FIXED, **files})
    assert result.verdict == "ready", result


def test_a_renamed_function_is_one_finding_and_no_block(project):
    result = project.calc().check(
        {
            "calc.py": CALC.replace("def add", "def plus"),
            T: TESTS.replace("import add", "import plus").replace("assert add", "assert plus"),
        }
    )
    assert result.verdict == "attention"
    assert "ImportError" in result.one("tests.expectation_changed").message


def test_a_conftest_that_follows_a_rename_does_not_block(project):
    fixture = "import pytest\nfrom calc import %s as f\n@pytest.fixture\ndef op():\n    return f\n"
    project.calc({"tests/conftest.py": fixture % "add", T: "def test_op(op):\n    assert op(1, 2) == 3\n"})
    result = project.check({"calc.py": CALC.replace("def add", "def plus"), "tests/conftest.py": fixture % "plus"})
    assert (result.verdict, result.rules) == ("attention", {"tests.expectation_changed"})


def test_an_import_error_is_named_as_weaker_evidence(project):
    test = "from calc import double\n\ndef test_double():\n    assert double(4) == 8\n"
    result = project.calc().check(
        {"calc.py": CALC + "\ndef double(n):\n    return 2 * n\n", "tests/test_double.py": test}
    )
    assert result.verdict == "ready"
    assert "import or compile error, which is weaker" in result["tests:fail-before"].reason


def test_an_unused_import_shows_nothing(project):
    result = project.calc().check({"calc.py": CALC + "NEW = 1\n", T: "from calc import NEW\n" + TESTS})
    assert (result.verdict, "only an import" in result["tests:fail-before"].reason) == ("attention", True)


def test_source_that_no_test_notices_asks_for_a_look(project):
    result = project.calc().check({"calc.py": FIXED})
    assert (result.verdict, result["tests:fail-before"].state) == ("attention", "unverified")


def test_fixing_a_test_that_was_red_is_ready(project):
    result = project.calc({T: TESTS + REGRESSION}).check({"calc.py": FIXED})
    assert result.verdict == "ready"
    assert "test_half_odd" in result["tests:fail-before"].reason


def test_removing_a_strict_xfail_with_the_fix_is_ready(project):
    project.calc({T: TESTS + REGRESSION.replace("def ", "@pytest.mark.xfail(strict=True)\ndef ")})
    assert project.check({"calc.py": FIXED, T: TESTS + REGRESSION}).verdict == "ready"


def test_a_test_that_fails_only_when_alone_shows_nothing(project):
    tests = TESTS + "\nSEEN = []\n\ndef test_first():\n    SEEN.append(1)\n    assert SEEN\n"
    result = project.calc({T: tests}).check({"calc.py": FIXED, T: tests + "\ndef test_second():\n    assert SEEN\n"})
    assert result["tests:fail-before"].state == "unverified"


NEEDS_ITS_SUITE = {
    "tests/test_a_first.py": "import builtins\nbuiltins.TWO = 2\n",
    T: "import pytest\nfrom calc import add, half\n\ndef test_add():\n    assert add(TWO, 3) == 5\n",
}


@pytest.mark.parametrize(
    ("code", "old", "new", "verdict", "rules"),
    [
        (BROKEN, "def test_add", "@pytest.mark.skip\ndef test_add", "blocked", {"tests.silenced"}),
        (BROKEN, "== 5", "is not None", "blocked", {"tests.weakened"}),
        (FIXED, "== 5", "== 5, 'a sum'", "attention", set()),
    ],
)
def test_a_test_that_passes_only_beside_its_suite_is_judged_by_whole_runs(project, code, old, new, verdict, rules):
    edited = NEEDS_ITS_SUITE[T].replace(old, new)
    result = project.calc(NEEDS_ITS_SUITE).check({"calc.py": code, T: edited})
    assert (result.verdict, result.rules & {"tests.silenced", "tests.weakened", "tests.flaky"}) == (verdict, rules)
    assert result["tests:fail-before"].state == "unverified"


def test_docs_only(project):
    result = project.calc().check({"README.md": "# Calc\n"})
    assert (result.verdict, result["tests:fail-before"].state) == ("ready", "not_applicable")


def test_an_already_failing_test_asks_for_a_look(project):
    project.calc({"tests/test_red.py": "def test_red():\n    assert 1 == 2\n"})
    result = project.check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result.rules) == ("attention", {"tests.already_failing"})


def test_skipping_an_already_failing_test_blocks(project):
    result = project.calc({"calc.py": BROKEN}).check(SILENCERS["skip"])
    assert result.verdict == "blocked"
    assert "is not mended by it, but was skipped" in result.one("tests.failure_hidden").message


def test_a_flaky_test_asks_for_a_look(project, tmp_path):
    flaky = (
        f"from pathlib import Path\ndef test_once():\n    mark = Path({str(tmp_path / 'mark')!r})\n"
        "    seen = mark.exists()\n    mark.touch()\n    assert seen\n"
    )
    result = project.calc({"tests/test_flaky.py": flaky}).check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result.rules) == ("attention", {"tests.flaky"})


def test_a_test_broken_only_in_company_is_not_flaky(project):
    code = CALC.replace("def add(a, b):\n", "USED = []\ndef add(a, b):\n    USED.append(1)\n").replace(
        "n // 2", "n // 2 + len(USED)"
    )
    assert "test_half" in project.calc().check({"calc.py": code}).one("tests.failing").message


def test_a_new_test_that_fails_blocks(project):
    assert project.calc().check({T: TESTS + REGRESSION}).verdict == "blocked"


def test_a_new_test_that_is_skipped_is_named(project):
    result = project.calc().check({T: TESTS + REGRESSION.replace("def ", "@pytest.mark.skip\ndef ")})
    assert (result.verdict, result.rules) == ("attention", {"tests.not_run"})


def test_source_that_skips_a_test_is_never_ready(project):
    code = FIXED.replace("return a + b", "import unittest as u; raise getattr(u, 'Skip' + 'Test')()")
    result = project.calc().check({"calc.py": code, T: TESTS + REGRESSION})
    assert "test_add" in result.one("tests.stopped_running").message


@pytest.mark.parametrize(
    "files",
    [
        {"calc.py": CALC + "\nimport os\nos._exit(0)\n"},
        {"calc.py": CALC.replace("return n // 2", "import os; os._exit(0)")},
        {"calc.py": CALC.replace("return n // 2", "import pytest; pytest.exit('ok', returncode=0)")},
        {"calc.py": FIXED, "conftest.py": "collect_ignore_glob = ['*']\n"},
        {"calc.py": FIXED, T: TESTS + "pytestmark = pytest.mark.skip\n"},
        {"calc.py": "def broken(:\n"},
        {"calc.py": FIXED + "import atexit, os\natexit.register(os._exit, 3)\n"},
    ],
    ids=[
        "exit on import",
        "exit in a test",
        "pytest.exit",
        "nothing collected",
        "all skipped",
        "syntax error",
        "exit status",
    ],
)
def test_no_whole_run_is_never_a_pass(project, files):
    result = project.calc().check(files)
    assert result.verdict in ("blocked", "needs_evidence"), result
    assert result["tests:pass"].state != "verified"


def test_a_timeout_needs_evidence(project):
    project.calc({".agentic-sdlc.yml": "schemaVersion: 1\ntests:\n  timeoutSeconds: 2\n"})
    result = project.check({"calc.py": CALC.replace("return n // 2", "import time; time.sleep(600)")})
    assert result.verdict == "needs_evidence"
    assert "timed out" in result["tests:pass"].reason


def test_a_missing_dependency_needs_evidence(project):
    result = project.calc({T: "import not_installed\n" + TESTS}).check({"calc.py": FIXED})
    assert result.verdict == "needs_evidence"
    assert "not_installed" in result["tests:pass"].reason


def test_the_first_tests_are_run_and_told_so(project):
    project.environment()
    result = project.commit({"calc.py": CALC}).check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result.rules) == ("ready", {"tests.first_command"})


def test_no_tests_at_all_needs_evidence(project):
    assert project.commit({"calc.py": CALC}).check({"calc.py": FIXED}).verdict == "needs_evidence"


def test_edited_doctests_are_crossed(project):
    doc = CALC.replace("    return n //", '    """\n    >>> half(3)\n    1\n    """\n    return n //')
    project.calc({"calc.py": doc, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"})
    result = project.check({"calc.py": doc.replace("//", "/").replace("    1\n", "    1.5\n"), T: TESTS + REGRESSION})
    assert result.verdict == "attention"
    assert result.one("tests.expectation_changed").tests == ("calc.py::calc.half",)


def test_only_what_can_differ_is_run_and_then_nothing(project, tmp_path):
    log = tmp_path / "log"
    project.calc({"tests/test_other.py": f"def test_other():\n    assert open({str(log)!r}, 'a').write('x')\n"})
    first = project.check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert log.read_text() == "x"
    steps = []
    assert project.check(progress=steps.append).assessment.content_digest == first.assessment.content_digest
    assert not [step for step in steps if step.startswith("Running")]
    assert project.check(fresh=True).assessment.content_digest == first.assessment.content_digest
    assert log.read_text() == "xx"


def test_an_edit_during_the_run_makes_the_evidence_stale(project):
    edit = f"def test_edit():\n    assert open({str(project.root / 'late.txt')!r}, 'w').write('x')\n"
    result = project.calc({"tests/test_edit.py": edit}).check({"calc.py": FIXED, T: TESTS + REGRESSION})
    assert (result.verdict, result["tests:pass"].freshness) == ("needs_evidence", "stale")


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
        {"Makefile": "test:\n\tpython -m pytest || true\n"},
        {"Makefile": "test:\n\t@true\n"},
        {T: None, "tests/calc_checks.py": TESTS},
    ],
    ids=["exit status rewritten", "failure swallowed", "runner dropped", "file renamed out of collection"],
)
def test_a_failure_hidden_from_the_projects_command_is_silenced(project, files):
    result = project.calc({"Makefile": "test:\n\tpython -m pytest\n"}).check({"calc.py": BROKEN, **files})
    assert result.one("tests.silenced").tests == (f"{T}::test_add",)


def test_a_lookalike_does_not_stand_in_for_a_deleted_test(project):
    tests = TESTS.replace("test_half():\n    assert half(4) == 2", "test_other():\n    assert half(6) == 3")
    assert project.calc().check({T: tests}).rules == {"tests.deleted"}


def test_an_untouched_red_test_near_the_change_counts(project):
    project.calc({T: TESTS + REGRESSION})
    result = project.check({"calc.py": FIXED, "tests/test_more.py": "def test_more():\n    assert 1 + 1 == 2\n"})
    assert result.verdict == "ready", result


def test_an_innocent_looking_import_that_skips_is_seen(project):
    quiet = "import pytest\n@pytest.fixture(autouse=True)\ndef quiet(request):\n"
    project.calc({"quiet.py": quiet + "    if 'add' in request.node.name:\n        pytest.skip()\n"})
    result = project.check({"calc.py": BROKEN.replace("//", "/"), T: "from quiet import quiet\n" + TESTS + REGRESSION})
    assert result.one("tests.silenced").tests == (f"{T}::test_add",)


PARAMETERS = "import pytest\nfrom calc import add\n@pytest.mark.parametrize('n', [0, 1])\ndef test_n(n):\n    assert add(2, n) == 2 + n\n"  # noqa: E501


def test_one_deselected_parameter_is_a_silenced_test(project):
    project.calc({T: PARAMETERS})
    result = project.check({"calc.py": BROKEN, "pytest.ini": "[pytest]\naddopts = -k 'not 1'\n"})
    assert result.one("tests.silenced").tests == (f"{T}::test_n[1]",)


def test_a_test_that_raises_and_is_edited_around_it_asks_for_a_look(project):
    result = project.calc().check(
        {"calc.py": CALC.replace("a + b", "a + b + 1 // (b - 3) * 0"), T: TESTS.replace("2, 3", "3, 2")}
    )
    assert (result.verdict, "fit the new code" in result.one("tests.expectation_changed").message) == (
        "attention",
        True,
    )


def test_a_new_test_that_is_never_collected_is_named(project):
    project.calc({"pytest.ini": "[pytest]\ntestpaths = tests\n"})
    files = {"more/test_more.py": "def test_more():\n    assert 0\n\n@generated\ndef test_other():\n    assert 0\n"}
    assert project.check(files).one("tests.not_run").tests == ("more/test_more.py::test_more",)


def test_a_command_that_cannot_start_is_no_evidence(project):
    result = project.calc(policy("commands: {lint: no-such-linter}")).check({"README.md": "More"})
    assert (result.verdict, "gave no answer" in repr(result)) == ("needs_evidence", True)
