import pytest

from depone.policy import jsonc


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ('// one\n{"a": /* two\n */ [1, 2,], // three\n}', {"a": [1, 2]}),
        ('{"url": "http://a/*b*/", "quote": "\\",]"}', {"url": "http://a/*b*/", "quote": '",]'}),
        ("[[], {}, -1.5e3, null]", [[], {}, -1500, None]),
    ],
)
def test_comments_and_trailing_commas_are_allowed(text, data):
    assert jsonc.parse(text) == data


@pytest.mark.parametrize("text", ["", "]", "[1 2]", '{"a": 1', "[1,,]", "{} /* open"])
def test_anything_else_that_is_not_json_is_refused(text):
    with pytest.raises(ValueError, match=r"Expecting|Extra data"):
        jsonc.parse(text)


@pytest.mark.parametrize(
    ("text", "path", "result"),
    [
        ('{\n "a": {\n  "b": []\n }\n}', ["a", "b", 0], '{\n "a": {\n  "b": [\n   "é"\n  ]\n }\n}'),
        ("{}", ["n"], '{\n  "n": "é"\n}'),
        ('{\n\t"a": 1 // one\n}', ["n"], '{\n\t"n": "é",\n\t"a": 1 // one\n}'),
        ('{\r\n "a": 1\r\n}', ["n"], '{\r\n "n": "é",\r\n "a": 1\r\n}'),
        ('{\n "a": {}\n}', ["a", "n"], '{\n "a": {\n  "n": "é"\n }\n}'),
        ('{\n "a": [\n  1\n ]\n}', ["a", 0], '{\n "a": [\n  "é",\n  1\n ]\n}'),
        ('{\n "a": {}\n}', ["a", "n", 0], '{\n "a": {\n  "n": [\n   "é"\n  ]\n }\n}'),
    ],
)
def test_a_value_is_added_first_in_the_files_own_layout(text, path, result):
    assert jsonc.add(text, path, "é") == result


@pytest.mark.parametrize(
    ("text", "path", "result"),
    [
        ('{\n "a": 1,\n "b": 2\n}', ["a"], '{\n "b": 2\n}'),
        ('{\n "a": 1,\n "b": 2\n}', ["b"], '{\n "a": 1\n}'),
        ('{\n "a": 1\n}', ["a"], "{}"),
        ('{"a": 1 /* one */, "b": 2}', ["a"], '{ /* one */ "b": 2}'),
        ('{"a": 1, // one\n"b": 2}', ["b"], '{"a": 1 // one\n}'),
        ('{"a": 1, "b": 2,}', ["b"], '{"a": 1,}'),
        ('{"a": [[1], {"b": []}], "c": [1, {"d": [2]}, 3]}', ["c", 1], '{"a": [[1], {"b": []}], "c": [1, 3]}'),
        ('{"a": [1, {"b": 2, "c": 3}]}', ["a", 1, "c"], '{"a": [1, {"b": 2}]}'),
    ],
)
def test_a_member_is_removed_with_one_comma_and_no_comment(text, path, result):
    assert jsonc.remove(text, path) == result


def test_removing_what_is_not_there_is_an_error():
    with pytest.raises(KeyError, match="b"):
        jsonc.remove('{"a": {"b": 1}}', ["b"])
