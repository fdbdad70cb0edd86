"""The edits that turn admitted proposals into a patch."""

import ast
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from depone.proposals.rules import additions, code
from depone.proposals.rules.answers import Refused

WORDS = st.text("ab 界:#-'\"\n", max_size=6)
ENTRIES = st.lists(st.dictionaries(st.sampled_from("xyz"), WORDS | st.lists(WORDS, max_size=2), min_size=1), max_size=3)


@settings(max_examples=60)
@given(ENTRIES, ENTRIES, st.sampled_from(["a", "new"]), st.sampled_from([False, True, None, "json"]), st.booleans())
def test_an_addition_keeps_the_rest_of_the_file_however_it_was_saved(old, new, key, style, windows):
    data = {"a": old, "b": 1}
    body = json.dumps(data) + "\n" if style == "json" else yaml.safe_dump(data, default_flow_style=style)
    text = f"# Above.\n{body}# Below.\n"
    if windows:
        text = "\ufeff" + text.replace("\n", "\r\n")
    edited = additions.added(text, (key,), new)
    assert yaml.safe_load(edited) == (data | {key: data.get(key, []) + new} if new else data)
    characters = iter(edited)
    assert all(character in characters for character in text)
    assert not windows or "\n" not in edited.replace("\r\n", "")


def test_an_addition_goes_into_front_matter_or_past_an_anchor():
    spec = "---\ncriteria:\n  - id: a  # First.\n---\n\nWords: and \x0c more: words\n"
    assert additions.added(spec, ("criteria",), [{"id": "b"}]) == spec.replace("First.\n", "First.\n  - id: b\n")
    assert yaml.safe_load(additions.added("a: &x [1]\nb: *x\n", ("b",), [2])) == {"a": [1], "b": [1, 2]}
    assert additions.added("# Nothing yet.\n", ("a",), [1]) == "# Nothing yet.\na:\n- 1\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("docstring", ["", '\t\t"""说明."""  # Kept.\n', "\t\t'''Words.\n\n\t\tMore.\n\t\t'''\n"])
def test_a_contract_changes_only_the_docstring(docstring, line_end):
    text = f"\ufeffclass A:\n\tdef f(self, n):\n{docstring}\t\treturn n\n".replace("\n", line_end)
    edited = code.with_contract(text, "a.py:A.f", ["n > 0"], ["_ != '界'"])
    function = code.function_in(edited, "a.py:A.f")
    assert ast.get_docstring(function).endswith("pre: n > 0\npost: _ != '界'")
    assert ([ast.unparse(one) for one in function.body[1:]], "# Kept." in edited) == (["return n"], "#" in docstring)
    assert edited.count("\r\n") in (0, edited.count("\n"))
    with pytest.raises(Refused, match="has a contract already"):
        code.with_contract(edited, "a.py:A.f", ["False"], [])


@pytest.mark.parametrize("condition", ['""" + str(1) + """', "1\nimport os", "a \\", "import os", ""])
def test_a_condition_cannot_leave_its_docstring(condition):
    with pytest.raises(Refused):
        code.with_contract("def f():\n    pass\n", "a.py:f", [], [condition])
