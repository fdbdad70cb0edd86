import hashlib

import pytest

from depone.core.change import Document
from depone.policy import spec


def document(*criteria, id="slug"):
    lines = ["---", f"id: {id}", "risk: Low", "blastRadius: [a.py]", "criteria:"]
    lines += [f"  - {{{criterion}}}" for criterion in criteria]
    return Document(path="specs/a.md", text="\n".join([*lines, "---", "Make a slug."]))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("when: f(), then: true", "`f()` → `True`"),
        ("when: f(), raises: KeyError, then: null, forall: {}", "`f()` raises `KeyError`"),
        ("when: f(), then: result, text: It works.", "It works."),
        ("property: f(x), forall: {x: int}, assume: x", "`f(x)`"),
        ("invariant: state, start: C(), operations: [{do: state.add()}]", "`state`"),
        ("command: make, then: stdout", "`make`"),
        ("command: make", "`make`"),
    ],
)
def test_each_form_of_criterion_is_read_and_put_in_words(fields, words):
    assert spec.read(document(f"id: 1, {fields}")).spec.criteria[0].in_words() == words


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("text: It works.", "needs exactly one of `when`, `property`, `invariant` and `command`"),
        ("when: f(), command: make", "needs exactly one of `when`, `property`, `invariant` and `command`"),
        ("when: f(), then: result, exit: 0", "`exit` does not go with `when`"),
        ("when: f()", "`when` needs `then` or `raises`"),
        ("when: f(), then: result, raises: KeyError", "`when` needs `then` or `raises`"),
        ("property: f(x), forall: {}", "`property` needs `forall`"),
        ("invariant: state, start: C()", "`invariant` needs `operations`"),
        ("invariant: state, operations: [{do: f()}]", "`invariant` needs `start`"),
    ],
)
def test_a_criterion_of_no_form_is_refused_at_its_line(fields, message):
    assert list(map(str, spec.read(document(f"id: 1, {fields}")))) == [f"specs/a.md:6: criteria[0]: {message}"]


def test_two_criteria_cannot_share_a_test():
    (problem,) = spec.read(document("id: a-1, command: make", "id: A.1, command: make"))
    assert problem.message == "criteria: the id 'A.1' is used twice"


def test_a_spec_knows_its_tests_its_hash_and_its_lines():
    file = document("id: ＡC-1, when: f(x), given: {x: 1.5}, then: result", id="短-Slug")
    written = spec.read(file)
    (criterion,) = written.spec.criteria
    assert (written.spec.risk, written.spec.waiting, criterion.given, criterion.exit) == ("low", False, {"x": 1.5}, 0)
    assert written.test_of(criterion) == "tests/specs/test_spec_短_slug.py::test_ac_1"
    assert written.hash == hashlib.sha256(file.text.encode()).hexdigest()
    assert (
        str(written.problem(("criteria", 0, "when"), "f is unknown")) == "specs/a.md:6: criteria[0].when: f is unknown"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"text": "# Slug"}, "it has no front matter"), ({"unread": "it is larger"}, "it is larger")],
)
def test_a_file_without_front_matter_says_why(fields, message):
    (problem,) = spec.read(Document(path="specs/a.md", **fields))
    assert str(problem).startswith(f"specs/a.md:1: {message}")


@pytest.mark.parametrize(
    ("data", "is_spec"),
    [
        (b"---\ncriteria: []\n---\n", True),
        (b"---\r'Blast_Radius': []\r---\r", True),
        (b"---\ncriteria: []\n", True),
        ("---\ncriteria: []\n---\n".encode("utf-16"), True),
        (b"#" * 101, True),
        (b"---\ntitle: Notes\n---\ncriteria: none", False),
        (b"# Notes\ncriteria: none", False),
        (b"---\nNotes", False),
    ],
)
def test_a_damaged_spec_counts_as_one_and_other_markdown_does_not(data, is_spec):
    assert spec.is_spec(Document.of("specs/a.md", data, 100)) is is_spec


def test_a_link_is_no_spec():
    assert spec.is_spec(Document.of("specs/a.md", b"", 100, is_link=True)) is False
