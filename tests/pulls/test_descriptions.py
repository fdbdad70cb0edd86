"""What is read from Markdown: the author's own words, linked issues and acceptance criteria."""

import pytest

from depone.pulls.rules import criteria, links, prose


def texts(markdown):
    return [criterion.text for criterion in criteria.read(markdown)]


def test_headings_code_comments_and_unticked_boxes_are_not_the_authors_words():
    markdown = "\ufeff# Title\nOne<!-- a\nb -->.\n\n```\ncode\n```\n- [ ] Not done\n- [x] Two\n\n<p>Three</p><!-- open"
    assert prose.spoken(markdown) == "One.\n[x] Two\n<p>Three</p>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Fixes #3, #1 and #2. Part of #1.", ["acme/calc#3", "acme/calc#1", "acme/calc#2"]),
        ("关联：#7", ["acme/calc#7"]),
        ("refs other/lib#4", ["other/lib#4"]),
        ("Closes ACME/calc#4, acme/calc#4", ["acme/calc#4"]),
        ("See https://GitHub.com/other/lib/issues/5", ["other/lib#5"]),
        ("See https://example.com/other/lib/issues/5", []),
        ("See https://example.com/other/lib/issues/5 and #6", ["acme/calc#6"]),
        ("It is the #1 cause", []),
        ("Prefixes #1", []),
        ("Fixes #0, and fixes #12ab", []),
        ("Write `Fixes #1` <!-- Fixes #2 -->", []),
    ],
)
def test_an_issue_is_linked_by_a_linking_word_and_a_reference(body, expected):
    assert [f"{repo}#{number}" for repo, number in links.mentions(body, "acme/calc", "github.com")] == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("- [ ] Before\n## Definition of done\n- A\n## Notes\n- [ ] After", ["A"]),
        ("## Acceptance\n### Speed\n- A\n\nMemory:\n- B\n# Notes\n- C", ["A", "B"]),
        ("###### Acceptance\nSpeed:\n- A", ["A"]),
        ("**Done when**\n- A\n\nAnd this must hold too.\n- B\n\nNotes:\n- C", ["A", "B"]),
        ("## Acceptance tests\n- Run them", []),
        ("Acceptance is up to the team.\n- A", []),
        ("- [ ] A\n- Plain\n- AC2: B\n- [x](https://example.com) is a link\n- [ ] <!-- Empty -->", ["A", "B"]),
        ("```\n- [ ] Code\n```\n<!--\n- [ ] Comment\n-->", []),
        ("## Acceptance\n- A\n  - in  detail\n\n  and more\n- B\n  - [ ] C", ["A in detail and more", "B", "C"]),
        ("- [ ] A\n- Plain\n  - nested", ["A"]),
        ("- [ ] A\n- [ ] B\n- [ ] C\n  - nested", ["A", "B", "C nested"]),
    ],
)
def test_criteria_are_the_items_of_their_section_or_else_the_marked_ones(markdown, expected):
    assert texts(markdown) == expected


def test_a_criterion_has_its_id_line_tick_and_tests():
    first = "Adds (tests: `test_add`, tests/a.py::test_b[1], `test_add`)"
    found = criteria.read(f"Intro\n\n- [X] **ac 1**: {first}\n- [ ] AC-2. Calls `half`\n- AC-2: `a.js::half > odd`\n")
    assert found == [
        criteria.Stated("AC-1", first, 3, True, ("test_add", "tests/a.py::test_b[1]")),
        criteria.Stated("AC-2", "Calls `half`", 4, False, ()),
        criteria.Stated("AC-2~2", "`a.js::half > odd`", 5, False, ("a.js::half > odd",)),
    ]


@pytest.mark.parametrize(
    ("text", "is_same"), [("**ADDS**  two.", True), ("Adds two test: `test_a`", True), ("Adds three", False)]
)
def test_an_id_changes_only_if_the_item_is_reworded(text, is_same):
    (original,), (edited,) = criteria.read("- [ ] Adds two"), criteria.read(f"- [x] {text}")
    assert (edited.id == original.id) is is_same
    assert len(edited.id.removeprefix("AC-")) == 8
