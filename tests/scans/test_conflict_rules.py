"""Which conflict markers count, and which are only samples."""

import pytest

from depone.scans.models import ConflictMarker, Inspection, UnfinishedOperation
from depone.scans.rules import conflicts, inspection
from described_changes import changed, versions

PAIR = "<<<<<<< HEAD\nrate = 1\n=======\nrate = 2\n>>>>>>> other\n"
CODE = "name = 1\n"
BLOCKS = "high"
LOOK = "medium"


def marked(path, before, after):
    findings = inspection.judge(inspection.inspect_files([versions(path, before, after)]))
    assert all((finding.rule, finding.path) == ("merge.conflict_markers", path) for finding in findings)
    return [(finding.line, finding.severity) for finding in findings]


@pytest.mark.parametrize("path", ["shop.py", "shop.js", "shop.rb", "compose.yml", "tests/test_shop.py"])
def test_a_pair_of_markers_in_code_or_settings_blocks_at_its_first_line(path):
    assert marked(path, CODE, CODE + PAIR) == [(2, BLOCKS)]


def test_each_conflict_of_a_new_file_is_reported_in_order():
    text = "<<<<<<< HEAD\n" + PAIR + CODE + PAIR.replace("<" * 7, "<" * 9).replace(">" * 7, ">" * 9)
    assert marked("shop.py", None, text) == [(1, LOOK), (2, BLOCKS), (8, BLOCKS)]


@pytest.mark.parametrize("path", ["README.md", "docs/merge.rst", "tests/data/merge.txt", "test/shop_test.exs"])
def test_a_pair_where_it_could_be_a_sample_asks_for_a_look(path):
    assert marked(path, CODE, CODE + PAIR) == [(2, LOOK)]


@pytest.mark.parametrize(
    "marker", ["<<<<<<< HEAD", ">>>>>>> Stashed changes", ">>>>>>> 1a2b3c4 (Add a rate)", ">>>>>>> fix/rates"]
)
def test_a_marker_without_its_partner_asks_for_a_look(marker):
    assert marked("shop.py", CODE, f"{CODE}{marker}\n") == [(2, LOOK)]


@pytest.mark.parametrize(
    "line", ["=======", ">>>>>>> quoted seven times", "<<<<<<< see the note", "<<<<<< HEAD", "  <<<<<<< HEAD"]
)
def test_a_line_that_git_would_not_write_is_no_marker(line):
    assert marked("shop.rb", CODE, f"{CODE}{line}\n") == []


@pytest.mark.parametrize(
    ("path", "opening", "closing"),
    [("shop.py", 'TEXT = """\n', '"""\n'), ("shop.js", "const text = `\n", "`;\n"), ("README.md", "```\n", "```\n")],
)
def test_markers_are_a_sample_only_if_their_quotes_are_added_with_them(path, opening, closing):
    quoted = opening + PAIR + closing
    assert marked(path, None, quoted) == []
    assert marked(path, opening + CODE + closing, quoted) == [(2, LOOK)]


def test_a_sample_does_not_hide_a_conflict_in_an_older_string():
    old_string = 'OLD = """old\n'
    text = f'NEW = """\n{PAIR}end"""\n{old_string}{PAIR}"""\n'
    assert marked("shop.py", old_string + '"""\n', text) == [(9, LOOK)]


def test_a_new_quote_does_not_excuse_markers_outside_it():
    assert marked("shop.py", CODE, f'"""Rates."""\n{PAIR}') == [(2, BLOCKS)]
    assert marked("README.md", CODE, f"```\ncode\n```\n{PAIR}") == [(4, LOOK)]
    assert marked("README.md", CODE, "Run `git`.\n<<<<<<< HEAD\n```\ncode\n```\n") == [(2, LOOK)]


def test_a_marker_on_the_last_line_of_an_unclosed_code_block_is_a_sample():
    assert marked("README.md", None, "```\n<<<<<<< HEAD\n") == []


def test_a_conflict_that_the_base_has_too_does_not_block_but_one_more_does():
    found = conflicts.markers_in_change(versions("shop.py", PAIR, PAIR + CODE + PAIR))
    assert [(marker.line, marker.on_base) for marker in found] == [(1, True), (7, False)]


def test_each_sample_of_the_base_excuses_one_conflict():
    found = conflicts.markers_in_change(versions("docs/merge.rst", PAIR * 2, PAIR * 3))
    assert [marker.line for marker in found] == [11]


def test_a_file_is_read_whole_only_if_an_added_line_looks_like_a_marker():
    assert inspection.needs_whole_texts(changed("shop.rb", CODE, CODE + PAIR))
    assert not inspection.needs_whole_texts(changed("shop.rb", PAIR, PAIR + CODE))


@pytest.mark.parametrize(
    ("path", "role", "text", "lines"),
    [
        ("shop.py", "source", CODE + PAIR, [2]),
        ("shop.rb", "source", PAIR, [1]),
        ("tests/test_shop.py", "test", PAIR, [1]),
        ("shop.py", "source", f'TEXT = """\n{PAIR}"""\n', []),
        ("shop.py", "source", "<<<<<<< HEAD\n", []),
        ("README.md", "docs", PAIR, []),
        ("test/shop_test.exs", "test", PAIR, []),
    ],
)
def test_a_file_that_the_change_leaves_alone_counts_only_beyond_doubt(path, role, text, lines):
    expected = [ConflictMarker(path=path, line=line, certain=True, on_base=True) for line in lines]
    assert conflicts.markers_on_base(path, role, text) == expected


def test_a_conflict_of_the_base_says_so_and_does_not_block():
    marker = ConflictMarker(path="shop.py", line=3, certain=True, on_base=True)
    [finding] = conflicts.judge(Inspection(conflict_markers=(marker,)))
    assert (finding.severity, finding.line) == (LOOK, 3)
    assert "on the base" in finding.message


@pytest.mark.parametrize(
    ("operation", "unmerged", "severity", "path", "says"),
    [
        ("rebase", ("a.py", "b.py"), BLOCKS, "a.py", "`git rebase` is not finished. Still unmerged: a.py, b.py."),
        ("merge", (), LOOK, None, "`git merge` is not finished."),
        (None, ("a.py",), BLOCKS, "a.py", "A stash pop"),
    ],
)
def test_an_unfinished_operation_blocks_while_a_path_is_unmerged(operation, unmerged, severity, path, says):
    [finding] = conflicts.judge(Inspection(unfinished=UnfinishedOperation(operation=operation, unmerged=unmerged)))
    assert (finding.rule, finding.severity, finding.path) == ("change.unfinished", severity, path)
    assert finding.message.startswith(says)
