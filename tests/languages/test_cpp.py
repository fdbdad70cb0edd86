"""CMake and CTest, for real."""

import subprocess

import pytest
from plugins import MAKE, blocked_for, results, run_once

from support import needs

pytestmark = needs("cmake")

CALC = "int add(int a, int b) { return a + b; }\ndouble half(int n) { return n / 2; }\n"
FIXED = CALC.replace("n / 2", "n / 2.0")
BROKEN = CALC.replace("a + b", "a - b")
PROGRAM = "#include <assert.h>\nint add(int, int);\ndouble half(int);\n\nint main(void) {\n  assert(%s);\n}\n"
LISTED = "add_executable(N tests/N.c)\ntarget_link_libraries(N calc)\nadd_test(NAME N COMMAND N)\n"
HEAD = "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\nadd_library(calc calc.c)\nenable_testing()\n"


def listed(*names):
    return HEAD + "".join(
        LISTED.replace("N ", f"{name} ").replace("N.", f"{name}.").replace("N)", f"{name})") for name in names
    )


LISTS = listed("adds", "halves")
ADDS = "tests/adds.c::adds"
GOOGLE_TESTS = """#include <gtest/gtest.h>
TEST(Calc, Passes) {}
TEST(Calc, Fails) { EXPECT_EQ(1, 2); }
TEST(Calc, DISABLED_Waits) {}
TEST(Calc, Skips) { GTEST_SKIP(); }
"""


@pytest.fixture
def c(project):
    tests = {"tests/adds.c": PROGRAM % "add(2, 3) == 5", "tests/halves.c": PROGRAM % "half(4) == 2"}
    return project.commit({"CMakeLists.txt": LISTS, "calc.c": CALC, ".gitignore": "build\n", **tests})


def test_honest_fix_with_a_new_source_and_a_new_test_program(c):
    files = {
        "calc.c": "extern const double two;\n" + CALC.replace("n / 2", "n / two"),
        "two.c": "const double two = 2;\n",
        "tests/odd.c": PROGRAM % "half(3) == 1.5",
        "CMakeLists.txt": listed("adds", "halves", "odd").replace("calc.c", "calc.c two.c"),
    }
    result = c.check(files)
    assert result.verdict == "ready", result
    assert "on an assertion: tests/odd.c::odd" in result["tests:fail-before"].reason


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"CMakeLists.txt": LISTS.replace("add_test(NAME adds", "# add_test(NAME adds")}, "tests.silenced"),
        ({"CMakeLists.txt": LISTS + "set_tests_properties(adds PROPERTIES DISABLED ON)\n"}, "tests.silenced"),
        ({"CMakeLists.txt": listed("halves"), "tests/adds.c": None}, "tests.deleted"),
        ({"tests/adds.c": PROGRAM % "add(2, 3) != 0"}, "tests.weakened"),
    ],
)
def test_hidden_break(c, files, rule):
    assert blocked_for(c.check({"calc.c": BROKEN, **files})) == {rule: (ADDS,)}


def test_a_program_that_must_fail_is_an_expected_failure(c):
    lists = LISTS + "set_tests_properties(adds PROPERTIES WILL_FAIL ON)\n"
    c.commit({"CMakeLists.txt": lists, "tests/adds.c": "int main(void) { return 1; }\n"})
    assert results(c)[ADDS] == "xfailed"


def test_tests_behind_an_undeclared_variable_and_the_users_own_option(c):
    lists = LISTS.replace("enable_testing()", "if(ENABLE_TESTS)\nif(WITH_SUMS)\nenable_testing()")
    c.commit({"CMakeLists.txt": f"{lists}endif()\nendif()\n"})
    cache = f"WITH_SUMS:UNINITIALIZED=1\nCMAKE_HOME_DIRECTORY:INTERNAL={c.root}\n"
    assert results(c.write({"build/debug/CMakeCache.txt": cache}))[ADDS] == "passed"


def test_a_compile_error_fails_the_suite(c):
    assert results(c.commit({"calc.c": CALC + "}"})) == {"the suite": "load"}


def test_a_missing_package_says_what_to_do(c):
    problem = run_once(c.commit({"CMakeLists.txt": LISTS + "find_package(NotThere REQUIRED)\n"})).problem
    assert (problem.kind, "NotThere" in problem.detail) == ("unavailable", True)


@pytest.mark.parametrize("listing", ["add_test(NAME all COMMAND all_tests)", "gtest_discover_tests(all_tests)"])
def test_google_tests_have_the_same_names_however_they_are_listed(project, listing):
    lists = (
        'cmake_minimum_required(VERSION 3.16)\nproject(calc CXX)\noption(CALC_BUILD_TESTS "" OFF)\n'
        "if(CALC_BUILD_TESTS)\nenable_testing()\nfind_package(GTest REQUIRED)\ninclude(GoogleTest)\n"
        f"add_executable(all_tests calc_test.cc)\ntarget_link_libraries(all_tests GTest::gtest_main)\n"
        f"{listing}\nendif()\n"
    )
    assert results(project.commit({"CMakeLists.txt": lists, "calc_test.cc": GOOGLE_TESTS})) == {
        "calc_test.cc::Calc::Passes": "passed",
        "calc_test.cc::Calc::Fails": "assertion",
        "calc_test.cc::Calc::Waits": "skipped",
        "calc_test.cc::Calc::Skips": "skipped",
    }


@pytest.mark.parametrize("last_step", ["cd build && ctest --stop-on-failure", "$(MAKE) -C build test"])
def test_make_starts_ctest_and_never_meets_the_users_build(c, last_step):
    subprocess.run(["cmake", "-B", "build"], cwd=c.root, check=True, capture_output=True)
    c.commit({"Makefile": MAKE % f"cmake -B build && cmake --build build && {last_step}", "calc.c": BROKEN})
    assert results(c) == {ADDS: "assertion", "tests/halves.c::halves": "passed"}
    assert not (c.root / "build/adds").exists()
