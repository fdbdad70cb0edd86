"""`doctor` starts the tests before it says that all is well."""

import pytest

from depone.setup.commands.doctor import DoctorRequest, doctor
from support import BROKEN, TESTS

SLEEPS = "import time\n\n\ndef test_slow():\n    time.sleep(600)\n"


def diagnosed(project, name="tests", **options):
    report = doctor(DoctorRequest(path=project.root, **options))
    return report.ok, [check for check in report.checks if check.name == name]


def test_it_counts_the_tests_and_leaves_no_file(project):
    writes = TESTS + "\n\ndef test_writes():\n    open('left.txt', 'w').close()\n"
    ok, [tests] = diagnosed(project.calc({"tests/test_calc.py": writes, "calc.py": BROKEN}))
    assert (ok, tests.found) == (True, "3 found; 2 passed; failed: tests/test_calc.py::test_add")
    assert project.git("status", "--porcelain", "--ignored") == "!! .venv/"


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"tests/test_calc.py": "VALUE = 1\n"}, "found no test"),
        ({"tests/test_more.py": "import not_installed\n"}, "not_installed"),
    ],
)
def test_tests_that_are_not_found_or_cannot_load_are_a_problem(project, files, says):
    ok, [tests] = diagnosed(project.calc(files))
    assert (ok, tests.status) == (False, "problem")
    assert says in tests.found


def test_a_suite_that_gives_no_result_in_time_is_not_called_well(project):
    ok, [tests] = diagnosed(project.calc({"tests/test_calc.py": SLEEPS}), budget=1)
    assert not ok
    assert "--budget 10" in tests.remedy
    assert diagnosed(project, run=False)[1][0].found == "not tried"


def test_it_names_the_tests_that_no_suite_runs(project):
    project.calc({"server/mix.exs": "", "server/test/cart_test.exs": 'test "adds" do\nend\n'})
    _, [not_run] = diagnosed(project, "tests not run")
    assert "Elixir, such as server/test/cart_test.exs" in not_run.found
