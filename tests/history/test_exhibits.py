"""What a report and a saved snapshot show of a change, what they leave out, and that neither holds a secret."""

from depone.check.rules.assess import assess
from depone.core import limits
from depone.core.change import Hunk
from depone.core.gap import Gap
from depone.core.runs import Case, Grid, Run
from depone.deep.models import Depth, FileCoverage
from depone.history.rules import diffs, exhibits, replay, sealing
from depone.history.rules.exhibits import Sides
from depone.history.rules.file_notes import Version
from depone.pulls.models.snapshots import Asked, UnreadPull
from depone.scans.models import Alert, Scan
from depone.specs.models import Concern, Specs
from described_changes import AT, POLICY, changed, in_force, snapshot
from support import noise

DEFAULTS = in_force()
RESULT = assess(snapshot(changed("AGENTS.md")), DEFAULTS, AT)
SECRET = noise(24)
LEAKING = changed("shop.py", None, f'password = "{SECRET}"\n')
UNREAD = UnreadPull(repo="acme/shop", number=7, asked=Asked(), gap=Gap(kind="timed_out", detail="it took too long"))
ONLY_ADDED = "Only the added lines are shown. See the pull request for any removed lines, or a change of mode."


def shown(*files, **fields):
    return exhibits.of(snapshot(*files, **fields), RESULT, DEFAULTS)


def diff_of(file, *sides):
    [diff] = exhibits.of(snapshot(file), RESULT, DEFAULTS, lambda _: Sides(*sides)).files
    return diff


def rows(lines):
    return [f"{line.sign}{line.number or ''} {line.text}".rstrip() for line in lines]


def compared(old, new):
    return list(diffs.compared(old, new, diffs.stretches_between(old, new), ()))


def version(data, size=None):
    return Version("100644", data.hex(), size or len(data), data)


def failing_with(message):
    run = Run(tree="a" * 40, cases=[Case(file="test_a.py", name="test_a", outcome="failed", message=message)])
    return [Grid(root=".", runner="pytest", command="pytest", new_new=[run])]


def test_three_unchanged_lines_stand_around_an_edit_and_a_gap_between_distant_ones():
    old = "\n".join("abcdefghijklmnopq")
    assert rows(compared(old, old.replace("e", "E").replace("m\n", ""))) == [
        *(" 2 b", " 3 c", " 4 d", "- e", "+5 E", " 6 f", " 7 g", " 8 h"),
        "@",
        *(" 10 j", " 11 k", " 12 l", "- m", " 13 n", " 14 o", " 15 p"),
    ]
    assert "@" not in rows(compared(old, old.replace("e", "E").replace("l", "L")))


def test_of_a_long_line_the_edited_part_is_shown_with_its_columns():
    old = "x" * 2_000 + "OLD"
    removed, added = compared(old, old.replace("OLD", "NEW"))
    assert (removed.text[-3:], added.text[-3:]) == ("OLD", "NEW")
    first = 2_003 - len(added.text.lstrip("…")) + 1
    assert added.note == f"Columns {first:,} to 2,003 of 2,003 are shown."


def test_a_replaced_secret_is_pointed_out_since_both_lines_look_the_same():
    removed, added, other = compared(f"ghp_{noise(36)}\n", f"ghp_{noise(36, seed=2)}\nb\n")
    assert removed.text == added.text
    assert (added.note, other.note) == ("The secret on this line was replaced. Neither value is shown.", "")


def test_a_file_is_compared_from_its_two_sides_or_else_from_the_texts_in_the_snapshot():
    assert rows(diff_of(changed("a.py"), version(b"a\n"), version(b"b\n")).lines) == ["- a", "+1 b"]
    assert rows(diff_of(changed("a.py"), version(b"\0", 900), version(b"b\n")).lines) == ["+1 b"]
    assert rows(diff_of(changed("a.py", old="c\n", new="d\n")).lines) == ["- c", "+1 d"]
    assert rows(diff_of(changed("a.py", old="c\n")).lines) == ["- c"]


def test_without_its_old_text_only_a_files_added_lines_are_shown_and_a_note_says_so():
    added = (Hunk(start=2, text="a\nb"), Hunk(start=9, text="c"))
    for file in (changed("a.py", added=added), changed("a.py", added=added, old="x", new="a", excerpt=True)):
        diff = diff_of(file)
        assert (rows(diff.lines), diff.notes) == (["+2 a", "+3 b", "@", "+9 c"], (ONLY_ADDED,))


def test_a_new_file_needs_no_such_note_unless_it_was_read_in_part():
    assert diff_of(changed("a.py", None, "a\n")).notes == ()
    assert diff_of(changed("a.py", None, "a\n", unread="it is large")).notes == (ONLY_ADDED,)


def test_a_file_that_is_too_large_to_compare_says_so():
    diff = diff_of(changed("a.py", None, "b\n"), None, version(b"b\n", size=3))
    assert rows(diff.lines) == ["+1 b"]
    assert diff.notes == ("It is too large to compare. Only the added lines of its first 2 MiB are shown.",)


def test_texts_of_too_many_lines_are_compared_only_if_git_has_said_where_they_differ():
    old = "a\n" * (limits.REPORT_LINES + 1)
    file = changed("a.py", None, "b\n", status="modified", old=old, new=f"b\n{old}")
    assert diff_of(file).notes == (ONLY_ADDED,)
    assert rows(diff_of(file, None, None, [diffs.Stretch(0, 0, 0, 1)]).lines) == ["+1 b", " 2 a", " 3 a", " 4 a"]


def test_a_binary_file_has_no_rows():
    diff = diff_of(changed("a.png", None, "\0" + "readable text " * 3))
    assert (diff.lines, diff.notes) == ((), ("A binary file, whose content is not shown.",))


def test_long_files_are_cut_and_those_without_room_are_named():
    files = [changed(f"{number}.py", None, "a\n" * 1_002) for number in range(6)]
    result = shown(*files)
    assert sum(len(diff.lines) for diff in result.files) == limits.REPORT_LINES
    assert result.files[0].notes == ("Only the beginning is shown. Left out: 0 removed and 2 added lines.",)
    assert result.left_out == ("Left out for size: 1 file. (5.py)",)


def test_files_with_findings_come_first():
    result = shown(changed("a.py"), changed("AGENTS.md"), changed("b.py"))
    assert ([diff.path for diff in result.files], result.left_out) == (["AGENTS.md", "a.py", "b.py"], ())


def test_the_lines_that_no_test_ran_are_marked():
    depth = Depth(coverage=[FileCoverage(path="a.py", covered=[1], uncovered=[2])])
    first, second = shown(changed("a.py", None, "a\nb\n"), changed("b.py", None, "a\nb\n"), depth=depth).files
    assert [line.uncovered for line in first.lines + second.lines] == [False, True, False, False]


def test_the_policys_lines_are_shown_even_for_a_pull_request_that_was_not_read():
    result = exhibits.of(UNREAD, RESULT, in_force("protectedPaths: [a.py]"))
    assert (result.files, result.policy_lines["paths.protected"]) == ((), f"{POLICY}:2")
    assert "tests.timeout_seconds" not in result.policy_lines


def test_a_secret_of_the_diff_is_kept_out_of_every_exhibit():
    specs = Specs(concerned=[Concern(id="totals", radius=[], trouble=SECRET)])
    result = shown(LEAKING, grids=failing_with(f"got {SECRET}"), specs=specs)
    assert ([grid.runner for grid in result.grids], [spec.id for spec in result.specs]) == (["pytest"], ["totals"])
    assert SECRET not in result.model_dump_json()


def test_what_only_kingfisher_found_is_kept_out_too():
    alert = Alert(rule="acme.1", path="shop.py", line=1)
    scans = [Scan(scanner="zizmor", state="done"), Scan(scanner="kingfisher", state="done", alerts=[alert])]
    taken = snapshot(changed("shop.py", None, f"use({SECRET})\n"), scans=scans)
    assert SECRET not in exhibits.of(taken, RESULT, DEFAULTS).model_dump_json()
    assert SECRET not in sealing.seal(taken, DEFAULTS, AT).model_dump_json()


def test_a_sealed_snapshot_holds_no_secret_and_replays_to_the_same_digest():
    taken = snapshot(LEAKING, grids=failing_with(f"got {SECRET}"))
    effective = in_force("protectedPaths: [shop.py]", organisation="profile: review")
    saved = sealing.seal(taken, effective, AT)
    assert SECRET not in saved.model_dump_json()
    assert replay.judge(saved).content_digest == assess(taken, effective, AT).content_digest


def test_a_pull_request_that_was_not_read_is_saved_as_it_is():
    assert sealing.seal(UNREAD, DEFAULTS, AT).snapshot == UNREAD
