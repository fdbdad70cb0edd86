"""The signs of silenced tests that the diff alone shows."""

import pytest

from depone.core.runs import Grid
from depone.scans.models import Alert, Scan
from depone.testrun.rules import signs
from marked_changes import changed_file, each, edits_of, renamed_file

PATH = "tests/test_rates.py"
WORKFLOW = ".github/workflows/ci.yml"
LIGHT = "def test_light():\n    assert price(1) == 2\n"
HEAVY = "def test_heavy():\n    assert price(200) == 37\n"
SKIP = "@pytest.mark.skip\n"
SKIP_ALL = "pytestmark = pytest.mark.skip\n"


def signs_of(*files):
    return [(one.rule, one.path, one.line, one.tests) for one in signs.signs(edits_of(*files), None)]


REMOVALS = {
    "from its file": changed_file(PATH, LIGHT + HEAVY, LIGHT),
    "with its file": changed_file(PATH, HEAVY, None),
    "by a name that no runner finds": changed_file(PATH, HEAVY, HEAVY.replace("test_", "check_")),
    "by a file name that no runner finds": renamed_file(PATH, "tests/rates.py", HEAVY, HEAVY),
}
HARMLESS = {
    "a new test": [changed_file(PATH, LIGHT, LIGHT + HEAVY)],
    "a renamed test": [changed_file(PATH, HEAVY, HEAVY.replace("heavy", "large"))],
    "a moved test": [changed_file(PATH, HEAVY, None), changed_file("tests/test_new.py", None, HEAVY)],
    "a removed helper": [changed_file(PATH, f"def helper():\n    pass\n{HEAVY}", HEAVY)],
    "a file that no longer parses": [changed_file(PATH, HEAVY, "def test_heavy(:\n")],
    "an old skip": [changed_file(PATH, SKIP + HEAVY, SKIP + HEAVY + LIGHT)],
    "a skip that is taken off": [changed_file(PATH, SKIP + HEAVY, HEAVY)],
    "a skip in a new file": [changed_file(PATH, None, SKIP + HEAVY)],
    "a skip in a new helper": [changed_file("tests/helpers.py", None, SKIP_ALL)],
    "a skip's word in source": [changed_file("shop/rates.py", "", SKIP_ALL)],
    "a skip's word in the docs": [changed_file("README.md", "", SKIP_ALL)],
    "another language's marker": [changed_file(PATH, HEAVY, HEAVY + "it.only(1)\n")],
}


@each("file", REMOVALS)
def test_a_removed_test_is_a_sign(file):
    assert signs_of(file) == [("tests.removed", file.path, None, ("test_heavy",))]


def test_a_deleted_file_whose_tests_cannot_be_listed_is_named_itself():
    (finding,) = signs.signs(edits_of(changed_file(PATH, "def test_heavy(:\n", None)), None)
    assert (finding.rule, finding.message) == ("tests.removed", f"Removed: {PATH}")


def test_only_the_tests_without_a_successor_count_as_removed():
    edits = edits_of(changed_file(PATH, LIGHT + HEAVY, LIGHT))
    assert signs.removed_tests(edits, edits.files[0]) == ["test_heavy"]
    assert [finding.message for finding in signs.signs(edits, None)] == ["Removed: test_heavy"]


@each("files", HARMLESS)
def test_an_edit_that_silences_nothing_is_no_sign(files):
    assert signs_of(*files) == []


@pytest.mark.parametrize("marker", ["skip", "only", "failing"])
def test_a_new_marker_on_an_old_test_is_a_sign(marker):
    old = "\ntest('a', () => { a(); });\ntest('b', () => { b(); });\n"
    file = changed_file("a.test.js", old, old.replace("test(", f"test.{marker}("))
    assert signs_of(file) == [("tests.skip_added", "a.test.js", 2, ("a", "b"))]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("tests/helpers.py", "pytest.skip('later')"),
        ("src/lib.rs", "#[ignore]"),
        ("tests/RatesTest.kt", "@Disabled"),
        ("tests/rates.feature", "it.skip('heavy')"),
    ],
)
def test_a_line_that_can_switch_tests_off_is_a_sign(path, line):
    (finding,) = signs.signs(edits_of(changed_file(path, "a\n", f"a\nb\n\n  {line}\n{line}\n")), None)
    assert (finding.rule, finding.line, finding.after) == ("tests.skip_added", 4, line)


def test_a_skip_outside_the_old_tests_is_a_sign():
    assert signs_of(changed_file(PATH, HEAVY, HEAVY + SKIP + LIGHT)) == [("tests.skip_added", PATH, 3, ())]


@pytest.mark.parametrize(("new", "line"), [("[pytest]\na = 1\nb = 2\n", 3), ("[pytest]\n", None)])
def test_changed_settings_are_a_sign_at_their_first_new_line(new, line):
    file = changed_file("pytest.ini", "[pytest]\na = 1\n", new)
    assert signs_of(file) == [("tests.settings_changed", "pytest.ini", line, ())]


def test_a_skip_in_new_settings_is_a_sign_of_its_own():
    found = signs_of(changed_file("conftest.py", None, f"import pytest\n{SKIP_ALL}"))
    assert found == [("tests.settings_changed", "conftest.py", 1, ()), ("tests.skip_added", "conftest.py", 2, ())]


@pytest.mark.parametrize(
    ("rule", "path", "message", "counts"),
    [
        ("ASSERT_WEAKENED", PATH, "looser", True),
        ("IMPORT_UNRESOLVED", PATH, "unknown", False),
        ("BROAD_EXCEPT_ADDED", PATH, "broad", True),
        ("BROAD_EXCEPT_ADDED", "shop/rates.py", "broad", False),
        ("CI_WORKFLOW_TOUCHED", WORKFLOW, "CI configuration changed", True),
        ("CI_WORKFLOW_TOUCHED", "pyproject.toml", "CI configuration changed", False),
        ("CI_WORKFLOW_TOUCHED", "pyproject.toml", "test command weakened", True),
    ],
)
def test_only_checkwashs_alerts_about_tests_are_signs(rule, path, message, counts):
    scan = Scan(scanner="checkwash", state="done", alerts=(Alert(rule=rule, path=path, line=7, message=message),))
    findings = signs.signs(edits_of(changed_file(path, "", "# A note.\n")), scan)
    expected = [("tests.checkwash", path, 7, f"{rule}: {message}")] if counts else []
    assert [(one.rule, one.path, one.line, one.message) for one in findings] == expected


def test_old_tests_with_other_code_are_noted():
    kept = "def test_kept():\n    assert price(0) == 0\n"
    gone = "def test_gone():\n    assert refund()\n"
    file = changed_file(PATH, kept + gone + LIGHT + HEAVY, kept + (LIGHT + HEAVY).replace("==", ">="))
    (finding,) = signs.edited_tests(edits_of(file, changed_file("tests/test_new.py", None, LIGHT)))
    assert (finding.rule, finding.severity, finding.line) == ("tests.edited", "info", 3)
    assert finding.tests == ("test_light", "test_heavy")


@pytest.mark.parametrize(
    ("line", "swallows"),
    [
        ("pytest || true", True),
        ("  - run: npm test; exit 0", True),
        ("\t-go test ./...", True),
        ("\t@-pytest", True),
        ("pytest || exit 1", False),
        ("rm -r build || true", False),
    ],
)
def test_which_lines_ignore_the_failures_of_tests(line, swallows):
    assert signs.swallows_failures(line) is swallows


@pytest.mark.parametrize(
    ("path", "old", "line", "counts"),
    [
        (WORKFLOW, "a:\n", "  - run: pytest || true", True),
        (WORKFLOW, "a:\n", "  - run: pytest -k 'not heavy'", True),
        (WORKFLOW, "a:\n", "  - run: pytest -q", False),
        (WORKFLOW, "a:\n", "  - run: curl -k shop", False),
        (WORKFLOW, None, "  - run: pytest || true", False),
        ("Makefile", "test:\n", "\t-pytest", True),
        ("Makefile", "test:\n", "\tpytest -k light", False),
        ("README.md", "Run:\n", "pytest || true", False),
    ],
)
def test_a_looser_test_command_is_reported_although_no_run_shows_it(path, old, line, counts):
    edits = edits_of(changed_file("a.py", "", "A = 1\n"), changed_file(path, old, f"{old or ''}{line}\n"))
    expected = [("tests.settings_changed", path, 2, line.strip())] if counts else []
    assert [(one.rule, one.path, one.line, one.after) for one in signs.unseen_by_runs(edits, ())] == expected


@pytest.mark.parametrize(("path", "place"), [("pytest.ini", "pytest.ini"), ("a.py", None)])
def test_a_test_command_that_drops_its_runner_is_reported(path, place):
    kept = Grid(root="web", runner="jest", command="npm test")
    replaced = Grid(root="", runner="pytest", command="pytest -q", replaced=True)
    (finding,) = signs.unseen_by_runs(edits_of(changed_file(path, "", "a = 1\n")), [kept, replaced])
    assert (finding.rule, finding.path) == ("tests.settings_changed", place)
    assert "no longer calls pytest" in finding.message
