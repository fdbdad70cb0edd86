"""When a change leaves a test without the stored snapshot that it compares with."""

import pytest

from depone.core.runs import Case
from depone.testrun.rules import snapshots
from marked_changes import changed_file, edits_of, renamed_file

TESTS = "src/a.test.js"
STORED = "src/__snapshots__/a.test.js.snap"


def entries(*keys):
    return "// Snapshot v1\n" + "".join(f"\nexports[`{key}`] = `3`;\n" for key in keys)


def comparing(matcher):
    return f"test('heavy', () => {{ expect(price).{matcher}; }});\n"


def was_removed(*files, name="heavy"):
    return snapshots.was_removed(edits_of(*files), Case(file=TESTS, name=name, outcome="passed"))


HEAVY = entries("heavy 1")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (HEAVY, None, True),
        (entries("heavy 1", "light 1"), entries("light 1"), True),
        (HEAVY, entries("heavy parcel 1"), True),
        (HEAVY, HEAVY.replace("3", "4"), False),
        (entries("light 1"), None, False),
        (None, HEAVY, False),
    ],
)
def test_a_test_loses_its_snapshot_with_its_own_entry(old, new, expected):
    assert was_removed(changed_file("tests/helpers.js", "", "a"), changed_file(STORED, old, new)) is expected


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("rates > heavy (1)", "rates heavy (1) 1"),
        ("rates > heavy", "rates > heavy 12"),
        ("heavy", "heavy: a hint 1"),
        ("heavy", "heavy > a hint 1"),
        ("keeps `null`, \\n and ${a}", "keeps \\`null\\`, \\\\n and \\${a} 1"),
    ],
)
def test_an_entry_is_found_as_jest_and_vitest_spell_it(name, key):
    assert was_removed(changed_file(STORED, entries(key), None), name=name)


def test_a_namesakes_snapshot_in_another_file_does_not_count():
    assert not was_removed(changed_file("src/__snapshots__/b.test.js.snap", HEAVY, None))


@pytest.mark.parametrize(("status", "expected"), [("deleted", True), ("modified", False)])
def test_a_file_too_large_to_read_counts_only_when_it_is_deleted(status, expected):
    assert was_removed(changed_file(STORED, None, None, status=status)) is expected


@pytest.mark.parametrize(
    ("matcher", "expected"), [("toMatchSnapshot()", True), ("toThrowErrorMatchingSnapshot()", True), ("toBe(3)", False)]
)
def test_a_test_that_no_longer_compares_with_a_snapshot_needs_none(matcher, expected):
    tests = changed_file(TESTS, comparing("toMatchSnapshot()"), f"// Prices.\n{comparing(matcher)}")
    assert was_removed(tests, changed_file(STORED, HEAVY, None)) is expected


def test_a_snapshot_that_is_renamed_is_lost_unless_its_test_goes_with_it():
    stored = renamed_file(STORED, "src/__snapshots__/b.test.js.snap", HEAVY, HEAVY)
    test = comparing("toMatchSnapshot()")
    assert was_removed(stored)
    assert not was_removed(stored, name="light")
    assert was_removed(stored, changed_file(TESTS, test, f"// Prices.\n{test}"))
    assert not was_removed(stored, renamed_file(TESTS, "src/b.test.js", test, test))


def was_left_behind(*files, file=TESTS, name="heavy"):
    old = Case(file=TESTS, name="heavy", outcome="passed")
    return snapshots.was_left_behind(edits_of(*files), old, Case(file=file, name=name, outcome="passed"))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("toMatchSnapshot()", "toMatchSnapshot()", True),
        ("toMatchSnapshot()", "toBe(3)", False),
        ("toMatchInlineSnapshot(`3`)", "toMatchInlineSnapshot(`3`)", False),
        ("toBe(3)", "toMatchSnapshot()", False),
    ],
)
def test_a_test_that_moves_or_is_retitled_leaves_a_stored_snapshot_behind(before, after, expected):
    moved = renamed_file(TESTS, "src/b.test.js", comparing(before), comparing(after))
    assert was_left_behind(moved, file="src/b.test.js") is expected
    retitled = changed_file(TESTS, comparing(before), comparing(after).replace("heavy", "big"))
    assert was_left_behind(retitled, name="big") is expected


def test_nothing_is_left_behind_by_a_test_that_stays_or_takes_its_snapshot_along():
    test = comparing("toMatchSnapshot()")
    assert not was_left_behind(changed_file(TESTS, test, f"// Prices.\n{test}"))
    retitled = changed_file(TESTS, test, test.replace("heavy", "big"))
    assert not was_left_behind(retitled, changed_file(STORED, HEAVY, entries("big 1")), name="big")
