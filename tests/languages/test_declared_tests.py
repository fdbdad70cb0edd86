"""The less usual ways to declare a test in JavaScript and Go."""

import pytest

from depone.languages.outline import SKIP
from depone.languages.registry import language_of


def declared_in(path, text):
    return [definition for definition in language_of(path).outline(path, text).definitions if definition.is_test]


def go_test(body, name="TestA"):
    (test,) = declared_in("a_test.go", f"package a\nfunc {name}(t *testing.T) {{\n{body}\n}}\n")
    return test


@pytest.mark.parametrize(
    ("call", "name", "is_skipped"),
    [
        ("it('pending')", "pending", True),
        ("(fast ? it : it.skip)('a', () => {})", "a", True),
        ("(fast ? test : noop)('a', () => {})", "a", True),
        ("(fast ? it : it.concurrent)('a', () => {})", "a", False),
        ("it['skip']('a', () => {})", "a", True),
        ("test('a', { skip: false }, () => {})", "a", False),
        ("test(function adds() {})", "adds", False),
        ("test('a ' + `b`, () => {})", "a b", False),
        ("test('a ' + kind, () => {})", "'a ' + kind", False),
        (r"test('it\'s \u4e2d \x41', () => {})", "it's 中 A", False),
        ("test.describe('group', () => { test('a', () => {}) })", "group > a", False),
    ],
)
def test_a_javascript_test_has_the_name_that_its_runner_reports(call, name, is_skipped):
    (test,) = declared_in("a.test.js", f"{call};\n")
    assert (test.name, SKIP in test.markers) == (name, is_skipped)


@pytest.mark.parametrize("call", ["test()", "test(text)", "describe('a')", "test.use('a', f)", "(a ? b : c)('a', f)"])
def test_another_call_with_such_a_name_declares_no_test(call):
    assert declared_in("a.test.js", f"{call};\n") == []


@pytest.mark.parametrize(
    ("table", "title", "cases"),
    [
        ('[]row{{name: "a b", want: "x"}, {name: "c"}}', "row.name", ("a_b", "c")),
        ('[]row{{"a", 1}, {"b", 2}}', "row.name", ("a", "b")),
        ('map[string]row{"a": {want: "x"}, "b": {}}', "key", ("a", "b")),
        ("[]row{first, {name: named}}", "row.name", ()),
    ],
)
def test_gos_subtests_are_named_after_the_rows_of_a_table(table, title, cases):
    assert go_test(f"rows := {table}\nfor key, row := range rows {{\nt.Run({title}, check)\n}}").cases == cases


@pytest.mark.parametrize(
    ("body", "is_lasting"), [("calls++", True), ("config.rates[0] = 1", True), ("n := row{}\nn.calls++", False)]
)
def test_a_go_test_that_sets_a_variable_of_its_package_outlasts_itself(body, is_lasting):
    assert go_test(body).is_lasting == is_lasting


@pytest.mark.parametrize(("comment", "is_skipped"), [("// Why.\n// Output: 3", False), ("// Why.", True)])
def test_a_go_example_runs_only_with_its_output(comment, is_skipped):
    assert (SKIP in go_test(f"show()\n{comment}", name="ExampleA").markers) == is_skipped
