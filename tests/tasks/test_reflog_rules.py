import pytest

from depone.tasks.rules import reflog
from depone.tasks.rules.reflog import Branches, Move

BRANCHES = Branches({"main", "work", "side", "other", "busy", "hotfix/a", "new"}, "main", taken={"busy"})
STASH = ("reset: moving to HEAD", None)


def switch(target, commit=None):
    return f"checkout: moving from x to {target}", commit


def commit(name):
    return "commit: Edit", name


def rename(old, new):
    return f"Branch: renamed refs/heads/{old} to refs/heads/{new}", None


def follow(branch, *entries):
    """Follow entries from the commit `c0`. Each is a message with the commit that it leads to, if that is another."""
    moves = []
    head = "c0"
    for message, target in entries:
        moves.append(Move(target or head, head, 1, message))
        head = target or head
    return reflog.follow(moves, branch, BRANCHES)


def at_times(*times):
    return [Move(f"c{index}", "", time, "commit: Edit") for index, time in enumerate(times)]


@pytest.mark.parametrize(("length", "mark"), [(0, "0+0"), (1, "5+1"), (2, "7+1"), (3, "7+2"), (5, "9+1")])
def test_a_mark_parts_entries_even_within_one_second(length, mark):
    moves = at_times(5, 7, 7, 7, 9)
    assert reflog.mark_of(moves[:length]) == mark
    assert reflog.since(moves, mark) == moves[length:]


def test_a_clock_that_was_set_back_hides_no_entry():
    moves = at_times(7, 3)
    assert reflog.since(moves, "7+1") == moves[1:]


@pytest.mark.parametrize("mark", ["8+1", "7+2"])
def test_after_a_dropped_entry_come_those_of_a_later_time(mark):
    moves = at_times(5, 7, 9)
    assert reflog.since(moves, mark) == moves[2:]


@pytest.mark.parametrize(
    ("branch", "entries", "now", "place"),
    [
        ("main", [switch("work")], "work", "home"),
        ("", [switch("work")], "work", "home"),
        ("", [commit("c1"), switch("work")], "work", "home"),
        ("main", [STASH, switch("main"), switch("work")], "work", "home"),
        ("main", [switch("work"), switch("main")], "work", "away"),
        ("main", [STASH, switch("work")], "main", "beside"),
        ("main", [STASH, switch("work"), switch("side")], "main", "beside"),
        ("main", [commit("c1"), switch("work")], "main", "beside"),
        ("main", [switch("hotfix/a")], "main", "beside"),
        ("main", [switch("busy")], "main", "beside"),
        ("main", [switch("c0")], "main", "beside"),
        ("main", [switch("other", "c9")], "main", "away"),
        ("work", [switch("side")], "work", "beside"),
        ("work", [switch("main")], "work", "away"),
        ("work", [switch("main"), switch("side")], "work", "away"),
        ("work", [switch("main", "c9"), switch("work", "c0")], "work", "home"),
        ("work", [switch("main", "c9"), switch("c0", "c0")], "work", "away"),
        ("", [switch("main", "c9"), switch("c0", "c0")], "", "home"),
        ("", [switch("main", "c9"), switch("c9")], "", "away"),
        ("", [switch("main")], "", "away"),
        ("work", [rename("work", "new"), switch("main"), switch("new")], "new", "home"),
        ("work", [rename("work", "new"), switch("main"), switch("work")], "new", "away"),
        ("new", [switch("main"), switch("a"), rename("a", "b"), rename("b", "new")], "new", "home"),
        ("work", [switch("side"), rename("side", "new"), switch("main"), switch("new")], "work", "beside"),
        ("work", [switch("main"), switch("other"), rename("other", "new"), switch("new")], "work", "away"),
        ("work", [switch("main"), ("rebase (finish): returning to refs/heads/work", "c1")], "work", "home"),
        ("work", [("rebase (finish): returning to refs/heads/other", "c1")], "work", "away"),
    ],
)
def test_a_task_belongs_to_its_branch_and_goes_along_only_from_the_default_one(branch, entries, now, place):
    trail = follow(branch, *entries)
    assert (trail.branch, trail.place) == (now, place)


def test_commits_are_sorted_by_where_they_were_made():
    at_home = [commit("c1"), ("cherry-pick: Edit", "c2")]
    beside = [switch("side"), commit("c3"), ("commit (cherry-pick): Edit", "c4")]
    away = [switch("main", "c9"), commit("c5"), ("cherry-pick: Edit", "c6")]
    trail = follow("work", *at_home, *beside, *away)
    assert (trail.made, trail.made_beside, trail.picked) == ({"c1", "c2"}, {"c3", "c4"}, {"c2", "c4"})


@pytest.mark.parametrize(
    ("message", "made"),
    [
        ("commit (amend): Edit", {"c1"}),
        ("revert: Edit", {"c1"}),
        ("rebase (pick): Edit", {"c1"}),
        ("pull --rebase (pick): Edit", {"c1"}),
        ("rebase (start): checkout main", set()),
        ("merge main: Fast-forward", set()),
        ("pull: Fast-forward", set()),
        ("reset: moving to main", set()),
    ],
)
def test_a_commit_that_was_only_arrived_at_is_not_the_tasks(message, made):
    assert follow("work", (message, "c1")).made == made
