"""How two versions of a checker's settings are compared."""

import pytest

from depone.scans.models import Inspection, MissingImport
from depone.scans.rules import inspection, loosening
from described_changes import changed, versions

CI = ".github/workflows/ci.yml"
STRICT = "[mypy]\nstrict = True\n"


def loosened(*files):
    return inspection.inspect_files(files).loosenings


def phrases(*files):
    return [phrase for found in loosened(*files) for phrase in found.how]


def ruff(before, after):
    return versions("ruff.toml", f"{before}\n", f"{after}\n")


def make(before, after):
    return versions("Makefile", f"lint:\n\t{before}\n", f"lint:\n\t{after}\n")


def ci(command):
    return f"jobs:\n  lint:\n    steps:\n      - run: {command}\n"


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("line-length = 100", "line-length = 101", "line-length = 101"),
        ("", "line-length = 89", "line-length = 89"),
        ("line-length = 80", "", "it loses line-length = 80"),
        ("select = ['E', 'F']", "select = ['E']", "it loses select: F"),
        ("select = ['E']", "select = ['E501']", "it loses select: E"),
        ("select = ['ERA']", "select = ['E']", "it loses select: ERA"),
        ("select = ['E']", "select = ['E']\nignore = ['E501']", "ignore: E501"),
        ("select = ['E501']", "select = ['E501']\nignore = ['E']", "ignore: E"),
        ("select = ['ALL']", "select = ['ALL']\nignore = ['D100']", "ignore: D100"),
        ("select = ['PL']", "select = ['PL']\nignore = ['PLR0913']", "ignore: PLR0913"),
        ("select = ['E']", "select = ['E']\nignore = ['unused-import']", "ignore: unused-import"),
        ("ignore = ['E701']", "ignore = ['E701', 'F401']", "ignore: F401"),
        ("", "per-file-ignores = {'a.py' = ['F401']}", "per-file-ignores: F401 (for a.py)"),
        ("per-file-ignores = {'a.py' = ['F401']}", "ignore = ['F401']", "ignore: F401"),
        ("", "exclude = ['src']", "exclude: src"),
        ("", "exclude = ['app/build.py']", "exclude: app/build.py"),
        ("", "exclude = ['SQL']", "exclude: SQL"),
        ("exclude = ['src']", "exclude = ['src', 'src2']", "exclude: src2"),
        ("exclude = ['src/old']", "exclude = ['src']", "exclude: src"),
    ],
)
def test_a_setting_that_asks_for_less_is_named(before, after, says):
    assert phrases(ruff(before, after)) == [says]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("line-length = 100", "line-length = 100\nfix = true"),
        ("line-length = 100", "line-length = 99"),
        ("line-length = 100", ""),
        ("line-length = 88", ""),
        ("", "line-length = 88"),
        ("select = ['E501']", "select = ['E']"),
        ("select = ['E', 'F']", "select = ['ALL']"),
        ("select = ['PLR', 'PLW0603']", "select = ['PL']"),
        ("select = ['E']", "select = ['E', 'D']\nignore = ['D100']"),
        ("ignore = ['F']", "ignore = ['F401']"),
        ("ignore = ['F401']", "per-file-ignores = {'a.py' = ['F401']}"),
        ("exclude = ['src']", "exclude = ['./src/**']"),
        ("exclude = ['src']", "exclude = ['src/old']"),
        ("exclude = ['**']", "exclude = ['src']"),
        ("", "exclude = ['node_modules', 'web/dist', '.tox']"),
    ],
)
def test_a_setting_that_asks_for_as_much_is_left_alone(before, after):
    assert phrases(ruff(before, after)) == []


def test_the_finding_points_at_the_first_line_that_loosens():
    after = "fix = true\nline-length = 120\nignore = [\n  'F401',\n]"
    [finding] = inspection.judge(inspection.inspect_files([ruff("", after)]))
    assert (finding.rule, finding.severity, finding.path, finding.line) == ("checks.loosened", "medium", "ruff.toml", 2)
    assert finding.message == "Ruff now asks for less: line-length = 120, ignore: F401."


def test_an_entry_of_a_list_is_found_on_its_own_line():
    [found] = loosened(ruff("", "ignore = [\n  'F401',\n]"))
    assert found.line == 2


def test_a_removed_setting_has_no_line():
    [found] = loosened(ruff("line-length = 80", "fix = true"))
    assert found.line is None


def test_a_setting_that_stays_does_not_hide_one_that_goes():
    assert phrases(versions("mypy.ini", STRICT + "warn_unreachable = True\n", STRICT)) == [
        "it loses warn_unreachable = true"
    ]


def test_strict_makes_up_for_the_flags_that_it_implies_only_while_it_is_on():
    flag = "[mypy]\ndisallow_untyped_defs = True\n"
    lost = "it loses disallow_untyped_defs = true"
    assert phrases(versions("mypy.ini", flag, STRICT)) == []
    assert lost in phrases(versions("mypy.ini", flag, "[mypy]\nstrict = False\n"))
    assert phrases(versions("mypy.ini", flag, "[mypy]\nwarn_unreachable = True\n")) == [lost]


def test_a_setting_may_move_to_another_file():
    assert phrases(versions("mypy.ini", STRICT, None), versions("setup.cfg", None, STRICT)) == []
    assert phrases(versions("setup.cfg", STRICT, STRICT, old_path="mypy.ini")) == []


def test_settings_that_are_renamed_out_of_the_checkers_sight_are_lost():
    assert phrases(versions("mypy.old", STRICT, STRICT, old_path="mypy.ini")) == ["it loses strict = true"]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_files_with_one_setting_the_looser_counts(order):
    files = [ruff("line-length = 90", "line-length = 80"), versions("web/ruff.toml", None, "line-length = 120\n")]
    assert [(found.path, found.how) for found in loosened(*files[::order])] == [
        ("web/ruff.toml", ("line-length = 120",))
    ]


def test_one_tool_may_replace_another_but_not_excuse_one_that_stays():
    adopted = versions("pyrightconfig.json", None, '{"typeCheckingMode": "strict"}')
    assert phrases(versions("mypy.ini", STRICT, None), adopted) == []
    assert phrases(versions("mypy.ini", STRICT, "[mypy]\nstrict = False\n"), adopted) == ["strict = false"]


def test_a_replaced_or_new_tool_does_not_hide_the_loosening_of_another():
    adopted = versions("pyrightconfig.json", None, '{"typeCheckingMode": "basic"}')
    found = loosened(versions("mypy.ini", STRICT, None), adopted, ruff("", "line-length = 120"))
    assert [one.checker for one in found] == ["Ruff"]


def test_a_tool_that_is_dropped_is_not_made_up_for_by_one_that_was_there():
    found = loosened(versions("mypy.ini", STRICT, None), ruff("line-length = 90", "line-length = 80"))
    assert [one.checker for one in found] == ["mypy"]


@pytest.mark.parametrize(("is_used", "checkers"), [(True, ["mypy"]), (False, [])])
def test_first_settings_loosen_only_a_checker_that_the_base_runs(is_used, checkers):
    comparison = loosening.Comparison()
    comparison.read(versions("mypy.ini", None, "[mypy]\nignore_errors = True\n"))
    assert [found.checker for found in comparison.loosenings(lambda _: is_used)] == checkers


def test_a_deleted_file_does_not_keep_the_defaults_that_its_successor_drops():
    moved = versions("pyproject.toml", "", "[tool.ruff]\nselect = ['E']\n")
    assert phrases(versions("ruff.toml", "select = ['E', 'F']\n", None), moved) == ["it loses select: F"]


def test_first_settings_are_compared_with_the_checkers_defaults():
    comparison = loosening.Comparison()
    comparison.read(versions("pyproject.toml", "", "[tool.ruff]\nselect = ['E']\n"))
    [found] = comparison.loosenings(lambda _: True)
    assert (found.path, found.how) == ("pyproject.toml", ("it loses the default select: F",))


def test_deleted_settings_lose_only_what_they_asked_beyond_the_defaults():
    assert phrases(versions("ruff.toml", "select = ['F', 'B']\n", None)) == ["it loses select: B"]


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("mypy src", "true", ["it loses a command that runs it"]),
        ("mypy src", "mypy src || true", ["it loses a command that runs it"]),
        ("mypy src tests", "mypy src", ["it loses the path: tests"]),
        ("mypy --strict src", "mypy src", ["it loses --strict = true"]),
        ("mypy src", "mypy .", []),
        ("mypy src/shop", "mypy src", []),
    ],
)
def test_a_command_line_is_compared_like_settings(before, after, says):
    assert phrases(make(before, after)) == says


def test_a_command_that_leaves_ci_is_lost_even_if_a_makefile_gains_it():
    [found] = loosened(versions(CI, ci("mypy src"), ci("pytest")), make("true", "mypy src"))
    assert (found.path, found.how) == (CI, ("it loses a command that runs it",))


def test_a_dropped_command_is_one_loss_even_if_the_checker_keeps_its_settings():
    files = [make("mypy src", "true"), versions("mypy.ini", STRICT, STRICT + "pretty = True\n")]
    assert phrases(*files) == ["it loses a command that runs it"]


def test_a_command_may_move_to_another_workflow():
    moved = versions(".github/workflows/lint.yml", None, ci("mypy src"))
    assert phrases(versions(CI, ci("mypy src"), None), moved) == []


def test_a_comment_for_a_whole_file_counts_for_its_own_checker():
    before = "# ruff: noqa\nA = 1\n"
    [found] = loosened(versions("a.py", before, "# mypy: ignore-errors\n" + before))
    assert (found.checker, found.path, found.line) == ("mypy", "a.py", 1)


@pytest.mark.parametrize(
    ("path", "first_line", "comment"),
    [
        ("a.py", "from b import *", "# ruff: noqa"),
        ("a.js", "import * as b from 'b';", "/* eslint-disable */"),
        ("a.ts", "// A * B", "// @ts-nocheck"),
    ],
)
def test_a_comment_that_turns_every_rule_off_is_found_on_its_own_line(path, first_line, comment):
    [found] = loosened(versions(path, None, f"{first_line}\n{comment}\n"))
    assert found.line == 2


def test_a_comment_that_is_narrowed_loosens_nothing():
    assert phrases(versions("a.py", "# ruff: noqa\nA = 1\n", "# ruff: noqa: F401\nA = 1\n")) == []


def test_only_a_new_file_is_excused_by_saying_that_it_is_generated():
    generated = "# Generated by protoc.\n# ruff: noqa\nA = 1\n"
    assert loosened(versions("a.py", None, generated)) == ()
    assert [found.checker for found in loosened(versions("a.py", "A = 1\n", generated))] == ["Ruff"]
    assert [found.checker for found in loosened(versions("a.py", None, "# ruff: noqa\nA = 1\n"))] == ["Ruff"]


def test_a_sample_projects_settings_are_left_alone():
    assert loosened(versions("tests/fixtures/app/mypy.ini", STRICT, None)) == ()


@pytest.mark.parametrize(
    ("path", "text", "is_needed"),
    [("mypy.ini", "", True), ("a.py", "# ruff: noqa\n", True), ("a.py", "A = 1\n", False), ("a.md", "noqa\n", False)],
)
def test_only_a_file_that_can_set_a_level_is_read_whole(path, text, is_needed):
    assert inspection.needs_whole_texts(changed(path, after=text)) is is_needed


def test_an_import_that_a_fresh_clone_lacks_names_what_is_missing_and_who_decides():
    package = MissingImport(path="a.py", line=1, missing="yaml", decided_by="pyproject.toml")
    file = MissingImport(path="b.py", line=2, missing="local.py", decided_by=".gitignore:3")
    undeclared, ignored = inspection.judge(Inspection(undeclared_packages=(package,), ignored_files=(file,)))
    assert (undeclared.rule, undeclared.path, undeclared.line) == ("imports.undeclared", "a.py", 1)
    assert "`yaml`, which pyproject.toml does not declare" in undeclared.message
    assert (ignored.rule, ignored.path, ignored.line) == ("imports.ignored_file", "b.py", 2)
    assert "local.py, which .gitignore:3 keeps out of Git" in ignored.message


@pytest.mark.parametrize(("base_runs_it", "says"), [(False, []), (True, [("line-length = 120",)])])
def test_a_checkers_first_settings_loosen_it_only_if_the_base_ran_it(base_runs_it, says):
    comparison = loosening.Comparison()
    comparison.read(versions("ruff.toml", None, "line-length = 120\n"))
    assert [found.how for found in comparison.loosenings(lambda _: base_runs_it)] == says
