import pytest

from depone.core.errors import DeponeError
from depone.policy import frontmatter, yamltree
from depone.policy.models import PolicyProblem


def parse(text, **options):
    return yamltree.parse(text, **{"depth": 9, "values": 99, "aliases": 9} | options)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (
            "[on, no, TRUE, False, ~, Null, -12, 1.10, '1', !!str true]",
            ["on", "no", True, False, None, None, -12, "1.10", "1", "true"],
        ),
        ("---\n---\na:\n---\n", {"a": None}),
        ("[&x {a: 1, b: 1}, {b: 2, <<: *x}]", [{"a": 1, "b": 1}, {"a": 1, "b": 2}]),
        ("<<: 1", {"<<": 1}),
    ],
)
def test_words_and_versions_stay_text_and_a_mappings_own_keys_win(text, data):
    assert repr(parse(text).data) == repr(data)


def test_numbers_with_a_point_are_read_on_request():
    assert repr(parse("[1.5, -2, 1e3, .5, 1.2.3]", floats=True).data) == "[1.5, -2, 1000.0, 0.5, '1.2.3']"


@pytest.mark.parametrize(
    ("location", "line"), [(("a",), 3), (("a", 1), 5), (("a", 1, "b"), 5), (("a", 7, "x"), 3), (("x",), 2)]
)
def test_a_value_has_its_keys_line_and_a_missing_one_the_line_around_it(location, line):
    assert parse("\nz: 1\na:\n  - 1\n  - b:\n      2").line(location) == line


@pytest.mark.parametrize(
    ("text", "limit", "needed", "message"),
    [
        ("[[1]]", "depth", 2, "deeper than 1 levels"),
        ("[1, 2]", "values", 3, "more than 2 values"),
        ("[&x [1, 2], *x]", "values", 7, "more than 6 values"),
        ("[&x 1, *x, *x]", "aliases", 2, "more than 1 aliases"),
    ],
)
def test_a_limit_may_be_reached_but_not_passed(text, limit, needed, message):
    assert parse(text, **{limit: needed}) == parse(text)
    with pytest.raises(yamltree.YamlError, match=message):
        parse(text, **{limit: needed - 1})


@pytest.mark.parametrize(
    ("text", "line", "blames_a_tab"), [("a:\n\tb: 1", 2, True), ("a: '\t'\nb: c: d", 2, False), ("a: [1,\n", 2, False)]
)
def test_a_syntax_error_has_its_line_and_blames_a_tab_only_there(text, line, blames_a_tab):
    with pytest.raises(yamltree.YamlError, match=r"not valid YAML: [a-z]") as raised:
        parse(text)
    assert (raised.value.line, "has a tab" in str(raised.value)) == (line, blames_a_tab)


@pytest.mark.parametrize(
    ("text", "front", "body"),
    [
        ("---\na: 1\n---\nText\n---\n", "\na: 1\n", "Text\n---\n"),
        ("\n--- \na: 1\n...", "\n\na: 1\n", ""),
        ("Text\n---\na: 1\n---\n", None, "Text\n---\na: 1\n---\n"),
    ],
)
def test_front_matter_opens_a_file_and_keeps_its_line_numbers(text, front, body):
    assert frontmatter.split(text) == (front, body)


def test_front_matter_is_written_with_one_value_on_each_line():
    text = frontmatter.join({"a": ["文", 1], "b": [], "c": None, "d": False, "e": "x\u2028y"}, "Text")
    assert text == '---\na:\n  - "文"\n  - 1\nb: []\nd: false\ne: "x\\U00002028y"\n---\n\nText'


@pytest.mark.parametrize("message", ["true", "a: b # c", "one\n---\ntwo", "\x85\x7f😀"])
def test_any_text_comes_back_from_front_matter(message):
    value = PolicyProblem(path="a", message=message)
    assert frontmatter.read("a.md", frontmatter.join(value.model_dump(), ""), PolicyProblem, "Restore it.") == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Text", "a.md has no front matter"),
        ("---\npath: a\npath: b\n---", "a.md:3: the key 'path' is repeated"),
        ("---\npath: &x a\nmessage: *x\n---", "a.md:3: it uses more than 0 aliases"),
        ("---\npath: \x01\n---", "a.md:1: it holds control characters"),
        ("---\npath: a\nline: x\n---", "a.md:3: line: "),
        ("---\n\n---", "a.md:1: "),
    ],
)
def test_damaged_front_matter_is_named_at_its_line(text, cause):
    with pytest.raises(DeponeError) as raised:
        frontmatter.read("a.md", text, PolicyProblem, "Restore it.")
    assert raised.value.cause.startswith(cause)
    assert raised.value.remedy == "Restore it."
