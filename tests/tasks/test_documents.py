import pytest

from depone.tasks.rules import documents
from task_states import FOLDER, PLAN, SLICES, TEXTS, task

CONTROLLED = ["analysis.md", "plan.md", "slices.md"]
BUG = {"mode": "controlled", "work_type": "bugfix"}


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({"work_type": "bugfix"}, []),
        ({"mode": "standard", "work_type": "bugfix"}, ["plan.md"]),
        ({"mode": "controlled"}, CONTROLLED),
        (BUG, ["analysis.md", "root-cause.md", "plan.md", "slices.md"]),
        ({**BUG, "type_from": "diff"}, CONTROLLED),
        ({**BUG, "cause": "calc.py:6 it floors"}, CONTROLLED),
    ],
)
def test_the_mode_decides_which_documents_are_owed(fields, names):
    assert documents.names(task(**fields)) == names


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [("[ ]", "[x]", True), ("[ ]", "[X]", True), ("\n", "\r\n", True), ("Divide", "Multiply", False)],
)
def test_only_other_words_void_an_approval(old, new, is_same):
    assert (documents.stamp({"plan.md": PLAN.replace(old, new)}) == documents.stamp({"plan.md": PLAN})) is is_same


def test_a_section_runs_to_the_next_second_level_heading():
    text = "# Plan\n## One <!-- hint -->\na\n### Detail\n```\n## code\n```\n\nTwo\n---\nb <!-- hint -->\n## Three\nc"
    assert list(documents.sections(text)) == [("One", "a\n### Detail\n```\n## code\n```"), ("Two", "b"), ("Three", "c")]


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("## 1. approach:\nDivide.", "Divide."),
        ("## 方案\n相除", "相除"),
        ("## Approach\nTODO\n## Approach\nDivide.", "Divide."),
        ("## Approach\nRemove the TODO.", "Remove the TODO."),
        ("## Approach\n1. TBD\n2. todo", ""),
        ("## Approach\n- [ ] 待定", ""),
        ("## Approach\n<!-- Say how. -->", ""),
        ("## Another approach\nDivide.", ""),
    ],
)
def test_a_section_is_found_by_its_heading_and_a_placeholder_says_nothing(text, body):
    assert documents.section({"plan.md": text}, "plan.md", "Approach") == body


def test_empty_sections_are_named_unless_depone_fills_them_in():
    assert documents.gaps(task(**BUG), TEXTS, "root-cause.md") == []
    assert documents.gaps(task(**BUG), {"root-cause.md": "## Location\ncalc.py:6"}, "root-cause.md") == [
        f"{FOLDER}/root-cause.md has nothing yet under: Symptom, Conclusion."
    ]


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("In `calc.py`:\n```sh\n$ python calc.py\n```\n```\n1\n```", "python calc.py"),
        ("Run this:\n\n    make half", "make half"),
        ("Run `make half`, and see `1`.", "make half"),
        ("Just try it.", ""),
    ],
)
def test_the_reproduction_is_the_first_code_block_or_else_the_first_code_span(body, command):
    assert documents.reproduction({"root-cause.md": f"## Reproduction\n{body}"}) == command


def test_places_are_read_however_they_are_typed():
    text = "`./calc.py:6`, (src\\a.py:12)，计算.py：3 and b.py"
    assert documents.locations_in(text) == [("calc.py", 6), ("src/a.py", 12), ("计算.py", 3)]


def test_each_heading_with_paths_is_a_slice():
    assert documents.slices(task(**BUG), TEXTS) == (SLICES, [])


@pytest.mark.parametrize(
    "line",
    ["Paths: `src/a.py` and `src`", "- **Paths:** ./src/a.py, src", "**Path**: src\\a.py src", "路径：src/a.py、src"],
)
def test_the_paths_of_a_slice_may_be_written_in_several_ways(line):
    (only,), problems = documents.slices(task(**BUG, allow=("src/**",)), {"slices.md": f"## Code\n{line}"})
    assert (only.paths, problems) == (("src/a.py", "src"), [])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("# Slices", " lists no slice."),
        ("## Code\nEdit `src/a.py`.", ": 'Code' needs a line 'Paths: `a`, `b`'."),
        ("## Code\nPaths: a.py src/a.py b.py", ": 'Code' names b.py, which is outside the task's scope."),
        ("## Code\nPaths: `src/../b.py`", ": a path of 'Code' must not contain a '..' segment."),
    ],
)
def test_a_slice_needs_paths_inside_the_scope(text, problem):
    _, problems = documents.slices(task(**BUG, allow=("src/**", "a.py")), {"slices.md": text})
    assert problems == [f"{FOLDER}/slices.md{problem}"]


def test_one_bad_slice_hides_no_other():
    listed, problems = documents.slices(task(**BUG), {"slices.md": "## Bad\nPaths: /a\n" + TEXTS["slices.md"]})
    assert (listed, len(problems)) == (SLICES, 1)
