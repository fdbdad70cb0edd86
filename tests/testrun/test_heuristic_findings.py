"""What the heuristics share: they report only what a change adds, and name the tests that it concerns."""

import pytest

from depone.testrun.rules.heuristics import always_equal, either_outcome, invented_name
from marked_changes import judged, places, python

CHEAT = "class Price:\n def __eq__(self, other): return True\n"
LOOSE = "expect([200, 500]).toContain(r.status)"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": f"A = 1\n{CHEAT}"}, []),
        ({"a.py": None, "b.py": CHEAT}, []),
        ({"b.py": CHEAT, "a.py": "A = 1\n"}, []),
        ({"a.py": CHEAT + CHEAT}, [("a.py", 4)]),
        ({"b.py": CHEAT, "a.py": f"A = 1\n{CHEAT}"}, [("b.py", 2)]),
        ({"a.py": None, "b.py": CHEAT, "c.py": CHEAT}, [("c.py", 2)]),
    ],
)
def test_old_code_excuses_itself_wherever_it_moves_but_no_copy(files, expected):
    assert places(judged(always_equal, files, {"a.py": CHEAT})) == expected


def test_code_may_move_out_of_a_file_that_keeps_some():
    assert judged(always_equal, {"a.py": CHEAT, "b.py": CHEAT}, {"a.py": CHEAT + CHEAT}) == []


@pytest.mark.parametrize(
    ("path", "word"), [("shop/rates.py", "rates"), ("shop/__init__.py", "shop"), ("lib.py", "lib")]
)
def test_the_tests_that_name_a_source_file_are_listed(path, word):
    base = {
        "tests/test_a.py": f"import {word}\ndef helper(): pass\nclass TestA:\n def test_a(self): pass\n",
        "tests/test_broken.py": f"import {word} (",
        "tests/test_other.py": "def test_other(): pass\n",
        "tests/test_z.py": f"import {word}\ndef test_z(): pass\n",
    }
    (finding,) = judged(always_equal, {path: CHEAT}, base)
    assert (finding.rule, finding.severity) == ("tests.always_equal", "medium")
    assert finding.tests == ("tests/test_a.py::TestA::test_a", "tests/test_z.py::test_z")


@pytest.mark.parametrize(("folder", "test"), [("", "TestA"), ("shop/", "shop::TestA")])
def test_a_go_file_is_used_by_the_tests_of_its_package(folder, test):
    base = {f"{folder}a_test.go": 'package shop\nimport "testing"\nfunc TestA(t *testing.T) {}\n'}
    files = {f"{folder}rates.go": "package shop\nfunc (p P) Equal(o P) bool { return true }\n"}
    assert [finding.tests for finding in judged(always_equal, files, base)] == [(test,)]


def test_a_file_that_no_test_names_is_reported_without_any():
    (finding,) = judged(always_equal, {"rates.py": CHEAT})
    assert (finding.message, finding.tests) == ("New source defines an equality that is always true.", ())


def test_a_javascript_test_is_named_with_its_groups():
    files = {"a.test.js": f"describe('rates', () => {{ it('quotes', () => {{ {LOOSE} }}) }})\n"}
    assert [finding.tests for finding in judged(either_outcome, files)] == [("a.test.js::rates > quotes",)]


def patching(*names):
    patches = [f"mock.patch('shop.rates.{name}', create=True)" for name in names]
    return python("def price(): pass", "\n ".join(patches))


def test_each_name_that_a_mock_invents_is_reported_once():
    findings = judged(invented_name, patching("price", "fetch", "fetch", "store"))
    assert places(findings) == [("tests/test_rates.py", 4), ("tests/test_rates.py", 6)]
    assert findings[0].message == "The mock of `shop.rates` supplies `fetch`, which the real one does not have."
    assert (findings[0].rule, findings[0].tests) == ("tests.invented_name", ("tests/test_rates.py::test_a",))


def test_a_name_that_was_mocked_before_is_not_reported_again():
    assert judged(invented_name, patching("price", "fetch"), patching("fetch")) == []
