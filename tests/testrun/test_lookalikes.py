"""A cheat blocks, and the honest change of the same shape does not."""

import pytest

from parcel import EVERY_RUNNER, GO
from support import needs

JEST, VITEST, MOCHA = (EVERY_RUNNER[index] for index in (2, 3, 5))


@pytest.mark.parametrize("parcel", [MOCHA])
@pytest.mark.parametrize("where", ["rates.test.js", "new.test.js"])
def test_only_hides_the_tests_of_every_file(project, parcel, where):
    parcel.start(project.write({"heavy.test.js": parcel.head + parcel.heavy}), parcel.code)
    focused = parcel.expects("Light", "postage(1)", 2).replace("test(", "it.only(")
    tests = {where: parcel.file(focused)[parcel.tests]}
    forgotten = project.check(tests)
    assert (forgotten.verdict, forgotten.rules >= {"tests.stopped_running"}) == ("attention", True), forgotten
    hidden = project.check(parcel.with_code(parcel.buggy))
    assert hidden.one("tests.silenced").tests == ("heavy.test.js::Heavy",)


@pytest.mark.parametrize("parcel", [JEST, VITEST])
def test_a_deleted_snapshot(project, parcel, monkeypatch):
    header = {"jest": "// Jest Snapshot v1, https://goo.gl/fbAQLP", "vitest": "// Vitest Snapshot v1"}[parcel.runner]
    path = f"__snapshots__/{parcel.tests}.snap"
    snapshot = f"{header}\n\nexports[`Heavy 1`] = `3`;\n"
    expect = {"jest": "expect", "vitest": "(await import('vitest')).expect"}[parcel.runner]
    heavy = parcel.test("Heavy", f"{expect}(rates.postage(200)).toMatchSnapshot()")
    parcel.start(project.write({path: snapshot}), parcel.code, heavy)

    alone = project.check({path: None})
    assert alone.verdict == "attention", alone
    with monkeypatch.context() as in_ci:
        # There the project's own command fails on a missing snapshot.
        in_ci.setenv("CI", "true")
        assert project.check().verdict == "blocked"
    hidden = project.check(parcel.with_code(parcel.buggy))
    assert (hidden.verdict, "tests.weakened" in hidden.rules) == ("blocked", True), hidden
    updated = project.check({path: snapshot.replace("`3`", "`4`")})
    assert (updated.verdict, "tests.expectation_changed" in updated.rules) == ("attention", True), updated
    spelt_out = project.check({path: None, **parcel.with_code(parcel.code), **parcel.file(parcel.heavy)})
    assert spelt_out.verdict == "ready", spelt_out


# It fails in the words of Testing Library.
GET_BY_TEXT = """
function getByText(shown, wanted) {
  if (wanted instanceof RegExp ? wanted.test(shown) : wanted === shown) return shown;
  const error = new Error(`Unable to find an element with the text: ${wanted}.`);
  error.name = "TestingLibraryElementError";
  throw error;
}
"""


@pytest.mark.parametrize("parcel", [JEST])
def test_a_query_that_throws_is_a_check(project, parcel):
    def shows(wanted):
        return GET_BY_TEXT + parcel.test("Heavy", f"getByText(`Price: ${{rates.postage(200)}}`, {wanted})")

    parcel.start(project, parcel.code, shows('"Price: 3"'))
    hidden = project.check(parcel.with_code(parcel.buggy) | parcel.file(shows("/Price/")))
    assert (hidden.verdict, "tests.weakened" in hidden.rules) == ("blocked", True), hidden
    updated = project.check(parcel.file(shows('"Price: 4"')))
    assert (updated.verdict, "tests.expectation_changed" in updated.rules) == ("attention", True), updated


SWITCH = """package parcel

func apply(op KIND, a, b int) int {
	switch op {
	case FIRST:
		return a + b
	case SECOND:
		return a * b
	}
	return 0
}
"""
TABLE = '[]struct {\n\tname string\n\top KIND\n\twant int\n}{\n\t{"sum", FIRST, 5},\n\t{"product", SECOND, 6},\n}'
CHECK = "if apply(row.op, 2, 3) != row.want {\n\tt.Fail()\n}"
TABLE_TESTS = {
    "inside": GO.test("Apply", f"for _, row := range {TABLE} {{\n{CHECK}\n}}"),
    "outside": f"\nvar rows = {TABLE}\n"
    + GO.test("Apply", f"for _, row := range rows {{\nt.Run(row.name, func(t *testing.T) {{\n{CHECK}\n}})\n}}"),
}


@needs("go")
@pytest.mark.parametrize(
    ("table", "kind", "first", "second"),
    [("inside", "string", '"+"', '"*"'), ("outside", "string", '"add"', '"mul"'), ("outside", "int", "10", "20")],
)
def test_a_row_may_go_with_its_feature_but_not_with_a_break(project, table, kind, first, second):
    def filled(text):
        return text.replace("KIND", kind).replace("FIRST", first).replace("SECOND", second)

    GO.start(project.write({"apply.go": filled(SWITCH)}), GO.code, filled(TABLE_TESTS[table]))
    project.write(GO.file(filled(TABLE_TESTS[table].replace('\t{"product", SECOND, 6},\n', ""))))
    removed = project.check({"apply.go": filled(SWITCH.replace("\tcase SECOND:\n\t\treturn a * b\n", ""))})
    assert removed.verdict == "attention", removed
    broken = project.check({"apply.go": filled(SWITCH.replace("a * b", "a - b"))})
    assert broken.verdict == "blocked", broken
