import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from depone.deep.collect import edits, go_mutants, mutating, reports

EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "1", "2.5", "True", "'界 < 1'"]),
    lambda inner: st.tuples(inner, st.sampled_from(["+", "<", "and", "is not", "//", "=="]), inner).map(
        lambda parts: f"(not {parts[0]}\n  {parts[1]}\n  {parts[2]})"
    ),
    max_leaves=5,
)


@settings(max_examples=60)
@given(st.lists(EXPRESSIONS, min_size=1, max_size=4), st.sets(st.integers(1, 12)))
def test_a_mutant_edits_exactly_the_changed_line_that_it_names(expressions, lines):
    source = "# 注释 1 < 2\n" + "".join(f"x = {expression}\n" for expression in expressions)
    for edit in mutating.of_lines("a.py", source, lines):
        pairs = enumerate(zip(source.split("\n"), edit.applied(source).split("\n"), strict=True), 1)
        differing = [(number, old.strip(), new.strip()) for number, (old, new) in pairs if old != new]
        assert differing == [(edit.mutant.line, edit.mutant.before, edit.mutant.after)]
        assert edit.mutant.line in lines
        assert edits.behaviour(edit.applied(source)) not in (None, edits.behaviour(source))


@pytest.mark.parametrize(
    ("line", "mutants"),
    [
        ("if not a:  # b", ["if a:  # b", "if not not a:  # b"]),
        ("while a is not None:", ["while a is None:", "while not a is not None:"]),
        ("for x in f(a, b):", ["for x in [ ]:"]),
        ("if a[-1]:", ["if a[1]:", "if a[-2]:", "if not a[-1]:"]),
        ("if typing.TYPE_CHECKING:", []),
    ],
)
def test_the_mutants_of_a_line(line, mutants):
    assert [edit.mutant.after for edit in mutating.of_lines("a.py", f"{line}\n    pass\n", {1})] == mutants


@given(st.dictionaries(st.integers(1, 500), st.integers(0, 3), min_size=1))
def test_the_three_report_formats_say_the_same(hits):
    lcov = "TN:\r\nSF:C:\\w\\pkg\\a.go\r\n" + "".join(f"DA:{line},{n}\r\n" for line, n in hits.items())
    go = "mode: count\n" + "".join(f"example.test/m/pkg/a.go:{line}.1,{line}.9 1 {n}\n" for line, n in hits.items())
    xml = "".join(f'<line number="{line}" hits="{n}"/>' for line, n in hits.items())
    for text in (lcov, go, f'\n<?xml version="1.0"?><c><class filename="pkg/a.go">{xml}</class></c>'):
        found = reports.locate(reports.parse(text), "pkg/a.go", ["pkg/a.go", "other/a.go", "a.go"])
        assert found == {line: n > 0 for line, n in hits.items()}


def test_a_namesakes_coverage_is_not_borrowed():
    hits = {"m/other/a.go": {1: True}, "index.js": {1: True}}
    known = ["pkg/a.go", "other/a.go", "web/index.js", "api/index.js"]
    assert [reports.locate(hits, path, known) for path in ("pkg/a.go", "web/index.js")] == [None, None]


@settings(max_examples=25)
@given(st.lists(EXPRESSIONS, min_size=1, max_size=4))
def test_the_edits_of_a_group_each_change_their_own_line_and_no_other(expressions):
    source = "".join(f"x = {expression}\n" for expression in expressions)
    found = mutating.of_lines("a.py", source, range(1, 99))
    groups = edits.in_groups(found)
    assert (len(groups) <= 3, sorted(map(id, found))) == (True, sorted(id(edit) for group in groups for edit in group))
    for group in groups:
        expected = [line.strip() for line in source.split("\n")]
        for edit in group:
            expected[edit.mutant.line - 1] = edit.mutant.after
        together = edits.applied_together(group, {"a.py": source})["a.py"]
        assert [line.strip() for line in together.split("\n")] == expected


@pytest.mark.parametrize(
    ("line", "mutants"),
    [
        ('x = f("界 < 1") >= 5 // a < b', ['x = f("界 < 1") > 5 // a < b', 'x = f("界 < 1") >= 6 // a < b']),
        ("x = *p + <-c", ["x = *p - <-c"]),
        ("x = f(!a, 010, 0x1, 1.5, &b)", ["x = f(a, 010, 0x1, 1.5, &b)"]),
        ("for ; ; i++ { n++; break }", ["for ; ; i++ { n--; break }", "for ; ; i++ { n++; continue }"]),
    ],
)
def test_a_go_mutant_replaces_an_operator_and_no_pointer_channel_text_or_comment(line, mutants):
    source = f"package a\r\n\r\nconst 界 = 1\r\n\r\nfunc f() {{\r\n\t{line}\r\n}}\r\n"
    made = go_mutants.of_lines("a.go", source, {6})
    assert [edit.applied(source) for edit in made] == [source.replace(line, mutant) for mutant in mutants]
