from hypothesis import given
from hypothesis import strategies as st

from depone.core.text import around_edit
from depone.history.rules import diffs

TEXTS = st.lists(st.sampled_from("abcdef"), max_size=30).map(lambda lines: "".join(f"{line}\n" for line in lines))


@given(TEXTS, TEXTS)
def test_the_rows_turn_the_new_text_back_into_the_old(old, new):
    rows = list(diffs.compared(old, new, diffs.stretches_between(old, new), ()))
    new_lines = diffs.lines_of(new)
    numbers = [row.number for row in rows if row.number]
    assert numbers == sorted(set(numbers))
    assert all(row.text == new_lines[row.number - 1] for row in rows if row.number)
    kept = [line for number, line in enumerate(new_lines, 1) if number not in numbers]
    kept += [row.text for row in rows if row.sign in " -"]
    assert sorted(kept) == sorted(diffs.lines_of(old))


@given(st.integers(0, 2_000), st.integers(0, 2_000))
def test_an_edit_shows_at_any_column(before, after):
    old = "x" * before + "OLD" + "y" * after
    part = around_edit(old.replace("OLD", "NEW"), ["unrelated", old], 200)
    assert "NEW" in part.text
    assert (part.text.startswith("…"), part.text.endswith("…")) == (part.start > 0, part.end < len(old))
